"""Row: a tuple whose fields have names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from engine.sql.errors import PySparkAttributeError, PySparkValueError, nearest

__all__ = ["Row"]


class Row(tuple[Any, ...]):
    """`Row(name="Ada", age=36)` is a row. `Row("name", "age")` is a maker of rows, to be called with values."""

    __fields__: list[str]

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Row:
        if args and kwargs:
            raise PySparkValueError("A Row takes either values or named values, not both.")
        return named_row(list(kwargs), kwargs.values()) if kwargs else tuple.__new__(cls, args)

    def __call__(self, *args: Any) -> Row:
        if len(args) > len(self):
            raise PySparkValueError(f"{self!r} has {len(self)} fields, but was given {len(args)} values.")
        return named_row(list(self), args)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        if "__fields__" not in vars(self):
            raise TypeError("This Row has no field names, so it cannot be a dictionary.")
        return dict(zip(self.__fields__, map(_plain, self) if recursive else self))

    def __contains__(self, item: object) -> bool:
        return item in (self.__fields__ if vars(self) else tuple(self))

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, str):
            if item not in self:
                raise PySparkValueError(self._missing(item))
            item = self.__fields__.index(item)
        return tuple.__getitem__(self, item)

    def __getattr__(self, item: str) -> Any:
        if item.startswith("__"):
            raise AttributeError(item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except (AttributeError, IndexError, ValueError):
            raise PySparkAttributeError(self._missing(item)) from None

    def _missing(self, name: str) -> str:
        return f"This Row has no field `{name}`. {nearest(name, list(vars(self).get('__fields__', ())))}"

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise RuntimeError("A Row is read-only.")

    def __reduce__(self) -> tuple[Any, ...]:
        return (named_row, (self.__fields__, tuple(self))) if vars(self) else (Row, tuple(self))

    def __repr__(self) -> str:
        if not vars(self):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self))})"


def named_row(names: Sequence[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(True)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
