"""`pyspark.ml.feature`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.feature.assembling import PCA, PCAModel, PolynomialExpansion, VectorAssembler
from mllib.ml.feature.categories import (
    IndexToString,
    OneHotEncoder,
    OneHotEncoderModel,
    StringIndexer,
    StringIndexerModel,
)
from mllib.ml.feature.counts import IDF, CountVectorizer, CountVectorizerModel, HashingTF, IDFModel
from mllib.ml.feature.numbers import Binarizer, Bucketizer, Imputer, ImputerModel, QuantileDiscretizer
from mllib.ml.feature.scaling import (
    ElementwiseProduct,
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
    Normalizer,
    RobustScaler,
    RobustScalerModel,
    StandardScaler,
    StandardScalerModel,
)
from mllib.ml.feature.selection import (
    ChiSqSelector,
    ChiSqSelectorModel,
    VarianceThresholdSelector,
    VarianceThresholdSelectorModel,
    VectorSlicer,
)
from mllib.ml.feature.statement import SQLTransformer
from mllib.ml.feature.vector_indexer import VectorIndexer, VectorIndexerModel
from mllib.ml.feature.words import NGram, RegexTokenizer, StopWordsRemover, Tokenizer

__all__ = [
    "IDF",
    "PCA",
    "Binarizer",
    "Bucketizer",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "CountVectorizer",
    "CountVectorizerModel",
    "ElementwiseProduct",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "Tokenizer",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSlicer",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
