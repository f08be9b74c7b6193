"""Grouped rows, waiting for their aggregates."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.api.local_properties import own_purpose
from engine.core import settings
from engine.core.unsupported import refuses_absent_members
from engine.sql import types as t
from engine.sql.column import Column, column_syntax, flattened, value_syntax
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.arguments import ColumnOrName, Keys, Names
from engine.sql.frame.columns import items_of
from engine.sql.frame.group_functions import apply_to_cogroups, apply_to_groups
from engine.sql.plan import grouping, reshaping
from engine.sql.plan.nodes import Item
from engine.sql.plan.streaming_nodes import StatefulGroups
from engine.sql.udf import PandasUDFType, UserDefinedFunction

if TYPE_CHECKING:
    import pandas as pd

    from engine.sql.dataframe import DataFrame

__all__ = ["GroupedData", "PandasCogroupedOps"]

# What a dictionary of aggregates may call a function, besides its own name.
_FUNCTION_ALIASES = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}


class _Pivot(NamedTuple):
    column: Expr
    values: list[tuple[str, Expr]]  # each with the name of the column that it becomes


@dataclass(frozen=True, eq=False)
@refuses_absent_members("pyspark.sql.GroupedData")
class GroupedData:
    """What `groupBy` returns. An aggregate makes a DataFrame of it, with the keys and a row for each group."""

    _frame: DataFrame
    _keys: list[Item]
    _kind: str = "GroupBy"
    _sets: grouping.Sets | None = None
    _pivot: _Pivot | None = None

    def agg(self, *exprs: Column | Mapping[str, str]) -> DataFrame:
        """Compute aggregates, given as columns or as one dictionary from a column's name to a function's.

        >>> trees = spark.createDataFrame([("oak", 20), ("oak", 10)], ["kind", "height"])
        >>> trees.groupBy("kind").agg(F.max("height").alias("tallest"), F.count("*").alias("trees")).collect()
        [Row(kind='oak', tallest=20, trees=2)]
        """
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            exprs = tuple(_aggregate_named(function, name) for name, function in exprs[0].items())
        columns = [column for column in exprs if isinstance(column, Column)]
        if not columns or len(columns) < len(exprs):
            raise PySparkTypeError(
                "agg takes columns, such as sum('price'), or one dictionary, such as {'price': 'sum'}."
            )
        return self._aggregated(columns)

    def count(self) -> DataFrame:
        """Count each group's rows, in a column named `count`."""
        return self.agg(Column(s.call("count", s.Literal(1))).alias("count"))

    def avg(self, *cols: Names) -> DataFrame:
        """Compute each group's mean of the named columns or, if none is named, of all the numeric ones.

        >>> trees = spark.createDataFrame([("oak", 20), ("oak", 10)], ["kind", "height"])
        >>> trees.groupBy("kind").avg("height").collect()
        [Row(kind='oak', avg(height)=15.0)]
        """
        return self._of_numeric_columns("avg", cols)

    mean = avg

    def max(self, *cols: Names) -> DataFrame:
        """Find each group's maximum of the named columns or, if none is named, of all the numeric ones."""
        return self._of_numeric_columns("max", cols)

    def min(self, *cols: Names) -> DataFrame:
        """Find each group's minimum of the named columns or, if none is named, of all the numeric ones."""
        return self._of_numeric_columns("min", cols)

    def sum(self, *cols: Names) -> DataFrame:
        """Compute each group's sum of the named columns or, if none is named, of all the numeric ones."""
        return self._of_numeric_columns("sum", cols)

    def _of_numeric_columns(self, function: str, cols: Sequence[Names]) -> DataFrame:
        values = [resolve(s.named(name), self._frame._scope()) for name in flattened(cols)]
        for value in values:
            if not isinstance(value.type, t.NumericType):
                raise mismatch(value, "a number")
        if not values:
            values = [column for column in self._frame._plan.visible if isinstance(column.type, t.NumericType)]
        return self._aggregated([Column(s.call(function, s.Resolved(value))) for value in values])

    def _aggregated(self, columns: Sequence[Column]) -> DataFrame:
        rows = self._frame._plan
        aggregates = items_of(self._frame, columns)
        if self._pivot:
            plan = reshaping.pivot(rows, self._keys, self._pivot.column, self._pivot.values, aggregates)
        else:
            plan = grouping.grouped_select(rows, self._key_values(), [*self._keys, *aggregates], self._sets)
        return self._frame._derive(plan)

    def _key_values(self) -> list[Expr]:
        return [value for _, value in self._keys]

    def pivot(self, pivot_col: ColumnOrName, values: Sequence[Any] | None = None) -> GroupedData:
        """Have the aggregate that follows make a column for each value of `pivot_col`.

        Unless the `values` are given, a job finds them first.

        >>> rain = spark.createDataFrame([("Leeds", "jan", 70), ("Leeds", "feb", 55)], ["town", "month", "mm"])
        >>> rain.groupBy("town").pivot("month").sum("mm").collect()
        [Row(town='Leeds', feb=55, jan=70)]
        """
        scope = self._frame._scope()
        column = resolve(column_syntax(pivot_col), scope)
        if self._kind != "GroupBy":
            raise AnalysisException("[UNSUPPORTED_FEATURE] pivot can follow only groupBy, and only once.")
        if values is None:
            values = self._distinct_values(pivot_col, column.label)
        named_values = []
        for value in values:
            constant = cast(resolve(value_syntax(value), scope), column.type)
            name = b.value_of(cast(constant, t.STRING))
            named_values.append(("null" if name is None else name, constant))
        return replace(self, _kind="Pivot", _pivot=_Pivot(column, named_values))

    def _distinct_values(self, column: ColumnOrName, label: str) -> list[Any]:
        most = self._frame.sparkSession.conf.parsed("spark.sql.pivotMaxValues", settings.parse_count)
        with own_purpose("Find the values to pivot on"):
            rows = self._frame.select(column).toDF("value").distinct().sort("value").take(most + 1)
        if len(rows) > most:
            raise AnalysisException(f"`{label}` has more than {most:,} values, which is spark.sql.pivotMaxValues.")
        return [row[0] for row in rows]

    def applyInPandas(self, func: Callable[..., pd.DataFrame], schema: t.StructType | str) -> DataFrame:
        """Call `func(rows)` or `func(key, rows)` with each group as a pandas DataFrame, which must fit in memory.

        It returns a pandas DataFrame of any number of rows, which `schema` describes.

        >>> trees = spark.createDataFrame([("oak", 20), ("oak", 10)], ["kind", "height"])
        >>> trees.groupBy("kind").applyInPandas(lambda rows: rows.nsmallest(1, "height"), trees.schema).collect()
        [Row(kind='oak', height=10)]
        """
        return apply_to_groups((self._frame, self._key_values()), func, schema, in_arrow=False)

    def applyInArrow(self, func: Callable[..., Any], schema: t.StructType | str) -> DataFrame:
        """As `applyInPandas`, with Arrow's tables. Annotated with an `Iterator`, either takes a group in pieces."""
        return apply_to_groups((self._frame, self._key_values()), func, schema, in_arrow=True)

    def apply(self, udf: UserDefinedFunction) -> DataFrame:
        """An older form of `applyInPandas`, which takes a `pandas_udf` of the type GROUPED_MAP."""
        if getattr(udf, "evalType", None) != PandasUDFType.GROUPED_MAP:
            raise PySparkTypeError("[INVALID_UDF_EVAL_TYPE] apply takes a pandas_udf of the type GROUPED_MAP.")
        return self.applyInPandas(udf.func, as_schema(udf.returnType))

    def cogroup(self, other: GroupedData) -> PandasCogroupedOps:
        """Pair each group with the other's group of the same key, for a function of both."""
        return PandasCogroupedOps(self, other)

    def applyInPandasWithState(
        self,
        func: Callable[..., Any],
        outputStructType: t.StructType | str,
        stateStructType: t.StructType | str,
        outputMode: str,
        timeoutConf: str,
    ) -> DataFrame:
        """For each batch of a stream, call `func(key, frames, state)` for each key that has rows or has timed out.

        `frames` is an iterator of pandas DataFrames, and `func` yields others. `state` is the key's `GroupState`.
        """
        if not self._frame.isStreaming:
            raise AnalysisException("applyInPandasWithState is only for a stream. Use applyInPandas.")
        results = [Attribute.of(field) for field in as_schema(outputStructType).toNullable()]
        state_schema = as_schema(stateStructType).toNullable()
        rows, keys = self._frame._plan, self._key_values()
        return self._frame._derive(
            StatefulGroups(rows, keys, func, results, state_schema, outputMode.lower(), timeoutConf)
        )

    def __repr__(self) -> str:
        keys = ", ".join(column.name for column, _ in self._keys)
        columns = ", ".join(f"{name}: {kind}" for name, kind in self._frame.dtypes)
        return f"GroupedData[grouping expressions: [{keys}], value: [{columns}], type: {self._kind}]"


class PandasCogroupedOps:
    """What `cogroup` returns. Where only one side has a key, the other's group is empty."""

    def __init__(self, gd1: GroupedData, gd2: GroupedData) -> None:
        self._left = gd1._frame, gd1._key_values()
        self._right = gd2._frame, gd2._key_values()

    def applyInPandas(self, func: Callable[..., pd.DataFrame], schema: t.StructType | str) -> DataFrame:
        """Call `func(left, right)` or `func(key, left, right)` with pandas DataFrames, for each key."""
        return apply_to_cogroups(self._left, self._right, func, schema, in_arrow=False)

    def applyInArrow(self, func: Callable[..., Any], schema: t.StructType | str) -> DataFrame:
        """As `applyInPandas`, with Arrow's tables."""
        return apply_to_cogroups(self._left, self._right, func, schema, in_arrow=True)


def _aggregate_named(function: str, column_name: str) -> Column:
    return Column(s.call(_FUNCTION_ALIASES.get(function.lower(), function), s.named(column_name)))


def _keys(frame: DataFrame, cols: Sequence[Keys]) -> list[Item]:
    return items_of(frame, [frame._ordinal(key) if isinstance(key, int) else key for key in flattened(cols)])


def groupBy(frame: DataFrame, *cols: Keys) -> GroupedData:
    """Group the rows that agree in these columns, for an aggregate to follow.

    >>> trees = spark.createDataFrame([("oak",), ("ash",), ("oak",)], ["kind"])
    >>> trees.groupBy("kind").count().sort("kind").collect()
    [Row(kind='ash', count=1), Row(kind='oak', count=2)]
    """
    return GroupedData(frame, _keys(frame, cols))


def rollup(frame: DataFrame, *cols: Keys) -> GroupedData:
    """Group by all the keys, then by all but the last, and so on down to the grand total. A key left out is NULL."""
    keys = _keys(frame, cols)
    return GroupedData(frame, keys, "RollUp", grouping.rollup(len(keys)))


def cube(frame: DataFrame, *cols: Keys) -> GroupedData:
    """Group by every combination of the keys. A key left out is NULL."""
    keys = _keys(frame, cols)
    return GroupedData(frame, keys, "Cube", grouping.cube(len(keys)))


def groupingSets(frame: DataFrame, groupingSets: Sequence[Sequence[ColumnOrName]], *cols: Keys) -> GroupedData:
    """Group by each of the given sets of keys. `cols` lists all the keys, and one that a set leaves out is NULL."""
    keys = _keys(frame, cols)
    positions = {value: position for position, (_, value) in enumerate(keys)}

    def position_of(value: Expr) -> int:
        if value not in positions:
            raise AnalysisException(f"[GROUPING_COLUMN_MISMATCH] `{value.label}` is in a set, but not among the keys.")
        return positions[value]

    sets = []
    for members in groupingSets:
        sets.append([position_of(value) for _, value in _keys(frame, [list(members)])])
    return GroupedData(frame, keys, "GroupingSets", sets)


def agg(frame: DataFrame, *exprs: Column | Mapping[str, str]) -> DataFrame:
    """Compute aggregates over all the rows, which gives one row.

    >>> spark.range(5).agg(F.sum("id").alias("total")).collect()
    [Row(total=10)]
    """
    return groupBy(frame).agg(*exprs)
