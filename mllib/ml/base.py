"""The kinds of stage: a transformer adds columns to a DataFrame, and an estimator learns a transformer from one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from engine.sql.types import DataType, StructType
from engine.sql.udf import udf
from mllib.ml.params import ParamMap, Params
from mllib.ml.persistence import DefaultParamsReadable, DefaultParamsWritable
from mllib.ml.settings import Configured
from mllib.ml.shared import HasInputCol, HasOutputCol

__all__ = ["Estimator", "Model", "Transformer", "UnaryTransformer"]


def with_params(stage: Any, params: object) -> Any:
    if params is not None and not isinstance(params, dict):
        raise TypeError(f"params must be a dictionary such as {{lr.maxIter: 5}}, not a {type(params).__name__}.")
    return stage.copy(params) if params else stage


def require_frame(stage: Params, dataset: Any) -> Any:
    if isinstance(stage, BuiltIn) and not isinstance(dataset, DataFrame):
        raise TypeError(f"pyspark.ml takes a DataFrame, not a {type(dataset).__name__}. pyspark.mllib takes RDDs.")
    return dataset


class Transformer(Params):
    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        return with_params(self, params)._transform(require_frame(self, dataset))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        raise NotImplementedError(f"{type(self).__name__} must define _transform(dataset).")


class Model(Transformer):
    """What an estimator has learnt."""


class Estimator(Params):
    def fit(self, dataset: DataFrame, params: ParamMap | Sequence[ParamMap] | None = None) -> Any:
        """A model or, for a list of maps of parameters, a list of them."""
        if isinstance(params, list | tuple):
            return [model for _, model in sorted(self.fitMultiple(dataset, params), key=lambda pair: pair[0])]
        return with_params(self, params)._fit(require_frame(self, dataset))

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, Any]]:
        """Each map's number and model. Several threads may take from it at once."""
        estimator = self.copy()
        return map(lambda pair: (pair[0], estimator.fit(dataset, pair[1])), enumerate(paramMaps))  # noqa: C417

    def _fit(self, dataset: DataFrame) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _fit(dataset).")


class UnaryTransformer(HasInputCol, HasOutputCol, Transformer):
    """A Python function of one column. A subclass defines the first three methods."""

    def createTransformFunc(self) -> Callable[[Any], Any]:
        raise NotImplementedError(f"{type(self).__name__} must define createTransformFunc().")

    def outputDataType(self) -> DataType:
        raise NotImplementedError(f"{type(self).__name__} must define outputDataType().")

    def validateInputType(self, inputType: DataType) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define validateInputType(inputType).")

    def transformSchema(self, schema: StructType) -> StructType:
        self.validateInputType(schema[self.getOrDefault("inputCol")].dataType)
        if (name := self.getOrDefault("outputCol")) in schema.names:
            raise IllegalArgumentException(f"The output column {name} already exists.")
        return StructType(list(schema)).add(name, self.outputDataType(), False)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        self.transformSchema(dataset.schema)
        function = udf(self.createTransformFunc(), self.outputDataType())
        return dataset.withColumn(self.getOrDefault("outputCol"), function(dataset[self.getOrDefault("inputCol")]))


class BuiltIn(Configured, DefaultParamsReadable, DefaultParamsWritable):
    """One of Kindling's own stages."""


class Fitted(BuiltIn, Model):
    """All that it has learnt is in `_learnt`, which is saved with it."""

    _learnt: dict[str, Any]
    _shown = ""  # the attributes and parameters in its description

    @classmethod
    def _from(cls, estimator: Params, **learnt: Any) -> Self:
        model = estimator._copyValues(cls()._resetUid(estimator.uid))
        model._learnt = learnt
        return model

    def __repr__(self) -> str:
        values = {
            name: self.getOrDefault(name) if self.hasParam(name) else getattr(self, name)
            for name in self._shown.split()
        }
        listed = (f", {name}={str(it).lower() if isinstance(it, bool) else it}" for name, it in values.items())
        return f"{type(self).__name__}: uid={self.uid}{''.join(listed)}"


def learnt(name: str, convert: Callable[[Any], Any] = lambda value: value) -> Any:
    """A property of a fitted model."""
    return property(lambda model: convert(model._learnt[name]))


class Summarised(Fitted):
    _summary: Any = None

    @property
    def hasSummary(self) -> bool:
        return self._summary is not None

    @property
    def summary(self) -> Any:
        """How it did on the rows that it was fitted to."""
        if self._summary is None:
            raise RuntimeError("A model that was loaded has no summary of its training. Use evaluate(dataset).")
        return self._summary

    def __getstate__(self) -> dict[str, Any]:
        """A summary holds DataFrames, which stay on the driver."""
        return vars(self) | {"_summary": None}

    def __copy__(self) -> Self:
        vars(twin := object.__new__(type(self))).update(vars(self))
        return twin
