"""MERGE. One join finds the files to write again, and refuses a row that would be changed twice. Others write them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException, UnsupportedOperationException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.frames import over_rows
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.expressions.typed import Attribute, Expr, SortKey
from engine.sql.plan import combining, grouping
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import select, where, with_windows
from engine.sql.sources.delta.changing import Assignments, Rewrite, Target, file_of_row
from engine.sql.sources.delta.log import DataFile
from engine.sql.sources.delta.sink import until_unopposed

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

Case = Literal["matched", "only in the source", "only in the target"]
_UNCHANGED = -1  # in place of a clause's number


class Clause(NamedTuple):
    """One WHEN of a MERGE."""

    case: Case
    condition: s.Syntax | None
    deletes: bool
    assignments: Assignments | None  # None is `*`: every column, from the source's of that name

    @property
    def outcome(self) -> str:
        if self.deletes:
            return "deleted"
        return "inserted" if self.case == "only in the source" else "updated"


class MergeCounts(NamedTuple):
    updated: int
    deleted: int
    inserted: int

    def as_frame(self, session: SparkSession) -> DataFrame:
        names = ["affected", *self._fields]
        return session.createDataFrame([(sum(self), *self)], ", ".join(f"num_{name}_rows long" for name in names))


def merge(target: Target, source: n.Plan, on: s.Syntax, clauses: Sequence[Clause]) -> MergeCounts:
    """The source is computed once, since it is read several times and must give the same rows each time."""
    if not clauses:
        raise AnalysisException("[DELTA_MERGE_MISSING_WHEN] A merge needs at least one clause.")
    kept = DataFrame(source, target.session, target.text).localCheckpoint()._plan
    return until_unopposed(lambda: _Merge(Rewrite(target), kept, on, clauses).run())


class _Merge:
    def __init__(self, rewrite: Rewrite, source: n.Plan, on: s.Syntax, clauses: Sequence[Clause]) -> None:
        self._rewrite = rewrite
        self._on = on
        self._clauses = clauses
        self._cases = {clause.case for clause in clauses}
        self._is_from_source = Attribute("is from the source", t.BOOLEAN).changed(is_hidden=True)
        self._source = n.Project(source, [*n.kept(source.output), (self._is_from_source, b.TRUE)])
        self._file = Attribute("file", t.STRING).changed(is_hidden=True)
        self._row = Attribute("row", t.LONG).changed(is_hidden=True)

    def _joined(self, files: Sequence[DataFile], how: str) -> n.Plan:
        rows = self._rewrite.rows_of(files)
        marks = [(self._file, file_of_row()), (self._row, apply("monotonically_increasing_id"))]
        pairs = combining.side_by_side(select(rows, [*n.kept(rows.output), *marks]), self._source)
        return combining.join_on(pairs, how, self._rewrite.resolved(self._on, pairs))

    def _clause_number(self, joined: n.Plan) -> Expr:
        """That of the first clause that a row of the join meets."""
        in_target, in_source = apply("isnotnull", self._file), apply("isnotnull", self._is_from_source)
        is_case = {
            "matched": apply("and", in_target, in_source),
            "only in the source": apply("not", in_target),
            "only in the target": apply("not", in_source),
        }
        branches: list[object] = []
        for number, clause in enumerate(self._clauses):
            test = self._rewrite.resolved(clause.condition, self._seen_by(clause, joined))
            branches += [apply("and", is_case[clause.case], test), number]
        return apply("when", *branches, _UNCHANGED)

    def _seen_by(self, clause: Clause, joined: n.Plan) -> n.Plan:
        """A row that is on one side only has only that side's columns."""
        width = len(self._rewrite.columns)
        columns = {"matched": joined.visible, "only in the target": joined.visible[:width]}
        return n.Project(joined, n.kept(columns.get(clause.case, joined.visible[width:])))

    def _values(self, clause: Clause, joined: n.Plan) -> list[Expr]:
        old, from_source = joined.visible[: len(self._rewrite.columns)], joined.visible[len(self._rewrite.columns) :]
        assignments = clause.assignments
        if assignments is None:
            source = Scope(self._rewrite.session, n.Project(joined, n.kept(from_source)))
            assignments = [((each.name,), s.Resolved(resolve(s.Name((each.name,)), source))) for each in old]
        return self._rewrite.assigned(assignments, self._seen_by(clause, joined), old)

    def _survey(self) -> tuple[list[DataFile], Counter[int]]:
        """The files that have a row to change, and how many rows meet each clause."""
        joined = self._joined(self._rewrite.snapshot.files, "full" if "only in the target" in self._cases else "right")
        number, meets = Attribute("clause", t.INT), Attribute("meets", t.LONG)
        numbered = select(joined, [*n.kept([self._file, self._row]), (number, self._clause_number(joined))])
        is_changed = apply(">", number, _UNCHANGED)
        # Rows that are to be inserted have no row in the target, and so are grouped by their clause alone.
        inserted_by = apply("when", apply("isnull", self._row), number)
        by_row = grouping.grouped_select(
            where(numbered, is_changed),
            [self._file, self._row, inserted_by],
            [*n.kept([self._file]), (number, apply("min", number)), (meets, apply("count", 1))],
        )
        return self._files_and_counts(by_row, number, meets)

    def _files_and_counts(
        self, by_row: n.Plan, number: Attribute, meets: Attribute
    ) -> tuple[list[DataFile], Counter[int]]:
        key = b.struct_of([("file", self._file), ("clause", number)])
        counts: Counter[int] = Counter()
        paths = []
        for (path, clause), total, most in self._rewrite.counted(by_row, key, apply("sum", meets), apply("max", meets)):
            if path is not None and most > 1:
                raise UnsupportedOperationException(
                    "[DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE] Several rows of the source would change "
                    "one row of the table. Keep one for each key, as with dropDuplicates."
                )
            paths.append(path)
            counts[clause] += total
        return self._rewrite.files_named(paths), counts

    def _inserted(self) -> n.Plan:
        """They are found against the whole table, and not only the files that are written again."""
        joined = self._joined(self._rewrite.snapshot.files, "right")
        return self._outcomes(where(joined, apply("isnull", self._file)), ["only in the source"])

    def _rewritten(self, files: Sequence[DataFile]) -> n.Plan:
        """A row that several of the source's match comes out once: as the one that changes it, if any does."""
        joined = self._joined(files, "left")
        number = Attribute("clause", t.INT).changed(is_hidden=True)
        numbered = select(joined, [*n.kept(joined.output), (number, self._clause_number(joined))])
        place = over_rows(apply("row_number"), [self._row], [SortKey(number, descending=True)])
        placed, (place,) = with_windows(numbered, [place])
        firsts = n.Project(where(placed, apply("=", place, 1)), n.kept(joined.output))
        return self._outcomes(firsts, ["matched", "only in the target"])

    def _outcomes(self, joined: n.Plan, cases: Sequence[Case]) -> n.Plan:
        number = self._clause_number(joined)
        values: list[Expr] = list(joined.visible[: len(self._rewrite.columns)])
        dropped = [_UNCHANGED] if "only in the source" in cases else []
        for each, clause in enumerate(self._clauses):
            if clause.case in cases and clause.deletes:
                dropped.append(each)
            elif clause.case in cases:
                applies = apply("=", number, each)
                values = [apply("if", applies, new, old) for new, old in zip(self._values(clause, joined), values)]
        return self._rewrite.as_table(where(joined, apply("not", apply("in", number, *dropped))), values)

    def run(self) -> MergeCounts:
        inserted = self._inserted()
        self._rewritten([])  # a wrong name is an error even if no row matches
        files, counts = self._survey()
        totals = Counter[str]()
        for number, count in counts.items():
            clause = self._clauses[number]
            totals[clause.outcome] += count
        parts = [self._rewritten(files)] if files else []
        if totals["inserted"]:
            parts.append(inserted)
        if parts:
            self._rewrite.commit("MERGE", combining.union(*parts), files)
        return MergeCounts(totals["updated"], totals["deleted"], totals["inserted"])
