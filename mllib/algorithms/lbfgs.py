"""Training a linear model by L-BFGS. The search runs on standardised features, where it takes far fewer rounds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mllib.algorithms import decomposition
from mllib.algorithms.least_squares import Moments
from mllib.algorithms.linear import Model, Problem

MANY_POINTS, FEW_FEATURES = 20_000, 200
FLATTEST = 1e-4  # so that features which repeat one another are not stretched without end


class Fit(NamedTuple):
    model: Model
    losses: list[float]  # after each round
    converged: bool
    starting_loss: float


class Coordinates:
    """Between a model and the vector that is searched for: a row for each margin, with its intercept last.

    A constant feature has no place in it. With an L1 penalty a weight has two, for its positive and negative parts,
    which makes the penalty smooth within their bounds. Without, many points of few features are also decorrelated:
    that takes one pass, and saves most of the rounds.
    """

    def __init__(self, problem: Problem | Moments, l2: np.ndarray) -> None:
        summary = problem.points.summary
        self.used = np.flatnonzero(summary.scatter)
        self.scales = 1 / np.sqrt(summary.variance + l2)[self.used]
        self.centre = summary.mean * problem.intercept
        self.signs = np.array([[1], [-1]] if problem.l1 else [[1]])
        self.shape = problem.margins, len(self.signs) * len(self.used) + 1
        self.turn: np.ndarray | None = None
        if not problem.l1 and summary.points >= MANY_POINTS and len(summary.mean) <= FEW_FEATURES:
            curvature = decomposition.gramian(problem.points, self.centre) / summary.weight + np.diag(l2)
            values, vectors = np.linalg.eigh(
                curvature[np.ix_(self.used, self.used)] * np.outer(self.scales, self.scales)
            )
            self.turn = vectors / np.sqrt(values.clip(FLATTEST)) @ vectors.T

    def _turned(self, parts: np.ndarray) -> np.ndarray:
        return parts if self.turn is None else parts @ self.turn

    def parts(self, vector: np.ndarray) -> np.ndarray:
        parts = vector.reshape(self.shape)[:, :-1].reshape(self.shape[0], len(self.signs), -1)
        return self._turned(parts) * self.scales

    def model(self, vector: np.ndarray) -> Model:
        weights = np.zeros((self.shape[0], len(self.centre)))
        weights[:, self.used] = (self.parts(vector) * self.signs).sum(axis=1)
        return Model(weights, vector.reshape(self.shape)[:, -1] - weights @ self.centre)

    def vector(self, model: Model) -> np.ndarray:
        parts = model.weights[:, None, self.used] / self.scales * self.signs
        parts = parts if self.turn is None else parts @ np.linalg.inv(self.turn)
        return self._joined(parts.clip(0) if len(self.signs) > 1 else parts, model.margins(self.centre[:, None]))

    def slopes(self, by_weight: np.ndarray, by_intercept: np.ndarray, by_size: np.ndarray) -> np.ndarray:
        centred = (by_weight - np.outer(by_intercept, self.centre))[:, None, self.used]
        return self._joined(self._turned((centred * self.signs + by_size) * self.scales), by_intercept)

    def bounds(self) -> list[Any] | None:
        return ([(0, None)] * (self.shape[1] - 1) + [(None, None)]) * self.shape[0] if len(self.signs) > 1 else None

    def _joined(self, parts: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return np.column_stack([parts.reshape(self.shape[0], -1), intercepts]).ravel()


def fit(
    problem: Problem | Moments,
    *,
    penalise_standardised: bool = False,
    penalise_intercept: bool = False,
    max_rounds: int = 100,
    tolerance: float = 1e-6,
    corrections: int = 10,
    start: Model | None = None,
    on_round: Callable[[float, Model], None] = lambda loss, model: None,
) -> Fit:
    from scipy.optimize import minimize

    variance = problem.points.summary.variance
    units = variance if penalise_standardised else np.ones_like(variance)
    l2, on_intercept = problem.l2 * units, problem.l2 * penalise_intercept
    space = Coordinates(problem, l2)
    l1 = problem.l1 * np.sqrt(units[space.used])

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercepts = model = space.model(vector)
        loss, by_weight, by_intercept = problem.gradient(model) or ()  # type: ignore[misc]
        loss += (l1 * space.parts(vector)).sum() + (
            (l2 * weights**2).sum() + on_intercept * intercepts @ intercepts
        ) / 2
        by_intercept = (by_intercept + on_intercept * intercepts) * problem.intercept
        tried.append(float(loss))
        return loss, space.slopes(by_weight + l2 * weights, by_intercept, l1)

    losses: list[float] = []
    tried: list[float] = []

    def note(intermediate_result: Any) -> None:
        losses.append(float(intermediate_result.fun))
        on_round(losses[-1], space.model(intermediate_result.x))

    initial = np.zeros(space.shape).ravel() if start is None else space.vector(start)
    if max_rounds < 1:
        return Fit(space.model(initial), [objective(initial)[0]], False, tried[0])
    options = {"maxiter": max_rounds, "gtol": tolerance, "ftol": 1e-15, "maxcor": corrections}
    found = minimize(
        objective, initial, method="L-BFGS-B", jac=True, bounds=space.bounds(), callback=note, options=options
    )
    return Fit(space.model(found.x), losses or [float(found.fun)], bool(found.success), tried[0])
