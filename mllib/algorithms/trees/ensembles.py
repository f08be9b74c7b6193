"""Random forests, whose trees grow together, and boosted trees, each of which corrects those before it."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, require
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, growing
from mllib.algorithms.trees.binning import BinnedBlock, Bins
from mllib.algorithms.trees.forest import Forest, assemble
from mllib.algorithms.trees.growing import Settings
from mllib.algorithms.trees.histograms import Routes

ROOT = 0  # the first node of a tree that is grown alone
CHECKPOINT_EVERY = 10  # rounds, so that the predictions' lineage stays short

LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "logLoss": lambda labels, predicted: 2 * np.logaddexp(0, -2 * labels * predicted),
    "leastSquaresError": lambda labels, predicted: (labels - predicted) ** 2,
    "leastAbsoluteError": lambda labels, predicted: np.abs(labels - predicted),
}
# A residual is minus the derivative of the loss by the prediction. Classes are -1 and 1.
RESIDUALS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "logLoss": lambda labels, predicted: 2 * (labels - np.tanh(predicted)),
    "leastSquaresError": lambda labels, predicted: 2 * (labels - predicted),
    "leastAbsoluteError": lambda labels, predicted: np.where(labels < predicted, -1.0, 1.0),
}


def features_per_node(strategy: str, features: int, trees: int, is_regression: bool) -> int:
    """How many features each node may choose from. The strategy is a name, a number of them, or a fraction."""
    if strategy == "auto" and trees == 1:
        strategy = "all"
    elif strategy == "auto":
        strategy = "onethird" if is_regression else "sqrt"
    named = {"all": features, "sqrt": features**0.5, "log2": math.log2(features), "onethird": features / 3}
    if strategy in named:
        return max(1, math.ceil(named[strategy]))
    if strategy.isdecimal() and int(strategy) > 0:
        return int(strategy)
    is_number = strategy.replace(".", "", 1).isdecimal()
    if is_number and 0 < float(strategy) <= 1:
        return math.ceil(float(strategy) * features)
    raise InputError(f"featureSubsetStrategy must be auto, {', '.join(named)} or a number, not {strategy!r}.")


def random_forest(points: Points, bins: Bins, settings: Settings) -> Forest:
    """Trees of equal weight, which differ in the points and features that they draw. One is a plain decision tree."""
    require(settings.trees > 0, f"numTrees must be above 0, but is {settings.trees}.")
    data = binning.binned(points, bins)
    nodes = growing.grow(data, bins, settings)
    data.unpersist()
    trees = [(nodes, root) for root in range(settings.trees)]
    return assemble(trees, [1] * settings.trees, bins, settings)


class Validation(NamedTuple):
    """Boosting stops once a tree lowers these points' loss by less than this share of it."""

    points: Points
    tolerance: float


class _Predicted:
    """Some binned points, with the predictions F of the trees so far."""

    def __init__(self, points: Points, bins: Bins, signed: bool) -> None:
        self._cached = binning.binned(points, bins)
        self._values = self._cached.map(lambda block: 0.0)
        self._trees = 0
        self.labelled = self._cached.map(_with_signed_labels) if signed else self._cached

    def add(self, routes: Routes, node_values: np.ndarray) -> None:
        previous = self._values
        self._values = persist_decoded(self._cached.zip(previous).map(partial(_add_tree, routes, node_values)))
        self._trees += 1
        if self._trees % CHECKPOINT_EVERY == 0:
            self._values.localCheckpoint()
        self._values.count()  # they are computed and cached before the previous ones are freed
        previous.unpersist()

    def map(self, function: Callable[[tuple[BinnedBlock, np.ndarray]], object]) -> RDD:
        return self.labelled.zip(self._values).map(function)

    def close(self) -> None:
        self._values.unpersist()
        self._cached.unpersist()


def boosted(
    points: Points,
    bins: Bins,
    settings: Settings,
    loss: str,
    rounds: int,
    rate: float,
    signed: bool,
    validation: Validation | None = None,
) -> Forest:
    """Gradient boosting:  F(x) = tree₁(x) + rate · (tree₂(x) + tree₃(x) + …).

    The first tree fits the labels, which `signed` turns from 0 and 1 into -1 and 1. Each later tree fits the residuals
    of the predictions F so far.
    """
    require(loss in RESIDUALS, f"loss must be one of {', '.join(RESIDUALS)}, not {loss!r}.")
    require(rounds > 0 and 0 < rate <= 1, "numIterations must be above 0, and learningRate above 0 and at most 1.")
    tree_weights = [1.0] + [rate] * (rounds - 1)
    trees = []
    least_error = math.inf
    with ExitStack() as cached:
        training = cached.enter_context(closing(_Predicted(points, bins, signed)))
        held_out = validation and cached.enter_context(closing(_Predicted(validation.points, bins, signed)))
        to_fit = training.labelled
        for number, tree_weight in enumerate(tree_weights, 1):
            nodes = growing.grow(to_fit, bins, settings._replace(seed=settings.seed + number))
            node_values = tree_weight * settings.criterion.prediction(np.array([node.totals for node in nodes]))
            if validation and held_out:
                held_out.add(growing.routes(nodes), node_values)
                error = held_out.map(partial(_total_loss, loss)).sum() / validation.points.summary.weight
                if least_error - error < validation.tolerance * max(error, 0.01):
                    break
                least_error = error
            trees.append((nodes, ROOT))
            training.add(growing.routes(nodes), node_values)
            to_fit = training.map(partial(_with_residuals, loss))
    return assemble(trees, tree_weights[: len(trees)], bins, settings)


def _total_loss(loss: str, pair: tuple[BinnedBlock, np.ndarray]) -> float:
    block, predictions = pair
    losses = LOSSES[loss](block.targets, predictions)
    return float(losses.sum() if block.weights is None else losses @ block.weights)


def _with_signed_labels(block: BinnedBlock) -> BinnedBlock:
    return block._replace(targets=2 * block.targets - 1)


def _add_tree(routes: Routes, node_values: np.ndarray, pair: tuple[BinnedBlock, np.ndarray]) -> np.ndarray:
    block, predictions = pair
    return predictions + node_values[routes.leaves(ROOT, block.bins)]


def _with_residuals(loss: str, pair: tuple[BinnedBlock, np.ndarray]) -> BinnedBlock:
    block, predictions = pair
    return block._replace(targets=RESIDUALS[loss](block.targets, predictions))
