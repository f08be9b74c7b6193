"""A stage's work while it is being written in SQL: operators fuse into one statement until something needs an RDD."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from engine.lineage.node import LineageNode
from engine.sql.execution.database import helpers_in
from engine.sql.execution.expression_sql import list_sql, to_sql
from engine.sql.execution.rdds import Batches, MapBatchesRDD
from engine.sql.execution.statements import SqlRDD, Statement, Table
from engine.sql.expressions.typed import Attribute, Expr, Helper
from engine.sql.physical.operators import Operator, listed
from engine.sql.plan.nodes import Item, columns_of, kept
from engine.sql.values.layout import chosen_columns

_names = itertools.count()
DEEPEST = 24  # DuckDB plans deeply nested statements slowly


def select_list(items: Sequence[Item]) -> str:
    columns = [f"{to_sql(value)} AS {to_sql(column)}" for column, value in items]
    return ", ".join(columns) or "CAST(NULL AS BOOLEAN) AS nothing"


def _picked(places: Sequence[int], partition: int, batches: Batches) -> Batches:
    return (chosen_columns(places, batch) for batch in batches)


@dataclass(frozen=True)
class Fragment:
    relation: str  # what goes after FROM
    columns: list[Attribute]
    parents: list[LineageNode]
    tables: list[Table]  # the names of those parents
    operators: tuple[Operator, ...] = ()  # those of the physical plan that it has so far
    helpers: Mapping[str, Helper] = field(default_factory=dict)
    needs_whole_partition: bool = False  # whether an operator in it needs a whole partition at once
    depth: int = 0
    picks: tuple[int, ...] | None = None  # if it only chooses among its parent's columns, their places there

    @classmethod
    def of(cls, node: LineageNode, columns: Sequence[Attribute]) -> Fragment:
        table = Table(f"t{next(_names)}", [column.type for column in columns])
        relation = f"{table.name} AS {table.name}({list_sql(columns) or 'nothing'})"
        return cls(relation, list(columns), [node], [table])

    def then(self, items: Sequence[Item] | None = None, clauses: str = "", uses: Iterable[Expr] = ()) -> Fragment:
        """One more SELECT around it. `uses` are the expressions in the clauses."""
        items = kept(self.columns) if items is None else items
        return replace(
            self,
            relation=f"(SELECT {select_list(items)} FROM {self.relation} {clauses})",
            columns=columns_of(items),
            helpers={**self.helpers, **helpers_in([*uses, *(value for _, value in items)])},
            depth=self.depth + 1,
            picks=None,
        )

    def projected(self, items: Sequence[Item]) -> Fragment:
        if not self.depth and [value for _, value in items] == self.columns:
            return Fragment.of(self.parents[0], columns_of(items))
        places: dict[Expr, int] = dict(zip(self.columns, self.picks or range(len(self.columns))))
        if (not self.depth or self.picks is not None) and all(value in places for _, value in items):
            return replace(self.then(items), picks=tuple(places[value] for _, value in items))
        return self.then(items)

    def rdd(self, limit: int | None = None, name: str = "") -> LineageNode:
        """End the statement here. Nothing is run."""
        if not self.depth:
            return self.parents[0]
        descriptions = [text for text in (operator.describe() for operator in self.operators) if text]
        descriptions = descriptions or [name or f"Project: {listed(self.columns)}"]
        if self.picks is not None and limit is None:  # DuckDB would copy every value
            return MapBatchesRDD(self.parents[0], partial(_picked, self.picks), descriptions[0])
        sql = f"SELECT * FROM {self.relation}"
        statement = Statement(sql, self.tables, self.helpers, self.needs_whole_partition, limit)
        return SqlRDD(self.parents, statement, descriptions)
