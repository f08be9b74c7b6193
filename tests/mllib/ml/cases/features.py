"""The stages of pyspark.ml.feature."""

import math

from pyspark.ml import Pipeline, feature
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F

from tests.mllib.ml.cases import case, description, fails, output, output_values
from tests.mllib.ml.data import few_points, frame, passengers, small

NUMBERS = {"inputCol": "x", "outputCol": "out"}
VECTORS = {"inputCol": "features", "outputCol": "out"}
TEXT = {"inputCol": "text", "outputCol": "out"}
WORDS = {"inputCol": "words", "outputCol": "out"}
IDS = {"inputCol": "id", "outputCol": "out"}


@case()
def binarizer_of_numbers():
    return output(feature.Binarizer(**NUMBERS, threshold=1.0), small().dropna())


@case()
def binarizer_of_vectors():
    return output(feature.Binarizer(**VECTORS, threshold=1.0), small())


@case()
def binarizer_below_zero_fills_sparse_vectors():
    return output_values(feature.Binarizer(**VECTORS, threshold=-1.0), small())


@case()
def bucketizer_keeps_nan_and_null():
    return output(feature.Bucketizer(**NUMBERS, splits=[-5, 0, 1.5], handleInvalid="keep"), small())


@case()
def bucketizer_skips_nan_and_null():
    return output(feature.Bucketizer(**NUMBERS, splits=[-math.inf, 0, 1.5, math.inf], handleInvalid="skip"), small())


@fails("SparkRuntimeException", "`x` has NaN")
def bucketizer_refuses_nan():
    return output(feature.Bucketizer(**NUMBERS, splits=[-5, 0, 1.5]), small())


@fails("SparkRuntimeException", "-2.0, which is outside the splits")
def bucketizer_refuses_a_value_outside_its_splits():
    return output(feature.Bucketizer(**NUMBERS, splits=[-1, 0, 1.5], handleInvalid="keep"), small())


@case()
def discretizer_splits_at_quantiles():
    discretizer = feature.QuantileDiscretizer(numBuckets=4, inputCol="fare", outputCol="out", relativeError=0)
    return discretizer.fit(passengers()).getSplits()


@case()
def discretizer_of_several_columns_drops_repeated_splits():
    discretizer = feature.QuantileDiscretizer(
        numBucketsArray=[6, 2], inputCols=["deck", "age"], outputCols=["a", "b"], relativeError=0
    )
    return discretizer.fit(passengers()).getSplitsArray()


@case()
def tokenizer():
    return output(feature.Tokenizer(**TEXT), small())


@case()
def regex_tokenizer_matches_gaps():
    return output(feature.RegexTokenizer(**TEXT, pattern=r"\W+", minTokenLength=2), small())


@case()
def regex_tokenizer_matches_words():
    return output(feature.RegexTokenizer(**TEXT, pattern=r"\p{L}(\p{L})+", gaps=False, toLowercase=False), small())


@case()
def stop_words_are_removed_in_any_case():
    return output(feature.StopWordsRemover(**WORDS), small().withColumn("words", F.split("text", " ")))


@case()
def english_stop_words():
    return feature.StopWordsRemover.loadDefaultStopWords("english")


@case()
def ngrams():
    return output(feature.NGram(**WORDS, n=3), small())


@case()
def hashing_counts_words():
    return output(feature.HashingTF(**WORDS, numFeatures=1000), small())


@case("", "abcde", "Émile", 7, 2**40, 1.5, True)
def hashing_index_of(term):
    return feature.HashingTF().indexOf(term)


@case()
def binary_hashing_of_numbers():
    return output(feature.HashingTF(**WORDS, binary=True), small().withColumn("words", F.array("id", "id", F.lit(9))))


@case()
def count_vectorizer_drops_rare_words():
    return output_values(feature.CountVectorizer(**WORDS, minDF=2), small())


@case()
def count_vectorizer_takes_min_tf_as_a_share():
    return output_values(feature.CountVectorizer(**WORDS, vocabSize=2, minTF=0.5, binary=True), small())


@case()
def count_vectorizer_drops_common_words():
    return sorted(feature.CountVectorizer(**WORDS, maxDF=0.5).fit(small()).vocabulary)


@case()
def idf():
    return output(feature.IDF(**VECTORS), small())


@case()
def elementwise_product():
    return output(feature.ElementwiseProduct(**VECTORS, scalingVec=[2, 0, -1]), small())


@case()
def normalizer_by_the_sum():
    return output(feature.Normalizer(**VECTORS, p=1), small())


@case()
def normalizer_by_the_maximum_takes_vectors_of_any_size():
    rows = frame([(Vectors.dense(1, -4),), (Vectors.sparse(3, {}),), (Vectors.dense(0, 2),)], ["features"])
    return output_values(feature.Normalizer(**VECTORS, p=math.inf), rows)


@case()
def polynomial_expansion():
    return output(feature.PolynomialExpansion(**VECTORS, degree=3), small())


@case()
def standard_scaler_keeps_vectors_sparse():
    return output(feature.StandardScaler(**VECTORS), small())


@case()
def standard_scaler_subtracts_the_mean():
    return output(feature.StandardScaler(**VECTORS, withMean=True), small())


@case(0, -1)
def min_max_scaler_from(lowest):
    return output(feature.MinMaxScaler(**VECTORS, min=lowest), small())


@case()
def max_abs_scaler():
    return output(feature.MaxAbsScaler(**VECTORS), small())


@case()
def robust_scaler_subtracts_the_median():
    return output(feature.RobustScaler(**VECTORS, withCentering=True), small())


@case()
def robust_scaler_with_another_range():
    return output(feature.RobustScaler(**VECTORS, lower=0.1), small())


@case()
def pca_components_up_to_their_signs():
    return abs(feature.PCA(**VECTORS, k=2).fit(few_points()).pc.toArray())


@case()
def pca_explained_variance():
    return feature.PCA(**VECTORS, k=2).fit(few_points()).explainedVariance


@case()
def pca_projects():
    return output(feature.PCA(**VECTORS, k=2), small())


@case("mean", "median", "mode")
def imputer(strategy):
    return output(feature.Imputer(**NUMBERS, strategy=strategy), small())


@case()
def imputer_keeps_a_column_of_integers():
    return output(feature.Imputer(**IDS, missingValue=1), small())


@case()
def imputer_surrogates():
    return feature.Imputer(inputCols=["x", "id"], outputCols=["a", "b"]).fit(small()).surrogateDF


@case("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc")
def string_indexer(order):
    return output(feature.StringIndexer(inputCol="s", outputCol="out", stringOrderType=order), small())


@case("keep", "skip")
def string_indexer_of_null_and_nan(handling):
    return output(feature.StringIndexer(**NUMBERS, handleInvalid=handling), small())


@fails("SparkRuntimeException", "`x` has a NULL")
def string_indexer_refuses_null():
    return output(feature.StringIndexer(**NUMBERS), small())


@case()
def string_indexer_passes_over_an_absent_column():
    model = feature.StringIndexer(inputCol="s", outputCol="out").fit(small())
    return model.transform(small().select("id")).columns


@fails("IllegalArgumentException", "`id` already exists")
def an_output_column_must_be_new():
    return output(feature.StringIndexer(inputCol="s", outputCol="id"), small())


@case()
def index_to_string_finds_the_labels_in_the_metadata():
    stages = [feature.StringIndexer(inputCol="s", outputCol="i"), feature.IndexToString(inputCol="i", outputCol="out")]
    return output(Pipeline(stages=stages), small())


@case()
def one_hot_encoder():
    return output(feature.OneHotEncoder(inputCol="label", outputCol="out"), small())


@case(True, False)
def one_hot_encoder_keeps_unseen_categories_with_drop_last(drop_last):
    model = feature.OneHotEncoder(**IDS, handleInvalid="keep", dropLast=drop_last).fit(small().limit(2))
    return output(model, small())


@fails("SparkRuntimeException", "`id` has the unseen category")
def one_hot_encoder_refuses_an_unseen_category():
    return output(feature.OneHotEncoder(**IDS).fit(small().limit(2)), small())


@case()
def assembler_carries_names_and_categories():
    stages = [
        feature.StringIndexer(inputCol="s", outputCol="i"),
        feature.OneHotEncoder(inputCol="i", outputCol="e"),
        feature.VectorAssembler(inputCols=["i", "e", "id", "features"], outputCol="out"),
    ]
    return output(Pipeline(stages=stages), small())


@case()
def assembler_keeps_null_as_nan():
    return output(feature.VectorAssembler(inputCols=["x", "id"], outputCol="out", handleInvalid="keep"), small())


@case()
def assembler_skips_null_and_nan():
    assembler = feature.VectorAssembler(inputCols=["x", "b"], outputCol="out", handleInvalid="skip")
    return output(assembler, small().withColumn("b", F.col("id") > 2))


@fails("SparkRuntimeException", "`x` has NULL or NaN")
def assembler_refuses_null():
    return output(feature.VectorAssembler(inputCols=["x"], outputCol="out"), small())


@fails("IllegalArgumentException", "`s` holds string")
def assembler_refuses_text():
    return output(feature.VectorAssembler(inputCols=["s"], outputCol="out"), small())


@case()
def vector_indexer():
    return output(feature.VectorIndexer(**VECTORS, maxCategories=3), small())


@case()
def vector_indexer_category_maps():
    return feature.VectorIndexer(**VECTORS, maxCategories=3).fit(small()).categoryMaps


@case()
def vector_indexer_keeps_unseen_values():
    return output(feature.VectorIndexer(**VECTORS, handleInvalid="keep").fit(small().limit(2)), small())


@case()
def slicer_by_index():
    return output(feature.VectorSlicer(**VECTORS, indices=[2, 0]), small())


@case()
def slicer_by_index_and_then_by_name():
    stages = [
        feature.VectorAssembler(inputCols=["id", "w", "label"], outputCol="v"),
        feature.VectorSlicer(inputCol="v", outputCol="out", indices=[2], names=["id"]),
    ]
    return output(Pipeline(stages=stages), small())


@case()
def chi_squared_selector():
    return output_values(feature.ChiSqSelector(numTopFeatures=1, outputCol="out"), small())


@case()
def variance_selector():
    return output_values(feature.VarianceThresholdSelector(varianceThreshold=1.2, outputCol="out"), small())


@case()
def sql_transformer():
    statement = "SELECT s, sum(w) AS o FROM __THIS__ GROUP BY s ORDER BY s"
    return feature.SQLTransformer(statement=statement).transform(small())


DESCRIBED = {
    "StringIndexer": {"inputCol": "s"},
    "OneHotEncoder": IDS,
    "StandardScaler": VECTORS,
    "IDF": VECTORS,
    "CountVectorizer": WORDS,
    "PCA": {**VECTORS, "k": 1},
}


@case(*DESCRIBED)
def description_of_a_feature_model(name):
    estimator = getattr(feature, name)(**DESCRIBED[name])
    return description(estimator.fit(small()))


def towns():
    rows = [(0, 1, 1.0), (0, None, 0.0), (2, None, 1.0), (2, 1, 1.0), (2, 0, None), (0, 0, float("nan")), (2, 0, 0.0)]
    return frame([(number, *row) for number, row in enumerate(rows)], ["id", "town", "street", "label"])


@case(0.0, 2.5)
def target_encoder(smoothing):
    encoder = feature.TargetEncoder(inputCols=["town", "street"], outputCols=["a", "b"], smoothing=smoothing)
    return encoder.fit(towns()).transform(towns()).select("a", "b").collect()


@case()
def target_encoder_of_amounts_with_unseen_categories():
    encoder = feature.TargetEncoder(**IDS, labelCol="w", targetType="continuous", handleInvalid="keep")
    return encoder.fit(small().where("id < 3")).transform(small()).select("out").collect()


@fails("InputError", "must be 0 or 1")
def target_encoder_of_labels_that_are_not_binary():
    feature.TargetEncoder(**IDS).fit(small())
