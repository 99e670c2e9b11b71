"""The table of limits in docs/reliability.md gives the figures that the code has."""

import re

import pytest

from support.command import ROOT

HEADER = "src/base/limits.h"

# How each row begins, and its figures: a constant in braces, with the unit that it is shown in.
ROWS = {
    "Nesting of types": "{LIMIT_TYPE_DEPTH} levels",
    "Columns, or fields": "{LIMIT_COLUMNS}",
    "Elements of arrays": "{LIMIT_ROW_ELEMENTS}",
    "A Parquet or Arrow footer": "{LIMIT_METADATA_MIB} MiB",
    "Rows of a Parquet file": "{LIMIT_FILE_ROWS}",
    "Rows of an Arrow batch": "{LIMIT_BATCH_ROWS}",
    "A compressed Arrow batch": "{LIMIT_UNPACKED_BATCH_MIB} MiB or {LIMIT_UNPACKED_RATIO} times",
    "A gzip or zstd file": "{LIMIT_UNPACKED_FILE_MIB} MiB or {LIMIT_UNPACKED_RATIO} times",
    "A record of CSV": "{LIMIT_RECORD_MIB} MiB",
    "Columns and nested fields of text": "{LIMIT_TEXT_COLUMNS}",
    "Nesting that is inferred": "{LIMIT_INFERRED_DEPTH} levels",
    "Nesting of a Debezium schema": "{LIMIT_EVENT_DEPTH} levels",
    "Nesting of JSON": "{LIMIT_JSON_DEPTH} levels",
    "Nesting within a variant": "{LIMIT_VARIANT_DEPTH} levels",
    "An action in the log": "{LIMIT_LOG_LINE_MIB} MiB",
    "Nesting of an expression": "{LIMIT_EXPR_DEPTH} levels",
    "Parts of an expression": "{LIMIT_EXPR_PARTS}",
    "Text that an expression": "{LIMIT_EXPR_TEXT_MIB} MiB",
    "A Flight message": "{DEFAULT_MAX_MESSAGE_SIZE_MIB} MiB",
    "A Flight descriptor": "{MAX_DESCRIPTOR_SIZE_MIB} MiB",
    "A Flight origin": "{MAX_ORIGIN_SIZE} bytes",
    "A Flight call's headers": "{MAX_HEADER_LIST_SIZE} bytes",
    "Origins and open calls": "{MAX_ORIGINS} and {MAX_CALLS}",
    "Flight connections": "{DEFAULT_MAX_CONNECTIONS}",
    "Columns in a PostgreSQL message": "{MOST_COLUMNS}",
}

DEFINITION = re.compile(r"^#define (\w+) \(?(\d+)( << 20\))?$", re.MULTILINE)


def constants(*patterns):
    """One that is written as (N << 20) has _MIB added to its name."""
    texts = [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]
    found = [match for text in texts for match in DEFINITION.findall(text)]
    return {name + "_MIB" * bool(shift): f"{int(number):,}" for name, number, shift in found}


@pytest.fixture(scope="module")
def table():
    section = (ROOT / "docs/reliability.md").read_text().split("\n## Limits\n")[1].split("\n#")[0]
    return [line.split(" | ") for line in section.splitlines() if line.startswith("| ")]


def test_each_row_has_the_figures_of_the_code(table):
    values = constants(HEADER, "apps/flight/*.[ch]", "apps/postgres/pgoutput.h")
    for start, figures in ROWS.items():
        (limit,) = [row[1] for row in table if row[0].startswith(f"| {start}")]
        assert re.match(rf"{figures.format(**values)}(?!,?\d)", limit), start


def test_each_constant_of_the_header_has_a_row():
    defined = re.findall(r"^#define (LIMIT_\w+)", (ROOT / HEADER).read_text(), re.MULTILINE)
    assert set(defined) == set(re.findall(r"LIMIT_\w+", "".join(ROWS.values())))
