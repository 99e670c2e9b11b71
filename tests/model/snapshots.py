"""Readers that hold a snapshot while others write, and that scan it in splits."""

import json
from functools import partial

import pyarrow as pa

from model.checks import check_info, check_scan
from model.clients import attempt
from model.files import physical_name
from silt import _distributed


def _scan(snapshot, **arguments):
    return attempt(lambda: snapshot.scan(**arguments).to_arrow())


def _scan_in_splits(snapshot, columns=None, where=None):
    def read():
        splits = _distributed.splits(snapshot, where, 700)
        parts = [_distributed.scan_split(snapshot.table, split, columns) for split in splits]
        return pa.concat_tables(
            part.to_arrow() for part in [snapshot.scan(columns, limit=0), *parts]
        )

    return attempt(read)


def _check_domains(run, version, domains):
    own = {name: text for name, text in domains.items() if not name.startswith("delta.")}
    assert own == version.domains, domains
    logged = run.layouts[version.number].logged_fields
    columns = [
        [physical_name(logged[name])] for name in version.definition.names(version.cluster_by)
    ]
    clustering = json.loads(domains.get("delta.clustering", "{}"))
    assert clustering.get("clusteringColumns", []) == columns, clustering


def _check_snapshot(run, snapshot):
    version = run.versions[snapshot.version]
    scan = run.dice.choice([_scan, _scan_in_splits])
    check_scan(run, version, partial(scan, snapshot), is_filtered=run.dice.chance(0.5))
    check_info(run, version, snapshot.info(totals=True, apps=True))
    _check_domains(run, version, snapshot.domains())


def read_stale(run):
    """A snapshot keeps its version whatever has happened since, and a refresh gives the latest."""
    if len(run.snapshots) < 2:
        run.note("take a snapshot")
        snapshot = run.library().table.snapshot(materialise=run.dice.chance(0.5))
        run.snapshots.append((snapshot, run.oldest))
        return
    snapshot, oldest = run.snapshots.pop(0)
    run.note(f"read and refresh the snapshot of version {snapshot.version}")
    # Clean-up may take the files of its part of the log.
    if oldest == run.oldest:
        _check_snapshot(run, snapshot)
        if snapshot.version > run.aged and run.dice.chance(0.3):
            run.note("and checkpoint it")
            snapshot.checkpoint()
            run.see_clean_up()
    fresh = snapshot.refresh()
    assert fresh.version == run.latest.number
    _check_snapshot(run, fresh)
    run.snapshots += run.dice.some([(fresh, run.oldest)], 0.8)
    run.tally["refresh"] += 1
