"""`pyspark.mllib.clustering`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.clustering import KMeans, KMeansModel, StreamingKMeansModel

__all__ = ["KMeans", "KMeansModel", "StreamingKMeansModel"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
