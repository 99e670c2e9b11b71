"""Rows of every kind, and the means to make files of them."""

import subprocess
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

MOMENT = datetime(2025, 3, 1, 12, 30, 0, 250, timezone.utc)
FLAT = pa.table(
    {
        "id": [1, 2, 3, 2**40],
        "small": pa.array([-1, None, 7, 7], pa.int16()),
        "flag": [True, None, False, True],
        "ratio": [0.5, float("inf"), None, -1e-9],
        "price": pa.array([Decimal("1.50"), None, Decimal("-0.05"), 0], pa.decimal128(20, 2)),
        "day": [date(2025, 3, 1), None, date(1969, 12, 31), date(2025, 3, 1)],
        "at": [MOMENT, MOMENT, None, MOMENT],
        "name": ['a, "b"\nc', "", None, "東京"],
        "blob": [b"\x00\xff", None, b"", b"abc"],
    }
)
NESTED = pa.table(
    {
        "tags": [["a", None], [], None],
        "point": [{"x": 1.5, "path": [[1], [2, 3]]}, None, {"x": None, "path": []}],
        "counts": pa.array([[("k", 1), ("l", None)], None, []], pa.map_(pa.string(), pa.int32())),
    }
)
WORDS = ["short", None, "longer than twelve bytes", "short"]
LAYOUTS = pa.table(
    {
        "coded": pa.array(WORDS).dictionary_encode(),
        "large": pa.array(WORDS, pa.large_string()),
        "view": pa.array(WORDS, pa.string_view()),
        "fixed": pa.array([[1, 2], [3, 4], None, [5, 6]], pa.list_(pa.uint8(), 2)),
        "nanos": pa.array([0, 1000, None, -1000], pa.timestamp("ns")),
    }
)


def run(silt: Path, *args: object, stdin: bytes = b"") -> bytes:
    line = [str(silt), *map(str, args)]
    return subprocess.run(line, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def as_ipc(rows: pa.Table, file: bool = False, codec: str | None = None) -> bytes:
    sink = pa.BufferOutputStream()
    new_writer = pa.ipc.new_file if file else pa.ipc.new_stream
    with new_writer(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(rows, max_chunksize=3)
    return bytes(sink.getvalue())


def joined(*parts: bytes | str) -> bytes:
    """One input of several parts, as parts.h divides it."""
    return b"\n8<\n".join(part.encode() if isinstance(part, str) else part for part in parts)


def files_of(table: Path, pattern: str) -> list[bytes]:
    """Each as a part, whose first line is its path."""
    paths = sorted(path for path in table.glob(pattern) if path.is_file())
    return [f"{path.relative_to(table)}\n".encode() + path.read_bytes() for path in paths]
