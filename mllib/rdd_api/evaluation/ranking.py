"""Measures of rankings. Each is a mean over the queries, and 0 for one with no relevant item."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["RankingMetrics"]

Gains = dict[Any, float]


class RankingMetrics:
    """From `(ranking, relevant items)`, and perhaps then each one's relevance, with the most relevant first."""

    def __init__(self, predictionAndLabels: RDD) -> None:
        self._queries = predictionAndLabels

    def _mean(self, measure: Callable[[Sequence[Any], Gains, int], float], k: int | None) -> float:
        require(k is None or k > 0, f"k must be above 0, but is {k}.")
        return self._queries.map(partial(_measured, measure, k)).mean()

    def precisionAt(self, k: int) -> float:
        return self._mean(lambda top, gains, k: sum(item in gains for item in top) / k, k)

    def recallAt(self, k: int) -> float:
        return self._mean(lambda top, gains, _: sum(item in gains for item in top) / len(gains), k)

    @property
    def meanAveragePrecision(self) -> float:
        return self._mean(_average_precision, None)

    def meanAveragePrecisionAt(self, k: int) -> float:
        return self._mean(_average_precision, k)

    def ndcgAt(self, k: int) -> float:
        return self._mean(_normalised_gain, k)


def _measured(measure: Callable[..., float], k: int | None, query: Sequence[Any]) -> float:
    ranking, relevant, *given = query
    relevances = given[0] if given and len(given[0]) else [1] * len(relevant)
    gains = {item: 2.0**relevance - 1 for item, relevance in zip(relevant, relevances, strict=True)}
    return measure(ranking[:k], gains, k or len(gains)) if gains else 0.0


def _average_precision(top: Sequence[Any], gains: Gains, k: int) -> float:
    places = [place for place, item in enumerate(top, 1) if item in gains]
    return sum(found / place for found, place in enumerate(places, 1)) / min(k, len(gains))


def _normalised_gain(top: Sequence[Any], gains: Gains, k: int) -> float:
    def discounted(items: Sequence[Any]) -> float:
        return sum(gains.get(item, 0) / math.log(place) for place, item in enumerate(items, 2))

    return discounted(top) / ideal if (ideal := discounted(list(gains)[:k])) else 0.0
