"""Evaluators, and tuning by them."""

from pyspark.ml.classification import DecisionTreeClassifier, NaiveBayes
from pyspark.ml.evaluation import (
    BinaryClassificationEvaluator,
    ClusteringEvaluator,
    MulticlassClassificationEvaluator,
    MultilabelClassificationEvaluator,
    RankingEvaluator,
    RegressionEvaluator,
)
from pyspark.ml.regression import LinearRegression
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder, TrainValidationSplit

from tests.mllib.ml.cases import case
from tests.mllib.ml.data import few_points, frame, once_per_context, small, training_points


@case("squaredEuclidean", "cosine")
def weighted_silhouette(distance):
    return ClusteringEvaluator(predictionCol="kind", distanceMeasure=distance, weightCol="w").evaluate(few_points())


@case()
def silhouette_with_a_cluster_of_one():
    return ClusteringEvaluator(predictionCol="label").evaluate(small())


@case("areaUnderROC", "areaUnderPR")
def weighted_binary_metric(metric):
    return BinaryClassificationEvaluator(rawPredictionCol="y", weightCol="w", metricName=metric).evaluate(few_points())


@case(within=1e-3)
def area_under_a_binned_curve():
    return BinaryClassificationEvaluator(rawPredictionCol="y", numBins=100).evaluate(training_points())


@case("rmse", "mse", "r2", "mae", "var")
def weighted_regression_metric(metric):
    evaluator = RegressionEvaluator(predictionCol="kind", weightCol="w", metricName=metric, throughOrigin=True)
    return evaluator.evaluate(few_points())


@case(
    "f1",
    "accuracy",
    "weightedPrecision",
    "weightedRecall",
    "weightedTruePositiveRate",
    "weightedFalsePositiveRate",
    "weightedFMeasure",
    "truePositiveRateByLabel",
    "falsePositiveRateByLabel",
    "precisionByLabel",
    "recallByLabel",
    "fMeasureByLabel",
    "hammingLoss",
)
def weighted_multiclass_metric(metric):
    evaluator = MulticlassClassificationEvaluator(
        labelCol="kind", predictionCol="label", weightCol="w", metricName=metric, metricLabel=1, beta=2
    )
    return evaluator.evaluate(few_points())


@case()
def weighted_log_loss():
    predictions = NaiveBayes().fit(small()).transform(small())
    return MulticlassClassificationEvaluator(metricName="logLoss", weightCol="w").evaluate(predictions)


@case("meanAveragePrecision", "meanAveragePrecisionAtK", "precisionAtK", "ndcgAtK", "recallAtK")
def ranking_metric(metric):
    rows = frame([([1.0, 5.0, 2.0], [2.0, 1.0]), ([4.0], [3.0])], ["prediction", "label"])
    return RankingEvaluator(metricName=metric, k=2).evaluate(rows)


@case(
    "subsetAccuracy",
    "accuracy",
    "hammingLoss",
    "precision",
    "recall",
    "f1Measure",
    "precisionByLabel",
    "recallByLabel",
    "f1MeasureByLabel",
    "microPrecision",
    "microRecall",
    "microF1Measure",
)
def multilabel_metric(metric):
    rows = frame([([1.0, 5.0, 2.0], [2.0, 1.0]), ([4.0], [3.0, 1.0])], ["prediction", "label"])
    return MultilabelClassificationEvaluator(metricName=metric, metricLabel=1).evaluate(rows)


@once_per_context
def cross_validated_ridge():
    ridge = LinearRegression(labelCol="y")
    grid = ParamGridBuilder().addGrid(ridge.regParam, [2.0, 0.01, 0.4]).build()
    evaluator = RegressionEvaluator(labelCol="y")
    validator = CrossValidator(estimator=ridge, estimatorParamMaps=grid, evaluator=evaluator, seed=3, parallelism=2)
    return validator.fit(few_points())


@case("avgMetrics", "stdMetrics", within=1e-3)
def cross_validation(name):
    return getattr(cross_validated_ridge(), name)


@case()
def cross_validation_picks_the_smallest_error():
    return cross_validated_ridge().bestModel.getRegParam()


@case(slow=True)
def cross_validation_picks_the_highest_f1():
    tree = DecisionTreeClassifier(labelCol="kind")
    grid = ParamGridBuilder().addGrid(tree.maxDepth, [1, 5, 20]).build()
    evaluator = MulticlassClassificationEvaluator(labelCol="kind")
    validator = CrossValidator(estimator=tree, estimatorParamMaps=grid, evaluator=evaluator, seed=3)
    return validator.fit(training_points()).bestModel.getMaxDepth()


@case(within=1e-6)
def train_validation_split():
    line = LinearRegression(labelCol="y")
    grid = ParamGridBuilder().addGrid(line.fitIntercept, [True, False]).build()
    evaluator = RegressionEvaluator(labelCol="y", metricName="r2")
    split = TrainValidationSplit(estimator=line, estimatorParamMaps=grid, evaluator=evaluator, seed=3)
    return split.fit(few_points().select("y", "features")).validationMetrics
