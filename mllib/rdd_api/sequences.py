"""Frequent patterns in sequences."""

from __future__ import annotations

import json
from typing import Any, NamedTuple, Self

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.io.filesystem import Location
from mllib.algorithms import sequences
from mllib.saving import Saveable

__all__ = ["PrefixSpan", "PrefixSpanModel"]


class FreqSequence(NamedTuple):
    """A pattern, as lists of items, and the number of sequences that have it."""

    sequence: list[list[Any]]
    freq: int


class PrefixSpanModel(Saveable):
    """The patterns that `PrefixSpan` found."""

    def __init__(self, found: RDD) -> None:
        self._found = found.map(FreqSequence._make)

    def freqSequences(self) -> RDD:
        """An RDD of `FreqSequence`s."""
        return self._found

    def stored(self, directory: Location) -> dict[str, Any]:
        self._found.map(json.dumps).saveAsTextFile(directory.child("sequences").url)
        return {}

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        return cls(sc.textFile(directory.child("sequences").url).map(json.loads))


class PrefixSpan:
    """Finds what often happens in order."""

    FreqSequence = FreqSequence

    @classmethod
    def train(
        cls, data: RDD, minSupport: float = 0.1, maxPatternLength: int = 10, maxLocalProjDBSize: int = 32000000
    ) -> PrefixSpanModel:
        """Find the patterns in at least the share `minSupport` of an RDD of sequences, each a list of lists."""
        require(maxPatternLength > 0, "maxPatternLength must be above 0.")
        return PrefixSpanModel(sequences.frequent(data, minSupport, maxPatternLength))
