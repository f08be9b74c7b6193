"""Statistics of a column of vectors."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.builtins.sketches import summarising
from engine.sql.column import Column, column_syntax
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.values.conversion import to_column
from engine.sql.values.layout import batch_of
from mllib.algorithms import decomposition, statistics
from mllib.algorithms.blocks import dense
from mllib.algorithms.points import Points, as_blocks
from mllib.algorithms.statistics import ColumnStatistics
from mllib.linalg.column_type import MatrixUDT
from mllib.linalg.matrices import DenseMatrix, Matrix
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import inputs, outputs
from mllib.ml.vector_arrays import VECTOR
from mllib.rdd_api.stat import Statistics

__all__ = [
    "ChiSquareTest",
    "Correlation",
    "KolmogorovSmirnovTest",
    "MultivariateGaussian",
    "Summarizer",
    "SummaryBuilder",
]

_MOST_VECTORS = 256  # that a group holds before they are summed
_METRICS: dict[str, Callable[[ColumnStatistics], Any]] = {
    "mean": lambda stats: stats.summary.mean,
    "sum": lambda stats: stats.summary.mean * stats.summary.weight,
    "variance": lambda stats: stats.summary.variance,
    "std": lambda stats: np.sqrt(stats.summary.variance),
    "count": lambda stats: stats.summary.points,
    "numNonZeros": lambda stats: stats.sums[0],
    "max": lambda stats: stats.highest,
    "min": lambda stats: stats.lowest,
    "normL1": lambda stats: stats.sums[1],
    "normL2": lambda stats: np.sqrt(stats.sums[2]),
}


class ChiSquareTest:
    """Pearson's χ² test of independence."""

    @staticmethod
    def test(dataset: DataFrame, featuresCol: str, labelCol: str, flatten: bool = False) -> DataFrame:
        """Test each categorical feature against the label. It gives one row or, with `flatten`, a row for each."""
        with Points.cached(inputs.blocks(dataset, featuresCol, labelCol, "classes")) as points:
            chi_squares, freedoms, p_values = zip(*statistics.each_feature_against_label(points))
        session = dataset.sparkSession
        if flatten:
            rows = list(zip(range(len(p_values)), p_values, freedoms, chi_squares))
            return session.createDataFrame(
                rows, "featureIndex int, pValue double, degreesOfFreedom int, statistic double"
            )
        schema = (
            t.StructType()
            .add("pValues", VECTOR)
            .add("degreesOfFreedom", t.ArrayType(t.INT, False))
            .add("statistics", VECTOR)
        )
        return session.createDataFrame([(DenseVector(p_values), freedoms, DenseVector(chi_squares))], schema)


class KolmogorovSmirnovTest:
    """A test of whether some numbers come from a normal distribution."""

    @staticmethod
    def test(dataset: DataFrame, sampleCol: str, distName: str, *params: float) -> DataFrame:
        """`distName` is "norm", and its mean and standard deviation may follow. It gives one row."""
        numbers = inputs.select(dataset, inputs.number_column(dataset, sampleCol)).rdd.map(lambda row: row[0])
        result = Statistics.kolmogorovSmirnovTest(numbers, distName, *params)
        return dataset.sparkSession.createDataFrame(
            [(result.pValue, result.statistic)], "pValue double, statistic double"
        )


class MultivariateGaussian(NamedTuple):
    """A normal distribution of vectors."""

    mean: Vector
    cov: Matrix


class Correlation:
    """The correlation of every pair of features."""

    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        """One row, which holds the matrix of correlations. `method` is "pearson" or "spearman"."""
        require(method in ("pearson", "spearman"), f"method must be 'pearson' or 'spearman', not {method!r}.")
        blocks = inputs.blocks(dataset, column)
        if method == "spearman":
            vectors = blocks.flatMap(lambda block: dense(block.features).T)
            blocks = as_blocks(statistics.ranked(vectors))
        matrix = DenseMatrix.of(decomposition.correlation(Points.of(blocks)))
        schema = t.StructType().add(f"{method}({column})", MatrixUDT(), False)
        return dataset.sparkSession.createDataFrame([(matrix,)], schema)


class SummaryBuilder:
    """A choice of metrics, which `Summarizer.metrics` gives."""

    def __init__(self, names: tuple[str, ...]) -> None:
        require(names and set(names) <= _METRICS.keys(), f"Choose among {', '.join(_METRICS)}, not {', '.join(names)}.")
        self._type = t.StructType([t.StructField(name, t.LONG if name == "count" else VECTOR, False) for name in names])

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """An aggregate, whose value is a struct of the metrics."""
        weights = F.lit(1.0) if weightCol is None else weightCol
        arguments = (column_syntax(featuresCol), column_syntax(weights))
        return Column(s.Apply("aggregate_metrics", self._resolve, arguments))

    def _resolve(self, vectors: Expr, weights: Expr) -> Expr:
        if vectors.type != VECTOR:
            raise mismatch(vectors, "a vector")
        row = b.struct_of([("vector", vectors), ("weight", cast(weights, t.DOUBLE))])
        state = summarising(row, t.BINARY, _partial_sums, most_values=_MOST_VECTORS, most_summaries=1)
        rows, sums = b.field_of(state, 0), b.field_of(state, 1)
        return outputs.python_column("aggregate_metrics", partial(_summarise, self._type), self._type, rows, sums)


def _statistics_of_groups(rows: Any, sums: Any) -> Iterator[ColumnStatistics | None]:
    """Each group has some rows of a vector and a weight, and the pickled statistics of its other rows."""
    for own_rows, own_sums in zip(rows, sums):
        parts = [pickle.loads(part) for part in own_sums.as_py() or []]
        if own_rows.is_valid:
            blocks = inputs.blocks_of_batch(None, True, batch_of(own_rows.values.flatten()))
            parts.append(statistics.of_blocks(blocks))
        present = [part for part in parts if part]
        yield reduce(ColumnStatistics.merged, present) if present else None


def _partial_sums(rows: pa.Array, sums: pa.Array) -> pa.Array:
    pickled = [[pickle.dumps(stats)] for stats in _statistics_of_groups(rows, sums)]
    return pa.array(pickled, pa.list_(pa.binary()))


def _summarise(result_type: t.StructType, rows: pa.Array, sums: pa.Array) -> pa.Array:
    summaries = []
    for stats in _statistics_of_groups(rows, sums):
        if stats is None:
            raise InputError("There are no rows to summarise.")
        summaries.append([_metric(name, stats) for name in result_type.names])
    return to_column(summaries, t.StructField("summary", result_type))


def _metric(name: str, stats: ColumnStatistics) -> int | DenseVector:
    value = _METRICS[name](stats)
    return value if name == "count" else DenseVector(value)


def _single_metric(name: str, vectors: Column, weights: Column | None) -> Column:
    source = column_syntax(vectors)
    label = source.attribute.name if isinstance(source, s.Reference) else ".".join(getattr(source, "parts", ()))
    return SummaryBuilder((name,)).summary(vectors, weights).getField(name).alias(f"{name}({label})")


class Summarizer:
    """Aggregates of a column of vectors. All but `count` give a vector, with a value for each feature."""

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        """Several metrics in one pass, as in `Summarizer.metrics("mean", "max").summary(df.features)`."""
        return SummaryBuilder(metrics)

    @staticmethod
    def mean(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's mean."""
        return _single_metric("mean", col, weightCol)

    @staticmethod
    def sum(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's sum."""
        return _single_metric("sum", col, weightCol)

    @staticmethod
    def variance(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's sample variance."""
        return _single_metric("variance", col, weightCol)

    @staticmethod
    def std(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's sample standard deviation."""
        return _single_metric("std", col, weightCol)

    @staticmethod
    def count(col: Column, weightCol: Column | None = None) -> Column:
        """The number of vectors."""
        return _single_metric("count", col, weightCol)

    @staticmethod
    def numNonZeros(col: Column, weightCol: Column | None = None) -> Column:
        """How many of each feature's values are not 0."""
        return _single_metric("numNonZeros", col, weightCol)

    @staticmethod
    def max(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's highest value."""
        return _single_metric("max", col, weightCol)

    @staticmethod
    def min(col: Column, weightCol: Column | None = None) -> Column:
        """Each feature's lowest value."""
        return _single_metric("min", col, weightCol)

    @staticmethod
    def normL1(col: Column, weightCol: Column | None = None) -> Column:
        """The sum of each feature's absolute values."""
        return _single_metric("normL1", col, weightCol)

    @staticmethod
    def normL2(col: Column, weightCol: Column | None = None) -> Column:
        """The square root of the sum of each feature's squares."""
        return _single_metric("normL2", col, weightCol)
