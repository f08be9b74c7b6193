"""Operators that work on each row where it is: projections, filters, and the columns that Python computes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Constant, Expr, Now, PythonColumn
from engine.sql.physical import operators as p
from engine.sql.plan.estimates import Estimator
from engine.sql.plan.nodes import Item, columns_of, kept
from engine.sql.values.batch_sizes import copied, row_bytes, rows_that_fit
from engine.sql.values.conversion import instant
from engine.sql.values.layout import batch_of

FIRST_PYTHON_ROWS = 10_000  # that a Python function is given at once, until the size of its results is known


class RowSteps:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._now = Constant(instant(datetime.now(UTC)), t.TIMESTAMP)

    def projected(self, rows: p.Operator, items: Sequence[Item]) -> p.Operator:
        rows, items = self.evaluable_items(rows, items)
        output = columns_of(items)
        if output == rows.output == [value for _, value in items]:
            return rows
        self._estimator.columns.note_items(items)
        estimate = self._estimator.reshaped(rows.estimate, rows.output, output)
        return p.Project([rows], output, estimate, rows.partitioning.through(items), items)

    def narrowed(self, rows: p.Operator, columns: Sequence[Attribute]) -> p.Operator:
        return rows if rows.output == columns else self.projected(rows, kept(columns))

    def filtered(self, rows: p.Operator, tests: Sequence[Expr]) -> p.Operator:
        """A UDF sees only the rows that have passed the conditions before it."""
        columns = rows.output
        groups: list[list[Expr]] = []
        for test in tests:
            if not groups or test.contains(PythonColumn):
                groups.append([])
            groups[-1].append(test)
        for group in groups:
            rows, (condition,) = self.evaluable(rows, [b.conjunction(group)])
            estimate = self._estimator.filtered(rows.estimate, group)
            rows = self.narrowed(p.Filter([rows], rows.output, estimate, rows.partitioning, condition), columns)
        return rows

    def evaluable_items(self, rows: p.Operator, items: Sequence[Item]) -> tuple[p.Operator, list[Any]]:
        rows, values = self.evaluable(rows, [value for _, value in items])
        return rows, list(zip(columns_of(items), values))

    def evaluable(self, rows: p.Operator, expressions: Sequence[Expr]) -> tuple[p.Operator, list[Any]]:
        """What Python computes is appended as columns, which leaves expressions that DuckDB can run."""
        appended: dict[Expr, Attribute] = {}

        def replace(node: Expr) -> Expr | None:
            nonlocal rows
            if not node.contains(PythonColumn):
                return self.timed(node)
            if not isinstance(node, PythonColumn):
                return None
            if node not in appended:
                arguments = [child.rewritten(replace) for child in node.children]
                rows = self._with_column(rows, node, arguments)
                appended[node] = rows.output[-1]
            return appended[node]

        rewritten = [value if isinstance(value, Attribute) else value.rewritten(replace) for value in expressions]
        return rows, rewritten

    def timed(self, expression: Expr) -> Expr:
        """With the time at which the query started in place of `current_timestamp`."""
        if not expression.contains(Now):
            return expression
        return expression.rewritten(lambda node: self._now if isinstance(node, Now) else None)

    def _with_column(self, rows: p.Operator, call: PythonColumn, arguments: Sequence[Expr]) -> p.Operator:
        passed_on = rows.output
        argument_items = [(Attribute.holding(argument), argument) for argument in arguments]
        given = self.projected(rows, [*kept(passed_on), *argument_items])
        output = [*passed_on, Attribute.holding(call)]
        estimate = self._estimator.reshaped(rows.estimate, passed_on, output)
        function = partial(_appending, call.start, len(passed_on), len(arguments))
        identity = call.token, len(passed_on)
        return p.Python([given], output, estimate, rows.partitioning, function, p.listed([call]), identity)


def _appending(
    start: Callable[[int], Any], passed_on: int, arguments: int, partition: int, batches: Batches
) -> Batches:
    compute = start(partition)
    rows = FIRST_PYTHON_ROWS
    for batch in batches:
        done = 0
        while done < len(batch):
            given = batch if len(batch) <= rows and not done else copied(batch[done : done + rows])
            results = compute(len(given), *given.columns[passed_on : passed_on + arguments])
            appended = batch_of([*given.columns[:passed_on], results])
            yield appended
            done += len(given)
            rows = rows_that_fit(row_bytes(appended))
