"""The fast forms of decimal arithmetic, rounding and the functions of numbers, against plain Python."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.builtins import apply, rounding
from engine.sql.errors import ArithmeticException
from engine.sql.values.conversion import EXACT, rounded
from tests.engine.sql.fast_forms import Column, columns_of, computed, default_settings, examples, for_each  # noqa: F401

OPERATORS = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}
TRIES = {"+": "try_add", "-": "try_subtract", "*": "try_multiply", "/": "try_divide", "%": "try_mod"}
DECIMAL_TYPES = st.sampled_from([1, 7, 15, 17, 18, 19, 25, 38, 38, 38]).flatmap(
    lambda precision: st.builds(t.DecimalType, st.just(precision), st.integers(0, precision))
)
SEEDED = st.integers(0, 2**32).map(Random)


def unscaled(random, digits):
    """Of any length. Round numbers make ties, and the others are at the ends of a word or of the type."""
    size = random.choice(
        [random.randrange(10 ** random.randint(0, digits))] * 5 + [2**61, 2**63, 2**64, 10**digits - 1]
    )
    if random.random() < 0.25:
        size = random.choice([1, 2, 5, 8, 25]) * 10 ** random.randrange(digits)
    return random.choice([1, -1]) * min(size, 10**digits - 1)


def column_of(random, kind):
    if kind == t.LONG:
        values = [unscaled(random, 18) for _ in range(150)] + [-(2**63)]
    else:
        values = [Decimal(unscaled(random, kind.precision)).scaleb(-kind.scale, EXACT) for _ in range(151)]
    values[random.randrange(150)] = None
    return Column(values, kind)


@pytest.mark.parametrize("operator", OPERATORS)
@examples(25)
@given(left_type=DECIMAL_TYPES, right_type=DECIMAL_TYPES | st.just(t.LONG), random=SEEDED)
def test_decimal_arithmetic_is_exact(operator, left_type, right_type, random):
    left, right = column_of(random, left_type), column_of(random, right_type)
    kind = apply(operator, left, right).type

    def reference(x, y):
        if operator in "/%" and not y:
            return None
        result = rounded(OPERATORS[operator](x, y), kind.scale)
        return result if result.copy_abs() < 10 ** (kind.precision - kind.scale) else None

    expected = for_each(reference, left.values, right.values)
    assert computed(TRIES[operator], left, right) == expected
    left.values = [None if answer is None else value for value, answer in zip(left.values, expected)]
    assert computed(operator, left, right) == expected


@pytest.mark.parametrize(("divisor", "condition"), [("0", "DIVIDE_BY_ZERO"), ("0.01", "NUMERIC_VALUE_OUT_OF_RANGE")])
def test_one_bad_row_fails_a_division(divisor, condition):
    dividends = Column([Decimal(1), Decimal(10**31)], t.DecimalType(38, 2))
    with pytest.raises(ArithmeticException, match=condition):
        computed("/", dividends, Column([Decimal(3), Decimal(divisor)], t.DecimalType(38, 2)))


@examples(40)
@given(DECIMAL_TYPES, SEEDED)
def test_a_decimal_becomes_the_nearest_double(kind, random):
    column = column_of(random, kind)
    assert computed("double", column) == for_each(float, column.values)


@examples(25)
@given(DECIMAL_TYPES | st.just(t.LONG), st.integers(-17, 20), SEEDED)
def test_rounding_exact_numbers(kind, scale, random):
    column = column_of(random, kind)
    largest = 10**18 if kind == t.LONG else 10**37  # any more may be rounded out of the type
    column.values = [value if value is not None and abs(value) < largest else None for value in column.values]
    modes = {"round": ROUND_HALF_UP, "bround": ROUND_HALF_EVEN, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}
    for name, mode in modes.items():
        expected = [None if value is None else rounded(Decimal(value), scale, mode) for value in column.values]
        assert computed(name, column, scale) == expected, name


@examples(40)
@given(st.integers(-16, 16), st.sampled_from(["round", "bround"]), columns_of(st.floats()), SEEDED)
def test_rounding_doubles_goes_by_their_digits(scale, name, values, random):
    for _ in range(100):
        tie = float(f"{unscaled(random, 16)}5e{-scale - 1}")
        values += [tie, math.nextafter(tie, 0), math.nextafter(tie, math.inf), float(f"{unscaled(random, 9)}e{-scale}")]
    mode = ROUND_HALF_UP if name == "round" else ROUND_HALF_EVEN
    expected = for_each(lambda value: rounding.round_digits(scale, mode, value), values)
    assert list(map(repr, computed(name, Column(values, t.DOUBLE), scale))) == list(map(repr, expected))


@pytest.mark.parametrize(("kind", "bits"), [(t.INT, 32), (t.LONG, 64)])
@examples(10)
@given(data=st.data())
def test_shifts_are_java_s(kind, bits, data):
    half = 2 ** (bits - 1)
    pairs = data.draw(st.lists(st.tuples(st.integers(-half, half - 1), st.integers(-70, 70)), min_size=10))
    values, distances = zip(*pairs, (None, 1), (1, None), (-1, 0), (-1, bits - 1))
    references = {
        "shiftleft": lambda value, by: ((value << by % bits) + half) % 2**bits - half,
        "shiftright": lambda value, by: value >> by % bits,
        "shiftrightunsigned": lambda value, by: ((value % 2**bits >> by % bits) + half) % 2**bits - half,
    }
    for name, reference in references.items():
        assert computed(name, Column(values, kind), Column(distances, t.INT)) == for_each(reference, values, distances)


@examples(10)
@given(columns_of(st.floats() | st.floats(-2, 2)))
@example([-1.0, 1e-300, 710.0, math.inf, math.nan])
def test_functions_that_duckdb_lacks(values):
    column = Column(values, t.DOUBLE)
    cases = [
        (computed("log1p", column), lambda x: None if x <= -1 else math.log1p(x)),
        (computed("expm1", column), lambda x: math.inf if x > 709.7827 else math.expm1(x)),
        (computed("hypot", column, 3.0), lambda x: math.hypot(x, 3)),
    ]
    for answers, reference in cases:
        for answer, expected in zip(answers, for_each(reference, values), strict=True):
            assert repr(answer) == repr(expected) or math.isclose(answer, expected, rel_tol=1e-15)
