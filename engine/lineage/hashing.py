"""A hash on which every runner agrees.

Runners share one PYTHONHASHSEED, so Python's own hash of text is the same in all of them. But Python hashes some
values, such as None and classes, by their address in memory. Those, and whatever holds one, need the rules here.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

__all__ = ["portable_hash"]

# Python's own hash will do for these. Float is not among them, since NaN is hashed by its address.
PLAIN_TYPES = frozenset([int, str, bytes, bool])


class _Hashed:
    """Stands in for an item, so that Python's own rule for tuples and sets can combine the hashes."""

    __slots__ = ("value",)

    def __init__(self, item: object) -> None:
        self.value = portable_hash(item)

    def __hash__(self) -> int:
        return self.value


def portable_hash(x: Any) -> int:
    """Equal keys get equal hashes in every runner, whatever their types."""
    kind = type(x)
    if kind in PLAIN_TYPES or (kind is tuple and PLAIN_TYPES.issuperset(map(type, x))):
        return hash(x)
    return _hasher(kind)(x)  # type: ignore[arg-type]


@functools.cache
def _hasher(kind: type) -> Callable[[Any], int]:
    """The function that hashes values of this type."""
    hash_method: object = kind.__hash__
    if kind is type(None):
        return lambda _: 0
    if hash_method is tuple.__hash__:
        return _hash_tuple
    if hash_method is frozenset.__hash__:
        return _hash_frozenset
    if issubclass(kind, float):
        return _hash_float
    if issubclass(kind, type | FunctionType):
        return _hash_name
    if isinstance(hash_method, FunctionType):
        return _with_portable_hash(hash_method)
    return hash


def _hash_tuple(items: tuple[object, ...]) -> int:
    return hash(tuple([item if type(item) in PLAIN_TYPES else _Hashed(item) for item in items]))


def _hash_frozenset(items: frozenset[object]) -> int:
    return hash(frozenset(map(_Hashed, items)))


def _hash_float(number: float) -> int:
    return hash(number) if number == number else 0  # only NaN differs from itself


def _hash_name(class_or_function: type | FunctionType) -> int:
    return hash(class_or_function.__name__)


def _with_portable_hash(method: FunctionType) -> Callable[[Any], int]:
    """Copy a `__hash__` that is written in Python, so that the name `hash` means `portable_hash` within it.

    Such a method, like a dataclass's, usually returns `hash()` of the object's fields.
    """
    global_names = {**method.__globals__, "hash": portable_hash}
    copy = FunctionType(method.__code__, global_names, method.__name__, method.__defaults__, method.__closure__)
    return lambda item: hash(copy(item))
