"""The command line: help, the ways to write options, and wrong usage."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.command import ROOT, silt, silt_error, silt_report, silt_rows, silt_table
from support.tables import jsonl

SERVICES = ["serve", "replicate"]
COMMANDS = ["sync", *SERVICES, "append", "overwrite", "delete", "commit", "create", "alter"]
COMMANDS += ["scan", "changes", "info", "files", "history", "log"]
COMMANDS += ["verify", "optimize", "vacuum", "restore", "checkpoint", "convert"]


def help_page(*words):
    done = silt(*words)
    assert done.stderr == b""
    return done.stdout.decode()


def test_version_is_that_of_the_header():
    header = (ROOT / "include/silt/silt.h").read_text()
    [version] = re.findall(r'#define SILT_VERSION "(.*)"', header)
    assert help_page("--version") == f"silt {version}\n"


def test_overview_lists_every_command():
    page = help_page("--help")
    assert re.findall(r"^  (\w+)  +[A-Z]", page, re.MULTILINE) == COMMANDS
    assert page == help_page("help") == help_page("-h") == silt_error(code=2)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_page(command):
    page = help_page(command, "--help")
    assert page == help_page("help", command) == help_page(command, "--wrong", "x", "-h")
    assert f"Usage: silt {command} " in page
    assert max(map(len, page.splitlines())) <= 80

    reference = (ROOT / "docs/cli.md").read_text()
    for word in [f"silt {command}", *re.findall(r"^  (--[a-z-]+)", page, re.MULTILINE)]:
        assert word in reference


# Those of the services, which do not end by themselves, are run in tests/service.
@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in SERVICES])
def test_examples_in_the_help_work(orders, command):
    shutil.rmtree(orders)
    silt("append", orders, "orders.csv", "--set", "delta.enableChangeDataFeed=true")
    Path("first.csv").write_text("id,status\n7,placed\n")
    Path("moves.jsonl").write_bytes(jsonl({"old_pk_id": 1, "new_pk_id": 9}))
    silt("convert", "orders.csv", "--output", "more.parquet")
    silt("convert", "orders.csv", "--output", "orders/loaded.parquet")
    examples = help_page("help", command).split("Examples:\n")[1].splitlines()
    assert examples
    for example in examples:
        assert example.startswith(f"  silt {command} ")
        piped = b""
        for stage in example.split(" | "):
            program, *args = shlex.split(stage)
            assert program == "silt"
            piped = silt(*args, stdin=piped).stdout


WRONG = {
    "snyc t f": 'unknown command "snyc"; did you mean sync?',
    "hist t": "did you mean history?",
    "frobnicate": 'unknown command "frobnicate"; see `silt --help`',
    "merge t f": "did you mean sync?",
    "compact t": "did you mean optimize?",
    "scan t --filter x": "unknown option --filter; did you mean --where?",
    "convert f -o g": "did you mean --output?",
    "info t -n 1": "info has no option -n",
    "scan t --where a = 1": '"="; if it is part of the value of --where, put all that in quotes',
    "restore t 0": '"0"; usage: silt restore TABLE --version N',
    "help sacn": "did you mean scan?",
    "--threads 2": "a command is missing",
    "--thread 2 scan t": "unknown option --thread; did you mean --threads?",
    "scan t --colums=a": "unknown option --colums; did you mean --columns?",
    "scan t -limit 1": "did you mean --limit?",
    "scan t --key id": "scan has no option --key",
    "scan t -x": "scan has no option -x",
    "scan": "TABLE is missing",
    "scan ''": "an empty argument",
    "scan t u": 'unexpected argument "u"',
    "convert": "FILE is missing",
    "convert f g": 'unexpected argument "g"; usage: silt convert FILE [--output FILE]',
    "append t": "FILE is missing; usage: silt append TABLE FILE...",
    "append - f": "cannot be the table",
    "append t - -": "can be read only once",
    "create t": "create needs --schema",
    "delete t": "delete needs --where",
    "restore t": "restore needs --version or --timestamp",
    "commit t": "commit needs --add, --remove or --app-id",
    "commit t --add=": "--add cannot be empty",
    "alter t --commit-timeout 1": "alter needs a change",
    "alter t --rename-column a": "--rename-column takes OLD=NEW",
    "append t f --cluster-by a --partition-by b": "not both",
    "log t": "log needs --from",
    "log t --from 0 --format csv": "--format takes",
    "changes t": "changes needs --from or --from-timestamp",
    "changes t --from -1": "--from takes a whole number",
    "changes t --from 0 --from-timestamp 2025-01-01": "not both",
    "changes t --from 0 --to 1 --to-timestamp 2025-01-01": "not both",
    "changes t --from 0 --follow --format parquet": "--follow never ends",
    "changes t --from 0 --follow --output rows.csv": "--follow never ends",
    "serve": "serve needs --root",
    "serve t --root r": 'unexpected argument "t"; usage: silt serve --root ROOT',
    "serve --root r --format json": "serve has no option --format",
    "serve --root r --tls-cert c": "--tls-cert needs --tls-key",
    "serve --root r --max-lag -1": "--max-lag takes a number of seconds",
    "serve --root r --idle-timeout 0": "--idle-timeout takes a number of seconds above 0",
    "serve --root r --max-connections 0": "--max-connections takes a whole number from 1",
    "serve --root r --log-format xml": "--log-format takes text (the default) or json",
    "serve --root r --log-level loud": "--log-level takes debug, info",
    "replicate --root r --publication p": "POSTGRES_URL is missing",
    "replicate u --root r": "replicate needs --publication",
    "replicate u --publication p": "replicate needs --root",
    "replicate u v": "unexpected argument after POSTGRES_URL",
    "scan t --limit": "--limit needs a value",
    "sync t f --key --format json": "--key needs a value",
    "info t --totals=yes": "--totals takes no value",
    "scan t --limit 1 --limit 2": "--limit is given twice",
    "scan t --limit -1": "--limit takes a whole number",
    "scan t --limit 1x": "--limit takes a whole number",
    "scan t --limit ' 1'": "--limit takes a whole number",
    "scan t --limit=": "--limit takes a whole number",
    "scan t --version -1": "--version takes a whole number",
    f"scan t --version {2**63}": "--version takes a whole number",
    "scan t --threads 0": "--threads takes a whole number from 1",
    "scan t --timestamp yesterday": "--timestamp takes a time",
    "scan t --version 1 --timestamp 2025-01-01": "give --version or --timestamp, not both",
    "sync t f --origin o": "--origin needs --sequence",
    "sync t f --sequence 1": "--sequence needs --origin",
    "sync t f --origin= --sequence 1": "--origin cannot be empty",
    "sync t f --origin o --sequence -1": "--sequence takes a whole number",
    f"sync t f --origin o --sequence {2**64}": "--sequence takes a whole number",
    "append t f --app-id a": "--app-id needs --app-version",
    "append t f --app-version 1": "--app-version needs --app-id",
    "append t f --set a": "--set takes KEY=VALUE",
    "append t f --set =b": "--set takes KEY=VALUE",
    "append t f --set a=1 --set a=2": "--set is given twice for a",
    "append t f --delimiter ab": "--delimiter takes one ASCII character",
    "optimize t --sort-by a --zorder-by b": "give --sort-by or --zorder-by, not both",
    "optimize t --target-size 0": "--target-size takes a size",
    "optimize t --target-size 12x": "--target-size takes a size",
    "optimize t --max-memory 9000000TiB": "--max-memory takes a size",
    "vacuum t --retain-hours -1": "--retain-hours takes a number of hours",
    "vacuum t --retain-hours 1e3": "--retain-hours takes a number of hours",
    "scan t --columns a,,b": "--columns takes column names",
    "scan t --columns a,": "--columns takes column names",
    "scan t --columns '`a'": "--columns takes column names",
    "scan t --columns '`a`b'": "--columns takes column names",
    "scan t --format json": "--format takes table, csv, jsonl, arrow or parquet",
    "info t --format csv": "--format takes text or json",
    "scan t --output rows.xlsx": "rows.xlsx: the extension names no format",
    "append t f --output report.csv": "report.csv: the extension names no format",
}


@pytest.mark.parametrize("line", WRONG)
def test_wrong_usage(line):
    done = silt(*shlex.split(line), code=2)
    [message] = done.stderr.decode().splitlines()
    assert message.startswith("silt: ")
    assert WRONG[line] in message
    assert done.stdout == b""
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:sesame@127.0.0.1/shop",
        "postgresql://me:open@/:sesame@127.0.0.1/shop",
        f"postgresql://me:{'sesame' * 500}@127.0.0.1/shop",
        "postgresql://127.0.0.1/shop?user=me&password=sesame",
        "host=127.0.0.1 password = 'open sesame'",
        "me:sesame@127.0.0.1",
    ],
    ids=range(6),
)
def test_wrong_usage_does_not_repeat_a_password(url):
    for line in [[url], ["serve", url], ["replicate", url, url], ["replicate", "--max-lag", url]]:
        assert "sesame" not in silt_error(*line, code=2)
    assert "sesame" not in silt_error("replicate", "password='open", "sesame'", code=2)


def test_options_stand_anywhere(orders):
    lines = [
        ("scan", orders, "--limit", 2, "--columns", "id"),
        ("scan", "--limit=2", "--columns=id", orders),
        ("--limit", 2, "--threads", 1, "scan", "--columns", "id", "--", orders),
    ]
    assert [silt(*line).stdout for line in lines] == [b"id\n1\n2\n"] * 3


def test_operands_after_two_dashes_may_look_like_options():
    Path("--help").write_text("id\n1\n")
    silt("append", "--", "-t", "--help")
    assert silt_rows("scan", "./-t") == [{"id": 1}]


def test_lists_of_names():
    silt("append", "t", "-", stdin=jsonl({"a,b": 1, "c`d": 2, "two words": 3, "e": 4}))
    table = silt_table("scan", "t", "--columns", " two words , `c``d`,`a,b` ", "--columns", "E")
    assert table.column_names == ["two words", "c`d", "a,b", "e"]


def test_a_property_may_hold_equals_signs_or_nothing():
    silt("create", "t", "--schema", "id long", "--set", "a=b=c", "--set=d=")
    assert silt_report("info", "t")["configuration"] == {"a": "b=c", "d": ""}


@pytest.mark.parametrize(("option", "mark"), [("tab", "\t"), ("\\t", "\t"), (":", ":")])
def test_delimiter(option, mark):
    text = f"a,b{mark}c\nx,y{mark}3\n".encode()
    assert silt_rows("convert", "-", "--delimiter", option, stdin=text) == [{"a,b": "x,y", "c": 3}]
