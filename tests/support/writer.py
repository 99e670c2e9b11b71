"""The sync writer of the C interface, for tests of what `silt serve` cannot reach."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import pyarrow as pa

from support.library import call, library, stream_in

KEYED, APPEND, REMOVE = range(3)
NEVER = 3_600_000


class Sized(ctypes.Structure):
    _fields_ = (("size", c_size_t),)

    def __init__(self, **members):
        super().__init__(size=ctypes.sizeof(self), **members)


class Pair(ctypes.Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class CreateOptions(Sized):
    _fields_ = (
        ("partition_columns", c_void_p),
        ("partition_column_count", c_size_t),
        ("properties", ctypes.POINTER(Pair)),
        ("property_count", c_size_t),
    )


class WriterOptions(Sized):
    _fields_ = (
        ("tables", c_void_p),
        ("create", ctypes.POINTER(CreateOptions)),
        ("has_max_lag", c_bool),
        ("max_lag", c_int64),
        ("max_memory", c_int64),
    )


class ChangesetOptions(Sized):
    _fields_ = (
        ("kind", c_int),
        ("columns", c_void_p),
        ("column_count", c_size_t),
        ("has_sequence", c_bool),
        ("sequence", c_uint64),
    )


class OriginState(Sized):
    _fields_ = (
        *((name, c_bool) for name in ("is_known", "has_memory", "has_durable")),
        *((name, c_uint64) for name in ("memory", "durable")),
    )


class Stats(Sized):
    _fields_ = tuple(
        (name, c_int64)
        for name in (
            *("transactions", "rows_in", "bytes_in", "rows_skipped", "rows_squashed"),
            *("bytes_spilled", "rows_buffered", "bytes_buffered", "lag", "commits"),
            *("commit_micros", "files_added", "files_removed", "compactions", "failures"),
        )
    )


class Changeset:
    def __init__(self, writer: "Writer", origin: str) -> None:
        self.writer, self.handle = writer, c_void_p()
        call("silt_changeset_begin", byref(self.handle), writer.handle, origin.encode())

    def add(self, table: str, rows: pa.Table, kind: int = KEYED, sequence: int | None = None):
        options = ChangesetOptions(
            kind=kind, has_sequence=sequence is not None, sequence=sequence or 0
        )
        with self.writer.input(rows) as given:
            call("silt_changeset_add", self.handle, table.encode(), given, byref(options))

    def truncate(self, table: str) -> None:
        call("silt_changeset_truncate", self.handle, table.encode(), None)

    def end(self, sequence: int) -> None:
        call("silt_changeset_end", self.handle, c_uint64(sequence))

    def __enter__(self) -> "Changeset":
        return self

    def __exit__(self, *_: object) -> None:
        library().silt_changeset_free(self.handle)


class Writer:
    """By default it commits only when it is flushed, or short of memory."""

    def __init__(self, root: Path, properties=None, memory: int = 0, lag: int = NEVER) -> None:
        self.context, self.handle = c_void_p(), c_void_p()
        pairs = [Pair(key.encode(), value.encode()) for key, value in (properties or {}).items()]
        create = CreateOptions(properties=(Pair * len(pairs))(*pairs), property_count=len(pairs))
        options = WriterOptions(
            create=ctypes.pointer(create), has_max_lag=True, max_lag=lag, max_memory=memory
        )
        call("silt_context_new", byref(self.context), None)
        call("silt_writer_open", byref(self.handle), self.context, bytes(root), byref(options))

    @contextmanager
    def input(self, rows: pa.Table) -> Iterator[c_void_p]:
        given, capsule = c_void_p(), rows.__arrow_c_stream__()
        call("silt_input_from_stream", byref(given), self.context, stream_in(capsule), b"given")
        try:
            yield given
        finally:
            library().silt_input_free(given)

    def begin(self, origin: str = "o") -> Changeset:
        return Changeset(self, origin)

    def send(self, sequence: int, origin: str = "o", kind: int = KEYED, **tables: pa.Table) -> None:
        """One whole transaction."""
        with self.begin(origin) as changeset:
            for table, rows in tables.items():
                changeset.add(table, rows, kind)
            changeset.end(sequence)

    def replace(self, table: str, rows: pa.Table, sequence: int, origin: str = "o") -> None:
        with self.input(rows) as given:
            arguments = table.encode(), given, origin.encode(), c_uint64(sequence)
            call("silt_writer_replace", None, self.handle, *arguments)

    def flush(self) -> None:
        call("silt_writer_flush", self.handle)

    def take_failure(self, origin: str = "o") -> None:
        call("silt_writer_take_failure", self.handle, origin.encode())

    def sequences(self, origin: str = "o") -> tuple[int | None, int | None]:
        """Those in memory and durable."""
        state = OriginState()
        call("silt_writer_origin", byref(state), self.handle, origin.encode())
        memory = state.memory if state.has_memory else None
        return memory, state.durable if state.has_durable else None

    def stats(self) -> Stats:
        stats = Stats()
        library().silt_writer_statistics(byref(stats), self.handle)
        return stats

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        library().silt_writer_free(self.handle)
        library().silt_context_free(self.context)
