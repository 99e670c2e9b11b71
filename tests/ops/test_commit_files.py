"""`silt commit`: Parquet files that another program wrote."""

import json
import os
from datetime import date
from decimal import Decimal
from math import nan

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import silt, silt_error, silt_report, silt_rows
from support.handmade import Table, features, ids, io_stats, peer_ids, strict_json, utc, where
from support.tables import actions, check


@pytest.fixture
def table(tmp_path):
    return tmp_path / "t"


def put(table, path, data, **options):
    (table / path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(data), table / path, **options)
    return f"--add={path}"


def refused(table, *args, code=1):
    version = silt_report("info", table)["version"]
    message = silt_error("commit", table, *args, code=code)
    assert silt_report("info", table)["version"] == version
    return message


def test_statistics_come_from_the_footer(table):
    schema = "id long, x double, s struct<t: string>, d decimal(30,2), at timestamp"
    schema += ", l array<long>, absent int"
    silt("create", table, "--schema", schema)
    data = {
        "l": [[1], None, [], [2]],
        "ID": [3, 1, 4, 2],
        "x": [1.5, nan, -2.0, None],
        "s": [None, None, {"t": "b"}, {"t": "a"}],
        "d": pa.array([Decimal("9" * 27), 1, 2, 3], pa.decimal128(30, 2)),
        "at": [utc("2024-01-01 00:00:00.000500")] * 4,
    }
    report = silt_report("commit", table, put(table, "a b%.parquet", data, row_group_size=2))
    assert (report["version"], report["inserted"], report["files_added"]) == (1, 4, 1)

    [add] = actions(table, 1, "add")
    assert (add["path"], add["size"]) == (
        "a%20b%25.parquet",
        (table / "a b%.parquet").stat().st_size,
    )
    assert strict_json(add["stats"]) == {
        "numRecords": 4,
        "minValues": {
            "id": 1,
            "x": -2,
            "s": {"t": "a"},
            "d": 1,
            "at": "2024-01-01T00:00:00Z",
            "absent": None,
        },
        "maxValues": {
            "id": 4,
            "s": {"t": "b"},
            "d": int("9" * 27),
            "at": "2024-01-01T00:00:00.001Z",
            "absent": None,
        },
        "nullCount": {"id": 0, "x": 1, "s": {"t": 2}, "d": 0, "at": 0, "absent": 4},
    }
    assert where(table, "x > 100") == [1]
    silt("verify", table)


def test_a_footer_without_statistics_gives_no_bounds(table):
    silt("create", table, "--schema=id long not null")
    silt("commit", table, put(table, "a.parquet", {"id": [1, 2]}, write_statistics=False))
    assert json.loads(actions(table, 1, "add")[0]["stats"])["minValues"] == {}
    assert "NOT NULL" in refused(
        table, put(table, "b.parquet", {"id": [1, None]}, write_statistics=False)
    )


def test_the_rows_are_not_read_without_need(table):
    silt("create", table, "--schema=id long not null")
    add = put(table, "a.parquet", {"id": range(500_000)})
    assert io_stats("commit", table, add)["bytes_read"] < (table / "a.parquet").stat().st_size / 10


def test_partition_values_come_from_the_folders(table):
    silt("create", table, "--schema=id long, k string, day date, n int", "--partition-by=k,day,n")
    first = put(table, "load=1/N=007/k=a%2Fb c/day=2024-02-29/1.parquet", {"id": [1]})
    second = put(table, "k=__HIVE_DEFAULT_PARTITION__/day=/n=2/2.parquet", {"id": [2]})
    silt("commit", table, first, second)
    assert actions(table, 1, "add")[0]["partitionValues"] == {
        "k": "a/b c",
        "day": "2024-02-29",
        "n": "7",
    }
    check(
        table,
        [
            {"id": 1, "k": "a/b c", "day": date(2024, 2, 29), "n": 7},
            {"id": 2, "k": None, "day": None, "n": 2},
        ],
    )
    assert "day=VALUE" in refused(table, put(table, "k=a/n=1/3.parquet", {"id": [3]}))
    assert '"soon"' in refused(table, put(table, "k=a/n=1/day=soon/3.parquet", {"id": [3]}))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"id": [1], "extra": [1]}, 'column "extra": the table has no such column'),
        ({"id": pa.array([1], pa.int32())}, "the file has integer, and the table long"),
        ({"id": [1], "s": [{"x": "1"}]}, 'column "s.x": the file has string'),
        ({"id": [1], "s": [{"y": 1}]}, 'column "s.y"'),
        ({"id": [1], "at": pa.array([1], pa.timestamp("us"))}, "the file has timestamp_ntz"),
        ({"id": [1], "at": pa.array([1], pa.timestamp("ns", "UTC"))}, "nanoseconds"),
        ({"id": [1, None]}, 'row 2, column "id": it is NOT NULL'),
        ({"s": [{"x": 1}]}, 'column "id": it is NOT NULL'),
        (
            {"id": [1], "s": pa.array([{"x": None}], pa.struct({"x": pa.int64()}))},
            'column "s.x": it is NOT NULL',
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(value),
)
def test_the_schema_is_checked(table, data, cause):
    silt("create", table, "--schema=id long not null, s struct<x: long not null>, at timestamp")
    message = refused(
        table, put(table, "good.parquet", {"id": [0]}), put(table, "bad.parquet", data)
    )
    assert "bad.parquet" in message and cause in message
    assert (table / "good.parquet").exists()


@pytest.mark.parametrize("mode", ["name", "id"])
def test_a_mapped_table_takes_physical_names(table, mode):
    silt(
        "append",
        table,
        "-",
        "--partition-by=p",
        f"--set=delta.columnMapping.mode={mode}",
        stdin=b"id,p\n1,a\n",
    )
    [add] = actions(table, 0, "add")
    copy = put(table, "p=b/copy.parquet", pq.ParquetFile(table / add["path"]).read())
    silt("commit", table, copy)
    assert sorted(row["p"] for row in silt_rows("scan", table, "--where=id = 1")) == ["a", "b"]
    assert "column mapping" in refused(table, put(table, "p=b/logical.parquet", {"id": [2]}))


@pytest.mark.parametrize("option", ["--add", "--remove"])
def test_paths_that_are_refused(tmp_path, table, option):
    silt("create", table, "--schema=id long")
    put(table, "a.parquet", {"id": [1]})
    put(tmp_path, "outside.parquet", {"id": [1]})
    for path in table / "a.parquet", f"file://{table}/a.parquet":
        assert "absolute" in refused(table, option, path)
    for path in "../outside.parquet", "x/../../t/a.parquet":
        assert "leaves the table" in refused(table, option, path)
    assert "missing.parquet" in refused(table, option, "missing.parquet")


def test_files_that_are_refused(tmp_path, table):
    silt("create", table, "--schema=id long")
    put(tmp_path, "outside/a.parquet", {"id": [1]})
    (table / "link").symlink_to(tmp_path / "outside")
    (table / "text").write_text("id\n1\n")
    assert "by way of a link" in refused(table, "--add=link/a.parquet")
    assert "in the log" in refused(table, put(table, "_delta_log/a.parquet", {"id": [1]}))
    assert "Parquet" in refused(table, "--add=text")
    add = put(table, "a.parquet", {"id": [1]})
    assert "added twice" in refused(table, add, "--add=./x/../a.parquet")
    silt("commit", table, add)
    assert "both added and removed" in refused(table, add, "--remove=a.parquet")


def test_remove_by_name_or_as_the_log_has_it(tmp_path):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    adds = [
        table.add(path, {"id": [n, n + 10]}) for n, path in enumerate(["a%20b", "a%2520b", "c%20d"])
    ]
    table.commit(table.masked(adds[0], [0])[0], *adds[1:])
    assert silt_report("commit", table, "--remove=a%20b", "--remove=c%20d")["deleted"] == 4
    assert ids(table) == peer_ids(table) == [10]
    assert silt_report("commit", table, "--remove=a b")["deleted"] == 1
    assert "deletionVector" in table.actions(3, "remove")[0]
    assert "not a live file" in refused(table, "--remove=a b")


def vectored(table):
    """Gives the option that adds a file, which is live already and has lost a row to a vector."""
    silt("create", table, "--schema", "id long", "--set", "delta.enableDeletionVectors=true")
    add = put(table, "a.parquet", {"id": [1, 2, 3]})
    silt("commit", table, add)
    silt("delete", table, "--where", "id = 2")
    return add


@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_file_that_is_live_with_a_vector_is_not_doubled(table, checkpointed):
    add = vectored(table)
    if checkpointed:
        silt("checkpoint", table)
    assert "a.parquet is live already" in refused(table, add)
    silt("commit", table, add, "--remove=a.parquet")
    assert ids(table) == [1, 2, 3]


def test_only_the_log_that_is_not_older_than_the_file_is_searched(table):
    add = vectored(table)
    silt("checkpoint", table)
    silt("delete", table, "--where", "id = 3")
    [checkpoint] = table.glob("_delta_log/*.checkpoint.parquet")
    checkpoint.write_bytes(b"not to be read")
    os.utime(checkpoint, (1, 1))
    assert "a.parquet is live already" in refused(table, add)
    assert silt_report("commit", table, put(table, "b.parquet", {"id": [4]}))["inserted"] == 1


def test_a_repeated_run_is_skipped_even_if_its_file_is_gone(table):
    silt("create", table, "--schema=id long")
    job = [put(table, "a.parquet", {"id": [1]}), "--app-id=job", "--app-version=1"]
    silt("commit", table, *job)
    (table / "a.parquet").unlink()
    report = silt_report("commit", table, *job)
    assert (report["version"], report["skipped"]) == (None, True)


@pytest.mark.parametrize(
    ("column", "data", "cause"),
    [
        (
            "g long generated always as (id * 2)",
            {"id": [1, 2], "g": [2, 5]},
            'row 2, the generated column "g"',
        ),
        ("g long generated always as (id * 2)", {"id": [1]}, 'the generated column "g"'),
        ("g long default 5", {"id": [1]}, "the file lacks it"),
        ("g long generated by default as identity", {"id": [1]}, "the file lacks it"),
        ("g long generated always as identity", {"id": [1], "g": [1]}, "GENERATED ALWAYS"),
        ("g long", {"id": [1, -1]}, 'row 2, the constraint "c"'),
    ],
    ids=str,
)
def test_the_rules_bind_it_too(table, column, data, cause):
    silt("create", table, f"--schema=id long, {column}", "--set=delta.constraints.c=id > 0")
    assert cause in refused(table, put(table, "bad.parquet", data))
    if "always as identity" not in column:
        silt("commit", table, put(table, "good.parquet", {"id": [1], "g": [2]}))
