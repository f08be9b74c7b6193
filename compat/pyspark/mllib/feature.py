"""`pyspark.mllib.feature`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.feature import (
    IDF,
    PCA,
    ChiSqSelector,
    ChiSqSelectorModel,
    ElementwiseProduct,
    HashingTF,
    IDFModel,
    Normalizer,
    PCAModel,
    StandardScaler,
    StandardScalerModel,
)
from mllib.rdd_api.word_vectors import Word2Vec, Word2VecModel

__all__ = [
    "IDF",
    "PCA",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "ElementwiseProduct",
    "HashingTF",
    "IDFModel",
    "Normalizer",
    "PCAModel",
    "StandardScaler",
    "StandardScalerModel",
    "Word2Vec",
    "Word2VecModel",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
