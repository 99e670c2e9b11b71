"""Files as people, Windows and spreadsheets save them give the table that clean ones give."""

import gzip
import json
import random
from datetime import date, datetime, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.command import silt, silt_error, silt_rows, silt_table

HEADER = ["id", "name", "amount", "count", "day", "at", "ok"]
CLEAN = [
    ["1", "Zoë, €", "1234.5", "1234567", "2026-04-03", "2026-04-03T13:05:00Z", "true"],
    ["2", "1,5", "-0.25", "1000", "2026-04-13", "2026-12-31T00:30:09Z", "false"],
]
SCHEMA = "id long, name string, amount double, count long, day date, at timestamp, ok boolean"
TABLE = pa.table(
    {
        "id": [1, 2],
        "name": ["Zoë, €", "1,5"],
        "amount": [1234.5, -0.25],
        "count": [1234567, 1000],
        "day": [date(2026, 4, 3), date(2026, 4, 13)],
        "at": [
            datetime(2026, 4, 3, 13, 5, tzinfo=timezone.utc),
            datetime(2026, 12, 31, 0, 30, 9, tzinfo=timezone.utc),
        ],
        "ok": [True, False],
    }
)


def rows_with(**columns):
    changed = [list(row) for row in CLEAN]
    for name, values in columns.items():
        for row, value in zip(changed, values, strict=True):
            row[HEADER.index(name)] = value
    return changed


def csv(delimiter=",", ending="\n", header=HEADER, **columns):
    def line(fields):
        return delimiter.join(f'"{f}"' if delimiter[0] in f else f for f in fields) + ending

    return "".join(map(line, [header, *rows_with(**columns)]))


def objects(**columns):
    def member(name, text):
        return json.loads(text) if name in ("id", "amount", "count", "ok") else text

    return [
        {name: member(name, text) for name, text in zip(HEADER, row, strict=True)}
        for row in rows_with(**columns)
    ]


def jsonl(ending="\n", **columns):
    return "".join(json.dumps(row, ensure_ascii=False) + ending for row in objects(**columns))


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


GERMAN = {
    "amount": ["1.234,5", "-0,25"],
    "count": ["1.234.567", "1.000"],
    "day": ["03.04.2026", "13.04.2026"],
    "at": ["03.04.2026 13:05", "31.12.2026 00:30:09"],
    "ok": ["TRUE", "FALSE"],
}
AMERICAN = {
    "amount": ["1,234.5", "-0.25"],
    "count": ["1,234,567", "1,000"],
    "day": ["4/3/2026", "4/13/2026"],
    "at": ["4/3/2026 1:05 PM", "12/31/2026 12:30:09 AM"],
}
SWEDISH = {"amount": ["1\xa0234,5", "\u22120,25"], "count": ["1 234 567", "1\u202f000"]}
NAMED = {
    "day": ["3-Apr-2026", "April 13, 2026"],
    "at": ["Fri, 03 Apr 2026 13:05:00 GMT", "2026/12/31 1:30:09 +01:00"],
}

# Each is the file, and the options that it needs.
FILES = {
    "german": (csv(";", "\r\n", **GERMAN).encode("cp1252"), "--encoding", "windows-1252"),
    "german tabs": (csv("\t", "\r\n", **GERMAN).encode("utf-16"),),
    "american": (csv(",", "\r\n", **AMERICAN).encode("utf-8-sig"),),
    "swedish": (("sep=;\r" + csv(";", "\r", **SWEDISH)).encode(),),
    "swiss": (csv(";", amount=["1'234.5", "-0.25"]).encode(),),
    "month names": (csv("|", **NAMED).encode(),),
    "no byte-order mark": (csv().encode("utf-16-be"), "--encoding", "utf-16be"),
    "padded": (csv(", ", header=[f"{name} " for name in HEADER]).encode(),),
    "pasted header": (csv(header=[f"\ufeff{name}\xa0 " for name in HEADER]).encode("utf-8-sig"),),
    "trailing delimiters": (csv(";", ";\r\n").replace("ok;", "ok").encode(),),
    "title": (("Orders, April\n\n" + csv(";")).encode(),),
    "title and blank rows": (("Orders,,,,,,\n,,,,,,\n" + csv(",", ",\n,,,,,,\n")).encode(),),
    "comments": (("# From: shop\n# At: noon\n" + csv("\t")).encode(),),
    "skipped": (('a,b,c,d,e,f,g\r\n"\r\n' + csv()).encode(), "--skip-rows", 2),
    "short years": (csv(day=["3/4/26", "13/4/26"]).encode(), "--date-format", "%d/%m/%y"),
    "gzip": (gzip.compress(csv().encode()[:9]) + gzip.compress(csv().encode()[9:]),),
    "zstd": (zstd(jsonl().encode("utf-16")),),
    "json dates": (jsonl("\r", day=AMERICAN["day"], at=NAMED["at"]).encode("utf-8-sig"),),
    "json array": (json.dumps(objects(), indent=2).encode(),),
    "json in a code page": (jsonl("\r\n").encode("cp1252"), "--encoding", "cp1252"),
}
COMMANDS = {"append": ("append",), "sync": ("sync", "--key", "id")}


def load(folder, command, data, *options, schema=None, code=0):
    """Into a new table from a file, or into one of `schema` from standard input."""
    table = folder / f"{command}-{bool(schema)}"
    path = folder / "rows"
    path.write_bytes(data)
    if schema:
        silt("create", table, "--schema", schema)
    source = "-" if schema else path
    return table, silt(*COMMANDS[command], table, source, *options, stdin=data, code=code)


@pytest.mark.parametrize("name", FILES)
def test_the_table_is_that_of_the_clean_file(tmp_path, name):
    for command in COMMANDS:
        for schema in (None, SCHEMA):
            table, _ = load(tmp_path, command, *FILES[name], schema=schema)
            assert silt_table("scan", table).sort_by("id").equals(TABLE), (command, schema)


DAY = [date(2026, 4, 3)]
AMBIGUOUS = [
    # The fields, their type, part of the message, the option, and the values under it.
    ("03/04/2026", "date", '"03/04/2026" is ambiguous', ("--date-format", "dmy"), DAY),
    ("04.03.2026", "date", "day or the month", ("--date-format", "MM.dd.yyyy HH:mm"), DAY),
    ("3-Apr-26", "date", "year of four digits", ("--date-format", "dd-MMM-yy"), DAY),
    ("26/04/03", "date", "year of four digits", ("--date-format", "YY/MM/DD"), DAY),
    ("1,234", "long", '"1,234" is ambiguous', ("--decimal", "."), [1234]),
    ("1,234", "double", "the comma may group", ("--decimal", ","), [1.234]),
    ("1.000", "long", "the point may", ("--decimal", ","), [1000]),
    ("1.250", "double", "the point may", ("--decimal", "."), [1.25]),
]


@pytest.mark.parametrize(("field", "kind", "cause", "option", "values"), AMBIGUOUS)
def test_an_ambiguous_value_names_its_option(tmp_path, field, kind, cause, option, values):
    data = f"id;v\n0;\n1;{field}\n".encode()
    for command in COMMANDS:
        for schema in (None, f"id long, v {kind}"):
            table, done = load(tmp_path, command, data, schema=schema, code=1)
            message = done.stderr.decode()
            assert all(part in message for part in ('row 2, column "v"', cause, option[0]))
            assert len(list(table.glob("_delta_log/*.json"))) == bool(schema)
            silt(*COMMANDS[command], table, "-", *option, stdin=data)
            assert silt_table("scan", table).sort_by("id")["v"].to_pylist() == [None, *values]


def read(text, *options):
    return silt_table("convert", "-", *options, stdin=text.encode()).to_pydict()


def refusal(text, *options, code=1):
    return silt_error("convert", "-", *options, stdin=text.encode(), code=code)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("command", COMMANDS)
def test_one_late_value_settles_the_whole_column(tmp_path, command, threads):
    """Plain rows come first, so some are delivered before the first that needs a survey."""
    fields = ["2026-04-03;7"] * 30_000 + ["04/03/2026;1.500"] * 30_000 + ["04/13/2026;0,5"]
    data = "id;d;n\n" + "".join(f"{n};{rest}\n" for n, rest in enumerate(fields))
    for schema in (None, "id long, d date, n double"):
        table, _ = load(tmp_path, command, data.encode(), "--threads", threads, schema=schema)
        got = silt_table("scan", table).sort_by("id").to_pydict()
        assert got["id"] == list(range(len(fields)))
        assert got["d"] == DAY * 60_000 + [date(2026, 4, 13)]
        assert got["n"] == [7] * 30_000 + [1500] * 30_000 + [0.5]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("last", ["2,5\t1", "1\t2,5"], ids=["same column", "another"])
def test_a_late_decimal_comma_does_not_leave_earlier_numbers_misread(tmp_path, command, last):
    data = "id\ta\tb\n" + "".join(f"{n}\t1.500\t1\n" for n in range(40_000)) + f"-1\t{last}\n"
    schema = "id long, a double, b double"
    table, done = load(tmp_path, command, data.encode(), schema=schema, code=1)
    assert b'column "a"' in done.stderr
    assert b"--decimal" in done.stderr
    silt(*COMMANDS[command], table, "-", "--decimal", ",", stdin=data.encode())
    assert silt_rows("scan", table, "--where", "id = 0") == [{"id": 0, "a": 1500, "b": 1}]


def test_a_new_column_casts_doubt_on_a_typed_one():
    message = refusal("a\tb\n1.500\t1.000,5\n", "--schema", "a double")
    assert 'column "a": "1.500" is ambiguous' in message


def test_other_columns_clear_a_point_of_doubt_but_settle_nothing_else():
    assert read("a;b\n1.250;0.5\n") == {"a": [1.25], "b": [0.5]}
    assert read("a;b\n1.250;0.5\n", "--schema", "b double") == {"a": [1.25], "b": [0.5]}
    assert read("a,b\n1.250,x\n")["a"] == [1.25]
    assert "--decimal" in refusal("a;b\n1.250;0,5\n")
    assert "--date-format" in refusal("a,b\n03/04/2026,13/04/2026\n")


def test_each_file_shows_its_own_spelling(tmp_path):
    files = {"uk": "13/04/2026\n03/04/2026", "us": "4/13/2026\n4/3/2026", "open": "03/04/2026"}
    for name, days in files.items():
        (tmp_path / name).write_text(f"d\n{days}\n")
    assert "open: row 1" in silt_error("append", "t", "uk", "open", cwd=tmp_path)
    silt("append", "t", "uk", "us", cwd=tmp_path)
    days = silt_table("scan", tmp_path / "t")["d"].to_pylist()
    assert sorted(days) == DAY * 2 + [date(2026, 4, 13)] * 2


def test_the_roles_of_a_column_share_their_spelling(tmp_path):
    silt("sync", tmp_path, "-", stdin=b"old_pk_d,new_pk_d\n,2026-04-03\n")
    silt("sync", tmp_path, "-", stdin=b"old_pk_d,new_pk_d\n03/04/2026,13/04/2026\n")
    assert silt_rows("scan", tmp_path) == [{"d": date(2026, 4, 13)}]


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ("13/04/2026 04/13/2026", (), "some dates have the day first and others the month"),
        ("03/04/2026 04/13/2026", ("--date-format", "dmy"), 'row 2, column "v": "04/13/2026"'),
        ("03/04/2026", ("--date-format", "ymd"), "does not have the year first"),
        ("31/02/2026", ("--schema", "v date"), '"31/02/2026" is not a valid date'),
        ("1.5 2,5", ("--schema", "v double"), "both decimal points and decimal commas"),
        ("1.5", ("--schema", "v double", "--decimal", ","), "the decimal mark is a comma"),
        ("1,5", ("--schema", "v long"), '"1,5" cannot be kept exactly'),
        ("1,23,4", ("--schema", "v long"), '"1,23,4" is not a valid long'),
        ("1,5 2,25", (), "or text; choose with --decimal , or make the column a string"),
    ],
)
def test_contradictions_are_refused(fields, options, message):
    assert message in refusal("id|v\n" + "".join(f"0|{f}\n" for f in fields.split()), *options)


@pytest.mark.parametrize(
    "fields",
    [
        "192.168.100.200_10.100.200.150",
        "555 123 456_600 100 200",
        "101,202,303",
        "1,2,3_4,5",
        "1.5_2,5",
        "1.2.10_10.04.12",
        "2024.1.2",
        "007,5",
        "+1 234",
        "03/04/2026_soon",
        "1,234_many",
        "May_June",
        "$5_5%_(5)",
    ],
)
def test_codes_and_lists_stay_as_written(fields):
    values = fields.split("_")
    assert read("id;v\n" + "".join(f"0;{value}\n" for value in values))["v"] == values


@pytest.mark.parametrize("command", COMMANDS)
def test_a_string_column_keeps_what_looks_like_a_number_or_a_date(tmp_path, command):
    data = b"id;a;b;c\n1;03/04/2026;1.234,50;1,234\n"
    want = [{"id": 1, "a": "03/04/2026", "b": "1.234,50", "c": "1,234"}]
    schema = "id long, a string, b string, c string"
    assert silt_rows("scan", load(tmp_path, command, data, schema=schema)[0]) == want
    assert silt_rows("scan", load(tmp_path, command, data, "--schema", schema)[0]) == want


def test_strings_in_events_are_not_respelt(tmp_path):
    event = {"op": "c", "source": {}, "before": None, "after": {"id": 1, "s": "13/04/2026"}}
    silt("sync", tmp_path, "-", "--key", "id", stdin=json.dumps(event).encode())
    assert silt_rows("scan", tmp_path) == [event["after"]]


def test_json_numbers_are_never_respelt_but_nested_strings_are():
    text = '{"n":1.500,"s":{"d":["03/04/2026","13/04/2026"]}}\n{"n":"1.500"}\n'
    days = {"d": [*DAY, date(2026, 4, 13)]}
    for schema in ("n double", "n double, s struct<d: array<date>>"):
        got = read(text, "--decimal", ",", "--schema", schema)
        assert got == {"n": [1.5, 1500], "s": [days, None]}


def test_compact_dates_need_a_type_and_a_format():
    options = ("--date-format", "yyyyMMdd", "--schema", "d date")
    assert read("id,d\n20260403,20260403\n", *options) == {"id": [20260403], "d": DAY}


def test_random_values_in_each_locale():
    rng = random.Random(9)
    numbers = [round(rng.uniform(-9, 9) * 10 ** rng.randrange(9), 3) for _ in range(2000)]
    first = datetime(1900, 1, 1, tzinfo=timezone.utc).timestamp()
    times = [datetime.fromtimestamp(first + rng.randrange(2**32), timezone.utc) for _ in numbers]
    for marks, pattern in [
        (",.", "%m/%d/%Y %I:%M:%S %p"),
        (".,", "%d.%m.%Y, %H:%M:%S,000"),
        (" ,", "%A %d %B %Y %H:%M:%S"),
    ]:
        spelt = [f"{number:,.3f}".translate(str.maketrans(",.", marks)) for number in numbers]
        lines = [f"{n};{time:{pattern}}\n" for n, time in zip(spelt, times, strict=True)]
        assert read("n;t\n" + "".join(lines)) == {"n": numbers, "t": times}


@pytest.mark.parametrize("command", COMMANDS)
def test_words_for_null(tmp_path, command):
    data = b'id,n,s\n1,NA,NA\n2," - ","NA"\n3,5,-x\n'
    want = {"id": [1, 2, 3], "n": [None, None, 5], "s": [None, "NA", "-x"]}
    table, done = load(tmp_path, command, data, schema="id long, n long, s string", code=1)
    assert b'row 1, column "n": "NA" is not a valid long; if it' in done.stderr
    silt(*COMMANDS[command], table, "-", "--null", "NA", "--null", "-", stdin=data)
    new, _ = load(tmp_path, command, data, "--null", "NA", "--null", "-")
    for loaded in (table, new):
        assert silt_table("scan", loaded).sort_by("id").to_pydict() == want


def test_a_word_for_null_is_pointed_out_and_kept():
    done = silt("convert", "-", stdin=b"country,n\nNA,n/a\nDE,5\n")
    assert done.stdout == b"country,n\nNA,n/a\nDE,5\n"
    assert (
        done.stderr.count(b"--null") == done.stderr.count(b'"n" is read as string, not long') == 1
    )
    text = '{"d":"-","s":"-"}\n{"d":"2026-04-03","s":"x"}\n'
    assert read(text, "--null", "-") == {"d": [None, *DAY], "s": ["-", "x"]}


def test_what_is_skipped_is_told():
    done = silt("convert", "-", stdin=b"Sales;\n;\na;b\n1;2\n;\n;\n")
    assert done.stdout == b"a,b\n1,2\n"
    assert done.stderr.count(b"line 3 is taken as the header") == 1
    assert done.stderr.count(b"--keep-empty-rows") == 1


def test_a_row_of_delimiters_is_blank_at_the_end_or_from_a_spreadsheet():
    text = 'a,b\n,\n"",\n' + ",\n" * 5000
    assert read(text)["a"] == [None, ""]
    assert read(text.replace("\n", "\r\n"))["a"] == [""]
    assert read(text.replace(",", ";"), "--keep-empty-rows")["a"] == [None, ""] + [None] * 5000


def test_totals_are_pointed_out_and_kept():
    done = silt("convert", "-", stdin=b'a,b\nx,1\n"TOTAL:",1\n,\n')
    assert done.stdout == b"a,b\nx,1\nTOTAL:,1\n"
    assert b'the last row starts with "TOTAL"' in done.stderr
    assert silt("convert", "-", stdin=b"a,b\nTotal,1\nTotal recall,2\n").stderr == b""


def test_json_below_a_comment():
    text = '// made by hand\n{"a":1,"b":2}\n'
    assert "looks like JSON" in refusal(text)
    assert read(text, "--skip-rows", 1) == {"a": [1], "b": [2]}


@pytest.mark.parametrize("command", COMMANDS)
def test_times_that_start_as_iso_8601_does(tmp_path, command):
    times = ["01:05:09 PM UTC", "13:05:09,0Z", "13:05:09.0 GMT", "1:05:09 pm", "13:05:09 +00:00"]
    data = "id;t\n" + "".join(f"{n};2026-04-03 {time}\n" for n, time in enumerate(times))
    table, _ = load(tmp_path, command, data.encode(), schema="id long, t timestamp")
    want = datetime(2026, 4, 3, 13, 5, 9, tzinfo=timezone.utc)
    assert silt_table("scan", table)["t"].to_pylist() == [want] * len(times)


def test_a_title_needs_a_sign():
    assert "--skip-rows" in refusal("name\nDoe, Jane\nRoe, John\n")
    assert "--skip-rows" in refusal("a,b\nx,y,z\n1,2,3\n")
    text = "tags\na;b\nc;d\n"
    assert "--skip-rows 1 or --skip-rows 0" in refusal(text)
    assert read(text, "--skip-rows", 0) == {"tags": ["a;b", "c;d"]}
    assert read(text, "--skip-rows", 1) == {"a": ["c"], "b": ["d"]}
    assert read("#id,v\n1,2\n") == {"#id": [1], "v": [2]}
    written = silt("convert", "-", "--skip-rows", 0, stdin=text.encode()).stdout
    assert read(written.decode()) == {"tags": ["a;b", "c;d"]}


@pytest.mark.parametrize("title", ["Sales, April\r\n\r\n", "Account,123\n\n", "# made, today\n"])
def test_a_title_as_wide_as_the_rows_is_not_taken_for_their_header(title):
    lines = title.count("\n")
    assert f"--skip-rows {lines} or --skip-rows 0" in refusal(title + "id,name\n1,a\n")
    assert read(title + "id,name\n1,a\n", "--skip-rows", lines) == {"id": [1], "name": ["a"]}
    assert read(title + "id;name\n1;a\n") == {"id": [1], "name": ["a"]}


def test_blank_lines_alone_make_no_title():
    assert read("a,b\n\nx,y\n\nx,2\n") == {"a": ["x", "x"], "b": ["y", "2"]}
    assert read("a,b\n\nx,1\nx,2\n")["b"] == [1, 2]
    assert read("a,b\n,\nx,y\nx,2\n")["b"] == [None, "y", "2"]


def test_a_header_like_a_comment_is_read_back():
    written = silt("convert", "-", "--skip-rows", 0, stdin=b"# a,b\nx,y\nx,2\n").stdout
    assert read(written.decode()) == {"# a": ["x", "x"], "b": ["y", "2"]}


def test_a_trailing_delimiter_that_the_header_lacks_has_to_be_a_habit():
    done = silt("convert", "-", stdin=b"a,b\n1,x,\n2,,\n")
    assert done.stdout == b"a,b\n1,x\n2,\n" and b"the header lacks" in done.stderr
    assert "3 fields" in refusal("a,b\nDoe, Jane,\n")
    assert "3 fields" in refusal("a,b\nDoe, Jane,\nRoe,x\n")
    assert "row 10: column 3 has a value" in refusal("a,b\n" + "1,2,\n" * 9 + "1,2,3\n")


def test_joined_files_are_pointed_out_and_kept():
    part = '"id",n\r\n1,a\r\n'.encode("utf-8-sig")
    done = silt("convert", "-", stdin=part * 3)
    assert done.stdout.count(b"\n") == 6 and done.stderr.count(b"repeats the header") == 1
    assert silt("convert", "-", stdin=b"key,value\nx,value\n").stderr == b""


def test_a_delete_is_not_lost_to_a_no_break_space(tmp_path):
    table, _ = load(tmp_path, "sync", b"id,n\n1,a\n2,b\n")
    silt("sync", table, "-", "--key", "id", stdin="id,n,_change_type\xa0\n1,a,delete\n".encode())
    assert silt_rows("scan", table) == [{"id": 2, "n": "b"}]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_no_break_space_stays_where_it_tells_columns_apart(tmp_path, command):
    data = "id,a\xa0,b\xa0\n1,2,3\n".encode()
    table, _ = load(tmp_path, command, data, schema="id long, `a\xa0` long, b long")
    assert silt_rows("scan", table) == [{"id": 1, "a\xa0": 2, "b": 3}]
    assert read("a,a\xa0\n1,2\n") == {"a": [1], "a\xa0": [2]}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("text", ["id\tn\n12.000\t1\n", "id\n12.000\n"])
def test_thousands_are_not_read_as_zero_decimals(tmp_path, command, text):
    table, done = load(tmp_path, command, text.encode(), schema="id long, n double", code=1)
    assert b"--decimal" in done.stderr
    silt(*COMMANDS[command], table, "-", "--decimal", ",", stdin=text.encode())
    for settled in ("id,n\n13.000,1\n", "id\tn\n14.000\t1.5\n", "id\n15.000\n16.0\n"):
        silt(*COMMANDS[command], table, "-", stdin=settled.encode())
    assert sorted(silt_table("scan", table)["id"].to_pylist()) == [13, 14, 15, 16, 12000]


def test_one_column_of_decimal_commas_names_its_way_out():
    assert "--delimiter ';'" in refusal("price\n1,5\n", "--decimal", ",")
    assert read("price\n1,5\n", "--delimiter", ";") == {"price": [1.5]}


def test_a_key_that_may_be_a_code_is_pointed_out(tmp_path):
    data = b"id,n\n1.10,a\n1.1,b\n"
    line = ("-", "--key", "id")
    assert b"1.10 and 1.1" in silt("sync", tmp_path / "a", *line, stdin=data).stderr
    assert not silt("sync", tmp_path / "a", *line, stdin=data).stderr
    assert not silt("sync", tmp_path / "b", *line, "--schema=id double", stdin=data).stderr


def test_a_padded_member_is_pointed_out(tmp_path):
    table, _ = load(tmp_path, "sync", b"id,qty\n1,1\n")
    done = silt("sync", table, "-", "--key", "id", stdin=b'{"id":1,"qty ":5}')
    assert b'did you mean "qty"?' in done.stderr


def test_a_zstd_window_past_the_limit_is_named():
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(28 - 10) << 3]) + b"\x01\x00\x00"
    assert "more than 128 MiB" in silt_error("convert", "-", stdin=frame)


def test_a_space_belongs_to_the_delimiter_only_if_it_always_follows():
    assert read("a, b\nx,  y\n") == {"a": ["x"], "b": [" y"]}
    assert read('a, b, c\nx,"y", z\n') == {"a": ["x"], "b": ["y"], "c": ["z"]}
    assert read('"a","b"\nx, y\n')["b"] == [" y"]
    assert read("a, b\nx, y\nx,y\n")["b"] == [" y", "y"]
    assert read("a, b\nx, y\n", "--delimiter", ",")["b"] == [" y"]


def test_the_table_has_the_last_word_on_types(tmp_path):
    table, _ = load(tmp_path, "sync", b"id,Zip,n\n1,7,7\n", "--schema", "ZIP string, n short")
    silt("sync", table, "-", "--key", "id", "--schema", "n date, m byte", stdin=b"id,n,m\n2,8,9\n")
    got = silt_table("scan", table)
    assert got.schema.types == [pa.int64(), pa.string(), pa.int16(), pa.int8()]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--encoding", "klingon"), 2, 'no encoding "klingon"'),
        (("--encoding", "ascii//IGNORE"), 2, "not the name of an encoding"),
        (("--encoding", "ascii"), 1, "byte 2 is not valid ascii"),
        (("--date-format", "yyyy-dd-MM"), 2, "none of dmy, mdy and ymd"),
        (("--date-format", "%"), 2, "none of dmy, mdy and ymd"),
        (("--decimal", ";"), 2, "a point or a comma"),
        (("--skip-rows", 2), 1, "nothing is left"),
        (("--schema", "b string"), 1, 'the column "b", which the input lacks'),
        (("--schema", "a string not null"), 2, "types alone"),
    ],
)
def test_wrong_options(options, code, message):
    assert message in refusal("a\né\n", *options, code=code)


@pytest.mark.parametrize("data", [b"a\ncaf\xe9\n", b'{"a":"caf\xe9"}', b'{\0"\0'])
def test_an_encoding_is_never_guessed(data):
    assert "--encoding" in silt_error("convert", "-", stdin=data)


def test_a_code_page_that_grows_threefold():
    text = "a\n" + ("€" * 99 + "\n") * 9000
    done = silt("convert", "-", "--encoding", "cp1252", stdin=text.encode("cp1252"))
    assert done.stdout == text.encode()


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_files(tmp_path, compress):
    text = b"a\n" + b"".join(b"x%x\n" % (n * 2654435761 % 2**32) for n in range(100_000))
    packed = compress(text)
    assert silt("convert", "-", stdin=packed + compress(b"y\n" * 2**19)).stdout.startswith(text)
    assert "ends early" in silt_error("convert", "-", stdin=packed[:-3])
    assert "standard input: the " in silt_error("convert", "-", stdin=packed + b"junk" * 9)
    assert "compressed twice" in silt_error("convert", "-", stdin=compress(packed))
    pq.write_table(TABLE, tmp_path / "rows")
    parquet = compress((tmp_path / "rows").read_bytes())
    assert silt_table("convert", "-", stdin=parquet).equals(TABLE)
    assert "of its own" in silt_error("convert", "-", "--schema", "id int", stdin=parquet, code=2)
