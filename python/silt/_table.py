"""Tables, and all that the command does to them."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from ctypes import POINTER, byref, c_int64
from functools import partial
from typing import TYPE_CHECKING, Any

from silt import _arguments as arguments
from silt import _capsules, _inputs, _location, _structs
from silt._arguments import Names, Settings
from silt._calls import call, commit, make
from silt._context import Context, default_context
from silt._library import Handle, PerProcess
from silt._reports import CommitResult, Info, VacuumResult, VerifyResult
from silt._rows import Listing, Rows, Schema
from silt._snapshot import Snapshot, load
from silt._streams import Stream
from silt._times import Time, milliseconds_of
from silt._transaction import Transaction
from silt.errors import NotFoundError, UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from silt._inputs import Data, TextOptions

LATEST = -1
SECONDS_PER_HOUR = 3600

Paths = arguments.Path | Iterable[arguments.Path]


def create_options(
    partition_by: Names | None, cluster_by: Names | None, properties: Settings | None
) -> _structs.CreateOptions:
    return _structs.CreateOptions(
        partition_columns=arguments.names("partition_by", partition_by),
        cluster_columns=arguments.names("cluster_by", cluster_by),
        properties=arguments.pairs("properties", properties),
    )


def _application(app_id: str | None, app_version: int | None) -> dict[str, Any]:
    arguments.together(app_id=app_id, app_version=app_version)
    if app_id is None:
        return {}
    return {
        "app_id": arguments.text("app_id", app_id),
        "app_version": arguments.app_version(app_version),
    }


def append_options(
    create: _structs.CreateOptions, merge_schema: bool, app_id: str | None, app_version: int | None
) -> _structs.AppendOptions:
    application = _application(app_id, app_version)
    return _structs.AppendOptions(create=create, merge_schema=merge_schema, **application)


def overwrite_options(
    context: Context, append: _structs.AppendOptions, where: str | None
) -> _structs.OverwriteOptions:
    text = arguments.optional_text("where", where)
    return _structs.OverwriteOptions(append=append, where=context._parse(where), where_text=text)


def _open(context: Context, location: bytes, options: _structs.TableOptions) -> Handle:
    return make("table", "silt_table_open", context._handle, location, byref(options))


class Table:
    """The place of a Delta table, which the first write creates.

    `location` is a path, or a file, s3, az, abfss or gs URL. Nothing is read until it is needed,
    and each call sees the latest version. Many threads may use a table at once.

    A method that changes it makes at most one commit, which is durable when it returns. If it
    raises, nothing was committed. `data` is anything with `__arrow_c_stream__` or
    `__arrow_c_array__`, the path of a CSV, JSON Lines, Parquet or Arrow file, or a list of those.
    `partition_by`, `cluster_by` and `properties` say how a missing table is made.
    """

    location: str
    context: Context

    def __init__(
        self,
        location: arguments.Path,
        storage_options: Settings | None = None,
        *,
        context: Context | None = None,
    ) -> None:
        self.location = _location.settle(location)
        self.context = context or default_context()
        pairs = arguments.pairs("storage_options", storage_options)
        options = _structs.TableOptions(storage_options=pairs)
        self._storage_options = dict(storage_options or {})
        opening = partial(_open, self.context, os.fsencode(self.location), options)
        self._own: PerProcess | None = PerProcess(opening)

    @property
    def _place(self) -> PerProcess:
        if (own := self._own) is None:
            raise UsageError("the table is closed")
        return own

    @property
    def _handle(self) -> Handle:
        return self._place.get()

    def snapshot(
        self,
        version: int | None = None,
        timestamp: Time | None = None,
        *,
        materialise: bool = False,
    ) -> Snapshot:
        """That version, the newest at or before that time, or else the latest."""
        arguments.apart(version=version, timestamp=timestamp)
        options = _structs.SnapshotOptions(
            version=arguments.optional_integer("version", version),
            time=milliseconds_of("timestamp", timestamp),
            materialise=materialise,
        )
        place = self._place
        return Snapshot(self, place, load(place, options), materialise)

    def exists(self) -> bool:
        try:
            self.snapshot()
        except NotFoundError:
            return False
        return True

    @property
    def version(self) -> int:
        """The latest, as storage has it now."""
        return self.snapshot().version

    @property
    def schema(self) -> Schema:
        return self.snapshot().schema

    def info(
        self,
        *,
        version: int | None = None,
        timestamp: Time | None = None,
        totals: bool = False,
        apps: bool = False,
    ) -> Info:
        """Describes a version. `totals` counts the live files; `apps` lists app versions."""
        return self.snapshot(version, timestamp).info(totals=totals, apps=apps)

    def scan(
        self,
        columns: Names | None = None,
        where: str | None = None,
        limit: int | None = None,
        *,
        version: int | None = None,
        timestamp: Time | None = None,
    ) -> Rows:
        """The rows for which the SQL of `where` is true, in no set order."""
        return self.snapshot(version, timestamp).scan(columns, where, limit)

    def files(
        self,
        where: str | None = None,
        *,
        version: int | None = None,
        timestamp: Time | None = None,
        stats: bool = False,
        removed: bool = False,
    ) -> Listing:
        """A row for each live file that `where` does not rule out, or for each tombstone."""
        return self.snapshot(version, timestamp).files(where, stats=stats, removed=removed)

    def history(
        self,
        limit: int | None = None,
        *,
        version: int | None = None,
        timestamp: Time | None = None,
        commit_info: bool = False,
    ) -> Listing:
        """A row for each commit, newest first. `commit_info` adds the whole action as JSON."""
        return self.snapshot(version, timestamp).history(limit, commit_info=commit_info)

    def changes(
        self,
        start: int | None = None,
        end: int | None = None,
        *,
        start_timestamp: Time | None = None,
        end_timestamp: Time | None = None,
        columns: Names | None = None,
        where: str | None = None,
        follow: bool = False,
        poll_interval: float | None = None,
    ) -> Rows:
        """The change data feed. Both ends are included: by default version 0 and the latest.

        With `follow` the rows wait for new commits, looking every `poll_interval` seconds.
        """
        arguments.apart(start=start, start_timestamp=start_timestamp)
        arguments.apart(end=end, end_timestamp=end_timestamp)
        if end is None and end_timestamp is None and not follow:
            # So that every reading of the rows gives the same. A start past it is refused as such.
            latest = self.version
            end = latest if (arguments.optional_integer("start", start) or 0) <= latest else None
        place = self._place
        options = _structs.ChangesOptions(
            **{"from": arguments.optional_integer("start", start)},
            to=arguments.optional_integer("end", end),
            from_time=milliseconds_of("start_timestamp", start_timestamp),
            to_time=milliseconds_of("end_timestamp", end_timestamp),
            columns=arguments.some_names("columns", columns),
            where=self.context._parse(where),
            follow=follow,
            poll_interval=arguments.milliseconds("poll_interval", poll_interval),
        )
        return Rows(self.context, lambda: Stream("silt_table_changes", place.get(), byref(options)))

    def log(self, start: int = 0, end: int | None = None) -> Iterator[dict[str, Any]]:
        """Each commit's actions as they were written, such as {"version": 3, "add": {...}}."""
        first = c_int64(arguments.integer("start", start))
        last = c_int64(LATEST if end is None else arguments.integer("end", end))
        return _actions(make("log_iterator", "silt_log_iterator_open", self._handle, first, last))

    def verify(
        self, *, version: int | None = None, timestamp: Time | None = None, check: bool = True
    ) -> VerifyResult:
        """Compares every live file with the log. With `check`, any fault raises CorruptError."""
        return self.snapshot(version, timestamp).verify(check=check)

    def create(
        self,
        schema: str | Mapping[str, Any] | _capsules.HasSchema,
        *,
        partition_by: Names | None = None,
        cluster_by: Names | None = None,
        properties: Settings | None = None,
    ) -> CommitResult:
        """Commits version 0. The schema is SQL ("id long not null"), Arrow's, or Delta's JSON."""
        options = byref(create_options(partition_by, cluster_by, properties))
        if hasattr(schema, "__arrow_c_schema__"):
            columns = _inputs.without_rows(self.context, schema)
            return commit("silt_table_create_like", self._handle, columns, options)
        if isinstance(schema, Mapping):
            import json

            if "fields" not in schema:
                raise UsageError(
                    "schema: a mapping has to be Delta's schema JSON, with its fields; "
                    'names and types are given as SQL, such as "id long, name string"'
                )
            schema = json.dumps(dict(schema))
        return commit("silt_table_create", self._handle, arguments.text("schema", schema), options)

    def _write(
        self, function: str, data: Data, text: TextOptions, options: _structs.Sized
    ) -> CommitResult:
        handle = self._handle
        inputs = _inputs.Inputs(self.context, data, text)
        return commit(function, handle, *inputs.arguments, byref(options))

    def append(
        self,
        data: Data,
        *,
        merge_schema: bool = False,
        app_id: str | None = None,
        app_version: int | None = None,
        partition_by: Names | None = None,
        cluster_by: Names | None = None,
        properties: Settings | None = None,
        **text_options: Unpack[TextOptions],
    ) -> CommitResult:
        """Adds the rows. An `app_version` at or below the stored one is skipped."""
        create = create_options(partition_by, cluster_by, properties)
        options = append_options(create, merge_schema, app_id, app_version)
        return self._write("silt_table_append", data, text_options, options)

    def overwrite(
        self,
        data: Data,
        where: str | None = None,
        *,
        merge_schema: bool = False,
        app_id: str | None = None,
        app_version: int | None = None,
        partition_by: Names | None = None,
        cluster_by: Names | None = None,
        properties: Settings | None = None,
        **text_options: Unpack[TextOptions],
    ) -> CommitResult:
        """Replaces all rows, or those that match `where`, as every new row then must."""
        create = create_options(partition_by, cluster_by, properties)
        append = append_options(create, merge_schema, app_id, app_version)
        options = overwrite_options(self.context, append, where)
        return self._write("silt_table_overwrite", data, text_options, options)

    def sync(
        self,
        data: Data,
        key: Names | None = None,
        *,
        origin: str | None = None,
        sequence: int | None = None,
        partition_by: Names | None = None,
        cluster_by: Names | None = None,
        properties: Settings | None = None,
        **text_options: Unpack[TextOptions],
    ) -> CommitResult:
        """Applies inserts, updates and deletes in order, unless the origin is at that sequence.

        With `key`, each row is inserted or updated, or deleted if its `_change_type` says so; files
        may also hold Debezium's events. Without it, the columns are named by their roles.
        """
        arguments.together(origin=origin, sequence=sequence)
        options = _structs.SyncOptions(
            create=create_options(partition_by, cluster_by, properties),
            key_columns=arguments.some_names("key", key),
            origin=arguments.optional_text("origin", origin),
            sequence=None if sequence is None else arguments.sequence(sequence),
        )
        return self._write("silt_table_sync", data, text_options, options)

    def delete(self, where: str) -> CommitResult:
        """Removes the rows that match. For all of them, say "true"."""
        options = _structs.DeleteOptions(where_text=arguments.text("where", where))
        return commit("silt_table_delete", self._handle, self.context._parse(where), byref(options))

    def _paths(self, what: str, given: Paths) -> Any:
        paths = [given] if isinstance(given, str | os.PathLike) else given
        return arguments.strings([_location.within(self.location, what, path) for path in paths])

    def commit(
        self,
        add: Paths = (),
        remove: Paths = (),
        *,
        app_id: str | None = None,
        app_version: int | None = None,
    ) -> CommitResult:
        """Adds Parquet files that already lie under the table, and removes live ones."""
        options = _structs.CommitFilesOptions(
            add=self._paths("add", add),
            remove=self._paths("remove", remove),
            **_application(app_id, app_version),
        )
        return commit("silt_table_commit_files", self._handle, byref(options))

    def transaction(self) -> Transaction:
        """Begins one on the latest version. A `with` block commits it."""
        return self.snapshot().transaction()

    def alter(
        self,
        *,
        set: Settings | None = None,
        unset: Names | None = None,
        add_columns: Names | None = None,
        rename_columns: Mapping[str, str] | None = None,
        drop_columns: Names | None = None,
        widen_columns: Names | None = None,
        cluster_by: Names | None = None,
    ) -> CommitResult:
        """Changes properties and columns. Those to add or widen are as in SQL: "note string".

        An empty `cluster_by` ends clustering.
        """
        options = _structs.AlterOptions(
            set_properties=arguments.pairs("set", set),
            unset_properties=arguments.names("unset", unset),
            add_columns=arguments.names("add_columns", add_columns),
            rename_columns=arguments.pairs("rename_columns", rename_columns),
            drop_columns=arguments.names("drop_columns", drop_columns),
            widen_columns=arguments.names("widen_columns", widen_columns),
            cluster_columns=arguments.names("cluster_by", cluster_by),
        )
        return commit("silt_table_alter", self._handle, byref(options))

    def optimize(
        self,
        where: str | None = None,
        *,
        target_size: int | None = None,
        sort_by: Names | None = None,
        zorder_by: Names | None = None,
        max_memory: int | None = None,
    ) -> CommitResult:
        """Packs small files together, purges deleted rows, and sorts. Sizes are in bytes."""
        arguments.apart(sort_by=sort_by, zorder_by=zorder_by)
        zorder = arguments.some_names("zorder_by", zorder_by)
        options = _structs.OptimizeOptions(
            where=self.context._parse(where),
            where_text=arguments.optional_text("where", where),
            target_size=arguments.optional_integer("target_size", target_size, 1),
            sort_columns=zorder or arguments.some_names("sort_by", sort_by),
            zorder=zorder is not None,
            memory_limit=arguments.optional_integer("max_memory", max_memory, 1),
        )
        return commit("silt_table_optimize", self._handle, byref(options))

    def vacuum(
        self, retain_hours: float | None = None, *, dry_run: bool = False, force: bool = False
    ) -> VacuumResult:
        """Deletes the files that no retained version needs.

        A retention below the table's own, which is a week by default, needs `force`.
        """
        sizes: dict[bytes, int] = {}
        result = _structs.VacuumResult()
        options = _structs.VacuumOptions(
            retention=arguments.milliseconds("retain_hours", retain_hours, SECONDS_PER_HOUR),
            force=force,
            dry_run=dry_run,
            on_file=_structs.VisitNumber(operator.setitem),
            user=sizes,
        )
        call("silt_table_vacuum", byref(result), self._handle, byref(options))
        files = [os.fsdecode(path) for path in sizes]
        return VacuumResult(result.as_dict() | {"dry_run": dry_run, "files": files})

    def restore(self, version: int | None = None, timestamp: Time | None = None) -> CommitResult:
        """Commits a new version with the rows and the metadata of an old one."""
        if version is None and timestamp is None:
            raise UsageError("restore needs a version or a timestamp")
        return self.snapshot(version, timestamp).restore()

    def checkpoint(self) -> int:
        """Checkpoints the latest version, which it returns, then deletes expired log files."""
        snapshot = self.snapshot()
        snapshot.checkpoint()
        return snapshot.version

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scan().__arrow_c_stream__(requested_schema)

    @property
    def closed(self) -> bool:
        return self._own is None

    def close(self) -> None:
        """Frees it now. Its snapshots and the rows that it has given stay valid."""
        self._own = None
        _capsules.collect()

    def __enter__(self) -> Table:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        return partial(Table, context=self.context), (self.location, self._storage_options)

    def __repr__(self) -> str:
        hidden = ", ".join(f"{key!r}: ..." for key in self._storage_options)
        options = f", storage_options={{{hidden}}}" if hidden else ""
        shown = f"silt.Table({_location.without_secrets(self.location)!r}{options})"
        return f"<closed {shown}>" if self.closed else shown


def _actions(iterator: Handle) -> Iterator[dict[str, Any]]:
    import json

    while True:
        found = POINTER(_structs.Action)()
        call("silt_log_iterator_next", byref(found), iterator)
        if not found:
            return
        action = found.contents
        yield {"version": action.version, action.kind.decode(): json.loads(action.json)}
