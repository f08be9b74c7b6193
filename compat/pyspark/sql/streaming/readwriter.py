"""`pyspark.sql.streaming.readwriter`, as Kindling provides it."""

from engine.sql.streaming.reader import DataStreamReader
from engine.sql.streaming.writer import DataStreamWriter

__all__ = ["DataStreamReader", "DataStreamWriter"]
