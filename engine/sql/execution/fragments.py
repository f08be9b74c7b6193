"""A stage's work while it is being planned: operators fuse into one statement until something needs an RDD."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from engine.lineage.node import LineageNode
from engine.sql import types as t
from engine.sql.execution.database import helpers_in
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.rdds import Batches, MapBatchesRDD, SqlRDD, Statement, Table
from engine.sql.expressions.typed import Attribute, Expr, Helper
from engine.sql.plan.nodes import Item, columns_of, kept
from engine.sql.values.layout import chosen_columns

_names = itertools.count()
_DEEPEST = 24  # DuckDB plans deeply nested statements slowly
LABEL_LENGTH = 400


def listed(things: Iterable[object]) -> str:
    text = ", ".join(map(str, things))
    return text if len(text) <= LABEL_LENGTH else text[:LABEL_LENGTH] + "…"


def width(columns: Iterable[Attribute]) -> int:
    """A guess at the bytes in a row."""
    return 1 + sum(_value_width(column.type) for column in columns)


def _value_width(kind: t.DataType) -> int:
    if kind in (t.STRING, t.BINARY):
        return 20
    return 8 if isinstance(kind, t.AtomicType) else 60


def select_list(items: Sequence[Item]) -> str:
    return (
        ", ".join([f"{to_sql(value)} AS {to_sql(column)}" for column, value in items])
        or "CAST(NULL AS BOOLEAN) AS nothing"
    )


def _picked(places: Sequence[int], partition: int, batches: Batches) -> Batches:
    return (chosen_columns(places, batch) for batch in batches)


@dataclass(frozen=True)
class Fragment:
    relation: str  # what goes after FROM
    columns: list[Attribute]
    parents: list[LineageNode]
    tables: list[Table]
    size: float  # a guess at its bytes, too high rather than too low
    hashed_by: tuple[str, ...] = ()  # rows that agree in these are in one partition
    operators: tuple[str, ...] = ()
    helpers: Mapping[str, Helper] = field(default_factory=dict)
    needs_whole_partition: bool = False  # whether an operator in it needs a whole partition at once
    depth: int = 0
    picks: tuple[int, ...] | None = None  # if it only chooses among its parent's columns, their places there

    @classmethod
    def of(
        cls, node: LineageNode, columns: Sequence[Attribute], size: float, hashed_by: tuple[str, ...] = ()
    ) -> Fragment:
        table = Table(f"t{next(_names)}", [column.type for column in columns])
        relation = f"{table.name} AS {table.name}({', '.join(to_sql(column) for column in columns) or 'nothing'})"
        return cls(relation, list(columns), [node], [table], size, hashed_by)

    @property
    def partitions(self) -> int:
        return self.parents[0].num_partitions

    def then(
        self,
        operator: str,
        items: Sequence[Item] | None = None,
        clauses: str = "",
        uses: Iterable[Expr] = (),
        needs_whole_partition: bool = False,
    ) -> Fragment:
        """One more SELECT around it. `uses` are the expressions in the clauses."""
        base = self.materialize() if self.depth >= _DEEPEST else self
        items = kept(base.columns) if items is None else items
        return replace(
            base,
            relation=f"(SELECT {select_list(items)} FROM {base.relation} {clauses})",
            columns=columns_of(items),
            size=base.size * width(columns_of(items)) / width(base.columns),
            operators=(*base.operators, operator) if operator else base.operators,
            helpers={**base.helpers, **helpers_in([*uses, *(value for _, value in items)])},
            needs_whole_partition=base.needs_whole_partition or needs_whole_partition,
            depth=base.depth + 1,
            picks=None,
        )

    def projected(self, items: Sequence[Item], operator: str = "") -> Fragment:
        if not self.depth and [to_sql(value) for _, value in items] == [to_sql(column) for column in self.columns]:
            return Fragment.of(self.parents[0], columns_of(items), self.size, self.hashed_by)
        places = dict(zip((to_sql(column) for column in self.columns), self.picks or range(len(self.columns))))
        only_picks = (not self.depth or self.picks is not None) and all(to_sql(value) in places for _, value in items)
        if only_picks and self.depth < _DEEPEST:
            return replace(self.then(operator, items), picks=tuple(places[to_sql(value)] for _, value in items))
        return self.then(operator, items)

    def rdd(self, limit: int | None = None) -> LineageNode:
        if not self.depth:
            return self.parents[0]
        if self.picks is not None and limit is None:  # DuckDB would copy every value
            return MapBatchesRDD(self.parents[0], partial(_picked, self.picks), f"Project: {listed(self.columns)}")
        statement = Statement(
            f"SELECT * FROM {self.relation}", self.tables, self.helpers, self.needs_whole_partition, limit
        )
        return SqlRDD(self.parents, statement, self.operators or [f"Project: {listed(self.columns)}"])

    def materialize(self, limit: int | None = None) -> Fragment:
        """End the statement here as an RDD of its own, so that later operators start a new one. Nothing is run."""
        return Fragment.of(self.rdd(limit), self.columns, self.size, self.hashed_by)
