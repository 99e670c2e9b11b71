"""The kinds of checkpoint that silt writes: their specs, their statistics, and the hint."""

import json
import subprocess
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from support.command import command_line, silt, silt_error, silt_report, silt_rows
from support.handmade import (
    TIMESTAMP,
    Table,
    features,
    ids,
    mapped,
    peer_ids,
    remove,
    utc,
    where,
)

V2 = {"delta.checkpointPolicy": "v2"}
AS_JSON, AS_STRUCT = "delta.checkpoint.writeStatsAsJson", "delta.checkpoint.writeStatsAsStruct"
STRUCTS_ONLY = {AS_JSON: "false", AS_STRUCT: "true"}


def hint(table):
    return json.loads((table.log / "_last_checkpoint").read_text())


def checkpoint_alone(table):
    """Checkpoints the table, and takes away all else that could answer for that version."""
    silt("checkpoint", table)
    version = table.version()
    for path in table.log.glob("0*"):
        if int(path.name[:20]) < version or path.suffix == ".crc":
            path.unlink()
    return version


def test_v2_checkpoint_has_its_files_in_sidecars(tmp_path):
    table = Table(tmp_path, config=V2, protocol=features(["v2Checkpoint"], ["domainMetadata"]))
    adds = table.grow(1, 2, 3)
    domain = {"domain": "d", "configuration": "{}", "removed": False}
    table.commit(remove(adds[1]), {"txn": {"appId": "a", "version": 7}}, {"domainMetadata": domain})
    version = checkpoint_alone(table)

    assert [body["version"] for body in table.checkpointed(version, "checkpointMetadata")] == [4]
    assert table.checkpointed(version, "add") == table.checkpointed(version, "remove") == []
    assert table.checkpointed(version, "domainMetadata") == [domain]
    named = table.checkpointed(version, "sidecar")
    assert sorted(body["path"] for body in named) == table.sidecars()
    found = []
    for body in named:
        file = table.log / "_sidecars" / body["path"]
        assert body["sizeInBytes"] == file.stat().st_size
        assert body["modificationTime"] == file.stat().st_mtime_ns // 10**6
        assert pq.read_schema(file).names == ["add", "remove"]
        rows = pq.read_table(file).to_pylist()
        found += [(kind, row[kind]["path"]) for row in rows for kind in row if row[kind]]
    assert sorted(found) == [("add", "1.parquet"), ("add", "3.parquet"), ("remove", "2.parquet")]

    size = sum(path.stat().st_size for path in table.log.rglob("*.parquet"))
    assert hint(table) == {"version": 4, "size": 10, "sizeInBytes": size, "numOfAddFiles": 2}
    assert ids(table) == [1, 3]
    assert silt_report("info", table, "--apps")["app_versions"] == {"a": 7}
    peer = DeltaTable(table.root)
    assert (len(peer.file_uris()), peer.transaction_version("a")) == (2, 7)


def test_v2_checkpoint_of_an_empty_table(tmp_path):
    table = Table(tmp_path, config=V2, protocol=features(["v2Checkpoint"]))
    table.commit()
    assert len(table.checkpointed(checkpoint_alone(table), "checkpointMetadata")) == 1
    assert ids(table) == table.sidecars() == DeltaTable(table.root).file_uris() == []


@pytest.mark.parametrize(("config", "supported"), [({}, ["v2Checkpoint"]), (V2, [])])
def test_v2_takes_the_feature_and_the_policy(tmp_path, config, supported):
    table = Table(tmp_path, config=config, protocol=features(supported))
    table.grow(1)
    silt("checkpoint", table)
    assert table.checkpointed(1, "checkpointMetadata") == table.sidecars() == []
    assert len(table.checkpointed(1, "add")) == 1


@pytest.mark.parametrize(
    ("config", "columns"),
    [
        ({}, {"stats"}),
        ({AS_STRUCT: "true"}, {"stats", "stats_parsed", "partitionValues_parsed"}),
        (STRUCTS_ONLY, {"stats_parsed", "partitionValues_parsed"}),
        ({AS_JSON: "false"}, {"stats_parsed", "partitionValues_parsed"}),
        ({AS_JSON: "false", AS_STRUCT: "false"}, set()),
    ],
)
def test_statistics_as_the_table_asks(tmp_path, config, columns):
    table = Table(tmp_path, {"k": pa.int32()}, ["k"], config)
    for n in 1, 2:
        stats = {"numRecords": 1, "minValues": {"id": n}, "maxValues": {"id": n}}
        table.commit(table.add(f"{n}.parquet", {"id": [n]}, {"k": str(n)}, stats))
        add = table.checkpointed(checkpoint_alone(table), "add")[0]
        assert {name for name in add if "stats" in name or "parsed" in name} == columns
    assert ids(table) == peer_ids(table) == [1, 2]
    assert len(silt_rows("files", table, "--where", "id = 1")) == (1 if columns else 2)


def test_struct_statistics_are_typed_and_physical(tmp_path):
    kinds = {
        "id": pa.int64(),
        "m": pa.decimal128(38, 2),
        "f": pa.float32(),
        "at": TIMESTAMP,
        "local": pa.timestamp("us"),
        "raw": pa.binary(),
        "tags": pa.list_(pa.string()),
        "s": pa.struct([mapped("x", pa.string(), 20)]),
        "day": pa.date32(),
        "shift": TIMESTAMP,
    }
    fields = [mapped(name, kind, n) for n, (name, kind) in enumerate(kinds.items(), 1)]
    config = {**STRUCTS_ONLY, "delta.columnMapping.mode": "name"}
    protocol = features(["columnMapping", "timestampNtz"])
    table = Table(tmp_path, fields, ["shift", "day"], config, protocol)
    large = "9" * 36 + ".01"
    # The local time is a date, as in a file from before the column was widened.
    bounds = (
        f'{{"col-8":{{"col-20":"é"}},"col-1":1,"col-2":{large},"col-3":0.5,'
        '"col-4":"2024-01-01T01:00:00.123+01:00","col-5":"2024-02-29"}'
    )
    stats = (
        f'{{"numRecords":1,"minValues":{bounds},"maxValues":{bounds},'
        '"nullCount":{"col-1":0,"col-6":1,"col-7":1},"tightBounds":false}'
    )
    partition = {"col-9": None, "col-10": "2024-03-01 10:00:00.000001"}
    table.commit(table.add("1.parquet", {"col-1": [1]}, partition, stats))

    typed = {
        "col-1": 1,
        "col-2": Decimal(large),
        "col-3": 0.5,
        "col-4": utc("2024-01-01T00:00:00.123"),
        "col-5": datetime(2024, 2, 29),
        "col-8": {"col-20": "é"},
    }
    nulls = {f"col-{n}": None for n in range(2, 9)} | {"col-1": 0, "col-6": 1, "col-7": 1}
    # The second checkpoint has only the structs of the first to go by.
    for _ in range(2):
        (add,) = table.checkpointed(checkpoint_alone(table), "add")
        assert add["stats_parsed"] == {
            "numRecords": 1,
            "minValues": typed,
            "maxValues": typed,
            "nullCount": nulls,
            "tightBounds": False,
        }
        shift = utc("2024-03-01T10:00:00.000001")
        assert add["partitionValues_parsed"] == {"col-10": shift, "col-9": None}
        table.commit()
    assert where(table, "id = 1") == [1]


def test_bound_that_does_not_fit_is_unknown(tmp_path):
    table = Table(tmp_path, {"b": pa.int8(), "m": pa.decimal128(5, 1)}, config=STRUCTS_ONLY)
    texts = ['{"minValues":{"id":1.5,"b":300,"m":0.25},"maxValues":7}', "{", "[]", "", None]
    table.commit(*(table.add(f"{n}.parquet", {"id": [n]}, {}, s) for n, s in enumerate(texts)))
    adds = table.checkpointed(checkpoint_alone(table), "add")
    parsed = [add["stats_parsed"] for add in sorted(adds, key=lambda add: add["path"])]
    assert parsed[0]["minValues"] == {"id": None, "b": None, "m": None}
    assert [parsed[0]["maxValues"], *parsed[1:]] == [None] * 5


def test_struct_statistics_cover_the_indexed_columns(tmp_path):
    config = {**STRUCTS_ONLY, "delta.dataSkippingNumIndexedCols": "2"}
    table = Table(tmp_path, {"a": pa.int8(), "b": pa.int8()}, config=config)
    table.commit(table.add("1.parquet", {"id": [1]}, {}, {"minValues": {"id": 1, "a": 2, "b": 3}}))
    (add,) = table.checkpointed(checkpoint_alone(table), "add")
    assert add["stats_parsed"]["minValues"] == {"id": 1, "a": 2}


def test_foreign_struct_statistics_become_json(tmp_path):
    table = Table(tmp_path, {"day": pa.date32()})
    (add,) = table.grow(1)
    add["add"]["stats_parsed"] = {"numRecords": 1, "minValues": {"day": date(2024, 1, 2)}}
    table.checkpoint(1, [*table.head, add])
    table.commit()
    (add,) = table.checkpointed(checkpoint_alone(table), "add")
    assert json.loads(add["stats"]) == {"numRecords": 1, "minValues": {"day": "2024-01-02"}}


def test_fields_that_features_need_are_kept(tmp_path):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    extras = {"baseRowId": 10, "defaultRowCommitVersion": 1, "tags": {"a": "b"}}
    kept, gone = (table.masked(table.add(f"{n}.parquet", {"id": [1, 2]}), {0})[0] for n in (1, 2))
    kept["add"].update(extras, clusteringProvider="liquid")
    table.commit(kept, gone)
    table.commit({"remove": remove(gone)["remove"] | extras})
    for _ in range(2):
        version = checkpoint_alone(table)
        (add,), (tombstone,) = (table.checkpointed(version, kind) for kind in ("add", "remove"))
        assert add == kept["add"] | {"stats": None, "partitionValues": [], "tags": [("a", "b")]}
        assert tombstone["deletionVector"] == gone["add"]["deletionVector"]
        assert tombstone["baseRowId"] == 10
        assert not {"stats", "tags"} & set(tombstone)
        table.commit()


def test_failure_leaves_no_litter(tmp_path):
    protocol = features(["v2Checkpoint"])
    table = Table(tmp_path, {"k": pa.int32()}, ["k"], V2 | STRUCTS_ONLY, protocol)
    table.commit(table.add("bad.parquet", {"id": [1]}, {"k": "x"}))
    before = set(table.log.rglob("*"))
    assert 'bad.parquet: partition column "k"' in silt_error("checkpoint", table)
    assert set(table.log.rglob("*")) == before


@pytest.mark.parametrize("config", [{}, V2])
def test_writers_that_checkpoint_at_once(tmp_path, config):
    table = Table(tmp_path, config=config, protocol=features(["v2Checkpoint"]))
    table.grow(*range(30))
    line = command_line("checkpoint", table)
    writers = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    table.forget(*range(30))
    assert ids(table) == list(range(30))
    assert hint(table)["version"] == 30
    assert list(table.log.rglob(".*")) == []


@pytest.mark.parametrize("stale", [None, "", '{"version":1,"size":3}', '{"version":9,"size":3}'])
def test_hint_is_mended_for_a_checkpoint_that_is_there(tmp_path, stale):
    table = Table(tmp_path)
    adds = table.grow(1, 2)
    parts = [table.checkpoint(2, table.head, (1, 2)), table.checkpoint(2, adds, (2, 2))]
    if stale is not None:
        (table.log / "_last_checkpoint").write_text(stale)
    silt("checkpoint", table)
    size = sum(part.stat().st_size for part in parts)
    assert hint(table) == {"version": 2, "size": 4, "parts": 2, "sizeInBytes": size}
    assert peer_ids(table) == [1, 2]
