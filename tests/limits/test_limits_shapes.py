"""Wide and deep schemas, long values and large footers: those that users bring, and past that."""

import json

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from support.capped import INSTRUMENTED, MIB, refusal, refused_input, rows, run
from support.handmade import VARIANT, Table, source

# Instrumented builds have no caps to show what these sizes cost, and would take minutes.
COLUMNS = 1_000 if INSTRUMENTED else 10_000
VALUE_SIZE = (20 if INSTRUMENTED else 100) * MIB

NAMES = [f"measurement_{n:05}" for n in range(COLUMNS)]
ALL_STATISTICS = ("--set", "delta.dataSkippingNumIndexedCols=-1")
PARSED_STATISTICS = ("--set", "delta.checkpoint.writeStatsAsStruct=true")


def wide_row(key):
    return {"id": key, **{name: key + n for n, name in enumerate(NAMES)}}


def write_row(path, row):
    values = pa.array(row.values())
    table = pa.table({name: values[n : n + 1] for n, name in enumerate(row)})
    pq.write_table(table, path, compression="none", use_dictionary=False, store_schema=False)
    return path


def write_lines(path, *some_rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in some_rows))
    return path


def backwards_in_capitals(row):
    return {name.upper(): value for name, value in reversed(row.items())}


def by_id(table):
    lines = run("scan", table, "--format", "jsonl").stdout.splitlines()
    return sorted(map(json.loads, lines), key=lambda row: row["id"])


def test_a_wide_table_is_written_changed_and_checked(tmp_path):
    table = tmp_path / "t"
    run("append", table, write_row(tmp_path / "a", wide_row(1)), *ALL_STATISTICS)
    run("append", table, write_row(tmp_path / "b", backwards_in_capitals(wide_row(2))))
    run("sync", table, write_lines(tmp_path / "c", wide_row(3)), "--key", "id")
    run("alter", table, "--set", "delta.columnMapping.mode=name")
    run("optimize", table)
    run("verify", table)
    assert by_id(table) == [wide_row(1), wide_row(2), wide_row(3)]


def test_a_narrow_table_gains_thousands_of_columns(tmp_path):
    table = tmp_path / "t"
    run("create", table, "--schema", "id long")
    run("append", table, write_row(tmp_path / "a", wide_row(1)), "--merge-schema")
    write_row(table / "b.parquet", backwards_in_capitals(wide_row(2)))
    run("commit", table, "--add", "b.parquet")
    assert by_id(table) == [wide_row(1), wide_row(2)]


def test_a_sync_adds_thousands_of_columns_to_as_many(tmp_path):
    table = tmp_path / "t"
    old = {"id": 1, **dict.fromkeys(NAMES[: COLUMNS // 2], 1)}
    new = {"id": 2, **dict.fromkeys(NAMES[COLUMNS // 2 :], 2)}
    run("append", table, write_lines(tmp_path / "a", old))
    run("sync", table, write_lines(tmp_path / "b", new), "--key", "id")
    assert by_id(table) == [dict.fromkeys(NAMES) | row for row in (old, new)]


def test_many_rows_that_lack_most_columns(tmp_path):
    """In one batch, the nulls for the missing columns would pass the cap."""
    columns = dict.fromkeys(NAMES[: COLUMNS // 10], pa.decimal128(38, 0))
    table, count = Table(tmp_path, columns), 33_000
    table.commit(table.add("a.parquet", {"id": range(count)}))
    assert rows("scan", table, "--limit", 2)[NAMES[0]].null_count == 2
    run("append", table, source(tmp_path, {"id": range(count, 2 * count)}))
    run("sync", table, source(tmp_path, {"id": range(2 * count, 3 * count)}), "--key", "id")
    found = rows("scan", table, "--columns", "id")["id"].to_pylist()
    assert sorted(found) == list(range(3 * count))
    late = source(tmp_path, {"id": [*map(str, range(3_000)), "x"]})
    assert "row 3001, " in refusal("append", table, late)


def test_a_name_that_comes_twice_among_thousands(tmp_path):
    path = source(tmp_path, {name: [1] for name in [*NAMES, NAMES[7].upper()]})
    assert f'"{NAMES[7].upper()}"' in refusal("append", tmp_path / "t", path)


def test_more_columns_than_the_limit(tmp_path):
    table = Table(tmp_path)
    metadata = table.metadata()
    metadata["metaData"]["schemaString"] = '{"fields":[' + "0," * 1_000_000 + "0]}"
    table.commit(metadata)
    assert "schema: more than 1000000 columns" in refusal("info", table)


def test_text_has_a_limit_of_its_own(tmp_path):
    path = tmp_path / "rows.csv"
    header = ",".join(f"c{n}" for n in range(20_000))
    path.write_text(header + "\n")
    assert rows("convert", path).num_columns == 20_000
    path.write_text(header + ",more\n")
    assert "more than 20000 columns" in refused_input(path)


# For each kind: the most that can nest in a column, and how its type and its values open and close.
NESTINGS = {
    "struct": (255, "struct<a:", '{"a":', "}"),
    "array": (255, "array<", "[", "]"),
    "map": (127, "map<string,", '{"a":', "}"),
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_the_deepest_types_go_through_every_file(tmp_path, kind):
    depth, type_opens, opens, closes = NESTINGS[kind]
    table, copy, path = tmp_path / "t", tmp_path / "copy", tmp_path / "rows"
    line = f'{{"id":1,"v":{opens * depth}7{closes * depth}}}\n'
    path.write_text(line)
    schema = f"id long, v {type_opens * depth}long{'>' * depth}"
    feed = ("--set", "delta.enableChangeDataFeed=true")
    run("create", table, "--schema", schema, *feed, *PARSED_STATISTICS)
    run("append", table, path)
    run("sync", table, path, "--key", "id")
    run("checkpoint", table)
    run("verify", table)
    run("changes", table, "--from", 0)
    run("scan", table, "--where", "id = 1", "--output", tmp_path / "rows.arrow")
    run("append", copy, tmp_path / "rows.arrow")
    assert run("scan", copy, "--format", "jsonl").stdout.decode() == line

    deeper = f"v {type_opens * (depth + 1)}long{'>' * (depth + 1)}"
    assert "nest more than 256 deep" in refusal("create", tmp_path / "u", "--schema", deeper)
    assert not (tmp_path / "u" / "_delta_log").exists()


def test_a_variant_at_the_deepest_level_has_its_parts_below_it(tmp_path):
    table = tmp_path / "t"
    run("create", table, "--schema", f"id long, v {'struct<a:' * 255}variant{'>' * 255}")
    run("append", table, write_lines(tmp_path / "rows", {"id": 1}))
    assert run("scan", table, "--format", "jsonl").stdout == b'{"id":1,"v":null}\n'


def nested(depth, kind=None):
    kind = kind or pa.int64()
    for _ in range(depth):
        kind = pa.struct({"quite_a_long_name": kind})
    return kind


def test_nesting_as_deep_as_pyarrow_reads_it(tmp_path):
    value = 7
    for _ in range(60):
        value = {"quite_a_long_name": value}
    given = pa.table({"v": pa.array([value, None], nested(60))})
    pq.write_table(given, tmp_path / "rows.parquet")
    run("append", tmp_path / "t", tmp_path / "rows.parquet", source(tmp_path, given))
    assert sorted(rows("scan", tmp_path / "t").to_pylist(), key=str) == sorted(
        2 * given.to_pylist(), key=str
    )


def test_a_log_whose_schema_is_too_deep(tmp_path):
    """The names of all the levels are longer than a message, which must still give the cause."""
    table = Table(tmp_path, {"v": nested(256, VARIANT)})
    message = refusal("scan", table, code=4)
    assert 'schema: field "v"' in message
    assert message.endswith("types nest more than 256 deep\n")


def test_json_at_its_deepest(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"a":' + "[" * 999 + "]" * 999 + "}")
    assert run("convert", path, "--format", "jsonl").stdout.count(b"[") == 999
    path.write_text('{"a":' + "[" * 1000 + "]" * 1000 + "}")
    assert "row 1: JSON is nested too deeply: more than 1000 levels" in refused_input(path)


def test_a_value_of_a_hundred_megabytes(tmp_path):
    """As zstd packs it, it is also a true claim of the kind that is tried out first."""
    given = pa.table({"id": [1], "text": ["x" * VALUE_SIZE]})
    pa.feather.write_feather(given, tmp_path / "rows", compression="zstd")
    run("append", tmp_path / "t", tmp_path / "rows", mib=2048, seconds=10)
    assert rows(
        "scan",
        tmp_path / "t",
        "--columns",
        "id",
        "--where",
        f"octet_length(text) = {VALUE_SIZE}",
        mib=1024,
    ).to_pylist() == [{"id": 1}]


def test_a_page_that_brotli_packs_to_almost_nothing(tmp_path):
    table = Table(tmp_path, {"blob": pa.binary()})
    options = {"compression_level": 2, "use_dictionary": False, "write_statistics": False}
    data = {"id": [1], "blob": [bytes(65 * MIB)]}
    table.commit(table.add("a.parquet", data, compression="brotli", **options))
    assert (table.root / "a.parquet").stat().st_size < 65_000
    found = rows("scan", table, "--columns", "id", "--where", f"length(blob) = {65 * MIB}")
    assert found.to_pylist() == [{"id": 1}]


def test_a_footer_of_megabytes(tmp_path):
    path = tmp_path / "rows.parquet"
    given = pa.table({name: range(300) for name in NAMES[:100]})
    pq.write_table(given, path, row_group_size=1, compression="none", use_dictionary=False)
    assert pq.read_metadata(path).serialized_size > 2 * MIB
    assert rows("convert", path) == given
