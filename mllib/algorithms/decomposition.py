"""PCA, SVD and QR of a tall matrix X, which has a row for each point.

The executors reduce X to a small square matrix, such as its Gramian XᵀX, and the driver decomposes that.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, dense, is_sparse
from mllib.algorithms.points import Points

MAX_FEATURES = 20_000  # for a square matrix, of 3.2 GB
DIRECT_SVD = 2_000  # with more features than this, a few singular vectors are found without that matrix


def gramian(points: Points, origin: np.ndarray | None = None) -> np.ndarray:
    """One job: Σ weight · (x - origin)(x - origin)ᵀ, over the points x."""
    dimensions = points.dimensions
    require(dimensions <= MAX_FEATURES, f"This takes at most {MAX_FEATURES:,} features, not {dimensions:,}.")
    if origin is None:
        origin = np.zeros(dimensions)
    (total,) = points.total(partial(_gramian_of_partition, origin))
    return total


def _gramian_of_partition(origin: np.ndarray, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    total = np.zeros((len(origin), len(origin)))
    for block in blocks:
        points = block.features
        weights = block.point_weights()
        if is_sparse(points):
            # Subtracting the origin would make the points dense, so the product is multiplied out.
            cross_term = np.outer(origin, points @ weights - weights.sum() * origin / 2)
            total += dense((points * weights) @ points.T) - cross_term - cross_term.T
        else:
            for chunk, span in block.chunks():
                offsets = chunk - origin[:, None]
                if block.weights is not None:
                    offsets = offsets * np.sqrt(weights[span])
                total += offsets @ offsets.T
    return (total,)


def covariance(points: Points) -> np.ndarray:
    """Σ (x - mean)(x - mean)ᵀ / (n - 1), over the n points."""
    require(points.summary.points > 1, "A covariance takes at least two rows.")
    return gramian(points, points.summary.mean) / (points.summary.points - 1)


@np.errstate(all="ignore")
def correlation(points: Points) -> np.ndarray:
    """Pearson's correlation of each pair of features, cov(a, b) / (σ(a) σ(b)). It is NaN for a constant feature."""
    deviations = np.sqrt(points.summary.variance)
    scales = np.outer(deviations, deviations)
    correlations = np.where(scales, covariance(points) / scales, np.nan)
    np.fill_diagonal(correlations, 1)
    return correlations


def principal_components(points: Points, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The covariance's k leading eigenvectors, as columns, and each one's share of the variance."""
    _require_k(points, k)
    directions, variances, _ = np.linalg.svd(covariance(points))
    return directions[:, :k], variances[:k] / (variances.sum() or 1)


def singular_vectors(points: Points, k: int, smallest_ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The k largest singular values, and their right singular vectors as columns.

    If X = U Σ Vᵀ, then XᵀX = V Σ² Vᵀ, so they come from the Gramian's eigenvalues and eigenvectors. Values that are
    not above `smallest_ratio` times the largest are left out.
    """
    _require_k(points, k)
    if points.dimensions <= max(DIRECT_SVD, 2 * k):
        eigenvectors, eigenvalues, _ = np.linalg.svd(gramian(points))
    else:
        eigenvalues, eigenvectors = _leading_eigenpairs(points, k)
    singular_values = np.sqrt(eigenvalues[:k].clip(0))
    kept = np.count_nonzero(singular_values > smallest_ratio * singular_values[0])
    return singular_values[:kept], eigenvectors[:, :kept]


def _leading_eigenpairs(points: Points, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gramian's, largest first, by the Lanczos method. It needs only products XᵀXv, each of which is one job."""
    from scipy.sparse.linalg import LinearOperator, eigsh  # slow to import

    def gramian_times(vector: np.ndarray) -> np.ndarray:
        (product,) = points.total(partial(_gramian_times, vector))
        return product

    size = points.dimensions
    operator = LinearOperator((size, size), gramian_times, dtype=float)
    eigenvalues, eigenvectors = eigsh(operator, k, v0=np.random.default_rng(0).random(size))
    return eigenvalues[::-1], eigenvectors[:, ::-1]


def _gramian_times(vector: np.ndarray, blocks: Iterable[Block]) -> tuple[np.ndarray | int]:
    return (sum(block.features @ (block.features.T @ vector) for block in blocks),)


def _require_k(points: Points, k: int) -> None:
    require(0 < k <= points.dimensions, f"k must be from 1 to {points.dimensions}, the number of features, not {k}.")


def triangular_factor(points: Points) -> np.ndarray:
    """The R of X = QR. Rows can be replaced by their own R, so the blocks' are stacked and factored again."""
    factors = points.blocks.map(lambda block: np.linalg.qr(dense(block.features).T, "r"))
    return factors.treeReduce(lambda upper, lower: np.linalg.qr(np.vstack([upper, lower]), "r"))
