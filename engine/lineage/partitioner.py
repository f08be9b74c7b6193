"""Partitioners: which partition a key belongs in."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from engine.lineage.hashing import PLAIN_TYPES, portable_hash

__all__ = ["Partitioner"]


@dataclass(frozen=True)
class Partitioner:
    """Two RDDs with equal partitioners are co-partitioned: they can be joined without a shuffle."""

    numPartitions: int
    partitionFunc: Callable[[Any], int] = portable_hash

    def __post_init__(self) -> None:
        if self.numPartitions < 1:
            raise ValueError(f"The number of partitions must be at least 1, not {self.numPartitions}")

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def deal(self, pairs: Iterable[tuple[Any, Any]], buckets: defaultdict[int, list[Any]]) -> None:
        """Append each key and its value to the bucket of its partition."""
        count, function = self.numPartitions, self.partitionFunc
        plain = PLAIN_TYPES if function is portable_hash else ()
        for key, value in pairs:
            bucket = buckets[(hash(key) if type(key) in plain else function(key)) % count]
            bucket.append(key)
            bucket.append(value)
