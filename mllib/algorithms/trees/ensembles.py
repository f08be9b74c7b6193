"""Random forests, whose trees grow together, and boosted trees, each of which corrects those before it."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, growing
from mllib.algorithms.trees.binning import BinnedBlock, Bins
from mllib.algorithms.trees.forest import Forest, assemble
from mllib.algorithms.trees.growing import Settings
from mllib.algorithms.trees.histograms import Routes

CHECKPOINT_EVERY = 10
# Minus the slope of each loss by the prediction. Classes are -1 and 1.
RESIDUALS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "logLoss": lambda labels, predicted: 2 * (labels - np.tanh(predicted)),
    "leastSquaresError": lambda labels, predicted: 2 * (labels - predicted),
    "leastAbsoluteError": lambda labels, predicted: np.where(labels < predicted, -1.0, 1.0),
}


def features_per_node(strategy: str, features: int, trees: int, is_regression: bool) -> int:
    """By name, or as a number of them, or as a fraction."""
    if strategy == "auto":
        strategy = "all" if trees == 1 else "onethird" if is_regression else "sqrt"
    named = {"all": features, "sqrt": features**0.5, "log2": math.log2(features), "onethird": features / 3}
    if strategy in named:
        return max(1, math.ceil(named[strategy]))
    if strategy.isdecimal() and int(strategy):
        return int(strategy)
    if strategy.replace(".", "", 1).isdecimal() and 0 < float(strategy) <= 1:
        return math.ceil(float(strategy) * features)
    raise InputError(f"featureSubsetStrategy must be auto, {', '.join(named)} or a number, not {strategy!r}.")


def random_forest(points: Points, bins: Bins, settings: Settings) -> Forest:
    require(settings.trees > 0, f"numTrees must be above 0, but is {settings.trees}.")
    nodes = growing.grow(data := binning.binned(points, bins), bins, settings)
    data.unpersist()
    return assemble([(nodes, root) for root in range(settings.trees)], [1] * settings.trees, bins, settings)


def boosted(
    points: Points, bins: Bins, settings: Settings, loss: str, rounds: int, rate: float, signed: bool
) -> Forest:
    """The first tree fits the labels, which `signed` turns from 0 and 1 to -1 and 1."""
    require(loss in RESIDUALS, f"loss must be one of {', '.join(RESIDUALS)}, not {loss!r}.")
    require(rounds > 0 and 0 < rate <= 1, "numIterations must be above 0, and learningRate above 0 and at most 1.")
    stored = binning.binned(points, bins)
    data = labelled = stored.map(lambda block: block._replace(targets=2 * block.targets - 1)) if signed else stored
    predictions, trees, weights = stored.map(lambda block: 0.0), [], [1.0] + [rate] * (rounds - 1)
    for number, weight in enumerate(weights, 1):
        trees.append((nodes := growing.grow(data, bins, settings._replace(seed=settings.seed + number)), 0))
        values = weight * settings.criterion.prediction(np.array([node.totals for node in nodes]))
        previous = predictions
        predictions = persist_decoded(stored.zip(previous).map(partial(_advanced, growing.routes(nodes), values)))
        if number % CHECKPOINT_EVERY == 0:
            predictions.localCheckpoint()
        predictions.count()
        previous.unpersist()
        data = labelled.zip(predictions).map(partial(_with_residuals, loss))
    predictions.unpersist()
    stored.unpersist()
    return assemble(trees, weights, bins, settings)


def _advanced(routes: Routes, values: np.ndarray, pair: tuple[BinnedBlock, np.ndarray]) -> np.ndarray:
    return pair[1] + values[routes.leaves(0, pair[0].bins)]


def _with_residuals(loss: str, pair: tuple[BinnedBlock, np.ndarray]) -> BinnedBlock:
    return pair[0]._replace(targets=RESIDUALS[loss](pair[0].targets, pair[1]))
