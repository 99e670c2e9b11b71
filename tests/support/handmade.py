"""Delta tables written and inspected by hand, so that a test decides every byte of the log."""

import json
import os
import struct
import time
import uuid
import zlib
from datetime import datetime, timezone
from decimal import Decimal
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from support.command import silt, silt_rows
from support.tables import peer_rows

TIMESTAMP = pa.timestamp("us", "UTC")
VARIANT = pa.struct({"metadata": pa.binary(), "value": pa.binary()})
PLAIN = {"minReaderVersion": 1, "minWriterVersion": 2}

CHANGE_FEED = {"minReaderVersion": 1, "minWriterVersion": 4}
FEED_ON = {"delta.enableChangeDataFeed": "true"}


def features(both=(), writer=()):
    """A protocol with these reader-and-writer features and these writer features."""
    protocol = {"minReaderVersion": 1, "minWriterVersion": 7}
    protocol["writerFeatures"] = [*both, *writer]
    if both:
        protocol.update(minReaderVersion=3, readerFeatures=list(both))
    return protocol


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


def millis(days_ago=0):
    return int((time.time() - days_ago * 86400) * 1000)


def age(days, *paths):
    """Sets the modification time of files to so many days ago."""
    then = millis(days) / 1000
    for path in paths:
        os.utime(path, (then, then))


def source(folder, *batches):
    """Writes tables, or dicts of columns, as one Arrow IPC stream; gives its path."""
    path = folder / f"{uuid.uuid4().hex}.arrows"
    tables = [pa.table(batch) for batch in batches]
    with pa.ipc.new_stream(str(path), tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    return path


def by_id(some_rows):
    return sorted(some_rows, key=lambda row: row["id"])


def scan(table, *args):
    return by_id(silt_rows("scan", table, *args))


def ids(table, *args):
    return [row["id"] for row in scan(table, "--columns", "id", *args)]


def where(table, predicate):
    return ids(table, "--where", predicate)


def io_stats(*args):
    """The calls to storage that a command makes."""
    return json.loads(silt(*args, "--io-stats").stderr.splitlines()[-1])


def peer_scan(table):
    """The rows as deltalake reads them."""
    return by_id(peer_rows(str(table)))


def peer_ids(table):
    return [row["id"] for row in peer_scan(table)]


def strict_json(text):
    """Parses JSON with exact numbers, and refuses the bare words NaN and Infinity."""

    def refuse(word):
        raise AssertionError(f"{word} is not JSON: {text}")

    return json.loads(text, parse_float=Decimal, parse_constant=refuse)


def bounds(add, *names):
    """The minimum and maximum of one column in an add action; None where left out."""
    stats = strict_json(add.get("stats") or "{}")
    found = [stats.get("minValues"), stats.get("maxValues")]
    for name in names:
        found = [level.get(name) if level else None for level in found]
    return found


def mapped(name, kind, number, physical=None):
    """A field under column mapping, which the data files call `physical` or else col-NUMBER."""
    return pa.field(name, kind, metadata={"id": str(number), "name": physical or f"col-{number}"})


def delta_field(field):
    metadata = {}
    if field.metadata:
        metadata["delta.columnMapping.id"] = int(field.metadata[b"id"])
        metadata["delta.columnMapping.physicalName"] = field.metadata[b"name"].decode()
    kind = delta_type(field.type)
    return {"name": field.name, "type": kind, "nullable": field.nullable, "metadata": metadata}


def delta_type(kind):
    if kind == VARIANT:
        return "variant"
    if pa.types.is_struct(kind):
        return {"type": "struct", "fields": [delta_field(field) for field in kind]}
    if pa.types.is_map(kind):
        return {
            "type": "map",
            "keyType": delta_type(kind.key_type),
            "valueType": delta_type(kind.item_type),
            "valueContainsNull": True,
        }
    if pa.types.is_list(kind):
        element = delta_type(kind.value_type)
        return {"type": "array", "elementType": element, "containsNull": True}
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return {
        pa.null(): "void",
        pa.int8(): "byte",
        pa.int16(): "short",
        pa.int32(): "integer",
        pa.int64(): "long",
        pa.float32(): "float",
        pa.float64(): "double",
        pa.bool_(): "boolean",
        pa.string(): "string",
        pa.binary(): "binary",
        pa.date32(): "date",
        TIMESTAMP: "timestamp",
        pa.timestamp("us"): "timestamp_ntz",
    }[kind]


def remove(add, days_ago=0, data_change=True):
    """The remove action that cancels an add action."""
    kept = ("path", "partitionValues", "size", "deletionVector")
    body = {key: value for key, value in add["add"].items() if key in kept}
    body.update(deletionTimestamp=millis(days_ago), dataChange=data_change)
    return {"remove": {**body, "extendedFileMetadata": True}}


def z85(data):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    data += bytes(-len(data) % 4)
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(digits[word // 85**n % 85] for word in words for n in range(4, -1, -1))


def roaring(positions):
    """A deletion vector of one bucket with one array container: up to 4,096 rows below 65,536."""
    header = struct.pack("<IQI", 1681511377, 1, 0)
    count = len(positions)
    return header + struct.pack(f"<IIHHI{count}H", 12346, 1, 0, count - 1, 16, *sorted(positions))


def with_vector(add, **descriptor):
    return {"add": {**add["add"], "deletionVector": descriptor}}


def write_lines(path, actions):
    path.write_text("".join(json.dumps(action) + "\n" for action in actions))
    return path


def write_actions(path, actions, **parquet_options):
    """Writes a file of a checkpoint, as JSON or Parquet, with the columns that the actions use."""
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".json":
        return write_lines(path, actions)
    kinds = {}
    for kind in {"protocol", "metaData", "add"}.union(*actions):
        fields = dict(CHECKPOINT_COLUMNS.get(kind, {}))
        bodies = [action[kind] for action in actions if kind in action]
        for name in sorted(set().union(*bodies) - set(fields)):
            fields[name] = pa.array([body.get(name) for body in bodies]).type
        kinds[kind] = pa.struct(fields)
    schema = pa.schema(sorted(kinds.items()))
    pq.write_table(pa.Table.from_pylist(actions, schema), path, **parquet_options)
    return path


VECTOR = pa.struct(
    {
        "storageType": pa.string(),
        "pathOrInlineDv": pa.string(),
        "offset": pa.int32(),
        "sizeInBytes": pa.int32(),
        "cardinality": pa.int64(),
    }
)
STRINGS = pa.map_(pa.string(), pa.string())
CHECKPOINT_COLUMNS = {
    "protocol": {"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()},
    "metaData": {
        "id": pa.string(),
        "format": pa.struct({"provider": pa.string(), "options": STRINGS}),
        "schemaString": pa.string(),
        "partitionColumns": pa.list_(pa.string()),
        "configuration": STRINGS,
        "createdTime": pa.int64(),
    },
    "add": {
        "path": pa.string(),
        "partitionValues": STRINGS,
        "size": pa.int64(),
        "modificationTime": pa.int64(),
        "dataChange": pa.bool_(),
        "stats": pa.string(),
        "deletionVector": VECTOR,
    },
    "remove": {"path": pa.string(), "partitionValues": STRINGS, "deletionVector": VECTOR},
}


class Table:
    """A table in folder/t, at version 0, with a long column `id` and then `columns`.

    If `columns` is a list of fields, not a dict of types, it is the whole schema.
    """

    def __init__(
        self, folder, columns=None, partition_by=(), config=None, protocol=PLAIN, days_ago=0
    ):
        self.root = folder / "t"
        self.log = self.root / "_delta_log"
        self.log.mkdir(parents=True)
        self.id = str(uuid.uuid4())
        self.head = [{"protocol": protocol}, self.metadata(columns, partition_by, config)]
        self.commit(*self.head, days_ago=days_ago)

    def __repr__(self):
        return str(self.root)

    def metadata(self, columns=None, partition_by=(), config=None):
        fields = columns if isinstance(columns, list) else {"id": pa.int64(), **(columns or {})}
        schema = delta_type(pa.struct(fields))
        body = {
            "id": self.id,
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps(schema),
            "partitionColumns": list(partition_by),
            "configuration": config or {},
            "createdTime": millis(),
        }
        return {"metaData": body}

    def entry(self, version):
        return self.log / f"{version:020}.json"

    def version(self):
        names = self.log.glob("[0-9]" * 20 + ".json")
        return max((int(path.stem) for path in names), default=-1)

    def commit(self, *actions, days_ago=0, stamp=None):
        info = {"commitInfo": {"timestamp": millis(days_ago), "operation": "WRITE"}}
        if stamp is not None:
            info["commitInfo"]["inCommitTimestamp"] = stamp
        age(days_ago, write_lines(self.entry(self.version() + 1), [info, *actions]))

    def grow(self, *numbers, **options):
        """A commit for each number, of a file with that one id; gives the add actions."""
        adds = [self.add(f"{number}.parquet", {"id": [number]}) for number in numbers]
        for add in adds:
            self.commit(add, **options)
        return adds

    def forget(self, *versions):
        for version in versions:
            self.entry(version).unlink()

    def date(self, *times):
        """Sets the times of the commits' files, in milliseconds, from version 0 on."""
        for version, then in enumerate(times):
            os.utime(self.entry(version), ns=(then * 10**6,) * 2)

    def file(self, action):
        """Where the file of an add action lies."""
        return self.root / unquote(action["add"]["path"])

    def add(self, path, data, partition=None, stats=None, **parquet_options):
        """Writes a data file at the URI `path`; gives its add action, not yet committed."""
        action = {"add": {"path": path, "partitionValues": partition or {}}}
        file = self.file(action)
        file.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(data), file, store_schema=False, **parquet_options)
        action["add"].update(size=file.stat().st_size, modificationTime=millis(), dataChange=True)
        if stats is not None:
            action["add"]["stats"] = stats if isinstance(stats, str) else json.dumps(stats)
        return action

    def masked(self, add, positions, prefix=""):
        """Writes a deletion vector; gives `add` with it attached, and the vector's file."""
        bitmap, name = roaring(positions), uuid.uuid4()
        file = self.root / prefix / f"deletion_vector_{name}.bin"
        file.parent.mkdir(exist_ok=True)
        checksum = struct.pack(">I", zlib.crc32(bitmap))
        file.write_bytes(struct.pack(">BI", 1, len(bitmap)) + bitmap + checksum)
        place = {"storageType": "u", "pathOrInlineDv": prefix + z85(name.bytes), "offset": 1}
        return with_vector(add, **place, sizeInBytes=len(bitmap), cardinality=len(positions)), file

    def change_file(self, path, data, partition=None):
        """Writes a change file; gives its cdc action."""
        body = self.add(f"_change_data/{path}", data, partition)["add"]
        return {"cdc": {**body, "dataChange": False}}

    def checkpoint(self, version, actions, part=None, **parquet_options):
        """Writes a classic checkpoint, or part (n, of) of a multi-part one."""
        middle = "" if part is None else f".{part[0]:010}.{part[1]:010}"
        path = self.log / f"{version:020}.checkpoint{middle}.parquet"
        return write_actions(path, actions, **parquet_options)

    def sidecars(self) -> list[str]:
        return sorted(path.name for path in self.log.glob("_sidecars/*"))

    def checkpointed(self, version, kind):
        """The actions of one kind in the checkpoint of a version."""
        parts = list(self.log.glob(f"{version:020}.checkpoint*.parquet"))
        assert parts, f"no checkpoint of version {version}"
        found = [row.get(kind) for part in parts for row in pq.read_table(part).to_pylist()]
        return [body for body in found if body]

    def actions(self, version, kind):
        lines = self.entry(version).read_bytes().splitlines()
        found = [strict_json(line).get(kind) for line in lines if line.strip()]
        return [body for body in found if body]

    def live(self):
        """The add actions in force, with paths compared as text, as readers compare them."""
        files = {}
        for version in range(self.version() + 1):
            for body in self.actions(version, "remove"):
                files.pop(body["path"], None)
            files.update({body["path"]: body for body in self.actions(version, "add")})
        return list(files.values())
