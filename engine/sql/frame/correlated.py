"""A DataFrame that uses `column.outer()`. Its types are not known until the query around it is, so its steps wait."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar, cast

from engine.sql.column import Column
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.expressions.scope import NeedsOuterQuery, Scope
from engine.sql.plan.combining import side_by_side
from engine.sql.plan.nodes import Plan

Method = TypeVar("Method", bound=Callable[..., Any])
_TRANSFORMATIONS = {
    *("alias", "drop", "select", "selectExpr", "toDF", "withColumn", "withColumnRenamed", "withColumns"),
    *("distinct", "dropDuplicates", "dropna", "fillna", "filter", "limit", "offset", "orderBy", "sort", "where"),
    *("crossJoin", "exceptAll", "hint", "intersect", "intersectAll", "join", "subtract", "union", "unionByName"),
    *("agg", "avg", "groupBy", "groupby", "max", "mean", "min", "sum"),
}


def within(scope: Scope, value: Any) -> Any:
    """If it is a DataFrame, the same as a subquery of that scope, with none of its ids in common with the scope's."""
    if isinstance(value, CorrelatedFrame):
        return value._build(scope)
    if "_plan" not in getattr(value, "__dict__", ()):
        return value
    frame = value._derive(side_by_side(scope.plan, value._plan).right)
    frame._outer = scope
    return frame


def may_be_correlated(method: Method) -> Method:
    @wraps(method)
    def now_or_later(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except NeedsOuterQuery as error:
            return CorrelatedFrame(partial(_called_within, method, arguments, keywords), str(error))

    return cast(Method, now_or_later)


def _called_within(
    method: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any], scope: Scope
) -> Any:
    by_name = {name: within(scope, value) for name, value in keywords.items()}
    return method(*[within(scope, value) for value in arguments], **by_name)


class CorrelatedFrame:
    def __init__(self, build: Callable[[Scope], Any], complaint: str, is_grouped: bool = False) -> None:
        """`complaint` says which column is missing, for any use but as a subquery."""
        self._build = build
        self._complaint = complaint
        self._is_grouped = is_grouped

    def __getattr__(self, name: str) -> Callable[..., CorrelatedFrame]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in _TRANSFORMATIONS and not (name == "count" and self._is_grouped):
            raise self.unresolved()

        def call(frame: Any, *arguments: Any, **keywords: Any) -> Any:
            return getattr(frame, name)(*arguments, **keywords)

        def later(*arguments: Any, **keywords: Any) -> CorrelatedFrame:
            build = partial(_called_within, call, (self, *arguments), keywords)
            return CorrelatedFrame(build, self._complaint, is_grouped=name.lower() == "groupby")

        return later

    def unresolved(self) -> AnalysisException:
        return NeedsOuterQuery(f"{self._complaint} Use this DataFrame in scalar, exists, isin or lateralJoin.")

    def scalar(self) -> Column:
        return Column(s.Subquery("scalar", partial(plan_within, frame=self)))

    def exists(self) -> Column:
        return Column(s.Subquery("exists", partial(plan_within, frame=self)))


def plan_within(scope: Scope, frame: Any) -> Plan:
    """The plan of a DataFrame that is a subquery of that scope."""
    built = within(replace(scope, before={}, after={}, reaches_back=False), frame)
    if isinstance(built, CorrelatedFrame):  # it uses a query that is still further out
        raise built.unresolved()
    return side_by_side(scope.plan, built._plan).right
