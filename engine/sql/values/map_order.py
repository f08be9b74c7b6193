"""The order of a map's entries, as it passes between a `Row` and a DataFrame.

PySpark hands a `dict` to Spark, and back, as a Java `HashMap`, which lists its entries by bucket. `show`, `explode` and
`map_keys` then reveal that order, and courses' expected outputs have it. So we work out the same buckets.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_LOAD_FACTOR = 0.75  # a table doubles once it is fuller than this
_USUAL_BUCKETS = 16
_ORDERED_CLASSES = {str, int, float, bool}
_LOW_32 = 2**32 - 1


def order_going_in(keys: Sequence[Any]) -> Sequence[int]:
    """The positions of a `dict`'s keys, in the order that a DataFrame has them."""
    if len(keys) < 2 or not _ORDERED_CLASSES.issuperset(map(type, keys)):
        return range(len(keys))
    return _going_in(*keys)


def order_coming_out(keys: Sequence[Any], are_long: bool) -> Sequence[int]:
    """The positions of a map's keys, in the order that a `Row` has them."""
    if len(keys) < 2 or type(keys[0]) not in _ORDERED_CLASSES:
        return range(len(keys))
    return _coming_out(are_long, *keys)


@lru_cache(1000, typed=True)  # most rows have the keys that the last had
def _going_in(*keys: Any) -> list[int]:
    """Spark unpickles the entries, last first, into one table, and copies that into another that just holds them."""
    hashes = [_spread_hash(key, is_long=False) for key in keys]
    first_buckets = _grown(_USUAL_BUCKETS, len(keys))
    second_buckets = _power_of_two(int(len(keys) / _LOAD_FACTOR + 1))
    return sorted(range(len(keys)), key=lambda at: (hashes[at] % second_buckets, hashes[at] % first_buckets, -at))


@lru_cache(1000, typed=True)
def _coming_out(are_long: bool, *keys: Any) -> list[int]:
    buckets = _grown(_power_of_two(len(keys)), len(keys))
    return sorted(range(len(keys)), key=lambda at: _spread_hash(keys[at], are_long) % buckets)


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def _grown(buckets: int, entries: int) -> int:
    while entries > buckets * _LOAD_FACTOR:
        buckets *= 2
    return buckets


def _spread_hash(key: str | float, is_long: bool) -> int:
    code = _hash_code(key, is_long) & _LOW_32
    return code ^ code >> 16


def _hash_code(key: str | float, is_long: bool) -> int:
    if isinstance(key, str):
        code = 0
        for (unit,) in struct.iter_unpack("<H", key.encode("utf-16-le", "surrogatepass")):
            code = (31 * code + unit) & _LOW_32
        return code
    if isinstance(key, bool):
        return 1231 if key else 1237
    if isinstance(key, float):
        (bits,) = struct.unpack("<q", struct.pack("<d", key))
        return bits ^ bits >> 32
    if is_long or not -(2**31) <= key < 2**31:
        return key ^ key >> 32
    return key
