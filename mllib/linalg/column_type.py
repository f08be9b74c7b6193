"""Vectors and matrices as a DataFrame's column, in the layout that Spark stores them in."""

from __future__ import annotations

from typing import Any

from engine.sql import types as t

__all__ = ["MatrixUDT", "VectorUDT"]

SPARSE, DENSE = 0, 1


class VectorUDT(t.UserDefinedType):
    @classmethod
    def sqlType(cls) -> t.StructType:
        layout = t.StructType().add("type", t.BYTE, False).add("size", t.INT)
        return layout.add("indices", t.ArrayType(t.INT, False)).add("values", t.ArrayType(t.DOUBLE, False))

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        from mllib.linalg.vectors import DenseVector, SparseVector

        if isinstance(obj, SparseVector):
            return SPARSE, obj.size, obj.indices.tolist(), obj.values.tolist()
        if not isinstance(obj, DenseVector):
            raise TypeError(f"a vector is needed, such as Vectors.dense(1, 2), not a {type(obj).__name__}")
        return DENSE, None, None, obj.array.tolist()

    def deserialize(self, datum: Any) -> Any:
        from mllib.linalg.vectors import DenseVector, SparseVector

        return DenseVector(datum[3]) if datum[0] == DENSE else SparseVector(*datum[1:])

    def as_text(self, obj: Any) -> str:
        from engine.sql.values.text import double_text

        values = f"[{','.join(map(double_text, obj.values.tolist()))}]"
        return f"({obj.size},[{','.join(map(str, obj.indices))}],{values})" if hasattr(obj, "indices") else values

    def simpleString(self) -> str:
        return "vector"

    def jsonValue(self) -> Any:
        names = {"class": "org.apache.spark.ml.linalg.VectorUDT", "pyClass": "pyspark.ml.linalg.VectorUDT"}
        return super().jsonValue() | names


class MatrixUDT(t.UserDefinedType):
    @classmethod
    def sqlType(cls) -> t.StructType:
        layout = t.StructType().add("type", t.BYTE, False).add("numRows", t.INT, False).add("numCols", t.INT, False)
        layout.add("colPtrs", t.ArrayType(t.INT, False)).add("rowIndices", t.ArrayType(t.INT, False))
        return layout.add("values", t.ArrayType(t.DOUBLE, False)).add("isTransposed", t.BOOLEAN, False)

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        kind, places = (SPARSE, (obj.colPtrs, obj.rowIndices)) if hasattr(obj, "colPtrs") else (DENSE, (None, None))
        return kind, obj.numRows, obj.numCols, *places, obj.values, obj.isTransposed

    def deserialize(self, datum: Any) -> Any:
        from mllib.linalg.matrices import DenseMatrix, SparseMatrix

        return DenseMatrix(*datum[1:3], *datum[5:]) if datum[0] == DENSE else SparseMatrix(*datum[1:])

    def simpleString(self) -> str:
        return "matrix"

    def jsonValue(self) -> Any:
        names = {"class": "org.apache.spark.ml.linalg.MatrixUDT", "pyClass": "pyspark.ml.linalg.MatrixUDT"}
        return super().jsonValue() | names
