"""Every pair of operations, in both orders, under both isolation levels."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import silt, silt_rows
from support.racing import held
from support.tables import bag, files_under

FILES = {
    "p=a/1.parquet": [1, 2],
    "p=a/2.parquet": [3],
    "p=b/1.parquet": [4, 5],
    "p=b/2.parquet": [6],
}
INPUTS = {
    "new.csv": "id,p\n100,a\n",
    "b.csv": "id,p\n7,b\n",
    "keys.csv": "id,p,n\n1,a,9\n100,a,9\n",
}

OPERATIONS = {
    "append": ["append", "new.csv"],
    "job": ["append", "b.csv", "--app-id=job", "--app-version=1"],
    "add": ["commit", "--add=p=a/loose.parquet"],
    "remove": ["commit", "--remove=p=a/1.parquet"],
    "delete": ["delete", "--where=p = 'a' AND (id = 1 OR id >= 100)"],
    "replace": ["overwrite", "b.csv", "--where=p = 'b'"],
    "overwrite": ["overwrite", "new.csv"],
    "sync": ["sync", "keys.csv", "--key=id"],
    "optimize": ["optimize", "--where=p = 'a'"],
    "restore": ["restore", "--version=1"],
    "column": ["alter", "--add-column=note string"],
    "check": ["alter", "--set=delta.constraints.small=id < 1000"],
}

DEEDS = {
    "P": "changed the protocol",
    "M": "changed the metadata",
    "R": "removed a file that this one removes",
    "r": "removed a file that this one read",
    "A": "added a file where this one read",
    "=": "added a file that this one adds",
}

# A row for the writer that loses the race, and a column for the winner, in the same order.
# "." commits; "s" is skipped; "a" is "A" under Serializable, and commits under WriteSerializable.
OUTCOMES = """
append     . . . . . . . . . . M P
job        . s . . . . . . . . M P
add        . . = . . . . . . . M P
remove     . . . R R . R R R . M P
delete     a . a R R . R R R . M P
replace    . a . . . R R . . R M P
overwrite  a a a R R R R R R R M P
sync       . . . . . . . . . . . .
optimize   . . . R R . R R R . M P
restore    A A A r r R R r r R M P
column     . . . . . . . . . . M P
check      A A A r r r r r r r M P
"""
EXPECTED = {
    (loser, winner): mark
    for loser, *marks in map(str.split, OUTCOMES.strip().splitlines())
    for winner, mark in zip(OPERATIONS, marks, strict=True)
}


@pytest.fixture(scope="module", params=["WriteSerializable", "Serializable"])
def original(request, tmp_path_factory):
    """Version 1 has all but the last of the files, and version 2 that one."""
    folder = tmp_path_factory.mktemp("pairs") / request.param
    table = folder / "t"
    level = f"--set=delta.isolationLevel={request.param}"
    silt("create", table, "--schema=id long, p string, n long", "--partition-by=p", level)
    for path, ids in {**FILES, "p=a/loose.parquet": [200]}.items():
        (table / path).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table({"id": ids}), table / path)
    *first, last = [f"--add={path}" for path in FILES]
    silt("commit", table, *first)
    silt("commit", table, last)
    for name, text in INPUTS.items():
        (folder / name).write_text(text)
    return folder


def run(table, name):
    command, *args = OPERATIONS[name]
    silt(command, table, *args)


def rows_after(original, *names):
    """Of a copy on which the operations run one after the other."""
    table = shutil.copytree(original / "t", Path("-".join(["serial", *names])))
    for name in names:
        run(table, name)
    return bag(silt_rows("scan", table))


@pytest.mark.parametrize(("loser", "winner"), EXPECTED)
def test_pair(original, tmp_path, monkeypatch, loser, winner):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work"))
    table = Path("t")
    mark = EXPECTED[loser, winner]
    if mark == "a" and original.name == "Serializable":
        mark = "A"
    command, *args = OPERATIONS[loser]
    before = files_under(table)

    with held(command, table, *args) as outcome:
        prepared = files_under(table) - before
        run(table, winner)
        won = files_under(table) - prepared

    rows = bag(silt_rows("scan", table))
    if mark in DEEDS:
        assert outcome.code == 3
        assert f"another writer's version 3 {DEEDS[mark]}" in outcome.stderr
        assert files_under(table) == won
        assert rows == rows_after(original, winner)
    else:
        assert outcome.code == 0, outcome.stderr
        assert (b"Skipped" if mark == "s" else b"Committed version 4") in outcome.stdout
        assert rows == rows_after(original, *([loser, winner] if mark == "a" else [winner, loser]))


@pytest.mark.parametrize(
    ("loser", "code"),
    [
        (["alter", "--drop-column=b"], 3),
        (["restore", "--version=0"], 3),
        (["alter", "--drop-column=c"], 0),
        (["alter", "--rename-column=b=d"], 0),
    ],
    ids=str,
)
def test_a_column_is_not_dropped_from_under_new_clustering(tmp_path, loser, code):
    mapped = "--set=delta.columnMapping.mode=name"
    silt("create", tmp_path, "--schema=a long, c long", "--cluster-by=a", mapped)
    silt("alter", tmp_path, "--add-column=b long")
    with held(loser[0], tmp_path, *loser[1:]) as outcome:
        silt("alter", tmp_path, "--cluster-by=b")
    assert outcome.code == code, outcome.stderr
    assert ("clustered by a column that this one drops" in outcome.stderr) == (code == 3)
    silt("append", tmp_path, "-", stdin=b"a\n1\n")
