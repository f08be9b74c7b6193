"""Saving, users' own stages, tuning in parallel, and what is refused."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark import keyword_only
from pyspark.ml import (
    Estimator,
    Pipeline,
    PipelineModel,
    Transformer,
    UnaryTransformer,
    classification,
    clustering,
    feature,
    regression,
)
from pyspark.ml.classification import (
    LinearSVC,
    LinearSVCSummary,
    LogisticRegression,
    LogisticRegressionModel,
    NaiveBayes,
    OneVsRest,
    RandomForestClassifier,
)
from pyspark.ml.clustering import KMeans
from pyspark.ml.evaluation import BinaryClassificationEvaluator, RegressionEvaluator
from pyspark.ml.feature import Bucketizer, StringIndexer, VectorAssembler
from pyspark.ml.fpm import FPGrowth
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.recommendation import ALS
from pyspark.ml.regression import GBTRegressor, LinearRegression
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder, TrainValidationSplit
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, StructField

from engine.core.errors import InputError
from engine.sql.values.conversion import to_column, to_values
from mllib.ml.vector_arrays import VectorBatch
from tests.mllib.ml.cases import output_values
from tests.mllib.ml.data import baskets, few_points, held_out_ratings, small


class Shift(Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "what to add", typeConverter=TypeConverters.toFloat)

    @keyword_only
    def __init__(self, inputCol=None, outputCol=None, by=None):
        super().__init__()
        self._setDefault(by=1)._set(**self._input_kwargs)

    def _transform(self, dataset):
        return dataset.withColumn(self.getOutputCol(), F.col(self.getInputCol()) + self.getOrDefault(self.by))


def pipeline(*stages):
    return Pipeline(stages=list(stages))


ESTIMATORS = {
    "words": pipeline(feature.CountVectorizer(inputCol="words", outputCol="c"), feature.IDF(inputCol="c")),
    "categories": pipeline(StringIndexer(inputCol="s", outputCol="i"), feature.OneHotEncoder(inputCol="i")),
    "numbers": pipeline(
        feature.QuantileDiscretizer(inputCol="w"), feature.Imputer(inputCol="x"), feature.ChiSqSelector()
    ),
    "a vector as a parameter": pipeline(feature.ElementwiseProduct(inputCol="features", scalingVec=[1, 1e-9, 3])),
    "vectors": pipeline(feature.VectorIndexer(inputCol="features"), feature.PCA(k=1, inputCol="features")),
    "bayes": NaiveBayes(modelType="gaussian"),
    "forest": RandomForestClassifier(numTrees=3, leafCol="leaf"),
    "boosted trees": GBTRegressor(maxIter=2),
    "one against the rest": OneVsRest(classifier=LinearSVC(maxIter=3), parallelism=2),
    "k-means": KMeans(distanceMeasure="cosine"),
    "als": ALS(maxIter=1, rank=2),
    "itemsets": FPGrowth(minConfidence=0.6),
    "mixture": clustering.GaussianMixture(maxIter=2),
    "bisecting": clustering.BisectingKMeans(k=2),
    "topics": clustering.LDA(k=2, maxIter=2, optimizer="em"),
    "network": classification.MultilayerPerceptronClassifier(layers=[3, 2, 3], maxIter=2),
    "machine": regression.FMRegressor(maxIter=2),
    "generalised": regression.GeneralizedLinearRegression(family="poisson", regParam=1.0, offsetCol="w"),
    "isotonic": regression.IsotonicRegression(),
    "formula": feature.RFormula(formula="s ~ w * id", featuresCol="made", labelCol="indexed"),
    "word vectors": feature.Word2Vec(inputCol="words", minCount=1, vectorSize=2),
    "hashes": feature.BucketedRandomProjectionLSH(inputCol="features", bucketLength=2.0),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_and_its_model_load_as_they_were_saved(spark, tmp_path, name):
    estimator = ESTIMATORS[name]
    make_rows = {"als": held_out_ratings, "itemsets": baskets}.get(name, small)
    rows = make_rows().limit(20)
    estimator.save(tmp_path / "estimator")
    model = type(estimator).load(tmp_path / "estimator").fit(rows)
    model.save(tmp_path / "model")
    loaded = type(model).load(tmp_path / "model")
    loaded.write().overwrite().save(tmp_path / "model")
    assert repr(loaded.transform(rows).collect()) == repr(estimator.fit(rows).transform(rows).collect())
    assert (repr(loaded), loaded.transform(rows).schema) == (repr(model), model.transform(rows).schema)


def test_a_user_s_own_stage_is_tuned_and_saved_within_a_pipeline(spark, tmp_path):
    shift = Shift(inputCol="kind", outputCol="shifted")
    stages = [
        shift,
        VectorAssembler(inputCols=["shifted"], outputCol="v"),
        LinearRegression(featuresCol="v", labelCol="kind", fitIntercept=False),
    ]
    grid = ParamGridBuilder().addGrid(shift.by, [5, 0, -2]).build()
    validator = CrossValidator(
        estimator=Pipeline(stages=stages), estimatorParamMaps=grid, evaluator=RegressionEvaluator(labelCol="kind")
    )
    validator.save(tmp_path / "validator")
    CrossValidator.load(tmp_path / "validator").fit(few_points()).save(tmp_path / "model")
    model = CrossValidatorModel.load(tmp_path / "model")
    assert model.avgMetrics[1] == pytest.approx(0, abs=1e-9) and min(model.avgMetrics[::2]) > 0.5
    assert model.bestModel.stages[0].getOrDefault("by") == 0 and shift.getOrDefault("by") == 1


def test_a_unary_transformer_runs_a_function_of_one_column(spark):
    class Halve(UnaryTransformer):
        def createTransformFunc(self):
            return lambda value: value / 2

        def outputDataType(self):
            return DoubleType()

        def validateInputType(self, inputType):
            assert inputType == DoubleType()

    assert output_values(Halve().setInputCol("w").setOutputCol("out"), small()) == [0.5, 1, 0.25, 0.5, 1.5]


def test_a_failed_save_leaves_what_was_there(spark, tmp_path):
    path = tmp_path / "model"
    PipelineModel([Shift(inputCol="w", outputCol="out", by=2)]).save(path)
    with pytest.raises(FileExistsError, match="overwrite"):
        PipelineModel([]).save(path)
    with pytest.raises(InputError, match="DefaultParamsWritable"):
        PipelineModel([Transformer()]).write().overwrite().save(path)
    assert output_values(PipelineModel.load(path), small())[0] == 3 and list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="holds a PipelineModel, not a LogisticRegressionModel"):
        LogisticRegressionModel.load(path)


def test_candidates_are_fitted_at_the_same_time(spark):
    meeting = threading.Barrier(2, timeout=20)

    class Meeting(Estimator):
        def _fit(self, dataset):
            if dataset is not few_points():
                meeting.wait()
            return LogisticRegression(maxIter=2).fit(dataset)

    split = TrainValidationSplit(
        estimator=Meeting(), estimatorParamMaps=[{}, {}], evaluator=BinaryClassificationEvaluator()
    )
    model = split.setParallelism(2).setCollectSubModels(True).fit(few_points())
    assert len(model.subModels) == 2 and model.validationMetrics[0] == model.validationMetrics[1] > 0.8


def test_a_weight_of_two_is_the_same_as_a_row_twice(spark):
    rows = few_points().withColumn("w", F.col("kind") + 1)
    repeated = rows.withColumn("copy", F.explode(F.sequence(F.lit(0), F.col("kind").cast("int"))))
    for estimator, result in [
        (LinearRegression(labelCol="y"), "coefficients"),
        (GBTRegressor(labelCol="y", maxIter=2, maxDepth=2, maxBins=400), "featureImportances"),
    ]:
        weighted = getattr(estimator.fit(rows, {estimator.weightCol: "w"}), result)
        assert weighted.toArray() == pytest.approx(getattr(estimator.fit(repeated), result).toArray())


def test_a_model_predicts_within_a_task_and_keeps_the_settings_that_it_had(spark):
    model, rows = RandomForestClassifier(numTrees=3).fit(few_points()), few_points().limit(20)
    before = model.transform(rows)
    expected = rows.rdd.map(lambda row: model.predict(row.features)).collect()
    model.setThresholds([1e-9, 1])
    assert (
        [row.prediction for row in before.collect()]
        == expected
        != [row.prediction for row in model.transform(rows).collect()]
    )


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda df: LogisticRegression(maxiter=3), TypeError, "maxIter"),
        (lambda df: LogisticRegression(regParam=-1), InputError, "regParam must be at least 0"),
        (lambda df: LogisticRegression(maxIter="ten"), TypeError, "maxIter.*whole number"),
        (lambda df: LogisticRegression().fit(df.rdd), TypeError, "takes a DataFrame"),
        (lambda df: LogisticRegression(labelCol="s").fit(df), InputError, "`s` holds string.*StringIndexer"),
        (lambda df: LogisticRegression(labelCol="x").fit(df.limit(2)), InputError, "label is NULL"),
        (lambda df: LogisticRegression(featuresCol="w").fit(df), InputError, "VectorAssembler"),
        (lambda df: LogisticRegression(weightCol="x").fit(df), InputError, "A weight is"),
        (lambda df: LogisticRegression().fit(df.limit(0)), InputError, "no points"),
        (lambda df: LogisticRegression(lowerBoundsOnIntercepts=[0] * 9).fit(df), InputError, "lowerBounds"),
        (lambda df: LinearRegression(loss="huber", solver="normal").fit(df), InputError, "huber"),
        (lambda df: GBTRegressor(validationIndicatorCol="x").fit(df), InputError, "must hold booleans"),
        (
            lambda df: LinearRegression().fit(df).transform(df.withColumn("features", F.array("w"))).collect(),
            InputError,
            "1 values, where 3",
        ),
        (
            lambda df: StringIndexer(inputCol="s").fit(df.limit(2)).transform(df).collect(),
            InputError,
            "unseen label 'c'",
        ),
        (lambda df: Bucketizer(splits=[1, 0, 2]), InputError, "rising"),
        (lambda df: LinearSVCSummary(), NotImplementedError, "LinearSVCSummary is not supported"),
    ],
)
def test_a_mistake_is_named(spark, attempt, error, words):
    with pytest.raises(error, match=words):
        attempt(small())


@given(
    st.lists(st.tuples(st.booleans(), st.lists(st.sampled_from([0.0, 1.5, -2.0]), min_size=3, max_size=3)), min_size=2)
)
def test_vectors_keep_their_form_on_the_way_to_arrays_and_back(rows):
    vectors = [
        Vectors.sparse(3, {at: x for at, x in enumerate(row) if x}) if is_sparse else Vectors.dense(row)
        for is_sparse, row in rows
    ]
    batch = VectorBatch.from_arrow(to_column(vectors, StructField("v", VectorUDT()))[1:])
    assert repr(to_values(batch.to_arrow(), VectorUDT())) == repr(vectors[1:])
    assert np.array_equal(VectorBatch.all_dense(batch.features).features.T, [row for _, row in rows[1:]])
