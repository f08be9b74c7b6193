"""`pyspark.ml.recommendation`, as Kindling provides it."""

from mllib.ml.recommendation import ALS, ALSModel

__all__ = ["ALS", "ALSModel"]
