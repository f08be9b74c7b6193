"""`pyspark.mllib.random`, as Kindling provides it."""

from mllib.rdd_api.random import RandomRDDs

__all__ = ["RandomRDDs"]
