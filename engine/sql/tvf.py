"""`spark.tvf`: the table-valued functions, which make a DataFrame out of values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.sql.column import Column, column_syntax
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import syntax as s
from engine.sql.frame.correlated import may_be_correlated
from engine.sql.plan.one_row import one_row
from engine.sql.udtf_plans import plan_call

if TYPE_CHECKING:
    from engine.sql.session import SparkSession
    from engine.sql.udtf import UserDefinedTableFunction

__all__ = ["TableValuedFunction"]


class TableValuedFunction:
    """With `lateralJoin`, the arguments may be another DataFrame's columns, each marked with `outer()`."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self._session = sparkSession

    def _generated(self, name: str, *arguments: Column) -> DataFrame:
        return DataFrame(one_row(), self._session).select(Column(s.call(name, *map(column_syntax, arguments))))

    def rows_of(self, function: UserDefinedTableFunction, arguments: Sequence[s.Syntax]) -> DataFrame:
        """What calling a user's table function gives."""
        return _rows_of(DataFrame(one_row(), self._session), function, arguments)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """The same as `spark.range`."""
        return self._session.range(start, end, step, numPartitions)

    def explode(self, collection: Column) -> DataFrame:
        """A row for each element of an array, or each entry of a map."""
        return self._generated("explode", collection)

    def explode_outer(self, collection: Column) -> DataFrame:
        """As `explode`, with a row of NULLs where that gives none."""
        return self._generated("explode_outer", collection)

    def posexplode(self, collection: Column) -> DataFrame:
        """As `explode`, with each element's position first."""
        return self._generated("posexplode", collection)

    def posexplode_outer(self, collection: Column) -> DataFrame:
        """As `posexplode`, with a row of NULLs where that gives none."""
        return self._generated("posexplode_outer", collection)

    def inline(self, input: Column) -> DataFrame:
        """A row for each struct of an array, with a column for each field."""
        return self._generated("inline", input)

    def inline_outer(self, input: Column) -> DataFrame:
        """As `inline`, with a row of NULLs where that gives none."""
        return self._generated("inline_outer", input)

    def json_tuple(self, input: Column, *fields: Column) -> DataFrame:
        """One row, with the named fields of a JSON object."""
        return self._generated("json_tuple", input, *fields)

    def stack(self, n: Column, *fields: Column) -> DataFrame:
        """The values laid out in `n` rows."""
        return self._generated("stack", n, *fields)


@may_be_correlated
def _rows_of(start: DataFrame, function: UserDefinedTableFunction, arguments: Sequence[s.Syntax]) -> DataFrame:
    return start._derive(plan_call(function, arguments, start._scope()))
