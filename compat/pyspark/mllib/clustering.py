"""`pyspark.mllib.clustering`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.bisecting import BisectingKMeans, BisectingKMeansModel
from mllib.rdd_api.clustering import KMeans, KMeansModel, StreamingKMeansModel
from mllib.rdd_api.mixtures import GaussianMixture, GaussianMixtureModel
from mllib.rdd_api.power_iteration import PowerIterationClustering, PowerIterationClusteringModel
from mllib.rdd_api.streaming import StreamingKMeans
from mllib.rdd_api.topics import LDA, LDAModel

__all__ = [
    "LDA",
    "BisectingKMeans",
    "BisectingKMeansModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "KMeans",
    "KMeansModel",
    "LDAModel",
    "PowerIterationClustering",
    "PowerIterationClusteringModel",
    "StreamingKMeans",
    "StreamingKMeansModel",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
