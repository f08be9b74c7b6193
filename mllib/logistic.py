"""Logistic regression by L-BFGS. Each round sends the weights out, and gets the loss and its gradient back.

It minimises  mean(-log P(label | x)) + λ/2 · ‖w‖².  Two classes share one row of weights; more have a row each.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mllib.blocks import Block, Points

Classes = Mapping[Any, int]  # each label's class, from 0


class Model(NamedTuple):
    weights: np.ndarray
    intercepts: np.ndarray

    def margins(self, points: np.ndarray) -> np.ndarray:
        return self.weights @ points + self.intercepts[:, None]

    def predict(self, points: np.ndarray) -> np.ndarray:
        margins = self.margins(points)
        return (margins[0] > 0).astype(int) if len(margins) == 1 else margins.argmax(axis=0)


class Fit(NamedTuple):
    model: Model
    losses: list[float]  # after each round
    converged: bool


def _labelled_chunks(blocks: Iterable[Block], classes: Classes, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for block in blocks:
        labels = np.array([classes[value] for value in block.label_values], int)[block.label_codes]
        for chunk in block.chunks(width):
            yield block.features[:, chunk], labels[chunk]


def _binary_loss(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The loss, and its slope by each margin. Only e^-|margin| is ever taken, so nothing overflows."""
    sizes = np.abs(margins)
    small = np.exp(-sizes)
    loss = np.log1p(small).sum() + (sizes.sum() + margins.sum()) / 2 - margins[0] @ labels
    return loss, 0.5 + np.copysign(1 / (1 + small) - 0.5, margins) - labels


def _softmax_loss(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    margins -= margins.max(axis=0)
    slopes, own = np.exp(margins), (labels, np.arange(len(labels)))
    slopes /= (totals := slopes.sum(axis=0))
    slopes[own] -= 1
    return np.log(totals).sum() - margins[own].sum(), slopes


def _loss_and_gradient(model: Model, classes: Classes, blocks: Iterable[Block]) -> tuple[float, np.ndarray, np.ndarray]:
    total, by_weight, by_intercept = 0.0, np.zeros_like(model.weights), np.zeros_like(model.intercepts)
    loss_of = _binary_loss if len(model.weights) == 1 else _softmax_loss
    for points, labels in _labelled_chunks(blocks, classes, len(model.weights)):
        loss, slopes = loss_of(model.margins(points), labels)
        total += loss
        by_weight += slopes @ points.T
        by_intercept += slopes.sum(axis=1)
    return total, by_weight, by_intercept


def fit(
    points: Points,
    classes: Classes,
    *,
    regularization: float = 0.0,
    penalise_standardised: bool = False,
    intercept: bool = True,
    max_rounds: int = 100,
    tolerance: float = 1e-6,
    corrections: int = 10,
    start: np.ndarray | None = None,
    on_round: Callable[[float], None] = lambda loss: None,
) -> Fit:
    """The search runs on standardised features, where it takes far fewer rounds. The model is for the original ones."""
    from scipy.optimize import minimize

    summary, class_count = points.summary, max(classes.values()) + 1
    deviations = np.sqrt(summary.scatter / max(1, summary.points - 1))
    penalties = regularization * (deviations**2 if penalise_standardised else np.ones_like(deviations))
    scales = np.divide(1, np.sqrt(deviations**2 + penalties), out=np.zeros_like(deviations), where=deviations > 0)
    centre = summary.mean * intercept
    shape = (1 if class_count <= 2 else class_count, len(centre) + 1)

    def model_of(parameters: np.ndarray) -> Model:
        table = parameters.reshape(shape)
        weights = table[:, :-1] * scales
        return Model(weights, table[:, -1] - weights @ centre)

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        model = model_of(parameters)
        sums = points.total(partial(_loss_and_gradient, model, classes))
        loss, by_weight, by_intercept = (total / summary.points for total in sums)
        by_weight += penalties * model.weights - np.outer(by_intercept, centre)
        gradient = np.column_stack([by_weight * scales, by_intercept * intercept])
        return loss + (penalties * model.weights**2).sum() / 2, gradient.ravel()

    losses: list[float] = []

    def note(intermediate_result: Any) -> None:
        losses.append(float(intermediate_result.fun))
        on_round(losses[-1])

    initial = np.zeros(shape)
    if start is not None:
        np.divide(start, scales, out=initial[:, :-1], where=scales > 0)
        initial[:, -1] = (initial[:, :-1] * scales) @ centre
    options = {"maxiter": max_rounds, "gtol": tolerance, "ftol": 1e-15, "maxcor": corrections}
    found = minimize(objective, initial.ravel(), method="L-BFGS-B", jac=True, callback=note, options=options)
    return Fit(model_of(found.x), losses or [float(found.fun)], bool(found.success))


def accuracy(points: Points, classes: Classes, model: Model) -> float:
    return float(points.total(partial(_correct, model, classes))[0] / points.summary.points)


def _correct(model: Model, classes: Classes, blocks: Iterable[Block]) -> tuple[int]:
    chunks = _labelled_chunks(blocks, classes, len(model.weights))
    return (sum(int((model.predict(points) == labels).sum()) for points, labels in chunks),)
