"""Changing rows. A file cannot be changed, so each that has a row to change is written again.

If another writer commits meanwhile, the whole statement is run again on the new version. So it is as if the two had
taken turns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.surroundings import file_facts
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import condition
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import combining, grouping
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import aliased, select, where
from engine.sql.sources.delta.log import Change, DataFile, Snapshot
from engine.sql.sources.delta.reading import location_of, source_of
from engine.sql.sources.delta.sink import checked, transaction_of, until_unopposed, write_and_commit
from engine.sql.sources.files import file_path
from engine.sql.sources.options import Options

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

Assignments = Sequence[tuple[tuple[str, ...], s.Syntax]]  # each column's name, in parts, with its new value


class Target(NamedTuple):
    session: SparkSession
    path: str
    alias: str = ""
    text: str = ""  # of the statement, for the dashboard
    columns: Sequence[Attribute] = ()  # that a program may already refer to, as `table.toDF().id`


class Rewrite:
    """One attempt, on the latest version."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.session = target.session
        target.session.conf.take_effect()
        self.snapshot = Snapshot.required(target.session, target.path)
        held = {(column.name, column.type): column for column in target.columns}
        fields = self.snapshot.schema
        self.columns = [held.get((field.name, field.dataType)) or Attribute.of(field) for field in fields]

    def rows_of(self, files: Sequence[DataFile]) -> n.Plan:
        scan = n.Scan.of(source_of(self.session, self.snapshot, files), self.columns)
        return aliased(scan, self._target.alias) if self._target.alias else scan

    def all_rows(self) -> n.Plan:
        return self.rows_of(self.snapshot.files)

    def resolved(self, syntax: s.Syntax | None, plan: n.Plan) -> Expr:
        return b.TRUE if syntax is None else resolve(syntax, Scope(self.session, plan))

    def frame(self, plan: n.Plan) -> DataFrame:
        return DataFrame(plan, self.session, self._target.text)

    def counted(self, plan: n.Plan, key: Expr, *totals: Expr) -> list[Any]:
        items = [(Attribute.holding(value), value) for value in (key, *totals)]
        return list(self.frame(grouping.grouped_select(plan, [key], items)).collect())

    def files_named(self, paths: Sequence[object]) -> list[DataFile]:
        wanted = set(paths)
        return [file for file in self.snapshot.files if file_path(location_of(self.snapshot, file)) in wanted]

    def assigned(self, assignments: Assignments, plan: n.Plan, otherwise: Sequence[Expr]) -> list[Expr]:
        """A value for each of the table's columns."""
        names = [column.name.lower() for column in self.columns]
        values = list(otherwise)
        for parts, syntax in assignments:
            if len(parts) > 1 and parts[0].lower() == self._target.alias.lower():
                parts = parts[1:]
            if parts[0].lower() not in names:
                suggestion = nearest(parts[0], self.snapshot.schema.names)
                raise AnalysisException(
                    f"[UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no column `{parts[0]}`. {suggestion}"
                )
            place, value = names.index(parts[0].lower()), self.resolved(syntax, plan)
            if len(parts) > 1:
                value = apply("with_field", values[place], ".".join(map(t.quoted, parts[1:])), value)
            values[place] = cast(value, t.all_nullable(self.columns[place].type))
        return values

    def as_table(self, plan: n.Plan, values: Sequence[Expr]) -> n.Plan:
        fitted = [checked(value, field) for value, field in zip(values, self.snapshot.schema)]
        return select(
            plan, [(Attribute.holding(value, column.name), value) for value, column in zip(fitted, self.columns)]
        )

    def commit(self, statement: str, rows: n.Plan, removed: Sequence[DataFile], options: Options | None = None) -> None:
        given = options or Options({})

        def finish(added: list[DataFile]) -> None:
            self.snapshot.commit(Change(statement, added, removed, given.text("userMetadata"), transaction_of(given)))

        snapshot = self.snapshot
        snapshot.require_writable()
        write_and_commit(self.frame(rows), snapshot.location, snapshot.partition_by, given, finish)

    def with_matches(self, test: s.Syntax | None) -> tuple[list[DataFile], int]:
        """The files that have rows which pass the test, and how many such rows there are."""
        rows = self.all_rows()
        counts = self.counted(where(rows, self.resolved(test, rows)), file_of_row(), apply("count", 1))
        return self.files_named([path for path, _ in counts]), sum(count for _, count in counts)


def file_of_row() -> Expr:
    return b.field_of(file_facts(), 0).changed(label="file")


def _is_true(test: Expr) -> Expr:
    return apply("<=>", condition(test), True)


def update_or_delete(target: Target, test: s.Syntax | None, assignments: Assignments | None) -> int:
    """With no assignments the rows are deleted. It returns how many rows there were."""

    def attempt() -> int:
        rewrite = Rewrite(target)
        rows = rewrite.rows_of([])
        rewrite.assigned(assignments or (), rows, rows.output)  # a wrong name is an error even if no row matches
        files, count = rewrite.with_matches(test)
        if not files:
            return 0
        rows = rewrite.rows_of(files)
        matches = _is_true(rewrite.resolved(test, rows))
        if assignments is None:
            rewrite.commit("DELETE", where(rows, apply("not", matches)), files)
        else:
            new = rewrite.assigned(assignments, rows, rows.output)
            values = [old if value is old else apply("if", matches, value, old) for value, old in zip(new, rows.output)]
            rewrite.commit("UPDATE", rewrite.as_table(rows, values), files)
        return count

    return until_unopposed(attempt)


def replace_where(frame: DataFrame, path: str, test: str, options: Options) -> None:
    """The DataFrame, which has the table's columns, takes the place of the rows that pass the test."""
    from engine.sql.parsing.statements import parse_expression  # sqlglot is slow to import

    syntax = parse_expression(test)
    complaint = f"[DELTA_REPLACE_WHERE_MISMATCH] A row to be written does not pass replaceWhere: {test}"
    passes = b.formula(
        "CASE WHEN $0 THEN true ELSE error($1) END", t.BOOLEAN, resolve(syntax, frame._scope()), complaint
    )

    def attempt() -> None:
        rewrite = Rewrite(Target(frame.sparkSession, path))
        files, _ = rewrite.with_matches(syntax)
        rows = rewrite.rows_of(files)
        others = where(rows, apply("not", _is_true(rewrite.resolved(syntax, rows))))
        rewrite.commit("WRITE", combining.union(others, where(frame._plan, passes)), files, options)

    until_unopposed(attempt)


def compact(target: Target, small_bytes: int) -> tuple[int, int]:
    """Put together each partition's small files. It returns how many files there were, and how many there are."""

    def attempt() -> tuple[int, int]:
        rewrite = Rewrite(target)
        before = rewrite.snapshot.files
        small = [file for file in before if file.size < small_bytes]
        neighbours = Counter(tuple(file.partition_values.values()) for file in small)
        files = [file for file in small if neighbours[tuple(file.partition_values.values())] > 1]
        if files:
            rows = rewrite.rows_of(files)
            keys = [column for column in rows.output if column.name in rewrite.snapshot.partition_by]
            count = None if keys else 1 + sum(file.size for file in files) // small_bytes
            rewrite.commit("OPTIMIZE", n.Repartition(rows, count, keys), files)
        return len(before), len(Snapshot.required(target.session, target.path).files)

    return until_unopposed(attempt)
