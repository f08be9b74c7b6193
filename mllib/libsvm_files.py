"""`format("libsvm")`: a `label` and sparse `features` from each line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Blocks, LineFormat
from engine.sql.sources.options import Options
from engine.sql.values.conversion import to_batch, to_rows
from engine.sql.values.layout import from_texts
from mllib.linalg.vectors import DenseVector, VectorUDT
from mllib.rdd_api.regression import LabeledPoint
from mllib.rdd_api.util import LibsvmRow, as_libsvm, libsvm_point, parse_libsvm


class Libsvm(LineFormat):
    """The LIBSVM format, for DataFrames. Without the option `numFeatures`, a job finds the highest index."""

    def __init__(self, options: Options) -> None:
        super().__init__(options, ".libsvm")
        self._size = options.number("numFeatures")
        self._is_dense = options.choice("vectorType", ["sparse", "dense"], "sparse") == "dense"

    def _rows(self, block: bytes) -> list[LibsvmRow]:
        return [row for line in self.lines(block) for row in parse_libsvm(line)]

    def _widest(self, blocks: Blocks, starts_a_file: bool) -> int:
        return max((row.width for block in blocks for row in self._rows(block)), default=1)

    def infer_from(self, run: Callable[..., list[Any]], first_lines: Iterator[str]) -> t.StructType:
        size = self._size or max(run(self._widest))
        return t.StructType().add("label", t.DOUBLE).add("features", VectorUDT(), metadata={"numFeatures": size})

    def check(self, schema: t.StructType) -> None:
        if [field.dataType for field in schema] != [t.DOUBLE, VectorUDT()]:
            raise AnalysisException(f"LIBSVM holds a double and a vector, not {schema.simpleString()}.")

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        size = self._size or schema[1].metadata.get("numFeatures", 0)
        for block in blocks:
            rows = []
            for row in self._rows(block):
                point = libsvm_point(size, row)
                features = DenseVector(point.features.toArray()) if self._is_dense else point.features
                rows.append((point.label, features))
            yield to_batch(rows, schema, wanted)

    def to_lines(self, batch: Any, schema: t.StructType) -> Any:
        return from_texts([as_libsvm(LabeledPoint(*row)) for row in to_rows(schema, batch)])
