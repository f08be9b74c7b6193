"""`pyspark.ml.base`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.base import Estimator, Model, Transformer, UnaryTransformer

__all__ = ["Estimator", "Model", "Transformer", "UnaryTransformer"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
