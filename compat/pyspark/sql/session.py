"""`pyspark.sql.session`, as Kindling provides it."""

from engine.sql.session import SparkSession

__all__ = ["SparkSession"]
