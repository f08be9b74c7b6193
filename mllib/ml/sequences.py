"""Frequent patterns in sequences."""

from __future__ import annotations

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import sequences
from mllib.ml import inputs
from mllib.ml.stage_params.sequences import PrefixSpanParams

__all__ = ["PrefixSpan"]


class PrefixSpan(PrefixSpanParams):
    """Finds what often happens in order, such as that those who buy a tent later buy a stove and fuel together."""

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """A row for each pattern: its `sequence`, and its `freq`, which is the number of rows that have it."""
        name = self.getSequenceCol()
        column = inputs.typed_column(dataset, name, t.ArrayType, "arrays of arrays")
        require(isinstance(column.type.elementType, t.ArrayType), f"`{name}` must hold arrays of arrays of items.")
        rows = inputs.select(dataset, column).where("c0 IS NOT NULL").rdd.map(lambda row: row[0])
        found = sequences.frequent(rows, self.getMinSupport(), self.getMaxPatternLength())
        schema = t.StructType().add("sequence", column.type, False).add("freq", t.LONG, False)
        return dataset.sparkSession.createDataFrame(found, schema)
