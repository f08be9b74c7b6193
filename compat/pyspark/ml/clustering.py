"""`pyspark.ml.clustering`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.clustering import KMeans, KMeansModel, KMeansSummary

__all__ = ["KMeans", "KMeansModel", "KMeansSummary"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
