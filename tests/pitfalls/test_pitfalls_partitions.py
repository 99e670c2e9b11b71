"""Partition values and file paths."""

import re
from decimal import Decimal
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from support.command import silt, silt_rows
from support.handmade import Table, ids, peer_ids, peer_scan, scan, source, where


def test_awkward_partition_strings(tmp_path):
    """A partition string is escaped once too often or too seldom, so its file is lost."""
    values = ["a b", "50%", "%41", "a+b", "x/y", "/top/", "12:30", "k=v", "q?#&$", "é 東京"]
    values += ["..", "null", 'say "hi"\\']
    data = pa.table({"id": range(len(values)), "k": values})
    table = Table(tmp_path, {"k": pa.string()}, ["k"])
    silt("append", table, source(tmp_path, data))

    assert {add["partitionValues"]["k"] for add in table.live()} == set(values)
    for add in table.live():
        assert not re.search(r'[ "#?\\]|%(?![0-9A-Fa-f]{2})', add["path"]), "not a URI"
        assert (table.root / unquote(add["path"])).is_file()
    assert scan(table) == peer_scan(table) == data.to_pylist()
    assert where(table, "k IN ('%41', 'a+b', 'x/y')") == [2, 3, 4]


def test_null_and_empty_partition_values(tmp_path):
    """A null or empty partition value is taken for text, or changes at a checkpoint."""
    table = Table(tmp_path, {"s": pa.string(), "n": pa.int32()}, ["s", "n"])
    table.commit(
        table.add("0.parquet", {"id": [0]}, {"s": "", "n": ""}),
        table.add("1.parquet", {"id": [1]}, {"s": None, "n": None}),
        table.add("2.parquet", {"id": [2]}, {"s": "x", "n": "7"}),
        table.add("3.parquet", {"id": [3]}, {"s": "y", "n": "10"}),
    )
    nulls = {"id": [4], "s": pa.nulls(1, pa.string()), "n": pa.nulls(1, pa.int32())}
    silt("append", table, source(tmp_path, nulls))
    (add,) = table.actions(2, "add")
    assert add["partitionValues"]["s"] in (None, "")
    assert add["partitionValues"]["n"] in (None, "")

    def check():
        assert [row["s"] for row in scan(table)] == [None, None, "x", "y", None]
        assert where(table, "s IS NULL AND n IS NULL") == [0, 1, 4]
        assert where(table, "s != 'x'") == [3]
        assert where(table, "n > 8") == [3]

    check()
    silt("checkpoint", table)
    check()


def test_typed_partition_values(tmp_path):
    """A typed partition value loses its sign, scale or digits on its way through text."""
    kind = pa.decimal128(24, 2)
    values = [Decimal(v) for v in ("2.50", "-0.05", "-12.30", "0.00", "1" * 22 + ".01")]
    data = pa.table({"id": range(len(values)), "p": pa.array(values, kind)})
    table = Table(tmp_path, {"p": kind}, ["p"])
    silt("append", table, source(tmp_path, data))

    assert {add["partitionValues"]["p"] for add in table.live()} == set(map(str, values))
    assert scan(table) == peer_scan(table) == data.to_pylist()

    # Other writers leave trailing zeros out.
    table.commit(table.add("short.parquet", {"id": [5]}, {"p": "2.5"}))
    assert scan(table)[5] == {"id": 5, "p": Decimal("2.50")}
    assert where(table, "p = 2.50") == [0, 5]


def test_remove_repeats_the_path_of_its_add(tmp_path):
    """A remove spells an escaped path in its own way, so other readers keep the old file."""
    table = Table(tmp_path, {"k": pa.string()}, ["k"])
    paths = {
        "k=two%20words/0.parquet": "two words",
        "k=a+b/1.parquet": "a+b",
        "k=x%252Fy/2.parquet": "x/y",
        "k=caf%c3%a9/3.parquet": "café",
    }
    adds = [
        table.add(path, {"id": [2 * n, 2 * n + 1]}, {"k": value})
        for n, (path, value) in enumerate(paths.items())
    ]
    table.commit(*adds)
    silt("delete", table, "--where", "id IN (0, 2, 4, 6)")

    assert {body["path"] for body in table.actions(2, "remove")} == set(paths)
    assert ids(table) == peer_ids(table) == [1, 3, 5, 7]


def test_null_partition_values_of_removes_in_a_checkpoint_of_deltalake(tmp_path):
    """It declares them required, so that its levels for a null are those of an empty map."""
    pairs = [(None, None), (None, "x"), ("a", None), ("a", "x"), ("b", "y")]
    rows = [{"id": i, "p": p, "q": q} for i, (p, q) in enumerate(pairs)]
    write_deltalake(tmp_path, pa.Table.from_pylist(rows), partition_by=["p", "q"])
    DeltaTable(tmp_path).delete("id < 4")
    DeltaTable(tmp_path).create_checkpoint()
    silt("append", tmp_path, "-", stdin=b"id,p,q\n5,b,y\n")
    for command in "vacuum", "checkpoint":
        silt(command, tmp_path)
        removed = [
            dict(row["partition_values"]) for row in silt_rows("files", tmp_path, "--removed")
        ]
        assert {(values["p"], values["q"]) for values in removed} == set(pairs[:4])
