"""Comparisons, conditions, and what to do about NULL."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins.registry import apply, builtin, template
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import comparable, condition, mismatch, sortable, unified
from engine.sql.expressions.typed import Expr

INFIX = "({0} {NAME} {1})"


def compare(left: Expr, right: Expr, *, operator: str) -> Expr:
    sql = "IS NOT DISTINCT FROM" if operator == "<=>" else operator
    sides = comparable(left, right) if operator in ("=", "<=>") else map(sortable, comparable(left, right))
    result = formula(f"$0 {sql} $1", t.BOOLEAN, *sides, nullable=False if operator == "<=>" else None)
    return result.changed(operator=operator, may_raise=False)


for _operator in ("=", "<", "<=", ">", ">=", "<=>"):
    builtin(_operator, label=INFIX)(partial(compare, operator=_operator))
builtin("equal_null")(partial(compare, operator="<=>"))


@builtin("and", condition, label=INFIX)
def both(left: Expr, right: Expr) -> Expr:
    return b.conjunction([*b.conjuncts(left), *b.conjuncts(right)])


@builtin("or", condition, label=INFIX)
def either(left: Expr, right: Expr) -> Expr:
    return b.conjunction([*b.conjuncts(left, "or"), *b.conjuncts(right, "or")], "or")


@builtin("not", condition, label="(NOT {0})")
def negation(operand: Expr) -> Expr:
    return formula("NOT $0", t.BOOLEAN, operand, may_raise=False).changed(operator="not")


@builtin("in", label=lambda _, value, *choices: f"({value} IN ({', '.join(choices)}))")
def among(value: Expr, *choices: Expr) -> Expr:
    if not choices:
        return b.FALSE
    sql = f"$0 IN ({b.places(len(choices), start=1)})"
    return formula(sql, t.BOOLEAN, *comparable(value, *choices), may_raise=False).changed(operator="in")


@builtin("between")
def between(value: Expr, low: Expr, high: Expr) -> Expr:
    return apply("and", apply(">=", value, low), apply("<=", value, high))


@builtin("isnull", label="({0} IS NULL)")
def is_null(value: Expr) -> Expr:
    return formula("$0 IS NULL", t.BOOLEAN, value, nullable=False, may_raise=False).changed(operator="is null")


@builtin("isnotnull", label="({0} IS NOT NULL)")
def is_not_null(value: Expr) -> Expr:
    return formula("$0 IS NOT NULL", t.BOOLEAN, value, nullable=False, may_raise=False).changed(operator="is not null")


template("isnan", [t.DOUBLE], t.BOOLEAN, "coalesce(isnan($0), false)", nullable=False, may_raise=False)


def _case_label(_: str, *parts: str) -> str:
    branches = "".join(f" WHEN {test} THEN {value}" for test, value in zip(parts[::2], parts[1::2]))
    otherwise = f" ELSE {parts[-1]}" if len(parts) % 2 else ""
    return f"CASE{branches}{otherwise} END"


@builtin("when", label=_case_label)
def case(*parts: Expr) -> Expr:
    """The parts are a condition and its value, any number of times, and then perhaps the ELSE value."""
    count = len(parts) // 2
    values = unified(*parts[1::2], *parts[2 * count :])
    branches = " ".join(f"WHEN ${index} THEN ${count + index}" for index in range(count))
    otherwise = f" ELSE ${2 * count}" if len(parts) % 2 else ""
    nullable = not otherwise or any(value.nullable for value in values)
    tests = map(condition, parts[: 2 * count : 2])
    return formula(
        f"CASE {branches}{otherwise} END", values[0].type, *tests, *values, nullable=nullable, may_raise=False
    )


@builtin("if", label="(IF({all}))")
def choose(test: Expr, yes: Expr, no: Expr) -> Expr:
    return case(test, yes, no)


@builtin("coalesce")
def coalesce(first: Expr, *rest: Expr) -> Expr:
    values = unified(first, *rest)
    nullable = all(value.nullable for value in values)
    return formula(f"coalesce({b.places(len(values))})", values[0].type, *values, nullable=nullable, may_raise=False)


@builtin("ifnull nvl")
def if_null(value: Expr, otherwise: Expr) -> Expr:
    return coalesce(value, otherwise)


@builtin("nvl2")
def if_not_null(test: Expr, present: Expr, absent: Expr) -> Expr:
    return case(apply("isnotnull", test), present, absent)


@builtin("nullif")
def null_if(value: Expr, unwanted: Expr) -> Expr:
    return b.let(value, lambda given: case(apply("=", given, unwanted), b.null(given.type), given))


builtin("nullifzero")(lambda value: null_if(value, b.literal(0)))
builtin("zeroifnull")(lambda value: coalesce(value, b.literal(0)))
template("nanvl", [t.DOUBLE, t.DOUBLE], t.DOUBLE, "CASE WHEN isnan($0) THEN $1 ELSE $0 END")


def extreme(first: Expr, second: Expr, *rest: Expr, name: str) -> Expr:
    values = comparable(first, second, *rest)
    if not isinstance(values[0].type, t.AtomicType):
        return apply("array_min" if name == "least" else "array_max", apply("array", *values))
    nullable = all(value.nullable for value in values)
    return formula(f"{name}({b.places(len(values))})", values[0].type, *values, nullable=nullable, may_raise=False)


builtin("greatest")(partial(extreme, name="greatest"))
builtin("least")(partial(extreme, name="least"))
template("raise_error", [t.STRING], t.NULL, "error('[USER_RAISED_EXCEPTION] ' || $0)", nullable=True)


@builtin("assert_true", condition, t.STRING)
def assert_true(test: Expr, message: Expr | None = None) -> Expr:
    message = message or b.literal(f"'{test.label}' is not true!")
    checked = case(test, b.null(t.NULL), apply("raise_error", message))
    return checked.changed(own_label=f"assert_true({test.label}, {message.label})")


builtin("typeof")(lambda operand: b.literal(operand.type.simpleString()))


def _cast_to(operand: Expr, *, kind: t.DataType) -> Expr:
    return cast(operand, kind)


for _kind in (t.BOOLEAN, t.BYTE, t.SHORT, t.INT, t.LONG, t.FLOAT, t.DOUBLE, t.STRING, t.BINARY, t.DATE, t.TIMESTAMP):
    builtin(_kind.simpleString(), label="{0}")(partial(_cast_to, kind=_kind))
builtin("decimal", label="{0}")(partial(_cast_to, kind=t.DecimalType()))


@builtin("unwrap_udt")
def unwrap_udt(value: Expr) -> Expr:
    if not isinstance(value.type, t.UserDefinedType):
        raise mismatch(value, "a user-defined type, such as a vector,")
    return formula("$0", value.type.sqlType(), value, may_raise=False)


def choice_of(operand: Expr, choices: dict[str, str], what: str) -> str:
    """What a constant word, such as a unit of time, stands for."""
    word = b.value_of(operand, what)
    if str(word).lower() not in choices:
        raise AnalysisException(f"[INVALID_PARAMETER_VALUE] {what} must be one of {', '.join(choices)}, not {word!r}.")
    return choices[str(word).lower()]
