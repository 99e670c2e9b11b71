"""Row changes: what they do to a version, and the forms in which a sync takes them."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from model.fields import INTEGERS, Field, edited, to_arrow
from model.state import APPEND_ONLY, TAG, VARIANTS, WIDENING, Effect, Operation, refuse_if
from model.writes import app_arguments, application, json_object
from support.model import Change, apply
from support.tables import jsonl

CHANGE_TYPE = Field("type", "_change_type", "string")
COMMIT_VERSION = Field("version", "_commit_version", "long")
LENDERS = "lenders"


def _stored(definition, key, values):
    """Of several rows with one key, any may lend its values. The scan then tells which did."""
    given = values | dict(zip(definition.key, key, strict=True))
    variants = [definition.stored(lender | given) for lender in given.pop(LENDERS, [{}])]
    return variants[0] | ({VARIANTS: variants} if len(variants) > 1 else {})


def effect_of(changes, version, *, added=(), truncates=False):
    definition = version.definition.with_fields(added)
    named = dict.fromkeys(key for change in changes for key in (change.old, change.new) if key)
    before = defaultdict(list)
    for row in [] if truncates else version.rows:
        if (key := definition.key_of(row)) in named:
            before[key].append(row)
    state = apply({key: {LENDERS: rows} for key, rows in before.items()}, changes)
    after = {key: _stored(definition, key, values) for key, values in state.items()}
    gone = version.rows if truncates else [row for rows in before.values() for row in rows]
    definition.check(after.values())
    refuse_if(gone and definition.has(APPEND_ONLY), "append-only")
    feed = []
    for key in named:
        is_update = key in before and key in after
        feed += [("update_preimage" if is_update else "delete", row) for row in before.get(key, [])]
        feed += (
            [("update_postimage" if is_update else "insert", after[key])] if key in after else []
        )
    is_exact = not truncates and len(gone) == len(before)
    return Effect(definition, gone, list(after.values()), feed if is_exact else None)


def random_changes(dice, version, fields, *, moves, partial_rows):
    definition, changes = version.definition, []
    keys = [key for key in map(definition.key_of, version.rows) if None not in key]
    only_inserts = definition.has(APPEND_ONLY) and dice.chance(0.8)

    def key():
        is_known = keys and not only_inserts and dice.chance(0.6)
        keys.append(dice.choice(keys) if is_known else dice.key(definition))
        return keys[-1]

    for _ in range(dice.size()):
        one = key()
        shapes = [(None, one), (None, one), (one, one), (one, None), *[(one, key())] * moves]
        old, new = shapes[0] if only_inserts else dice.choice(shapes)
        given = [f for f in fields if not partial_rows or dice.chance(0.6 if f.nullable else 0.99)]
        changes.append(Change(old, new, dice.values(definition, given) if new else {}))
    return changes


def _keyed(definition, key, values):
    return values | dict(zip(definition.key, key, strict=True))


def _plain_row(definition, change):
    kind = "delete" if not change.new else "update_postimage" if change.old else "insert"
    return _keyed(definition, change.new or change.old, change.values) | {CHANGE_TYPE.id: kind}


def as_plain(dice, definition, fields, changes):
    rows = [_plain_row(definition, change) for change in changes]
    has_deletes = not all(change.new for change in changes)
    return to_arrow([*fields, *[CHANGE_TYPE] * has_deletes], rows)


def as_feed(dice, definition, fields, changes):
    """Each change is a version of its own, so their order in the input does not count."""
    rows = [_plain_row(definition, c) | {COMMIT_VERSION.id: i} for i, c in enumerate(changes)]
    dice.shuffle(rows)
    return to_arrow([*fields, CHANGE_TYPE, COMMIT_VERSION], rows)


def as_json(dice, definition, fields, changes):
    columns = [*fields, CHANGE_TYPE]
    return jsonl(*(json_object(columns, _plain_row(definition, change)) for change in changes))


def as_debezium(dice, definition, fields, changes):
    def event(change):
        before = change.old and json_object(fields, _keyed(definition, change.old, {}))
        after = change.new and json_object(fields, _keyed(definition, change.new, change.values))
        op = "c" if not before else "u" if after else "d"
        return {"op": op, "before": before, "after": after}

    return jsonl(*map(event, changes))


def as_roles(dice, definition, fields, changes):
    """A value that is marked as unchanged is a random one, so that using it shows."""
    columns, rows = [], [{} for _ in changes]

    def add(field, role, values):
        columns.append(replace(field, id=(role, field.id), name=f"{role}_{field.name}"))
        for row, value in zip(rows, values, strict=True):
            row[role, field.id] = value

    for i, field in enumerate(map(definition.field, definition.key)):
        add(field, "old_pk", [change.old and change.old[i] for change in changes])
        add(field, "new_pk", [change.new and change.new[i] for change in changes])
    for field in (field for field in fields if field.id not in definition.key):
        add(field, "value", [change.values.get(field.id, dice.value(field)) for change in changes])
        if field.id != TAG:
            flag = Field(field.id, field.name, "boolean")
            add(flag, "changed", [field.id in change.values for change in changes])
    return to_arrow(columns, rows)


# Whether a form can move a row, leave a column unchanged row by row, and type a new column.
FORMS = {
    as_plain: (False, False, True),
    as_feed: (False, False, True),
    as_json: (False, True, False),
    as_debezium: (True, True, False),
    as_roles: (True, True, True),
}


def widening_sync(run):
    """One value that its column cannot hold."""
    dice, old = run.dice, run.latest.definition
    narrow = [f for f in old.given_fields if f.type in INTEGERS[:-1] and f.id not in old.key]
    if not narrow:
        return None
    wider = replace(dice.choice(narrow), type="long")
    new = replace(old, fields=edited(old.fields, wider, wider))
    values = dice.values(new, new.given_fields) | {wider.id: 2**40}
    changes = [Change(None, dice.key(new), values)]

    def effect(version):
        now = version.definition
        refuse_if(now.field(wider.id) != wider and not now.has(WIDENING), "the value does not fit")
        widened = replace(now, fields=edited(now.fields, wider, wider))
        return effect_of(changes, replace(version, definition=widened))

    data = [as_plain(dice, new, new.given_fields, changes)]
    call = "sync", {"data": data, "key": new.names(new.key)}
    return Operation("sync widening", call, effect, starts_again=True)


def sync(run):
    dice, definition = run.dice, run.latest.definition
    form = dice.choice([*FORMS, as_roles])
    moves, partial_rows, is_typed = FORMS[form]
    added = [dice.field()] if is_typed and dice.chance(0.1) else []
    fields = dice.given_fields(definition) + added
    changes = random_changes(dice, run.latest, fields, moves=moves, partial_rows=partial_rows)
    cut = 0 if form is as_feed else dice.randrange(len(changes))
    parts = [part for part in (changes[:cut], changes[cut:]) if part]
    data = [form(dice, definition, fields, part) for part in parts]
    truncates = form is as_debezium and dice.chance(0.1)
    app = application(run, ["shop"])
    arguments = {
        "data": [jsonl({"op": "t", "source": {}})] * truncates + data,
        "key": None if form is as_roles else definition.names(definition.key),
    }
    return Operation(
        f"sync {form.__name__}",
        ("sync", arguments | app_arguments(app, ("origin", "sequence"))),
        partial(effect_of, changes, added=added, truncates=truncates),
        app=app,
        starts_again=True,
        may_fail=truncates and definition.has(APPEND_ONLY),
    )
