"""Python functions as columns. They run on the executors, outside DuckDB, in a step that appends their result."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from engine.core.closures import Snapshot
from engine.core.unsupported import unsupported
from engine.sql import types as t
from engine.sql.column import Column, column_syntax
from engine.sql.conf import session_zone
from engine.sql.ddl import as_type
from engine.sql.errors import PySparkTypeError, PySparkValueError, not_supported
from engine.sql.expressions import syntax as s

if TYPE_CHECKING:
    from engine.sql.expressions.typed import Expr

__all__ = ["PandasUDFType", "UDFRegistration", "UserDefinedFunction"]

_numbers = itertools.count()


class PandasUDFType:
    SCALAR, GROUPED_MAP, GROUPED_AGG, SCALAR_ITER = 200, 201, 202, 204


class UserDefinedFunction:
    def __init__(
        self,
        func: Callable[..., Any],
        returnType: Any = t.STRING,
        name: str | None = None,
        evalType: int = 100,
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise PySparkTypeError(f"[NOT_CALLABLE] A UDF is made of a function, not a {type(func).__name__}.")
        functools.update_wrapper(self, func, updated=())
        self.func, self.returnType, self.evalType, self.deterministic = (
            func,
            as_type(returnType),
            evalType,
            deterministic,
        )
        self._name, self._number = name or getattr(func, "__name__", type(func).__name__), next(_numbers)

    def asNondeterministic(self) -> UserDefinedFunction:
        """Then no filter is moved past it, and two calls are two calls."""
        self.deterministic = False
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Column:
        arguments = tuple(map(column_syntax, [*args, *kwargs.values()]))
        return Column(s.Apply(self._name, functools.partial(self.resolved, keywords=tuple(kwargs)), arguments))

    def resolved(self, *arguments: Expr, keywords: tuple[str, ...] = ()) -> Expr:
        from engine.sql.builtins import apply
        from engine.sql.expressions import building as b
        from engine.sql.expressions.typed import PythonColumn

        function = Snapshot(functools.partial(_by_keywords, self.func, keywords) if keywords else self.func)
        field, kinds = t.StructField(f"the result of {self._name}", self.returnType), [it.type for it in arguments]
        if self.evalType == PandasUDFType.GROUPED_AGG:
            arguments = (apply("collect_list", b.struct_of((str(at), it) for at, it in enumerate(arguments))),)
        compute = {
            PandasUDFType.SCALAR: _by_series,
            PandasUDFType.SCALAR_ITER: _by_series,
            PandasUDFType.GROUPED_AGG: _by_group,
        }.get(self.evalType, _by_row)
        if self.evalType == PandasUDFType.SCALAR_ITER:
            function = Snapshot(functools.partial(_through_iterator, self.func))
        start = functools.partial(_started, compute, function, kinds, field, session_zone())
        return PythonColumn(
            start, self.returnType, True, arguments, f"udf {self._number} {keywords}" * self.deterministic
        )


def _by_keywords(function: Callable[..., Any], keywords: tuple[str, ...], *values: Any) -> Any:
    return function(*values[: -len(keywords)], **dict(zip(keywords, values[-len(keywords) :])))


def _through_iterator(function: Callable[..., Any], *series: Any) -> Any:
    import pandas as pd

    return pd.concat(list(function(iter([series[0] if len(series) == 1 else series]))))


def _started(compute: Callable[..., Any], *fixed_and_partition: Any) -> Callable[..., Any]:
    return functools.partial(compute, *fixed_and_partition[:-1])


def _by_row(
    function: Any, kinds: list[t.DataType], field: t.StructField, zone: tzinfo, rows: int, *columns: Any
) -> Any:
    from engine.sql.values.conversion import to_column, to_values

    results = list(map(function, *map(to_values, columns, kinds))) if columns else [function() for _ in range(rows)]
    if len(results) < rows:  # map takes it for the end of the rows
        raise RuntimeError(f"{field.name.removeprefix('the result of ')} raised StopIteration.")
    return to_column(results, field, lenient=True)


def _by_series(
    function: Any, kinds: list[t.DataType], field: t.StructField, zone: tzinfo, rows: int, *columns: Any
) -> Any:
    from engine.sql.values import interchange
    from engine.sql.values.layout import batch_of

    series = [
        interchange.to_pandas(batch_of(column.flatten()), kind, zone)
        if isinstance(kind, t.StructType)
        else interchange.to_series(column, kind, zone)
        for column, kind in zip(columns, kinds)
    ]
    if len(result := function(*series)) != rows:
        raise PySparkValueError(f"A pandas UDF was given {rows} rows, and returned {len(result)}.")
    return interchange.from_series(result, field, zone)


def _by_group(
    function: Any, kinds: list[t.DataType], field: t.StructField, zone: tzinfo, rows: int, groups: Any
) -> Any:
    from engine.sql.values.conversion import to_column
    from engine.sql.values.interchange import to_series

    results = [
        function(*[to_series(it, kind, zone) for it, kind in zip(group.values.flatten(), kinds)]) for group in groups
    ]
    return to_column([None if isinstance(it, float) and it != it else it for it in results], field, lenient=True)


def udf(f: Any = None, returnType: Any = t.STRING, *, useArrow: bool | None = None) -> Any:
    """A function of one row's values. `@udf`, `@udf("int")` and `udf(function, "int")` all work."""
    if f is None or isinstance(f, str | t.DataType):
        return functools.partial(UserDefinedFunction, returnType=returnType if f is None else f)
    return UserDefinedFunction(f, returnType)


def pandas_udf(f: Any = None, returnType: Any = None, functionType: int | None = None) -> Any:
    """A function of pandas Series. It gives a Series or, if its annotation says so, one value for a group."""
    if f is None or isinstance(f, str | t.DataType):
        kind = functionType or (returnType if f is not None else None)
        return functools.partial(pandas_udf, returnType=returnType if f is None else f, functionType=kind)
    if functionType == PandasUDFType.GROUPED_MAP:
        raise not_supported("A pandas UDF of type GROUPED_MAP", "Use groupBy(…).applyInPandas(function, schema).")
    returns = inspect.signature(f).return_annotation
    is_scalar = returns is inspect.Signature.empty or any(name in str(returns) for name in ("Series", "DataFrame"))
    guessed = (
        PandasUDFType.SCALAR_ITER
        if "Iterator" in str(returns)
        else PandasUDFType.SCALAR
        if is_scalar
        else PandasUDFType.GROUPED_AGG
    )
    return UserDefinedFunction(f, returnType, evalType=functionType or guessed)


class UDFRegistration:
    def __init__(self) -> None:
        self.registered: dict[str, Callable[..., Expr]] = {}

    def register(self, name: str, f: Any, returnType: Any = None) -> UserDefinedFunction:
        """Under a name that SQL can call."""
        if not isinstance(f, UserDefinedFunction):
            f = UserDefinedFunction(f, t.STRING if returnType is None else returnType)
        elif returnType is not None:
            raise PySparkTypeError("[CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF] This UDF already has a type.")
        named = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        self.registered[name.lower()] = named.resolved
        return named

    registerJavaFunction = registerJavaUDAF = unsupported("A Java function")
