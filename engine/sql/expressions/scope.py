"""What a name means at some place in a query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.sql.builtins.surroundings import file_facts
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions.syntax import Reference
from engine.sql.expressions.typed import Attribute, Expr, Outer
from engine.sql.plan import nodes
from engine.sql.plan.file_facts import reads_files

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

Found = tuple[Expr, Sequence[str]]  # what the start of a name means, and the fields that follow


class UnresolvedColumn(AnalysisException):
    pass


class NeedsOuterQuery(UnresolvedColumn):
    """A column was marked with `outer()`, and the query around this one is not known yet."""


@dataclass(frozen=True)
class Scope:
    session: SparkSession
    plan: nodes.Plan
    outer: Scope | None = None  # that of the query around a subquery
    reaches_back: bool = False  # a filter or a sort may use columns that a select has just dropped
    before: dict[str, Expr] = field(default_factory=dict)  # names that go before columns: lambdas' parameters
    after: dict[str, Expr] = field(default_factory=dict)  # and those that go after: the select list's aliases
    parameters: dict[tuple[str, ...], Expr] = field(default_factory=dict)  # of the SQL function whose body this is

    def _layers(self) -> Iterator[list[Attribute]]:
        plan = self.plan
        yield plan.output
        while self.reaches_back and plan.can_widen:
            plan = plan.children[0]
            yield plan.output

    def find(self, parts: Sequence[str]) -> Found | None:
        first = parts[0].lower()
        if first in self.before and (len(parts) == 1 or not _matching(self.plan.output, parts, qualified=True)):
            return self.before[first], parts[1:]
        for columns in self._layers():
            if found := _matching(columns, parts):
                return found
        if first in self.after:
            return self.after[first], parts[1:]
        for length in (2, 1):
            if value := self.parameters.get(tuple(map(str.lower, parts[:length]))):
                return value, parts[length:]
        if first == "_metadata" and reads_files(self.plan):
            return file_facts(), parts[1:]
        if self.outer and (found := self.outer.find(parts)):
            return seen_from_within(found[0]), found[1]
        return None

    def missing(self, parts: Sequence[str]) -> AnalysisException:
        name = ".".join(parts)
        if len(parts) > 1:
            known = [".".join([*column.qualifier[-1:], column.name]) for column in self.plan.visible]
        else:
            known = [column.name for column in self.plan.visible]
        advice = " Its name has a dot in it, so put that in backticks." if name in known else ""
        return UnresolvedColumn(
            f"[UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no column `{name}`. {nearest(name, known)}{advice}"
        )

    def candidates(self, reference: Reference) -> list[Attribute]:
        """Where `df.age` is now. In a self-join, that is on the side where `df` is nearest, which may be both."""
        ids = [reference.attribute.id]
        if ids[0] in self.plan.renamed:
            traces = _traces(self.plan, reference, {})
            ids = [column_id for depth, column_id in traces if depth == min(traces)[0]] or ids
        for columns in self._layers():
            if found := list({column.id: column for column in columns if column.id in ids}.values()):
                return found
        name = reference.attribute.name
        has_namesake = name.lower() in (column.name.lower() for column in self.plan.visible)
        message = f"[MISSING_ATTRIBUTES] `{name}` is a column of another DataFrame, or has been dropped or replaced."
        if has_namesake:
            message += f' To mean this one\'s, write col("{name}").'
        raise UnresolvedColumn(message)


def seen_from_within(expression: Expr) -> Expr:
    """An expression of the query around a subquery, for use in the subquery."""
    return expression.rewritten(lambda node: Outer(node) if isinstance(node, Attribute) else None)


def _matching(columns: list[Attribute], parts: Sequence[str], qualified: bool = False) -> Found | None:
    lowered = tuple(map(str.lower, parts))
    shortest_qualifier = 1 if qualified else 0
    for length in range(min(len(parts) - 1, 2), shortest_qualifier - 1, -1):
        found = {
            column.id: column
            for column in columns
            if column.name.lower() == lowered[length]
            and (column.qualifier[-length:] == lowered[:length] if length else not column.is_hidden)
        }
        if len(found) > 1:
            options = ", ".join(f"`{'.'.join([*column.qualifier, column.name])}`" for column in found.values())
            raise AnalysisException(
                f"[AMBIGUOUS_REFERENCE] `{'.'.join(parts)}` could be any of {options}. "
                'Say whose it is, as in people["name"], or rename one of them.'
            )
        for column in found.values():
            return column.changed(name=parts[length], label=parts[length]), parts[length + 1 :]
    return None


def _traces(
    plan: nodes.Plan, reference: Reference, seen: dict[nodes.Plan, list[tuple[int, int]]]
) -> list[tuple[int, int]]:
    """For each way down to the reference's DataFrame: how long it is, and the id that the column comes up with."""
    if plan is reference.origin:
        return [(0, reference.attribute.id)]
    if plan not in seen:
        renames = plan.renames if isinstance(plan, nodes.Project) else {}
        below = [trace for child in plan.children for trace in _traces(child, reference, seen)]
        step = 0 if renames else 1
        seen[plan] = sorted({(depth + step, renames.get(column_id, column_id)) for depth, column_id in below})[:2]
    return seen[plan]
