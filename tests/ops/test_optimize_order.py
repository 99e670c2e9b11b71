"""Optimize with an order: sorting, Z-order, and clustered tables."""

import json
import os
import random
import resource
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from support.command import silt, silt_error, silt_report, silt_rows, silt_table
from support.handmade import (
    Table,
    bounds,
    features,
    ids,
    mapped,
    source,
)
from support.optimizing import noise, optimize, spread, stored
from support.random_arrow import assert_same, random_table
from support.tables import files_under


def mixed_rows(count):
    draw = random.Random(7)

    def maybe(value):
        return None if draw.random() < 0.05 else value

    def row(n):
        return {
            "id": n,
            "url": maybe(f"https://example.org/items/{draw.randrange(10**6)}"),
            "skew": maybe(draw.lognormvariate(0, 8)),
            "day": maybe(date(1960, 1, 1) + timedelta(draw.randrange(40))),
            "at": maybe({"price": maybe(Decimal(draw.randrange(-(10**30), 10**30)))}),
            "tags": maybe([str(n)] * draw.randrange(3)),
        }

    return pa.Table.from_pylist(
        [row(n) for n in range(count)], pa.schema({"id": pa.int64(), **MIXED})
    )


MIXED = {
    "url": pa.string(),
    "skew": pa.float64(),
    "day": pa.date32(),
    "at": pa.struct({"price": pa.decimal128(38, 0)}),
    "tags": pa.list_(pa.string()),
}


@pytest.fixture(scope="module")
def mixed():
    return mixed_rows(20_000)


@pytest.mark.parametrize("columns", ["url", "DAY,skew", "day,at.price"])
@pytest.mark.parametrize("memory", ["64k", "1g"])
def test_sort(tmp_path, mixed, columns, memory):
    table = Table(tmp_path, MIXED)
    spread(table, mixed, 40)
    optimize(table, "--sort-by", columns, "--max-memory", memory)

    [add] = table.live()
    rows = stored(table, add).read().flatten()
    keys = list(zip(*(rows[name].to_pylist() for name in columns.lower().split(",")), strict=True))
    assert keys == sorted(keys, key=lambda key: [(part is not None, part) for part in key])


@pytest.mark.parametrize("seed", range(24))
def test_rows_of_any_type_survive(tmp_path, seed):
    draw = random.Random(seed)
    rows = random_table(draw, 600)
    scalars = [field.name for field in rows.schema if not pa.types.is_nested(field.type)]
    rows = rows.append_column("id", [draw.sample(range(600), 600)])
    rows = rows.append_column("nothing", pa.nulls(600))
    table = tmp_path / "t"
    for start in range(0, 600, 150):
        silt("append", table, source(tmp_path, rows.slice(start, 150)))
    before = silt_table("scan", table).sort_by("id")

    columns = ",".join([*scalars, "id"])
    order = [(), ("--sort-by", columns), ("--zorder-by", columns)][seed % 3]
    assert silt_report("optimize", table, *order, "--max-memory", 1)["files_added"] == 1
    assert_same(silt_table("scan", table).sort_by("id"), before)
    silt("verify", table)


def share_of_files(table, predicate):
    return len(silt_rows("files", table, "--where", predicate)) / len(table.live())


def test_zorder_prunes_by_each_column_whatever_its_type_and_skew(tmp_path, mixed):
    table = Table(tmp_path, MIXED)
    spread(table, mixed.filter(mixed["skew"].is_valid()).drop_columns("tags"), 10)
    optimize(table, "--zorder-by", "id,skew,day", "--target-size", 9000, "--max-memory", "1m")

    assert len(table.live()) > 64
    for predicate in "id = 123", "skew < 1e-7", "day = DATE '1960-01-30'":
        assert share_of_files(table, predicate) < 0.4
    [info] = table.actions(2, "commitInfo")
    assert json.loads(info["operationParameters"]["zOrderBy"]) == ["id", "skew", "day"]


def test_zorder_on_long_prefixes_and_wide_decimals(tmp_path, mixed):
    table = Table(tmp_path, MIXED)
    spread(table, mixed, 10)
    optimize(table, "--zorder-by", "url,at.price", "--target-size", 12_000)
    assert share_of_files(table, "url = 'https://example.org/items/6'") < 0.25
    assert share_of_files(table, f"at.price = {6 * 10**29}") < 0.25


def test_new_rows_or_another_order_are_sorted_again(tmp_path):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": [2, 1], "s": ["a", "b"]}, 1)
    for args in ("--sort-by", "id"), ("--sort-by", "s"), ("--zorder-by", "s,id"):
        assert optimize(table, *args)["files_removed"] == 1
    spread(table, {"id": [3], "s": ["c"]}, 1)
    assert optimize(table, "--zorder-by", "s,id")["files_removed"] == 2


def test_many_files_and_runs_need_few_descriptors(tmp_path):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": range(60_000), "s": noise(60_000)}, 300)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    args = "--sort-by", "s", "--max-memory", "64k", "--threads", 3
    assert silt_report("optimize", table, *args, preexec_fn=limit)["files_removed"] == 300
    assert silt_table("scan", table, "--threads", 1)["s"].to_pylist() == sorted(noise(60_000))


def test_a_failure_leaves_nothing_behind(tmp_path):
    table = Table(tmp_path, {"s": pa.string()})
    spread(table, {"id": range(9000), "s": noise(9000)}, 9)
    before = files_under(table.root)
    nowhere = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    args = "--sort-by", "s", "--max-memory", "64k"
    assert "scratch file" in silt_error("optimize", table, *args, env=nowhere)
    (table.root / "0-8.parquet").write_bytes(b"torn")
    assert "0-8.parquet" in silt_error("optimize", table, "--target-size", "100k")
    assert files_under(table.root) == before


@pytest.mark.parametrize(
    ("column", "code", "cause"),
    [
        ("day", 1, 'partition column "day"'),
        ("at", 1, "struct"),
        ("tags", 1, "array"),
        ("tags.element", 1, "tags.element"),
        ("at.cost", 1, "at.cost"),
        ("id,ID", 2, "twice"),
    ],
)
def test_columns_that_give_no_order(tmp_path, column, code, cause):
    table = Table(tmp_path, MIXED, ["day"])
    assert cause in silt_error("optimize", table, "--zorder-by", column, code=code)


def clustered_table(tmp_path, columns):
    inner = pa.struct([mapped("x", pa.int64(), 3)])
    config = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "3"}
    protocol = features(["columnMapping", "deletionVectors"], ["clustering", "domainMetadata"])
    fields = [mapped("id", pa.int64(), 1), mapped("at", inner, 2)]
    table = Table(tmp_path, fields, config=config, protocol=protocol)
    configuration = json.dumps({"clusteringColumns": columns})
    domain = {"domain": "delta.clustering", "configuration": configuration, "removed": False}
    table.commit({"domainMetadata": domain})
    return table


def clustered_rows(numbers):
    return {"col-1": numbers, "col-2": [{"col-3": n * 7919 % 10_000} for n in numbers]}


@pytest.mark.parametrize("first", ["col-1", ["col-1"]])
def test_a_clustered_table_is_clustered_by_its_own_columns(tmp_path, first):
    table = clustered_table(tmp_path, [first, ["col-2", "col-3"]])
    spread(table, clustered_rows(range(10_000)), 3)
    assert "clustered" in silt_error("optimize", table, "--sort-by", "id")
    optimize(table, "--target-size", 4000)

    assert {add["clusteringProvider"] for add in table.live()} == {"silt"}
    assert share_of_files(table, "id = 5") < 0.4
    assert share_of_files(table, "at.x = 5") < 0.4
    [info] = table.actions(3, "commitInfo")
    assert json.loads(info["operationParameters"]["clusterBy"]) == ["id", "at.x"]


def test_a_large_clustered_run_is_left_as_it_is(tmp_path):
    table = clustered_table(tmp_path, ["col-1"])
    spread(table, clustered_rows(range(20_000)), 2)
    optimize(table, "--target-size", 2000)
    spread(table, clustered_rows([-1, -2]), 2)
    assert optimize(table, "--target-size", 2000)["files_removed"] == 2


def test_the_files_of_another_provider_are_only_purged(tmp_path):
    table = clustered_table(tmp_path, ["col-1"])
    adds = [table.add(f"{n}.parquet", clustered_rows([n + 5, n])) for n in range(4)]
    for add in adds[:2]:
        add["add"].update(clusteringProvider="liquid", tags={"ZCUBE_ID": "c"})
    table.commit(table.masked(adds[0], [0])[0], *adds[1:])
    optimize(table)

    assert "1.parquet" not in {body["path"] for body in table.actions(3, "remove")}
    new = {add["clusteringProvider"]: add for add in table.actions(3, "add")}
    assert (new["liquid"]["tags"], bounds(new["liquid"], "col-1")) == ({"ZCUBE_ID": "c"}, [0, 0])
    assert stored(table, new["silt"]).read()["col-1"].to_pylist() == [2, 3, 7, 8]
    assert ids(table) == [0, 1, 2, 3, 6, 7, 8]


def test_a_table_that_is_clustered_by_nothing_is_packed(tmp_path):
    table = clustered_table(tmp_path, [])
    spread(table, clustered_rows([1, 2]), 2)
    optimize(table)
    assert [add.get("clusteringProvider") for add in table.live()] == [None]
