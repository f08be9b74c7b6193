"""XML files. Each is one document, which one task reads from its start, a piece at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import islice
from typing import IO
from xml.etree.ElementTree import Element

import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.units import MB
from engine.core.unsupported import not_supported
from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Format, Write, compression_extension
from engine.sql.sources.json_inference import finished
from engine.sql.sources.listing import Listing
from engine.sql.sources.memory import Records
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.sources.text_columns import as_array, bytes_of
from engine.sql.sources.xml.elements import XmlOptions, parse, rows_in
from engine.sql.sources.xml.inference import Inference
from engine.sql.sources.xml.reading import Record, RecordReader
from engine.sql.sources.xml.writing import INDENT, ElementWriter
from engine.sql.values.layout import arrow_type, batch_of

_ROWS_PER_BATCH = 4096


class Xml(Format):
    is_splittable = False

    def __init__(self, options: Options) -> None:
        self._options = XmlOptions(options)
        self._encoding = options.text("encoding", alias="charset")
        self._root_tag = options.text("rootTag", "ROWS")
        self._declaration = options.text("declaration", 'version="1.0" encoding="UTF-8" standalone="yes"')
        self.extension = ".xml" + compression_extension(options)

    def _rows(self, split: Split) -> Iterator[Element | str]:
        """Where a document stops being XML, the last is a text that says so."""
        row_tag = self._options.required_row_tag()
        current_task().metrics["input_bytes"] += split.end
        if not split.end:
            return
        with split.file.open() as file:
            try:
                yield from rows_in(iter(partial(file.read, MB), b""), row_tag, self._encoding)
            except ValueError as error:
                yield f"{split.file.url} cannot be read from here on: {error}"

    # Inferring the schema

    def infer(self, listing: Listing) -> t.StructType:
        self._options.required_row_tag()
        return self.merged(listing.run(lambda split: self._type_of_all(self._rows(split))))

    def type_of_texts(self, texts: Iterator[str]) -> t.DataType:
        return self._type_of_all(map(_parsed_or_text, texts))

    def merged(self, kinds: Sequence[t.DataType]) -> t.StructType:
        schema = finished(reduce(Inference(self._options).merged, [t.NULL, *kinds]))
        return schema if isinstance(schema, t.StructType) else t.StructType()

    def _type_of_all(self, rows: Iterator[Element | str]) -> t.DataType:
        inference = Inference(self._options)
        kind: t.DataType = t.NULL
        for row in rows:
            if isinstance(row, Element):
                kind = inference.merged(kind, inference.struct_of(row))
            elif self._options.mode == "failfast":
                raise SparkRuntimeException(f"[MALFORMED_RECORD_IN_PARSING] {row[:400]}")
            elif self._options.mode == "permissive":
                kind = inference.merged(kind, t.StructType().add(self._options.corrupt_column, t.STRING))
        return kind

    # Reading

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        reader = RecordReader(schema, self._options)
        rows = self._rows(split)
        records = (reader.from_element(row) if isinstance(row, Element) else reader.malformed(row) for row in rows)
        return _batches(records, schema, wanted)

    def source_of(self, texts: RDD, schema: t.StructType | None) -> Source:
        """Each text is one row's element."""
        if schema is None:
            schema = self.merged(texts.mapPartitions(lambda part: [self.type_of_texts(part)]).collect())
        schema = schema.toNullable()
        return Records(texts.snapshot_node(), schema, "xml from an RDD", partial(self._read_texts, schema))

    def _read_texts(self, schema: t.StructType, wanted: list[int], partition: int, texts: Iterator[str]) -> Batches:
        return _batches(map(RecordReader(schema, self._options).from_text, texts), schema, wanted)

    # Writing

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        if (self._encoding or "utf8").lower().replace("-", "") != "utf8":
            raise not_supported("Writing XML in another encoding than UTF-8")
        row_tag, writer = self._options.required_row_tag(), ElementWriter(self._options)

        def write(batch: pa.Table) -> None:
            rows = pa.StructArray.from_arrays(list(map(as_array, batch.columns)), fields=list(arrow_type(schema)))
            file.write(bytes_of(writer.elements(row_tag, schema, rows, "\n" + INDENT)))

        declaration = f"<?xml {self._declaration}?>\n" if self._declaration else ""
        file.write(f"{declaration}<{self._root_tag}>".encode())
        yield write
        file.write(f"\n</{self._root_tag.split()[0]}>".encode())  # the tag may have attributes


def _parsed_or_text(text: str) -> Element | str:
    try:
        return parse(text)
    except ValueError:
        return text


def _batches(records: Iterator[Record | None], schema: t.StructType, wanted: list[int]) -> Batches:
    kept = (record for record in records if record is not None)
    while part := list(islice(kept, _ROWS_PER_BATCH)):
        columns = pa.array(part, arrow_type(schema)).flatten()
        yield batch_of([columns[index] for index in wanted], len(part))
