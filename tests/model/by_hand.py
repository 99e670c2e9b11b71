"""Commits of Parquet files that the test writes, and of removals, as transactions or at once."""

from dataclasses import replace
from functools import partial
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from model.clients import attempt
from model.fields import shown, to_arrow, to_text
from model.files import physical_name
from model.predicates import random_predicate
from model.state import APPEND_ONLY, IS_TWIN, TAG, Operation, replacement
from model.writes import app_arguments, application

FILE_LAYOUTS = [
    {"row_group_size": 3},
    {"data_page_size": 1, "write_batch_size": 2, "write_page_index": True},
    {"write_statistics": False},
]


def _physical_type(kind, logged):
    if pa.types.is_struct(kind):
        return pa.struct(map(_physical_field, kind, logged["fields"]))
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, _physical_type(kind.item_type, logged["valueType"]))
    if pa.types.is_list(kind):
        return pa.list_(_physical_type(kind.value_type, logged["elementType"]))
    return kind


def _physical_field(field, logged):
    number = logged["metadata"].get("delta.columnMapping.id")
    metadata = None if number is None else {"PARQUET:field_id": str(number)}
    kind = _physical_type(field.type, logged["type"])
    return pa.field(physical_name(logged), kind, metadata=metadata)


def _folder(field, logged, row):
    value = shown(field, row[field.id])
    text = "__HIVE_DEFAULT_PARTITION__" if value is None else quote(to_text(value), safe="")
    return f"{quote(physical_name(logged))}={text}/"


def _write_file(run):
    """Its path and its rows, which are all of one partition."""
    definition, logged = run.latest.definition, run.layout.logged_fields
    rows = list(map(definition.stored, run.dice.rows(run.latest, definition.given_fields)))
    partitions = list(map(definition.field, definition.partition_by))
    folders = ["".join(_folder(f, logged[f.name], row) for f in partitions) for row in rows]
    rows = [row for row, folder in zip(rows, folders, strict=True) if folder == folders[0]]
    data = to_arrow([field for field in definition.fields if field not in partitions], rows)
    schema = pa.schema(_physical_field(field, logged[field.name]) for field in data.schema)
    columns = [data[i].chunk(0).view(field.type) for i, field in enumerate(schema)]
    path = f"{folders[0]}own-{rows[0][TAG]}.parquet"
    (run.path / path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, schema), run.path / path, **run.dice.choice(FILE_LAYOUTS))
    return path, rows


def _live_file(run):
    """The path and the rows of one; never of one with a twin, which may lie in another too."""
    twins = {row[TAG] for version in run.versions for row in version.rows if IS_TWIN in row}
    tags = {path: run.layout.tags(path) for path in run.layout.files}
    paths = sorted((path for path in tags if twins.isdisjoint(tags[path])), key=tags.get)
    if not paths:
        return None, []
    path = run.dice.choice(paths)
    return path, [row for row in run.latest.rows if row[TAG] in tags[path]]


def commit(run):
    dice, definition = run.dice, run.latest.definition
    adds = not definition.has_identity and dice.chance(0.7)
    added, new = _write_file(run) if adds else (None, [])
    removed, gone = _live_file(run) if not adds or dice.chance(0.4) else (None, [])
    if not added and not removed:
        return None
    app = application(run)
    arguments = {"add": [added] if added else [], "remove": [removed] if removed else []}
    return Operation(
        "commit",
        ("commit", arguments | app_arguments(app)),
        lambda version: replacement(version.definition, gone, new),
        story=f"of {new}",
        app=app,
        is_blind=not removed,
        may_fail=bool(removed) and definition.has(APPEND_ONLY),
    )


def _begin(table, calls, note):
    transaction = table.transaction()
    if note:
        transaction.set_metadata(set=note)
    for method, *arguments in calls:
        getattr(transaction, method)(*arguments)
    return partial(attempt, transaction.commit)


def _reading(run):
    """The calls that declare what a transaction rests on, and the test of those rows."""
    choice = run.dice.choice(["nothing", "nothing", "table", "where", "where", "file"])
    if choice == "table":
        return [("read_table",)], lambda row: True
    if choice == "where":
        where = random_predicate(run.dice, run.latest)
        return [("read_where", where.sql)], where.test
    path, rows = _live_file(run) if choice == "file" else (None, [])
    tags = {row[TAG] for row in rows}
    return ([("read_file", path)], lambda row: row[TAG] in tags) if path else ([], None)


def transaction(run):
    plain = commit(run)
    if not plain:
        return None
    calls, reads = _reading(run)
    calls += [("add_parquet", path) for path in plain.call[1]["add"]]
    calls += [("remove_file", path) for path in plain.call[1]["remove"]]
    calls += [("set_app_version", *plain.app)] if plain.app else []
    note = {"note": str(len(run.steps))} if run.dice.chance(0.15) else {}
    definition = replace(run.latest.definition, properties=run.latest.definition.properties | note)
    domains = {}
    if "domainMetadata" in run.layout.features and run.dice.chance(0.6):
        name = run.dice.choice(["north", "south"])
        removes = name in run.latest.domains and run.dice.chance(0.4)
        domains[name] = None if removes else str(len(run.steps))
        calls.append(("set_domain", name, domains[name]))
    return replace(
        plain,
        kind="transaction",
        call=partial(_begin, run.library().table, calls, note),
        effect=lambda version: replace(
            plain.effect(version), definition=definition, domains=domains
        ),
        story=f"{note} {calls} {plain.story}",
        reads=reads,
        is_blind=plain.is_blind and not reads,
    )
