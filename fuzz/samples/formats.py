"""Seeds for the file formats and for predicates."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from samples.common import FLAT, LAYOUTS, NESTED, as_ipc, run

ENCODINGS = {
    "id": "DELTA_BINARY_PACKED",
    "flag": "RLE",
    "ratio": "BYTE_STREAM_SPLIT",
    "name": "DELTA_BYTE_ARRAY",
    "blob": "DELTA_LENGTH_BYTE_ARRAY",
}


def as_parquet(rows: pa.Table, **options: object) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, store_schema=False, **{"compression": "none", **options})
    return bytes(sink.getvalue())


def converted(silt: Path, form: str) -> Iterator[bytes]:
    for rows in FLAT, NESTED:
        yield run(silt, "convert", "-", "--format", form, stdin=as_ipc(rows))


def shredded_with_filters() -> bytes:
    """DuckDB annotates and shreds variants, and gives a column of repeats a Bloom filter."""
    documents = """['{"a": "x", "b": [true, 1], "c": {}}', '{"a": 1.5}', '[null]']::JSON[]"""
    rows = f"SELECT 7 AS n, unnest({documents})::VARIANT AS v FROM range(4)"
    options = "COMPRESSION uncompressed, SHREDDING {v: 'STRUCT(a VARCHAR, b BOOLEAN[])'}"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "seed.parquet")
        duckdb.sql(f"COPY ({rows}) TO '{path}' ({options})")
        return path.read_bytes()


def variant_seeds(silt: Path) -> Iterator[bytes]:
    """In the form that fuzz_variant.c describes."""
    dictionaries = [b"\x11\3\0\1\2\3abc", b"\x41\3\0\0\0\1\0\2\0\3\0cba"]
    fields = [b"", b"\x40\2\0\0\0hi", b"\x13\2\0\0\0\0\1\7\0\x20\2\1\0\0\0"]
    objects = [b"", b"\2\2\0\2\2\0\x08\x0c\1\2\1\1\0\1\4", b"\x56\1\0\0\0\0\0\0\0\2\0\5x"]
    for metadata in dictionaries:
        for field, rest in zip(fields, objects, strict=True):
            yield bytes([len(metadata), len(field)]) + metadata + field + rest


def parquet_seeds(silt: Path) -> Iterator[bytes]:
    yield shredded_with_filters()
    yield from converted(silt, "parquet")
    for version in "1.0", "2.0":
        yield as_parquet(FLAT, data_page_version=version, row_group_size=3)
        yield as_parquet(NESTED, data_page_version=version, use_dictionary=False)
    yield as_parquet(FLAT, use_dictionary=False, column_encoding=ENCODINGS)
    yield as_parquet(FLAT, use_deprecated_int96_timestamps=True, write_page_index=True)
    yield as_parquet(NESTED, use_compliant_nested_type=False, write_page_checksum=True)
    for codec in "snappy", "gzip", "brotli", "zstd", "lz4":
        yield as_parquet(FLAT.select(["id", "name"]), compression=codec)


def ipc_seeds(silt: Path) -> Iterator[bytes]:
    yield from converted(silt, "arrow")
    for rows in FLAT, NESTED, LAYOUTS:
        yield as_ipc(rows)
        yield as_ipc(rows, file=True)
    for codec in "lz4", "zstd":
        yield as_ipc(LAYOUTS, codec=codec)


def csv_seeds(silt: Path) -> Iterator[bytes]:
    yield from converted(silt, "csv")
    yield b'\xef\xbb\xbfid;name;at\r\n007;"a;""b""";2025-03-01 12:30:00+01:00\r\n8;;\r\n'
    yield b"a\tb\n1\ttrue\n1e3\tFALSE"
    yield "Title;;\n;;\nid;price;day\n1.234;\u22121\xa0234,5;13.04.2026\n1.000.000;,5e3;".encode()
    yield b'# x\nratio, at\n"1,234.5", "Fri, 3 Apr 2026 1:05:09,5 PM GMT"\nNA, 4/13/2026 0:00'


def jsonl_seeds(silt: Path) -> Iterator[bytes]:
    yield from converted(silt, "jsonl")
    yield b'{"a":1,"b":{"c":[1.5,null]}}\n\n{"b":null,"d":"\\u00e9\\ud83d\\ude00"}\n{"a":"x"}'
    yield from debezium_seeds()


def debezium_seeds() -> Iterator[bytes]:
    day = {"type": "int32", "name": "io.debezium.time.Date"}
    price = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    columns: dict[str, tuple[object, dict[str, object]]] = {
        "id": (1, {"type": "int64"}),
        "ratio": (1.25, {"type": "float"}),
        "at": (-1, {"type": "int64", "name": "io.debezium.time.NanoTimestamp"}),
        "price": ("/2o=", {"type": "bytes", **price}),
        "any": (
            {"scale": 1, "value": "AQ=="},
            {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal"},
        ),
        "tags": (["__debezium_unavailable_value"], {"type": "array", "items": day}),
        "point": ({"x": 1}, {"type": "struct", "fields": [{"field": "x", **day}]}),
        "counts": ([[1, 2]], {"type": "map", "keys": day, "values": {"type": "int8"}}),
    }
    row = {name: value for name, (value, _) in columns.items()}
    fields = [{"field": name, **kind} for name, (_, kind) in columns.items()]
    schema = {"fields": [{"field": "after", "type": "struct", "fields": fields}]}
    events = [{"op": op, "before": {"id": 2}, "after": row, "source": {"lsn": 1}} for op in "udt"]
    yield "\nnull\n".join(map(json.dumps, events)).encode()
    yield "\n".join(json.dumps({"schema": schema, "payload": item}) for item in events).encode()


def predicate_seeds(_: Path) -> Iterator[bytes]:
    """Over the columns of fuzz_predicate.c."""
    for sql in (
        "y < 1000 AND NOT (l >= -1.5e3 OR `i` <> 7L) -- a comment",
        "i IN (1, 2Y, 3S, 4.5, 5BD, 6D, NULL) OR m NOT BETWEEN .1F AND l",
        "f = 'NaN' OR d <=> f OR m > d /* another */ OR ! b",
        "day = DATE '2024-02-29' AND t > TIMESTAMP '1969-12-31 12:00:00+01:00' OR day < t",
        r"s LIKE '_\%%' OR s NOT LIKE '%a!_' ESCAPE '!' OR s IN ('\u6771\101', r'\')",
        "z >= X'0aFF' AND z != \"a\" AND x.s IS DISTINCT FROM z",
        "-i * 2 + y % 3 - m / 7 > l DIV 2 OR round(d, 1) < pmod(i << 1, 5) OR ~y & 1 = 0",
        "CASE i WHEN 1 THEN try_cast(s AS DECIMAL(5, 2)) ELSE nullif(f, 0)::STRING END",
        "date_format(t + INTERVAL '1 2' DAY TO HOUR, 'yy MMM E') || trunc(day, 'mm')",
        "to_date('1 Feb', 'd MMM') - 1 < CAST('2024-1-1 1:2:3+01' AS TIMESTAMP) - INTERVAL 1 YEAR",
        "lpad(upper(trim(BOTH 'a' FROM s)), 5, 'é') ILIKE '%Σ' OR split_part(s, '%', -1) > ''",
        "coalesce(if(b, EXTRACT(DOY FROM day), locate('b', substr(s, -2))), greatest(y, v))",
        "(i > 0) IS NOT TRUE AND x IS NULL AND v IS NOT NULL OR b = (y == '0')",
    ):
        yield sql.encode()
