"""Handing whole groups to a Python function on the executors, as pandas' DataFrames or as Arrow's tables."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.ddl import as_schema
from engine.sql.errors import IllegalArgumentException, PySparkValueError
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import combining
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import select
from engine.sql.plan.whole_groups import groups_in, place_in_group
from engine.sql.udf import annotations_of
from engine.sql.values import interchange
from engine.sql.values.conversion import to_rows
from engine.sql.values.layout import batch_of

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

Grouped = tuple["DataFrame", Sequence[Expr]]  # with its keys


def apply_to_groups(
    grouped: Grouped, func: Callable[..., Any], schema: t.StructType | str, in_arrow: bool
) -> DataFrame:
    """The batches have the keys, then the DataFrame's own columns, and last each row's place in its group."""
    frame, keys = grouped
    rows = select(frame._plan, _new_columns([*keys, *frame._plan.visible]))
    return _applied([frame], rows, len(keys), func, schema, in_arrow)


def apply_to_cogroups(
    left: Grouped, right: Grouped, func: Callable[..., Any], schema: t.StructType | str, in_arrow: bool
) -> DataFrame:
    """The batches have the keys, then the columns of both sides, and which side the row is from."""
    (left_frame, left_keys), (right_frame, right_keys) = left, right
    if len(left_keys) != len(right_keys):
        raise IllegalArgumentException(
            f"Cogroup needs as many keys on each side, not {len(left_keys)} and {len(right_keys)}."
        )
    left_columns, right_columns = left_frame._plan.visible, right_frame._plan.visible
    left_nulls, right_nulls = ([b.null(column.type) for column in side] for side in (left_columns, right_columns))
    rows = combining.union(
        select(left_frame._plan, _new_columns([*left_keys, *left_columns, *right_nulls, b.TRUE])),
        select(right_frame._plan, _new_columns([*right_keys, *left_nulls, *right_columns, b.FALSE])),
    )
    return _applied([left_frame, right_frame], rows, len(left_keys), func, schema, in_arrow)


def _new_columns(values: Sequence[Expr]) -> list[n.Item]:
    return [(Attribute.holding(value), value) for value in values]


def _applied(
    sides: Sequence[DataFrame], rows: n.Plan, key_count: int, func: Callable[..., Any], schema: Any, in_arrow: bool
) -> DataFrame:
    sides[0].sparkSession.conf.take_effect()
    plan = select(rows, [*n.kept(rows.output), place_in_group(rows.output[:key_count])])
    function = _GroupFunction(
        func,
        key_schema=rows.schema[:key_count],
        side_schemas=[side.schema for side in sides],
        output_schema=as_schema(schema),
        zone=session_zone(),
        in_arrow=in_arrow,
        takes_key=len(inspect.signature(func).parameters) > len(sides),
        takes_iterator=len(sides) == 1 and "Iterator" in annotations_of(func)[0],
    )
    name = getattr(func, "__name__", type(func).__name__)
    output = [Attribute.of(field) for field in function.output_schema.toNullable()]
    return sides[0]._derive(n.MapBatches(plan, name, function.run, plan.output, output))


@dataclass(frozen=True)
class _GroupFunction:
    function: Callable[..., Any]
    key_schema: t.StructType
    side_schemas: list[t.StructType]
    output_schema: t.StructType
    zone: tzinfo
    in_arrow: bool
    takes_key: bool
    takes_iterator: bool  # if so, a group need not fit in memory

    def run(self, partition: int, batches: Batches) -> Batches:
        for pieces in groups_in(batches):
            first = next(pieces)
            key = [self._key_of(first)] if self.takes_key else []
            if self.takes_iterator:
                results = self.function(*key, self._piece_by_piece(chain([first], pieces)))
            else:
                results = [self.function(*key, *self._whole_sides(pa.concat_tables([first, *pieces])))]
            yield from map(self._stored, results)

    def _key_of(self, rows: pa.Table) -> tuple[Any, ...]:
        first = batch_of(rows[:1].columns[: len(self.key_schema)], 1)
        if self.in_arrow:
            return tuple(column[0] for column in interchange.exported(first, self.key_schema).columns)
        return tuple(next(to_rows(self.key_schema, first)))

    def _piece_by_piece(self, pieces: Batches) -> Iterator[Any]:
        for piece in pieces:
            rows = self._handed_over(piece, len(self.key_schema), self.side_schemas[0])
            yield from rows.to_batches() if self.in_arrow else [rows]

    def _whole_sides(self, group: pa.Table) -> list[Any]:
        start = len(self.key_schema)
        if len(self.side_schemas) == 1:
            return [self._handed_over(group, start, self.side_schemas[0])]
        import pyarrow.compute as pc  # slow to import

        left, right = self.side_schemas
        is_left = group.columns[-2]
        return [
            self._handed_over(group.filter(is_left), start, left),
            self._handed_over(group.filter(pc.invert(is_left)), start + len(left), right),
        ]

    def _handed_over(self, rows: pa.Table, first_column: int, schema: t.StructType) -> Any:
        own = batch_of(rows.columns[first_column : first_column + len(schema)], len(rows))
        return interchange.exported(own, schema) if self.in_arrow else interchange.to_pandas(own, schema, self.zone)

    def _stored(self, result: Any) -> pa.Table:
        if not self.in_arrow:
            return interchange.from_pandas(result, self.output_schema, self.zone)
        names = self.output_schema.names
        if set(result.column_names) != set(names):
            raise PySparkValueError(f"The function gave the columns {result.column_names}, not {names}.")
        return interchange.from_arrow(result.select(names), self.output_schema)
