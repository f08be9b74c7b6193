"""PCA and SVD of a tall matrix. The executors reduce it to features × features, which the driver decomposes."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, dense, is_sparse
from mllib.algorithms.points import Points

MAX_FEATURES = 20_000  # for a square matrix, of 3.2 GB
DIRECT_SVD = 2_000  # with more features than this, a few singular vectors are found without that matrix


def gramian(points: Points, origin: np.ndarray | None = None) -> np.ndarray:
    """Σ weight · (x - origin)(x - origin)ᵀ"""
    require(
        points.dimensions <= MAX_FEATURES, f"This takes at most {MAX_FEATURES:,} features, not {points.dimensions:,}."
    )
    return points.total(partial(_gramian, np.zeros(points.dimensions) if origin is None else origin))[0]


def _gramian(origin: np.ndarray, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    total = np.zeros((len(origin),) * 2)
    for block in blocks:
        points, weights = block.features, block.weights_of()
        if is_sparse(points):
            cross = np.outer(origin, points @ weights - weights.sum() * origin / 2)
            total += dense((points * weights) @ points.T) - cross - cross.T
        else:
            for chunk, span in block.chunks():
                offsets = chunk - origin[:, None]
                offsets = offsets if block.weights is None else offsets * np.sqrt(weights[span])
                total += offsets @ offsets.T
    return (total,)


def covariance(points: Points) -> np.ndarray:
    require(points.summary.points > 1, "A covariance takes at least two rows.")
    return gramian(points, points.summary.mean) / (points.summary.points - 1)


@np.errstate(all="ignore")
def correlation(points: Points) -> np.ndarray:
    """NaN for a constant feature."""
    deviations = np.sqrt(points.summary.variance)
    table = np.where(scales := np.outer(deviations, deviations), covariance(points) / scales, np.nan)
    np.fill_diagonal(table, 1)
    return table


def principal_components(points: Points, k: int) -> tuple[np.ndarray, np.ndarray]:
    """A column for each, and each one's share of the variance."""
    _require_k(points, k)
    directions, variances, _ = np.linalg.svd(covariance(points))
    return directions[:, :k], variances[:k] / (variances.sum() or 1)


def singular_vectors(points: Points, k: int, smallest_ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The largest singular values, and a column for each one's right vector."""
    _require_k(points, k)
    if (size := points.dimensions) <= max(DIRECT_SVD, 2 * k):
        vectors, squares, _ = np.linalg.svd(gramian(points))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        operator = LinearOperator((size, size), lambda v: points.total(partial(_gramian_times, v))[0], dtype=float)
        squares, vectors = (found[..., ::-1] for found in eigsh(operator, k, v0=np.random.default_rng(0).random(size)))
    values = np.sqrt(squares[:k].clip(0))
    kept = np.count_nonzero(values > smallest_ratio * values[0])
    return values[:kept], vectors[:, :kept]


def _gramian_times(vector: np.ndarray, blocks: Iterable[Block]) -> tuple[np.ndarray | int]:
    return (sum(block.features @ (block.features.T @ vector) for block in blocks),)


def _require_k(points: Points, k: int) -> None:
    require(0 < k <= points.dimensions, f"k must be from 1 to {points.dimensions}, the number of features, not {k}.")


def triangular_factor(points: Points) -> np.ndarray:
    """The R of QR: each block's R stands in for its rows."""
    factors = points.blocks.map(lambda block: np.linalg.qr(dense(block.features).T, "r"))
    return factors.treeReduce(lambda upper, lower: np.linalg.qr(np.vstack([upper, lower]), "r"))
