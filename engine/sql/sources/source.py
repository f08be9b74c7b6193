"""What a scan reads from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.sql import types as t
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode
    from engine.sql.plan.nodes import Scan
    from engine.sql.session import SparkSession

# `1 < x` is `x > 1`.
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_COMPARABLE = (t.IntegralType, t.DecimalType, t.StringType, t.BooleanType, t.DateType, t.TimestampType, t.DoubleType)


class Predicate(NamedTuple):
    """A comparison by which a source may skip data. The filter is applied afterward all the same."""

    column: str
    operator: str
    values: tuple[Any, ...]  # only "=" has more than one, and any of them will do

    def admits(self, low: Any, high: Any) -> bool:
        """Whether it may be true of some value in this range."""
        if low is None:
            return False
        value = self.values[0]
        if self.operator == "=":
            return any(low <= candidate <= high for candidate in self.values)
        return {"<": low < value, "<=": low <= value, ">": high > value, ">=": high >= value}[self.operator]

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {' or '.join(map(str, self.values))}"


class Source:
    """Files, a database's table, an RDD or the like: whatever can give batches of some of its columns."""

    schema: t.StructType
    size: float  # in bytes, or infinity if that is not known
    description: str
    takes_predicates = False
    files: Sequence[str] = ()

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        """Batches of the columns whose indexes are `wanted`. `operator` is the step's text in a physical plan."""
        raise NotImplementedError


def predicates_of(tests: Sequence[Expr], scan: Scan) -> list[Predicate]:
    """Those of a filter's conditions that can be pushed down to the scan's source."""
    if not scan.source.takes_predicates:
        return []
    names = {column.id: scan.source.schema.fields[index].name for column, index in scan.wanted}
    predicates = [_as_predicate(test, names) for test in tests]
    return [predicate for predicate in predicates if predicate]


def _as_predicate(test: Expr, names: dict[int, str]) -> Predicate | None:
    """None unless it compares a column with constants."""
    if test.operator == "in":
        operator = "="
        column, *constants = test.children
    elif test.operator in _MIRRORED:
        operator = test.operator
        column, *constants = test.children
        if not isinstance(column, Attribute):
            operator = _MIRRORED[operator]
            column, constants = constants[0], [column]
    else:
        return None
    if not isinstance(column, Attribute) or not isinstance(column.type, _COMPARABLE):
        return None
    if not all(map(b.is_constant, constants)):
        return None
    values = tuple(map(b.value_of, constants))
    if None in values:
        return None
    # To Spark NaN is the greatest double, and a file's statistics leave it out.
    if column.type == t.DOUBLE and (operator in (">", ">=") or any(map(math.isnan, values))):
        return None
    return Predicate(names[column.id], operator, values)
