"""Log clean-up: what goes after a checkpoint, and what has to stay."""

import pytest

from support.command import silt, silt_error
from support.handmade import (
    Table,
    age,
    features,
    ids,
    write_actions,
)

V2 = {"delta.checkpointPolicy": "v2"}


@pytest.mark.parametrize(
    ("config", "oldest"),
    [
        ({}, 2),
        ({"delta.logRetentionDuration": "interval 10 weeks"}, 0),
        ({"delta.logRetentionDuration": "a while"}, 0),
        ({"delta.enableExpiredLogCleanup": "false"}, 0),
    ],
)
def test_clean_up(tmp_path, config, oldest):
    table = Table(tmp_path, config=config)
    table.checkpoint(2, table.head + table.grow(1, 2))
    table.grow(3)
    age(40, *table.log.iterdir())
    table.grow(4)
    warning = silt("checkpoint", table).stderr
    assert (b"a while" in warning) == ("a while" in config.values())
    assert [table.entry(n).exists() for n in range(5)] == [n >= oldest for n in range(5)]
    assert ids(table, "--version", 3) == [1, 2, 3]


def test_clean_up_needs_a_checkpoint_that_opens(tmp_path):
    table = Table(tmp_path)
    table.checkpoint(2, table.head + table.grow(1, 2)).write_bytes(b"junk")
    age(40, *table.log.iterdir())
    table.checkpoint(3, table.head + table.grow(3))
    before = sorted(table.log.glob("0*"))
    assert b"not cleaned up" in silt("checkpoint", table).stderr
    assert sorted(table.log.glob("0*")) == before
    assert "2.checkpoint.parquet" in silt_error("scan", table, "--version", 2)


def foreign_v2(table, version, sidecar, adds):
    write_actions(table.log / "_sidecars" / sidecar, adds)
    actions = [{"checkpointMetadata": {"version": version}}, {"sidecar": {"path": sidecar}}]
    name = f"{version:020}.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
    return write_actions(table.log / name, table.head + actions)


def test_clean_up_of_sidecars_and_checksums(tmp_path):
    table = Table(tmp_path, protocol=features(["v2Checkpoint"]))
    adds = table.grow(1, 2, 3)
    for version, name in enumerate(["expired", "foundation"], 1):
        foreign_v2(table, version, f"{name}.parquet", adds[:version])
        (table.log / f"{version:020}.crc").touch()
    write_actions(table.log / "_sidecars/orphan.parquet", adds)
    age(40, *table.log.rglob("*"))
    age(0.99, write_actions(table.log / "_sidecars/under-way.parquet", adds))
    table.grow(4)
    assert silt("checkpoint", table).stderr == b""
    assert table.sidecars() == ["foundation.parquet", "under-way.parquet"]
    assert sorted(int(path.stem) for path in table.log.glob("*.crc")) == [2, 4]
    assert ids(table, "--version", 2) == [1, 2]


def test_clean_up_follows_no_link_out_of_the_log(tmp_path):
    table = Table(tmp_path, protocol=features(["v2Checkpoint"]))
    adds = table.grow(1, 2)
    table.checkpoint(2, table.head + adds)
    foreign = write_actions(tmp_path / "elsewhere/rows.parquet", adds)
    (table.log / "_sidecars").symlink_to(foreign.parent)
    age(40, foreign)
    assert b"is a link" in silt("checkpoint", table).stderr
    assert foreign.exists()


def test_no_sidecar_goes_while_a_checkpoint_is_unreadable(tmp_path):
    table = Table(tmp_path, protocol=features(["v2Checkpoint"]))
    adds = table.grow(1, 2)
    foreign_v2(table, 1, "old.parquet", adds[:1]).write_text("{")
    table.checkpoint(2, table.head + adds)
    age(3, table.log / "_sidecars/old.parquet")
    assert b"not cleaned up" in silt("checkpoint", table).stderr
    assert table.sidecars() == ["old.parquet"]


@pytest.mark.parametrize("damaged", ["_sidecars/*", "*.checkpoint.parquet"])
def test_checksum_does_not_vouch_for_the_checkpoint_that_clean_up_needs(tmp_path, damaged):
    table = Table(tmp_path, config=V2, protocol=features(["v2Checkpoint"]))
    adds = table.grow(1, 2)
    silt("checkpoint", table)
    next(table.log.glob(damaged)).write_bytes(b"junk")
    age(40, *table.log.iterdir())
    table.checkpoint(3, table.head + adds + table.grow(3))
    assert b"not cleaned up" in silt("checkpoint", table).stderr
    assert table.entry(0).exists()
