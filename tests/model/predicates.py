"""Random predicates, each as SQL and as a function of a row that gives True, False or None."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from model.fields import quoted, shown, to_text, walk
from model.state import TAG

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Predicate(NamedTuple):
    sql: str
    test: Callable[[dict], bool | None]


def value_at(path, row):
    for field in path:
        row = None if row is None else row.get(field.id)
    return shown(path[-1], row)


def rank(value):
    """NaN is the largest number, and equals itself."""
    return (1, 0) if isinstance(value, float) and math.isnan(value) else (0, value)


def literal(field, value):
    if field.type == "binary":
        return f"X'{value.hex()}'"
    text = to_text(value).replace("'", "''")
    return f"CAST('{text}' AS {field.type})"


def _of_value(path, sql, test):
    def test_row(row):
        value = value_at(path, row)
        return None if value is None else test(value)

    return Predicate(f"{quoted(*path)} {sql}", test_row)


def _leaf(dice, version, paths):
    path = dice.choice(paths)
    field = path[-1]
    if field.children or dice.chance(0.12):
        return Predicate(f"{quoted(*path)} IS NULL", lambda row: value_at(path, row) is None)
    present = [value for row in version.rows if (value := value_at(path, row)) is not None]
    values = dice.choices([*present, dice.present_value(field)], k=3)
    if dice.chance(0.2):
        ranks = list(map(rank, values))
        listed = ", ".join(literal(field, value) for value in values)
        return _of_value(path, f"IN ({listed})", lambda value: rank(value) in ranks)
    if field.type == "string" and values[0].isalnum() and dice.chance(0.3):
        prefix = values[0][:35]
        return _of_value(path, f"LIKE '{prefix}%'", lambda value: value.startswith(prefix))
    sign, compare = dice.choice(list(COMPARISONS.items()))
    sql = f"{sign} {literal(field, values[0])}"
    return _of_value(path, sql, lambda value: compare(rank(value), rank(values[0])))


def _negated(inner):
    def test(row):
        truth = inner.test(row)
        return None if truth is None else not truth

    return Predicate(f"NOT ({inner.sql})", test)


def _joined(word, left, right):
    decisive = word == "OR"

    def test(row):
        truths = left.test(row), right.test(row)
        if decisive in truths:
            return decisive
        return None if None in truths else not decisive

    return Predicate(f"({left.sql}) {word} ({right.sql})", test)


def _tree(dice, version, paths, depth):
    if depth == 0 or dice.chance(0.55):
        return _leaf(dice, version, paths)
    left = _tree(dice, version, paths, depth - 1)
    word = dice.choice(["AND", "AND", "OR", "NOT"])
    if word == "NOT":
        return _negated(left)
    return _joined(word, left, _tree(dice, version, paths, depth - 1))


def random_predicate(dice, version):
    """Often of partition columns alone, for which whole files are taken unread."""
    definition = version.definition
    fields = [field for field in definition.fields if not field.is_identity]
    if definition.partition_by and dice.chance(0.3):
        fields = list(map(definition.field, definition.partition_by))
    paths = [path for path in walk(fields) if all(above.type == "struct" for above in path[:-1])]
    return _tree(dice, version, paths, 2)


def simple_predicate(dice, version):
    """One that deltalake's SQL reads too."""
    rest = dice.randrange(4)
    return Predicate(
        f"{quoted(version.definition.field(TAG))} % 4 = {rest}", lambda row: row[TAG] % 4 == rest
    )
