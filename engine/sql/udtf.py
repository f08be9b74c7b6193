"""User-defined table functions (UDTFs): Python classes that give any number of rows for each one that they get."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import PySparkAttributeError, PySparkTypeError
from engine.sql.expressions import syntax as s
from engine.sql.session import SparkSession
from engine.sql.table_argument import TableArg, argument_syntax

if TYPE_CHECKING:
    from engine.sql.column import Column
    from engine.sql.dataframe import DataFrame

__all__ = [
    "AnalyzeArgument",
    "AnalyzeResult",
    "OrderingColumn",
    "PartitioningColumn",
    "SelectedColumn",
    "SkipRestOfInputTableException",
    "UDTFRegistration",
    "UserDefinedTableFunction",
]

_ROW_AT_A_TIME, _IN_ARROW = 300, 302  # PySpark's numbers for `evalType`


@dataclass(frozen=True)
class AnalyzeArgument:
    """What a class's `analyze` is told of an argument. It has a `value` only if it is a constant."""

    dataType: t.DataType
    value: Any
    isTable: bool
    isConstantExpression: bool


@dataclass(frozen=True)
class PartitioningColumn:
    """A key, in SQL, by which `analyze` asks for the table to be partitioned."""

    name: str


@dataclass(frozen=True)
class OrderingColumn:
    """A key, in SQL, by which `analyze` asks for each partition to be ordered."""

    name: str
    ascending: bool = True
    overrideNullsFirst: bool | None = None


@dataclass(frozen=True)
class SelectedColumn:
    """An expression, in SQL, that `analyze` asks for in place of the table's own columns."""

    name: str
    alias: str = ""


@dataclass
class AnalyzeResult:
    """What `analyze` returns. If the class's `__init__` takes an argument, it is given this."""

    schema: t.StructType
    withSinglePartition: bool = False
    partitionBy: Sequence[PartitioningColumn] = field(default_factory=tuple)
    orderBy: Sequence[OrderingColumn] = field(default_factory=tuple)
    select: Sequence[SelectedColumn] = field(default_factory=tuple)


class SkipRestOfInputTableException(Exception):
    """Raise it in `eval` to go straight to `terminate`."""


class UserDefinedTableFunction:
    """A class with the schema of its rows, as `udtf` makes it. Call it on columns, or on a table, for a DataFrame."""

    def __init__(
        self,
        func: type,
        returnType: t.StructType | str | None,
        name: str | None = None,
        evalType: int = _ROW_AT_A_TIME,
        deterministic: bool = False,
    ) -> None:
        if not isinstance(func, type):
            raise PySparkTypeError(
                f"[INVALID_UDTF_HANDLER_TYPE] A UDTF is made of a class, not a {type(func).__name__}."
            )
        if not hasattr(func, "eval"):
            raise PySparkAttributeError(f"[INVALID_UDTF_NO_EVAL] {func.__name__} needs a method `eval`.")
        if hasattr(func, "analyze") == (returnType is not None):
            raise PySparkAttributeError(
                f"[INVALID_UDTF_RETURN_TYPE] {func.__name__} needs either a returnType or a static method `analyze`."
            )
        self.func: Any = func
        self.returnType = None if returnType is None else as_schema(returnType)
        self.evalType = evalType
        self.deterministic = deterministic
        self.in_arrow = evalType == _IN_ARROW
        self._name = name or func.__name__

    def asDeterministic(self) -> UserDefinedTableFunction:
        """Say that equal arguments give equal rows. Kindling's plans are the same either way."""
        self.deterministic = True
        return self

    def __call__(self, *args: Column | TableArg | DataFrame, **kwargs: Column | TableArg | DataFrame) -> DataFrame:
        """The DataFrame of the rows that it gives for these arguments."""
        named = [s.Named(name, argument_syntax(argument)) for name, argument in kwargs.items()]
        return SparkSession.active().tvf.rows_of(self, [*map(argument_syntax, args), *named])


def udtf(cls: type | None = None, *, returnType: t.StructType | str | None = None, useArrow: bool | None = None) -> Any:
    """Make a table function of a class whose `eval` yields rows. It may also have `terminate`, which yields the last.

    Rows always travel in Arrow's batches, whatever `useArrow` says.

    >>> @F.udtf(returnType="letter string")
    ... class Letters:
    ...     def eval(self, word):
    ...         yield from zip(word)
    >>> Letters(F.lit("ash")).count()
    3
    """
    make: Callable[..., Any] = partial(UserDefinedTableFunction, returnType=returnType)
    return make if cls is None else make(cls)


def arrow_udtf(cls: type | None = None, *, returnType: t.StructType | str | None = None) -> Any:
    """As `udtf`, but `eval` gets a batch of rows at once, as Arrow's arrays, and yields Arrow's tables."""
    make: Callable[..., Any] = partial(UserDefinedTableFunction, returnType=returnType, evalType=_IN_ARROW)
    return make if cls is None else make(cls)


class UDTFRegistration:
    """`spark.udtf`: the table functions that the session's SQL can name in FROM."""

    def __init__(self) -> None:
        self.registered: dict[str, UserDefinedTableFunction] = {}

    def register(self, name: str, f: UserDefinedTableFunction) -> UserDefinedTableFunction:
        """Give a UDTF a name in SQL."""
        if not isinstance(f, UserDefinedTableFunction):
            raise PySparkTypeError("[CANNOT_REGISTER_UDTF] First make the class a table function, with udtf.")
        named = UserDefinedTableFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        self.registered[name.lower()] = named
        return named
