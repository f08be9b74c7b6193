"""What a scan reads from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.sql import types as t
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode
    from engine.sql.plan.nodes import Scan
    from engine.sql.session import SparkSession

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EXACT = (t.IntegralType, t.DecimalType, t.StringType, t.BooleanType, t.DateType, t.TimestampType, t.DoubleType)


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
            return any(low <= it <= high for it in self.values)
        return {"<": low < value, "<=": low <= value, ">": high > value, ">=": high >= value}[self.operator]

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {' or '.join(map(str, self.values))}"


class Source:
    schema: t.StructType
    size: float  # in bytes, or infinity if that is not known
    description: str
    takes_predicates = False
    files: Sequence[str] = ()

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        """Batches of the wanted columns."""
        raise NotImplementedError


def predicates_of(tests: Sequence[Expr], scan: Scan) -> list[Predicate]:
    names = {column.id: scan.source.schema.fields[at].name for column, at in scan.wanted}
    return [it for test in tests for it in _predicate(test, names)] if scan.source.takes_predicates else []


def _predicate(test: Expr, names: dict[int, str]) -> Iterator[Predicate]:
    if test.operator not in (*_MIRRORED, "in"):
        return
    (column, *others), operator = test.children, test.operator.replace("in", "=")
    if not isinstance(column, Attribute) and test.operator != "in":
        column, others, operator = others[0], [column], _MIRRORED[operator]
    if isinstance(column, Attribute) and isinstance(column.type, _EXACT) and all(map(b.is_constant, others)):
        values = tuple(map(b.value_of, others))
        # To Spark NaN is the greatest double, and statistics leave it out.
        if None not in values and (column.type != t.DOUBLE or (">" not in operator and all(it == it for it in values))):
            yield Predicate(names[column.id], operator, values)
