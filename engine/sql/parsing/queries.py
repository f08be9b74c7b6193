"""Queries: WITH, set operations, and what a FROM clause names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql.builtins import apply
from engine.sql.builtins.generators import or_one_empty_row
from engine.sql.errors import AnalysisException, not_supported
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve, resolve_all, select_items
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute, Generator
from engine.sql.parsing import selects
from engine.sql.parsing.dialect import refused, require_only
from engine.sql.parsing.expressions import Expressions
from engine.sql.parsing.selects import one_row
from engine.sql.plan import combining, reshaping
from engine.sql.plan.grouping import distinct
from engine.sql.plan.nodes import Hint, Plan, kept
from engine.sql.plan.selecting import aliased, select
from engine.sql.sources.registry import is_format

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


@dataclass(frozen=True)
class Queries:
    session: SparkSession
    parameters: Mapping[Any, s.Syntax] = field(default_factory=dict)
    tables: Mapping[str, Plan] = field(default_factory=dict)  # those of WITH
    outer: Scope | None = None
    hints: Mapping[str, str] = field(default_factory=dict)
    reads_files: bool = True

    def expressions(self, windows: Sequence[Any] = ()) -> Expressions:
        def subquery(node: Any) -> Callable[[Scope], Plan]:
            return lambda scope: replace(self, outer=replace(scope, before={}, after={}), hints={}).plan(node)

        return Expressions(subquery, self.parameters, windows)

    def scope(self, plan: Plan) -> Scope:
        return Scope(self.session, plan, self.outer)

    def constant(self, node: Any, what: str) -> Any:
        return b.value_of(resolve(self.expressions().of(node), Scope(self.session, one_row())), what)

    def plan(self, node: Any) -> Plan:
        queries = self
        if clause := node.args.get("with_"):
            if clause.args.get("recursive"):
                raise not_supported("WITH RECURSIVE", "Write the loop in Python.")
            for named in clause.expressions:
                table = aliased(queries.plan(named.this), names=named.alias_column_names)
                queries = replace(queries, tables={**queries.tables, named.alias.lower(): table})
        if isinstance(node, exp.Select):
            return selects.plan_select(queries, node)
        if isinstance(node, exp.SetOperation):
            require_only(node, ["this", "expression", "distinct", *selects.ENDINGS])
            return selects.ended(queries, queries._combined(node), node)
        if isinstance(node, exp.Subquery) and not isinstance(node.this, exp.Table):
            require_only(node, ["this", "alias", "pivots", "sample", "joins", *selects.ENDINGS])
            return selects.ended(queries, queries.plan(node.this), node)
        if isinstance(node, exp.Values):
            return queries.relation(node)
        raise refused(node)

    def _combined(self, node: Any) -> Plan:
        left, right, is_set = self.plan(node.this), self.plan(node.expression), node.args.get("distinct")
        if isinstance(node, exp.Union):
            return distinct(combining.union(left, right)) if is_set else combining.union(left, right)
        return combining.set_operation(left, right, isinstance(node, exp.Intersect), not is_set)

    def relation(self, node: Any) -> Plan:
        """One entry of a FROM clause. Its columns get new ids, so a table can be used twice."""
        name: Sequence[str] = ()
        if isinstance(node, exp.Table):
            require_only(node, ["this", "db", "catalog", "alias", "pivots", "sample", "joins"])
            plan = self._function(node.this) if isinstance(node.this, exp.Func) else self._table(node)
            name = [part.name for part in node.parts[-2:]]
        elif isinstance(node, exp.Values):
            require_only(node, ["expressions", "alias", "joins", *selects.ENDINGS])
            plan = selects.ended(self, self._values(node), node)
        elif isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias:
            return self.joined(self.relation(node.this), node.args.get("joins") or ())
        else:
            plan = self.relation(node.this) if isinstance(node.this, exp.Table) else self.plan(node)
        name = [node.alias] if node.alias else name
        if name and (strategy := self.hints.get(name[-1].lower())):
            plan = Hint(plan, strategy)
        plan = selects.sampled(
            self, aliased(plan, *name, names=node.alias_column_names, renew=True), node.args.get("sample")
        )
        for pivot in node.args.get("pivots") or ():
            reshaped = self._unpivoted(plan, pivot) if pivot.unpivot else self._pivoted(plan, pivot)
            plan = aliased(reshaped, pivot.alias) if pivot.alias else aliased(reshaped)
        return self.joined(plan, node.args.get("joins") or ())

    def _table(self, node: Any) -> Plan:
        if not node.db and node.name.lower() in self.tables:
            return self.tables[node.name.lower()]
        names_a_format = node.db and (is_format(node.db) or node.db.lower() == "jdbc")
        if names_a_format and not self.session.catalog.databaseExists(node.db):
            if not self.reads_files:
                raise AnalysisException(
                    "[UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY] Only your datasets can be read here, by their names."
                )
            return self.session.read.load(node.name, node.db)._plan
        return self.session.catalog.tables.plan_of([part.name for part in node.parts])

    def _function(self, node: Any) -> Plan:
        if node.name.lower() == "range":
            return self.session.range(*[self.constant(it, "A bound of range") for it in node.expressions])._plan
        return self.generated(one_row(), node, None, False)

    def _values(self, node: Any) -> Plan:
        scope, expressions = self.scope(one_row()), self.expressions()
        rows = [resolve_all(expressions.all(row.expressions), scope) for row in node.expressions]
        if len(set(map(len, rows))) > 1:
            raise AnalysisException(
                "[INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH] Every row of VALUES needs as many values as the first."
            )
        structs = [b.struct_of((f"col{at}", value) for at, value in enumerate(row, 1)) for row in rows]
        generator = Generator(apply("array", *structs)).changed(label="VALUES")
        return select(scope.plan, [(Attribute.holding(value, name), value) for name, value in b.fields_of(generator)])

    def generated(self, plan: Plan, function: Any, alias: Any, is_outer: bool) -> Plan:
        """LATERAL VIEW."""
        if not isinstance(function, exp.Anonymous):
            raise not_supported("A lateral subquery")
        generator = resolve(self.expressions().of(function), self.scope(plan))
        if not isinstance(generator, Generator):
            raise AnalysisException(f"[UNRESOLVABLE_TABLE_VALUED_FUNCTION] `{generator.label}` does not give rows.")
        syntax: s.Syntax = s.Resolved(
            or_one_empty_row(generator).changed(label=generator.label) if is_outer else generator
        )
        syntax = s.Alias(syntax, tuple(it.name for it in alias.columns)) if alias and alias.columns else syntax
        qualifier = (alias.name.lower(),) if alias else ()
        items = [
            (column.changed(qualifier=qualifier), value) for column, value in select_items(syntax, self.scope(plan))
        ]
        return select(plan, [*kept(plan.output), *items])

    def joined(self, plan: Plan, joins: Sequence[Any]) -> Plan:
        for join in joins:
            require_only(join, ["this", "on", "using", "side", "kind", "method", "pivots"])
            if join.method not in ("", "NATURAL") or join.args.get("pivots"):
                raise refused(join)
            if isinstance(join.this, exp.Lateral):
                if join.side or (join.args.get("on") and join.args["on"] != exp.true()):
                    raise refused(join)
                plan = self.generated(plan, join.this.this, join.this.args.get("alias"), False)
                continue
            pairs = combining.side_by_side(plan, self.relation(join.this))
            how = combining.join_kind(join.side + join.kind or "inner")
            names = [name.name for name in join.args.get("using") or ()]
            if join.method:
                names = [
                    it.name
                    for it in plan.visible
                    if it.name.lower() in (other.name.lower() for other in pairs.right.visible)
                ]
            test = join.args.get("on") and resolve(self.expressions().of(join.args["on"]), self.scope(pairs))
            plan = combining.join_using(pairs, how, names) if names else combining.join_on(pairs, how, test)
        return plan

    def _pivoted(self, plan: Plan, node: Any) -> Plan:
        scope, expressions = self.scope(plan), self.expressions()
        (clause,) = node.fields
        column = resolve(expressions.of(clause.this), scope)
        totals = [item for it in expressions.all(node.expressions) for item in select_items(it, scope)]
        values = [
            (it.name, value)
            for syntax in expressions.all(clause.expressions)
            for it, value in select_items(syntax, scope)
        ]
        used = column.references.union(*(value.references for _, value in totals))
        return reshaping.pivot(plan, kept(it for it in plan.visible if it.id not in used), column, values, totals)

    def _unpivoted(self, plan: Plan, node: Any) -> Plan:
        (clause,), (value,) = node.fields, node.expressions
        if isinstance(value, exp.Tuple):
            raise refused(node)
        items = [
            item for it in self.expressions().all(clause.expressions) for item in select_items(it, self.scope(plan))
        ]
        used = frozenset().union(*(it.references for _, it in items))
        others = kept(column for column in plan.visible if column.id not in used)
        return reshaping.unpivot(
            plan, others, items, clause.this.name, value.name, bool(node.args.get("include_nulls"))
        )
