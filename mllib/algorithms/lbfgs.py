"""Training a linear model by L-BFGS. SciPy runs the search on the driver, and each gradient that it needs is one job.

The search runs on standardised features, where it takes far fewer rounds. `SearchSpace` converts to and from them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mllib.algorithms import decomposition
from mllib.algorithms.least_squares import Moments
from mllib.algorithms.linear import Model, Problem

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

# Whitening is worth its extra pass for at least so many points, of at most so many features.
MANY_POINTS = 20_000
FEW_FEATURES = 200
SMALLEST_EIGENVALUE = 1e-4  # so that whitening does not stretch features that repeat one another without limit


class Fit(NamedTuple):
    model: Model
    losses: list[float]  # after each round
    converged: bool
    starting_loss: float


class SearchSpace:
    """Converts between a model and the flat vector that L-BFGS searches for.

    The vector has a row for each margin: its weights for the standardised features, and then its intercept. A constant
    feature has no weight there. There are two refinements, of which at most one applies:

    - With an L1 penalty, each weight is split into two *parts*, w = w⁺ - w⁻, both at least 0. The penalty |w| is then
      w⁺ + w⁻, which is smooth. Otherwise a weight is its own only part.
    - Many points of few features are whitened, which removes their correlations and saves most of the rounds.
    """

    def __init__(self, problem: Problem | Moments, l2: np.ndarray) -> None:
        summary = problem.points.summary
        self.features = np.flatnonzero(summary.scatter)  # those that are not constant
        self.scales = 1 / np.sqrt(summary.variance + l2)[self.features]
        self.centre = summary.mean if problem.intercept else np.zeros_like(summary.mean)
        self.splits_weights = bool(problem.l1)
        self.signs = np.array([[1], [-1]] if self.splits_weights else [[1]])  # of each part
        self.margins = problem.margins
        self.row_length = len(self.signs) * len(self.features) + 1
        self.whitening: np.ndarray | None = None
        if not self.splits_weights and summary.points >= MANY_POINTS and len(summary.mean) <= FEW_FEATURES:
            self.whitening = self._whitening_matrix(problem, l2)

    def _whitening_matrix(self, problem: Problem | Moments, l2: np.ndarray) -> np.ndarray:
        """One job: the inverse square root of the standardised features' covariance, with the penalty added."""
        points = problem.points
        curvature = decomposition.gramian(points, self.centre) / points.summary.weight + np.diag(l2)
        standardised = curvature[np.ix_(self.features, self.features)] * np.outer(self.scales, self.scales)
        eigenvalues, eigenvectors = np.linalg.eigh(standardised)
        return eigenvectors / np.sqrt(eigenvalues.clip(SMALLEST_EIGENVALUE)) @ eigenvectors.T

    def zeros(self) -> np.ndarray:
        return np.zeros(self.margins * self.row_length)

    def weight_parts(self, vector: np.ndarray) -> np.ndarray:
        """The parts of the weights in the features' own units, by margin, part and feature."""
        rows = vector.reshape(self.margins, self.row_length)
        parts = rows[:, :-1].reshape(self.margins, len(self.signs), -1)
        return self._whitened(parts) * self.scales

    def to_model(self, vector: np.ndarray) -> Model:
        weights = np.zeros((self.margins, len(self.centre)))
        weights[:, self.features] = (self.weight_parts(vector) * self.signs).sum(axis=1)
        margins_at_centre = vector.reshape(self.margins, self.row_length)[:, -1]
        return Model(weights, margins_at_centre - weights @ self.centre)

    def to_vector(self, model: Model) -> np.ndarray:
        parts = model.weights[:, None, self.features] / self.scales * self.signs
        if self.whitening is not None:
            parts = parts @ np.linalg.inv(self.whitening)
        if self.splits_weights:
            parts = parts.clip(0)
        return self._flattened(parts, model.margins(self.centre[:, None]))

    def gradient(self, by_weight: np.ndarray, by_intercept: np.ndarray, l1: np.ndarray) -> np.ndarray:
        """The gradient by the vector, from that by the model (the chain rule), with each feature's L1 penalty added."""
        centred = (by_weight - np.outer(by_intercept, self.centre))[:, None, self.features]
        by_part = (centred * self.signs + l1) * self.scales
        return self._flattened(self._whitened(by_part), by_intercept)

    def bounds(self) -> list[tuple[int | None, None]] | None:
        """The lower and upper bound of each item of the vector, if there are any."""
        if not self.splits_weights:
            return None
        row: list[tuple[int | None, None]] = [(0, None)] * (self.row_length - 1)
        row.append((None, None))  # the intercept
        return row * self.margins

    def _whitened(self, parts: np.ndarray) -> np.ndarray:
        return parts if self.whitening is None else parts @ self.whitening

    def _flattened(self, parts: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return np.column_stack([parts.reshape(self.margins, -1), intercepts]).ravel()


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
    """Minimise  mean loss + l1 · Σ|w| + l2/2 · Σw².

    With `penalise_standardised`, w is the weights that standardised features would have. `corrections` is how many past
    steps L-BFGS remembers. `on_round` is called with the loss and the model after each round.
    """
    from scipy.optimize import minimize  # slow to import

    variance = problem.points.summary.variance
    penalty_scales = variance if penalise_standardised else np.ones_like(variance)
    l2 = problem.l2 * penalty_scales
    intercept_l2 = problem.l2 if penalise_intercept else 0.0
    space = SearchSpace(problem, l2)
    l1 = problem.l1 * np.sqrt(penalty_scales[space.features])

    losses_tried: list[float] = []  # a round may try several steps
    losses: list[float] = []

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised loss, and its gradient."""
        model = space.to_model(vector)
        weights, intercepts = model
        gradient = problem.gradient(model)
        assert gradient is not None  # only a sample of the points can be empty
        l1_penalty = (l1 * space.weight_parts(vector)).sum()
        l2_penalty = ((l2 * weights**2).sum() + intercept_l2 * intercepts @ intercepts) / 2
        loss = gradient.loss + (l1_penalty + l2_penalty)
        by_weight = gradient.by_weight + l2 * weights
        by_intercept = gradient.by_intercept + intercept_l2 * intercepts
        if not problem.intercept:
            by_intercept = np.zeros_like(by_intercept)
        losses_tried.append(float(loss))
        return loss, space.gradient(by_weight, by_intercept, l1)

    def after_round(intermediate_result: OptimizeResult) -> None:  # SciPy looks for this parameter by its name
        losses.append(float(intermediate_result.fun))
        on_round(losses[-1], space.to_model(intermediate_result.x))

    initial = space.zeros() if start is None else space.to_vector(start)
    if max_rounds < 1:
        loss, _ = objective(initial)
        return Fit(space.to_model(initial), [loss], converged=False, starting_loss=losses_tried[0])
    options = {"maxiter": max_rounds, "gtol": tolerance, "ftol": 1e-15, "maxcor": corrections}
    result = minimize(
        objective, initial, method="L-BFGS-B", jac=True, bounds=space.bounds(), callback=after_round, options=options
    )
    return Fit(space.to_model(result.x), losses or [float(result.fun)], bool(result.success), losses_tried[0])
