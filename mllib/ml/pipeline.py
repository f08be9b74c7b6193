"""Stages one after another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

from engine.sql.dataframe import DataFrame
from mllib.ml.base import BuiltIn, Estimator, Fitted, Transformer, learnt
from mllib.ml.converters import TypeConverters
from mllib.ml.params import ParamMap
from mllib.ml.settings import Setting

__all__ = ["Pipeline", "PipelineModel"]


class Pipeline(BuiltIn, Estimator):
    """Each estimator among its stages is fitted to what the stages before it give."""

    stages = Setting("the transformers and estimators, in order", TypeConverters.toList)

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self._needed("stages")
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise TypeError(f"A pipeline's stage is an Estimator or a Transformer, not a {type(stage).__name__}.")
        fitted: list[Transformer] = []
        last = max((at for at, stage in enumerate(stages) if isinstance(stage, Estimator)), default=0)
        for at, stage in enumerate(stages):
            fitted.append(stage if isinstance(stage, Transformer) else stage.fit(dataset))
            dataset = fitted[-1].transform(dataset) if at < last else dataset
        return PipelineModel(fitted)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(stages=twin._given.stages and [stage.copy(extra) for stage in twin._given.stages])


class PipelineModel(Fitted):
    stages = learnt("stages")

    def __init__(self, stages: Sequence[Any] = ()) -> None:
        super().__init__()
        self._learnt = {"stages": list(stages)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return reduce(lambda frame, stage: stage.transform(frame), self.stages, dataset)

    def copy(self, extra: ParamMap | None = None) -> Self:
        return type(self)([stage.copy(extra) for stage in self.stages])

    def __repr__(self) -> str:
        return self.uid
