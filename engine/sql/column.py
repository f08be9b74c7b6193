"""Column: an expression that a DataFrame's methods can compute."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from engine.sql import types as t
from engine.sql.ddl import as_type
from engine.sql.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s

if TYPE_CHECKING:
    from engine.sql.window import WindowSpec

__all__ = ["Column"]


def value_syntax(value: Any) -> s.Syntax:
    """Where a string is a value."""
    if isinstance(value, Column):
        return value._syntax
    numpy = sys.modules.get("numpy")
    if isinstance(value, list | tuple) or (numpy and isinstance(value, numpy.ndarray)):
        return s.call("array", *map(value_syntax, value))
    return s.Literal(value)


def column_syntax(value: Any) -> s.Syntax:
    """Where a string is a column's name."""
    if isinstance(value, str):
        return s.named(value)
    if not isinstance(value, Column):
        advice = " For a value, use lit()." * isinstance(value, int | float | None)
        raise PySparkTypeError(
            f"[NOT_COLUMN_OR_STR] A column or its name is needed, not the {type(value).__name__} {value!r:.60}.{advice}"
        )
    return value._syntax


def flattened(columns: Any) -> list[Any]:
    """Methods take their columns one by one, or in one list."""
    return list(columns[0] if len(columns) == 1 and isinstance(columns[0], list | tuple | set) else columns)


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Column]:
    def method(self: Column, other: Any) -> Column:
        return Column(s.call(name, *(self._syntax, value_syntax(other))[:: -1 if is_reflected else 1]))

    return method


def _unary(name: str) -> Callable[..., Column]:
    return lambda self: Column(s.call(name, self._syntax))


def _ordering(descending: bool, nulls_first: bool) -> Callable[..., Column]:
    return lambda self: Column(s.Order(s.ordered(self._syntax).operand, descending, nulls_first))


class Column:
    """Make one with `col("age")`, `df.age` or `df["age"]`. Combine conditions with &, | and ~, each in brackets."""

    def __init__(self, syntax: s.Syntax) -> None:
        self._syntax = syntax

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __neg__, __invert__ = _unary("negative"), _unary("not")
    __array_ufunc__ = None  # so that NumPy's numbers leave the arithmetic to this
    __hash__ = None  # type: ignore[assignment]

    def __eq__(self, other: Any) -> Column:  # type: ignore[override]
        return Column(s.call("=", self._syntax, value_syntax(other)))

    def __ne__(self, other: Any) -> Column:  # type: ignore[override]
        return ~(self == other)

    eqNullSafe = _operator("<=>")
    bitwiseAND, bitwiseOR, bitwiseXOR = _operator("&"), _operator("|"), _operator("^")
    contains, startswith, endswith = _operator("contains"), _operator("startswith"), _operator("endswith")
    like, ilike, rlike = _operator("like"), _operator("ilike"), _operator("rlike")
    isNull, isNotNull, isNaN = _unary("isnull"), _unary("isnotnull"), _unary("isnan")
    asc = asc_nulls_first = _ordering(False, True)
    desc = desc_nulls_last = _ordering(True, False)
    asc_nulls_last, desc_nulls_first = _ordering(False, False), _ordering(True, True)

    def _call(self, name: str, *values: Any) -> Column:
        return Column(s.call(name, self._syntax, *map(value_syntax, values)))

    def isin(self, *cols: Any) -> Column:
        """Values, or a list of them, or a DataFrame of one column."""
        if len(cols) == 1 and "_plan" in getattr(cols[0], "__dict__", ()):
            from engine.sql.plan.selecting import aliased

            is_struct = isinstance(self._syntax, s.Call) and self._syntax.name == "struct"
            operands = vars(self._syntax)["arguments"] if is_struct else (self._syntax,)
            return Column(s.Subquery("in", lambda scope: aliased(cols[0]._plan, renew=True), operands))
        return self._call("in", *flattened(cols))

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        """Both bounds are included."""
        return (self >= lowerBound) & (self <= upperBound)

    def substr(self, startPos: Any, length: Any) -> Column:
        """Positions count from 1."""
        if isinstance(startPos, Column) != isinstance(length, Column):
            raise PySparkTypeError("[NOT_SAME_TYPE] startPos and length must both be numbers, or both columns.")
        return self._call("substr", startPos, length)

    def getItem(self, key: Any) -> Column:
        """An element of an array, counting from 0, or the value of a key in a map."""
        return self._call("item", key)

    def getField(self, name: Any) -> Column:
        return self._call("item", name)

    def __getitem__(self, k: Any) -> Column:
        if isinstance(k, slice) and k.step is not None:
            raise PySparkValueError("[SLICE_WITH_STEP] A slice of a column takes no step.")
        return self.substr(k.start, k.stop) if isinstance(k, slice) else self.getItem(k)

    def __getattr__(self, item: str) -> Column:
        if item.startswith(("__", "_syntax", "_repr_", "_ipython_")):
            raise AttributeError(item)
        return self.getField(item)

    def withField(self, fieldName: str, col: Column) -> Column:
        return self._call("with_field", fieldName, col)

    def dropFields(self, *fieldNames: str) -> Column:
        return self._call("drop_fields", *fieldNames)

    def alias(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        """A generator such as `explode` takes a name for each of its columns."""
        return Column(s.Alias(self._syntax, alias, metadata))

    def cast(self, dataType: t.DataType | str) -> Column:
        """A value that cannot be converted fails the query. `try_cast` gives NULL instead."""
        return Column(s.Cast(self._syntax, as_type(dataType)))

    def try_cast(self, dataType: t.DataType | str) -> Column:
        return Column(s.Cast(self._syntax, as_type(dataType), is_try=True))

    name, astype = alias, cast

    def _branches(self, method: str) -> tuple[s.Syntax, ...]:
        if not isinstance(self._syntax, s.Call) or self._syntax.name != "when" or len(self._syntax.arguments) % 2:
            raise IllegalArgumentException(f"{method}() can follow only when().")
        return self._syntax.arguments

    def when(self, condition: Column, value: Any) -> Column:
        return Column(s.call("when", *self._branches("when"), column_syntax(condition), value_syntax(value)))

    def otherwise(self, value: Any) -> Column:
        return Column(s.call("when", *self._branches("otherwise"), value_syntax(value)))

    def over(self, window: WindowSpec) -> Column:
        if not isinstance(spec := getattr(window, "_window", None), s.Window):
            raise PySparkTypeError("[NOT_WINDOWSPEC] over() takes a window, such as Window.partitionBy('group').")
        return Column(s.Over(self._syntax, spec))

    def transform(self, f: Callable[[Column], Column]) -> Column:
        return f(self)

    def __bool__(self) -> NoReturn:
        raise PySparkValueError(
            "[CANNOT_CONVERT_COLUMN_INTO_BOOL] A column has no single truth. Use & for and, | for or and ~ for not, "
            "with each comparison in brackets: (df.a > 1) & (df.b < 2)."
        )

    def __contains__(self, item: Any) -> NoReturn:
        raise PySparkValueError(
            "[CANNOT_APPLY_IN_FOR_COLUMN] `in` cannot be used on a column. Use contains(), array_contains() or isin()."
        )

    def __iter__(self) -> NoReturn:
        raise PySparkTypeError(
            "[NOT_ITERABLE] A column is not iterable. Is this Python's own max, min or sum, "
            "rather than that of pyspark.sql.functions?"
        )

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise PySparkTypeError(f"{self!r} is a column, and cannot be called. Column has no such method.")

    def __repr__(self) -> str:
        return f"Column<'{_written(self._syntax)}'>"


def _written(syntax: s.Syntax) -> str:
    match syntax:
        case s.Name(parts):
            return ".".join(parts)
        case s.Reference(attribute):
            return attribute.name
        case s.Literal(value):
            return (
                "NULL"
                if value is None
                else str(value).lower()
                if isinstance(value, bool)
                else repr(value)
                if isinstance(value, str)
                else str(value)
            )
        case s.Call("item", (container, key)):
            return f"{_written(container)}[{_written(key)}]"
        case s.Call(name, arguments) | s.Apply(name, _, arguments):
            return f"{name}({', '.join(map(_written, arguments))})"
        case s.Alias(operand, names):
            return f"{_written(operand)} AS {', '.join(names)}"
        case s.Cast(operand, kind, is_try):
            return f"{'TRY_' * is_try}CAST({_written(operand)} AS {t.sql_name(kind)})"
        case s.Order(operand, descending, nulls_first):
            return f"{_written(operand)} {'DESC' if descending else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"
        case s.Over(operand):
            return f"{_written(operand)} OVER (…)"
    return "*" if isinstance(syntax, s.Star) else "…"
