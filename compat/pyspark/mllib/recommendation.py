"""`pyspark.mllib.recommendation`, as Kindling provides it."""

from mllib.rdd_api.recommendation import ALS, MatrixFactorizationModel, Rating

__all__ = ["ALS", "MatrixFactorizationModel", "Rating"]
