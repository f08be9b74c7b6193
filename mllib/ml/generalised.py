"""Generalised linear regression."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_numpy
from mllib.algorithms import generalised
from mllib.algorithms.blocks import Features
from mllib.algorithms.families import LINKS, Family, Link
from mllib.linalg.vectors import DenseVector
from mllib.ml import inputs, outputs
from mllib.ml.base import Estimator
from mllib.ml.generalised_summaries import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
    offsets_of,
    points_of,
)
from mllib.ml.predictors import Outputs, PredictionModel
from mllib.ml.stage_params.generalised import GeneralizedLinearRegressionParams
from mllib.ml.vector_arrays import (
    VectorBatch,
    to_numpy,
)

__all__ = ["GeneralizedLinearRegression", "GeneralizedLinearRegressionModel"]


def _family_and_link(stage: GeneralizedLinearRegressionParams) -> tuple[Family, Link]:
    family = Family.named(stage.getFamily(), stage.getVariancePower())
    if family.name == "tweedie":
        power = stage._optional(stage.linkPower)
        return family, Link("power", 1 - family.power if power is None else power)
    links = LINKS[family.name]
    link = (stage._optional(stage.link) or links[0]).lower()
    require(link in links, f"The link of the {family.name} family is one of {', '.join(links)}, not {link}.")
    return family, Link.named(link)


class GeneralizedLinearRegression(GeneralizedLinearRegressionParams, Estimator["GeneralizedLinearRegressionModel"]):
    """Linear regression for labels that are counts, shares or amounts, as R's `glm` does it.

    >>> calls = spark.createDataFrame([(Vectors.dense([day]), 2.0**day) for day in range(4)], ["features", "label"])
    >>> round(GeneralizedLinearRegression(family="poisson").fit(calls).predict(Vectors.dense([5])))
    32
    """

    def _fit(self, dataset: DataFrame) -> GeneralizedLinearRegressionModel:
        family, link = _family_and_link(self)
        with points_of(self, dataset) as points:
            limits = self.getMaxIter(), self.getTol()
            fit = generalised.fit(points, family, link, self.getFitIntercept(), self.getRegParam(), *limits)
        model = GeneralizedLinearRegressionModel._fitted_by(
            self, coefficients=fit.model.coefficients, intercept=fit.model.intercept, numFeatures=points.dimensions
        )
        model._summary = GeneralizedLinearRegressionTrainingSummary(model, dataset, fit)
        return model


class GeneralizedLinearRegressionModel(GeneralizedLinearRegressionParams, PredictionModel):
    """What `GeneralizedLinearRegression` has fitted. It predicts the label's mean."""

    @property
    def coefficients(self) -> DenseVector:
        """The weight of each feature."""
        return DenseVector(self._learnt["coefficients"])

    @property
    def intercept(self) -> float:
        """What is added to the weighted features."""
        return self._learnt["intercept"]

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> GeneralizedLinearRegressionTrainingSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> GeneralizedLinearRegressionSummary:
        """How it does on other rows."""
        model = generalised.Model(*_family_and_link(self), self._learnt["coefficients"], self.intercept)
        return GeneralizedLinearRegressionSummary(self, dataset, model)

    def _outputs(self, points: Features, offsets: np.ndarray | float = 0) -> Outputs:
        family, link = _family_and_link(self)
        linear = self._learnt["coefficients"] @ points + self.intercept + offsets
        return {"predictionCol": family.possible(link.mean(linear)), "linkPredictionCol": linear}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model, names = self.copy(), ["linkPredictionCol", "predictionCol"]

        def predict(vectors: pa.Array, offsets: pa.Array) -> list[pa.Array]:
            predicted = model._outputs(VectorBatch.from_arrow(vectors, model.numFeatures).features, to_numpy(offsets))
            return [from_numpy(predicted[name]) for name in names]

        fields = [t.StructField(self._optional(name) or "", t.DOUBLE, False) for name in names]
        features = inputs.vector_column(dataset, self.getFeaturesCol())
        return outputs.with_columns(dataset, self, fields, predict, features, offsets_of(self, dataset))

    def __repr__(self) -> str:
        link = self._optional(self.link) or LINKS.get(self.getFamily(), ["power"])[0]
        return self._describe(family=self.getFamily(), link=link, numFeatures=self.numFeatures)
