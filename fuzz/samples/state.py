"""Seeds for silt's own formats, in the form that fuzz_state.c describes."""

import json
import tempfile
from collections.abc import Iterator
from ctypes import pointer
from datetime import date
from pathlib import Path

import pyarrow as pa

from samples.common import FLAT, as_ipc, files_of, joined, run
from silt import Table, _distributed, _structs

ROWS = pa.table({"id": pa.array([1, 2], pa.int32()), "day": [date(1970, 1, 2), date(1970, 1, 3)]})
PREDICATES = [
    None,
    "id IN (1, 2.50, NULL) AND NOT flag OR name LIKE '東%' OR blob = X'00ff'",
    "upper(name) > 'A' OR CAST(ratio AS INT) < -1e3 OR day + INTERVAL 1 DAY < current_date()",
]
FEATURES = [
    *("--set", "delta.enableChangeDataFeed=true"),
    *("--set", "delta.columnMapping.mode=name"),
    *("--set", "delta.constraints.low=id < 9"),
    *("--partition-by", "day"),
]


def unsealed(packet: bytes) -> bytes:
    return packet[: packet.rindex(b'{"crc32"')]


def splits(silt: Path, path: Path) -> Iterator[bytes]:
    vectors = ("--set", "delta.enableDeletionVectors=true")
    run(silt, "append", path, "-", "--partition-by", "small", *vectors, stdin=as_ipc(FLAT[2:]))
    run(silt, "delete", path, "--where", "id = 3")
    files = files_of(path, "*/*.parquet") + files_of(path, "**/*.bin")
    snapshot = Table(path).snapshot()
    for where, size in zip(PREDICATES, [500, 2**20, 2**20], strict=True):
        split = next(_distributed.splits(snapshot, where, size))
        yield joined(b"s" + unsealed(split), *files)
    yield b"s" + split


def tickets(silt: Path, path: Path) -> Iterator[bytes]:
    run(silt, "append", path, "-", *FEATURES, stdin=as_ipc(ROWS))
    table = Table(path)
    replacing = _structs.OverwriteOptions(where=table.context._parse("day < DATE '1971-01-01'"))
    for options in {}, {"overwrite": pointer(replacing)}:
        write = _distributed.Coordinator(table, ROWS, _distributed.CoordinatorOptions(**options))
        yield b"t" + unsealed(write.ticket)


def write_of_new_table(path: Path) -> Iterator[bytes]:
    table = Table(path)
    ticket = _distributed.Coordinator(table, ROWS, _distributed.CoordinatorOptions()).ticket
    yield b"t" + unsealed(ticket)
    receipt = _distributed.write_task(table, ticket, 0, ROWS)
    write = json.loads(ticket.splitlines()[0])["silt"]["write"].encode()
    yield joined(b"r" + unsealed(receipt), *files_of(path, "*.parquet")).replace(write, b"$ID")


def state_seeds(silt: Path) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from splits(silt, Path(scratch, "split"))
        yield from tickets(silt, Path(scratch, "ticket"))
        yield from write_of_new_table(Path(scratch, "new"))
    yield b'o{"version":1,"name":"o","durable":"18446744073709551615"}\n'
    yield b'n{"version":1,"name":"o","text":"a\\n\\u00e9"}\n'
    for holder in "1 released", "1 $ID 7 id 0", "1 $ID 8 id 0", "1 elsewhere 7 id 0":
        yield f"l{holder}\n".encode()
