"""Stages one after another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from engine.sql.dataframe import DataFrame
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.params import ParamMap
from mllib.ml.stage_params.pipeline import PipelineParams

__all__ = ["Pipeline", "PipelineModel"]


class Pipeline(PipelineParams, Estimator["PipelineModel"]):
    """Stages that run in order. Each estimator among them is fitted to what the stages before it give.

    >>> from pyspark.ml.classification import NaiveBayes
    >>> from pyspark.ml.feature import CountVectorizer, Tokenizer
    >>> mail = spark.createDataFrame([("win a prize", 1), ("lecture at noon", 0)], ["text", "label"])
    >>> split = Tokenizer(inputCol="text", outputCol="words")
    >>> count = CountVectorizer(inputCol="words", outputCol="features")
    >>> model = Pipeline(stages=[split, count, NaiveBayes()]).fit(mail)
    >>> model.transform(spark.createDataFrame([("Claim your prize",)], ["text"])).first().prediction
    1.0
    """

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self._required(self.stages)
        last_estimator = 0
        for index, stage in enumerate(stages):
            if isinstance(stage, Estimator):
                last_estimator = index
            elif not isinstance(stage, Transformer):
                raise TypeError(f"A pipeline's stage is an Estimator or a Transformer, not a {type(stage).__name__}.")

        transformers = []
        for index, stage in enumerate(stages):
            transformer = stage if isinstance(stage, Transformer) else stage.fit(dataset)
            transformers.append(transformer)
            if index < last_estimator:  # after that, nothing needs the data
                dataset = transformer.transform(dataset)
        return PipelineModel(transformers)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy, with a copy of each stage. Each takes its own values from `extra`."""
        twin = super().copy(extra)
        stages = twin._optional(twin.stages)
        if stages is not None:
            twin.setStages([stage.copy(extra) for stage in stages])
        return twin


class PipelineModel(BuiltInStage, Model):
    """A fitted `Pipeline`: transformers that run in order."""

    def __init__(self, stages: Sequence[Transformer] = ()) -> None:
        super().__init__()
        self._learnt = {"stages": list(stages)}

    @property
    def stages(self) -> list[Any]:
        """The pipeline's stages, with a model in the place of each estimator."""
        return self._learnt["stages"]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for stage in self.stages:
            dataset = stage.transform(dataset)
        return dataset

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A model with a copy of each stage. Each takes its own values from `extra`."""
        return type(self)([stage.copy(extra) for stage in self.stages])
