"""The sync writer: which transactions go into which commits, and what a refusal takes along."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from support.changes import SIMPLE, SWAP, VECTORS, change, rows, sync
from support.command import silt, silt_report, silt_rows
from support.library import SiltError
from support.sync_client import wait_until
from support.tables import actions, check, column_types, files_under
from support.writer import APPEND, Writer

pytestmark = pytest.mark.loads_library


def put(*ids: int, a: str | None = "a") -> pa.Table:
    return SIMPLE.batch([change(None, n, a=a, b=None) for n in ids])


def stored(*ids: int) -> list[dict]:
    return rows(dict.fromkeys(ids, ("a", None)))


def test_a_refused_transaction_reaches_none_of_its_tables(tmp_path: Path) -> None:
    silt("create", tmp_path / "u", "--schema", "id long, a string not null, b string")
    with Writer(tmp_path) as writer:
        for n in range(1, 10):
            writer.send(n, t=put(n), u=put(n, a=None if n == 6 else "a"))
            writer.send(n, "other", t=put(100 + n))
        with writer.begin() as still_open:
            with pytest.raises(SiltError, match=r'sequence 6: .*"a"'):
                writer.flush()
            with pytest.raises(SiltError, match="sequence 6"):
                writer.send(10, t=put(10))
            with pytest.raises(SiltError, match="sequence 6"):
                writer.take_failure()
            writer.take_failure()
            with pytest.raises(SiltError, match="sequence 6"):
                still_open.end(10)
        assert (writer.sequences(), writer.sequences("other")) == ((5, 5), (9, 9))
        check(tmp_path / "t", stored(*range(1, 6), *range(101, 110)))
        writer.send(6, t=put(60), u=put(60))
        writer.flush()
        assert (writer.stats().rows_buffered, writer.stats().bytes_buffered) == (0, 0)
    check(tmp_path / "u", stored(*range(1, 6), 60))
    assert len(list((tmp_path / "t").glob("*.parquet"))) == 2


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_flush_reports_a_failure_that_came_before_it(tmp_path: Path, is_taken: bool) -> None:
    silt("create", tmp_path / "t", "--schema", "id long, a string not null, b string")
    with Writer(tmp_path, lag=0) as writer:
        writer.send(1, t=put(1, a=None))
        wait_until(lambda: writer.stats().failures == 1, "the transaction to be forgotten")
        with pytest.raises(SiltError, match=r'sequence 1: .*"a"'):
            writer.take_failure() if is_taken else writer.flush()
        writer.send(1, "other", t=put(2))
        writer.flush()
    check(tmp_path / "t", stored(2))


def test_a_later_transaction_may_mend_what_a_rule_would_refuse(tmp_path: Path) -> None:
    silt("create", tmp_path / "t", "--schema", "id long, a string not null, b string")
    with Writer(tmp_path) as writer:
        writer.send(1, t=put(1, a=None))
        writer.send(2, t=put(1))
        writer.flush()
        assert writer.stats().rows_squashed == 1
    check(tmp_path / "t", stored(1))


def test_a_damaged_table_holds_back_only_the_origins_that_write_to_it(tmp_path: Path) -> None:
    with Writer(tmp_path) as writer:
        writer.send(1, t=put(1))
        writer.flush()
        writer.send(2, u=put(2))
        writer.send(3, t=put(3), u=put(3))
        writer.send(1, "other", u=put(4))
        obstacle = tmp_path / "t" / "_delta_log" / f"{1:020}.json"
        obstacle.write_text("not a commit\n")
        with pytest.raises(SiltError, match=obstacle.name):
            writer.flush()
        assert (writer.sequences(), writer.sequences("other")) == ((2, 2), (1, 1))
    check(tmp_path / "u", stored(2, 4))


def test_nothing_is_durable_that_could_not_be_recorded(tmp_path: Path) -> None:
    with Writer(tmp_path) as writer:
        writer.send(1, t=put(1, 2))
        writer.flush()
        (record,) = (tmp_path / "_silt" / "origins").iterdir()
        record.unlink()
        (record / "in the way").mkdir(parents=True)
        writer.send(2, t=SIMPLE.batch([change(1, 3)]))
        with pytest.raises(SiltError, match=record.name):
            writer.flush()
        assert writer.sequences() == (1, 1)
        shutil.rmtree(record)
        with pytest.raises(SiltError):
            writer.take_failure()
        writer.send(2, t=put(9))
        writer.flush()
        assert (writer.sequences(), writer.stats().rows_skipped) == ((2, 2), 1)
    check(tmp_path / "t", stored(2, 3))


def test_the_record_keeps_its_format(tmp_path: Path) -> None:
    record = tmp_path / "_silt" / "origins" / "shop_7-847976548db88ad2.json"
    with Writer(tmp_path) as writer:
        writer.send(2**64 - 1, "shop/7")
        writer.flush()
    assert json.loads(record.read_text()) == {
        "version": 1,
        "name": "shop/7",
        "durable": str(2**64 - 1),
    }
    for text, cause in [
        ('{"version":2,"name":"shop/7"}', "a later release"),
        ('{"version":1,"name":"shop/7","durable":"-1"}', "not a sequence"),
        ('{"version":1,"name":"shop/8"}', "another name"),
        ("", "not JSON"),
    ]:
        record.write_text(text)
        with Writer(tmp_path) as writer, pytest.raises(SiltError, match=cause):
            writer.sequences("shop/7")


def test_one_writer_has_a_root(tmp_path: Path) -> None:
    with Writer(tmp_path), pytest.raises(SiltError, match="another process"):
        Writer(tmp_path)
    with Writer(tmp_path) as writer:
        assert writer.sequences() == (None, None)


def test_a_bad_property_is_refused_at_the_start(tmp_path: Path) -> None:
    with pytest.raises(SiltError, match=VECTORS):
        Writer(tmp_path, {VECTORS: "perhaps"})
    assert files_under(tmp_path) == set()


def test_every_spelling_is_one_table(tmp_path: Path) -> None:
    (tmp_path / "db").mkdir()
    (tmp_path / "link").symlink_to("db")
    names = ["db/t", "db//t/", "./link/t", f"{tmp_path}/db/t", (tmp_path / "db/t").as_uri()]
    with Writer(tmp_path) as writer, writer.begin() as changeset:
        for n, name in enumerate(names):
            changeset.add(name, put(n))
        changeset.end(1)
        writer.flush()
    check(tmp_path / "db/t", stored(*range(len(names))))


def test_the_key_may_change_between_transactions_only(tmp_path: Path) -> None:
    by_a = pa.table({"old_pk_a": ["x"], "new_pk_a": ["x"], "value_id": [7]})
    with Writer(tmp_path) as writer:
        writer.send(1, t=put(1, a="x"))
        writer.send(2, t=by_a)
        writer.send(3, t=SIMPLE.batch([change(7, 8)]))
        writer.send(4, kind=APPEND, t=pa.table({"id": [8]}))
        writer.flush()
        with writer.begin() as changeset:
            changeset.add("t", put(2))
            with pytest.raises(SiltError, match="the key is not that"):
                changeset.add("t", by_a)
            with pytest.raises(SiltError, match="has failed"):
                changeset.end(5)
    check(tmp_path / "t", [*rows({8: ("x", None)}), *rows({8: (None, None)})])


def test_a_column_has_the_type_of_the_first_transaction_that_brings_it(tmp_path: Path) -> None:
    with Writer(tmp_path) as writer:
        for n, value in enumerate([pa.nulls(1), pa.array([1], pa.int32()), pa.array(["2"])]):
            writer.send(n, t=pa.table({"old_pk_id": [n], "new_pk_id": [n], "value_v": value}))
        writer.flush()
        with pytest.raises(SiltError, match="row 1"):
            writer.send(5, t=pa.table({"old_pk_id": [1], "new_pk_id": [1], "value_v": ["x"]}))
    assert column_types(tmp_path / "t") == {"id": "long", "v": "integer"}
    check(tmp_path / "t", [{"id": 0, "v": None}, {"id": 1, "v": 1}, {"id": 2, "v": 2}])


def test_it_keeps_up_with_other_writers(tmp_path: Path) -> None:
    table = tmp_path / "t"
    big = pa.table({"old_pk_id": [1], "new_pk_id": [1], "value_n": [2**40]})
    with Writer(tmp_path) as writer:
        writer.send(1, t=big.set_column(2, "value_n", pa.array([1], pa.int32())))
        writer.flush()
        with pytest.raises(SiltError, match="value_n"):
            writer.send(2, t=big)
        silt("alter", table, "--set", "delta.enableTypeWidening=true")
        silt("alter", table, "--set", "delta.logRetentionDuration=interval 0 seconds")
        writer.send(2, t=big)
        writer.flush()
        silt("checkpoint", table)
        writer.send(3, t=pa.table({"old_pk_id": [1], "new_pk_id": [2]}))
        writer.flush()
        assert silt_rows("scan", table) == [{"id": 2, "n": 2**40}]
        shutil.rmtree(table)
        sync(table, put(1, 2))
        writer.send(4, t=SIMPLE.batch([*SWAP, change(1, None)]))
        writer.flush()
    check(table, stored(2))


def test_a_run_of_transactions_gives_each_table_its_own_sequence(tmp_path: Path) -> None:
    with Writer(tmp_path) as writer:
        with writer.begin() as changeset:
            changeset.add("t", put(1), sequence=3)
            changeset.add("u", put(1))
            changeset.end(9)
        writer.flush()
        with writer.begin() as changeset, pytest.raises(SiltError, match="is above"):
            changeset.add("t", put(2), sequence=11)
            changeset.end(10)
    assert [DeltaTable(tmp_path / name).transaction_version("o") for name in "tu"] == [3, 9]


@pytest.mark.parametrize("mapping", ["none", "name"])
def test_replacing_takes_the_new_columns(tmp_path: Path, mapping: str) -> None:
    table = tmp_path / "t"
    narrow = pa.table({"id": pa.array([1], pa.int32()), "gone": ["x"], "kept": ["y"]})
    wide = pa.table({"kept": ["z"], "id": [2**40], "new": [[1]]})
    with Writer(tmp_path, {"delta.columnMapping.mode": mapping}) as writer:
        writer.replace("t", narrow.slice(0, 0), 5)
        writer.replace("t", narrow, 6)
        assert actions(table, 1, "metaData") == []
        writer.replace("t", wide, 2**63)
        writer.replace("t", narrow, 7)
        assert writer.sequences() == (None, None)
    assert silt_rows("scan", table) == wide.to_pylist()
    assert silt_rows("scan", table, "--version", 1) == narrow.to_pylist()
    assert actions(table, 2, "protocol") == []
    silt("verify", table)


def test_files_level_off_and_the_log_is_checkpointed(tmp_path: Path) -> None:
    table, most = tmp_path / "t", 0
    with Writer(tmp_path, {VECTORS: "true", "delta.checkpointInterval": "10"}) as writer:
        writer.send(0, t=put(*range(5000)))
        for n in range(1, 120):
            writer.send(n, t=SIMPLE.batch([change(k, -k - 1) for k in range(n * 40, n * 40 + 40)]))
            writer.flush()
            most = max(most, len(silt_rows("files", table)))
        assert writer.stats().compactions > 0
    assert most <= 12
    assert sum(file["deleted_records"] for file in silt_rows("files", table)) < 2500
    latest = silt_report("info", table)["version"]
    assert (table / "_delta_log" / f"{latest // 10 * 10:020}.checkpoint.parquet").exists()
    check(table, stored(*range(40), *range(-4800, -40), *range(4800, 5000)))
