"""`pyspark.files`, as Kindling provides it."""

from engine.api.files import SparkFiles

__all__ = ["SparkFiles"]
