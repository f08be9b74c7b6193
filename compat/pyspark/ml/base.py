"""`pyspark.ml.base`, as Kindling provides it."""

from mllib.ml.base import Estimator, Model, Transformer, UnaryTransformer

__all__ = ["Estimator", "Model", "Transformer", "UnaryTransformer"]
