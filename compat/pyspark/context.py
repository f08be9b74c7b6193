"""`pyspark.context`, as Kindling provides it."""

from engine.api.context import SparkContext
from engine.core.conf import SparkConf

__all__ = ["SparkConf", "SparkContext"]
