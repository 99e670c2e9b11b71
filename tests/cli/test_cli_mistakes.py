"""The slips of a new user: each message names the place and the cause, and the way out."""

import shlex
from pathlib import Path

import pytest

from support.command import silt, silt_error, silt_report

FILES = {
    "empty.csv": "",
    "typo.csv": "id,staus\n1,sent\n",
    "both.csv": "id,status,statue\n1,sent,bronze\n",
    "numbered.csv": "id,status2\n1,sent\n",
    "roles.csv": "old_pk_id,new_pk_id\n1,7\n",
}


@pytest.fixture(autouse=True)
def _files(orders):
    for name, text in FILES.items():
        Path(name).write_text(text)


REFUSED = {
    "append orders.csv orders": "a table is a folder; usage: silt append TABLE FILE...",
    "scan orders.csv": "orders.csv: it is a file, but a table is a folder; `silt convert` shows",
    "append copy orders": "cannot read orders: Is a directory; name the files in it",
    "append orders file:///no/such.csv": "file:///no/such.csv: an input is a local path",
    "scan orders --output file:///no/such.csv": "--output takes a local path, not a URL",
    "scan s3:/lake/orders": "s3:/lake/orders: a URL has the form s3://BUCKET/PATH",
    "log absent --from 0": "absent: there is no Delta table here",
    "append new empty.csv": "empty.csv: it has no columns, so the table new cannot be created",
    "sync new empty.csv --origin o --sequence 1": "empty.csv: it has no columns, so the table new",
    "append orders typo.csv": 'column "staus": the table has no such column, but has "status"',
    "append orders both.csv": 'column "statue": the table has no such column; --merge-schema',
    "sync orders changes.csv --key idd": 'lacks the key column "idd"; did you mean "id"?',
    "sync orders roles.csv --key id": "with old_pk_ and new_pk_ columns take no --key",
    "append new orders.csv --cluster-by stats": 'to cluster by; did you mean "status"?',
    "alter orders --drop-column stats": 'there is no column "stats"; did you mean "status"?',
    "alter orders --add-column 'note text'": 'column "note": expected a type',
    "create new --schema 'id long, at struct<x: datetime>'": 'schema: column "at": expected a type',
    "scan orders --where status=shipped": '"shipped"; if it is text, it needs quotes',
    "scan orders --where 'placed > 2025-03-01'": "a date needs quotes",
    "changes orders --from 0": "delta.enableChangeDataFeed is not true; `silt alter` can set it",
}


@pytest.mark.parametrize("line", REFUSED)
def test_refusal(line):
    before = sorted(Path().rglob("*"))
    assert REFUSED[line] in silt_error(*shlex.split(line))
    assert sorted(Path().rglob("*")) == before


VECTORS = 'did you mean "delta.enableDeletionVectors"?'
WARNED = {
    "alter orders --set delta.enableDeletionVector=true": VECTORS,
    "alter orders --set enableDeletionVectors=true": VECTORS,
    "alter orders --set 'delta.enableDeletionVectors = true'": VECTORS,
    "alter orders --set delta.autoOptimize.autoCompact=true": "and only stores it\n",
    "alter orders --set 'delta.dataSkippingStatsColumns=id, stats'": 'names "stats", which',
    "append new orders.csv --set delta.dataSkippingStatsColumns=id.x": 'names "id.x", which',
    "append orders orders.csv --set delta.appendOnly=true": "`silt alter` changes it",
    "sync orders typo.csv --key id": '"staus" is now a column of its own; did you mean "status"?',
}


@pytest.mark.parametrize("line", WARNED)
def test_warning(line):
    said = silt(*shlex.split(line)).stderr.decode()
    assert said.startswith("silt: warning: ") and said.count("\n") == 1
    assert WARNED[line] in said


@pytest.mark.parametrize(
    "line",
    [
        "alter orders --set owner=shop",
        "alter orders --add-column 'to struct<`a, b`: long>' "
        "--set 'delta.dataSkippingStatsColumns=ID, to.`a, b`,'",
        "sync orders both.csv --key id",
        "sync orders numbered.csv --key id",
    ],
)
def test_what_is_no_slip_gets_no_warning(line):
    assert silt(*shlex.split(line)).stderr == b""
    assert silt_report("info", "orders")["version"] == 1


def test_a_version_that_vacuum_gave_up():
    silt("delete", "orders", "--where", "id = 1")
    silt("vacuum", "orders", "--retain-hours", 0, "--force")
    said = silt("scan", "orders", "--version", 0, code=1).stderr
    assert b"No such file or directory; if this is an old version, a vacuum may have" in said
