"""Column: an expression that a DataFrame's methods can compute."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NoReturn, SupportsFloat, TypeGuard

from engine.sql.column_text import to_text
from engine.sql.ddl import as_type
from engine.sql.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.types import DataType

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.window import WindowSpec

__all__ = ["Column"]


class Column:
    """Make one with `col("age")`, `df.age` or `df["age"]`. Combine conditions with &, | and ~, each in brackets.

    A column holds no data. Its operators and methods only write down a larger expression, and a string that is given
    to one is a value. Most of them give NULL if an operand is NULL.

    >>> df = spark.createDataFrame([("oak", 30), ("yew", 15), ("elm", None)], "tree string, height int")
    >>> df.where((df.height > 10) & (df.tree != "oak")).select((df.height * 100).alias("cm")).collect()
    [Row(cm=1500)]
    """

    __array_ufunc__ = None  # so that NumPy's numbers leave the arithmetic to the column
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, syntax: s.Syntax) -> None:
        self._syntax = syntax

    # Arithmetic

    def __add__(self, other: ColumnOrValue) -> Column:
        """The sum. A date plus a whole number is that many days later."""
        return _call("+", self, other)

    def __radd__(self, other: ColumnOrValue) -> Column:
        """`value + column`."""
        return _call("+", other, self)

    def __sub__(self, other: ColumnOrValue) -> Column:
        """The difference. That of two dates or timestamps is an interval."""
        return _call("-", self, other)

    def __rsub__(self, other: ColumnOrValue) -> Column:
        """`value - column`."""
        return _call("-", other, self)

    def __mul__(self, other: ColumnOrValue) -> Column:
        """The product."""
        return _call("*", self, other)

    def __rmul__(self, other: ColumnOrValue) -> Column:
        """`value * column`."""
        return _call("*", other, self)

    def __truediv__(self, other: ColumnOrValue) -> Column:
        """The quotient, with its fraction. Dividing by zero fails the query, or gives NULL if ANSI mode is off."""
        return _call("/", self, other)

    def __rtruediv__(self, other: ColumnOrValue) -> Column:
        """`value / column`."""
        return _call("/", other, self)

    def __mod__(self, other: ColumnOrValue) -> Column:
        """The remainder. Unlike Python's, it has the sign of the left side."""
        return _call("%", self, other)

    def __rmod__(self, other: ColumnOrValue) -> Column:
        """`value % column`."""
        return _call("%", other, self)

    def __pow__(self, other: ColumnOrValue) -> Column:
        """The left side to the power of the right, as a double."""
        return _call("power", self, other)

    def __rpow__(self, other: ColumnOrValue) -> Column:
        """`value ** column`."""
        return _call("power", other, self)

    def __neg__(self) -> Column:
        """The number or interval with its sign reversed."""
        return _call("negative", self)

    def bitwiseAND(self, other: ColumnOrValue) -> Column:
        """The bits that are set in both whole numbers."""
        return _call("&", self, other)

    def bitwiseOR(self, other: ColumnOrValue) -> Column:
        """The bits that are set in either whole number."""
        return _call("|", self, other)

    def bitwiseXOR(self, other: ColumnOrValue) -> Column:
        """The bits that are set in just one of the two whole numbers."""
        return _call("^", self, other)

    # Conditions

    def __and__(self, other: ColumnOrValue) -> Column:
        """Whether both conditions are true. False and NULL is false, and true and NULL is NULL."""
        return _call("and", self, other)

    def __rand__(self, other: ColumnOrValue) -> Column:
        """`value & column`."""
        return _call("and", other, self)

    def __or__(self, other: ColumnOrValue) -> Column:
        """Whether either condition is true. True or NULL is true, and false or NULL is NULL."""
        return _call("or", self, other)

    def __ror__(self, other: ColumnOrValue) -> Column:
        """`value | column`."""
        return _call("or", other, self)

    def __invert__(self) -> Column:
        """Whether the condition is false."""
        return _call("not", self)

    def __eq__(self, other: object) -> Column:  # type: ignore[override]
        """Whether the two are equal. It is NULL if either is NULL, so use `isNull` rather than `== None`."""
        return _call("=", self, other)

    def __ne__(self, other: object) -> Column:  # type: ignore[override]
        """Whether the two differ. It is NULL if either is NULL."""
        return ~(self == other)

    def __lt__(self, other: ColumnOrValue) -> Column:
        """Whether this is less than the other."""
        return _call("<", self, other)

    def __le__(self, other: ColumnOrValue) -> Column:
        """Whether this is less than the other, or equal to it."""
        return _call("<=", self, other)

    def __gt__(self, other: ColumnOrValue) -> Column:
        """Whether this is greater than the other."""
        return _call(">", self, other)

    def __ge__(self, other: ColumnOrValue) -> Column:
        """Whether this is greater than the other, or equal to it."""
        return _call(">=", self, other)

    def eqNullSafe(self, other: ColumnOrValue) -> Column:
        """Whether the two are equal, taking NULL as equal to NULL. The answer is never NULL."""
        return _call("<=>", self, other)

    def isNull(self) -> Column:
        """Whether the value is NULL."""
        return _call("isnull", self)

    def isNotNull(self) -> Column:
        """Whether the value is not NULL."""
        return _call("isnotnull", self)

    def isNaN(self) -> Column:
        """Whether the number is NaN. It is false for NULL."""
        return _call("isnan", self)

    def between(self, lowerBound: ColumnOrValue, upperBound: ColumnOrValue) -> Column:
        """Whether the value is within the bounds, both of which are included."""
        return (self >= lowerBound) & (self <= upperBound)

    def isin(self, *cols: ColumnOrValue | Collection[ColumnOrValue] | DataFrame) -> Column:
        """Whether the value is among some values, a list of them, or the rows of a DataFrame of one column.

        >>> spark.range(5).where(F.col("id").isin(1, 3, 8)).collect()
        [Row(id=1), Row(id=3)]
        """
        if len(cols) == 1 and _is_data_frame(cols[0]):
            return _in_subquery(self._syntax, cols[0])
        return _call("in", self, *flattened(cols))

    def when(self, condition: Column, value: ColumnOrValue) -> Column:
        """One more branch after `functions.when`. The first branch whose condition is true gives the value."""
        branches = _branches(self._syntax, "when")
        return Column(s.call("when", *branches, column_syntax(condition), value_syntax(value)))

    def otherwise(self, value: ColumnOrValue) -> Column:
        """The value for the rows that no branch of `when` takes."""
        branches = _branches(self._syntax, "otherwise")
        return Column(s.call("when", *branches, value_syntax(value)))

    # Strings

    def contains(self, other: Column | str | bytes) -> Column:
        """Whether the other string occurs in this one."""
        return _call("contains", self, other)

    def startswith(self, other: Column | str | bytes) -> Column:
        """Whether this string starts with the other."""
        return _call("startswith", self, other)

    def endswith(self, other: Column | str | bytes) -> Column:
        """Whether this string ends with the other."""
        return _call("endswith", self, other)

    def like(self, other: Column | str) -> Column:
        """Whether the whole string fits a pattern, where `%` is any text and `_` is any one character."""
        return _call("like", self, other)

    def ilike(self, other: Column | str) -> Column:
        """As `like`, but upper and lower case are the same."""
        return _call("ilike", self, other)

    def rlike(self, other: Column | str) -> Column:
        """Whether a regular expression, written as in Java, matches anywhere in the string."""
        return _call("rlike", self, other)

    def substr(self, startPos: Column | int, length: Column | int) -> Column:
        """`length` characters from position `startPos`, which counts from 1. Give two numbers, or two columns."""
        if isinstance(startPos, Column) != isinstance(length, Column):
            raise PySparkTypeError("[NOT_SAME_TYPE] startPos and length must both be numbers, or both columns.")
        return _call("substr", self, startPos, length)

    # Arrays, maps and structs

    def getItem(self, key: ColumnOrValue) -> Column:
        """An element of an array, counting from 0, or the value of a key in a map."""
        return _call("item", self, key)

    def getField(self, name: Column | str) -> Column:
        """A field of a struct, or an array of that field from an array of structs."""
        return _call("item", self, name)

    def __getitem__(self, k: ColumnOrValue | slice) -> Column:
        """`column[key]` is `getItem(key)`. Unlike a slice in Python, `column[a:b]` is `substr(a, b)`."""
        if not isinstance(k, slice):
            return self.getItem(k)
        if k.step is not None:
            raise PySparkValueError("[SLICE_WITH_STEP] A slice of a column takes no step.")
        return self.substr(k.start, k.stop)

    def outer(self) -> Column:
        """Say that this may be a column of the DataFrame that this one will be a subquery of, as in `scalar`."""
        return Column(s.MayBeOuter(self._syntax))

    def __getattr__(self, item: str) -> Column:
        """`column.city` is `getField("city")`."""
        if item.startswith(("__", "_syntax", "_repr_", "_ipython_")):  # pickle and IPython probe for these
            raise AttributeError(item)
        return self.getField(item)

    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with one field added or replaced. A dot in the name reaches into an inner struct."""
        return _call("with_field", self, fieldName, col)

    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without those fields. Names that it does not have are ignored."""
        return _call("drop_fields", self, *fieldNames)

    # Names and types

    def alias(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        """The column under a new name. A generator such as `explode` takes a name for each of its columns."""
        return Column(s.Alias(self._syntax, alias, metadata))

    def name(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        """Another name for `alias`."""
        return self.alias(*alias, metadata=metadata)

    def cast(self, dataType: DataType | str) -> Column:
        """The value in another type. One that cannot be converted fails the query, unless ANSI mode is off.

        >>> df = spark.createDataFrame([("30", "tall")], "height string, note string")
        >>> df.select(df.height.cast("int"), df.note.try_cast("int")).first()
        Row(height=30, note=None)
        """
        return Column(s.Cast(self._syntax, as_type(dataType)))

    def astype(self, dataType: DataType | str) -> Column:
        """Another name for `cast`."""
        return self.cast(dataType)

    def try_cast(self, dataType: DataType | str) -> Column:
        """Like `cast`, but a value that cannot be converted always gives NULL."""
        return Column(s.Cast(self._syntax, as_type(dataType), is_try=True))

    # Sort orders and windows

    def asc(self) -> Column:
        """Ascending order, with NULLs first."""
        return _sort_order(self, descending=False, nulls_first=True)

    def asc_nulls_first(self) -> Column:
        """Ascending order, with NULLs first, as `asc` has them."""
        return _sort_order(self, descending=False, nulls_first=True)

    def asc_nulls_last(self) -> Column:
        """Ascending order, with NULLs last."""
        return _sort_order(self, descending=False, nulls_first=False)

    def desc(self) -> Column:
        """Descending order, with NULLs last."""
        return _sort_order(self, descending=True, nulls_first=False)

    def desc_nulls_first(self) -> Column:
        """Descending order, with NULLs first."""
        return _sort_order(self, descending=True, nulls_first=True)

    def desc_nulls_last(self) -> Column:
        """Descending order, with NULLs last, as `desc` has them."""
        return _sort_order(self, descending=True, nulls_first=False)

    def over(self, window: WindowSpec) -> Column:
        """An aggregate or a window function, computed for each row from the rows of its window."""
        definition = getattr(window, "_window", None)
        if not isinstance(definition, s.Window):
            raise PySparkTypeError("[NOT_WINDOWSPEC] over() takes a window, such as Window.partitionBy('group').")
        return Column(s.Over(self._syntax, definition))

    def transform(self, f: Callable[[Column], Column]) -> Column:
        """`f(column)`, so that a function of your own can go in a chain of methods."""
        return f(self)

    def __repr__(self) -> str:
        return f"Column<'{to_text(self._syntax)}'>"

    # Common mistakes, each with its advice

    def __bool__(self) -> NoReturn:
        raise PySparkValueError(
            "[CANNOT_CONVERT_COLUMN_INTO_BOOL] A column has no single truth. Use & for and, | for or and ~ for not, "
            "with each comparison in brackets: (df.a > 1) & (df.b < 2)."
        )

    def __contains__(self, item: object) -> NoReturn:
        raise PySparkValueError(
            "[CANNOT_APPLY_IN_FOR_COLUMN] `in` cannot be used on a column. Use contains(), array_contains() or isin()."
        )

    def __iter__(self) -> NoReturn:
        raise PySparkTypeError(
            "[NOT_ITERABLE] A column is not iterable. Is this Python's own max, min or sum, "
            "rather than that of pyspark.sql.functions?"
        )

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise PySparkTypeError(f"{self!r} is a column, and cannot be called. Column has no such method.")


ColumnOrName = Column | str
ColumnsOrNames = ColumnOrName | Collection[ColumnOrName]  # for `*cols`, which may be one list
ColumnOrValue = Column | str | bytes | SupportsFloat | date | timedelta | Sequence[Any] | None


def value_syntax(value: object) -> s.Syntax:
    """The syntax of an argument for which a string is a value. A list becomes an array."""
    if isinstance(value, Column):
        return value._syntax
    numpy = sys.modules.get("numpy")  # slow to import, and a program that has an ndarray has imported it
    if isinstance(value, list | tuple) or (numpy and isinstance(value, numpy.ndarray)):
        return s.call("array", *map(value_syntax, value))
    return s.Literal(value)


def column_syntax(value: object) -> s.Syntax:
    """The syntax of an argument for which a string is a column's name."""
    if isinstance(value, str):
        return s.named(value)
    if isinstance(value, Column):
        return value._syntax
    message = f"[NOT_COLUMN_OR_STR] A column or its name is needed, not the {type(value).__name__} {value!r:.60}."
    if isinstance(value, int | float | None):
        message += " For a value, use lit()."
    raise PySparkTypeError(message)


def flattened(columns: Sequence[Any]) -> list[Any]:
    """The columns of a `*cols` parameter, which may be given one by one, or in one list."""
    if len(columns) == 1 and isinstance(columns[0], list | tuple | set):
        return list(columns[0])
    return list(columns)


def _call(name: str, *operands: object) -> Column:
    return Column(s.call(name, *map(value_syntax, operands)))


def _sort_order(column: Column, *, descending: bool, nulls_first: bool) -> Column:
    key = s.ordered(column._syntax).operand  # without any order that it already has
    return Column(s.Order(key, descending, nulls_first))


def _branches(syntax: s.Syntax, method: str) -> tuple[s.Syntax, ...]:
    """The conditions and values, in turn, of a `when` that has no `otherwise` yet."""
    if isinstance(syntax, s.Call) and syntax.name == "when" and len(syntax.arguments) % 2 == 0:
        return syntax.arguments
    raise IllegalArgumentException(f"{method}() can follow only when().")


def _is_data_frame(value: object) -> TypeGuard[DataFrame]:
    """DataFrames are built on columns, so this module knows one by its plan and not by its class."""
    return not {"_plan", "_build"}.isdisjoint(getattr(value, "__dict__", ()))


def _in_subquery(syntax: s.Syntax, frame: DataFrame) -> Column:
    """`syntax IN (frame)`. The fields of a struct are compared with the frame's columns."""
    from engine.sql.frame.correlated import plan_within  # plans need NumPy, which is slow to import

    operands = syntax.arguments if isinstance(syntax, s.Call) and syntax.name == "struct" else (syntax,)
    return Column(s.Subquery("in", lambda scope: plan_within(scope, frame), operands))
