"""From an estimator's parameters to a call of the algorithm that grows a tree, a forest or boosted trees.

In each function, `classes` is 0 for a regression.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, ensembles
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.growing import Settings
from mllib.algorithms.trees.splitting import Criterion
from mllib.ml import attributes, inputs
from mllib.ml.stage_params.boosted_trees import GBTClassifierParams, GBTRegressorParams
from mllib.ml.stage_params.random_forests import RandomForestClassifierParams, RandomForestRegressorParams
from mllib.ml.stage_params.trees import TreeParams

ALGORITHM_LOSSES = {"logistic": "logLoss", "squared": "leastSquaresError", "absolute": "leastAbsoluteError"}


def single_tree(estimator: TreeParams, dataset: DataFrame, points: Points, classes: int) -> Forest:
    return ensembles.random_forest(points, _bins(estimator, dataset, points), _settings(estimator, points, classes))


def random_forest(
    estimator: RandomForestClassifierParams | RandomForestRegressorParams,
    dataset: DataFrame,
    points: Points,
    classes: int,
) -> Forest:
    trees = estimator.getOrDefault(estimator.numTrees)
    strategy = _subset_strategy(estimator)
    settings = _settings(estimator, points, classes)._replace(
        trees=trees,
        features_per_node=ensembles.features_per_node(strategy, points.dimensions, trees, classes == 0),
        resamples=estimator.getBootstrap(),
        share=estimator.getSubsamplingRate(),
    )
    return ensembles.random_forest(points, _bins(estimator, dataset, points), settings)


def boosted_trees(
    estimator: GBTClassifierParams | GBTRegressorParams, dataset: DataFrame, points: Points, classes: int
) -> Forest:
    """Each tree is a regression on what the trees before it got wrong, even in a classifier."""
    strategy = _subset_strategy(estimator)
    settings = _settings(estimator, points, classes=0)._replace(
        features_per_node=ensembles.features_per_node(strategy, points.dimensions, 1, True),
        share=estimator.getSubsamplingRate(),
    )
    bins = _bins(estimator, dataset, points)
    loss = ALGORITHM_LOSSES[estimator.getLossType()]
    boost = partial(ensembles.boosted, points, bins, settings, loss, estimator.getMaxIter(), estimator.getStepSize())
    if not estimator._optional(estimator.validationIndicatorCol):
        return boost(signed=classes > 0)
    with inputs.training_points(
        dataset, estimator, "classes" if classes else "numbers", is_validation=True
    ) as held_out:
        return boost(signed=classes > 0, validation=ensembles.Validation(held_out, estimator.getValidationTol()))


def _subset_strategy(estimator: TreeParams) -> str:
    strategy = estimator.getOrDefault("featureSubsetStrategy").lower()
    if "e-" in strategy:  # as `str` writes a small share
        return np.format_float_positional(float(strategy))
    return strategy


def _bins(estimator: TreeParams, dataset: DataFrame, points: Points) -> binning.Bins:
    """Where each feature may be split. The column's metadata says which features are categorical."""
    metadata = inputs.column_metadata(dataset, estimator.getFeaturesCol())
    category_counts = {}
    for feature, attribute in attributes.of_vector(metadata).items():
        if count := attributes.category_count(attribute):
            category_counts[feature] = count
    most = max(category_counts.values(), default=0)
    max_bins = estimator.getMaxBins()
    require(most <= max_bins, f"A feature has {most} categories. Raise maxBins from {max_bins} to that many.")
    return binning.choose(points, category_counts, max_bins, estimator.getSeed() % 2**64)


def _settings(estimator: TreeParams, points: Points, classes: int) -> Settings:
    min_weight = estimator.getMinWeightFractionPerNode() * points.summary.weight
    criterion = Criterion(
        estimator.getOrDefault("impurity"), estimator.getMinInstancesPerNode(), estimator.getMinInfoGain(), min_weight
    )
    prunes = estimator.getOrDefault("pruneTree") if estimator.hasParam("pruneTree") else True
    return Settings(criterion, classes, estimator.getMaxDepth(), estimator.getSeed() % 2**64, prunes=prunes)
