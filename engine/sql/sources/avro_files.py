"""Avro, through fastavro. A file is blocks of records, each followed by the file's own marker, where it can be cut."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from typing import IO, Any

import fastavro
import pyarrow as pa

from engine.core.units import KB
from engine.core.unsupported import not_supported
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
from engine.sql.values.conversion import to_column
from engine.sql.values.layout import batch_of

_CODECS = ("snappy", "deflate", "bzip2", "xz", "uncompressed")
_MARKER_BYTES = 16
_ROWS_PER_BATCH = 16_384
_PLAIN = {
    "null": t.NULL,
    "boolean": t.BOOLEAN,
    "int": t.INT,
    "long": t.LONG,
    "float": t.FLOAT,
    "double": t.DOUBLE,
    "string": t.STRING,
    "bytes": t.BINARY,
}
_LOGICAL = {
    "date": t.DATE,
    "timestamp-millis": t.TIMESTAMP,
    "timestamp-micros": t.TIMESTAMP,
    "local-timestamp-millis": t.TIMESTAMP_NTZ,
    "local-timestamp-micros": t.TIMESTAMP_NTZ,
}
_WRITTEN: dict[t.DataType, Any] = {kind: name for name, kind in _PLAIN.items()} | {
    t.BYTE: "int",
    t.SHORT: "int",
    t.DATE: {"type": "int", "logicalType": "date"},
    t.TIMESTAMP: {"type": "long", "logicalType": "timestamp-micros"},
    t.TIMESTAMP_NTZ: {"type": "long", "logicalType": "local-timestamp-micros"},
}


def spark_type(schema: Any, named: dict[str, t.DataType]) -> t.DataType:
    """`named` has the records and such that the schema has defined so far, which it may name again."""
    if isinstance(schema, list):
        kinds = {spark_type(member, named) for member in schema} - {t.NULL}
        if len(kinds) > 1 and kinds not in ({t.INT, t.LONG}, {t.FLOAT, t.DOUBLE}):
            raise not_supported("An Avro union of several types, or a record within itself")
        return next((kind for kind in (t.LONG, t.DOUBLE, *kinds) if kind in kinds), t.NULL)
    if isinstance(schema, str):
        if schema not in _PLAIN | named:
            raise not_supported("An Avro union of several types, or a record within itself")
        return (_PLAIN | named)[schema]
    kind = _complex_type(schema, named)
    if "name" in schema:
        named[schema["name"]] = kind
    return kind


def _complex_type(schema: dict[str, Any], named: dict[str, t.DataType]) -> t.DataType:
    logical = schema.get("logicalType", "")
    if logical == "decimal":
        return t.DecimalType(schema["precision"], schema.get("scale", 0))
    if logical.startswith("time-"):
        raise not_supported("The types time, variant, geometry and geography")
    match schema["type"]:
        case "record":
            return t.StructType(
                [t.StructField(each["name"], spark_type(each["type"], named)) for each in schema["fields"]]
            )
        case "array":
            return t.ArrayType(spark_type(schema["items"], named))
        case "map":
            return t.MapType(t.STRING, spark_type(schema["values"], named))
        case "enum":
            return t.STRING
        case "fixed":
            return t.BINARY
    return _LOGICAL.get(logical) or spark_type(schema["type"], named)


def avro_type(kind: t.DataType, names: Iterator[str]) -> Any:
    """Each record takes the next of the names."""

    def or_null(part: t.DataType, nullable: bool) -> Any:
        return [avro_type(part, names), "null"] if nullable and part != t.NULL else avro_type(part, names)

    match kind:
        case t.StructType():
            name = next(names)
            fields = [{"name": field.name, "type": or_null(field.dataType, field.nullable)} for field in kind]
            return {"type": "record", "name": name, "fields": fields}
        case t.ArrayType():
            return {"type": "array", "items": or_null(kind.elementType, kind.containsNull)}
        case t.MapType() if kind.keyType == t.STRING:
            return {"type": "map", "values": or_null(kind.valueType, kind.valueContainsNull)}
        case t.DecimalType():
            return {"type": "bytes", "logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
    if kind not in _WRITTEN:
        raise AnalysisException(f"[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] Avro cannot hold {kind.simpleString()}.")
    return _WRITTEN[kind]


class Avro(Format):
    extension = ".avro"
    expansion = 2

    def __init__(self, options: Options) -> None:
        self._codec = options.choice("compression", _CODECS, "snappy").replace("uncompressed", "null")
        given = options.text("avroSchema")
        self._given_schema = fastavro.parse_schema(json.loads(given)) if given else None
        self._record_name = options.text("recordName", "topLevelRecord")
        self._namespace = options.text("recordNamespace")

    def _schema_to_write(self, schema: t.StructType) -> Any:
        names = (f"{self._record_name}{number or ''}" for number in count())
        own = avro_type(schema, names) | ({"namespace": self._namespace} if self._namespace else {})
        return self._given_schema or own

    def check(self, schema: t.StructType) -> None:
        self._schema_to_write(schema)

    @contextmanager
    def _reading(self, split: Split) -> Iterator[IO[bytes]]:
        with split.file.open() as file:
            try:
                yield file
            except (ValueError, EOFError, IndexError, fastavro.read.SchemaResolutionError) as error:
                raise SparkRuntimeException(
                    f"[FAILED_READ_FILE] {split.file.url} cannot be read as Avro: {error}"
                ) from None

    def infer(self, listing: Listing) -> t.StructType:
        with self._reading(listing.files[0].split) as file:
            schema = self._given_schema or fastavro.reader(file).writer_schema
        return as_schema(spark_type(schema, {}))

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        """Fields are matched by name, in any case. One that the file lacks is NULL."""
        with self._reading(split) as file:
            reader = fastavro.reader(_with_blocks_of(split, file), self._given_schema)
            in_file: Any = self._given_schema or reader.writer_schema
            own = {field.name.lower(): field for field in as_schema(spark_type(in_file, {}))}
            fields = [schema.fields[index] for index in wanted]
            while records := list(islice(reader, _ROWS_PER_BATCH)):
                yield batch_of(
                    [_column(records, own.get(field.name.lower(), field), field) for field in fields], len(records)
                )

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        writer = fastavro.write.Writer(file, self._schema_to_write(schema), self._codec, sync_interval=64 * KB)

        def write(batch: pa.Table) -> None:
            for part in interchange.exported(batch, schema).to_batches(_ROWS_PER_BATCH):
                for record in part.to_pylist(maps_as_pydicts="strict"):
                    writer.write(record)

        yield write
        writer.flush()


def _column(records: list[Any], own: t.StructField, wanted: t.StructField) -> Any:
    column = to_column([record.get(own.name) for record in records], own, lenient=True)
    return interchange.imported(interchange.exported_array(column, own.dataType), wanted)


def _with_blocks_of(split: Split, file: IO[bytes]) -> IO[bytes]:
    """The file's header, and each block that follows a marker which starts within the split."""
    fastavro.reader(file)
    header_length = file.tell()
    file.seek(0)
    header = file.read(header_length)
    marker = header[-_MARKER_BYTES:]
    start, end = (
        _after_next(marker, file, max(edge, header_length - _MARKER_BYTES)) for edge in (split.start, split.end)
    )
    file.seek(start)
    current_task().metrics["input_bytes"] += end - start
    return io.BytesIO(header + file.read(end - start))


def _after_next(marker: bytes, file: IO[bytes], position: int) -> int:
    """The end of the first marker that starts there or later, or else the end of the file."""
    while True:
        file.seek(position)
        data = file.read(64 * KB)
        if marker in data:
            return position + data.index(marker) + len(marker)
        if len(data) < 64 * KB:
            return position + len(data)
        position += len(data) - len(marker)
