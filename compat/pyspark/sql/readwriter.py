"""`pyspark.sql.readwriter`, as Kindling provides it."""

from engine.sql.readwriter import DataFrameReader, DataFrameWriter

__all__ = ["DataFrameReader", "DataFrameWriter"]
