"""User-defined functions (UDFs): Python functions as columns.

They run on the executors, outside DuckDB, in a step that appends their result to each batch of rows. NumPy, Arrow and
pandas are slow to import, so the modules that need them are imported only when a UDF is used.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.core.closures import Snapshot
from engine.core.unsupported import unsupported
from engine.sql import types as t
from engine.sql.column import Column, ColumnOrName, column_syntax
from engine.sql.conf import session_zone
from engine.sql.ddl import as_type
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s

if TYPE_CHECKING:
    from engine.sql.expressions.typed import Expr

__all__ = ["ArrowUDFType", "PandasUDFType", "UDFRegistration", "UserDefinedFunction"]

_ROW_AT_A_TIME = 100  # PySpark's `evalType` for a UDF that does not use pandas
_udf_numbers = itertools.count()


class PandasUDFType:
    """What a pandas UDF takes and gives. `pandas_udf` can also tell from the function's return annotation."""

    SCALAR = 200  # from Series to a Series
    GROUPED_MAP = 201  # from a group's rows to other rows, for `GroupedData.apply`
    GROUPED_AGG = 202  # from a group's Series to one value
    SCALAR_ITER = 204  # from an iterator of Series to another
    GROUPED_AGG_ITER = 217  # from an iterator of a group's Series to one value


class ArrowUDFType:
    """As `PandasUDFType`, with Arrow's arrays in place of Series."""

    SCALAR = 250
    SCALAR_ITER = 251
    GROUPED_AGG = 252
    GROUPED_AGG_ITER = 254


_COLUMN_CLASSES: dict[type[PandasUDFType | ArrowUDFType], str] = {
    PandasUDFType: r"Series|DataFrame",
    ArrowUDFType: r"\b(pa|pyarrow)\.[\w.]*Array",
}
_AGGREGATES_OF_ITERATORS = (PandasUDFType.GROUPED_AGG_ITER, ArrowUDFType.GROUPED_AGG_ITER)
_AGGREGATES = (PandasUDFType.GROUPED_AGG, ArrowUDFType.GROUPED_AGG, *_AGGREGATES_OF_ITERATORS)
_OF_ITERATORS = (PandasUDFType.SCALAR_ITER, ArrowUDFType.SCALAR_ITER, *_AGGREGATES_OF_ITERATORS)


class UserDefinedFunction:
    """A Python function with the type of its result, as `udf` and `pandas_udf` make it. Call it on columns."""

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: t.DataType | str = t.STRING,
        name: str | None = None,
        evalType: int = _ROW_AT_A_TIME,
        deterministic: bool = True,
        converts_results: bool = True,
    ) -> None:
        """Unless it `converts_results`, one that has another type than `returnType` becomes NULL."""
        if not callable(func):
            raise PySparkTypeError(f"[NOT_CALLABLE] A UDF is made of a function, not a {type(func).__name__}.")
        functools.update_wrapper(self, func, updated=())
        self.func = func
        self.returnType = as_type(returnType)
        self.evalType = evalType
        self.deterministic = deterministic
        self._converts_results = converts_results
        self._name: str = name or getattr(func, "__name__", type(func).__name__)
        self._number = next(_udf_numbers)

    def asNondeterministic(self) -> UserDefinedFunction:
        """Say that equal arguments may give different results, so that no filter moves past it and no calls merge."""
        self.deterministic = False
        return self

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        """The column of the function's results for these columns."""
        named = [s.Named(name, column_syntax(column)) for name, column in kwargs.items()]
        return Column(s.Apply(self._name, self.resolved, (*map(column_syntax, args), *named)))

    def resolved(self, *arguments: Expr, keywords: tuple[str, ...] = ()) -> Expr:
        """The typed expression of a call. `keywords` are the names of the last arguments."""
        from engine.sql import udf_calls
        from engine.sql.expressions.typed import PythonColumn

        if self.evalType == PandasUDFType.GROUPED_MAP:
            raise PySparkValueError(f"[INVALID_UDF_EVAL_TYPE] Give {self._name} to groupBy(…).apply, and not a column.")
        function = functools.partial(udf_calls.by_keywords, self.func, keywords) if keywords else self.func
        if not self._converts_results:
            function = functools.partial(udf_calls.or_null, function, self.returnType)
        call = udf_calls.Call(
            name=self._name,
            function=Snapshot(function),
            argument_types=[argument.type for argument in arguments],
            result=t.StructField(f"the result of {self._name}", self.returnType),
            zone=session_zone(),
            in_arrow=self.evalType >= ArrowUDFType.SCALAR,
            takes_iterator=self.evalType in _OF_ITERATORS,
        )
        compute: Callable[..., Any] = udf_calls.by_row if self.evalType == _ROW_AT_A_TIME else udf_calls.by_column
        if self.evalType in _AGGREGATES:
            compute, arguments = udf_calls.by_group, (_rows_of_group(arguments),)
        start = functools.partial(udf_calls.for_any_partition, functools.partial(compute, call))
        # Equal calls that have a token are computed once.
        token = f"udf {self._number} {keywords}" if self.deterministic else ""
        return PythonColumn(start, self.returnType, True, arguments, token)


def udf(
    f: Callable[..., Any] | t.DataType | str | None = None,
    returnType: t.DataType | str = t.STRING,
    *,
    useArrow: bool | None = None,
) -> Any:
    """Make a column function from a Python function of one row's values. NULL comes to it as None.

    `@udf`, `@udf("int")` and `udf(function, "int")` all work. A result of another type is converted if it can be,
    as 2.5 is to the int 2. With `useArrow=False` it becomes NULL. A function that is annotated with pandas' Series
    or Arrow's arrays is given those.

    >>> vowels = F.udf(lambda word: sum(letter in "aeiou" for letter in word), "int")
    >>> spark.createDataFrame([("sequoia",)], "tree string").select(vowels("tree")).first()[0]
    5
    """
    if f is None:  # @udf() or @udf(returnType="int")
        return functools.partial(udf, returnType=returnType, useArrow=useArrow)
    if isinstance(f, str | t.DataType):  # @udf("int")
        return functools.partial(udf, returnType=f, useArrow=useArrow)
    parameter, result = annotations_of(f)
    for family, classes in _COLUMN_CLASSES.items():
        if useArrow is None and result and re.search(classes, parameter):
            return UserDefinedFunction(f, returnType, evalType=_eval_type_by_annotation(f, family))
    return UserDefinedFunction(f, returnType, converts_results=useArrow is not False)


def pandas_udf(
    f: Callable[..., Any] | t.DataType | str | None = None, returnType: Any = None, functionType: int | None = None
) -> Any:
    """Make a column function from a Python function of pandas Series, which is called for a batch of rows at a time.

    It gives a Series of the same length. If its return annotation is a plain type such as `float`, it is an aggregate
    instead, which gets a whole group and gives one value.
    """
    if f is None:  # @pandas_udf(returnType="int")
        return functools.partial(pandas_udf, returnType=returnType, functionType=functionType)
    if isinstance(f, str | t.DataType):  # @pandas_udf("int", PandasUDFType.SCALAR), where each argument comes one early
        return functools.partial(pandas_udf, returnType=f, functionType=functionType or returnType)
    return UserDefinedFunction(f, returnType, evalType=functionType or _eval_type_by_annotation(f, PandasUDFType))


def arrow_udf(
    f: Callable[..., Any] | t.DataType | str | None = None, returnType: Any = None, functionType: int | None = None
) -> Any:
    """As `pandas_udf`, for a function of Arrow's arrays, which are handed over with no copy."""
    if f is None:
        return functools.partial(arrow_udf, returnType=returnType, functionType=functionType)
    if isinstance(f, str | t.DataType):
        return functools.partial(arrow_udf, returnType=f, functionType=functionType or returnType)
    return UserDefinedFunction(f, returnType, evalType=functionType or _eval_type_by_annotation(f, ArrowUDFType))


def annotations_of(function: Callable[..., Any]) -> tuple[str, str]:
    """Those of its last parameter and of its result, as text, since they may be text already."""
    annotations = {name: str(kind) for name, kind in getattr(function, "__annotations__", {}).items()}
    result = annotations.pop("return", "")
    return list(annotations.values())[-1] if annotations else "", result


def _eval_type_by_annotation(function: Callable[..., Any], family: type[PandasUDFType | ArrowUDFType]) -> int:
    parameter, result = annotations_of(function)
    if "Iterator" in result:
        return family.SCALAR_ITER
    if not result or re.search(_COLUMN_CLASSES[family], result):
        return family.SCALAR
    return family.GROUPED_AGG_ITER if "Iterator" in parameter else family.GROUPED_AGG


class UDFRegistration:
    """`spark.udf`: the UDFs that the session's SQL can call by name."""

    def __init__(self) -> None:
        self.registered: dict[str, Callable[..., Expr]] = {}

    def register(
        self, name: str, f: Callable[..., Any], returnType: t.DataType | str | None = None
    ) -> UserDefinedFunction:
        """Give a UDF, or a plain function, a name in SQL.

        A plain function returns strings, unless a type is given. A result that has another type becomes NULL.
        """
        if not isinstance(f, UserDefinedFunction):
            f = UserDefinedFunction(f, t.STRING if returnType is None else returnType, converts_results=False)
        elif returnType is not None:
            raise PySparkTypeError("[CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF] This UDF already has a type.")
        named = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic, f._converts_results)
        self.registered[name.lower()] = named.resolved
        return named

    registerJavaFunction = registerJavaUDAF = unsupported("A Java function")


def _rows_of_group(arguments: tuple[Expr, ...]) -> Expr:
    """An aggregate that collects each row's arguments, as an array of structs."""
    from engine.sql.builtins import apply
    from engine.sql.expressions.building import struct_of

    row = struct_of((str(position), argument) for position, argument in enumerate(arguments))
    return apply("collect_list", row)
