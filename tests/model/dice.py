"""Random columns, values and rows."""

import math
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from itertools import count

from model.fields import ARROW_TYPES, INTEGERS, Field, digits
from model.state import TAG

SCALARS = [*ARROW_TYPES, "decimal(5,1)", "decimal(12,2)"]
NAMES = ["c{}", "Col{}", "é{}"]
MAPPED_NAMES = ["a b{}", "x.y={}"]

DAYS = [date(2024, 2, 29), date(2024, 3, 1), date(1969, 12, 31), date(1970, 1, 1)]
TIMES = [datetime(2024, 2, 29, 12), datetime(2024, 3, 1, 0, 0, 0, 1), datetime(1970, 1, 1)]
ODD_TIMES = [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999)]
ODD_FLOATS = [-0.0, math.nan, math.inf, -math.inf, 2.0**100, -(2.0**-100)]
ODD_STRINGS = ["", " ", "a/b=c", "%41", "..", "null", "it's\n", "é漢😀", "x" * 40, "x" * 40 + "y"]

# The ordinary values of a type, and the odd ones.
VALUES = {
    "boolean": ([False, True], []),
    "float": ([0.0, 1.5, -2.25], ODD_FLOATS),
    "double": ([0.0, 1.5, -2.25, 0.1], [*ODD_FLOATS, 5e-324, 1.7976931348623157e308]),
    "string": (["a", "ab", "b", "B"], ODD_STRINGS),
    "binary": ([b"a", b"ab", b"b"], [b"", "é/%".encode()]),
    "date": (DAYS, [date.min, date.max, date(1582, 10, 10)]),
    "timestamp_ntz": (TIMES, ODD_TIMES),
    "timestamp": tuple(
        [moment.replace(tzinfo=timezone.utc) for moment in moments]
        for moments in (TIMES, ODD_TIMES)
    ),
} | {
    name: (range(-2, 6), [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1])
    for name, bits in zip(INTEGERS, (8, 16, 32, 64), strict=True)
}


# The first column of the key, from a number. Many differ only where statistics are cut.
KEYS = {
    "string": lambda number: "k" * (1 + number % 2 * 40) + str(number),
    "binary": lambda number: str(number).encode(),
    "date": lambda number: DAYS[0] + timedelta(number),
    "timestamp": lambda number: (
        VALUES["timestamp"][0][2] + timedelta(microseconds=300 * number - 999)
    ),
    "timestamp_ntz": lambda number: datetime.combine(DAYS[0], time()) + timedelta(number / 2),
    "double": lambda number: number / 2 if number else math.nan,
    "decimal(25,5)": lambda number: number if number % 2 else 10**19 + Decimal(number).scaleb(-5),
}


def values_of(scalar_type):
    if scalar_type in VALUES:
        return VALUES[scalar_type]
    precision, scale = digits(scalar_type)
    step = Decimal(1).scaleb(-scale)
    largest = 10 ** (precision - scale) - step
    return [Decimal(0), Decimal(3), Decimal("-1.5"), step], [largest, -largest]


class Dice(random.Random):
    """A tame one keeps to ordinary values and names, which deltalake can write too."""

    def __init__(self, seed):
        super().__init__(seed)
        self.is_tame = self.chance(0.3)
        self.key_count = self.choice([8, 30, 30, 120])
        self.ids, self.tags = count(10), count(1)

    def chance(self, probability):
        return self.random() < probability

    def some(self, items, probability):
        return [item for item in items if self.chance(probability)]

    def weighted(self, weights):
        return self.choices(list(weights), list(weights.values()))[0]

    def size(self):
        return self.randint(1, max(6, self.key_count // 3))

    def name(self, is_mapped=False):
        patterns = NAMES[:1] if self.is_tame else NAMES + MAPPED_NAMES * is_mapped
        return self.choice(patterns).format(next(self.ids))

    def scalar(self, name=None, types=SCALARS):
        return Field(next(self.ids), name or self.name(), self.choice(types))

    def field(self, name=None, depth=2):
        if depth == 0 or self.chance(0.7):
            return self.scalar(name)
        kind = self.choice(["struct", "struct", "array", "map"])
        if kind == "struct":
            children = [self.field(None, depth - 1) for _ in range(self.randint(1, 3))]
        elif kind == "array":
            children = [self.field("element", depth - 1)]
        else:
            children = [self.scalar("key", ["string", "integer"]), self.field("value", depth - 1)]
        return Field(next(self.ids), name or self.name(), kind, tuple(children))

    def present_value(self, field):
        if field.type == "struct":
            return {child.id: self.value(child) for child in field.children}
        if field.type == "array":
            return [self.value(field.children[0]) for _ in range(self.randrange(3))]
        if field.type == "map":
            key, value = field.children
            keys = self.sample(values_of(key.type)[0], self.randrange(3))
            return [(chosen, self.value(value)) for chosen in keys]
        ordinary, odd = values_of(field.type)
        return self.choice(odd if odd and not self.is_tame and self.chance(0.3) else ordinary)

    def value(self, field):
        is_null = self.chance(0.2 if field.nullable else 0.002)
        return None if is_null else self.present_value(field)

    def key(self, definition):
        first, *others = map(definition.field, definition.key)
        number = self.randrange(self.key_count)
        rest = (self.choice(values_of(field.type)[0][:2]) for field in others)
        return (KEYS.get(first.type, int)(number), *rest)

    def values(self, definition, fields):
        """For those of the fields that are not of the key, and always a new tag."""
        chosen = [field for field in fields if field.id not in definition.key]
        return {field.id: self.value(field) for field in chosen} | {TAG: next(self.tags)}

    def rows(self, version, fields):
        """Most have a key that the table lacks, a few one that it has, or none."""
        definition, rows = version.definition, []
        taken = {definition.key_of(row) for row in version.rows}
        for _ in range(self.size()):
            key = self.key(definition)
            if key not in taken or not rows or self.chance(0.05):
                taken.add(key)
                key_values = dict(zip(definition.key, key, strict=True))
                rows.append(self.values(definition, fields) | key_values)
        if self.chance(0.03):
            rows[-1][definition.key[0]] = None
        return rows

    def given_fields(self, definition):
        """The columns of an input, in any order: it leaves out some that it may."""
        needed = {TAG, *definition.key}
        fields = [
            field
            for field in definition.given_fields
            if field.id in needed or not field.nullable or self.chance(0.85)
        ]
        self.shuffle(fields)
        return fields
