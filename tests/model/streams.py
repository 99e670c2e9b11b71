"""Transactions through the sync writer, which stays open while others change its table."""

from dataclasses import replace
from functools import partial

from model.clients import Outcome
from model.fields import frozen, shown_row, to_arrow
from model.state import (
    APPEND_ONLY,
    IS_TWIN,
    ROW_TRACKING,
    TAG,
    Effect,
    Operation,
    Refused,
    replacement,
    without,
)
from model.syncs import as_roles, effect_of, random_changes
from support.library import SiltError
from support.writer import APPEND, KEYED, REMOVE

ORIGIN = "stream"


def _send(transactions, writer, table):
    """Each is a sequence and its batches, of which None empties the table."""
    for sequence, batches in transactions:
        with writer.begin(ORIGIN) as changeset:
            for kind, rows in batches:
                if rows is None:
                    changeset.truncate(table)
                else:
                    changeset.add(table, rows, kind)
            changeset.end(sequence)
    writer.flush()


def _attempt(run, work):
    writer = run.sync_writer()
    try:
        work(writer, run.path.name)
    except SiltError as refusal:
        run.close_sync_writer()
        return Outcome("refused", str(refusal))
    # Compaction comes after the flush, and before this empty transaction.
    writer.send(len(run.steps), "barrier")
    writer.flush()
    return Outcome("done", None)


def _operation(run, kind, batches, effect):
    """The last transaction may come after a repeated one, which has to be skipped."""
    stored = run.latest.apps.get(ORIGIN)
    sequence = (stored or 0) + run.dice.randint(1, 3)
    transactions = [(sequence, batches)]
    if stored and run.dice.chance(0.3):
        transactions.insert(0, (stored, [*batches, (KEYED, None)]))
    story = [(n, [(k, rows and rows.to_pylist()) for k, rows in b]) for n, b in transactions]
    return Operation(
        kind,
        lambda: partial(_attempt, run, partial(_send, transactions)),
        effect,
        story=str(story),
        app=(ORIGIN, sequence),
        starts_again=True,
    )


def keyed(run):
    dice, definition = run.dice, run.latest.definition
    truncates = dice.chance(0.1)
    batches, changes = [(KEYED, None)] * truncates, []
    for _ in range(dice.randint(1, 3)):
        fields = dice.given_fields(definition)
        some = random_changes(dice, run.latest, fields, moves=True, partial_rows=True)
        batches.append((KEYED, as_roles(dice, definition, fields, some)))
        changes += some
    effect = partial(effect_of, changes, truncates=truncates)
    return _operation(run, "writer keyed", batches, effect)


def _keyless_effect(appended, removed, version):
    definition = version.definition

    def values(row):
        return frozen(shown_row(definition.fields, row))

    new = list(map(definition.stored, appended))
    rows = version.rows + new
    for wanted in map(values, removed):
        rows = without(rows, [row for row in rows if values(row) == wanted][-1:])
    done = replacement(definition, without(version.rows, rows), without(rows, version.rows))
    return Effect(definition, done.gone, done.new)


def _is_valid(definition, row):
    """One that is not may be refused, even if the same transaction takes it away again."""
    try:
        replacement(definition, [], [row])
    except Refused:
        return False
    return True


def keyless(run):
    """Rows are added and then removed by their values. Some are twins, equal in every column."""
    dice, version = run.dice, run.latest
    definition = version.definition
    if definition.has_identity:
        return None
    appended = dice.rows(version, definition.given_fields)
    if not definition.has(ROW_TRACKING):
        appended[0][IS_TWIN] = True
        appended.append(appended[0])
    absent = dice.rows(version, definition.given_fields)[:1]
    removed = dice.some(version.rows, 0.2)
    removed += filter(
        partial(_is_valid, definition), map(definition.stored, dice.some(appended, 0.3))
    )
    removed += map(definition.stored, absent)
    batches = [
        (APPEND, to_arrow(definition.given_fields, appended)),
        (REMOVE, to_arrow(definition.fields, removed)),
    ]
    return _operation(run, "writer keyless", batches, partial(_keyless_effect, appended, removed))


def copy(run):
    """New rows in the place of all, perhaps with other columns."""
    dice, version = run.dice, run.latest
    old = version.definition
    if old.has_identity or old.has(APPEND_ONLY):
        return None
    needed = {TAG, *old.key, *old.partition_by, *version.cluster_by}
    kept = [field for field in old.fields if field.id in needed or dice.chance(0.8)]
    new = replace(old, fields=(*kept, *dice.some([dice.field()], 0.3)))
    rows = list(map(new.stored, dice.rows(version, new.given_fields)))
    sequence = version.apps.get(ORIGIN, 0) + 1

    def work(writer, table):
        writer.replace(table, to_arrow(new.fields, rows), sequence, ORIGIN)

    return Operation(
        "writer copy",
        lambda: partial(_attempt, run, work),
        lambda version: replacement(new, version.rows, rows),
        story=f"{[field.name for field in new.fields]} {rows}",
        app=(ORIGIN, sequence),
        starts_again=True,
    )
