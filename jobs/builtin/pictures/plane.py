"""A sample of the points, and a plane on which to draw them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mllib.algorithms.blocks import Block, Classes
from mllib.algorithms.points import Points

MOST_POINTS = 1000
FEWEST_POINTS = 100
MOST_VALUES = 200_000  # points times dimensions


def sample(points: Points, classes: Classes | None = None) -> Block:
    """The points to draw, as one block."""
    count = min(MOST_POINTS, max(FEWEST_POINTS, MOST_VALUES // points.dimensions))
    blocks = points.sample(count, seed=0)
    labels = np.concatenate([block.targets(classes) for block in blocks if block.size]) if classes else None
    return Block(np.hstack([block.features for block in blocks]), labels)


class Plane(NamedTuple):
    """A plane through the space of features. The place (u, v) on it stands for the point `origin + (u, v) @ spans`."""

    origin: np.ndarray
    spans: np.ndarray
    projection: np.ndarray  # the other way: from a point to its place
    titles: list[str]  # of the two axes

    def places(self, points: np.ndarray) -> np.ndarray:
        return self.projection @ (points - self.origin[:, None])

    def before_scaling(self, mean: np.ndarray, spread: np.ndarray) -> Plane:
        """For standardised points. If the axes are the features, places are then in the file's own units."""
        if len(self.origin) > 2:
            return self
        return self._replace(origin=-mean / spread, spans=self.spans / spread, projection=self.projection * spread)

    def scene(self, drawn: Block, total: int) -> dict[str, object]:
        """What a lesson's page needs to plot the sample, which is of `total` points."""
        dimensions = len(self.origin)
        places = self.places(drawn.features)
        if dimensions == 1:  # scattered upwards, or they would hide each other
            places[1] = np.random.default_rng(0).uniform(-1, 1, drawn.size)
        return {"points": places, "axes": self.titles, "total": total, "dimensions": dimensions}


def of_features(names: list[str]) -> Plane:
    """With only one or two features, the axes are the features themselves."""
    axes = np.eye(2, len(names))
    titles = names if len(names) == 2 else [names[0], "(spread out to be seen)"]
    return Plane(np.zeros(len(names)), axes, axes, titles)


def of_most_spread(drawn: Block, names: list[str]) -> Plane:
    """The plane of the first two principal components, which keeps distances as well as a plane can."""
    if len(names) <= 2:
        return of_features(names)
    origin = drawn.features.mean(axis=1)
    axes = _orthonormal_pair(_principal_components(drawn.features.T - origin))
    return Plane(origin, axes, axes, ["first principal component", "second principal component"])


def between_classes(drawn: Block, names: list[str]) -> Plane:
    """A plane along the directions that part the classes, so that a boundary in it is close to the true one."""
    if len(names) <= 2:
        return of_features(names)
    assert drawn.labels is not None
    origin = drawn.features.mean(axis=1)
    spreads = drawn.features.std(axis=1)
    spreads[spreads == 0] = 1
    standardized = (drawn.features.T - origin) / spreads

    # A least-squares fit to the one-hot labels finds the directions in which the classes differ.
    one_hot = (drawn.labels[:, None] == np.unique(drawn.labels)).astype(float)
    weights = np.linalg.lstsq(standardized, one_hot - one_hot.mean(axis=0), rcond=1e-6)[0]
    direction_count = min(2, one_hot.shape[1] - 1)
    parting = weights @ _principal_components(standardized @ weights)[:direction_count].T

    axes = _orthonormal_pair(np.vstack([parting.T, _principal_components(standardized)]))
    return Plane(origin, axes * spreads, axes / spreads, ["the direction that parts the classes", "across it"])


def _principal_components(rows: np.ndarray) -> np.ndarray:
    """The first two."""
    return np.linalg.svd(rows, full_matrices=False).Vh[:2]


def _orthonormal_pair(directions: np.ndarray) -> np.ndarray:
    """Two axes at right angles, from the first two directions. The features' own axes make up for any shortage."""
    first_two = np.vstack([directions, np.eye(2, directions.shape[1])])[:2]
    return np.linalg.qr(first_two.T).Q.T
