"""Optimize changes how rows lie in files, and never the rows."""

import json

import pyarrow as pa
import pytest

from support.command import silt, silt_error, silt_report
from support.handmade import (
    TIMESTAMP,
    Table,
    bounds,
    features,
    peer_scan,
    scan,
    source,
)
from support.optimizing import noise, optimize, spread, stored

VECTORS = features(["deletionVectors"])


def test_small_files_are_packed_by_partition(tmp_path):
    table = Table(tmp_path, {"k": pa.string()}, ["k"], {"delta.appendOnly": "true"})
    for n in range(3):
        silt("append", table, source(tmp_path, {"id": [n, n + 10], "k": ["a/b", None]}))
    silt("append", table, source(tmp_path, {"id": [20], "k": ["lone"]}))
    report = optimize(table)

    assert (report["version"], report["files_added"], report["files_removed"]) == (5, 2, 6)
    assert (report["inserted"], report["deleted"]) == (0, 0)
    assert sorted(bounds(add, "id") for add in table.live()) == [[0, 2], [10, 12], [20, 20]]
    [info] = table.actions(5, "commitInfo")
    sizes = sorted(add["size"] for add in table.actions(5, "add"))
    assert info["operation"] == "OPTIMIZE"
    assert info["operationParameters"]["zOrderBy"] == "[]"
    wanted = {"numAddedFiles": 2, "numRemovedFiles": 6, "numAddedBytes": sum(sizes)}
    wanted.update(minFileSize=sizes[0], maxFileSize=sizes[1], numDeletionVectorsRemoved=0)
    assert {key: int(info["operationMetrics"][key]) for key in wanted} == wanted


def test_an_empty_table_and_empty_files(tmp_path):
    table = Table(tmp_path)
    assert optimize(table)["version"] is None
    for args in (), ("--sort-by", "id"):
        spread(table, {"id": pa.array([], pa.int64())}, 2)
        assert optimize(table, *args)["files_removed"] == 2
        assert table.live() == []


@pytest.mark.parametrize("target", [30_000, 100_000, 400_000])
def test_files_are_cut_at_the_target_size(tmp_path, target):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": range(20_000), "s": noise(20_000)}, 100)
    spread(table, {"id": range(20_000, 30_000), "s": noise(10_000, 2)}, 1)
    optimize(table, "--target-size", target)

    sizes = sorted(add["size"] for add in table.actions(3, "add"))
    assert target * 0.75 <= sizes[1] <= sizes[-1] <= target * 1.3
    assert "1-0.parquet" in {add["path"] for add in table.live()}


def test_a_run_is_not_repeated_unless_the_target_changes(tmp_path):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": range(6000), "s": noise(3000) + ["x" * 40] * 3000}, 600)
    assert optimize(table, "--target-size", 3000)["files_added"] > 2
    assert optimize(table, "--target-size", 3_000_000)["files_added"] == 1


def test_spellings_of_one_partition(tmp_path):
    columns = {"n": pa.int32(), "t": TIMESTAMP, "s": pa.string()}
    table = Table(tmp_path, columns, ["n", "t", "s"])
    spellings = [
        {"n": "7", "t": "2024-01-02 03:04:05", "s": ""},
        {"s": None, "t": "2024-01-02T03:04:05.000000Z", "n": "07"},
        {"n": "7", "t": "2024-01-02 03:04:05.000"},
        {"n": "7", "t": "2024-01-02 03:04:05", "s": "null"},
    ]
    table.commit(*(table.add(f"{n}.parquet", {"id": [n]}, s) for n, s in enumerate(spellings)))
    before = scan(table)
    assert silt_report("optimize", table)["files_removed"] == 3
    assert scan(table) == peer_scan(table) == before


def test_where_takes_the_files_that_it_cannot_rule_out(tmp_path):
    table = Table(tmp_path, {"k": pa.string()}, ["k"])
    for n in range(0, 40, 10):
        silt("append", table, source(tmp_path, {"id": range(n, n + 4), "k": list("aabb")}))
    assert optimize(table, "--where", "k = 'c'")["version"] is None
    assert optimize(table, "--where", "k = 'a'")["files_removed"] == 4
    assert optimize(table, "--where", "k = 'b' AND id > 22")["files_removed"] == 2
    [info] = table.actions(5, "commitInfo")
    assert json.loads(info["operationParameters"]["predicate"]) == ["k = 'a'"]
    assert "nope" in silt_error("optimize", table, "--where", "nope = 1")


@pytest.mark.parametrize("args", [(), ("--target-size", 1000), ("--sort-by", "id")])
def test_vectors_are_purged(tmp_path, args):
    table = Table(tmp_path, {"k": pa.string()}, ["k"], protocol=VECTORS)
    large = table.add("a.parquet", {"id": range(300)}, {"k": "a"}, row_group_size=100)
    emptied = table.add("b.parquet", {"id": [1000]}, {"k": "b"})
    table.commit(table.masked(large, [*range(100), 150])[0], table.masked(emptied, [0])[0])
    optimize(table, *args)

    assert not any("deletionVector" in add for add in table.live())
    assert all("deletionVector" in body for body in table.actions(2, "remove"))
    assert sum(stored(table, add).metadata.num_rows for add in table.live()) == 199


def row_groups(table):
    [add] = table.live()
    footer = stored(table, add).metadata
    return [footer.row_group(n).num_rows for n in range(footer.num_row_groups)]


def large_row_groups(table, start, name="s", id_type="int64"):
    """A file of two row groups, each large enough to be copied."""
    data = {"id": pa.array(range(start, start + 60_000), id_type), name: noise(60_000, start)}
    return table.add(f"{start}.parquet", data, row_group_size=30_000)


def test_large_row_groups_are_copied_and_small_ones_joined(tmp_path):
    table = Table(tmp_path, {"s": pa.string()})
    table.commit(large_row_groups(table, 0))
    spread(table, {"id": range(-500, 0), "s": noise(500)}, 5, row_group_size=10)
    optimize(table)
    assert row_groups(table) == [30_000, 30_000, 500]
    assert bounds(table.live()[0], "id") == [-500, 59_999]


def test_a_row_group_with_a_deleted_row_is_not_copied(tmp_path):
    table = Table(tmp_path, {"s": pa.string()}, protocol=VECTORS)
    table.commit(table.masked(large_row_groups(table, 0), [30_001])[0])
    optimize(table)
    assert row_groups(table) == [30_000, 29_999]


@pytest.mark.parametrize("other", [{"name": "dropped"}, {"id_type": "int32"}])
def test_a_row_group_of_another_schema_is_not_copied(tmp_path, other):
    table = Table(tmp_path, {"s": pa.string()})
    table.commit(large_row_groups(table, 0, **other), large_row_groups(table, 60_000))
    optimize(table)
    assert row_groups(table) == [60_000, 30_000, 30_000]


@pytest.mark.parametrize("other", [{"compression": "gzip"}, {"write_statistics": False}])
def test_a_row_group_that_decoding_improves_is_not_copied(tmp_path, other):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": range(120_000), "s": noise(120_000)}, 2, **other)
    optimize(table)
    assert row_groups(table) == [120_000]


@pytest.mark.parametrize("by_silt", [False, True])
def test_floats_keep_their_maximum(tmp_path, by_silt):
    table = Table(tmp_path, {"x": pa.float64(), "s": pa.string()})
    data = {"id": range(40_000), "x": [0.5] * 40_000, "s": noise(40_000)}
    for _ in range(2):
        if by_silt:
            silt("append", table, source(tmp_path, data))
        else:
            spread(table, data, 1)
    silt("optimize", table)
    assert row_groups(table) == ([40_000, 40_000] if by_silt else [80_000])
    assert bounds(table.live()[0], "x") == [0.5, 0.5]


@pytest.mark.parametrize("args", [(), ("--sort-by", "s")])
def test_rows_keep_their_ids_and_are_not_copied(tmp_path, args):
    config = {
        "delta.enableRowTracking": "true",
        "delta.rowTracking.materializedRowIdColumnName": "row",
        "delta.rowTracking.materializedRowCommitVersionColumnName": "version",
    }
    protocol = features(writer=["rowTracking", "domainMetadata"])
    table = Table(tmp_path, {"s": pa.string()}, config=config, protocol=protocol)
    unset = pa.nulls(30_000, pa.int64())
    for n in range(2):
        # The schema is the output's own, so only row tracking stands in the way of a copy.
        data = {"id": range(n * 30_000, (n + 1) * 30_000), "s": noise(30_000, n)}
        add = table.add(f"{n}.parquet", {**data, "row": unset, "version": unset})
        add["add"].update(baseRowId=n * 30_000, defaultRowCommitVersion=n + 1)
        mark = json.dumps({"rowIdHighWaterMark": (n + 1) * 30_000 - 1})
        domain = {"domain": "delta.rowTracking", "configuration": mark, "removed": False}
        table.commit(add, {"domainMetadata": domain})
    optimize(table, *args)

    [add] = table.live()
    rows = stored(table, add).read().to_pydict()
    assert rows["row"] == rows["id"]
    assert rows["version"] == [n // 30_000 + 1 for n in rows["id"]]
    assert add["baseRowId"] == 60_000


def test_an_unknown_feature_is_refused(tmp_path):
    table = Table(tmp_path, protocol=features(writer=["somethingNew"]))
    table.grow(1, 2)
    assert "somethingNew" in silt_error("optimize", table, code=4)
