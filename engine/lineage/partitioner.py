"""Partitioners: which partition a key belongs in."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from engine.lineage.hashing import PLAIN_TYPES, portable_hash

__all__ = ["Partitioner"]


@dataclass(frozen=True)
class Partitioner:
    """Puts each key in partition `partitionFunc(key) % numPartitions`.

    Two RDDs with equal partitioners are co-partitioned: they can be joined without a shuffle.
    """

    numPartitions: int
    partitionFunc: Callable[[Any], int] = portable_hash

    def __post_init__(self) -> None:
        if self.numPartitions < 1:
            raise ValueError(f"The number of partitions must be at least 1, not {self.numPartitions}")

    def __call__(self, k: Any) -> int:
        """The partition that the key `k` belongs in."""
        return self.partitionFunc(k) % self.numPartitions

    def deal(self, pairs: Iterable[tuple[Any, Any]], buckets: defaultdict[int, list[Any]]) -> None:
        """Append each key and its value to the bucket of its partition."""
        count = self.numPartitions
        function = self.partitionFunc
        # For these types `portable_hash` is Python's `hash`, and calling that directly saves a call for each record.
        plain_types = PLAIN_TYPES if function is portable_hash else ()
        for key, value in pairs:
            bucket = buckets[hash(key) % count if type(key) in plain_types else function(key) % count]
            bucket.append(key)
            bucket.append(value)
