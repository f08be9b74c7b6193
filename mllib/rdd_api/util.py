"""Files of labelled points and vectors."""

from __future__ import annotations

from functools import partial
from os import fspath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.core.errors import InputError
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, VectorLike, Vectors, as_vector
from mllib.rdd_api.regression import LabeledPoint
from mllib.saving import Loader, Path, Saveable

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from engine.sql.dataframe import DataFrame

__all__ = ["Loader", "MLUtils", "Saveable"]


class LibsvmRow(NamedTuple):
    """One line of a LIBSVM file."""

    label: float
    indices: list[int]  # from 0, though the file counts from 1
    values: list[float]

    @property
    def width(self) -> int:
        """The fewest features that its vector could have."""
        return max(self.indices, default=0) + 1


class MLUtils:
    """Functions that load, save and prepare data."""

    @staticmethod
    def loadLibSVMFile(sc: SparkContext, path: Path, numFeatures: int = -1, minPartitions: int | None = None) -> RDD:
        """An RDD of sparse `LabeledPoint`s, from lines of `label index:value …` with indices that rise from 1.

        Without `numFeatures`, a job finds the highest index.
        """
        rows = sc.textFile(fspath(path), minPartitions).flatMap(parse_libsvm)
        if numFeatures <= 0:
            numFeatures = rows.map(lambda row: row.width).fold(1, max)
        return rows.map(partial(libsvm_point, numFeatures))

    @staticmethod
    def saveAsLibSVMFile(data: RDD, dir: Path) -> None:
        """Write an RDD of `LabeledPoint`s into a new directory, in the format that `loadLibSVMFile` reads."""
        data.map(as_libsvm).saveAsTextFile(dir)

    @staticmethod
    def loadLabeledPoints(sc: SparkContext, path: Path, minPartitions: int | None = None) -> RDD:
        """An RDD of `LabeledPoint`s, from lines as `saveAsTextFile` writes them, or of the form `label,x y z`."""
        return sc.textFile(fspath(path), minPartitions).map(_parse_point)

    @staticmethod
    def loadVectors(sc: SparkContext, path: Path) -> RDD:
        """An RDD of vectors, from lines as `saveAsTextFile` writes them."""
        return sc.textFile(fspath(path)).map(Vectors.parse)

    @staticmethod
    def appendBias(data: VectorLike) -> Vector:
        """The vector with a 1 added at its end. That feature's weight acts as an intercept."""
        vector = as_vector(data)
        values = np.append(vector.values, 1)
        if isinstance(vector, SparseVector):
            return SparseVector(vector.size + 1, np.append(vector.indices, vector.size), values)
        return DenseVector(values)

    @staticmethod
    def convertVectorColumnsToML(dataset: DataFrame, *cols: str) -> DataFrame:
        """The DataFrame itself, since `pyspark.ml` and `pyspark.mllib` have the same vectors here."""
        return dataset

    @staticmethod
    def convertVectorColumnsFromML(dataset: DataFrame, *cols: str) -> DataFrame:
        """The DataFrame itself, since `pyspark.ml` and `pyspark.mllib` have the same vectors here."""
        return dataset

    @staticmethod
    def convertMatrixColumnsToML(dataset: DataFrame, *cols: str) -> DataFrame:
        """The DataFrame itself, since `pyspark.ml` and `pyspark.mllib` have the same matrices here."""
        return dataset

    @staticmethod
    def convertMatrixColumnsFromML(dataset: DataFrame, *cols: str) -> DataFrame:
        """The DataFrame itself, since `pyspark.ml` and `pyspark.mllib` have the same matrices here."""
        return dataset


def parse_libsvm(line: str) -> list[LibsvmRow]:
    """The line's row, or no row if it is blank or only a comment."""
    content, _, _comment = line.partition("#")
    fields = content.split()
    if not fields:
        return []
    try:
        label = float(fields[0])
        pairs = [field.split(":") for field in fields[1:]]
        indices = [int(index) - 1 for index, _ in pairs]
        values = [float(value) for _, value in pairs]
    except ValueError:
        raise InputError(f"A LIBSVM line is `label index:value …`, not {line[:80]!r}.") from None
    return [LibsvmRow(label, indices, values)]


def libsvm_point(size: int, row: LibsvmRow) -> LabeledPoint:
    """A row as a point with `size` features."""
    try:
        return LabeledPoint(row.label, SparseVector(size, row.indices, row.values))
    except (ValueError, TypeError):
        as_written = [index + 1 for index in row.indices]
        message = f"LIBSVM indices must rise from 1 to at most {size}, and these do not: {as_written!r:.80}"
        raise InputError(message) from None


def as_libsvm(point: LabeledPoint) -> str:
    """A point as a line of a LIBSVM file."""
    vector = point.features
    indices = vector.indices.tolist() if isinstance(vector, SparseVector) else range(len(vector))
    pairs = [f"{index + 1}:{value}" for index, value in zip(indices, vector.values.tolist())]
    return " ".join([str(point.label), *pairs])


def _parse_point(line: str) -> LabeledPoint:
    label, _, rest = line.strip().partition(",")
    if label.startswith("("):
        return LabeledPoint(float(label[1:]), Vectors.parse(rest.removesuffix(")")))
    return LabeledPoint(float(label), [float(value) for value in rest.split()])
