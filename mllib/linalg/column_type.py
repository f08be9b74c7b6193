"""Vectors as a DataFrame's column, in the layout that Spark stores them in."""

from __future__ import annotations

from typing import Any

from engine.sql import types as t

__all__ = ["VectorUDT"]

_SPARSE, _DENSE = 0, 1


class VectorUDT(t.UserDefinedType):
    @classmethod
    def sqlType(cls) -> t.StructType:
        layout = t.StructType().add("type", t.BYTE, False).add("size", t.INT)
        return layout.add("indices", t.ArrayType(t.INT, False)).add("values", t.ArrayType(t.DOUBLE, False))

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        from mllib.linalg.vectors import DenseVector, SparseVector

        if isinstance(obj, SparseVector):
            return _SPARSE, obj.size, obj.indices.tolist(), obj.values.tolist()
        if not isinstance(obj, DenseVector):
            raise TypeError(f"a vector is needed, such as Vectors.dense(1, 2), not a {type(obj).__name__}")
        return _DENSE, None, None, obj.array.tolist()

    def deserialize(self, datum: Any) -> Any:
        from mllib.linalg.vectors import DenseVector, SparseVector

        return DenseVector(datum[3]) if datum[0] == _DENSE else SparseVector(*datum[1:])

    def simpleString(self) -> str:
        return "vector"

    def jsonValue(self) -> Any:
        names = {"class": "org.apache.spark.ml.linalg.VectorUDT", "pyClass": "pyspark.ml.linalg.VectorUDT"}
        return super().jsonValue() | names
