"""Queries: WITH, set operations, and what a FROM clause names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql.builtins import apply
from engine.sql.builtins.generators import or_one_empty_row
from engine.sql.catalog.entries import delta_location
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve, resolve_all, select_items
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute, Generator
from engine.sql.parsing import recursion, selects, table_functions
from engine.sql.parsing.dialect import refused, require_only
from engine.sql.parsing.expressions import Expressions
from engine.sql.plan import combining, reshaping
from engine.sql.plan.grouping import distinct
from engine.sql.plan.nodes import Hint, Item, Join, Plan, kept
from engine.sql.plan.one_row import one_row
from engine.sql.plan.selecting import aliased, select
from engine.sql.sources.registry import is_format
from engine.sql.types import STRING

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


@dataclass(frozen=True)
class WithinView:
    """A stored view is read in other sessions too, so it sees no temporary view, and has a database of its own."""

    database: str
    inputs: list[Plan] = field(default_factory=list)  # the tables, views and files that it has named


@dataclass(frozen=True)
class Queries:
    """Plans queries. Its fields are what a query can see at one place in a statement."""

    session: SparkSession
    parameters: Mapping[Any, s.Syntax] = field(default_factory=dict)
    tables: Mapping[str, Plan] = field(default_factory=dict)  # those of WITH
    outer: Scope | None = None  # of the query that this is a subquery of
    hints: Mapping[str, str] = field(default_factory=dict)  # the join strategy that is asked for, by table
    reads_files: bool = True  # whether FROM may name a file, as in parquet.`path`
    within_view: WithinView | None = None

    def expressions(self, windows: Sequence[Any] = ()) -> Expressions:
        def subquery(node: Any) -> Callable[[Scope], Plan]:
            def plan_within(scope: Scope) -> Plan:
                without_aliases = replace(scope, before={}, after={})
                return replace(self, outer=without_aliases, hints={}).plan(node)

            return plan_within

        return Expressions(subquery, self.parameters, windows)

    def scope(self, plan: Plan) -> Scope:
        return Scope(self.session, plan, self.outer)

    def constant(self, node: Any, what: str) -> Any:
        return b.value_of(resolve(self.expressions().of(node), Scope(self.session, one_row())), what)

    def plan(self, node: Any) -> Plan:
        queries = self
        if clause := node.args.get("with_"):
            for named in clause.expressions:
                if clause.args.get("recursive") and recursion.names_itself(named):
                    table = recursion.plan_recursive(queries, named)
                else:
                    table = aliased(queries.plan(named.this), names=named.alias_column_names)
                queries = replace(queries, tables={**queries.tables, named.alias.lower(): table})
        if isinstance(node, exp.Select):
            return selects.plan_select(queries, node)
        if isinstance(node, exp.SetOperation):
            require_only(node, ["this", "expression", "distinct", *selects.COMMON_CLAUSES])
            return selects.ordered_and_limited(queries, queries._combined(node), node)
        if isinstance(node, exp.Subquery) and not isinstance(node.this, exp.Table):
            require_only(node, ["this", "alias", "pivots", "sample", "joins", *selects.COMMON_CLAUSES])
            return selects.ordered_and_limited(queries, queries.plan(node.this), node)
        if isinstance(node, exp.Values):
            return queries.relation(node)
        raise refused(node)

    def _combined(self, node: Any) -> Plan:
        """UNION, INTERSECT or EXCEPT."""
        left = self.plan(node.this)
        right = self.plan(node.expression)
        is_distinct = node.args.get("distinct")
        if isinstance(node, exp.Union):
            union = combining.union(left, right)
            return distinct(union) if is_distinct else union
        return combining.set_operation(left, right, isinstance(node, exp.Intersect), not is_distinct)

    def relation(self, node: Any) -> Plan:
        """One entry of a FROM clause. Its columns get new ids, so a table can be used twice."""
        name: Sequence[str] = ()
        if isinstance(node, exp.Table):
            require_only(node, ["this", "db", "catalog", "alias", "pivots", "sample", "joins", "version"])
            plan = table_functions.plan_call(self, node.this) if isinstance(node.this, exp.Func) else self._table(node)
            name = [part.name for part in node.parts[-2:]]
        elif isinstance(node, exp.Values):
            require_only(node, ["expressions", "alias", "joins", *selects.COMMON_CLAUSES])
            plan = selects.ordered_and_limited(self, self._values(node), node)
        elif isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias:
            return self.joined(self.relation(node.this), node.args.get("joins") or ())
        else:
            plan = self.relation(node.this) if isinstance(node.this, exp.Table) else self.plan(node)
        name = [node.alias] if node.alias else name
        if name and (strategy := self.hints.get(name[-1].lower())):
            plan = Hint(plan, strategy)
        plan = aliased(plan, *name, names=node.alias_column_names, renew=True)
        plan = selects.sampled(self, plan, node.args.get("sample"))
        for pivot in node.args.get("pivots") or ():
            reshaped = self._unpivoted(plan, pivot) if pivot.unpivot else self._pivoted(plan, pivot)
            plan = aliased(reshaped, pivot.alias) if pivot.alias else aliased(reshaped)
        return self.joined(plan, node.args.get("joins") or ())

    def _table(self, node: Any) -> Plan:
        if version := node.args.get("version"):
            return self._earlier_version(node, version)
        if not node.db and node.name.lower() in self.tables:
            return self.tables[node.name.lower()]
        plan = self._outside_table(node)
        if self.within_view:
            self.within_view.inputs.append(plan)
        return plan

    def _earlier_version(self, node: Any, clause: Any) -> Plan:
        """VERSION AS OF, and TIMESTAMP AS OF."""
        moment = resolve(self.expressions().of(clause.expression), self.scope(one_row()))
        option = {f"{clause.name.lower()}AsOf": b.value_of(cast(moment, STRING), "The version")}
        table = self._outside_table(node)
        return self.session.read.load(delta_location(table, node.name), "delta", **option)._plan

    def _outside_table(self, node: Any) -> Plan:
        """Files, or what the catalog has of that name."""
        names_a_format = node.db and (is_format(node.db) or node.db.lower() == "jdbc")
        if names_a_format and not self.session.catalog.databaseExists(node.db):
            if not self.reads_files:
                raise AnalysisException(
                    "[UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY] Only your datasets can be read here, by their names."
                )
            return self.session.read.load(node.name, node.db)._plan
        tables = self.session.catalog.tables
        name = [part.name for part in node.parts]
        if not self.within_view:
            return tables.plan_of(name)
        in_database = name if node.db else [self.within_view.database, *name]
        namespace, key = tables.locate(in_database)
        is_temporary = key not in namespace and not node.db and key in tables.views
        if is_temporary or namespace is tables.shared.global_views:
            raise AnalysisException(
                f"[INVALID_TEMP_OBJ_REFERENCE] A view that lasts cannot read the temporary view `{key}`. "
                "Use CREATE TEMP VIEW, or save that as a table."
            )
        return tables.plan_of(in_database)

    def _values(self, node: Any) -> Plan:
        scope = self.scope(one_row())
        expressions = self.expressions()
        rows = [resolve_all(expressions.all(row.expressions), scope) for row in node.expressions]
        if len(set(map(len, rows))) > 1:
            raise AnalysisException(
                "[INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH] Every row of VALUES needs as many values as the first."
            )
        structs = [b.struct_of((f"col{number}", value) for number, value in enumerate(row, 1)) for row in rows]
        generator = Generator(apply("array", *structs)).changed(label="VALUES")
        return select(scope.plan, [(Attribute.holding(value, name), value) for name, value in b.fields_of(generator)])

    def generated(self, plan: Plan, function: Any, alias: Any, is_outer: bool) -> Plan:
        """LATERAL VIEW."""
        if not isinstance(function, exp.Anonymous):
            raise refused(function)
        generator = resolve(self.expressions().of(function), self.scope(plan))
        if not isinstance(generator, Generator):
            raise AnalysisException(f"[UNRESOLVABLE_TABLE_VALUED_FUNCTION] `{generator.label}` does not give rows.")
        if is_outer:
            generator = or_one_empty_row(generator).changed(label=generator.label)
        syntax: s.Syntax = s.Resolved(generator)
        if alias and alias.columns:
            syntax = s.Alias(syntax, tuple(column.name for column in alias.columns))
        qualifier = (alias.name.lower(),) if alias else ()
        generated = select_items(syntax, self.scope(plan))
        items = [(column.changed(qualifier=qualifier), value) for column, value in generated]
        return select(plan, [*kept(plan.output), *items])

    def joined(self, plan: Plan, joins: Sequence[Any]) -> Plan:
        for join in joins:
            require_only(join, ["this", "on", "using", "side", "kind", "method", "pivots"])
            if join.method not in ("", "NATURAL") or join.args.get("pivots"):
                raise refused(join)
            if isinstance(join.this, exp.Lateral):
                plan = self._lateral_join(plan, join)
                continue
            pairs = combining.side_by_side(plan, self.relation(join.this))
            how = combining.join_kind(join.side + join.kind or "inner")
            names = [name.name for name in join.args.get("using") or ()]
            if join.method == "NATURAL":
                right_names = {column.name.lower() for column in pairs.right.visible}
                names = [column.name for column in plan.visible if column.name.lower() in right_names]
            test = join.args.get("on") and resolve(self.expressions().of(join.args["on"]), self.scope(pairs))
            plan = combining.join_using(pairs, how, names) if names else combining.join_on(pairs, how, test)
        return plan

    def _lateral_join(self, plan: Plan, join: Any) -> Plan:
        if join.method or join.args.get("using"):
            raise AnalysisException("[INCOMPATIBLE_JOIN_TYPES] A lateral join takes neither NATURAL nor USING.")
        lateral = join.this
        within = replace(self, outer=self.scope(plan), hints={})
        is_call = isinstance(lateral.this, exp.Func)
        rows = table_functions.plan_call(within, lateral.this) if is_call else within.plan(lateral.this)
        name = [lateral.alias] if lateral.alias else []
        rows = aliased(rows, *name, names=lateral.alias_column_names, renew=True)
        test = join.args.get("on") and resolve(
            self.expressions().of(join.args["on"]), self.scope(Join(plan, rows, "inner"))
        )
        return combining.join_lateral(plan, rows, combining.join_kind(join.side + join.kind or "inner"), test)

    def _items(self, nodes: Sequence[Any], plan: Plan) -> list[Item]:
        """The columns that those expressions would give in a select list."""
        scope = self.scope(plan)
        items: list[Item] = []
        for syntax in self.expressions().all(nodes):
            items.extend(select_items(syntax, scope))
        return items

    def _pivoted(self, plan: Plan, node: Any) -> Plan:
        (for_clause,) = node.fields
        pivot_column = resolve(self.expressions().of(for_clause.this), self.scope(plan))
        aggregates = self._items(node.expressions, plan)
        values = [(column.name, value) for column, value in self._items(for_clause.expressions, plan)]
        used = pivot_column.references.union(*(value.references for _, value in aggregates))
        keys = kept(column for column in plan.visible if column.id not in used)
        return reshaping.pivot(plan, keys, pivot_column, values, aggregates)

    def _unpivoted(self, plan: Plan, node: Any) -> Plan:
        (for_clause,) = node.fields
        (value_column,) = node.expressions
        if isinstance(value_column, exp.Tuple):
            raise refused(node)
        items = self._items(for_clause.expressions, plan)
        used = frozenset().union(*(value.references for _, value in items))
        others = kept(column for column in plan.visible if column.id not in used)
        includes_nulls = bool(node.args.get("include_nulls"))
        return reshaping.unpivot(plan, others, items, for_clause.this.name, value_column.name, includes_nulls)
