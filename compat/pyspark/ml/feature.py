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
from mllib.ml.feature.combining import DCT, FeatureHasher, Interaction, VectorSizeHint
from mllib.ml.feature.counts import IDF, CountVectorizer, CountVectorizerModel, HashingTF, IDFModel
from mllib.ml.feature.formula import RFormula, RFormulaModel
from mllib.ml.feature.hashing import (
    BucketedRandomProjectionLSH,
    BucketedRandomProjectionLSHModel,
    MinHashLSH,
    MinHashLSHModel,
)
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
    UnivariateFeatureSelector,
    UnivariateFeatureSelectorModel,
    VarianceThresholdSelector,
    VarianceThresholdSelectorModel,
    VectorSlicer,
)
from mllib.ml.feature.statement import SQLTransformer
from mllib.ml.feature.targets import TargetEncoder, TargetEncoderModel
from mllib.ml.feature.vector_indexer import VectorIndexer, VectorIndexerModel
from mllib.ml.feature.word_vectors import Word2Vec, Word2VecModel
from mllib.ml.feature.words import NGram, RegexTokenizer, StopWordsRemover, Tokenizer

__all__ = [
    "DCT",
    "IDF",
    "PCA",
    "Binarizer",
    "BucketedRandomProjectionLSH",
    "BucketedRandomProjectionLSHModel",
    "Bucketizer",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "CountVectorizer",
    "CountVectorizerModel",
    "ElementwiseProduct",
    "FeatureHasher",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "Interaction",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinHashLSH",
    "MinHashLSHModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RFormula",
    "RFormulaModel",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "TargetEncoder",
    "TargetEncoderModel",
    "Tokenizer",
    "UnivariateFeatureSelector",
    "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
    "Word2Vec",
    "Word2VecModel",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
