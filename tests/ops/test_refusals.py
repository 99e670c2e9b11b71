"""A refusal is one line that names the place and the cause, and it leaves nothing behind."""

from pathlib import Path

import pyarrow as pa
import pytest

from support.capped import file_size_capper
from support.command import silt, silt_error
from support.exact import everything_under
from support.tables import encode


def refuse(folder: Path, *args: object, **options: object) -> str:
    before = everything_under(folder)
    message = silt_error(*args, **options)
    assert everything_under(folder) == before
    assert message.count("\n") == 1, message
    return message


def ids(**columns: object) -> pa.Table:
    return pa.table({"id": [1, 2], "p": ["a", "b"]} | columns)


TWICE = pa.table([[1], ["a"], [2]], names=["id", "p", "ID"])

FOR_A_TABLE = {
    "word": (b"id,p,n\n1,a,1\n2,b,x\n", ['column "n"', '"x"']),
    "too large": (ids(n=[1, 300]), ['row 2, column "n"', "300"]),
    "fraction": (ids(n=[1, 1.5]), ['row 2, column "n"', "1.5"]),
    "null": (ids(p=["a", None]), ['row 2, column "p"', "NOT NULL"]),
    "empty partition": (ids(p=["a", ""]), ['row 2, column "p"', "NOT NULL"]),
    "missing": (pa.table({"id": [7]}), ['row 1, column "p"', "NOT NULL"]),
    "nested null": (ids(s=[None, {"x": None}]), ['row 2, column "s.x"', "NOT NULL"]),
    "nested for flat": (ids(n=[[1], [2]]), ['column "n"', "cannot be stored as byte"]),
    "twice": (TWICE, ['column "ID"', "twice"]),
    "new column too": (ids(new=[1, 2], n=[1, 300]), ['row 2, column "n"', "300"]),
}


@pytest.mark.parametrize("command", [["append", "--merge-schema"], ["sync", "--key=id"]], ids=str)
@pytest.mark.parametrize("name", FOR_A_TABLE)
def test_bad_rows(tmp_path: Path, command: list[str], name: str) -> None:
    data, parts = FOR_A_TABLE[name]
    table, good, bad = tmp_path / "t", tmp_path / "good", tmp_path / "bad"
    schema = "id long, p string not null, n byte, s struct<x: long not null>"
    silt("create", table, "--schema", schema, "--partition-by=p")
    good.write_bytes(b"id,p\n8,y\n9,z\n")
    bad.write_bytes(encode(data))
    message = refuse(tmp_path, *command, table, good, bad)
    assert all(part in message for part in [f"{bad}: ", *parts]), message


FOR_NO_TABLE = {
    "twice": (TWICE, "twice"),
    "voids in a list": (ids(l=[[None], []]), 'column "l.element" is a void'),
    "struct of voids": (ids(s=[{"x": None}, None]), 'column "s" has only void'),
    "void partition": (ids(p=[None, None]), 'column "p" is void'),
    "no such partition": (pa.table({"id": [1], "q": [1]}), '"p"'),
    "nested partition": (ids(p=[[1], [2]]), '"p"'),
    "partition that is not text": (ids(p=[b"a", b"\xff"]), 'row 2, column "p"'),
    "torn stream": (encode(pa.concat_tables([ids()] * 3))[:-30], "standard input"),
}


@pytest.mark.parametrize("command", [["append"], ["sync", "--key=id"]], ids=str)
@pytest.mark.parametrize("name", FOR_NO_TABLE)
def test_table_is_not_made(tmp_path: Path, command: list[str], name: str) -> None:
    data, part = FOR_NO_TABLE[name]
    table = tmp_path / "new" / "t"
    assert part in refuse(tmp_path, *command, table, "-", "--partition-by=p", stdin=encode(data))


def test_files_already_written_are_removed(tmp_path: Path) -> None:
    good = pa.table({"id": pa.arange(0, 50_000)})
    (tmp_path / "good").write_bytes(encode(good))
    (tmp_path / "bad").write_bytes(encode(pa.table({"id": ["1", "x"]})))
    files = [tmp_path / "good", tmp_path / "bad", "--set=delta.targetFileSize=10kb"]
    assert 'bad: row 2, column "id"' in refuse(tmp_path, "append", tmp_path / "new" / "t", *files)


def test_extra_column_needs_merge_schema(tmp_path: Path) -> None:
    silt("create", tmp_path, "--schema", "id long")
    message = refuse(tmp_path, "append", tmp_path, "-", stdin=b"id,new\n")
    assert 'column "new"' in message and "--merge-schema" in message


@pytest.mark.parametrize(
    "command", [["create", "--schema=id long"], ["append", "-", "--partition-by=p"]], ids=str
)
def test_disk_takes_nothing(tmp_path: Path, command: list[str]) -> None:
    args = [command[0], tmp_path / "new" / "t", *command[1:]]
    message = refuse(tmp_path, *args, stdin=encode(ids()), under=file_size_capper(0))
    assert "File too large" in message


def test_path_that_is_too_long(tmp_path: Path) -> None:
    names = [f"p{i}" for i in range(20)]
    rows = encode(pa.table({"id": [1]} | {name: ["x" * 300] for name in names}))
    flag = f"--partition-by={','.join(names)}"
    assert "too long" in refuse(tmp_path, "append", tmp_path / "t", "-", flag, stdin=rows)
