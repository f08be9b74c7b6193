"""`pyspark.sql.dataframe`, as Kindling provides it."""

from engine.sql.dataframe import DataFrame, DataFrameNaFunctions, DataFrameStatFunctions

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]
