"""Row: a tuple whose fields have names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NoReturn

from engine.sql.errors import PySparkAttributeError, PySparkValueError, nearest

__all__ = ["Row"]


class Row(tuple[Any, ...]):
    """`Row(name="Ada", age=36)` is a row. `Row("name", "age")` is a maker of rows, to be called with values.

    >>> Tree = Row("kind", "height")
    >>> oak = Tree("oak", 30)
    >>> oak.height, oak["kind"], oak[0]
    (30, 'oak', 'oak')
    """

    # A row's only attribute, so `vars(row)` is empty just when the row has no names.
    __fields__: list[str]

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Row:
        if args and kwargs:
            raise PySparkValueError("A Row takes either values or named values, not both.")
        return named_row(list(kwargs), kwargs.values()) if kwargs else tuple.__new__(cls, args)

    def __call__(self, *args: Any) -> Row:
        """A row of these values, whose field names are this row's values."""
        if len(args) > len(self):
            raise PySparkValueError(f"{self!r} has {len(self)} fields, but was given {len(args)} values.")
        return named_row(list(self), args)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by field name. With `recursive`, the rows inside them become dictionaries too."""
        if "__fields__" not in vars(self):
            raise TypeError("This Row has no field names, so it cannot be a dictionary.")
        values = map(_with_rows_as_dicts, self) if recursive else self
        return dict(zip(self.__fields__, values))

    def __contains__(self, item: object) -> bool:
        """Whether the row has a field of that name or, if it has no names, that value."""
        return item in (self.__fields__ if vars(self) else tuple(self))

    def __getitem__(self, item: Any) -> Any:
        """A value by its field's name, or by position as in any tuple."""
        if isinstance(item, str):
            if item not in self:
                raise PySparkValueError(_no_such_field(self, item))
            item = self.__fields__.index(item)
        return tuple.__getitem__(self, item)

    def __getattr__(self, item: str) -> Any:
        if item.startswith("__"):
            raise AttributeError(item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except (AttributeError, IndexError, ValueError):
            raise PySparkAttributeError(_no_such_field(self, item)) from None

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise RuntimeError("A Row is read-only.")

    def __reduce__(self) -> tuple[Any, ...]:
        if vars(self):
            return named_row, (self.__fields__, tuple(self))
        return Row, tuple(self)

    def __repr__(self) -> str:
        if not vars(self):
            return f"<Row({', '.join(map(repr, self))})>"
        fields = ", ".join(f"{name}={value!r}" for name, value in zip(self.__fields__, self))
        return f"Row({fields})"


def named_row(names: Sequence[str], values: Iterable[Any]) -> Row:
    """The quick way to make a row. Many rows can share one list of names."""
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def named_rows(names: Sequence[str], tuples: Iterable[tuple[Any, ...]]) -> list[Row]:
    """Quicker still, for many rows. They are read-only, and so can share one dictionary of attributes."""
    rows = list(map(tuple.__new__, repeat(Row), tuples))
    attributes = {"__fields__": names}
    set_attributes = vars(Row)["__dict__"].__set__
    for row in rows:
        set_attributes(row, attributes)
    return rows


def _no_such_field(row: Row, name: str) -> str:
    names = list(vars(row).get("__fields__", ()))
    return f"This Row has no field `{name}`. {nearest(name, names)}"


def _with_rows_as_dicts(value: object) -> object:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, dict):
        return {key: _with_rows_as_dicts(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_rows_as_dicts(item) for item in value]
    return value
