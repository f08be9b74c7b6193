"""`pyspark.ml.clustering`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.bisecting import BisectingKMeans, BisectingKMeansModel, BisectingKMeansSummary
from mllib.ml.clustering import KMeans, KMeansModel, KMeansSummary
from mllib.ml.mixtures import GaussianMixture, GaussianMixtureModel, GaussianMixtureSummary
from mllib.ml.power_iteration import PowerIterationClustering
from mllib.ml.topics import LDA, DistributedLDAModel, LDAModel, LocalLDAModel

__all__ = [
    "LDA",
    "BisectingKMeans",
    "BisectingKMeansModel",
    "BisectingKMeansSummary",
    "DistributedLDAModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "GaussianMixtureSummary",
    "KMeans",
    "KMeansModel",
    "KMeansSummary",
    "LDAModel",
    "LocalLDAModel",
    "PowerIterationClustering",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
