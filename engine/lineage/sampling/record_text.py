"""A record as a short text. It runs none of the user's code, since a `__repr__` might change or use up its object."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from engine.lineage.resultiterable import ResultIterable

LONGEST = 120  # characters
_LONGEST_INTEGER = 400  # bits
_MOST_NUMBERS = 12  # a larger array is given by its shape
_DEEPEST = 8
_PLAIN_MODULES = ("datetime", "decimal", "fractions", "numpy", "uuid")
_PLAIN_TYPES = (bool, float, complex, range, type(None))


def record_text(record: Any) -> str:
    text = ""
    with suppress(Exception):  # whatever is wrong with a record, it is for the job to find
        for piece in _pieces(record, depth=0):
            text += piece
            if len(text) > LONGEST:
                break
    return shortened(text or f"<{type(record).__name__}>", LONGEST)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _pieces(value: Any, depth: int) -> Iterator[str]:
    """The text bit by bit, so that only the start of a large value is looked at."""
    kind = type(value)
    if depth > _DEEPEST:
        yield "…"
    elif kind in (str, bytes, bytearray):
        yield repr(value[:LONGEST])
    elif kind is int:
        yield repr(value) if value.bit_length() <= _LONGEST_INTEGER else f"<a number of {value.bit_length():,} bits>"
    elif kind.__module__ == "numpy" and kind.__name__ == "ndarray":
        yield from _array(value, depth)
    elif kind in _PLAIN_TYPES or kind.__module__ in _PLAIN_MODULES:
        yield repr(value)
    elif kind is ResultIterable:
        is_in_memory = type(value.data) is list
        yield from _listed("[", value.data, "]", depth) if is_in_memory else [f"<{len(value):,} values>"]
    elif issubclass(kind, tuple | list | set | dict) or kind is frozenset:
        yield from _container(value, depth)
    elif kind.__module__.startswith("pyarrow"):
        yield f"<{kind.__name__} of {len(value):,}>"
    elif attributes := _attributes(value):
        yield from _named(kind.__name__, attributes, depth)
    else:
        yield f"<{kind.__name__}>"


def _container(value: Any, depth: int) -> Iterator[str]:
    """It is read by its built-in class, since a subclass may have its own `__iter__`."""
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(dict.items(value)):
            yield ", " if index else ""
            yield from _pieces(key, depth + 1)
            yield ": "
            yield from _pieces(item, depth + 1)
        yield "}"
    elif isinstance(value, list):
        yield from _listed("[", list.__iter__(value), "]", depth)
    elif not isinstance(value, tuple):
        yield from _listed("{", set.__iter__(value) if isinstance(value, set) else value, "}", depth)
    elif names := _field_names(value):
        yield from _named(type(value).__name__, zip(names, tuple.__iter__(value)), depth)
    else:
        yield from _listed("(", tuple.__iter__(value), ",)" if tuple.__len__(value) == 1 else ")", depth)


def _field_names(value: tuple[Any, ...]) -> Iterable[str] | None:
    """Of a named tuple, or of a Row."""
    kind = type(value)
    if kind.__name__ == "Row" and kind.__module__.startswith(("engine.", "pyspark.")):
        return getattr(value, "__fields__", None)
    return getattr(kind, "_fields", None)


def _attributes(value: Any) -> list[tuple[str, Any]]:
    with suppress(AttributeError):
        return list(object.__getattribute__(value, "__dict__").items())
    slots = getattr(type(value), "__slots__", ())
    return [(name, object.__getattribute__(value, name)) for name in slots if not name.startswith("__")]


def _array(array: Any, depth: int) -> Iterator[str]:
    if array.size <= _MOST_NUMBERS:
        yield from _pieces(array.tolist(), depth + 1)
    else:
        yield f"<array of {' × '.join(f'{length:,}' for length in array.shape)}>"


def _listed(opening: str, items: Iterable[Any], closing: str, depth: int) -> Iterator[str]:
    yield opening
    for index, item in enumerate(items):
        yield ", " if index else ""
        yield from _pieces(item, depth + 1)
    yield closing


def _named(name: str, fields: Iterable[tuple[str, Any]], depth: int) -> Iterator[str]:
    yield f"{name}("
    for index, (field, item) in enumerate(fields):
        yield f", {field}=" if index else f"{field}="
        yield from _pieces(item, depth + 1)
    yield ")"
