"""Seeds for `silt serve`, in the form that fuzz_flight.c describes."""

import struct
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from samples.common import FLAT, LAYOUTS, NESTED, as_ipc, joined
from silt._wire import command_body, describe, field, in_any

DATA, HEADERS, RST_STREAM, SETTINGS, PING = 0, 1, 3, 4, 6
END_STREAM, END_HEADERS = 1, 4
OTHER_CLIENT = 0x80
SERVICE = "/arrow.flight.protocol.FlightService/"
USUAL_HEADERS = {
    ":method": "POST",
    ":scheme": "http",
    ":path": SERVICE + "DoPut",
    ":authority": "silt",
    "content-type": "application/grpc",
    "authorization": "Bearer sesame",
}
CHANGES = pa.table(
    {
        "old_pk_id": [None, 1, 2],
        "new_pk_id": [1, 3, None],
        "value_a": ["x", None, "z"],
        "changed_a": [True, False, True],
    }
)


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return bytes([kind, flags, stream]) + payload


def headers(stream: int, extra: dict[str, str] | None = None) -> bytes:
    """As HPACK's plain literals, which a mutation can change."""
    block = "".join(
        f"\0{chr(len(name))}{name}{chr(len(value))}{value}"
        for name, value in (USUAL_HEADERS | (extra or {})).items()
    )
    return frame(HEADERS, END_HEADERS, stream, block.encode())


def grpc(stream: int, message: bytes, is_compressed: bool = False) -> bytes:
    return frame(DATA, 0, stream, struct.pack(">?I", is_compressed, len(message)) + message)


def put(
    stream: int,
    rows: pa.Table | None = None,
    sequence: int | None = None,
    path: str = "t",
    store: str | None = None,
    codec: str | None = None,
) -> list[bytes]:
    columns = [describe(name) for name in rows.column_names] if rows else []
    command = in_any(command_body("o", path, columns, sequence, store))
    messages = [field(1, field(1, 2) + field(2, command)) + field(3, "metadata")]
    for sent in pa.ipc.MessageReader.open_stream(as_ipc(rows, codec=codec)) if rows else ():
        messages.append(field(2, bytes(sent.metadata)) + field(1000, bytes(sent.body) or None))
    frames = [grpc(stream, message) for message in messages]
    return [headers(stream), *frames, frame(DATA, END_STREAM, stream)]


def inserts(rows: pa.Table) -> pa.Table:
    keys = {"old_pk_key": pa.nulls(len(rows), pa.int8()), "new_pk_key": pa.array(range(len(rows)))}
    return pa.table(keys | {f"value_{name}": rows[name] for name in rows.column_names})


def conversations() -> Iterator[list[bytes]]:
    probe = put(1)
    for rows in FLAT, NESTED, LAYOUTS:
        yield put(1, inserts(rows), 1)
    yield put(1, CHANGES, 1, codec="zstd")
    yield put(1, CHANGES, 1, path="some/folder/of a table", store="memory://lake/root/a%20b/c")
    yield [*probe, *put(3, CHANGES), *put(5, sequence=2)]
    yield [*put(1, CHANGES), *put(OTHER_CLIENT | 1), *put(OTHER_CLIENT | 3, CHANGES, 1), *put(3)]
    earlier, later = put(3, CHANGES, 1), put(5, CHANGES, 2)
    yield [*probe, *earlier[:2], *later, *earlier[2:]]
    yield [*put(1, CHANGES)[:-1], frame(RST_STREAM, 0, 1, b"\0\0\0\x08"), *put(3)]
    yield [frame(SETTINGS, 0, 0, struct.pack(">HI", 4, 3)), frame(PING, 0, 0, bytes(8)), *probe]
    yield [headers(1, {"grpc-encoding": "gzip"}), grpc(1, b"x", is_compressed=True)]
    yield [headers(1, {":path": SERVICE + "DoAction"}), grpc(1, field(1, "flush"))]
    for extra in {"grpc-timeout": "100S"}, {"grpc-timeout": "0n"}, {"authorization": "Bearer x"}:
        yield [headers(1, extra), *probe[1:]]


def flight_seeds(_: Path) -> Iterator[bytes]:
    for frames in conversations():
        yield joined(*frames)
    yield b"GET /metrics?x=1 HTTP/1.1\r\nHost: silt\r\n\r\n"
    yield b"HEAD /healthz HTTP/1.0\n\n"
