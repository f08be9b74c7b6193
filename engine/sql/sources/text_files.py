"""Text: one column, with a line in each row."""

from __future__ import annotations

import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Blocks, LineFormat
from engine.sql.sources.listing import Listing
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import as_array, lines_of, or_else
from engine.sql.values.layout import batch_of, from_texts


class Text(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".txt", whole_file_option="wholetext")

    def infer(self, listing: Listing) -> t.StructType:
        return t.StructType().add("value", t.STRING)

    def check(self, schema: t.StructType) -> None:
        if [field.dataType for field in schema] != [t.STRING]:
            raise AnalysisException(
                "[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] A text file holds one column of strings, "
                f"not {schema.simpleString()}. "
                "Join the columns with concat_ws, or write CSV."
            )

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        for block in blocks:
            if self.is_whole_file:
                yield batch_of([from_texts([block.decode(errors="replace")])])
            else:
                yield batch_of([lines_of(block, self.line_end)])

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> pa.Array:
        return or_else(as_array(batch.column(0)), "")
