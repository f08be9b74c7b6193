"""Filtering and ordering rows, and dividing them into partitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine.api.context import MAX_PARTITIONS
from engine.sql.builtins import apply
from engine.sql.column import Column, column_syntax, flattened
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.expressions.coercion import coerced, integral
from engine.sql.expressions.frames import over_rows
from engine.sql.expressions.resolver import resolve, sort_key
from engine.sql.expressions.scope import UnresolvedColumn
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey
from engine.sql.frame.arguments import ColumnOrName, Columns, Keys, checked_integer
from engine.sql.frame.correlated import may_be_correlated
from engine.sql.plan import combining, grouping, selecting
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import Deduplicate
from engine.sql.types import INT

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


@may_be_correlated
def where(frame: DataFrame, condition: Column | str) -> DataFrame:
    """Keep the rows for which the condition is true, and not false or NULL. It is a Column, or SQL.

    >>> numbers = spark.range(10)
    >>> numbers.where((numbers.id > 2) & (numbers.id < 5)).collect()
    [Row(id=3), Row(id=4)]
    >>> numbers.filter("id >= 9").collect()
    [Row(id=9)]
    """
    if isinstance(condition, str):
        from engine.sql.parsing.statements import parse_expression  # sqlglot is slow to import

        condition = Column(parse_expression(condition))
    if not isinstance(condition, Column):
        message = f"[NOT_COLUMN_OR_STR] A condition is a Column or a string, not a {type(condition).__name__}."
        if isinstance(condition, bool):
            message += " `is None` and `in` do not work on columns: use isNull() and isin()."
        raise PySparkTypeError(message)
    return frame._derive(selecting.where(frame._plan, _resolve_reaching_back(frame, condition._syntax)))


def _resolve_reaching_back(frame: DataFrame, syntax: s.Syntax) -> Expr:
    """A filter or a sort may use a column that a select has just dropped, or repeat an aggregate of a groupBy."""
    try:
        value = resolve(syntax, frame._scope(reaches_back=True))
    except UnresolvedColumn:
        if aggregated := _from_earlier_aggregates(frame, syntax):
            return aggregated
        raise
    if value.contains(AggregateCall):
        return _from_earlier_aggregates(frame, syntax) or value
    return value


def _from_earlier_aggregates(frame: DataFrame, syntax: s.Syntax) -> Expr | None:
    """After a groupBy, an aggregate that is written again means the column that holds it."""
    below = frame._plan
    while below.can_widen:
        below = below.children[0]
    if not isinstance(below, n.Aggregate):
        return None
    columns_by_value = {value: column for column, value in (*below.keys, *below.calls)}
    try:
        over_input = resolve(syntax, replace(frame._scope(), plan=below.child))
    except UnresolvedColumn:
        return None
    over_output = over_input.rewritten(lambda node: columns_by_value.get(node))
    return over_output if over_output.references <= below.ids else None


def sort(frame: DataFrame, *cols: Keys, ascending: bool | list[bool] = True) -> DataFrame:
    """Sort all the rows, which takes a shuffle. NULLs come first when ascending, and equal rows keep their order.

    >>> trees = spark.createDataFrame([("ash", 12), ("oak", 20), ("elm", 20)], ["kind", "height"])
    >>> [tree.kind for tree in trees.orderBy(trees.height.desc(), "kind").collect()]
    ['elm', 'oak', 'ash']
    """
    return frame._derive(selecting.sort(frame._plan, _sort_keys(frame, cols, ascending)))


def sortWithinPartitions(frame: DataFrame, *cols: Keys, ascending: bool | list[bool] = True) -> DataFrame:
    """Sort each partition by itself, with no shuffle."""
    return frame._derive(selecting.sort(frame._plan, _sort_keys(frame, cols, ascending), is_global=False))


def _sort_keys(frame: DataFrame, cols: Sequence[Keys], ascending: bool | list[bool]) -> list[SortKey]:
    columns = flattened(cols)
    if not columns:
        raise PySparkValueError("[CANNOT_BE_EMPTY] Name a column to sort by.")
    directions = ascending if isinstance(ascending, list) else [ascending] * len(columns)
    if len(directions) != len(columns):
        raise PySparkValueError(f"There are {len(columns)} columns, but {len(directions)} values in `ascending`.")
    keys = []
    for column, is_ascending in zip(columns, directions):
        if isinstance(column, int):  # a position, which is negative for descending
            column = frame._ordinal(column) if column >= 0 else frame._ordinal(-column).desc()
        order = s.ordered(column_syntax(column))
        if not is_ascending:
            order = s.Order(order.operand, descending=True, nulls_first=False)
        value = _resolve_reaching_back(frame, order.operand)
        keys.append(sort_key(replace(order, operand=s.Resolved(value)), frame._scope()))
    return keys


def limit(frame: DataFrame, num: int) -> DataFrame:
    """Keep only the first `num` rows. Unlike `take`, it gives a DataFrame and runs nothing yet.

    >>> spark.range(1000).limit(2).collect()
    [Row(id=0), Row(id=1)]
    """
    return frame._derive(n.Limit(frame._plan, checked_integer(num, least=0)))


def offset(frame: DataFrame, num: int) -> DataFrame:
    """Skip the first `num` rows."""
    return frame._derive(n.Limit(frame._plan, count=None, offset=checked_integer(num, least=0)))


def distinct(frame: DataFrame) -> DataFrame:
    """Keep one copy of each row.

    >>> spark.createDataFrame([("oak",), ("ash",), ("oak",)], ["kind"]).distinct().count()
    2
    """
    return frame._derive(grouping.distinct(frame._plan))


def dropDuplicates(frame: DataFrame, subset: Sequence[str] | None = None) -> DataFrame:
    """Keep the first of the rows that agree in the columns of `subset`, which by default are all of them.

    >>> trees = spark.createDataFrame([("oak", 20), ("oak", 5)], ["kind", "height"])
    >>> trees.dropDuplicates(["kind"]).collect()
    [Row(kind='oak', height=20)]
    """
    keys = columns_in_subset(frame, subset)
    if frame.isStreaming:
        return frame._derive(Deduplicate(frame._plan, keys, is_within_watermark=False))
    return frame._derive(combining.without_duplicates(frame._plan, keys))


def columns_in_subset(frame: DataFrame, subset: Sequence[str] | None) -> list[Attribute]:
    if isinstance(subset, str):
        raise PySparkTypeError(f"[NOT_LIST_OR_TUPLE] `subset` is a list of names. Write [{subset!r}].")
    return frame._plan.visible if subset is None else [frame._attribute(name) for name in subset]


def repartition(frame: DataFrame, numPartitions: int | ColumnOrName, *cols: Columns) -> DataFrame:
    """Shuffle the rows into partitions by the hash of the columns or, without any, round robin.

    The number of partitions may be left out, and the columns given alone.

    >>> spark.range(100).repartition(3).rdd.getNumPartitions()
    3
    """
    count, columns = _count_and_columns(numPartitions, cols)
    keys = [resolve(column_syntax(column), frame._scope()) for column in columns]
    return frame._derive(n.Repartition(frame._plan, count, keys))


def repartitionByRange(frame: DataFrame, numPartitions: int | ColumnOrName, *cols: Columns) -> DataFrame:
    """Shuffle the rows so that each partition has a range of the columns' values. It does not sort within them."""
    count, columns = _count_and_columns(numPartitions, cols)
    return frame._derive(n.Repartition(frame._plan, count, _sort_keys(frame, columns, ascending=True)))


def repartitionById(frame: DataFrame, numPartitions: int, partitionIdCol: ColumnOrName) -> DataFrame:
    """Send each row to the partition whose number it holds, modulo `numPartitions`. NULL stands for 0."""
    count = checked_integer(numPartitions, least=1, most=MAX_PARTITIONS)
    number = coerced(integral(resolve(column_syntax(partitionIdCol), frame._scope())), INT)
    key = apply("pmod", apply("coalesce", number, 0), count).changed(label=number.label)
    return frame._derive(n.Repartition(frame._plan, count, [key], is_by_number=True))


def zipWithIndex(frame: DataFrame, indexColName: str = "index") -> DataFrame:
    """Add a column that numbers the rows from 0, in their present order and with no gaps.

    >>> spark.range(7, 9).zipWithIndex().collect()
    [Row(id=7, index=0), Row(id=8, index=1)]
    """
    place = apply("monotonically_increasing_id")
    placed = n.Project(frame._plan, [*n.kept(frame._plan.output), (Attribute.holding(place), place)])
    index = apply("-", over_rows(apply("count", 1), [], [SortKey(placed.output[-1])], last=0), 1)
    items = [*n.kept(frame._plan.output), (Attribute.holding(index, indexColName), index)]
    return frame._derive(selecting.select(placed, items))


def _count_and_columns(first: int | ColumnOrName, rest: Sequence[Columns]) -> tuple[int | None, list[Any]]:
    if isinstance(first, str | Column):
        return None, [first, *rest]
    return checked_integer(first, least=1, most=MAX_PARTITIONS), flattened(rest)


def coalesce(frame: DataFrame, numPartitions: int) -> DataFrame:
    """Merge partitions until there are at most `numPartitions`, with no shuffle.

    >>> spark.range(100, numPartitions=8).coalesce(2).rdd.getNumPartitions()
    2
    """
    return frame._derive(n.Repartition(frame._plan, checked_integer(numPartitions, least=1), shuffles=False))
