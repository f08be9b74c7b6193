"""The functions that are more than a call with their arguments in order."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.sql.column import Column, column_syntax, value_syntax
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = [
    *("asc", "asc_nulls_first", "asc_nulls_last", "desc", "desc_nulls_first", "desc_nulls_last"),
    *("broadcast", "call_function", "call_udf", "col", "column", "expr", "lit", "log", "when", "window"),
    *("countDistinct", "count_distinct", "sumDistinct", "sum_distinct", "ltrim", "rtrim", "trim"),
]

_parameters = itertools.count()


def col(col: str) -> Column:
    """The column of that name, in whichever DataFrame it is used with."""
    if not isinstance(col, str):
        raise PySparkTypeError(f"[NOT_STR] col takes a column's name, not a {type(col).__name__}.")
    return Column(s.named(col))


def lit(col: Any) -> Column:
    """A column with the same value in every row."""
    if isinstance(col, list) and any(isinstance(item, Column) for item in col):
        raise PySparkValueError("[COLUMN_IN_LIST] lit takes values. For an array of columns, use array().")
    return Column(value_syntax(col))


def expr(str: str) -> Column:
    """A column that is written in SQL."""
    from engine.sql.parsing.statements import parse_expression

    return Column(parse_expression(str))


def when(condition: Column, value: Any) -> Column:
    """Follow it with more `.when(…)`, and with `.otherwise(…)` unless the rest are to be NULL."""
    if not isinstance(condition, Column):
        raise PySparkTypeError(f"[NOT_COLUMN] The condition must be a Column, not a {type(condition).__name__}.")
    return Column(s.call("when", condition._syntax, value_syntax(value)))


def broadcast(df: DataFrame) -> DataFrame:
    """Have a join send this DataFrame whole to every task, rather than shuffle both sides."""
    return df.hint("broadcast")


def call_function(funcName: str, *cols: Any) -> Column:
    return Column(s.call(funcName, *map(column_syntax, cols)))


def count_distinct(col: Any, *cols: Any) -> Column:
    return Column(s.Call("count", tuple(map(column_syntax, (col, *cols))), distinct=True))


def sum_distinct(col: Any) -> Column:
    return Column(s.Call("sum", (column_syntax(col),), distinct=True))


def log(arg1: Any, arg2: Any = None) -> Column:
    """`log(column)` is the natural logarithm, and `log(base, column)` is any other."""
    if arg2 is None:
        return call_function("ln", arg1)
    return call_function("log", arg1 if isinstance(arg1, str | Column) else lit(arg1), arg2)


def window(
    timeColumn: Any, windowDuration: str, slideDuration: str | None = None, startTime: str | None = None
) -> Column:
    """The `start` and `end` of each window of time that a row is in. Durations are written as "10 minutes"."""
    spans = windowDuration, slideDuration or windowDuration, startTime or "0 seconds"
    return Column(s.call("window", column_syntax(timeColumn), *map(s.Literal, spans)))


def _trimming(name: str) -> Callable[..., Column]:
    return lambda col, trim=None: call_function(name, *([] if trim is None else [trim]), col)


def _ordering(name: str) -> Callable[..., Column]:
    return lambda col: getattr(Column(column_syntax(col)), name)()


def lambda_syntax(function: Callable[..., Column]) -> s.Lambda:
    """The function is called once, here, with columns that stand for its parameters."""
    names = tuple(f"_parameter_{next(_parameters)}" for _ in inspect.signature(function).parameters)
    if not isinstance(body := function(*map(col, names)), Column):
        raise PySparkValueError(
            "[HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN] The function must return a Column, "
            f"not a {type(body).__name__}."
        )
    return s.Lambda(names, body._syntax)


column, call_udf, countDistinct, sumDistinct = col, call_function, count_distinct, sum_distinct
trim, ltrim, rtrim = map(_trimming, ("trim", "ltrim", "rtrim"))
asc, asc_nulls_first, asc_nulls_last = map(_ordering, ("asc", "asc_nulls_first", "asc_nulls_last"))
desc, desc_nulls_first, desc_nulls_last = map(_ordering, ("desc", "desc_nulls_first", "desc_nulls_last"))
