"""Grouped rows, waiting for their aggregates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from engine.core import settings
from engine.core.unsupported import unsupported
from engine.sql import types as t
from engine.sql.column import Column, column_syntax, flattened, value_syntax
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Expr
from engine.sql.frame import python
from engine.sql.frame.columns import items_of
from engine.sql.plan import grouping, reshaping
from engine.sql.plan.nodes import Item

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["GroupedData"]


def _of_numbers(name: str) -> Callable[..., DataFrame]:
    def method(self: GroupedData, *cols: str) -> DataFrame:
        """Of the named columns or, if none is named, of all that are numbers."""
        frame = self._frame
        values = [resolve(s.named(it), frame._scope()) for it in flattened(cols)]
        for value in values:
            if not isinstance(value.type, t.NumericType):
                raise mismatch(value, "a number")
        values = values or [column for column in frame._plan.visible if isinstance(column.type, t.NumericType)]
        return self._totalled([Column(s.call(name, s.Resolved(value))) for value in values])

    return method


@dataclass(frozen=True, eq=False)
class GroupedData:
    _frame: DataFrame
    _keys: list[Item]
    _kind: str = "GroupBy"
    _sets: grouping.Sets | None = None
    _pivot: tuple[Expr, list[tuple[str, Expr]]] | None = None

    def agg(self, *exprs: Any) -> DataFrame:
        """Aggregates as columns, or as one dictionary from a column's name to a function's."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            names = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}
            exprs = tuple(Column(s.call(names.get(name.lower()) or name, s.named(it))) for it, name in exprs[0].items())
        if not exprs or not all(isinstance(it, Column) for it in exprs):
            raise PySparkTypeError(
                "agg takes columns, such as sum('price'), or one dictionary, such as {'price': 'sum'}."
            )
        return self._totalled(exprs)

    def _totalled(self, columns: Sequence[Column]) -> DataFrame:
        plan, totals = self._frame._plan, items_of(self._frame, columns)
        if self._pivot:
            return self._frame._derive(reshaping.pivot(plan, self._keys, *self._pivot, totals))
        keys = [value for _, value in self._keys]
        return self._frame._derive(grouping.grouped_select(plan, keys, [*self._keys, *totals], self._sets))

    def count(self) -> DataFrame:
        return self.agg(Column(s.call("count", s.Literal(1))).alias("count"))

    avg = mean = _of_numbers("avg")
    max, min, sum = _of_numbers("max"), _of_numbers("min"), _of_numbers("sum")

    def pivot(self, pivot_col: str, values: Sequence[Any] | None = None) -> GroupedData:
        """A column for each value. Unless they are given, a job finds them."""
        frame, column = self._frame, resolve(column_syntax(pivot_col), self._frame._scope())
        if self._kind != "GroupBy":
            raise AnalysisException("[UNSUPPORTED_FEATURE] pivot can follow only groupBy, and only once.")
        if values is None:
            most = frame.sparkSession.conf.parsed("spark.sql.pivotMaxValues", settings.count)
            values = [row[0] for row in frame.select(pivot_col).toDF("value").distinct().sort("value").take(most + 1)]
            if len(values) > most:
                raise AnalysisException(
                    f"`{column.label}` has more than {most:,} values, which is spark.sql.pivotMaxValues."
                )
        constants = [cast(resolve(value_syntax(value), frame._scope()), column.type) for value in values]
        names = [b.value_of(cast(constant, t.STRING)) for constant in constants]
        return replace(
            self,
            _kind="Pivot",
            _pivot=(column, [("null" if it is None else it, value) for it, value in zip(names, constants)]),
        )

    def applyInPandas(self, func: Callable[..., Any], schema: t.StructType | str) -> DataFrame:
        """`func(frame)` or `func(key, frame)` for each group, which must fit in a task's memory."""
        return python.apply_to_groups(self._frame, [value for _, value in self._keys], func, schema)

    apply = applyInArrow = cogroup = applyInPandasWithState = unsupported("This method of GroupedData")

    def __repr__(self) -> str:
        keys = ", ".join(column.name for column, _ in self._keys)
        columns = ", ".join(f"{name}: {kind}" for name, kind in self._frame.dtypes)
        return f"GroupedData[grouping expressions: [{keys}], value: [{columns}], type: {self._kind}]"


def _keys(frame: DataFrame, cols: Sequence[Any]) -> list[Item]:
    return items_of(frame, [frame._ordinal(it) if isinstance(it, int) else it for it in flattened(cols)])


def groupBy(frame: DataFrame, *cols: Any) -> GroupedData:
    return GroupedData(frame, _keys(frame, cols))


def rollup(frame: DataFrame, *cols: Any) -> GroupedData:
    """Groups by all the keys, then by all but the last, and so on down to the grand total."""
    return GroupedData(frame, keys := _keys(frame, cols), "RollUp", grouping.rollup(len(keys)))


def cube(frame: DataFrame, *cols: Any) -> GroupedData:
    """Groups by every combination of the keys."""
    return GroupedData(frame, keys := _keys(frame, cols), "Cube", grouping.cube(len(keys)))


def groupingSets(frame: DataFrame, groupingSets: Sequence[Sequence[Any]], *cols: Any) -> GroupedData:
    keys = _keys(frame, cols)
    places = {value.sql: at for at, (_, value) in enumerate(keys)}
    chosen = [[value for _, value in _keys(frame, [list(it)])] for it in groupingSets]
    for stray in (value for values in chosen for value in values if value.sql not in places):
        raise AnalysisException(f"[GROUPING_COLUMN_MISMATCH] `{stray.label}` is in a set, but not among the keys.")
    return GroupedData(frame, keys, "GroupingSets", [[places[value.sql] for value in values] for values in chosen])


def agg(frame: DataFrame, *exprs: Any) -> DataFrame:
    """Over all the rows."""
    return groupBy(frame).agg(*exprs)
