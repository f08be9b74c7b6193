"""Frequent itemsets."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from engine.core.errors import require
from mllib.algorithms import itemsets
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = [
    "FPGrowth",
    "FPGrowthModel",
]


class FreqItemset(NamedTuple):
    """A set of items, and the number of baskets that have them all."""

    items: list[Any]
    freq: int


class FPGrowthModel(Saveable):
    """The frequent itemsets that `FPGrowth` found."""

    def __init__(self, found: RDD) -> None:
        self._found = found.map(FreqItemset._make)

    def freqItemsets(self) -> RDD:
        """An RDD of `FreqItemset`s."""
        return self._found

    def stored(self, directory: Location) -> dict[str, Any]:
        self._found.map(_as_json).saveAsTextFile(directory.child("itemsets").url)
        return {}

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        return cls(sc.textFile(directory.child("itemsets").url).map(json.loads))


def _as_json(itemset: FreqItemset) -> str:
    require(all(isinstance(item, str | int | float) for item in itemset.items), "Only text and numbers can be saved.")
    return json.dumps(itemset)


class FPGrowth:
    """Finds the sets of items that often occur together, by parallel FP-growth."""

    FreqItemset = FreqItemset

    @classmethod
    def train(cls, data: RDD, minSupport: float = 0.3, numPartitions: int = -1) -> FPGrowthModel:
        """Find the itemsets that are in at least the share `minSupport` of an RDD of baskets, each a list of items.

        >>> baskets = sc.parallelize([["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["eggs"]])
        >>> itemsets = FPGrowth.train(baskets, minSupport=0.5).freqItemsets().collect()
        >>> sorted((sorted(items), count) for items, count in itemsets)
        [(['milk'], 2), (['milk', 'tea'], 2), (['tea'], 3)]
        """
        partitions = numPartitions if numPartitions > 0 else max(1, data.getNumPartitions())
        return FPGrowthModel(itemsets.frequent(data, minSupport, partitions))
