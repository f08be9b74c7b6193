"""`_metadata` and `input_file_name`. Only a query that asks has its scan say which file each row is from."""

from __future__ import annotations

from collections.abc import Sequence

from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, FileFacts
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import Plan, kept
from engine.sql.sources.source import FILE_FACTS


def reads_files(plan: Plan) -> bool:
    return any(isinstance(node, n.Scan) and node.source.with_file_facts() for node in plan.walk())


def supplied(plan: Plan, expressions: Sequence[Expr]) -> tuple[Plan, list[Expr]]:
    """The plan with the facts as a column, and the expressions in terms of that. Where there is no file, it is NULL."""
    if not any(expression.contains(FileFacts) for expression in expressions):
        return plan, list(expressions)
    column = Attribute("_metadata", FILE_FACTS)
    rewritten = [each.rewritten(lambda node: column if isinstance(node, FileFacts) else None) for each in expressions]
    return _with(column, plan), rewritten


def _with(column: Attribute, plan: Plan) -> Plan:
    match plan:
        case n.Scan() if source := plan.source.with_file_facts():
            return n.Scan(source, [*plan.wanted, (column, len(plan.source.schema))])
        case n.Project():
            return n.Project(_with(column, plan.child), [*plan.items, (column, column)], plan.renames)
        case n.Union():
            return n.Union([n.Project(_with(column, part), kept([*part.output, column])) for part in plan.parts])
        case n.Join() if plan.how in ("semi", "anti", "mark") or not reads_files(plan.right):
            return plan.over(_with(column, plan.left), plan.right)
        case n.Join() if not reads_files(plan.left):
            return plan.over(plan.left, _with(column, plan.right))
        case n.Join():
            raise AnalysisException(
                "[MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION] Both sides of this join read files. "
                "Make the file's name a column before the join."
            )
        case n.Unary() if plan.can_widen:
            return plan.over(_with(column, plan.child))
    return n.Project(plan, [*kept(plan.output), (column, b.null(FILE_FACTS))])
