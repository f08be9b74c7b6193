"""Saves every kind of model and stage, and records what each predicts."""

import json
import sys
from pathlib import Path

import numpy as np
from pyspark.ml import Pipeline, Transformer, evaluation, feature, tuning
from pyspark.ml import classification as ml_classification
from pyspark.ml import regression as ml_regression
from pyspark.ml.clustering import KMeans
from pyspark.ml.fpm import FPGrowth
from pyspark.ml.linalg import Vector, Vectors
from pyspark.ml.param import Params
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.recommendation import ALS
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.mllib import classification, clustering, fpm, recommendation, regression, tree
from pyspark.sql import Row, SparkSession

POINTS = [[0.5, 0.0, 1.0], [2.5, 1.0, 0.0], [4.0, 2.0, 3.5], [1.0, 2.0, 0.25]]


class Doubler(Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    """A user's own stage. The fixtures name this module and this class, so neither may be renamed."""

    def _transform(self, dataset):
        return dataset.withColumn(self.getOutputCol(), dataset[self.getInputCol()] * 2)


def _rows() -> list[Row]:
    random, words = np.random.default_rng(0), ["the", "spark", "lights", "a", "log", "fire"]
    rows = []
    for number in range(30):
        x, kind, z = round(random.uniform(0, 5), 2), number % 3, round(random.uniform(0, 4), 2)
        chosen = [words[index] for index in random.permutation(6)[:3]]
        row = Row(
            id=number,
            features=Vectors.dense(x, kind, z),
            label=float(x + random.normal() > z),
            kind=float(kind),
            target=2 * x - z + random.normal(),
            x=x,
            gappy=None if number % 4 == 1 else z,
            colour=["red", "red", "green", "blue", "green", "red"][number % 6],
            text=" ".join(chosen).title(),
            words=chosen,
            user=number % 4,
            item=number % 5,
            ranked=[float(kind), 3.0],
            wanted=[float(number % 2), 3.0],
        )
        rows.append(row)
    return rows


def _mllib_models(sc, rows: list[Row]) -> dict:
    def labelled(column):
        return sc.parallelize([regression.LabeledPoint(row[column], row.features.toArray()) for row in rows], 2)

    binary, three_kinds, numbers = labelled("label"), labelled("kind"), labelled("target")
    vectors = numbers.map(lambda point: point.features)
    streaming = clustering.StreamingKMeansModel([[0, 0, 1], [4, 2, 3]], [1, 2])
    scoring = classification.SVMWithSGD.train(binary, 5)
    scoring.clearThreshold()
    strict = classification.LogisticRegressionWithLBFGS.train(binary, 10, intercept=True)
    strict.setThreshold(0.9)
    return {
        "logistic": strict,
        "multinomial": classification.LogisticRegressionWithLBFGS.train(three_kinds, 10, numClasses=3),
        "svm": scoring,
        "bayes": classification.NaiveBayes.train(three_kinds),
        "linear": regression.LinearRegressionWithSGD.train(numbers, 5, 0.1, intercept=True),
        "ridge": regression.RidgeRegressionWithSGD.train(numbers, 5, 0.1),
        "lasso": regression.LassoWithSGD.train(numbers, 5, 0.1),
        "kmeans": clustering.KMeans.train(vectors, 3, seed=1),
        "streaming_kmeans": streaming.update(vectors, 0.5, "batches"),
        "tree_classifier": tree.DecisionTree.trainClassifier(binary, 2, {1: 3}, maxDepth=3),
        "tree_regressor": tree.DecisionTree.trainRegressor(numbers, {1: 3}, maxDepth=3),
        "forest_classifier": tree.RandomForest.trainClassifier(three_kinds, 3, {}, 3, seed=1),
        "forest_regressor": tree.RandomForest.trainRegressor(numbers, {}, 3, seed=1),
        "boosted_classifier": tree.GradientBoostedTrees.trainClassifier(binary, {}, numIterations=2),
        "boosted_regressor": tree.GradientBoostedTrees.trainRegressor(numbers, {}, numIterations=2),
        "als": recommendation.ALS.train(sc.parallelize([(row.user, row.item, row.x) for row in rows]), 2, 3, seed=1),
        "itemsets": fpm.FPGrowth.train(sc.parallelize([row.words for row in rows], 2), 0.2),
    }


def _feature_stages() -> list:
    vectors = {"inputCol": "features", "outputCol": "out"}
    words = {"inputCol": "words", "outputCol": "out"}
    return [
        feature.Binarizer(inputCol="x", outputCol="out", threshold=2.0),
        feature.Bucketizer(inputCol="x", outputCol="out", splits=[-float("inf"), 1, 3, float("inf")]),
        feature.ChiSqSelector(numTopFeatures=1, labelCol="kind", outputCol="out"),
        feature.CountVectorizer(**words, vocabSize=4),
        feature.ElementwiseProduct(**vectors, scalingVec=Vectors.dense(1, 2, 3)),
        feature.HashingTF(**words, numFeatures=8),
        feature.IDF(**vectors),
        feature.Imputer(inputCols=["gappy"], outputCols=["out"], strategy="median"),
        feature.IndexToString(inputCol="kind", outputCol="out", labels=["low", "middle", "high"]),
        feature.MaxAbsScaler(**vectors),
        feature.MinMaxScaler(**vectors, max=2.0),
        feature.NGram(**words),
        feature.Normalizer(**vectors, p=1.0),
        feature.OneHotEncoder(inputCol="kind", outputCol="out"),
        feature.PCA(**vectors, k=2),
        feature.PolynomialExpansion(**vectors),
        feature.QuantileDiscretizer(inputCol="x", outputCol="out", numBuckets=3),
        feature.RegexTokenizer(inputCol="text", outputCol="out", pattern="[aeiou ]+"),
        feature.RobustScaler(**vectors, withCentering=True),
        feature.SQLTransformer(statement="SELECT *, x + kind AS out FROM __THIS__"),
        feature.StandardScaler(**vectors, withMean=True),
        feature.StopWordsRemover(**words),
        feature.StringIndexer(inputCol="colour", outputCol="out"),
        feature.Tokenizer(inputCol="text", outputCol="out"),
        feature.VarianceThresholdSelector(varianceThreshold=1.0, outputCol="out"),
        feature.VectorAssembler(inputCols=["x", "features"], outputCol="out"),
        feature.VectorIndexer(**vectors, maxCategories=3),
        feature.VectorSlicer(**vectors, indices=[2, 0]),
        Doubler()._set(inputCol="x", outputCol="out"),
    ]


def _learners() -> list:
    return [
        ml_classification.DecisionTreeClassifier(maxDepth=3, seed=1),
        ml_classification.GBTClassifier(maxIter=2, maxDepth=2, seed=1),
        ml_classification.LinearSVC(maxIter=5, regParam=0.1),
        ml_classification.LogisticRegression(maxIter=5, regParam=0.1, labelCol="kind"),
        ml_classification.NaiveBayes(modelType="gaussian"),
        ml_classification.OneVsRest(classifier=ml_classification.LogisticRegression(maxIter=3), labelCol="kind"),
        ml_classification.RandomForestClassifier(numTrees=3, maxDepth=2, seed=1),
        ml_regression.DecisionTreeRegressor(maxDepth=3, labelCol="target", seed=1),
        ml_regression.GBTRegressor(maxIter=2, maxDepth=2, labelCol="target", seed=1),
        ml_regression.LinearRegression(regParam=0.1, labelCol="target"),
        ml_regression.RandomForestRegressor(numTrees=3, maxDepth=2, labelCol="target", seed=1),
        KMeans(k=3, seed=1),
        ALS(rank=2, maxIter=3, ratingCol="x", seed=1),
        FPGrowth(itemsCol="words", minSupport=0.15, minConfidence=0.4),
    ]


def _evaluators() -> list:
    return [
        evaluation.BinaryClassificationEvaluator(rawPredictionCol="x", metricName="areaUnderPR"),
        evaluation.ClusteringEvaluator(predictionCol="kind"),
        evaluation.MulticlassClassificationEvaluator(predictionCol="kind", metricName="accuracy"),
        evaluation.MultilabelClassificationEvaluator(predictionCol="ranked", labelCol="wanted"),
        evaluation.RankingEvaluator(predictionCol="ranked", labelCol="wanted"),
        evaluation.RegressionEvaluator(predictionCol="x", labelCol="target", metricName="mae"),
    ]


def _stages_of_stages() -> list:
    logistic = ml_classification.LogisticRegression(featuresCol="all", maxIter=5)
    indexer = feature.StringIndexer(inputCol="colour", outputCol="number")
    encoder = feature.OneHotEncoder(inputCol="number", outputCol="flags")
    assembler = feature.VectorAssembler(inputCols=["flags", "features"], outputCol="all")
    pipeline = Pipeline(stages=[indexer, encoder, assembler, logistic])
    search = {
        "estimator": pipeline,
        "estimatorParamMaps": tuning.ParamGridBuilder().addGrid(logistic.regParam, [10.0, 0.01]).build(),
        "evaluator": evaluation.BinaryClassificationEvaluator(),
        "seed": 1,
    }
    return [pipeline, tuning.CrossValidator(**search, numFolds=2), tuning.TrainValidationSplit(**search)]


def write(directory: Path) -> None:
    spark = SparkSession.builder.getOrCreate()
    rows = _rows()
    training = spark.createDataFrame(rows)
    spark.createDataFrame(rows[:8]).coalesce(1).write.parquet(str(directory / "rows"))
    testing = spark.read.parquet(str(directory / "rows"))

    answers = {}
    for name, model in _mllib_models(spark.sparkContext, rows).items():
        model.save(spark.sparkContext, str(directory / "mllib" / name))
        answers[f"mllib/{name}"] = {"class": _public_name(type(model)), "says": model_says(model)}

    stages = [*_feature_stages(), *_learners(), *_evaluators(), *_stages_of_stages()]
    fitted = [stage.fit(training) for stage in stages if hasattr(stage, "fit")]
    for number, stage in enumerate(stages + fitted):
        path = f"ml/{number:02}-{type(stage).__name__}"
        stage.save(str(directory / path))
        answers[path] = {"class": _public_name(type(stage)), "says": stage_says(stage, testing)}
    (directory / "answers.json").write_text(json.dumps(answers, indent=1))


def _public_name(kind: type) -> str:
    """As a program would import it, since the module that defines it may move."""
    for name in sorted(sys.modules):
        if name.startswith("pyspark.") and vars(sys.modules[name]).get(kind.__name__) is kind:
            return f"{name}:{kind.__name__}"
    return f"{kind.__module__}:{kind.__name__}"


def model_says(model):
    if isinstance(model, fpm.FPGrowthModel):
        return sorted([sorted(itemset.items), itemset.freq] for itemset in model.freqItemsets().collect())
    if isinstance(model, recommendation.MatrixFactorizationModel):
        return [model.predict(user, item) for user in range(4) for item in range(5)]
    predictions = [float(model.predict(point)) for point in POINTS]
    if isinstance(model, clustering.StreamingKMeansModel):
        return {"predictions": predictions, "weights": model.clusterWeights}
    return predictions


def stage_says(stage, rows) -> dict:
    """Its parameters, and what it makes of the rows. Those of an estimator are all that is saved of it."""
    says = _plain(stage)
    if isinstance(stage, Transformer):
        transformed = stage.transform(rows)
        added = [name for name in transformed.columns if name not in rows.columns]
        collected = sorted(transformed.collect(), key=lambda row: row.id)
        says["columns"] = {name: [_plain(row[name]) for row in collected] for name in added}
    if isinstance(stage, evaluation.Evaluator):
        says["metric"] = stage.evaluate(rows)
    for name in ("avgMetrics", "stdMetrics", "validationMetrics"):
        if hasattr(stage, name):
            says[name] = _plain(getattr(stage, name))
    return says


def _plain(value):
    """As JSON can hold it."""
    if isinstance(value, Params):
        return {"uid": value.uid, "params": _plain(value.extractParamMap())}
    if isinstance(value, dict):
        return {param.name: _plain(item) for param, item in value.items()}
    if isinstance(value, Vector):
        return value.toArray().tolist()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value
