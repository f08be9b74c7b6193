"""`pyspark.conf`, as Kindling provides it."""

from engine.core.conf import SparkConf

__all__ = ["SparkConf"]
