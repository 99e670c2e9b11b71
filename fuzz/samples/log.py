"""Seeds for the log and for deletion vectors."""

import json
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

from samples.common import FLAT, NESTED, as_ipc, files_of, joined, run

VECTORS = ("--set", "delta.enableDeletionVectors=true")
INLINE_VECTOR = {
    "storageType": "i",
    "pathOrInlineDv": "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L",
    "sizeInBytes": 40,
    "cardinality": 6,
}


def commits(silt: Path) -> Iterator[bytes]:
    """Commits with every action that silt writes."""
    job = ("--app-id", "job", "--app-version", 1)
    with tempfile.TemporaryDirectory() as scratch:
        flat, nested = Path(scratch, "flat"), Path(scratch, "nested")
        rows = as_ipc(FLAT)
        run(silt, "append", flat, "-", "--partition-by", "day", *VECTORS, *job, stdin=rows)
        run(silt, "sync", flat, "-", "--key", "id", stdin=b"id,name,extra\n1,x,y\n2,x,y\n")
        run(silt, "append", nested, "-", stdin=as_ipc(NESTED))
        for commit in sorted(Path(scratch).glob("*/_delta_log/*.json")):
            yield commit.read_bytes()


def masked_table(silt: Path, table: Path) -> Iterator[bytes]:
    """With checksum files, and a vector in a file and then in the log."""
    run(
        silt,
        "append",
        table,
        "-",
        *VECTORS,
        stdin=b"id\n" + b"".join(b"%d\n" % n for n in range(40)),
    )
    run(silt, "delete", table, "--where", "id = 3")
    yield joined(b"", *files_of(table, "_delta_log/*"), *files_of(table, "**/*.bin"))
    first = Path(table, "_delta_log", f"{0:020}.json").read_text()
    add = {"path": "a", "size": 1, "dataChange": True, "deletionVector": INLINE_VECTOR}
    yield (first + json.dumps({"add": add})).encode()


def checkpointed_table(silt: Path, table: Path, policy: str) -> bytes:
    """With `_last_checkpoint`, and without the commit that the checkpoint replaces."""
    options = [
        *("--set", f"delta.checkpointPolicy={policy}"),
        *("--set", "delta.checkpoint.writeStatsAsStruct=true"),
        *("--set", "delta.parquet.compression.codec=uncompressed"),
        *("--partition-by", "day"),
    ]
    run(silt, "append", table, "-", *options, stdin=b"id,day\n1,2025-03-01\n")
    run(silt, "checkpoint", table)
    files = files_of(table, "_delta_log/*checkpoint*") + files_of(table, "_delta_log/_sidecars/*")
    return joined(b"", *files)


def log_seeds(silt: Path) -> Iterator[bytes]:
    yield from commits(silt)
    with tempfile.TemporaryDirectory() as scratch:
        yield from masked_table(silt, Path(scratch, "masked"))
        for policy in "classic", "v2":
            yield checkpointed_table(silt, Path(scratch, policy), policy)


def vector_seeds(_: Path) -> Iterator[bytes]:
    """Each kind of Roaring container, in each of the formats around it."""
    array = struct.pack("<IIHHI3H", 12346, 1, 0, 2, 16, 3, 4, 29)
    runs = struct.pack("<HHB4H3HH", 12347, 1, 1, 0, 99, 1, 0, 1, 5, 99, 7)
    bits = struct.pack("<IIHHI", 12346, 1, 0, 32767, 16) + b"\x55" * 8192
    for bitmap in array, runs, bits:
        yield struct.pack("<IQI", 1681511377, 1, 0) + bitmap
        yield struct.pack(">III", 1681511376, 1, len(bitmap)) + bitmap
