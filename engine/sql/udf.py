"""User-defined functions (UDFs): Python functions as columns.

They run on the executors, outside DuckDB, in a step that appends their result to each batch of rows. NumPy, Arrow and
pandas are slow to import, so the modules that need them are imported only when a UDF is used.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.closures import Snapshot
from engine.core.unsupported import not_supported, unsupported
from engine.sql import types as t
from engine.sql.column import Column, ColumnOrName, column_syntax
from engine.sql.conf import session_zone
from engine.sql.ddl import as_type
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.udf_results import fitting_or_none

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from engine.sql.expressions.typed import Expr

__all__ = ["PandasUDFType", "UDFRegistration", "UserDefinedFunction"]

_ROW_AT_A_TIME = 100  # PySpark's `evalType` for a UDF that does not use pandas
_udf_numbers = itertools.count()


class PandasUDFType:
    """What a pandas UDF takes and gives. `pandas_udf` can also tell from the function's return annotation."""

    SCALAR = 200  # from Series to a Series
    GROUPED_MAP = 201  # refused: use `applyInPandas`
    GROUPED_AGG = 202  # from a group's Series to one value
    SCALAR_ITER = 204  # from an iterator of Series to another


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
        arguments = tuple(map(column_syntax, [*args, *kwargs.values()]))
        resolve = functools.partial(self.resolved, keywords=tuple(kwargs))
        return Column(s.Apply(self._name, resolve, arguments))

    def resolved(self, *arguments: Expr, keywords: tuple[str, ...] = ()) -> Expr:
        """The typed expression of a call. `keywords` are the names of the last arguments."""
        from engine.sql.expressions.typed import PythonColumn

        call = _Call(
            name=self._name,
            function=Snapshot(self._positional_function(keywords)),
            argument_types=[argument.type for argument in arguments],
            result=t.StructField(f"the result of {self._name}", self.returnType),
            zone=session_zone(),
        )
        if self.evalType == PandasUDFType.GROUPED_AGG:
            arguments = (_rows_of_group(arguments),)
        compute = functools.partial(_COMPUTE_BY_EVAL_TYPE.get(self.evalType, _by_row), call)
        start = functools.partial(_for_any_partition, compute)
        # Equal calls that have a token are computed once.
        token = f"udf {self._number} {keywords}" if self.deterministic else ""
        return PythonColumn(start, self.returnType, True, arguments, token)

    def _positional_function(self, keywords: tuple[str, ...]) -> Callable[..., Any]:
        """The user's function, made to take each argument by position."""
        if self.evalType == PandasUDFType.SCALAR_ITER:
            return functools.partial(_through_iterator, self.func)
        function = functools.partial(_by_keywords, self.func, keywords) if keywords else self.func
        return function if self._converts_results else functools.partial(_or_null, function, self.returnType)


def udf(
    f: Callable[..., Any] | t.DataType | str | None = None,
    returnType: t.DataType | str = t.STRING,
    *,
    useArrow: bool | None = None,
) -> Any:
    """Make a column function from a Python function of one row's values. NULL comes to it as None.

    `@udf`, `@udf("int")` and `udf(function, "int")` all work. A result of another type is converted if it can be,
    as 2.5 is to the int 2. With `useArrow=False` it becomes NULL.

    >>> vowels = F.udf(lambda word: sum(letter in "aeiou" for letter in word), "int")
    >>> spark.createDataFrame([("sequoia",)], "tree string").select(vowels("tree")).first()[0]
    5
    """
    if f is None:  # @udf() or @udf(returnType="int")
        return functools.partial(udf, returnType=returnType, useArrow=useArrow)
    if isinstance(f, str | t.DataType):  # @udf("int")
        return functools.partial(udf, returnType=f, useArrow=useArrow)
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
    if functionType == PandasUDFType.GROUPED_MAP:
        raise not_supported("A pandas UDF of type GROUPED_MAP")
    return UserDefinedFunction(f, returnType, evalType=functionType or _eval_type_by_annotation(f))


def _eval_type_by_annotation(function: Callable[..., Any]) -> int:
    annotation = inspect.signature(function).return_annotation
    if annotation is inspect.Signature.empty:
        return PandasUDFType.SCALAR
    text = str(annotation)  # it may be a string already
    if "Iterator" in text:
        return PandasUDFType.SCALAR_ITER
    if "Series" in text or "DataFrame" in text:
        return PandasUDFType.SCALAR
    return PandasUDFType.GROUPED_AGG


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


# The rest runs on the executors.


class _Call(NamedTuple):
    """What an executor needs for one call of a UDF."""

    name: str
    function: Any  # a `Snapshot` on the driver, which arrives as the function itself
    argument_types: list[t.DataType]
    result: t.StructField  # its name is for error messages
    zone: tzinfo


def _for_any_partition(compute: Callable[..., pa.Array], partition: int) -> Callable[..., pa.Array]:
    """A `PythonColumn` is started for each partition, but a UDF is the same in all of them."""
    return compute


def _by_keywords(function: Callable[..., Any], keywords: tuple[str, ...], *values: object) -> object:
    first_keyword = len(values) - len(keywords)
    return function(*values[:first_keyword], **dict(zip(keywords, values[first_keyword:])))


def _or_null(function: Callable[..., Any], kind: t.DataType, *values: object) -> object:
    return fitting_or_none(function(*values), kind)


def _through_iterator(function: Callable[..., Any], *series: pd.Series) -> pd.Series:
    """Call a function of iterators with an iterator of this one batch."""
    import pandas as pd

    batch = series[0] if len(series) == 1 else series
    return pd.concat(list(function(iter([batch]))))


def _by_row(call: _Call, row_count: int, *columns: pa.Array) -> pa.Array:
    from engine.sql.values.conversion import to_values

    if columns:
        results = list(map(call.function, *map(to_values, columns, call.argument_types)))
    else:
        results = [call.function() for _ in range(row_count)]
    if len(results) < row_count:  # `map` takes a StopIteration from the function for the end of the rows
        raise RuntimeError(f"{call.name} raised StopIteration.")
    return _column_of(results, call.result)


def _column_of(results: list[Any], field: t.StructField) -> pa.Array:
    """The usual results are stored here, since `to_column` has Arrow import pandas, which is slow."""
    import numpy as np

    from engine.sql.values.conversion import to_column
    from engine.sql.values.layout import from_numpy, from_texts

    classes = set(map(type, results))
    with suppress(OverflowError, UnicodeError):  # `to_column` explains these
        if classes == {str} and field.dataType == t.STRING:
            return from_texts(results)
        if classes == {float} and field.dataType == t.DOUBLE:
            return from_numpy(np.array(results, np.float64))
        if classes == {int} and field.dataType in (t.INT, t.LONG):
            return from_numpy(np.array(results, np.int32 if field.dataType == t.INT else np.int64))
    return to_column(results, field, lenient=True)


def _by_series(call: _Call, row_count: int, *columns: pa.Array) -> pa.Array:
    from engine.sql.values import interchange
    from engine.sql.values.layout import batch_of

    arguments = []
    for column, data_type in zip(columns, call.argument_types):
        if isinstance(data_type, t.StructType):  # a struct comes as a pandas DataFrame
            arguments.append(interchange.to_pandas(batch_of(column.flatten()), data_type, call.zone))
        else:
            arguments.append(interchange.to_series(column, data_type, call.zone))
    result = call.function(*arguments)
    if len(result) != row_count:
        raise PySparkValueError(f"A pandas UDF was given {row_count} rows, and returned {len(result)}.")
    return interchange.from_series(result, call.result, call.zone)


def _by_group(call: _Call, row_count: int, groups: pa.Array) -> pa.Array:
    """Each of `groups` is what `_rows_of_group` collected."""
    from engine.sql.values.conversion import to_column
    from engine.sql.values.interchange import to_series

    results = []
    for group in groups:
        columns = zip(group.values.flatten(), call.argument_types)
        result = call.function(*[to_series(column, data_type, call.zone) for column, data_type in columns])
        is_missing = isinstance(result, float) and math.isnan(result)  # pandas writes NULL as NaN
        results.append(None if is_missing else result)
    return to_column(results, call.result, lenient=True)


_COMPUTE_BY_EVAL_TYPE: dict[int, Callable[..., pa.Array]] = {
    PandasUDFType.SCALAR: _by_series,
    PandasUDFType.SCALAR_ITER: _by_series,
    PandasUDFType.GROUPED_AGG: _by_group,
}
