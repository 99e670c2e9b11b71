"""The sync writer's changes against a model: spilled or not, truncated, and without a key."""

import math
import random
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest

from support.changes import SIMPLE, START, change, rows, state, sync
from support.command import silt, silt_rows
from support.model import Change, State, apply
from support.tables import actions, bag, check
from support.writer import APPEND, REMOVE, Writer

pytestmark = pytest.mark.loads_library

FEED_PROPERTY = "delta.enableChangeDataFeed"
FEED = {FEED_PROPERTY: "true"}
MIB = 2**20


def feed_of(table: Path, version: int) -> list[dict]:
    feed = silt_rows("changes", table, "--from", version, "--to", version)
    return [{k: v for k, v in row.items() if not k.startswith("_commit")} for row in feed]


def last_sync(table: Path) -> int:
    return next(row["version"] for row in silt_rows("history", table) if row["operation"] == "SYNC")


def net_effect(before: State, after: State) -> list[dict]:
    """The feed of a commit that changes the values of every row it keeps but names."""
    feed = []
    for key in before.keys() | after.keys():
        sides = [SIMPLE.rows({key: side[key]})[0] for side in (before, after) if key in side]
        if len(sides) == 1:
            feed.append(sides[0] | {"_change_type": "delete" if key in before else "insert"})
        elif sides[0] != sides[1]:
            feed.append(sides[0] | {"_change_type": "update_preimage"})
            feed.append(sides[1] | {"_change_type": "update_postimage"})
    return feed


def wide_changes(rng: random.Random, count: int, keys: int) -> list[Change]:
    """Each sets `a` to something new; `b` is long, and now and then left unchanged."""
    changes = []
    for _ in range(count):
        one, other = rng.randrange(keys), rng.randrange(keys)
        old, new = rng.choice([(None, one)] * 3 + [(one, None), (one, one), (one, other)])
        values = {"a": str(rng.getrandbits(60))}
        if rng.random() < 0.9:
            values["b"] = rng.randbytes(1000).hex()
        changes.append(change(old, new, **(values if new is not None else {})))
    return changes


@pytest.mark.parametrize("truncates", [False, True])
def test_a_spilled_transaction_has_the_same_net_effect(
    tmp_path: Path, config: dict[str, str], truncates: bool
) -> None:
    rng, table, before = random.Random(1), tmp_path / "t", {}
    with Writer(tmp_path, FEED | config, memory=MIB) as writer:
        for sequence in range(2):
            changes = wide_changes(rng, 24_000, 20_000)
            with writer.begin() as changeset:
                changeset.add("t", SIMPLE.batch([change(None, 0, a="lost")] * truncates))
                if truncates:
                    changeset.truncate("t")
                for start in range(0, len(changes), 5000):
                    batch = SIMPLE.batch(changes[start : start + 5000])
                    names = rng.sample(batch.column_names, batch.num_columns)
                    changeset.add("t", batch.select(names if start else batch.column_names))
                changeset.end(sequence)
            writer.flush()
            after = apply({} if truncates else before, changes)
            assert bag(feed_of(table, last_sync(table))) == bag(net_effect(before, after))
            before = after
        assert writer.stats().bytes_spilled > 64 * MIB
    assert bag(silt_rows("scan", table)) == bag(SIMPLE.rows(before))
    silt("verify", table)


def test_spilled_inserts_leave_files_in_order_and_no_change_files(tmp_path: Path) -> None:
    ids = random.Random(2).sample(range(400_000), 400_000)
    batch = pa.table({"old_pk_id": pa.nulls(len(ids), pa.int64()), "new_pk_id": ids})
    batch = batch.append_column("value_s", pa.array(map(str, ids)))
    with Writer(tmp_path, FEED, memory=MIB) as writer:
        writer.send(0, t=batch.slice(0, 0))
        writer.flush()
        writer.send(1, t=batch)
        writer.flush()
        assert writer.stats().bytes_spilled < 2 * batch.nbytes
    assert silt_rows("scan", tmp_path / "t", "--threads", 1) == [
        {"id": n, "s": str(n)} for n in range(len(ids))
    ]
    assert actions(tmp_path / "t", 1, "cdc") == []
    assert not (tmp_path / "t" / "_change_data").exists()


def test_old_rows_that_do_not_fit_are_read_in_slabs(tmp_path: Path) -> None:
    rng = random.Random(3)
    before = state({n: (str(n), rng.randbytes(2000).hex()) for n in range(6000)})
    moves = [change(n, n + 1, a="moved") for n in reversed(range(1, 6000))]
    sync(tmp_path / "t", SIMPLE.table(before), "--key", "id", "--set", f"{FEED_PROPERTY}=true")
    with Writer(tmp_path, memory=8 * MIB) as writer:
        writer.send(1, t=SIMPLE.batch(moves))
        writer.flush()
    after = apply(before, moves)
    assert bag(feed_of(tmp_path / "t", 1)) == bag(net_effect(before, after))
    check(tmp_path / "t", SIMPLE.rows(after))


def test_truncation_takes_effect_in_its_place(tmp_path: Path, config: dict[str, str]) -> None:
    table = tmp_path / "t"
    with Writer(tmp_path, FEED | config) as writer:
        writer.send(1, t=SIMPLE.batch([change(None, k, a=a, b=b) for k, (a, b) in START.items()]))
        writer.flush()
        writer.send(2, t=pa.table({"old_pk_id": [3], "new_pk_id": [3], "value_c": [1]}))
        with writer.begin() as changeset:
            changeset.truncate("t")
            changeset.truncate("missing")
            changeset.add("t", SIMPLE.batch([change(1, 1, a="again")]))
            changeset.end(3)
        writer.flush()
        check(table, [row | {"c": None} for row in rows({1: ("again", None)})])
        kinds = Counter(row["_change_type"] for row in feed_of(table, 1))
        assert kinds == {"update_preimage": 1, "update_postimage": 1, "delete": 1}
        with writer.begin() as changeset:
            changeset.truncate("t")
            changeset.end(4)
        writer.flush()
        assert writer.sequences() == (4, 4)
    check(table, [])
    assert [row["_change_type"] for row in feed_of(table, 2)] == ["delete"]
    assert not (tmp_path / "missing").exists()


def test_a_key_that_is_all_of_its_row_outlives_a_truncation(tmp_path: Path) -> None:
    keys = pa.table({"old_pk_id": [1, 2], "new_pk_id": [1, 2]})
    with Writer(tmp_path) as writer:
        writer.send(1, t=keys)
        writer.flush()
        with writer.begin() as changeset:
            changeset.truncate("t")
            changeset.add("t", keys.slice(1))
            changeset.end(2)
        writer.flush()
    check(tmp_path / "t", [{"id": 2}])


WHOLE = pa.schema({"n": pa.int64(), "x": pa.float64(), "tags": pa.list_(pa.string())})


def whole_row(rng: random.Random, numbers: int, padding: int) -> dict:
    return {
        "n": rng.choice([None, rng.randrange(numbers), rng.randrange(numbers)]),
        "x": rng.choice([None, 0.0, -0.0, math.nan]),
        "tags": rng.choice([None, [], [None], ["", "a" * padding], ["a" * padding, ""]]),
    }


@pytest.mark.parametrize(
    ("memory", "count", "padding"), [(0, 40, 1), (MIB, 2500, 2000)], ids=["held", "spilled"]
)
def test_without_a_key_a_removal_takes_one_equal_row(
    tmp_path: Path, config: dict[str, str], memory: int, count: int, padding: int
) -> None:
    rng, table = random.Random(4), tmp_path / "t"
    held: Counter[str] = Counter()
    with Writer(tmp_path, FEED | config, memory=memory) as writer:
        for sequence in range(3):
            before = held.copy()
            with writer.begin() as changeset:
                for kind in [APPEND, REMOVE, REMOVE, APPEND, APPEND, REMOVE][sequence:]:
                    batch = [whole_row(rng, count // 20, padding) for _ in range(count)]
                    changeset.add("t", pa.Table.from_pylist(batch, WHOLE), kind)
                    held = (
                        held + Counter(bag(batch)) if kind == APPEND else held - Counter(bag(batch))
                    )
                changeset.end(sequence)
            writer.flush()
            assert Counter(bag(silt_rows("scan", table))) == held
            for row in feed_of(table, last_sync(table)):
                sign = 1 if row.pop("_change_type") == "insert" else -1
                before[bag([row])[0]] += sign
            assert before == held


def test_a_removal_reads_only_files_that_may_hold_its_row(tmp_path: Path) -> None:
    silt("create", tmp_path / "t", "--schema", "n long, p string", "--partition-by", "p")
    with Writer(tmp_path) as writer:
        writer.send(1, kind=APPEND, t=pa.table({"n": [1, 1, 1], "p": ["", "a", "b"]}))
        writer.flush()
        writer.send(2, kind=APPEND, t=pa.table({"n": [5], "p": ["c"]}))
        writer.flush()
        spoiled = {path: path.read_bytes() for path in (tmp_path / "t").glob("p=c/*.parquet")}
        for path in spoiled:
            path.write_bytes(b"")
        writer.send(3, kind=REMOVE, t=pa.table({"p": ["", "a", "c"], "n": [1, 1, 1]}))
        writer.flush()
    for path, content in spoiled.items():
        path.write_bytes(content)
    check(tmp_path / "t", [{"n": 1, "p": "b"}, {"n": 5, "p": "c"}])


@pytest.mark.parametrize("memory", [0, 1024], ids=["held", "spilled"])
def test_a_removal_sees_the_values_that_an_added_row_is_given(tmp_path: Path, memory: int) -> None:
    schema = "n long, fixed long DEFAULT 7, twice long GENERATED ALWAYS AS (n * 2)"
    silt("create", tmp_path / "t", "--schema", schema)
    removed = pa.table({"n": [1, 2, 3], "fixed": [7, None, 7], "twice": [2, None, 5]})
    with Writer(tmp_path, memory=memory) as writer, writer.begin() as changeset:
        changeset.add("t", pa.table({"n": [1, 2, 3]}), APPEND)
        changeset.add("t", removed, REMOVE)
        changeset.end(1)
        writer.flush()
    check(tmp_path / "t", [{"n": n, "fixed": 7, "twice": n * 2} for n in (2, 3)])
