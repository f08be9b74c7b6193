"""F tests of each continuous feature against the label. Each gives the features' p-values."""

from collections.abc import Iterable

import numpy as np

from mllib.algorithms import least_squares, statistics
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points


def _p_values(explained: np.ndarray, unexplained: np.ndarray, freedom: int, rest_of_freedom: int) -> np.ndarray:
    from scipy.special import fdtrc  # slow to import

    with np.errstate(all="ignore"):  # a constant feature has no ratio, and explains nothing
        ratios = (explained / freedom) / (unexplained.clip(0) / rest_of_freedom)
    return np.nan_to_num(fdtrc(freedom, rest_of_freedom, ratios), nan=1)


def of_variance(points: Points) -> np.ndarray:
    """The analysis of variance: do the classes' means differ by more than their own spreads would make them?"""
    labels, summaries = statistics.by_label(points.blocks)
    within = np.sum([summary.scatter for summary in summaries], axis=0)
    return _p_values(points.summary.scatter - within, within, len(labels) - 1, points.summary.points - len(labels))


def of_regression(points: Points) -> np.ndarray:
    """Does a line through the feature explain more of the label than chance would?"""
    label_mean, _ = least_squares.label_mean_and_variance(points)

    def totals(blocks: Iterable[Block]) -> tuple[np.ndarray, float]:
        products, scatter = np.zeros(dimensions), 0.0
        for block in blocks:
            offsets = block.targets() - label_mean
            products += block.features @ offsets
            scatter += offsets @ offsets
        return products, scatter

    dimensions = points.dimensions
    products, label_scatter = points.total(totals)
    scatter = points.summary.scatter
    explained = np.divide(products**2, scatter, out=np.zeros(dimensions), where=scatter > 0)
    return _p_values(explained, label_scatter - explained, 1, points.summary.points - 2)
