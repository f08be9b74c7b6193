"""A hash on which every runner agrees.

Runners share one PYTHONHASHSEED, which settles text. That leaves what Python hashes by address, such as None and
classes, and whatever holds one of those.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

__all__ = ["portable_hash"]

# Not float: NaN hashes by address.
PLAIN_TYPES = frozenset([int, str, bytes, bool])


class _Hashed:
    """Stands in for an item, so that Python's own rule for tuples and sets can combine the hashes."""

    __slots__ = ("value",)

    def __init__(self, item: Any) -> None:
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
    own: Any = kind.__hash__
    if kind is type(None):
        return lambda _: 0
    if own is tuple.__hash__:
        return lambda items: hash(tuple([item if type(item) in PLAIN_TYPES else _Hashed(item) for item in items]))
    if own is frozenset.__hash__:
        return lambda items: hash(frozenset(map(_Hashed, items)))
    if issubclass(kind, float):
        return lambda number: hash(number) if number == number else 0
    if issubclass(kind, type | FunctionType):
        return lambda named: hash(named.__name__)
    if isinstance(own, FunctionType):
        # A __hash__ in Python, as a dataclass has, ends in hash() of its fields. Run it with ours in that name's place.
        names = {**own.__globals__, "hash": portable_hash}
        portable = FunctionType(own.__code__, names, own.__name__, own.__defaults__, own.__closure__)
        return lambda item: hash(portable(item))
    return hash
