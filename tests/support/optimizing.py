"""Tables for `silt optimize` to work on, and a run of it that checks the rows."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

from support.command import silt_report, silt_table


def optimize(table, *args):
    """Optimizes, checks that both readers see the same rows as before, and that it is done."""
    before = silt_table("scan", table).sort_by("id")
    report = silt_report("optimize", table, *args)
    assert silt_table("scan", table).sort_by("id").equals(before)
    query = QueryBuilder().register("t", DeltaTable(table.root)).execute("select * from t")
    assert pa.table(query.read_all()).cast(before.schema).sort_by("id").equals(before)
    if report["version"] is not None:
        moved = table.actions(report["version"], "add") + table.actions(report["version"], "remove")
        assert {body["dataChange"] for body in moved} == {False}
        assert silt_report("optimize", table, *args)["version"] is None
    return report


def stored(table, add):
    return pq.ParquetFile(table.file({"add": add}))


def spread(table, data, files, **options):
    """Commits the rows in so many files."""
    data = pa.table(data)
    step = -(-len(data) // files)
    name = table.version()
    parts = [data.slice(n * step, step) for n in range(files)]
    table.commit(*(table.add(f"{name}-{n}.parquet", p, **options) for n, p in enumerate(parts)))


def noise(count, seed=1):
    draw = random.Random(seed)
    return [draw.randbytes(20).hex() for _ in range(count)]
