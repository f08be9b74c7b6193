"""A sample of the points, and a plane on which to draw them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mllib.algorithms.blocks import Block, Classes
from mllib.algorithms.points import Points

MOST_POINTS, FEWEST_POINTS, MOST_VALUES = 1000, 100, 200_000


def sample(points: Points, classes: Classes | None = None) -> Block:
    blocks = points.sample(min(MOST_POINTS, max(FEWEST_POINTS, MOST_VALUES // points.dimensions)), seed=0)
    labels = np.concatenate([block.targets(classes) for block in blocks if block.size]) if classes else None
    return Block(np.hstack([block.features for block in blocks]), labels)


class Plane(NamedTuple):
    """The place (u, v) stands for the point `origin + (u, v) @ spans`."""

    origin: np.ndarray
    spans: np.ndarray
    projection: np.ndarray
    titles: list[str]

    def places(self, points: np.ndarray) -> np.ndarray:
        return self.projection @ (points - self.origin[:, None])

    def scene(self, drawn: Block, total: int) -> dict[str, Any]:
        places = self.places(drawn.features)
        if len(self.origin) == 1:
            places[1] = np.random.default_rng(0).uniform(-1, 1, drawn.size)
        return {"points": places, "axes": self.titles, "total": total, "dimensions": len(self.origin)}


def of_features(names: list[str]) -> Plane:
    """For one or two."""
    axes = np.eye(2, len(names))
    return Plane(np.zeros(len(names)), axes, axes, [*names, "(spread out to be seen)"][:2])


def of_most_spread(drawn: Block, names: list[str]) -> Plane:
    """It keeps distances as well as a plane can."""
    if len(names) <= 2:
        return of_features(names)
    origin = drawn.features.mean(axis=1)
    axes = _two_axes(_principal(drawn.features.T - origin))
    return Plane(origin, axes, axes, ["first principal component", "second principal component"])


def between_classes(drawn: Block, names: list[str]) -> Plane:
    """It lies along the directions that part the classes, so that a boundary in it is close to the true one."""
    if len(names) <= 2:
        return of_features(names)
    assert drawn.labels is not None
    origin, spreads = drawn.features.mean(axis=1), drawn.features.std(axis=1)
    spreads[spreads == 0] = 1
    rows, members = (drawn.features.T - origin) / spreads, 1.0 * (drawn.labels[:, None] == np.unique(drawn.labels))
    weights = np.linalg.lstsq(rows, members - members.mean(axis=0), rcond=1e-6)[0]
    parting = weights @ _principal(rows @ weights)[: min(2, members.shape[1] - 1)].T
    axes = _two_axes(np.vstack([parting.T, _principal(rows)]))
    return Plane(origin, axes * spreads, axes / spreads, ["the direction that parts the classes", "across it"])


def _principal(rows: np.ndarray) -> np.ndarray:
    return np.linalg.svd(rows, full_matrices=False).Vh[:2]


def _two_axes(directions: np.ndarray) -> np.ndarray:
    """At right angles, from the first two of these, or any others where there are not enough."""
    return np.linalg.qr(np.vstack([directions, np.eye(2, directions.shape[1])])[:2].T).Q.T
