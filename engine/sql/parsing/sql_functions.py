"""Functions that are written in SQL. A call is replaced by the function's body, so it costs no more than that."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, Generator, WindowCall
from engine.sql.parsing.dialect import parse, refused
from engine.sql.parsing.expressions import data_type
from engine.sql.parsing.queries import Queries
from engine.sql.plan.nodes import Plan, Project
from engine.sql.plan.one_row import one_row
from engine.sql.plan.selecting import forbid

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_ONLY_INFORMATIVE = (exp.LanguageProperty, exp.StabilityProperty, exp.SqlReadWriteProperty, exp.TemporaryProperty)


class SqlFunction:
    def __init__(self, statement: str, full_name: str) -> None:
        """From its CREATE FUNCTION."""
        node = parse(statement)
        if not isinstance(node.expression, exp.Return):
            raise not_supported("A function that is a Java class")
        self.statement = statement
        self.full_name = full_name
        self.name = full_name.rpartition(".")[2]
        self.comment: str | None = None
        self._parameters = node.this.expressions
        self._body = node.expression.this
        self._returns: Any = None
        self.gives_rows = False
        self._callers: set[int] = set()  # the threads that are within its body
        for clause in node.args["properties"].expressions if node.args.get("properties") else ():
            if isinstance(clause, exp.ReturnsProperty):
                self._returns, self.gives_rows = clause.this, bool(clause.args.get("is_table"))
            elif isinstance(clause, exp.SchemaCommentProperty):
                self.comment = clause.name
            elif not isinstance(clause, _ONLY_INFORMATIVE):
                raise refused(clause)

    def description(self, session: SparkSession) -> list[str]:
        """The lines of DESCRIBE FUNCTION. Making them also checks the body."""
        kinds = {parameter.name: data_type(parameter.kind) for parameter in self._parameters}
        samples = [Attribute(name, kind) for name, kind in kinds.items()]
        if self.gives_rows:
            returns = ", ".join(f"{each.name} {t.sql_name(each.type)}" for each in self.rows(session, samples).visible)
        else:
            returns = t.sql_name(self.called(session, samples).type)
        inputs = ", ".join(f"{name} {t.sql_name(kind)}" for name, kind in kinds.items())
        return [
            f"Function: {self.full_name}",
            f"Type:     {'TABLE' if self.gives_rows else 'SCALAR'}",
            f"Input:    {inputs or '()'}",
            f"Returns:  {returns}",
        ]

    def called(self, session: SparkSession, arguments: Sequence[Expr], keywords: Sequence[str] = ()) -> Expr:
        if self.gives_rows:
            raise AnalysisException(f"[NOT_A_SCALAR_FUNCTION] `{self.name}` gives rows. Name it in FROM.")
        given = self._by_parameter(arguments, keywords)
        body = exp.Subquery(this=self._body) if isinstance(self._body, exp.Select | exp.SetOperation) else self._body
        with self._scope(session, given) as scope:
            value = resolve(Queries(session).expressions().of(body), scope)
        if not any(argument.contains(AggregateCall, WindowCall, Generator) for argument in arguments):
            forbid([value], "a function's body", AggregateCall, WindowCall, Generator)
        value = cast(value, data_type(self._returns)) if self._returns else value
        names = [parameter.name.lower() for parameter in self._parameters]
        label = f"{self.full_name}({', '.join(given[name].label for name in names if name in given)})"
        return b.formula("$0", value.type, value, may_raise=False).changed(label=label)

    def rows(self, session: SparkSession, arguments: Sequence[Expr], keywords: Sequence[str] = ()) -> Plan:
        if not self.gives_rows:
            raise AnalysisException(f"[NOT_A_TABLE_FUNCTION] `{self.name}` gives one value, and not rows.")
        with self._scope(session, self._by_parameter(arguments, keywords)) as scope:
            plan = Queries(session, outer=scope).plan(self._body)
        if not isinstance(self._returns, exp.Schema):
            return plan
        columns = [Attribute(column.name, data_type(column.kind)) for column in self._returns.expressions]
        if len(columns) != len(plan.visible):
            raise AnalysisException(
                f"[USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH] `{self.name}` must give {len(columns)} columns."
            )
        return Project(plan, [(column, cast(value, column.type)) for column, value in zip(columns, plan.visible)])

    def _by_parameter(self, arguments: Sequence[Expr], keywords: Sequence[str]) -> dict[str, Expr]:
        names = [parameter.name.lower() for parameter in self._parameters]
        given = dict(zip([*names[: len(arguments) - len(keywords)], *map(str.lower, keywords)], arguments))
        required = {parameter.name.lower() for parameter in self._parameters if not _default_of(parameter)}
        if len(given) < len(arguments) or not required <= given.keys() <= set(names):
            raise AnalysisException(f"[WRONG_NUM_ARGS.WITHOUT_SUGGESTION] `{self.name}` takes ({', '.join(names)}).")
        return given

    @contextmanager
    def _scope(self, session: SparkSession, given: dict[str, Expr]) -> Iterator[Scope]:
        if threading.get_ident() in self._callers:
            raise AnalysisException(f"[CYCLIC_FUNCTION_REFERENCE] `{self.name}` calls itself.")
        scope = Scope(session, one_row())
        values: dict[tuple[str, ...], Expr] = {}
        for parameter in self._parameters:
            name = parameter.name.lower()
            value = given.get(name) or resolve(Queries(session).expressions().of(_default_of(parameter)), scope)
            values[name,] = values[self.name, name] = cast(value, data_type(parameter.kind)).changed(label=name)
        self._callers.add(threading.get_ident())
        try:
            yield replace(scope, parameters=values)
        finally:
            self._callers.remove(threading.get_ident())


def _default_of(parameter: Any) -> Any:
    clause = parameter.find(exp.DefaultColumnConstraint)
    return clause and clause.this
