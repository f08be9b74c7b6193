"""Stages that keep some of a vector's values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms import statistics
from mllib.algorithms.points import Points
from mllib.ml import attributes, columns
from mllib.ml.base import BuiltIn, Estimator, Fitted, Transformer, learnt
from mllib.ml.converters import TypeConverters
from mllib.ml.feature.stages import OneColumn
from mllib.ml.settings import Setting, choice, number, texts, whole
from mllib.ml.shared import HasFeaturesCol, HasLabelCol, HasOutputCol
from mllib.ml.vector_arrays import VectorBatch

__all__ = [
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorSlicer",
]


def _sliced(dataset: DataFrame, stage: BuiltIn, source: str, places: Sequence[int]) -> DataFrame:
    def chosen(batch: VectorBatch) -> VectorBatch:
        size = batch.features.shape[0]
        require(max(places, default=0) < size, f"A vector of {size} values has no index {max(places, default=0)}.")
        return batch._replace(features=batch.features[list(places)])

    metadata = attributes.chosen(columns.metadata_named(dataset, source), places)
    return columns.with_vectors(dataset, stage, chosen, metadata=metadata)


class VectorSlicer(OneColumn, Transformer):
    """The values at `indices`, and then those with `names`."""

    indices = Setting(
        "the places to keep", TypeConverters.toListInt, [], ("at least 0", lambda places: min(places, default=0) >= 0)
    )
    names = texts("the names of the values to keep", [])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._needed("inputCol")
        known = attributes.of_vector(columns.metadata_named(dataset, source))
        by_name = {attribute.get("name"): place for place, attribute in known.items()}
        for name in self._given.names:
            require(name in by_name, f"`{source}` has no value that is named {name!r}.")
        places = self._given.indices + [by_name[name] for name in self._given.names]
        require(places and len(set(places)) == len(places), "Choose at least one value, and none twice.")
        return _sliced(dataset, self, source, places)


class _Selecting(BuiltIn, HasFeaturesCol, HasOutputCol):
    pass


class _Selection(_Selecting, Fitted):
    selectedFeatures = learnt("selected", np.ndarray.tolist)
    numSelectedFeatures, _shown = learnt("selected", len), "numSelectedFeatures"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return _sliced(dataset, self, self._given.featuresCol, self.selectedFeatures)


class _ByChiSquared(_Selecting, HasLabelCol):
    selectorType = choice("which of the other parameters decides", *statistics.SELECTION_RULES)
    numTopFeatures = whole("the number of features to keep", 50, 1)
    percentile = number("the share of the features to keep", 0.1, 0, 1)
    fpr = number("the highest p-value", 0.05, 0, 1)
    fdr = number("the highest rate of false discoveries", 0.05, 0, 1)
    fwe = number("the highest chance of any false discovery", 0.05, 0, 1)


class ChiSqSelector(_ByChiSquared, Estimator):
    """Keeps the categorical features that depend most on the label, by the p-values of their χ² tests."""

    def _fit(self, dataset: DataFrame) -> ChiSqSelectorModel:
        with columns.training_points(dataset, given := self._given, "classes") as points:
            p = np.array([test.p for test in statistics.each_feature_against_label(points)])
        selected = statistics.most_significant(p, given.selectorType, getattr(given, given.selectorType))
        return ChiSqSelectorModel._from(self, selected=selected)


class ChiSqSelectorModel(_ByChiSquared, _Selection):
    pass


class _ByVariance(_Selecting):
    varianceThreshold = number("the variance that a feature must be above", 0.0, 0)


class VarianceThresholdSelector(_ByVariance, Estimator):
    def _fit(self, dataset: DataFrame) -> VarianceThresholdSelectorModel:
        summary = Points.of(columns.blocks(dataset, self._given.featuresCol)).summary
        require(summary.points, "There are no rows to learn from.")
        return VarianceThresholdSelectorModel._from(
            self, selected=np.flatnonzero(summary.variance > self._given.varianceThreshold)
        )


class VarianceThresholdSelectorModel(_ByVariance, _Selection):
    pass
