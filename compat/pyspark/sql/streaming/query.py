"""`pyspark.sql.streaming.query`, as Kindling provides it."""

from engine.sql.streaming.manager import StreamingQueryManager
from engine.sql.streaming.query import StreamingQuery

__all__ = ["StreamingQuery", "StreamingQueryManager"]
