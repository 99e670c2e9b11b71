"""Appends, overwrites, deletes and restores. Each function plans one on the latest version."""

from dataclasses import replace
from functools import partial

from model.clients import attempt
from model.fields import INTEGERS, edited, shown, to_arrow, to_json
from model.predicates import random_predicate
from model.state import (
    APPEND_ONLY,
    DEFAULT,
    WIDENING,
    Effect,
    Operation,
    refuse_if,
    replacement,
    without,
)
from silt import _distributed, _table
from support.tables import jsonl


def application(run, names=("loader", "other")):
    """Sometimes none, and sometimes a version that the table has seen."""
    if run.dice.chance(0.6):
        return None
    name = run.dice.choice(names)
    return name, max(0, run.latest.apps.get(name, 0) + run.dice.choice([-1, 0, 1, 1, 1, 5]))


def app_arguments(app, names=("app_id", "app_version")):
    return dict(zip(names, app, strict=True)) if app else {}


def json_object(fields, row):
    given = (field for field in fields if field.id in row)
    return {field.name: to_json(field, shown(field, row[field.id])) for field in given}


def _merged(dice, definition):
    """With a new column or field, or with a wider integer."""
    structs = [field for field in definition.fields if field.type == "struct"]
    narrow = [f for f in definition.given_fields if f.type in INTEGERS[:-1] and f.rule != DEFAULT]
    if narrow and definition.has(WIDENING) and dice.chance(0.5):
        old = dice.choice(narrow)
        new = replace(old, type="long")
    elif structs and dice.chance(0.5):
        old = dice.choice(structs)
        new = replace(old, children=(*old.children, dice.field()))
    else:
        return definition.with_fields([dice.field()])
    return replace(definition, fields=edited(definition.fields, old, new))


def _load(run, method, where=None, *, takes_text=True):
    dice, base = run.dice, run.latest
    merges = dice.chance(0.15)
    definition = _merged(dice, base.definition) if merges else base.definition
    fields = definition.given_fields if merges else dice.given_fields(definition)
    rows = dice.rows(base, fields)
    if where and dice.chance(0.9):
        rows = [row for row in rows if where.test(definition.stored(row))]
    if takes_text and rows and not merges and dice.chance(0.25):
        data = [jsonl(*(json_object(fields, row) for row in rows))]
    else:
        cut = dice.randint(0, len(rows))
        data = [to_arrow(fields, rows[:cut]), to_arrow(fields, rows[cut:])]
    is_blind = method == "append"
    reads = None if is_blind else where.test if where else lambda row: True

    def effect(version):
        done = replacement(definition, list(filter(reads, version.rows)) if reads else [], rows)
        refuse_if(where and not all(map(where.test, done.new)), "a row outside the predicate")
        return done

    app = application(run)
    arguments = {"data": data, "merge_schema": merges} | app_arguments(app)
    arguments |= {"where": where.sql} if where else {}
    kind = method + " where" * bool(where) + " merging" * merges
    may_fail = not is_blind and definition.has(APPEND_ONLY)
    return Operation(
        kind,
        (method, arguments),
        effect,
        app=app,
        reads=reads,
        is_blind=is_blind,
        may_fail=may_fail,
    )


def append(run):
    return _load(run, "append")


def overwrite(run):
    where = random_predicate(run.dice, run.latest) if run.dice.chance(0.75) else None
    return _load(run, "overwrite", where)


def _begin_detached(table, method, arguments):
    """The tasks write at once. Their receipts go in, and the commit is made, at the end."""
    context, parts = table.context, arguments["data"]
    options = _table.append_options(
        _table.create_options(None, None, None),
        *(arguments.get(name) for name in ("merge_schema", "app_id", "app_version")),
    )
    if method == "overwrite":
        options = _table.overwrite_options(context, options, arguments.get("where"))
    options = _distributed.CoordinatorOptions(**{method: options}, task_count=len(parts))
    coordinator = _distributed.Coordinator(table, parts[0].slice(0, 0), options)
    write = partial(_distributed.write_task, table, coordinator.ticket)
    receipts = [write(*task) for task in enumerate(parts)] if coordinator.ticket else []

    def commit():
        for receipt in reversed(receipts):
            coordinator.add(receipt)
        return coordinator.commit()

    return partial(attempt, commit)


def detached(run):
    if run.latest.definition.has_identity:
        return None
    method = run.dice.choice(["append", "overwrite"])
    has_where = method == "overwrite" and run.dice.chance(0.8)
    where = random_predicate(run.dice, run.latest) if has_where else None
    plain = _load(run, method, where, takes_text=False)
    begin = partial(_begin_detached, run.library().table, *plain.call)
    return replace(plain, kind=f"detached {method}", call=begin, story=run.describe(plain))


def delete(run):
    where = random_predicate(run.dice, run.latest)

    def effect(version):
        return replacement(version.definition, list(filter(where.test, version.rows)), [])

    call = "delete", {"where": where.sql}
    may_fail = run.latest.definition.has(APPEND_ONLY)
    return Operation("delete", call, effect, reads=where.test, may_fail=may_fail)


def restore(run):
    old = run.dice.choice(run.versions[run.oldest :][-8:])

    def effect(version):
        gone, back = without(version.rows, old.rows), without(old.rows, version.rows)
        stays_append_only = old.definition.has(APPEND_ONLY) and version.definition.has(APPEND_ONLY)
        refuse_if(gone and stays_append_only, "append-only")
        cluster_by = None if old.cluster_by == version.cluster_by else old.cluster_by
        return Effect(old.definition, gone, back, cluster_by=cluster_by)

    is_append_only = any(version.definition.has(APPEND_ONLY) for version in (old, run.latest))
    return Operation(
        "restore",
        ("restore", {"version": old.number}),
        effect,
        reads=lambda row: True,
        is_serializable=True,
        may_fail=is_append_only or old.number < run.vacuumed,
    )


def optimize(run):
    dice, version = run.dice, run.latest
    definition = version.definition
    arguments = {"target_size": dice.choice([None, None, 2000])}
    if dice.chance(0.3):
        arguments["where"] = random_predicate(dice, version).sql
    kind = "optimize clustered" if version.cluster_by else "optimize"
    if "clustering" not in run.layout.features and dice.chance(0.5):
        order = dice.choice(["sort_by", "zorder_by"])
        arguments[order] = definition.names(order_columns(dice, definition))
        kind = f"optimize {order}"
    return Operation(kind, ("optimize", arguments), lambda v: Effect(v.definition, feed=[]))


def order_columns(dice, definition):
    """Only those that have statistics can cluster a table."""
    flat = [
        f.id for f in definition.fields if not f.children and f.type not in ("boolean", "binary")
    ]
    usable = [wanted for wanted in flat if wanted not in definition.partition_by]
    return tuple(dice.sample(usable, dice.randint(1, min(3, len(usable)))))
