"""Files of labelled points and vectors."""

from __future__ import annotations

from functools import partial
from os import fspath
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import InputError
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, Vectors, as_vector
from mllib.rdd_api.regression import LabeledPoint
from mllib.saving import Loader, Path, Saveable

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD

__all__ = ["Loader", "MLUtils", "Saveable"]

Row = tuple[float, list[int], list[float]]


class MLUtils:
    @staticmethod
    def loadLibSVMFile(sc: SparkContext, path: Path, numFeatures: int = -1, minPartitions: int | None = None) -> RDD:
        """`label index:value …` on each line, with indices rising from 1. Without `numFeatures`, a job finds it."""
        rows = sc.textFile(fspath(path), minPartitions).flatMap(parse_libsvm)
        if numFeatures <= 0:
            numFeatures = rows.map(lambda row: max(row[1], default=0)).fold(0, max) + 1
        return rows.map(partial(libsvm_point, numFeatures))

    @staticmethod
    def saveAsLibSVMFile(data: RDD, dir: Path) -> None:
        data.map(as_libsvm).saveAsTextFile(dir)

    @staticmethod
    def loadLabeledPoints(sc: SparkContext, path: Path, minPartitions: int | None = None) -> RDD:
        """As `saveAsTextFile` writes them, or as `label,x y z`."""
        return sc.textFile(fspath(path), minPartitions).map(_parse_point)

    @staticmethod
    def loadVectors(sc: SparkContext, path: Path) -> RDD:
        return sc.textFile(fspath(path)).map(Vectors.parse)

    @staticmethod
    def appendBias(data: Any) -> Vector:
        """With a 1 at its end."""
        values = np.append((vector := as_vector(data)).values, 1)
        if isinstance(vector, SparseVector):
            return SparseVector(vector.size + 1, np.append(vector.indices, vector.size), values)
        return DenseVector(values)

    @staticmethod
    def convertVectorColumnsToML(dataset: Any, *cols: str) -> Any:
        """Both APIs have the same vectors and matrices here, so there is nothing to convert."""
        return dataset

    convertVectorColumnsFromML = convertMatrixColumnsToML = convertMatrixColumnsFromML = convertVectorColumnsToML


def parse_libsvm(line: str) -> list[Row]:
    if not (fields := line.partition("#")[0].split()):
        return []
    try:
        pairs = [field.split(":") for field in fields[1:]]
        return [(float(fields[0]), [int(index) - 1 for index, _ in pairs], [float(value) for _, value in pairs])]
    except ValueError:
        raise InputError(f"A LIBSVM line is `label index:value …`, not {line[:80]!r}.") from None


def libsvm_point(size: int, row: Row) -> LabeledPoint:
    try:
        return LabeledPoint(row[0], SparseVector(size, *row[1:]))
    except (ValueError, TypeError):
        found = [index + 1 for index in row[1]]
        raise InputError(
            f"LIBSVM indices must rise from 1 to at most {size}, and these do not: {found!r:.80}"
        ) from None


def as_libsvm(point: LabeledPoint) -> str:
    vector = point.features
    indices = vector.indices.tolist() if isinstance(vector, SparseVector) else range(len(vector))
    return " ".join([str(point.label), *(f"{i + 1}:{value}" for i, value in zip(indices, vector.values.tolist()))])


def _parse_point(line: str) -> LabeledPoint:
    label, _, rest = line.strip().partition(",")
    if label.startswith("("):
        return LabeledPoint(float(label[1:]), Vectors.parse(rest.removesuffix(")")))
    return LabeledPoint(float(label), [float(value) for value in rest.split()])
