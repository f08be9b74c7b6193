"""The plan for a call of a user's table function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from engine.core.closures import Snapshot
from engine.sql.errors import AnalysisException
from engine.sql.execution.database import evaluate
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve_all, resolve_arguments, select_items, sort_key
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import select
from engine.sql.plan.whole_groups import place_in_group
from engine.sql.udf_calls import by_keywords
from engine.sql.udtf import AnalyzeArgument, AnalyzeResult, UserDefinedTableFunction
from engine.sql.udtf_calls import TableCall
from engine.sql.values.conversion import to_values


def plan_call(function: UserDefinedTableFunction, arguments: Sequence[s.Syntax], scope: Scope) -> n.Plan:
    """The scope's plan is one row. An argument that is a table takes its place."""
    unnamed = [argument.operand if isinstance(argument, s.Named) else argument for argument in arguments]
    tables = {position: syntax for position, syntax in enumerate(unnamed) if isinstance(syntax, s.Table)}
    if len(tables) > 1:
        raise AnalysisException("[TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS] A function takes only one table.")
    position, table = next(iter(tables.items()), (None, s.Table(scope.plan)))
    whole_row = s.Resolved(_row_of(n.kept(table.plan.visible)))
    values, keywords = resolve_arguments([_with_table_as(whole_row, argument) for argument in arguments], scope)
    analysis = _analysed(function, values, keywords, position)

    table = _as_asked_for(table, analysis)
    in_table = replace(scope, plan=table.plan)
    if analysis.select and position is not None:
        values[position] = _selected_row(analysis, in_table)
    items = [(Attribute.holding(value), value) for value in values]
    if table.partition is not None:
        order = [sort_key(key, in_table) for key in table.order]
        items.append(place_in_group(resolve_all(table.partition, in_table), order))
    rows = select(table.plan, items)

    kinds = [value.type for value in values]
    by_group = table.partition is not None
    call = TableCall(Snapshot(function.func), analysis, kinds, keywords, position, by_group, function.in_arrow)
    results = [Attribute.of(field) for field in analysis.schema.toNullable()]
    return n.TableFunction(rows, function._name, partial(call.run, 0), rows.output, results, call.run)


def _row_of(items: Sequence[n.Item]) -> Expr:
    return b.struct_of((column.name, value) for column, value in items)


def _with_table_as(row: s.Syntax, argument: s.Syntax) -> s.Syntax:
    if isinstance(argument, s.Named):
        return replace(argument, operand=_with_table_as(row, argument.operand))
    return row if isinstance(argument, s.Table) else argument


def _analysed(
    function: UserDefinedTableFunction, values: Sequence[Expr], keywords: tuple[str, ...], table_position: int | None
) -> AnalyzeResult:
    if function.returnType is not None:
        return AnalyzeResult(function.returnType)
    described = []
    for position, value in enumerate(values):
        is_constant = position != table_position and b.is_constant(value)
        known = to_values(evaluate([value]).column(0), value.type)[0] if is_constant else None
        described.append(AnalyzeArgument(value.type, known, position == table_position, is_constant))
    analysis = by_keywords(function.func.analyze, keywords, *described)
    if not isinstance(analysis, AnalyzeResult):
        raise AnalysisException(
            "[TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON] analyze must give an AnalyzeResult."
        )
    return analysis


def _parsed(text: str) -> s.Syntax:
    from engine.sql.parsing.statements import parse_expression  # sqlglot is slow to import

    return parse_expression(text)


def _as_asked_for(table: s.Table, analysis: AnalyzeResult) -> s.Table:
    if not analysis.withSinglePartition and not analysis.partitionBy:
        return table
    if table.partition is not None:
        raise AnalysisException(
            "[TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL] It partitions its table itself."
        )
    order = []
    for key in analysis.orderBy:
        nulls_first = key.ascending if key.overrideNullsFirst is None else key.overrideNullsFirst
        order.append(s.Order(_parsed(key.name), not key.ascending, nulls_first))
    return s.Table(table.plan, tuple(_parsed(key.name) for key in analysis.partitionBy), tuple(order))


def _selected_row(analysis: AnalyzeResult, scope: Scope) -> Expr:
    items: list[n.Item] = []
    for column in analysis.select:
        syntax = _parsed(column.name)
        items += select_items(s.Alias(syntax, (column.alias,)) if column.alias else syntax, scope)
    return _row_of(items)
