"""Holds the change feed of a range of versions to the model."""

from collections import Counter, defaultdict
from itertools import pairwise

from model.checks import assert_same, bag
from model.fields import WIDER, frozen, shown_row, walk
from model.predicates import random_predicate
from model.state import FEED

REMOVALS = ("delete", "update_preimage")


def _only_grows(before, after):
    later = {path[-1].id: path[-1] for path in walk(after.fields)}
    earlier = {path[-1].id for path in walk(before.fields)}
    # A restore can bring back a column that is NOT NULL.
    if any(not field.nullable for key, field in later.items() if key not in earlier):
        return False
    return all(
        (new := later.get(old.id))
        and new.name == old.name
        and new.type in (old.type, *WIDER.get(old.type, ()))
        for *_, old in walk(before.fields)
    )


def _must_work(run, versions):
    """A commit's removed files have the columns of the version before it."""
    start = versions[0].number
    definitions = [version.definition for version in run.versions[max(0, start - 1) : start]]
    definitions += [version.definition for version in versions]
    is_kept = start >= run.oldest and (start > run.vacuumed or run.vacuumed < 0)
    return is_kept and all(_only_grows(*pair) for pair in pairwise(definitions))


def _revives_fields(run, version):
    """Whether the changes up to such a restore have those values depends on their files."""
    before, after = (
        {path[-1].id for path in walk(run.versions[number].definition.fields)}
        for number in (max(0, version.number - 1), version.number)
    )
    return version.made_by.kind == "restore" and bool(after - before)


def _check_commit(version, fields, wanted, got, what):
    effect = version.effect
    if effect.feed is not None:
        changes = ((kind, row) for kind, row in effect.feed if wanted(row))
        expected = Counter((kind, frozen(shown_row(fields, row))) for kind, row in changes)
        assert_same(Counter(got), expected, what)
        return
    gone = Counter(row for kind, row in got if kind in REMOVALS)
    new = Counter(row for kind, row in got if kind not in REMOVALS)
    ours_gone, ours_new = (bag(fields, filter(wanted, rows)) for rows in (effect.gone, effect.new))
    assert_same(new + ours_gone, gone + ours_new, f"the net effect of {what}")


def check_feed(run, start, end):
    versions = run.versions[start : end + 1]
    fields = versions[-1].definition.fields
    where = random_predicate(run.dice, versions[-1]) if run.dice.chance(0.3) else None
    outcome = run.client().call("changes", start=start, end=end, where=where and where.sql)
    what = f"the feed from {start} to {end} where {where and where.sql}"
    is_on = all(version.definition.has(FEED) for version in versions)
    if outcome.status != "done":
        assert not (is_on and _must_work(run, versions)), f"{what}: {outcome}"
        return
    assert is_on, f"{what} is given, though it is off"
    numbers = outcome.result["_commit_version"].to_pylist()
    assert numbers == sorted(numbers) and set(numbers) <= set(range(start, end + 1)), what
    got = defaultdict(list)
    for row in outcome.result.drop_columns("_commit_timestamp").to_pylist():
        got[row.pop("_commit_version")].append((row.pop("_change_type"), frozen(row)))
    wanted = where.test if where else lambda row: True
    revival = max((v.number for v in versions if _revives_fields(run, v)), default=-1)
    for version in (version for version in versions if version.number > revival):
        _check_commit(version, fields, wanted, got[version.number], f"{what}, at {version.number},")
    run.tally["feed of a range" if start < end else "feed"] += 1
