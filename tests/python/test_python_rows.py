"""Rows pass between silt and the libraries that speak Arrow."""

import gc
import random
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import silt
from support.random_arrow import assert_same, random_table

pytestmark = pytest.mark.loads_library

ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": None}]


class OnlyAnArray:
    def __arrow_c_array__(self, requested_schema=None):
        return pa.RecordBatch.from_pylist(ROWS).__arrow_c_array__()


SOURCES = {
    "pyarrow": lambda: pa.Table.from_pylist(ROWS),
    "reader": lambda: pa.Table.from_pylist(ROWS).to_reader(1),
    "array": OnlyAnArray,
    "polars": lambda: pl.DataFrame(ROWS),
    "pandas": lambda: pd.DataFrame(ROWS, index=[7, 3]),
    "pandas with a named range": lambda: pd.DataFrame(
        {"name": ["a", None]}, index=pd.RangeIndex(1, 3, name="id")
    ),
    "duckdb": lambda: duckdb.sql("from (values (1, 'a'), (2, null)) as given(id, name)"),
}

CONSUMERS = {
    "pyarrow": lambda rows: pa.table(rows).to_pylist(),
    "to_arrow": lambda rows: rows.to_arrow().to_pylist(),
    "polars": lambda rows: pl.DataFrame(rows).to_dicts(),
    "to_polars": lambda rows: rows.to_polars().to_dicts(),
    "to_pandas": lambda rows: rows.to_pandas().to_dict("records"),
    "duckdb": lambda rows: duckdb.sql("from rows").to_arrow_table().to_pylist(),
    "python": list,
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_library_writes(table, source):
    table.append(SOURCES[source]())
    assert table.scan().to_pylist() == ROWS


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_each_library_reads_again_after_the_table_is_closed(orders, consumer):
    rows, nothing = orders.scan(["id"], "total > 100"), orders.scan(where="id > 9")
    orders.delete("true")
    orders.close()
    for _ in range(2):
        assert sorted(row["id"] for row in CONSUMERS[consumer](rows)) == [2, 3]
    assert CONSUMERS[consumer](nothing) == []


def test_duckdb_joins_rows_to_themselves_and_takes_a_table(orders):
    rows = orders.scan()  # noqa: F841
    query = "select count(*) from rows a, rows b, orders c where a.id <= b.id and c.id = a.id"
    assert duckdb.sql(query).fetchall() == [(6,)]


def test_rows_are_lent_and_not_copied(tmp_path):
    context = silt.Context()
    table = silt.Table(tmp_path, context=context)
    table.append(pa.table({"id": range(10**6)}))
    before = pa.total_allocated_bytes()
    lent = pa.table(table.scan())
    assert pa.total_allocated_bytes() - before < 2**16
    assert context.memory_stats().used >= 8 * 10**6
    del lent
    assert context.memory_stats().used < 2**20


def test_batches_outlive_everything(tmp_path):
    table = silt.Table(tmp_path, context=silt.Context())
    table.append(pa.Table.from_pylist(ROWS))
    reader = pa.RecordBatchReader.from_stream(table.scan())
    del table
    gc.collect()
    batch = reader.read_next_batch()
    del reader
    assert batch.to_pylist() == ROWS


def test_a_capsule_that_nobody_reads_is_released(tmp_path):
    context = silt.Context(log_cache_size=0)
    table = silt.Table(tmp_path, context=context)
    table.append(pa.Table.from_pylist(ROWS))
    held = table.scan().__arrow_c_stream__()
    used = []
    for _ in range(20):
        table.scan().__arrow_c_stream__()
        used.append(context.memory_stats().used)
    assert used[0] == used[-1]
    assert pa.RecordBatchReader._import_from_c_capsule(held).read_all().to_pylist() == ROWS


def test_a_damaged_file_is_reported_through_every_consumer(orders):
    name = orders.files()[0]["path"]
    Path(orders.location, name).write_bytes(bytes(orders.files()[0]["size"]))
    for consumer, read in CONSUMERS.items():
        is_foreign = consumer in ("pyarrow", "polars", "duckdb")
        with pytest.raises(Exception if is_foreign else silt.CorruptError, match=name):
            read(orders.scan())


def test_an_input_that_fails_commits_nothing(orders):
    def batches():
        yield pa.record_batch({"id": [4]})
        raise RuntimeError("the source broke")

    files = set(Path(orders.location).rglob("*"))
    with pytest.raises(silt.SiltError, match="the source broke"):
        orders.append(pa.RecordBatchReader.from_batches(pa.schema({"id": "int64"}), batches()))
    assert set(Path(orders.location).rglob("*")) == files


def test_python_values_have_their_types(table):
    row = {
        "flag": True,
        "price": Decimal("-" + "9" * 30 + ".12345678"),
        "day": date(1, 1, 1),
        "at": datetime(1969, 12, 31, 23, 59, 59, 999999, timezone.utc),
        "local": datetime(9999, 12, 31, 1, 2, 3, 4),
        "blob": b"\0\xff",
        "text": "\0é",
        "place": {"tags": ["a", None], "size": 1.5},
    }
    counts = pa.array([{"a": 1}, None], pa.map_(pa.string(), pa.int8()))
    table.append(pa.Table.from_pylist([row, {}]).append_column("counts", counts))
    row["counts"] = {"a": 1}
    assert table.scan().to_pylist() == [row, dict.fromkeys(row)]


@pytest.mark.parametrize("seed", range(20))
def test_python_values_equal_pyarrows(tmp_path, seed):
    given = random_table(random.Random(seed), 40)
    with pa.ipc.new_stream(tmp_path / "given", given.schema) as writer:
        writer.write_table(given)
    rows = silt.read_file(tmp_path / "given")
    assert_same(pa.Table.from_pylist(rows.to_pylist(), given.schema), rows.to_arrow())


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.arrow"])
def test_rows_are_written_to_files(table, tmp_path, name):
    table.append(pa.Table.from_pylist(ROWS))
    table.scan().write(tmp_path / name)
    assert list(silt.read_file(tmp_path / name)) == ROWS


def test_options_for_text_reach_the_library(table, tmp_path):
    text = "a;b\nzip;day;price;note\n7;01/02/2025;1,250;=é\n;;;\nNA;NA;NA;NA\n"
    (tmp_path / "given").write_bytes(text.encode("latin-1"))
    options = {"delimiter": ";", "encoding": "latin1", "skip_rows": 1, "decimal": ","}
    options |= {"date_format": "dmy", "null": ["NA"], "keep_empty_rows": True}
    table.append(tmp_path / "given", schema="zip string, price double", **options)
    row = {"zip": "7", "day": date(2025, 2, 1), "price": 1.25, "note": "=é"}
    assert list(table.scan()) == [row, dict.fromkeys(row), dict.fromkeys(row)]
    table.scan("note", "zip = '7'").write(tmp_path / "safe.csv", spreadsheet=True)
    assert "'=é" in (tmp_path / "safe.csv").read_text()
    with pytest.raises(silt.UsageError, match="only for files"):
        table.append(table.scan(), schema="zip long")


def test_an_output_that_cannot_be_made_is_named(orders, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/rows\.csv"):
        orders.scan().write(tmp_path / "absent/rows.csv")
    with pytest.raises(silt.NotFoundError, match="not to a URL"):
        orders.scan().write(f"file://{tmp_path}/rows.csv")


def test_a_failed_output_leaves_the_old_file(orders, tmp_path):
    output = tmp_path / "out" / "rows"
    output.parent.mkdir()
    orders.scan(where="id = 1").write(output, "csv")
    Path(orders.location, orders.files()[0]["path"]).unlink()
    with pytest.raises(silt.NotFoundError):
        orders.scan().write(output, "csv")
    assert [file.read_text() for file in output.parent.iterdir()] == ["id,total\n1,40\n"]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020-01-01", periods=2),
        pd.Index(["a", "b"]),
        pd.Index([5, 6], name="id"),
        pd.MultiIndex.from_arrays([[1, 2], ["a", "b"]], names=["shop", None]),
    ],
)
def test_an_index_that_would_be_lost_is_refused(table, index):
    with pytest.raises(silt.InvalidInputError, match="index .* would be lost"):
        table.append(pd.DataFrame(ROWS, index=index))
    assert not table.exists()


def test_an_index_that_loses_nothing_is_dropped(table):
    table.append(pd.DataFrame(ROWS).set_index(["id", "name"], drop=False))
    table.append(pd.DataFrame(ROWS, index=["a", "b"]).head(0))
    assert table.scan().to_pylist() == ROWS


def test_schemas_compare_by_their_columns(table):
    table.create("id long, tags array<int>")
    before = table.schema
    assert {before, table.scan().schema} == {table.schema}
    assert before != table.scan(["tags", "id"]).schema
    table.alter(set={"delta.enableTypeWidening": True})
    table.alter(widen_columns="tags.element long")
    assert before != table.schema
