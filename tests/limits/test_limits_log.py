"""Logs with long lines, long lists and huge numbers, and the expressions that they hold."""

import pyarrow as pa
import pytest

from support.capped import MIB, refusal, rows, run, write_with_hole
from support.handmade import Table, features, millis, source, with_vector, write_lines

CONSTRAINTS = {"minReaderVersion": 1, "minWriterVersion": 3}


def ids(table, *args):
    return sorted(rows("scan", table, *args)["id"].to_pylist())


def test_a_long_action_among_short_ones(tmp_path):
    table = Table(tmp_path)
    first, long, last = (table.add(f"{n}.parquet", {"id": [n]}) for n in range(3))
    long["add"]["tags"] = {"remark": "x" * 20 * MIB}
    table.commit(first, long, last)
    assert ids(table) == [0, 1, 2]


def test_a_commit_whose_line_has_no_end(tmp_path):
    table = Table(tmp_path)
    write_with_hole(table.entry(1), b'{"add":{"path":"', 2**36)
    message = refusal("append", table, source(tmp_path, {"id": [1]}), seconds=10)
    assert f"{table.entry(1)}: near byte" in message
    assert "an action is longer than 1024 MiB" in message
    assert table.version() == 1


def test_a_checkpoint_whose_line_is_too_long(tmp_path):
    table = Table(tmp_path)
    path = table.log / f"{0:020}.checkpoint.{table.id}.json"
    write_with_hole(path, b'{}\n{"add":', 2**30 - 6, b"\n{}\n")
    message = refusal("info", table, seconds=10)
    assert f"{path}: line 2: an action is longer than 1024 MiB" in message


def test_a_log_line_that_nests_without_end(tmp_path):
    table = Table(tmp_path)
    table.entry(1).write_text('{"add":{"tags":' + "[" * MIB + "]" * MIB + "}}")
    assert "line 1: JSON is nested too deeply: more than 1000 levels" in refusal("scan", table)


def test_numbers_in_names_and_hints_size_nothing(tmp_path):
    table = Table(tmp_path)
    adds = table.grow(1)
    far = 10**17
    table.checkpoint(far, table.head + adds)
    table.checkpoint(far + 1, table.head, part=(1, 9_999_999_999))
    write_lines(table.entry(far + 1), [{"commitInfo": {"timestamp": millis()}}])
    write_lines(table.log / "_last_checkpoint", [{"version": far + 1, "parts": 9_999_999_999}])
    run("append", table, source(tmp_path, {"id": [2]}))
    for command in "history", "checkpoint", "vacuum", "verify":
        run(command, table)
    assert ids(table) == [1, 2]


def test_a_gap_of_any_width_is_named(tmp_path):
    table = Table(tmp_path)
    write_lines(table.entry(10**17), table.head)
    assert f"needs _delta_log/{1:020}.json, which is missing" in refusal("scan", table)


def test_numbers_in_actions_and_properties_size_nothing(tmp_path):
    most = 2**63 - 1
    keys = ("checkpointInterval", "dataSkippingNumIndexedCols", "targetFileSize")
    table = Table(tmp_path, config={f"delta.{key}": str(most) for key in keys})
    adds = [table.add(f"{n}.parquet", {"id": [n]}, stats={"numRecords": most}) for n in (1, 2)]
    table.commit(*adds)
    run("sync", table, source(tmp_path, {"id": [2, 3]}), "--key", "id")
    for command in "info", "checkpoint", "optimize":
        run(command, table)
    assert ids(table) == [1, 2, 3]


@pytest.mark.parametrize(
    ("claim", "cause"),
    [({"sizeInBytes": 2**31 - 1}, "deletion_vector_"), ({"cardinality": 2**62}, "names 1 rows")],
)
def test_a_deletion_vector_that_claims_too_much(tmp_path, claim, cause):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    add, _ = table.masked(table.add("a.parquet", {"id": [1, 2]}), [0])
    table.commit(with_vector(add, **{**add["add"]["deletionVector"], **claim}))
    assert cause in refusal("scan", table)


def test_tens_of_thousands_of_properties(tmp_path):
    table = Table(tmp_path, config={f"owner.of.column.{n}": "me" for n in range(50_000)})
    run("append", table, source(tmp_path, {"id": [1]}))
    assert ids(table) == [1]


def test_an_in_list_of_a_hundred_thousand_values(tmp_path):
    """As a constraint, for Linux allows an argument only 128 KiB."""
    listed = list(range(0, 200_000, 2))
    config = {"delta.constraints.even": f"id IN ({', '.join(map(str, listed))})"}
    table = Table(tmp_path, config=config, protocol=CONSTRAINTS)
    run("append", table, source(tmp_path, {"id": listed}))
    assert '"even"' in refusal("append", table, source(tmp_path, {"id": [4, 5]}))
    assert ids(table) == listed


@pytest.fixture
def numbers(tmp_path):
    table = Table(tmp_path)
    table.commit(table.add("a.parquet", {"id": range(100)}))
    return table


def test_chains_of_thousands_of_operands(numbers):
    ranges = " OR ".join(f"id>{4 * n} AND id<{4 * n + 2}" for n in range(4_000))
    assert ids(numbers, "--where", ranges) == list(range(1, 100, 4))
    others = " AND ".join(f"id<>{2 * n}" for n in range(8_000))
    assert ids(numbers, "--where", others) == list(range(1, 100, 2))


NESTINGS = {
    "brackets": lambda depth: "(" * depth + "id = 1" + ")" * depth,
    "calls": lambda depth: "abs(" * depth + "id" + ")" * depth + " = 1",
    "negations": lambda depth: "NOT " * depth + "id = 1",
    "sum": lambda depth: "id" + " + 0" * depth + " = 1",
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_the_depth_of_an_expression(numbers, kind):
    assert ids(numbers, "--where", NESTINGS[kind](254)) == [1]
    for depth in 257, 10_000:
        message = refusal("delete", numbers, "--where", NESTINGS[kind](depth), code=2)
        assert "nested more than 256 levels deep" in message
    assert numbers.version() == 1


def test_an_expression_that_doubles_at_each_level(numbers):
    doubling = "nullif(" * 40 + "id" + ", 1)" * 40 + " = 2"
    assert "more than 4194304 parts" in refusal("scan", numbers, "--where", doubling, code=2)


def test_an_expression_that_makes_too_much_text(numbers):
    message = refusal("scan", numbers, "--where", "length(repeat('ab', 2000000000)) = id", code=4)
    assert "more than 1024 MiB of text" in message


@pytest.mark.parametrize("start", ["%a" * 1_000, "%" + "a" * 100_000], ids=["many", "long"])
def test_like_does_not_go_over_a_text_again_and_again(tmp_path, start):
    table = Table(tmp_path, {"text": pa.string()})
    texts = ["a" * 8 * MIB, "a" * 8 * MIB + "b!"]
    table.commit(table.add("a.parquet", {"id": [1, 2], "text": texts}))
    assert ids(table, "--columns", "id", "--where", f"text LIKE '{start}b%'") == [2]
