"""The formats of file by name: those that are built in, and those that libraries add."""

from __future__ import annotations

from engine.core.unsupported import not_supported
from engine.sql import extensions
from engine.sql.sources.formats import Format
from engine.sql.sources.options import Options

_CSV_NAMES = ("csv", "com.databricks.spark.csv")
_XML_NAMES = ("xml", "com.databricks.spark.xml")
_BUILT_IN = (*_CSV_NAMES, *_XML_NAMES, "avro", "binaryfile", "delta", "json", "orc", "parquet", "text")


def is_format(name: str) -> bool:
    return name.lower() in _BUILT_IN or extensions.find(extensions.FORMATS, name.lower()) is not None


def format_named(name: str, options: Options) -> Format:
    key = name.lower()
    # Each is imported only when it is used, since the parts of Arrow that it needs are slow to import.
    if key in _CSV_NAMES:
        from engine.sql.sources.csv_files import Csv

        return Csv(options)
    if key == "json":
        from engine.sql.sources.json_files import Json

        return Json(options)
    if key in ("orc", "parquet"):
        from engine.sql.sources.columnar import Orc
        from engine.sql.sources.parquet_files import Parquet

        return Orc(options) if key == "orc" else Parquet(options)
    if key == "text":
        from engine.sql.sources.text_files import Text

        return Text(options)
    if key in _XML_NAMES:
        from engine.sql.sources.xml.files import Xml

        return Xml(options)
    if key == "avro":
        from engine.sql.sources.avro_files import Avro

        return Avro(options)
    if key == "binaryfile":
        from engine.sql.sources.binary_files import BinaryFile

        return BinaryFile()
    if added := extensions.find(extensions.FORMATS, key):
        return added(options)
    raise not_supported("Another file format, such as Iceberg", f"The format {name!r}")
