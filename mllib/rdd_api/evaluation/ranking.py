"""Measures of rankings, such as a search's results or a user's recommendations."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["RankingMetrics"]

Gains = dict[Hashable, float]  # for each relevant item, 2^relevance - 1
Measure = Callable[[Sequence[Hashable], Gains, int], float]  # of one query's top items, its gains, and k


class RankingMetrics:
    """Measures of an RDD with `(ranking, relevant items)` for each query.

    The items' relevances may follow, in which case the most relevant must be first. Each measure is a mean over the
    queries, in which one with no relevant item scores 0.
    """

    def __init__(self, predictionAndLabels: RDD) -> None:
        self._queries = predictionAndLabels

    def _mean(self, measure: Measure, k: int | None) -> float:
        require(k is None or k > 0, f"k must be above 0, but is {k}.")
        return self._queries.map(partial(_measure_query, measure, k)).mean()

    def precisionAt(self, k: int) -> float:
        """The relevant items among the first k, divided by k."""
        return self._mean(_precision, k)

    def recallAt(self, k: int) -> float:
        """The share of the relevant items that are among the first k."""
        return self._mean(_recall, k)

    @property
    def meanAveragePrecision(self) -> float:
        """The mean, over the relevant items, of the precision at each one's place. One that is not ranked counts 0."""
        return self._mean(_average_precision, None)

    def meanAveragePrecisionAt(self, k: int) -> float:
        """`meanAveragePrecision`, for the first k places and at most k relevant items."""
        return self._mean(_average_precision, k)

    def ndcgAt(self, k: int) -> float:
        """Σ (2^relevance - 1) / log(place + 1) over the first k places, divided by that of the best ranking."""
        return self._mean(_normalised_gain, k)


def _measure_query(measure: Measure, k: int | None, query: Sequence[Any]) -> float:
    ranking, relevant, *rest = query
    has_relevances = bool(rest) and len(rest[0]) > 0
    relevances = rest[0] if has_relevances else [1] * len(relevant)
    gains = {item: 2.0**relevance - 1 for item, relevance in zip(relevant, relevances, strict=True)}
    if not gains:
        return 0.0
    return measure(ranking[:k], gains, k or len(gains))


def _precision(top: Sequence[Hashable], gains: Gains, k: int) -> float:
    return sum(item in gains for item in top) / k


def _recall(top: Sequence[Hashable], gains: Gains, k: int) -> float:
    return sum(item in gains for item in top) / len(gains)


def _average_precision(top: Sequence[Hashable], gains: Gains, k: int) -> float:
    places = [place for place, item in enumerate(top, 1) if item in gains]
    return sum(hits / place for hits, place in enumerate(places, 1)) / min(k, len(gains))


def _normalised_gain(top: Sequence[Hashable], gains: Gains, k: int) -> float:
    ideal = _discounted_gain(list(gains)[:k], gains)
    return _discounted_gain(top, gains) / ideal if ideal else 0.0


def _discounted_gain(items: Sequence[Hashable], gains: Gains) -> float:
    return sum(gains.get(item, 0) / math.log(place + 1) for place, item in enumerate(items, 1))
