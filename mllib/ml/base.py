"""The kinds of stage: a transformer adds columns to a DataFrame, and an estimator learns a transformer from one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar, overload

from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from engine.sql.types import DataType, StructType
from engine.sql.udf import udf
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.params import P, ParamMap, Params
from mllib.ml.shared import HasInputCol, HasOutputCol

__all__ = ["Estimator", "Model", "Transformer", "UnaryTransformer"]

M = TypeVar("M", bound="Transformer", covariant=True)


def with_params(stage: P, params: object) -> P:
    """The stage or, if there are values for this call alone, a copy that has them."""
    if params is not None and not isinstance(params, dict):
        raise TypeError(f"params must be a dictionary such as {{lr.maxIter: 5}}, not a {type(params).__name__}.")
    return stage.copy(params) if params else stage


def require_frame(stage: Params, dataset: object) -> None:
    """A user's own stage may take whatever it likes."""
    if isinstance(stage, BuiltInStage) and not isinstance(dataset, DataFrame):
        raise TypeError(f"pyspark.ml takes a DataFrame, not a {type(dataset).__name__}. pyspark.mllib takes RDDs.")


class Transformer(Params):
    """A stage that makes one DataFrame from another. A subclass defines `_transform`."""

    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        """The dataset with this stage's output columns. `params` overrides its parameters, for this call only."""
        stage = with_params(self, params)
        require_frame(self, dataset)
        return stage._transform(dataset)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        raise NotImplementedError(f"{type(self).__name__} must define _transform(dataset).")


class Model(Transformer):
    """A transformer that an estimator has learnt."""


class Estimator(Params, Generic[M]):
    """A stage that learns a model from a DataFrame. A subclass defines `_fit`."""

    @overload
    def fit(self, dataset: DataFrame, params: ParamMap | None = None) -> M: ...

    @overload
    def fit(self, dataset: DataFrame, params: Sequence[ParamMap]) -> list[M]: ...

    def fit(self, dataset: DataFrame, params: ParamMap | Sequence[ParamMap] | None = None) -> M | list[M]:
        """Learn a model. `params` overrides parameters, for this call only. A list of maps gives a model for each."""
        if isinstance(params, list | tuple):
            numbered = sorted(self.fitMultiple(dataset, params), key=lambda pair: pair[0])
            return [model for _, model in numbered]
        estimator = with_params(self, params)
        require_frame(self, dataset)
        return estimator._fit(dataset)

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, M]]:
        """Each map's index and model, fitted when it is asked for. Several threads may take from it at once."""
        estimator = self.copy()

        def fit_one(numbered: tuple[int, ParamMap]) -> tuple[int, M]:
            index, params = numbered
            return index, estimator.fit(dataset, params)

        return map(fit_one, enumerate(paramMaps))  # a generator would refuse a second thread

    def _fit(self, dataset: DataFrame) -> M:
        raise NotImplementedError(f"{type(self).__name__} must define _fit(dataset).")


class UnaryTransformer(HasInputCol, HasOutputCol, Transformer):
    """A transformer that applies a Python function to one column. A subclass defines the first three methods."""

    def createTransformFunc(self) -> Callable[[Any], Any]:
        """The function from an input value to an output value."""
        raise NotImplementedError(f"{type(self).__name__} must define createTransformFunc().")

    def outputDataType(self) -> DataType:
        """The type of the function's results."""
        raise NotImplementedError(f"{type(self).__name__} must define outputDataType().")

    def validateInputType(self, inputType: DataType) -> None:
        """Raise an error if the function cannot take values of this type."""
        raise NotImplementedError(f"{type(self).__name__} must define validateInputType(inputType).")

    def transformSchema(self, schema: StructType) -> StructType:
        """Check the input's schema, and give the output's."""
        self.validateInputType(schema[self.getOrDefault("inputCol")].dataType)
        output = self.getOrDefault("outputCol")
        if output in schema.names:
            raise IllegalArgumentException(f"The output column {output} already exists.")
        return StructType(list(schema)).add(output, self.outputDataType(), False)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        self.transformSchema(dataset.schema)
        function = udf(self.createTransformFunc(), self.outputDataType())
        return dataset.withColumn(self.getOrDefault("outputCol"), function(dataset[self.getOrDefault("inputCol")]))
