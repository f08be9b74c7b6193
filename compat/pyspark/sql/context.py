"""`pyspark.sql.context`, as Kindling provides it."""

from engine.sql.context import HiveContext, SQLContext

__all__ = ["HiveContext", "SQLContext"]
