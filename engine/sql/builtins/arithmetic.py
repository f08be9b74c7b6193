"""The operators of arithmetic, on numbers, dates and intervals."""

from __future__ import annotations

from decimal import Decimal
from functools import partial

from engine.sql import types as t
from engine.sql.builtins import calendar_intervals
from engine.sql.builtins.decimals import decimal_arithmetic
from engine.sql.builtins.logic import INFIX
from engine.sql.builtins.registry import builtin, template
from engine.sql.conf import is_ansi
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import TIMES, coerced, common_type, integral, mismatch, numeric, unified
from engine.sql.expressions.typed import Constant, Expr
from engine.sql.values.text import MICROSECONDS

_MAY_OVERFLOW = (2**7, 2**15, 2**31, 2**63)  # the lowest integer of each width has no positive counterpart


def _numbers(left: Expr, right: Expr) -> list[Expr]:
    """The operands as numbers of one type. A decimal and another exact number each keep their own type."""
    for operand in (left, right):
        if not isinstance(operand.type, t.NumericType | t.StringType | t.NullType):
            raise mismatch(operand, "a number")
    if left.type == right.type == t.STRING and is_ansi():
        raise mismatch(left, "a number (cast it, or read the file with inferSchema=True),")
    if t.STRING in (left.type, right.type) and not is_ansi():
        return [cast(left, t.DOUBLE), cast(right, t.DOUBLE)]
    if _are_decimal(left, right):
        return [left, right]
    return list(map(numeric, unified(left, right)))


def _are_decimal(*operands: Expr) -> bool:
    exact = all(isinstance(operand.type, t.IntegralType | t.DecimalType) for operand in operands)
    return exact and any(isinstance(operand.type, t.DecimalType) for operand in operands)


def _on_numbers(operator: str, left: Expr, right: Expr, is_try: bool = False) -> Expr:
    left, right = _numbers(left, right)
    if _are_decimal(left, right):
        return decimal_arithmetic(operator, left, right, is_try=is_try)
    result = formula(f"$0 {operator} $1", left.type, left, right, may_raise=left.type != t.DOUBLE)
    if not is_try:
        return result

    def attempt(x: Expr, y: Expr) -> Expr:
        return formula("TRY($0)", result.type, _on_numbers(operator, x, y), nullable=True)

    bind = b.once if left.can_fail or right.can_fail else b.let  # an operand's own error must not be within TRY
    return bind(left, lambda x: bind(right, lambda y: attempt(x, y)))


def _not_zero(divisor: Expr, condition: str, is_try: bool = False) -> Expr:
    """The divisor, with a zero turned into an error or into NULL."""
    if isinstance(divisor, Constant) and divisor.value:
        return divisor
    advice = f"[{condition}] Division by zero. Use try_divide or try_mod to get NULL instead."
    on_zero = "error($1)" if is_ansi() and not is_try else "NULL"
    return formula(f"CASE WHEN $0 = 0 THEN {on_zero} ELSE $0 END", divisor.type, divisor, advice, nullable=True)


def _dividing(dividend: Expr, divisor: Expr, condition: str, is_try: bool, divide: partial[Expr]) -> Expr:
    """NULL divided by zero is NULL, and no error."""
    checked = _not_zero(divisor, condition, is_try)
    if checked is divisor or not dividend.nullable:
        return divide(dividend, checked).changed(nullable=True)
    return b.let(dividend, lambda value: b.unless_null(value, divide(value, checked))).changed(nullable=True)


def _is_interval(operand: Expr) -> bool:
    return isinstance(operand.type, t.IntervalType | t.CalendarIntervalType)


def _label_if_shifted(left: Expr, operator: str, right: Expr) -> str:
    """Spark has other names for a time that is moved than for a sum."""
    if operator == "+" and (_is_interval(left) or right.type == t.DATE):
        left, right = right, left
    if left.type == t.DATE and isinstance(right.type, t.IntegralType):
        return f"{'date_add' if operator == '+' else 'date_sub'}({left.label}, {right.label})"
    if left.type == t.DATE and right.type == t.DayTimeIntervalType(t.DAY_TIME.DAY):
        days = f"extractansiintervaldays({right.label})"
        return f"date_add({left.label}, {days if operator == '+' else f'(- {days})'})"
    return f"{left.label} {operator} {right.label}" if _is_interval(right) and not _is_interval(left) else ""


@builtin("+", label=INFIX)
def plus(left: Expr, right: Expr) -> Expr:
    return add(left, right).changed(own_label=_label_if_shifted(left, "+", right))


@builtin("-", label=INFIX)
def minus(left: Expr, right: Expr) -> Expr:
    return subtract(left, right).changed(own_label=_label_if_shifted(left, "-", right))


def add(left: Expr, right: Expr) -> Expr:
    if left.type == right.type == t.CALENDAR_INTERVAL:
        return calendar_intervals.added(left, right)
    if isinstance(left.type, t.IntervalType) and type(left.type) is type(right.type):
        left, right = unified(left, right)
        return formula("$0 + $1", left.type, left, right)
    if _is_interval(left) or right.type == t.DATE:
        left, right = right, left
    if _is_interval(right):
        return _later(left, right)
    if left.type == t.DATE:
        return formula("$0 + $1", t.DATE, left, coerced(integral(right), t.INT))
    return _on_numbers("+", left, right)


def _later(moment: Expr, interval: Expr) -> Expr:
    """Months and days are added on the local calendar, and the rest as elapsed time. They differ when clocks change."""
    if moment.type not in TIMES:
        later = _later(coerced(moment, t.TIMESTAMP), interval)
        return cast(later, t.STRING) if moment.type == t.STRING else later
    if interval.type == t.CALENDAR_INTERVAL:
        return calendar_intervals.later(moment, interval)
    day = MICROSECONDS["day"]
    is_months = isinstance(interval.type, t.YearMonthIntervalType)
    if not is_months and moment.type == t.DATE and interval.type.endField != t.DAY_TIME.DAY:
        moment = cast(moment, t.TIMESTAMP)
    clock = b.local_time(moment) if moment.type == t.TIMESTAMP else moment
    step = "to_months($1)" if is_months else f"to_days(CAST($1 // {day} AS INTEGER))"
    clock = formula(f"$0 + {step}", clock.type, clock, interval)
    moved = b.instant_of(clock) if moment.type == t.TIMESTAMP else clock
    if is_months or moment.type == t.DATE:
        return moved
    sql = f"CASE WHEN $1 // {day} = 0 THEN $2 ELSE $0 END + to_microseconds($1 % {day})"
    return formula(sql, moment.type, moved, interval, moment)


def subtract(left: Expr, right: Expr) -> Expr:
    if _is_interval(right) or (left.type == t.DATE and isinstance(right.type, t.IntegralType)):
        return add(left, negative(right))
    if left.type in TIMES or right.type in TIMES:
        left, right = (coerced(side, side.type if side.type in TIMES else t.TIMESTAMP) for side in unified(left, right))
        kind = t.DayTimeIntervalType(t.DAY_TIME.DAY) if left.type == t.DATE else t.DAY_TIME
        return formula("epoch_us($0) - epoch_us($1)", kind, cast(left, t.TIMESTAMP_NTZ), cast(right, t.TIMESTAMP_NTZ))
    return _on_numbers("-", left, right)


def _scaled(interval: Expr, operator: str, factor: Expr, is_try: bool = False) -> Expr:
    if interval.type == t.CALENDAR_INTERVAL:
        label = f"{'multiply' if operator == '*' else 'divide'}_interval({interval.label}, {factor.label})"
        return calendar_intervals.scaled(interval, operator, factor, is_try).changed(own_label="" if is_try else label)
    return formula(f"round($0 {operator} $1)", type(interval.type)(), interval, coerced(factor, t.DOUBLE))


@builtin("*", label=INFIX)
def multiply(left: Expr, right: Expr, *, is_try: bool = False) -> Expr:
    for interval, factor in ((left, right), (right, left)):
        if _is_interval(interval):
            return _scaled(interval, "*", factor, is_try)
    return _on_numbers("*", left, right)


@builtin("/", label=INFIX)
def divide(left: Expr, right: Expr, *, is_try: bool = False) -> Expr:
    if _is_interval(left) and type(left.type) is not type(right.type):
        return _scaled(left, "/", _not_zero(numeric(right), "DIVIDE_BY_ZERO", is_try), is_try)
    if isinstance(left.type, t.IntervalType):
        left, right = (formula("$0", t.DOUBLE, side) for side in (left, right))
    elif _are_decimal(left, right):
        return decimal_arithmetic("/", left, right, is_try=is_try)
    else:
        left, right = coerced(left, t.DOUBLE), coerced(right, t.DOUBLE)
    return _dividing(left, right, "DIVIDE_BY_ZERO", is_try, partial(_on_numbers, "/"))


@builtin("%", label=INFIX)
def remainder(left: Expr, right: Expr, *, is_try: bool = False) -> Expr:
    left, right = _numbers(left, right)
    return _dividing(left, right, "REMAINDER_BY_ZERO", is_try, partial(_on_numbers, "%"))


@builtin("pmod")
def positive_remainder(left: Expr, right: Expr) -> Expr:
    def made_positive(rest: Expr) -> Expr:
        return formula("CASE WHEN $0 < 0 THEN $1 ELSE $0 END", rest.type, rest, remainder(add(rest, right), right))

    return b.let(remainder(left, right), made_positive)


@builtin("div", label="({0} div {1})")
def quotient(left: Expr, right: Expr) -> Expr:
    left, right = _numbers(left, right)
    if _are_decimal(left, right):
        return cast(divide(subtract(left, remainder(left, right)), right), t.LONG)
    left, right = cast(integral(left), t.LONG), cast(integral(right), t.LONG)
    return _dividing(left, right, "DIVIDE_BY_ZERO", False, partial(formula, "$0 // $1", t.LONG))


def signed(operand: Expr) -> Expr:
    """Check that an operand can have a sign, as a number or an interval can."""
    return operand if isinstance(operand.type, t.IntervalType) else numeric(operand)


@builtin("negative negate", label="negative({0})")
def negative(operand: Expr) -> Expr:
    if operand.type == t.CALENDAR_INTERVAL:
        return calendar_intervals.negated(operand)
    operand = signed(operand)
    if isinstance(operand, Constant) and operand.value is not None and abs(operand.value) not in _MAY_OVERFLOW:
        value = operand.value
        return b.constant(value.copy_negate() if isinstance(value, Decimal) else -value, operand.type)
    return formula("-$0", operand.type, operand)


def _try_arithmetic(left: Expr, right: Expr, *, operator: str) -> Expr:
    if operator == "*" and (_is_interval(left) or _is_interval(right)):
        return multiply(left, right, is_try=True)
    is_of_time = any(side.type in TIMES or _is_interval(side) for side in (left, right))
    if operator == "+" and is_of_time:
        return add(left, right)
    if operator == "-" and is_of_time:
        return subtract(left, right) if _is_interval(right) else subtract(*_text_read_or_null(left, right))
    return _on_numbers(operator, *_text_read_or_null(left, right), is_try=True)


def _text_read_or_null(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """For the functions that give NULL rather than fail. Text is read as a value of the other side's type."""
    if t.STRING not in (left.type, right.type):
        return left, right
    kind = common_type([left, right])
    return cast(left, kind, is_try=True), cast(right, kind, is_try=True)


@builtin("try_divide")
def try_divide(left: Expr, right: Expr) -> Expr:
    left, right = (cast(side, t.DOUBLE, is_try=True) if side.type == t.STRING else side for side in (left, right))
    return divide(left, right, is_try=True)


@builtin("try_mod")
def try_remainder(left: Expr, right: Expr) -> Expr:
    return remainder(*_text_read_or_null(left, right), is_try=True)


builtin("unary-", label="(- {0})")(negative)
builtin("mod")(remainder)
for _name, _operator in {"try_add": "+", "try_subtract": "-", "try_multiply": "*"}.items():
    builtin(_name)(partial(_try_arithmetic, operator=_operator))
template("positive", [signed], None, "$0", label="(+ {0})")
template("abs", [signed], None, "abs($0)")
