"""Statistics of a column of vectors."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.builtins import apply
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
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector
from mllib.ml import columns
from mllib.ml.vector_arrays import VECTOR

__all__ = ["ChiSquareTest", "Correlation", "Summarizer", "SummaryBuilder"]

_METRICS: dict[str, Callable[[ColumnStatistics], Any]] = {
    "mean": lambda found: found.summary.mean,
    "sum": lambda found: found.summary.mean * found.summary.weight,
    "variance": lambda found: found.summary.variance,
    "std": lambda found: np.sqrt(found.summary.variance),
    "count": lambda found: found.summary.points,
    "numNonZeros": lambda found: found.sums[0],
    "max": lambda found: found.highest,
    "min": lambda found: found.lowest,
    "normL1": lambda found: found.sums[1],
    "normL2": lambda found: np.sqrt(found.sums[2]),
}


class ChiSquareTest:
    @staticmethod
    def test(dataset: DataFrame, featuresCol: str, labelCol: str, flatten: bool = False) -> DataFrame:
        """Each categorical feature's independence from the label: in one row or, with `flatten`, a row for each."""
        with Points.cached(columns.blocks(dataset, featuresCol, labelCol, "classes")) as points:
            figures, freedoms, p = zip(*statistics.each_feature_against_label(points))
        frame = dataset.sparkSession.createDataFrame
        if flatten:
            rows = list(zip(range(len(p)), p, freedoms, figures))
            return frame(rows, "featureIndex int, pValue double, degreesOfFreedom int, statistic double")
        schema = t.StructType().add("pValues", VECTOR).add("degreesOfFreedom", t.ArrayType(t.INT, False))
        return frame([(DenseVector(p), freedoms, DenseVector(figures))], schema.add("statistics", VECTOR))


class Correlation:
    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        """One row, with the matrix."""
        require(method in ("pearson", "spearman"), f"method must be 'pearson' or 'spearman', not {method!r}.")
        blocks = columns.blocks(dataset, column)
        if method == "spearman":
            blocks = as_blocks(statistics.ranked(blocks.flatMap(lambda block: dense(block.features).T)))
        table = DenseMatrix.of(decomposition.correlation(Points.of(blocks)))
        return dataset.sparkSession.createDataFrame(
            [(table,)], t.StructType().add(f"{method}({column})", MatrixUDT(), False)
        )


class SummaryBuilder:
    def __init__(self, names: tuple[str, ...]) -> None:
        require(names and set(names) <= _METRICS.keys(), f"Choose among {', '.join(_METRICS)}, not {', '.join(names)}.")
        self._kind = t.StructType([t.StructField(name, t.LONG if name == "count" else VECTOR, False) for name in names])

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """An aggregate, whose value is a struct. One task holds all of a group's vectors."""
        weights = F.lit(1.0) if weightCol is None else weightCol
        return Column(
            s.Apply("aggregate_metrics", self._resolved, (column_syntax(featuresCol), column_syntax(weights)))
        )

    def _resolved(self, vectors: Expr, weights: Expr) -> Expr:
        if vectors.type != VECTOR:
            raise mismatch(vectors, "a vector")
        groups = apply("collect_list", b.struct_of([("vector", vectors), ("weight", cast(weights, t.DOUBLE))]))
        return columns.computed("aggregate_metrics", partial(_summarised, self._kind), self._kind, groups)


def _summarised(kind: t.StructType, groups: pa.Array) -> pa.Array:
    def summary(group: Any) -> list[Any]:
        found = statistics.of_blocks(columns.blocks_of_batch(None, True, batch_of(group.values.flatten())))
        if found is None:
            raise InputError("There are no rows to summarise.")
        return [_METRICS[name](found) if name == "count" else DenseVector(_METRICS[name](found)) for name in kind.names]

    return to_column(list(map(summary, groups)), t.StructField("summary", kind))


def _alone(name: str) -> Any:
    def metric(col: Column, weightCol: Column | None = None) -> Column:
        source = column_syntax(col)
        label = source.attribute.name if isinstance(source, s.Reference) else ".".join(getattr(source, "parts", ()))
        return SummaryBuilder((name,)).summary(col, weightCol).getField(name).alias(f"{name}({label})")

    return staticmethod(metric)


class Summarizer:
    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        return SummaryBuilder(metrics)

    mean, sum, variance, std, count, numNonZeros, max, min, normL1, normL2 = map(_alone, _METRICS)
