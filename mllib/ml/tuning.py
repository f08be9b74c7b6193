"""Choosing parameters, by how well each choice does on rows that it was not fitted to."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from mllib.ml import concurrent_fits
from mllib.ml.base import Estimator, Model
from mllib.ml.params import Param, ParamMap, Params
from mllib.ml.stage_params.tuning import (
    CrossValidatorModelParams,
    CrossValidatorParams,
    SearchParams,
    TrainValidationSplitModelParams,
    TrainValidationSplitParams,
)

__all__ = [
    "CrossValidator",
    "CrossValidatorModel",
    "ParamGridBuilder",
    "TrainValidationSplit",
    "TrainValidationSplitModel",
]

M = TypeVar("M", bound=Model)


class ParamGridBuilder:
    """Builds every combination of some parameters' values.

    >>> from pyspark.ml.clustering import KMeans
    >>> kmeans = KMeans()
    >>> grid = ParamGridBuilder().addGrid(kmeans.k, [2, 3]).addGrid(kmeans.maxIter, [5, 50]).build()
    >>> [list(candidate.values()) for candidate in grid]
    [[2, 5], [2, 50], [3, 5], [3, 50]]
    """

    def __init__(self) -> None:
        self._grid: dict[Param, list[Any]] = {}

    def addGrid(self, param: Param, values: Iterable[Any]) -> Self:
        """Try each of these values of the parameter."""
        if not isinstance(param, Param):
            raise TypeError(f"addGrid takes a parameter, such as lr.regParam, not a {type(param).__name__}.")
        self._grid[param] = [param.converted(value) for value in values]
        return self

    def baseOn(self, *args: Any) -> Self:
        """Give every combination these values: one map of them, or pairs of a parameter and a value."""
        pairs = args[0].items() if isinstance(args[0], dict) else args
        for param, value in pairs:
            self.addGrid(param, [value])
        return self

    def build(self) -> list[dict[Param, Any]]:
        """A map of parameters for each combination."""
        return [dict(zip(self._grid, values)) for values in itertools.product(*self._grid.values())]


def _is_all_built_in(stage: Params) -> bool:
    """Whether it is Kindling's own, as are any stages within it."""
    inner_stages = stage.getOrDefault("stages") if stage.hasParam("stages") and stage.isDefined("stages") else None
    return type(stage).__module__.startswith("mllib.") and all(map(_is_all_built_in, inner_stages or ()))


class _Search(SearchParams, Estimator[M]):
    """Tries each candidate, which is a map of parameters, on rows that are held out from its fitting."""

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy, with copies of the estimator and the evaluator. Each takes its own values from `extra`."""
        twin = super().copy(extra)
        for param in (twin.estimator, twin.evaluator):
            if stage := twin._optional(param):
                twin.set(param, stage.copy(extra))
        return twin

    @property
    def _random_column(self) -> str:
        return f"{self.uid}_rand"

    def _with_random_numbers(self, dataset: DataFrame) -> DataFrame:
        return dataset.withColumn(self._random_column, F.rand(self.getSeed()))

    def _try_candidates(self, rows: DataFrame, is_held_out: Column) -> tuple[list[float], list[Any]]:
        """Each candidate's score, and its model, or None if the models are not to be kept."""
        estimator = self._required(self.estimator)
        candidates = self._required(self.estimatorParamMaps)
        evaluator = self._required(self.evaluator)
        require(candidates, "estimatorParamMaps is empty. ParamGridBuilder().build() gives one candidate.")
        keeps_models = self.getOrDefault("collectSubModels")
        with (
            concurrent_fits.cached(rows.where(~is_held_out).drop(self._random_column)) as training,
            concurrent_fits.cached(rows.where(is_held_out).drop(self._random_column)) as held_out,
        ):
            require(
                training.count() and held_out.count(),
                "There are too few rows: a fold has none to fit or none to score.",
            )

            def try_candidate(candidate: ParamMap) -> tuple[float, Any]:
                model = estimator.fit(training, candidate)
                score = evaluator.evaluate(model.transform(held_out, candidate))
                return score, (model if keeps_models else None)

            results = concurrent_fits.in_threads(self._thread_count(rows), rows, try_candidate, candidates)
        return [score for score, _ in results], [model for _, model in results]

    def _thread_count(self, dataset: DataFrame) -> int:
        """Unless the program says, one for each slot. But a user's own stage may not expect threads."""
        are_built_in = _is_all_built_in(self.getEstimator()) and _is_all_built_in(self.getEvaluator())
        if are_built_in and not self.isSet("parallelism"):
            return dataset.sparkSession.sparkContext.defaultParallelism
        return self.getOrDefault("parallelism")

    def _fit_best(self, dataset: DataFrame, scores: Sequence[float]) -> Any:
        require(
            not np.isnan(scores).all(), "Every candidate's score is NaN. With ALS, set coldStartStrategy to 'drop'."
        )
        best = np.nanargmax(scores) if self.getEvaluator().isLargerBetter() else np.nanargmin(scores)
        return self.getEstimator().fit(dataset, self.getEstimatorParamMaps()[best])


class _SearchResult(SearchParams, Model):
    @property
    def bestModel(self) -> Any:
        """The best candidate, fitted to all the rows."""
        return self._learnt["bestModel"]

    @property
    def subModels(self) -> list[Any] | None:
        """With `collectSubModels`, each candidate's model. A cross-validation has such a list for each fold."""
        return self._learnt["subModels"]

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy, with a copy of the best model. Each takes its own values from `extra`."""
        twin = super().copy(extra)
        twin._learnt = self._learnt | {"bestModel": self.bestModel.copy(extra)}
        return twin

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)

    def __repr__(self) -> str:
        return self._describe()


class CrossValidator(CrossValidatorParams, _Search["CrossValidatorModel"]):
    """Scores each candidate on each of `numFolds` folds, and fits the one with the best mean score to all the rows.

    >>> from pyspark.ml.evaluation import RegressionEvaluator
    >>> from pyspark.ml.regression import LinearRegression
    >>> from pyspark.ml.tuning import ParamGridBuilder
    >>> line = spark.createDataFrame([(Vectors.dense([x]), 2 * x) for x in range(20)], ["features", "label"])
    >>> regression = LinearRegression()
    >>> grid = ParamGridBuilder().addGrid(regression.regParam, [10, 0.01]).build()
    >>> search = CrossValidator(estimator=regression, estimatorParamMaps=grid, evaluator=RegressionEvaluator())
    >>> search.setNumFolds(2).fit(line).bestModel.getRegParam()
    0.01
    """

    def _fit(self, dataset: DataFrame) -> CrossValidatorModel:
        rows, folds = self._given_folds(dataset) if self.getFoldCol() else self._random_folds(dataset)
        with concurrent_fits.cached(rows):
            scores_by_fold, models_by_fold = zip(*(self._try_candidates(rows, fold) for fold in folds))
        means = np.mean(scores_by_fold, axis=0).tolist()
        return CrossValidatorModel._fitted_by(
            self,
            bestModel=self._fit_best(dataset, means),
            subModels=list(models_by_fold) if self.getCollectSubModels() else None,
            avgMetrics=means,
            stdMetrics=np.std(scores_by_fold, axis=0).tolist(),
        )

    def _given_folds(self, dataset: DataFrame) -> tuple[DataFrame, list[Column]]:
        """The rows, and the condition that picks out each fold."""
        count = self.getNumFolds()
        fold_of_row = F.col(self.getFoldCol())
        strays = dataset.where(fold_of_row.isNull() | ~fold_of_row.isin(*range(count)))
        require(strays.isEmpty(), f"`{self.getFoldCol()}` must be a whole number from 0 to {count - 1}.")
        return dataset, [fold_of_row == fold for fold in range(count)]

    def _random_folds(self, dataset: DataFrame) -> tuple[DataFrame, list[Column]]:
        """The rows with a random number each, and the condition that picks out each fold."""
        random = F.col(self._random_column)
        width = 1 / self.getNumFolds()
        folds = [(random >= fold * width) & (random < (fold + 1) * width) for fold in range(self.getNumFolds())]
        return self._with_random_numbers(dataset), folds


class CrossValidatorModel(CrossValidatorModelParams, _SearchResult):
    """What `CrossValidator` has found. It transforms as its `bestModel` does."""

    @property
    def avgMetrics(self) -> list[float]:
        """Each candidate's mean score over the folds."""
        return self._learnt["avgMetrics"]

    @property
    def stdMetrics(self) -> list[float]:
        """The standard deviation of each candidate's scores over the folds."""
        return self._learnt["stdMetrics"]


class TrainValidationSplit(TrainValidationSplitParams, _Search["TrainValidationSplitModel"]):
    """Scores each candidate on one random part of the rows, and fits the best to all of them."""

    def _fit(self, dataset: DataFrame) -> TrainValidationSplitModel:
        is_held_out = F.col(self._random_column) >= self.getTrainRatio()
        scores, models = self._try_candidates(self._with_random_numbers(dataset), is_held_out)
        return TrainValidationSplitModel._fitted_by(
            self,
            bestModel=self._fit_best(dataset, scores),
            subModels=models if self.getCollectSubModels() else None,
            validationMetrics=scores,
        )


class TrainValidationSplitModel(TrainValidationSplitModelParams, _SearchResult):
    """What `TrainValidationSplit` has found. It transforms as its `bestModel` does."""

    @property
    def validationMetrics(self) -> list[float]:
        """Each candidate's score."""
        return self._learnt["validationMetrics"]
