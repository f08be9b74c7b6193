"""Computing a correlated subquery for all the outer rows at once, after Neumann and Kemper (2015).

The domain is each distinct combination of the outer columns that the subquery uses. It is joined to the subquery's
tables, and every operator above then works within one combination: a LIMIT, for one, keeps the first rows of each.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.expressions import building as b
from engine.sql.expressions.frames import over_rows
from engine.sql.expressions.typed import Attribute, Expr, Outer, SortKey, references
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import Plan, columns_of, kept


def outer_ids(plan: Plan) -> frozenset[int]:
    """Those of the columns that it uses from queries around it."""
    expressions = (value for node in plan.walk() for value in node.expressions if value.contains(Outer))
    return frozenset(part.attribute.id for value in expressions for part in value.walk() if isinstance(part, Outer))


def with_outer_as(columns: dict[int, Attribute], expression: Expr) -> Expr:
    return expression.rewritten(lambda node: columns.get(node.attribute.id) if isinstance(node, Outer) else None)


def for_no_rows(column: Attribute) -> Expr:
    """An aggregate's column after an outer join, where a count of no rows has become NULL."""
    if column.nullable or isinstance(column.type, t.StructType):
        return column
    return b.formula(f"coalesce($0, {'[]' if isinstance(column.type, t.ArrayType) else 0})", column.type, column)


def decorrelated(outer: Plan, subquery: Plan) -> tuple[Plan, list[Expr]]:
    """The subquery's rows for all of the outer plan's, and the conditions that say which belong to which."""
    used = outer_ids(subquery)
    columns = list({column.id: column for column in outer.output if column.id in used}.values())
    rows = _Domain(outer, columns).pushed_into(subquery)
    return rows.plan, _alike(rows.keys, columns)


class _Rows(NamedTuple):
    plan: Plan
    keys: list[Attribute]  # among its columns, those of the domain
    order: Sequence[SortKey] = ()  # that a sort below has asked for, on others of its columns


def _alike(these: Sequence[Attribute], those: Sequence[Attribute]) -> list[Expr]:
    """Not by `<=>`, which refuses maps."""
    sql = "$0 IS NOT DISTINCT FROM $1"
    tests = [b.formula(sql, t.BOOLEAN, *pair, nullable=False, may_raise=False) for pair in zip(these, those)]
    return [test.changed(operator="<=>", label=f"({key.name} <=> {key.name})") for test, key in zip(tests, these)]


def _ends_with_sort(plan: Plan) -> bool:
    while isinstance(plan, n.Project | n.Filter):
        plan = plan.child
    return isinstance(plan, n.Sort)


class _Domain:
    def __init__(self, outer: Plan, columns: list[Attribute]) -> None:
        self._outer = outer
        self._columns = columns
        self._ids = {column.id for column in columns}

    def _combinations(self) -> _Rows:
        """With new ids each time."""
        keys = [(column.renewed().changed(is_hidden=False), column) for column in self._columns]
        return _Rows(n.Aggregate(self._outer, list(keys), []), columns_of(keys))

    def _within(self, rows: _Rows, expression: Expr) -> Expr:
        return with_outer_as({column.id: key for column, key in zip(self._columns, rows.keys)}, expression)

    def _items(self, rows: _Rows, items: Sequence[n.Item]) -> list[n.Item]:
        return [(column, self._within(rows, value)) for column, value in items]

    def _is_correlated(self, plan: Plan) -> bool:
        return not outer_ids(plan).isdisjoint(self._ids)

    def pushed_into(self, plan: Plan) -> _Rows:
        if not self._is_correlated(plan) and not _ends_with_sort(plan):
            domain = self._combinations()
            return _Rows(n.Join(plan, domain.plan, "inner"), domain.keys)
        match plan:
            case n.Join():
                return self._join(plan)
            case n.Union():
                return self._union(plan)
            case n.Unary():
                return self._over(plan, self.pushed_into(plan.child))
        raise not_supported("A recursive query or a Python function of rows within a correlated subquery")

    def _over(self, plan: n.Unary, below: _Rows) -> _Rows:
        match plan:
            case n.Filter():
                return below._replace(plan=n.Filter(below.plan, self._within(below, plan.condition)))
            case n.Project():
                needed = references([*below.keys, *below.order])
                items = [
                    *self._items(below, plan.items),
                    *kept(each for each in below.plan.output if each.id in needed),
                ]
                return below._replace(plan=n.Project(below.plan, items))
            case n.Generate():
                return below._replace(plan=n.Generate(below.plan, self._within(below, plan.array), plan.element))
            case n.Window():
                calls = [
                    (column, self._within(below, call.also_partitioned_by(below.keys))) for column, call in plan.calls
                ]
                return below._replace(plan=n.Window(below.plan, calls))
            case n.Aggregate():
                return self._aggregate(plan, below)
            case n.Sort():
                return self._sort(plan, below)
            case n.Limit():
                return _limit(plan, below)
            case n.TableFunction():
                return _Rows(plan.passing_on(below.plan, below.keys), below.keys)
            case n.Hint() | n.Repartition():
                return below
        raise not_supported("A recursive query or a Python function of rows within a correlated subquery")

    def _aggregate(self, plan: n.Aggregate, below: _Rows) -> _Rows:
        keys, calls = [*self._items(below, plan.keys), *kept(below.keys)], self._items(below, plan.calls)
        if plan.keys:
            return _Rows(replace(plan, child=below.plan, keys=keys, calls=calls), below.keys)
        # With no GROUP BY there is a row even for a combination that has none to total.
        totals = [(column.renewed(), call) for column, call in calls]
        domain = self._combinations()
        matching = b.conjunction(_alike(domain.keys, below.keys))
        joined = n.Join(domain.plan, n.Aggregate(below.plan, keys, list(totals)), "left", matching)
        items = [(column, for_no_rows(total)) for column, (total, _) in zip(plan.output, totals)]
        return _Rows(n.Project(joined, [*items, *kept(domain.keys)]), domain.keys)

    def _sort(self, plan: n.Sort, below: _Rows) -> _Rows:
        """Only a limit above has a use for the order, so it is kept for that."""
        items = self._items(below, [(Attribute.holding(key.children[0]), key.children[0]) for key in plan.keys])
        order = [key.changed(children=(column,)) for key, (column, _) in zip(plan.keys, items)]
        return _Rows(n.Project(below.plan, [*kept(below.plan.output), *items]), below.keys, order)

    def _join(self, join: n.Join) -> _Rows:
        left = self.pushed_into(join.left)
        tests = [self._within(left, test) for test in b.conjuncts(join.condition)]
        if join.how not in ("right", "full") and not self._is_correlated(join.right):
            return _Rows(replace(join, left=left.plan, condition=b.conjunction(tests)), left.keys)
        right = self.pushed_into(join.right)
        condition = b.conjunction([*tests, *_alike(left.keys, right.keys)])
        joined = replace(join, left=left.plan, right=right.plan, condition=condition)
        if join.how != "full":
            return _Rows(joined, right.keys if join.how == "right" else left.keys)
        either = [(one.renewed(), apply("coalesce", one, other)) for one, other in zip(left.keys, right.keys)]
        return _Rows(n.Project(joined, [*kept(join.output), *either]), columns_of(either))

    def _union(self, union: n.Union) -> _Rows:
        keys = self._combinations().keys
        parts = map(self.pushed_into, union.parts)
        return _Rows(
            n.Union([n.Project(part.plan, [*kept(union.output), *zip(keys, part.keys)]) for part in parts]), keys
        )


def _limit(limit: n.Limit, below: _Rows) -> _Rows:
    place = Attribute("place", t.INT, nullable=False)
    numbering = over_rows(apply("row_number"), below.keys, below.order or [SortKey(b.TRUE)])
    tests = [apply(">", place, limit.offset)]
    if limit.count is not None:
        tests.append(apply("<=", place, limit.offset + limit.count))
    return below._replace(plan=n.Filter(n.Window(below.plan, [(place, numbering)]), b.conjunction(tests)))
