"""deltalake as another writer, and as a reader, of the tables that it knows."""

from functools import partial
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, PostCommitHookProperties, QueryBuilder, write_deltalake

from model.clients import Outcome
from model.fields import arrow_field, quoted, to_arrow, walk
from model.predicates import simple_predicate
from model.state import APPEND_ONLY, TAG, Effect, Operation, Refused, replacement

# Above any tag that the dice give. As a multiple of 3 it leaves the generated column as it is.
TAG_STEP = 3_000_000
HOOK = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)
ONLY_COMMIT = {"post_commithook_properties": HOOK}


def _members_in_lists(definition):
    paths = (path for path in walk(definition.fields) if path[-1].type == "struct")
    inner = (path[-1] for path in paths if any(above.type != "struct" for above in path))
    return {struct.id: {child.id for child in struct.children} for struct in inner}


def _has_widened_partition(run, version):
    logged = run.layouts[version.number].logged_fields
    partitions = version.definition.names(version.definition.partition_by)
    return any("delta.typeChanges" in logged[name]["metadata"] for name in partitions)


def can_read(run, version):
    """It refuses a widened partition column, and a struct in a list whose fields have changed."""
    # A restore may have undone the widening, but it still reads the older commits.
    if any(_has_widened_partition(run, earlier) for earlier in run.versions):
        return False
    now = _members_in_lists(version.definition)
    past = (_members_in_lists(earlier.definition) for earlier in run.versions)
    return all(ids == now.get(struct, ids) for members in past for struct, ids in members.items())


def read(path, version):
    """The rows, in the model's types."""
    query = QueryBuilder().register("t", DeltaTable(path, version=version.number))
    # When it shares a file's row groups among threads, it masks the wrong rows.
    query.execute("set datafusion.execution.target_partitions = 1").read_all()
    rows = pa.table(query.execute("select * from t").read_all())
    return rows.cast(pa.schema(map(arrow_field, version.definition.fields)))


def _append(run):
    definition = run.latest.definition
    rows = list(map(definition.stored, run.dice.rows(run.latest, definition.given_fields)))
    data = to_arrow(definition.fields, rows)
    return lambda table: write_deltalake(table, data, mode="append", **ONLY_COMMIT), [], rows, rows


def _delete(run):
    where = simple_predicate(run.dice, run.latest)
    gone = list(filter(where.test, run.latest.rows))
    return lambda table: table.delete(where.sql, **ONLY_COMMIT), gone, [], where.sql


def _update(run):
    where, tag = simple_predicate(run.dice, run.latest), run.latest.definition.field(TAG)
    updates = sum(version.made_by.kind == "deltalake update" for version in run.versions)
    gone, step = list(filter(where.test, run.latest.rows)), TAG_STEP * 2**updates
    update = {tag.name: f"{quoted(tag)} + {step}"}
    new = [row | {TAG: row[TAG] + step} for row in gone]
    return (
        lambda table: table.update(update, predicate=where.sql, **ONLY_COMMIT),
        gone,
        new,
        where.sql,
    )


def _optimize(run):
    return lambda table: table.optimize.compact(**ONLY_COMMIT), [], [], ""


def _checkpoint(run):
    return lambda table: table.create_checkpoint(), [], [], ""


def _carry_out(function, path):
    try:
        function(DeltaTable(path))
    except ValueError as failure:
        # Its checkpoints may stumble over a remove whose partition value is null.
        assert 'unmasked nulls for non-nullable StructArray field "value"' in str(failure)
    return Outcome("done", None)


def _may_mask_wrong_rows(run):
    """As in read(), but its writes have no setting that keeps a file to one thread."""
    masked = (add["path"] for add in run.layout.files.values() if add.get("deletionVector"))
    return any(pq.read_metadata(run.path / unquote(path)).num_row_groups > 1 for path in masked)


def write(run):
    """Only what the model accepts, as deltalake's refusals are not under test."""
    definition = run.latest.definition
    if not run.dice.is_tame or definition.has(APPEND_ONLY) or not can_read(run, run.latest):
        return None
    plan = run.dice.choice([_append, _delete, _update, _optimize, _optimize, _checkpoint])
    # Its removes lack the deletion vector, so that the file stays live. And it always cleans up.
    has_vectors = any(add.get("deletionVector") for add in run.layout.files.values())
    if plan is _optimize and (has_vectors or run.aged >= 0):
        return None
    if plan in (_delete, _update) and _may_mask_wrong_rows(run):
        return None
    function, gone, new, story = plan(run)
    try:
        done = replacement(definition, gone, new)
    except Refused:
        return None

    return Operation(
        f"deltalake {plan.__name__[1:]}",
        lambda: partial(_carry_out, function, run.path),
        lambda version: Effect(definition, done.gone, done.new),
        story=str(story),
        is_blind=plan is _append,
        starts_again=True,
    )
