"""What Parquet and ORC have in common, and ORC. Only the wanted columns are read."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Format, Write
from engine.sql.sources.listing import Listing
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate
from engine.sql.values import interchange
from engine.sql.values.layout import arrow_type, batch_of, empty_batch

if TYPE_CHECKING:  # it is imported where it is used, since it is slow to import
    from pyarrow import orc

SPARKS_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"  # the key under which Spark keeps a file's schema


class Columnar(Format):
    expansion = 3
    takes_predicates = True

    def __init__(self, options: Options, codecs: Sequence[str]) -> None:
        """The first of the codecs is the default."""
        self._codec = options.choice("compression", [*codecs, "none", "uncompressed"], codecs[0])
        self._merges_schemas = options.flag("mergeSchema")
        self.extension = f".{self._codec}.{self.name}" if self._codec in codecs else f".{self.name}"

    def _open(self, file: IO[bytes]) -> tuple[Any, pa.Schema]:
        """Arrow's reader for the format, and the file's columns."""
        raise NotImplementedError

    def _record_batches(
        self, reader: Any, split: Split, names: list[str], predicates: Sequence[Predicate]
    ) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    @contextmanager
    def _reading(self, split: Split) -> Iterator[tuple[Any, pa.Schema]]:
        with split.file.open() as file:
            try:
                yield self._open(file)
            except (pa.ArrowInvalid, pa.ArrowCapacityError, OSError) as error:
                raise SparkRuntimeException(
                    f"[FAILED_READ_FILE] {split.file.url} cannot be read as {type(self).__name__}: {error}"
                ) from None

    def _schema_of(self, split: Split) -> t.StructType:
        with self._reading(split) as (_, arrow_schema):
            if written := (arrow_schema.metadata or {}).get(SPARKS_SCHEMA):
                return as_schema(t.from_json(json.loads(written)))
            return as_schema(interchange.spark_type(pa.struct(list(arrow_schema)), naive=t.TIMESTAMP_NTZ))

    def infer(self, listing: Listing) -> t.StructType:
        schemas = listing.run(self._schema_of) if self._merges_schemas else [self._schema_of(listing.files[0].split)]
        fields: dict[str, t.StructField] = {}
        for schema in schemas:
            for field in schema:
                first = fields.setdefault(field.name, field)
                if first.dataType.simpleString() != field.dataType.simpleString():
                    raise AnalysisException(
                        f"[CANNOT_MERGE_SCHEMAS] `{field.name}` has different types in different files."
                    )
        return t.StructType(list(fields.values()))

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        """Columns are matched by name, in any case. One that the file lacks is NULL."""
        fields = [schema.fields[index] for index in wanted]
        with self._reading(split) as (reader, file_schema):
            names_in_file = {name.lower(): name for name in file_schema.names}
            names = [names_in_file.get(field.name.lower()) for field in fields]
            for part in self._record_batches(reader, split, [name for name in names if name], predicates):
                columns = [
                    interchange.imported(part[name], field) if name else pa.nulls(len(part), arrow_type(field.dataType))
                    for field, name in zip(fields, names)
                ]
                yield batch_of(columns, len(part))


def empty_table(schema: t.StructType) -> pa.Table:
    return interchange.exported(empty_batch([field.dataType for field in schema]), schema)


class Orc(Columnar):
    is_splittable = False

    def __init__(self, options: Options) -> None:
        super().__init__(options, ["zstd", "snappy", "zlib", "lz4"])

    def _open(self, file: IO[bytes]) -> tuple[orc.ORCFile, pa.Schema]:
        from pyarrow import orc

        reader = orc.ORCFile(file)
        return reader, reader.schema

    def _record_batches(
        self, reader: orc.ORCFile, split: Split, names: list[str], predicates: Sequence[Predicate]
    ) -> Iterator[pa.RecordBatch]:
        current_task().metrics["input_bytes"] += split.end
        names = names or reader.schema.names[:1]  # some column must be read, to count the rows
        return (reader.read_stripe(index, names) for index in range(reader.nstripes))

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import orc

        codec = "uncompressed" if self._codec == "none" else self._codec
        with orc.ORCWriter(file, compression=codec) as writer:
            writer.write(empty_table(schema))  # so that a file of no rows has its columns too
            yield lambda batch: writer.write(interchange.exported(batch, schema))
