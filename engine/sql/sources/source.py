"""What a scan reads from."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.sql import types as t
from engine.sql.expressions.typed import Attribute, Constant, Expr
from engine.sql.sources.statistics import ColumnStatistics, usual_row_width, usual_width

if TYPE_CHECKING:
    from engine.sql.execution.rdds import BatchRDD
    from engine.sql.plan.nodes import Scan
    from engine.sql.session import SparkSession

# `1 < x` is `x > 1`.
MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
COMPARABLE = (t.IntegralType, t.DecimalType, t.StringType, t.BooleanType, t.DateType, t.TimestampType, t.DoubleType)


FILE_FACTS = t.StructType()  # the type of `_metadata`
for _name, _kind in {
    "file_path": t.STRING,
    "file_name": t.STRING,
    "file_size": t.LONG,
    "file_block_start": t.LONG,
    "file_block_length": t.LONG,
    "file_modification_time": t.TIMESTAMP,
}.items():
    FILE_FACTS.add(_name, _kind, nullable=False)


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
    is_on_driver = False
    is_streaming = False
    files: Sequence[str] = ()
    delta_path = ""  # if it is a Delta table

    @property
    def identity(self) -> Hashable:
        """Two sources that have the same give the same rows."""
        return self

    def with_file_facts(self) -> Source | None:
        """If it reads files, the same with one more column, of the type `FILE_FACTS`."""
        return None

    def partitions(self) -> dict[str, dict[str, Any]]:
        """The URL of each directory such as `year=2024`, with its values."""
        return {}

    def row_count(self) -> float:
        """Exact if the source knows it, and otherwise guessed from its size."""
        return self.size / usual_row_width(field.dataType for field in self.schema)

    def column_statistics(self, index: int) -> ColumnStatistics:
        """Unless the source knows better, its size is shared among the columns by their types."""
        kinds = [field.dataType for field in self.schema]
        width: float = usual_width(kinds[index])
        rows = self.row_count()
        if 0 < rows < math.inf:
            width *= self.size / rows / usual_row_width(kinds)
        return ColumnStatistics(width, table_rows=rows)

    def skips_by(self, column: str) -> bool:
        """Whether a predicate on this column saves so much reading that it is worth a job to learn its values."""
        return False

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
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
    elif test.operator in MIRRORED:
        operator = test.operator
        column, *constants = test.children
        if not isinstance(column, Attribute):
            operator = MIRRORED[operator]
            column, constants = constants[0], [column]
    else:
        return None
    if not isinstance(column, Attribute) or not isinstance(column.type, COMPARABLE):
        return None
    values = tuple(constant.value for constant in constants if isinstance(constant, Constant))
    if len(values) < len(constants) or None in values:
        return None
    # To Spark NaN is the greatest double, and a file's statistics leave it out.
    if column.type == t.DOUBLE and (operator in (">", ">=") or any(map(math.isnan, values))):
        return None
    return Predicate(names[column.id], operator, values)
