"""Makes a table with random features, and alters it."""

from dataclasses import replace

from model.dice import KEYS, SCALARS
from model.fields import WIDER, Field, edited, quoted, sql_column, sql_type, to_arrow, walk
from model.state import (
    APPEND_ONLY,
    CONSTRAINT,
    DEFAULT,
    FEED,
    GENERATED,
    ISOLATION,
    MAPPING,
    RETENTION,
    ROW_TRACKING,
    TAG,
    TIMESTAMPS,
    UNLUCKY,
    WIDENING,
    Definition,
    Effect,
    Operation,
    Version,
    refuse_if,
    replacement,
)
from model.writes import order_columns

IDENTITY_START, IDENTITY_STEP = 100, -3
IDENTITY = f"AS IDENTITY (START WITH {IDENTITY_START} INCREMENT BY {IDENTITY_STEP})"

# Each property's values, and the share of tables that begin with it.
TAME_PROPERTIES = {
    FEED: (["true"], 0.7),
    APPEND_ONLY: (["true"], 0.05),
    ISOLATION: (["Serializable"], 0.25),
    "delta.enableDeletionVectors": (["true"], 0.5),
    "delta.checkpointInterval": (["2", "5"], 0.6),
    "delta.checkpoint.writeStatsAsStruct": (["true"], 0.3),
    "delta.checkpoint.writeStatsAsJson": (["false"], 0.2),
    "delta.dataSkippingNumIndexedCols": (["0", "3", "-1"], 0.2),
    "delta.targetFileSize": (["1500"], 0.15),
}
PROPERTIES = TAME_PROPERTIES | {
    MAPPING: (["name", "id"], 0.45),
    ROW_TRACKING: (["true"], 0.4),
    TIMESTAMPS: (["true"], 0.35),
    WIDENING: (["true"], 0.5),
    "delta.checkpointPolicy": (["v2"], 0.35),
    "delta.parquet.compression.codec": (["zstd", "uncompressed", "gzip"], 0.3),
    "delta.parquet.format.version": (["2.12.0"], 0.3),
}


def _ruled_fields(dice):
    identity = f"GENERATED {dice.choice(['ALWAYS', 'BY DEFAULT'])} {IDENTITY}"
    rules = dice.some([GENERATED] if dice.is_tame else [GENERATED, DEFAULT, identity], 0.3)
    return [replace(dice.scalar(types=["long"]), rule=rule) for rule in rules]


def _first_definition(dice, has_rules):
    choices = TAME_PROPERTIES if dice.is_tame else PROPERTIES
    properties = {
        name: dice.choice(values) for name, (values, share) in choices.items() if dice.chance(share)
    }
    # The age of a file does not make a commit with its own timestamp expire.
    if TIMESTAMPS in properties and dice.chance(0.35):
        properties[RETENTION] = "interval 0 seconds"
    key_types = ["long", "integer", "string"] * 2 + ([] if dice.is_tame else list(KEYS))
    key = [Field(0, "id", dice.choice(key_types))]
    key += dice.some([Field(1, "part", dice.choice(["string", "boolean", "short"]))], 0.3)
    others = [dice.field(dice.name(MAPPING in properties)) for _ in range(dice.randint(1, 4))]
    fields = [*key, Field(TAG, "tag", "long"), *others]
    if has_rules:
        fields = [replace(field, nullable=dice.chance(0.85)) for field in fields]
        fields += _ruled_fields(dice)
    types = ["string", "long", "short", "date"] if dice.is_tame else SCALARS
    # A partition for each of many keys would only be slow.
    candidates = fields if dice.key_count < 10 else fields[1:]
    flat = [f.id for f in candidates if f.type in types and f.id != TAG and not f.is_identity]
    partition_by = dice.sample(flat, min(len(flat), dice.choice([0, 0, 1, 1, 2])))
    return Definition(tuple(fields), tuple(f.id for f in key), tuple(partition_by), properties)


def create(dice):
    """The version before the first, and the operation that makes the table."""
    method = dice.choice(["create"] * 5 + ["append", "overwrite", "sync"])
    definition = _first_definition(dice, method == "create")
    is_clustered = not definition.partition_by and not dice.is_tame and dice.chance(0.6)
    nothing = Version(-1, definition, order_columns(dice, definition) if is_clustered else ())
    arguments = {
        "partition_by": definition.names(definition.partition_by) or None,
        "cluster_by": definition.names(nothing.cluster_by) or None,
        "properties": definition.properties,
    }
    if method == "create":
        rows = []
        arguments["schema"] = ", ".join(map(sql_column, definition.fields))
    else:
        by_key = {definition.key_of(row): row for row in dice.rows(nothing, definition.fields)}
        rows = [row for key, row in by_key.items() if None not in key]
        arguments["data"] = [to_arrow(definition.fields, rows)]
        arguments |= {"key": definition.names(definition.key)} if method == "sync" else {}
    call = method, arguments
    return nothing, Operation(
        f"create by {method}", call, lambda _: replacement(definition, [], rows)
    )


def _alteration(kind, arguments, definition, refusal=None, cluster_by=None, **traits):
    def effect(version):
        refuse_if(refusal, refusal)
        definition.check(version.rows)
        return Effect(definition, feed=[], cluster_by=cluster_by)

    return Operation(f"alter {kind}", ("alter", arguments), effect, **traits)


def set_property(run):
    dice, old = run.dice, run.latest.definition
    choices = TAME_PROPERTIES if dice.is_tame else PROPERTIES
    name = APPEND_ONLY if old.has(APPEND_ONLY) else dice.choice(list(choices))
    if name in old.properties and name != MAPPING:
        kept = {key: value for key, value in old.properties.items() if key != name}
        return _alteration("unset", {"unset": name}, replace(old, properties=kept))
    value = "name" if name == MAPPING else dice.choice(choices[name][0])
    new = replace(old, properties=old.properties | {name: value})
    new = replace(new, tracked_since=next(dice.ids)) if name == ROW_TRACKING else new
    refusal = name == MAPPING and old.properties.get(name) == "id" and "the mode cannot change"
    return _alteration("set", {"set": {name: value}}, new, refusal)


def raise_protocol(run):
    if run.dice.is_tame:
        return None
    feature = run.dice.choice(["domainMetadata"] * 3 + ["vacuumProtocolCheck", "rowTracking"])
    arguments = {"set": {f"delta.feature.{feature}": "supported"}}
    return _alteration("protocol", arguments, run.latest.definition)


def constrain(run):
    old = run.latest.definition
    if old.has(CONSTRAINT):
        kept = {key: value for key, value in old.properties.items() if key != CONSTRAINT}
        return _alteration("unset", {"unset": CONSTRAINT}, replace(old, properties=kept))
    constraint = {CONSTRAINT: f"{quoted(old.field(TAG))} % {UNLUCKY} != 0"}
    new = replace(old, properties=old.properties | constraint)
    arguments = {"set": constraint}
    return _alteration("constraint", arguments, new, reads=lambda row: True, is_serializable=True)


def add_column(run):
    """Perhaps under the name of a column that was dropped or renamed, whose values stay hidden."""
    dice, old = run.dice, run.latest.definition
    structs = [path for path in walk(old.fields) if path[-1].type == "struct"]
    if structs and dice.chance(0.4):
        path, added = dice.choice(structs), dice.field(depth=1)
        grown = replace(path[-1], children=(*path[-1].children, added))
        new = replace(old, fields=edited(old.fields, grown, grown))
    else:
        past = {field.name for version in run.versions for field in version.definition.fields}
        freed = sorted(past - {field.name for field in old.fields}) if old.has(MAPPING) else []
        path, added = (), dice.field(dice.choice([*freed, dice.name(old.has(MAPPING))]))
        new = old.with_fields([added])
    return _alteration("add", {"add_columns": f"{quoted(*path, added)} {sql_type(added)}"}, new)


def _named_paths(definition):
    """Those of columns and of the fields of structs."""
    return [path for path in walk(definition.fields) if len(path) == 1 or path[-2].type == "struct"]


def _is_rested_on(definition, field):
    has_rule = definition.has(CONSTRAINT) or any(f.rule == GENERATED for f in definition.fields)
    return field.id == TAG and has_rule


def rename_column(run):
    old = run.latest.definition
    path, name = run.dice.choice(_named_paths(old)), run.dice.name(True)
    new = replace(old, fields=edited(old.fields, path[-1], replace(path[-1], name=name)))
    refusal = (not old.has(MAPPING) or _is_rested_on(old, path[-1])) and "it cannot be renamed"
    return _alteration("rename", {"rename_columns": {quoted(*path): f"`{name}`"}}, new, refusal)


def drop_column(run):
    old = run.latest.definition
    paths = [path for path in _named_paths(old) if path[-1].id not in (TAG, *old.key)]
    if not paths:
        return None
    path = run.dice.choice(paths)
    is_last = len(path) > 1 and len(path[-2].children) == 1
    is_needed = is_last or path[-1].id in (*old.partition_by, *run.latest.cluster_by)
    refusal = (is_needed or not old.has(MAPPING)) and "it cannot be dropped"
    new = replace(old, fields=edited(old.fields, path[-1]))
    return _alteration("drop", {"drop_columns": quoted(*path)}, new, refusal)


def widen_column(run):
    old = run.latest.definition
    paths = [
        path
        for path in walk(old.fields)
        if path[-1].type in WIDER and path[-1].id != TAG and not path[-1].is_computed
    ]
    if not paths:
        return None
    path = run.dice.choice(paths)
    wider = replace(path[-1], type=run.dice.choice(WIDER[path[-1].type]))
    is_float_partition = path[-1].type == "float" and wider.id in old.partition_by
    refusal = (is_float_partition or not old.has(WIDENING)) and "it cannot be widened"
    new = replace(old, fields=edited(old.fields, wider, wider))
    return _alteration("widen", {"widen_columns": f"{quoted(*path)} {wider.type}"}, new, refusal)


def cluster(run):
    old = run.latest.definition
    if run.dice.is_tame or old.partition_by:
        return None
    ends = run.latest.cluster_by and run.dice.chance(0.3)
    columns = () if ends else order_columns(run.dice, old)
    return _alteration("cluster", {"cluster_by": old.names(columns)}, old, cluster_by=columns)
