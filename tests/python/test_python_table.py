"""Each operation on a table, compared with the command and with deltalake."""

import json
import logging
import pickle
import shutil
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import silt
from support import debezium
from support.command import ROOT, silt_report, silt_table
from support.command import silt as run_silt
from support.tables import actions, check, jsonl

pytestmark = pytest.mark.loads_library


def ids(rows):
    return sorted(row["id"] for row in rows)


def order(number, total=1):
    return pa.table({"id": [number], "total": [total]})


def put_file(table, name, number):
    path = Path(table.location, name)
    pq.write_table(order(number), path)
    return path


def test_first_write_creates_the_table_and_reports_as_the_command_does(table, tmp_path):
    assert not table.exists()
    result = table.append(ROOT / "examples/orders.csv", partition_by="status")
    wanted = silt_report(
        "append", tmp_path / "twin", ROOT / "examples/orders.csv", "--partition-by", "status"
    )
    assert {key: result[key] for key in wanted} == wanted
    assert abs(result.timestamp - table.info().timestamp) < timedelta(minutes=10)
    assert repr(result).startswith("CommitResult(version=0, skipped=False, inserted=4,")
    assert pickle.loads(pickle.dumps(result)) == result
    assert table.exists()


def test_reads_agree_with_the_command(orders):
    orders.sync(order(2, 7), key="id", origin="shop", sequence=2**64 - 1)
    place = orders.location
    assert pa.table(orders.history()) == silt_table("history", place)
    assert pa.table(orders.files(stats=True)) == silt_table("files", place, "--stats")
    assert pa.table(orders.files(removed=True)) == silt_table("files", place, "--removed")
    assert pa.table(orders.changes(start=1)) == silt_table("changes", place, "--from", 1)
    lines = run_silt("log", place, "--from", 1, "--to", 2).stdout.splitlines()
    assert list(orders.log(1, 2)) == [json.loads(line) for line in lines]
    info = dict(orders.info(totals=True, apps=True))
    info["timestamp"] = round(info["timestamp"].timestamp() * 1000)
    assert info == silt_report("info", place, "--totals", "--apps")
    assert dict(orders.verify()) == silt_report("verify", place) | {"faults": []}


def test_scans_choose_columns_rows_and_versions(orders):
    assert list(orders.scan(["TOTAL", "id"], "id = 3")) == [{"total": 900, "id": 3}]
    assert orders.scan("id").schema.names == ["id"]
    assert repr(orders.scan()) == "<silt.Rows of id, total>"
    assert [orders.scan(limit=n).count() for n in (0, 2, 9)] == [0, 2, 3]
    assert ids(orders.scan(version=0)) == [1, 2]
    assert len(orders.files("id > 2")) == 1
    assert [commit["version"] for commit in orders.history(1, version=0)] == [0]
    assert "commit_info" in orders.history(commit_info=True)[0]


def test_times_without_a_zone_are_utc(table):
    table.append(order(1), properties={"delta.enableInCommitTimestamps": True})
    table.append(order(2))
    second = table.snapshot().timestamp
    elsewhere = second.astimezone(timezone(timedelta(hours=-7)))
    for time in second, elsewhere, second.replace(tzinfo=None), second.isoformat():
        assert table.snapshot(timestamp=time).version == 1
    assert table.snapshot(timestamp=second - timedelta(microseconds=1)).version == 0
    with pytest.raises(silt.NotFoundError):
        table.scan(timestamp=date(2001, 1, 1))


def test_changes_keep_their_range(orders):
    feed = orders.changes(start_timestamp=datetime(2001, 1, 1), columns="id", where="id > 1")
    orders.delete("id = 3")
    assert ids(feed) == ids(feed) == [2, 3]
    assert [row["_change_type"] for row in orders.changes(2, 2)] == ["delete"]


def test_followed_changes_wait_for_commits(orders):
    feed = iter(orders.changes(start=1, follow=True, poll_interval=0.01))
    assert next(feed)["id"] == 3
    orders.append(order(4))
    assert next(feed)["id"] == 4


def test_append_overwrite_and_delete(orders):
    wider = pa.table({"id": [4], "note": ["x"]})
    with pytest.raises(silt.InvalidInputError, match="note"):
        orders.append(wider)
    assert orders.append([order(5), wider], merge_schema=True).inserted == 2
    assert orders.overwrite(order(5, 6), where="id >= 4").deleted == 2
    assert orders.delete("id < 3").deleted == 2
    assert orders.delete("id < 3").version is None
    rest = [{"id": 3, "total": 900, "note": None}, {"id": 5, "total": 6, "note": None}]
    check(Path(orders.location), rest)
    orders.overwrite(order(9))
    assert ids(orders.scan()) == [9]


def test_repeated_work_is_skipped(orders):
    for skipped in False, True:
        assert orders.append(order(4), app_id="job", app_version=0).skipped == skipped
        assert orders.sync(order(5), "id", origin="shop", sequence=0).skipped == skipped
    assert ids(orders.scan()) == [1, 2, 3, 4, 5]
    assert orders.snapshot().app_versions() == {"job": 0, "shop": 0}
    assert orders.snapshot().app_version("other") is None


def test_sync_takes_roles_files_and_debezium(orders, tmp_path):
    orders.sync(pa.table({"old_pk_id": [1], "new_pk_id": [10]}))
    (tmp_path / "a.csv").write_text("id|total\n2|5\n")
    orders.sync(tmp_path / "a.csv", key="id", delimiter="|")
    (tmp_path / "b.json").write_bytes(jsonl(debezium.delete(id=3), debezium.create(id=4, total=1)))
    orders.sync(str(tmp_path / "b.json"), key=["id"])
    totals = {10: 40, 2: 5, 4: 1}
    check(Path(orders.location), [{"id": n, "total": total} for n, total in totals.items()])


def test_create_takes_each_spelling_of_a_schema(table, tmp_path):
    table.create("id long not null, tags array<string>", cluster_by="id")
    delta = table.info().schema
    arrow = pa.schema([pa.field("id", pa.uint32(), False), ("tags", pa.large_list(pa.string()))])
    for number, schema in enumerate([delta, json.dumps(delta), arrow, table.schema]):
        other = silt.Table(tmp_path / str(number))
        assert other.create(schema).version == 0
        assert other.info().schema == delta
        with pytest.raises(silt.ExistsError):
            other.create(schema)
    assert "id" in table.snapshot().domains()["delta.clustering"]


def test_alter(table):
    table.create("a int, b string, c string", properties={"old": 1})
    needed = {"delta.columnMapping.mode": "name", "delta.enableTypeWidening": True}
    table.alter(set=needed, unset="old")
    table.alter(
        add_columns=["d date"], rename_columns={"b": "e"}, drop_columns="c", widen_columns="a long"
    )
    assert pa.schema(table.schema) == pa.schema({"a": "int64", "e": "string", "d": "date32"})
    assert "old" not in table.snapshot().properties
    for columns, wanted in (["a"], 1), ([], 0):
        table.alter(cluster_by=columns)
        clustering = json.loads(table.snapshot().domains()["delta.clustering"])
        assert len(clustering["clusteringColumns"]) == wanted


def test_maintenance(orders):
    assert orders.optimize(sort_by="total", target_size=2**20).files_removed == 2
    assert orders.restore(0).version == 3
    assert ids(orders.scan()) == [1, 2]
    assert orders.checkpoint() == 3
    assert list(Path(orders.location).glob("_delta_log/*3.checkpoint.parquet"))
    with pytest.raises(silt.SiltError, match="retention"):
        orders.vacuum(retain_hours=0)
    planned = orders.vacuum(0, force=True, dry_run=True)
    assert [Path(orders.location, name).exists() for name in planned.files] == [True, True]
    assert orders.vacuum(0, force=True) == dict(planned, dry_run=False)
    assert not any(Path(orders.location, name).exists() for name in planned.files)


def test_verify_names_each_fault(orders):
    names = [file["path"] for file in orders.files()]
    for name in names:
        Path(orders.location, name).write_bytes(b"damaged")
    assert len(orders.verify(check=False).faults) >= 2
    with pytest.raises(silt.CorruptError) as faults:
        orders.verify()
    assert all(name in str(faults.value) for name in names)


def test_commit_skips_a_repeat_whose_files_are_gone(orders):
    path = put_file(orders, "own.parquet", 4)
    assert orders.commit(add=path, app_id="job", app_version=1).files_added == 1
    assert orders.commit(remove=["own.parquet"]).files_removed == 1
    path.unlink()
    assert orders.commit(add=path, app_id="job", app_version=1).skipped


def test_transaction_makes_one_commit(orders):
    put_file(orders, "own.parquet", 4)
    with orders.transaction() as txn:
        txn.set_metadata(description="Orders", set={"owner": "shop"})
        txn.set_metadata(set={"delta.feature.domainMetadata": "supported"})
        txn.add_parquet("own.parquet")
        txn.remove_file(orders.files("id = 3")[0]["path"])
        txn.set_app_version("job", 2**40)
        txn.set_domain("mine", "{}")
        txn.set_commit_info("LOAD", notes={"userMetadata": "by night"})
        assert repr(txn).endswith("version 1, open>")
    latest = orders.snapshot()
    assert txn.result.version == latest.version == 2
    assert ids(latest.scan()) == [1, 2, 4]
    assert (latest.description, latest.properties["owner"]) == ("Orders", "shop")
    assert (latest.app_version("job"), latest.domains()) == (2**40, {"mine": "{}"})
    (info,) = actions(Path(orders.location), 2, "commitInfo")
    assert (info["operation"], info["userMetadata"]) == ("LOAD", "by night")
    with pytest.raises(silt.UsageError, match="has ended"):
        txn.add_parquet("own.parquet")


def test_transaction_that_raises_commits_nothing(orders):
    path = put_file(orders, "own.parquet", 4)
    with pytest.raises(silt.NotFoundError, match="missing"), orders.transaction() as txn:
        txn.add_parquet(path)
        txn.add_parquet("missing.parquet")
    assert (orders.version, txn.result, path.exists()) == (1, None, True)


@pytest.mark.parametrize("read", ["file", "where", "table"])
def test_conflict_tells_its_kind_and_version(orders, read):
    txn = orders.transaction()
    txn.add_parquet(put_file(orders, "own.parquet", 4))
    given = {"file": [orders.files("id = 3")[0]["path"]], "where": ["id > 2"], "table": []}
    getattr(txn, f"read_{read}")(*given[read])
    orders.delete("id = 3")
    with pytest.raises(silt.ConflictError) as raised:
        txn.commit()
    conflict = pickle.loads(pickle.dumps(raised.value))
    assert (conflict.kind, conflict.version) == ("file_read", 2)


def test_snapshots_never_change_and_outlive_their_table(orders):
    held = orders.snapshot().materialise()
    orders.append(order(4))
    orders.close()
    reads = orders.context.io_stats().reads
    assert (len(held.files()), orders.context.io_stats().reads) == (2, reads)
    assert ids(held.refresh().scan()) == [1, 2, 3, 4]
    with held:
        rows = held.scan()
    assert ids(rows) == [1, 2, 3]
    for closed in orders, held:
        assert "closed" in repr(closed)
        with pytest.raises(silt.UsageError, match="is closed"):
            closed.scan()


def test_tables_and_snapshots_pickle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = silt.Table("t", context=silt.Context(threads=1))
    table.append(order(1))
    pickled = pickle.dumps((table, table.snapshot()))
    table.append(order(2))
    monkeypatch.chdir("/")
    again, snapshot = pickle.loads(pickled)
    assert (ids(again.scan()), ids(snapshot.scan())) == ([1, 2], [1])
    assert repr(again.context) == "silt.Context(threads=1)"
    shutil.rmtree(tmp_path / "t")
    table.append(order(3))
    with pytest.raises(silt.NotFoundError, match="replaced"):
        pickle.loads(pickled)


def test_repr_shows_no_secret(tmp_path):
    table = silt.Table(tmp_path, storage_options={"aws_secret_access_key": "hush"})
    assert repr(table) == (
        f"silt.Table('{tmp_path}', storage_options={{'aws_secret_access_key': ...}})"
    )
    client = silt.SyncClient("grpc://me:hush@127.0.0.1:1?sig=hush", "o", token="hush")
    assert "hush" not in repr(client)


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        (lambda t: t.scan(where="id >"), silt.UsageError, ""),
        (lambda t: t.scan(where=3), TypeError, "where must be a string"),
        (lambda t: t.scan(["nothing"]), silt.InvalidInputError, "nothing"),
        (lambda t: t.scan([]), silt.UsageError, "at least one"),
        (lambda t: t.scan(limit=-1), silt.UsageError, "limit must be from 0"),
        (lambda t: t.scan(version=2**64), silt.UsageError, "version must be from 0"),
        (lambda t: t.scan(version=1.0), TypeError, "version must be an integer"),
        (lambda t: t.scan(version=9), silt.NotFoundError, "9"),
        (lambda t: t.scan(version=0, timestamp="2025-01-01"), silt.UsageError, "only one"),
        (lambda t: t.delete("id = 1\0 and false"), silt.UsageError, "NUL"),
        (lambda t: t.delete(None), TypeError, "where"),
        (lambda t: t.append({"id": [1]}), TypeError, "__arrow_c_stream__"),
        (lambda t: t.append([]), silt.UsageError, "empty"),
        (lambda t: t.append("missing.csv"), silt.NotFoundError, "missing.csv"),
        (lambda t: t.append(pa.array([1])), silt.InvalidInputError, "struct"),
        (lambda t: t.append(order("x")), silt.InvalidInputError, '"id"'),
        (lambda t: t.append(order(4), mode="overwrite"), TypeError, "mode"),
        (lambda t: t.append(order(4), app_id="job"), silt.UsageError, "together"),
        (lambda t: t.sync(order(4), "id", sequence=1), silt.UsageError, "together"),
        (lambda t: t.sync(order(4), "id", origin="o", sequence=-1), silt.UsageError, "sequence"),
        (lambda t: t.vacuum(float("nan"), force=True), silt.UsageError, "retain_hours"),
        (lambda t: t.create({"id": "long"}), silt.UsageError, "given as SQL"),
        (lambda t: t.restore(), silt.UsageError, "needs a version"),
        (lambda t: t.alter(set={"delta.feature.x": "supported"}), silt.UnsupportedError, "x"),
    ],
)
def test_mistakes_are_named_and_commit_nothing(orders, mistake, kind, message):
    with pytest.raises(kind, match=message or None) as raised:
        mistake(orders)
    again = pickle.loads(pickle.dumps(raised.value))
    assert (type(again), str(again)) == (kind, str(raised.value))
    assert orders.version == 1


def test_memory_limit_is_kept(tmp_path):
    context = silt.Context(memory_limit=2**20)
    table = silt.Table(tmp_path, context=context)
    with pytest.raises(silt.OutOfMemoryError):
        table.sync(pa.table({"id": range(10**6)}), key="id")
    assert 0 < context.memory_stats().peak <= 2**20


def test_warnings_and_log_lines_reach_python(orders, caplog):
    with caplog.at_level(logging.INFO, "silt"), pytest.warns(silt.SiltWarning, match="late") as got:
        orders.append(order(4), properties={"late": "yes"})
    assert [warning.filename for warning in got] == [__file__]
    assert any("version 2" in message for message in caplog.messages)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    table = silt.Table("~/t")
    table.append(order(1))
    table.scan().write("~/rows.parquet")
    table.append("~/rows.parquet")
    assert ids(silt.read_file("~/rows.parquet")) == [1]
    assert ids(silt.Table(tmp_path / "home/t").scan()) == [1, 1]
    assert [folder.name for folder in tmp_path.iterdir()] == ["home"]


def test_a_url_that_pathlib_has_spoilt_is_refused():
    with pytest.raises(silt.UsageError, match="give it as a string"):
        silt.Table(Path("s3://lake/orders"))


def test_a_file_is_found_under_a_location_with_a_dot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = silt.Table("./t/")
    table.append(order(1))
    table.scan().write("t/more.parquet")
    table.commit(tmp_path / "t/more.parquet")
    assert ids(table.scan()) == [1, 1]


def test_changes_past_the_latest_version_say_so(orders):
    with pytest.raises(silt.SiltError, match="latest"):
        orders.changes(start=10)


def test_rows_say_that_they_do_not_pickle(orders):
    with pytest.raises(TypeError, match="their table or snapshot can"):
        pickle.dumps(orders.scan())
