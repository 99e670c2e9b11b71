"""A checkpoint stands in for the commits before it, and writers make one at each interval."""

import json

import pyarrow as pa
from deltalake import DeltaTable

from support.command import silt, silt_report
from support.handmade import Table, features, ids, millis, peer_scan, remove, scan


def names(table):
    return sorted(path.name.lstrip("0") for path in table.log.glob("0*"))


def test_checkpoint_replaces_the_commits(tmp_path):
    config = {"delta.setTransactionRetentionDuration": "interval 2 days"}
    protocol = features(["deletionVectors"], ["domainMetadata"])
    table = Table(tmp_path, {"k": pa.string()}, ["k"], config, protocol)
    adds = [
        table.add(f"{n}.parquet", {"id": [2 * n, 2 * n + 1]}, {"k": k}, {"numRecords": 2})
        for n, k in enumerate(["a", None, "c", "d"])
    ]

    def txn(name, version, days_ago):
        return {"txn": {"appId": name, "version": version, "lastUpdated": millis(days_ago)}}

    def domain(name, text, removed=False):
        return {"domainMetadata": {"domain": name, "configuration": text, "removed": removed}}

    table.commit(*adds, txn("new", 1, 0), txn("old", 1, 3), domain("a", "1"), domain("b", "1"))
    table.commit(table.masked(adds[0], {0})[0], remove(adds[0]), remove(adds[2], days_ago=8))
    table.commit(
        remove(adds[3], days_ago=6), txn("new", 2, 1), {"txn": {"appId": "x", "version": 9}}
    )
    table.commit(domain("a", "2"), domain("b", "1", removed=True))

    expected = [{"id": 1, "k": "a"}, {"id": 2, "k": None}, {"id": 3, "k": None}]
    for version in 4, 5:
        silt("checkpoint", table)
        table.forget(*range(0 if version == 4 else 4, version))
        assert scan(table) == peer_scan(table) == expected
        assert DeltaTable(table.root).transaction_version("new") == 2
        assert silt_report("info", table, "--apps")["app_versions"] == {"new": 2, "x": 9}
        tombstones = sorted(body["path"] for body in table.checkpointed(version, "remove"))
        assert tombstones == ["0.parquet", "3.parquet"]
        assert table.checkpointed(version, "domainMetadata") == [domain("a", "2")["domainMetadata"]]
        hint = json.loads((table.log / "_last_checkpoint").read_text())
        assert (hint["version"], hint["size"], hint["numOfAddFiles"]) == (version, 9, 2)
        table.commit()


def test_automatic_checkpoints(tmp_path):
    table = Table(tmp_path, config={"delta.checkpointInterval": "2"})
    for n in range(5):
        silt("append", table, "-", stdin=b"id\n%d\n" % n)
    assert [name[0] for name in names(table) if "checkpoint" in name] == ["2", "4"]
    table.forget(0, 1, 2, 3)
    assert ids(table) == list(range(5))
