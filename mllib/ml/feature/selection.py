"""Stages that keep some of a vector's values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms import f_tests, statistics
from mllib.algorithms.points import Points
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.stage_params.selection import ChiSqSelectorParams, VarianceThresholdSelectorParams, VectorSlicerParams
from mllib.ml.stage_params.univariate import UnivariateFeatureSelectorParams
from mllib.ml.vector_arrays import VectorBatch

__all__ = [
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "UnivariateFeatureSelector",
    "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorSlicer",
]


def _slice(dataset: DataFrame, stage: BuiltInStage, input_name: str, indices: Sequence[int]) -> DataFrame:
    highest = max(indices, default=0)

    def keep_chosen(batch: VectorBatch) -> VectorBatch:
        size = batch.features.shape[0]
        require(highest < size, f"A vector of {size} values has no index {highest}.")
        return batch._replace(features=batch.features[list(indices)])

    metadata = attributes.sliced_metadata(inputs.column_metadata(dataset, input_name), indices)
    return outputs.with_vectors(dataset, stage, keep_chosen, metadata=metadata)


class VectorSlicer(VectorSlicerParams, Transformer):
    """Keeps a vector's values at `indices`, and then those that have `names`."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        input_name = self._required(self.inputCol)
        known = attributes.of_vector(inputs.column_metadata(dataset, input_name))
        index_of_name = {attribute.get("name"): index for index, attribute in known.items()}
        indices = list(self.getIndices())
        for name in self.getNames():
            require(name in index_of_name, f"`{input_name}` has no value that is named {name!r}.")
            indices.append(index_of_name[name])
        require(indices and len(set(indices)) == len(indices), "Choose at least one value, and none twice.")
        return _slice(dataset, self, input_name, indices)


class _SelectorModel(BuiltInStage, Model):
    @property
    def selectedFeatures(self) -> list[int]:
        """The indices of the features that it keeps."""
        return self._learnt["selected"].tolist()

    @property
    def numSelectedFeatures(self) -> int:
        """The number of features that it keeps."""
        return len(self._learnt["selected"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return _slice(dataset, self, self.getOrDefault("featuresCol"), self.selectedFeatures)

    def __repr__(self) -> str:
        return self._describe(numSelectedFeatures=self.numSelectedFeatures)


class ChiSqSelector(ChiSqSelectorParams, Estimator["ChiSqSelectorModel"]):
    """Chooses the categorical features that depend most on the label, by the p-values of their χ² tests."""

    def _fit(self, dataset: DataFrame) -> ChiSqSelectorModel:
        with inputs.training_points(dataset, self, "classes") as points:
            p_values = np.array([test.p for test in statistics.each_feature_against_label(points)])
        rule = self.getSelectorType()  # it is also the name of the parameter that has the rule's limit
        selected = statistics.most_significant(p_values, rule, self.getOrDefault(rule))
        return ChiSqSelectorModel._fitted_by(self, selected=selected)


class ChiSqSelectorModel(ChiSqSelectorParams, _SelectorModel):
    """Keeps the features that `ChiSqSelector` has chosen."""


class VarianceThresholdSelector(VarianceThresholdSelectorParams, Estimator["VarianceThresholdSelectorModel"]):
    """Chooses the features whose variance is above a threshold: by default, all that are not constant."""

    def _fit(self, dataset: DataFrame) -> VarianceThresholdSelectorModel:
        summary = Points.of(inputs.blocks(dataset, self.getFeaturesCol())).summary
        require(summary.points, "There are no rows to learn from.")
        selected = np.flatnonzero(summary.variance > self.getVarianceThreshold())
        return VarianceThresholdSelectorModel._fitted_by(self, selected=selected)


class VarianceThresholdSelectorModel(VarianceThresholdSelectorParams, _SelectorModel):
    """Keeps the features that `VarianceThresholdSelector` has chosen."""


class UnivariateFeatureSelector(UnivariateFeatureSelectorParams, Estimator["UnivariateFeatureSelectorModel"]):
    """Chooses the features that depend most on the label, by the test that suits `featureType` and `labelType`."""

    def _fit(self, dataset: DataFrame) -> UnivariateFeatureSelectorModel:
        types = self._required(self.featureType), self._required(self.labelType)
        require(types != ("categorical", "continuous"), "There is no test of categorical features against a number.")
        with inputs.training_points(dataset, self, "classes" if types[1] == "categorical" else "numbers") as points:
            if types[0] == "categorical":
                p_values = np.array([test.p for test in statistics.each_feature_against_label(points)])
            else:
                p_values = (f_tests.of_variance if types[1] == "categorical" else f_tests.of_regression)(points)
        rule, limit = self.getSelectionMode(), self._optional(self.selectionThreshold)
        if limit is None:
            limit = {"numTopFeatures": 50, "percentile": 0.1}.get(rule, 0.05)
        return UnivariateFeatureSelectorModel._fitted_by(
            self, selected=statistics.most_significant(p_values, rule, limit)
        )


class UnivariateFeatureSelectorModel(UnivariateFeatureSelectorParams, _SelectorModel):
    """Keeps the features that `UnivariateFeatureSelector` has chosen."""
