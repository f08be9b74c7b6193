"""Choosing parameters, by how well each choice does on rows that it was not fitted to."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from mllib.ml import side_by_side
from mllib.ml.base import BuiltIn, Estimator, Fitted, learnt
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param, ParamMap
from mllib.ml.settings import Setting, number, text, whole
from mllib.ml.shared import HasCollectSubModels, HasParallelism, HasSeed

__all__ = [
    "CrossValidator",
    "CrossValidatorModel",
    "ParamGridBuilder",
    "TrainValidationSplit",
    "TrainValidationSplitModel",
]


class ParamGridBuilder:
    def __init__(self) -> None:
        self._grid: dict[Param, list[Any]] = {}

    def addGrid(self, param: Param, values: Iterable[Any]) -> Self:
        if not isinstance(param, Param):
            raise TypeError(f"addGrid takes a parameter, such as lr.regParam, not a {type(param).__name__}.")
        self._grid[param] = list(map(param.converted, values))
        return self

    def baseOn(self, *args: Any) -> Self:
        """Values that every combination has: a map of them, or pairs."""
        for param, value in args[0].items() if isinstance(args[0], dict) else args:
            self.addGrid(param, [value])
        return self

    def build(self) -> list[dict[Param, Any]]:
        """Every combination."""
        return [dict(zip(self._grid, values)) for values in itertools.product(*self._grid.values())]


class _Validating(BuiltIn, HasSeed):
    estimator = Setting("the estimator or pipeline to fit")
    estimatorParamMaps = Setting("the candidates, such as a ParamGridBuilder gives", TypeConverters.toList)
    evaluator = Setting("what scores a model's predictions")


class _Validator(_Validating, HasParallelism, HasCollectSubModels, Estimator):
    def _tried(self, rows: DataFrame, is_held_out: Any) -> tuple[list[float], list[Any]]:
        """Each candidate's score and, if they are to be kept, its model."""
        estimator, candidates, evaluator = map(self._needed, ("estimator", "estimatorParamMaps", "evaluator"))
        require(candidates, "estimatorParamMaps is empty. ParamGridBuilder().build() gives one candidate.")
        extra = f"{self.uid}_rand"
        with (
            side_by_side.cached(rows.where(~is_held_out).drop(extra)) as training,
            side_by_side.cached(rows.where(is_held_out).drop(extra)) as held_out,
        ):
            require(
                training.count() and held_out.count(),
                "There are too few rows: a fold has none to fit or none to score.",
            )

            def scored(candidate: ParamMap) -> tuple[float, Any]:
                model = estimator.fit(training, candidate)
                return evaluator.evaluate(
                    model.transform(held_out, candidate)
                ), model if self._given.collectSubModels else None

            scores, models = zip(*side_by_side.in_threads(self._threads(rows), rows, scored, candidates))
        return list(scores), list(models)

    def _threads(self, dataset: DataFrame) -> int:
        """If it is not said, one for each slot, unless a stage is the user's own, which may not expect threads."""
        stages = [self._given.estimator, self._given.evaluator]
        for stage in stages:
            stages += [it for param, value in stage.extractParamMap().items() if param.name == "stages" for it in value]
        are_ours = all(type(stage).__module__.startswith("mllib.") for stage in stages)
        return (
            dataset.sparkSession.sparkContext.defaultParallelism
            if are_ours and not self.isSet("parallelism")
            else self._given.parallelism
        )

    def _drawn(self, dataset: DataFrame) -> tuple[DataFrame, Any]:
        """The rows with a random number from 0 to 1, and its column."""
        return dataset.withColumn(name := f"{self.uid}_rand", F.rand(self._given.seed)), F.col(name)

    def _best(self, dataset: DataFrame, scores: Sequence[float]) -> Any:
        require(
            not np.isnan(scores).all(), "Every candidate's score is NaN. With ALS, set coldStartStrategy to 'drop'."
        )
        best = (np.nanargmax if self._given.evaluator.isLargerBetter() else np.nanargmin)(scores)
        return self._given.estimator.fit(dataset, self._given.estimatorParamMaps[best])

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(
            **{name: it.copy(extra) for name in ("estimator", "evaluator") if (it := getattr(twin._given, name))}
        )


class _Chosen(_Validating, Fitted):
    bestModel, subModels = learnt("bestModel"), learnt("subModels")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)

    def copy(self, extra: ParamMap | None = None) -> Self:
        (twin := super().copy(extra))._learnt = self._learnt | {"bestModel": self.bestModel.copy(extra)}
        return twin


class _Folding(_Validating):
    numFolds = whole("the number of parts that are each held out once", 3, 2)
    foldCol = text("the column of each row's fold, from 0, if they are not to be drawn", "")


class CrossValidator(_Folding, _Validator):
    """Fits the candidate with the best mean score to all the rows."""

    def _fit(self, dataset: DataFrame) -> CrossValidatorModel:
        count, named = self._given.numFolds, self._given.foldCol
        if named:
            rows, folds = dataset, [F.col(named) == fold for fold in range(count)]
            strays = dataset.where(F.col(named).isNull() | ~F.col(named).isin(*range(count)))
            require(strays.isEmpty(), f"`{named}` must be a whole number from 0 to {count - 1}.")
        else:
            rows, drawn = self._drawn(dataset)
            folds = [(drawn >= fold * (1 / count)) & (drawn < (fold + 1) * (1 / count)) for fold in range(count)]
        with side_by_side.cached(rows):
            scores, models = zip(*(self._tried(rows, fold) for fold in folds))
        means, kept = np.mean(scores, axis=0).tolist(), list(models) if self._given.collectSubModels else None
        figures = {"avgMetrics": means, "stdMetrics": np.std(scores, axis=0).tolist()}
        return CrossValidatorModel._from(self, bestModel=self._best(dataset, means), subModels=kept, **figures)


class CrossValidatorModel(_Folding, _Chosen):
    avgMetrics, stdMetrics = learnt("avgMetrics"), learnt("stdMetrics")


class _Splitting(_Validating):
    trainRatio = number("the share of the rows that the candidates are fitted to", 0.75, 0, 1)


class TrainValidationSplit(_Splitting, _Validator):
    """As CrossValidator, with one split."""

    def _fit(self, dataset: DataFrame) -> TrainValidationSplitModel:
        rows, drawn = self._drawn(dataset)
        scores, models = self._tried(rows, drawn >= self._given.trainRatio)
        kept = models if self._given.collectSubModels else None
        return TrainValidationSplitModel._from(
            self, bestModel=self._best(dataset, scores), subModels=kept, validationMetrics=scores
        )


class TrainValidationSplitModel(_Splitting, _Chosen):
    validationMetrics = learnt("validationMetrics")
