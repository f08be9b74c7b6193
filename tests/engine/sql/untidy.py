"""Untidy JSON for tests to draw, and ways to compare a fast form with a plain one.

Hypothesis draws a seed, and a whole column is made from it, since drawing each value would take far longer.
"""

import json
from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException

randoms = st.integers(0, 2**32).map(Random)


def examples(count):
    """A smaller seed is no simpler, so a failure is not shrunk."""
    return settings(max_examples=count, phases=[Phase.generate], report_multiple_bugs=False)


NAMES = ["a", "b", "ab", "A", "é", "", "a b", 'a"', "_corrupt_record"]
INTEGERS = [
    "0",
    "7",
    "-12",
    "127",
    "128",
    "-129",
    "2147483647",
    "2147483648",
    "9223372036854775807",
    "9" * 19,
    "9" * 25,
]
FRACTIONS = ["1.5", "-0.0", "2.50", "1.005", "100.0", "1e2", "1E-5", "0.0001", "12345678.5", "1e39", "1e400", "-1e-400"]
TIMES = ["2024-02-29", "2023-02-29", "2024-3-1", "2024-03-31 02:30:00", "2024-10-27T02:30:00.5Z", "01/02/2024"]
STRINGS = ["x", "", "é😀", "a,b", "1", "1.5", "NaN", "null", 'say "a": {', "\\", "\n\x1f", "1e5", "Info", *TIMES]
NOT_STRICT = ["NaN", "nan", "Infinity", "-Infinity", "Inf", "-NaN", "01", "1.", "+1", "'x'", r'"\ud83d"', r'"\udc00"']


def json_text(random, depth=3):
    """Of any type."""
    choice = random.random()
    if depth and choice < 0.45:
        names = random.choices(NAMES[:3] * 4 + NAMES, k=random.randrange(4))
        return _object(random, [(name, json_text(random, depth - 1)) for name in names])
    if depth and choice < 0.7:
        return _array(random, [json_text(random, depth - 1) for _ in range(random.randrange(4))])
    if random.random() < 0.03:
        return random.choice(NOT_STRICT)
    return random.choice([random.choice(INTEGERS + FRACTIONS), _string(random, random.choice(STRINGS)), "true", "null"])


def json_of_type(random, kind, oddness):
    """`oddness` is the chance that a value is of just any type."""
    if random.random() < oddness:
        return json_text(random, 2)
    if random.random() < 0.1:
        return "null"
    match kind:
        case t.StructType():
            fields = random.sample(kind.fields, random.randint(max(0, len(kind) - 1), len(kind)))
            members = [(field.name, json_of_type(random, field.dataType, oddness)) for field in fields]
            if random.random() < 3 * oddness:
                members.append((random.choice(NAMES), json_text(random, 2)))
            return _object(random, members)
        case t.ArrayType():
            return _array(random, [json_of_type(random, kind.elementType, oddness) for _ in range(random.randrange(3))])
        case t.MapType():
            names = random.sample(NAMES, random.randrange(3))
            return _object(random, [(name, json_of_type(random, kind.valueType, oddness)) for name in names])
        case t.BooleanType():
            return random.choice(["true", "false"])
        case t.NumericType():
            numbers = INTEGERS if isinstance(kind, t.IntegralType) else FRACTIONS
            return random.choice(numbers if random.random() < 5 * oddness else numbers[:3])
    return _string(random, random.choice(STRINGS if kind == t.STRING else TIMES))


def _string(random, text):
    return json.dumps(text, ensure_ascii=random.random() < 0.5)


def _object(random, members):
    space = random.choice(["", " "])
    return "{" + f",{space}".join(f"{_string(random, name)}:{space}{value}" for name, value in members) + "}"


def _array(random, elements):
    space = random.choice(["", "\t"])
    return f"[{space}" + f"{space},".join(elements) + "]"


def damaged(random, text, chance):
    """As a slip of the hand or a full disk would leave it."""
    if random.random() >= chance:
        return text
    at = random.randint(0, len(text))
    return random.choice(
        [
            text[:at],
            text[at:],
            text[:at] + text[at + 1 :],
            text[:at] + random.choice(',:"[]{} \\\0\xa0\ufeff') + text[at:],
            text[:-1] + "," + text[-1:],
            text + text,
            f"[{text},{text}]",
            text.replace('"', "'"),
            text.replace(",", " ", 1),
            " ",
        ]
    )


def outcome(function):
    """As text, in which NaN equals itself and -0.0 is not 0.0."""
    try:
        return repr(function())
    except SparkRuntimeException as error:
        return str(error)


@contextmanager
def counting(owner, name):
    """The calls of a function that still does its work."""
    with patch.object(owner, name, autospec=True, side_effect=getattr(owner, name)) as mock:
        yield mock
