"""A whole DataFrame as the argument of a table function."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.sql.column import Column, ColumnsOrNames, column_syntax, flattened
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import syntax as s

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["TableArg"]


@dataclass(frozen=True)
class TableArg:
    """What `asTable` returns. Each partition of it is given to a new instance of the function's class."""

    _syntax: s.Table

    def partitionBy(self, *cols: ColumnsOrNames) -> TableArg:
        """Make one partition of the rows that agree in these columns."""
        self._require_no_partitioning()
        return TableArg(replace(self._syntax, partition=tuple(map(column_syntax, flattened(cols)))))

    def withSinglePartition(self) -> TableArg:
        """Give all the rows to one instance."""
        self._require_no_partitioning()
        return TableArg(replace(self._syntax, partition=()))

    def orderBy(self, *cols: ColumnsOrNames) -> TableArg:
        """Give each partition's rows in this order."""
        if self._syntax.partition is None:
            raise IllegalArgumentException("orderBy must follow partitionBy or withSinglePartition.")
        return TableArg(replace(self._syntax, order=tuple(s.ordered(column_syntax(each)) for each in flattened(cols))))

    def _require_no_partitioning(self) -> None:
        if self._syntax.partition is not None:
            raise IllegalArgumentException("Call only one of partitionBy and withSinglePartition, and only once.")


def asTable(frame: DataFrame) -> TableArg:
    """Make it an argument for a `udtf`, whose `eval` is then called with each row."""
    return TableArg(s.Table(frame._plan))


def argument_syntax(argument: Column | TableArg | DataFrame | str) -> s.Syntax:
    if isinstance(argument, Column | str):
        return column_syntax(argument)
    return (argument if isinstance(argument, TableArg) else argument.asTable())._syntax
