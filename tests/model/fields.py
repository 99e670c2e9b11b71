"""Columns and their types.

A row, like the value of a struct, is a dict whose keys are the ids of fields. So adding, dropping,
renaming and widening change the schema alone, and `shown` gives an old row in the new one.
"""

import base64
import math
import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache

import pyarrow as pa

INTEGERS = ["byte", "short", "integer", "long"]
FLOATS = ["float", "double"]
ARROW_TYPES = {
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}
WIDER = {
    "byte": ["short", "integer", "long", "double", "decimal(12,2)"],
    "short": ["integer", "long", "double", "decimal(12,2)"],
    "integer": ["long", "double", "decimal(12,2)", "decimal(25,5)"],
    "long": ["decimal(25,5)"],
    "float": ["double"],
    "date": ["timestamp_ntz"],
    "decimal(5,1)": ["decimal(12,2)", "decimal(25,5)"],
    "decimal(12,2)": ["decimal(25,5)"],
}


@dataclass(frozen=True)
class Field:
    id: int
    name: str
    type: str
    children: tuple["Field", ...] = ()
    nullable: bool = True
    rule: str = ""  # what follows the type in SQL

    @property
    def is_identity(self):
        return "IDENTITY" in self.rule

    @property
    def is_computed(self):
        return self.rule.startswith("GENERATED")


def walk(fields, above=()):
    """The path to each field, at any depth."""
    for field in fields:
        yield (*above, field)
        yield from walk(field.children, (*above, field))


def edited(fields, target, *replacements):
    """The fields, with others or none in the place of one at any depth."""
    result = []
    for field in fields:
        below = edited(field.children, target, *replacements)
        result += replacements if field.id == target.id else [replace(field, children=below)]
    return tuple(result)


def quoted(*path):
    return ".".join(f"`{field.name}`" for field in path)


def sql_type(field):
    if field.type == "struct":
        members = (f"{quoted(child)}: {sql_type(child)}" for child in field.children)
    else:
        members = map(sql_type, field.children)
    return f"{field.type}<{', '.join(members)}>" if field.children else field.type


def sql_column(field):
    return f"{quoted(field)} {sql_type(field)}{'' if field.nullable else ' NOT NULL'} {field.rule}"


@cache
def digits(decimal_type):
    return tuple(map(int, re.findall(r"\d+", decimal_type)))


def arrow_field(field, nullable=True):
    children = [arrow_field(child) for child in field.children]
    if field.type == "struct":
        kind = pa.struct(children)
    elif field.type == "array":
        kind = pa.list_(children[0])
    elif field.type == "map":
        kind = pa.map_(children[0].with_nullable(False), children[1])
    else:
        kind = ARROW_TYPES.get(field.type) or pa.decimal128(*digits(field.type))
    return pa.field(field.name, kind, nullable)


def shown(field, value):
    """A value as pyarrow gives it for this field, though it was written for a narrower one."""
    if value is None:
        return None
    if field.type == "struct":
        return shown_row(field.children, value)
    if field.type == "array":
        return [shown(field.children[0], item) for item in value]
    if field.type == "map":
        return [tuple(map(shown, field.children, pair)) for pair in value]
    if field.type == "double":
        return float(value)
    if field.type.startswith("decimal"):
        return Decimal(value)
    if field.type == "timestamp_ntz" and not isinstance(value, datetime):
        return datetime.combine(value, time())
    return value


def shown_row(fields, row):
    return {field.name: shown(field, row.get(field.id)) for field in fields}


def frozen(value):
    """A shown value that can be hashed, in which NaN equals NaN and -0 is not 0."""
    if isinstance(value, dict):
        return tuple(map(frozen, value.values()))
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    return repr(value) if isinstance(value, float) else value


def to_arrow(fields, rows):
    schema = pa.schema(map(arrow_field, fields))
    return pa.Table.from_pylist([shown_row(fields, row) for row in rows], schema)


def to_text(value):
    """A shown scalar, as SQL casts it from a string and as a partition's folder spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value).replace("inf", "Infinity")
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.decode() if isinstance(value, bytes) else str(value)


def to_json(field, value):
    """A shown value, as JSON Lines spell it."""
    if value is None:
        return None
    if field.type == "struct":
        return {child.name: to_json(child, value[child.name]) for child in field.children}
    if field.type == "array":
        return [to_json(field.children[0], item) for item in value]
    if field.type == "map":
        return {to_text(key): to_json(field.children[1], item) for key, item in value}
    if field.type == "binary":
        return base64.b64encode(value).decode()
    is_odd_float = isinstance(value, float) and not math.isfinite(value)
    return to_text(value) if is_odd_float or isinstance(value, date | Decimal) else value
