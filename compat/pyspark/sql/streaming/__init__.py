"""`pyspark.sql.streaming`, as Kindling provides it."""

from engine.sql.errors import StreamingQueryException
from engine.sql.streaming.listener import StreamingQueryListener
from engine.sql.streaming.manager import StreamingQueryManager
from engine.sql.streaming.query import StreamingQuery
from engine.sql.streaming.reader import DataStreamReader
from engine.sql.streaming.writer import DataStreamWriter

__all__ = [
    "DataStreamReader",
    "DataStreamWriter",
    "StreamingQuery",
    "StreamingQueryException",
    "StreamingQueryListener",
    "StreamingQueryManager",
]
