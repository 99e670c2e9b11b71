"""Seeds for `silt replicate`, over the tables of fuzz_pgoutput.c and in its form."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from samples.common import joined

KEYED, KEYLESS, PARTITIONED, PARTITION = 1, 2, 3, 4
# Each column's type, its modifier, a plain value and one at an edge.
COLUMNS = [
    (23, -1, "1", "-2147483648"),
    (16, -1, "t", "f"),
    (17, -1, r"\x00ff", r"\x"),
    (20, -1, "5", "9223372036854775807"),
    (21, -1, "7", "-32768"),
    (700, -1, "1.5", "NaN"),
    (701, -1, "-1e-09", "Infinity"),
    (1082, -1, "2024-02-29", "0044-03-15 BC"),
    (1114, -1, "1969-12-31 23:59:59.25", "infinity"),
    (1184, -1, "2025-03-01 12:30:00+00", "10000-01-01 00:00:00+00"),
    (25, -1, "東京", ""),
    (1700, (38 << 16 | 4) + 4, "-12.5000", "NaN"),
    (25, -1, r'{a,NULL,"b \"c"}', "{{a},{b}}"),
    (23, -1, '{"{1,2}","{}"}', "[0:0]={NULL}"),
    (1082, -1, "{0001-01-01}", "{-infinity}"),
    (1700, (3 << 16 | 3) + 4, "{0.125}", "{}"),
]
PLAIN = [column[2] for column in COLUMNS]
EDGES = [column[3] for column in COLUMNS]
NULL, UNCHANGED = b"n", b"u"
NOTE = "no\n1\nid\n1\n\nm\nk\np\n7 8\n1:a:23:-1 5 other \n"


def row(tag: bytes, cells: Sequence[str | bytes]) -> bytes:
    def encoded(text: str) -> bytes:
        return b"t" + struct.pack(">I", len(text.encode())) + text.encode()

    sent = [cell if isinstance(cell, bytes) else encoded(cell) for cell in cells]
    return tag + struct.pack(">H", len(cells)) + b"".join(sent)


def message(kind: bytes, number: int, *rest: bytes) -> bytes:
    return kind + struct.pack(">I", number) + b"".join(rest)


def relation(table: int, names: str = "abcdefghijklmnop") -> bytes:
    identity = b"f" if table == KEYLESS else b"d"
    columns = [
        struct.pack(">?2sIi", name == "a", name.encode(), oid, modifier)
        for name, (oid, modifier, _, _) in zip(names, COLUMNS, strict=False)
    ]
    return message(b"R", table, b"s\0t\0", identity, struct.pack(">H", len(names)), *columns)


def transaction(position: int, *messages: bytes) -> list[bytes]:
    begin = b"B" + struct.pack(">QQI", position, 0, 7)
    commit = b"C\0" + struct.pack(">QQQ", position, position + 1, 0)
    return [b"w" + bytes(24) + sent for sent in (begin, *messages, commit)]


def keepalive(position: int) -> bytes:
    return b"k" + struct.pack(">QQ?", position, 0, True)


def copied(cells: Sequence[str]) -> str:
    return "c" + "\t".join(cell.replace("\\", "\\\\") or r"\N" for cell in cells) + "\n"


def streams() -> Iterator[Sequence[bytes | str]]:
    for table, old in (KEYED, b"K"), (KEYLESS, b"O"):
        insert = message(b"I", table, row(b"N", PLAIN))
        update = message(b"U", table, row(old, PLAIN), row(b"N", EDGES))
        toasted = message(b"U", table, row(old, PLAIN), row(b"N", ["2", *[UNCHANGED] * 15]))
        delete = message(b"D", table, row(old, PLAIN))
        truncate = message(b"T", 1, b"\0", struct.pack(">I", table))
        first = transaction(10, relation(table), insert)
        yield [*first, keepalive(15), *transaction(20, update)]
        yield [*first, *transaction(20, toasted, delete)]
        yield [*first, *transaction(20, b"O", b"Y", truncate, insert)]
    update = message(b"U", KEYED, row(b"N", ["1", NULL, UNCHANGED]))
    yield [copied(PLAIN), *transaction(10, relation(KEYED, "abz"), update)]
    yield [copied(EDGES)]
    insert = message(b"I", PARTITIONED, row(b"N", PLAIN[:2]))
    for partition in PARTITION, PARTITION + 1:
        yield transaction(10, relation(PARTITIONED, "ab"), relation(partition, "ab"), insert)
    yield [NOTE]


def pgoutput_seeds(_: Path) -> Iterator[bytes]:
    for parts in streams():
        yield joined(*parts)
    for value in *PLAIN, *EDGES:
        yield f"v{value}".encode()
