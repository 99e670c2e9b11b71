"""The model: each version is a definition and a list of rows, and knows nothing of files."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from model.fields import Field, shown

# The id of a column that every write fills with a new number, so that it names a row as written.
TAG = 2

APPEND_ONLY = "delta.appendOnly"
FEED = "delta.enableChangeDataFeed"
MAPPING = "delta.columnMapping.mode"
ROW_TRACKING = "delta.enableRowTracking"
TIMESTAMPS = "delta.enableInCommitTimestamps"
WIDENING = "delta.enableTypeWidening"
ISOLATION = "delta.isolationLevel"
RETENTION = "delta.logRetentionDuration"
CONSTRAINT = "delta.constraints.lucky"

GENERATED, DEFAULT = "GENERATED ALWAYS AS (tag % 3)", "DEFAULT 7"
UNLUCKY = 211  # the constraint refuses the tags that are multiples of it

# A row also holds what no scan shows, under keys that are not the ids of fields.
ROW_ID, ROW_VERSION, VARIANTS, IS_TWIN = "row id", "row commit version", "variants", "is twin"


class Refused(Exception):
    """The model wants the operation to fail."""


def refuse_if(condition, reason):
    if condition:
        raise Refused(reason)


@dataclass(frozen=True)
class Definition:
    fields: tuple[Field, ...]
    key: tuple[int, ...]
    partition_by: tuple[int, ...]
    properties: dict[str, str]
    tracked_since: int = 0  # row ids hold only while row tracking stays on

    def field(self, wanted):
        return next(field for field in self.fields if field.id == wanted)

    def names(self, ids):
        return [self.field(wanted).name for wanted in ids]

    def has(self, switch):
        return self.properties.get(switch, "false") != "false"

    def key_of(self, row):
        return tuple(shown(self.field(wanted), row.get(wanted)) for wanted in self.key)

    @property
    def given_fields(self):
        return [field for field in self.fields if not field.is_computed]

    @property
    def has_identity(self):
        return any(field.is_identity for field in self.fields)

    def with_fields(self, added):
        return replace(self, fields=(*self.fields, *added))

    def stored(self, given):
        """The row that a write stores. Identity values are learnt after the commit."""
        row = dict(given)
        row.pop((ROW_VERSION, self.tracked_since), None)
        for column in self.fields:
            if column.rule == GENERATED:
                row[column.id] = row[TAG] % 3
            elif column.rule == DEFAULT:
                row.setdefault(column.id, 7)
            if column.id in self.partition_by and row.get(column.id) in ("", b""):
                row[column.id] = None
        return row

    def check(self, rows):
        required = [column for column in self.fields if not column.nullable]
        for row in rows:
            refuse_if(any(row.get(column.id) is None for column in required), "NOT NULL")
            refuse_if(self.has(CONSTRAINT) and row[TAG] % UNLUCKY == 0, "the constraint")


@dataclass(frozen=True)
class Effect:
    """What an operation does to the version that it read."""

    definition: Definition
    gone: list[dict] = field(default_factory=list)
    new: list[dict] = field(default_factory=list)
    # Pairs of a change type and a row; or None if only the feed's net effect is promised.
    feed: list[tuple[str, dict]] | None = None
    cluster_by: tuple[int, ...] | None = None
    apps: dict[str, int] = field(default_factory=dict)
    domains: dict[str, str | None] = field(default_factory=dict)


def replacement(definition, gone, given):
    """The effect of a write that takes some rows out and brings others."""
    new = [definition.stored(row) for row in given]
    definition.check(new)
    refuse_if(gone and definition.has(APPEND_ONLY), "append-only")
    feed = [("delete", row) for row in gone] + [("insert", row) for row in new]
    return Effect(definition, gone, new, feed)


@dataclass
class Operation:
    kind: str
    # A method of silt.Table and its arguments, or a function that begins the work and returns
    # another that ends it.
    call: tuple[str, dict] | Callable
    effect: Callable[["Version"], Effect]
    story: str = ""
    app: tuple[str, int] | None = None
    reads: Callable[[dict], bool] | None = None
    is_serializable: bool = False
    is_blind: bool = False
    starts_again: bool = False  # on losing a race
    may_fail: bool = False  # for a reason that lies in the files


@dataclass(frozen=True)
class Version:
    number: int
    definition: Definition
    cluster_by: tuple[int, ...] = ()
    rows: list[dict] = field(default_factory=list)
    apps: dict[str, int] = field(default_factory=dict)
    domains: dict[str, str] = field(default_factory=dict)
    made_by: Operation | None = None
    effect: Effect | None = None

    def has_seen(self, app):
        return app is not None and self.apps.get(app[0], -1) >= app[1]

    def after(self, operation, effect):
        gone = set(map(id, effect.gone))
        domains = self.domains | effect.domains
        return Version(
            self.number + 1,
            effect.definition,
            self.cluster_by if effect.cluster_by is None else effect.cluster_by,
            [row for row in self.rows if id(row) not in gone] + effect.new,
            self.apps | effect.apps | dict([operation.app] if operation.app else []),
            {name: text for name, text in domains.items() if text is not None},
            operation,
            effect,
        )


def without(rows, others):
    """By identity, as equal rows may be several."""
    left_out = set(map(id, others))
    return [row for row in rows if id(row) not in left_out]
