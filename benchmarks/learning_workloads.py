"""More of `pyspark.ml`, on seeded data that the program makes: learning_workloads.py NAME.

It prints the seconds of the fit, and a measure of the model in which lower is better.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from pyspark.ml import classification, clustering, feature
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

Timed = tuple[Callable[[], Any], Callable[[Any], float]]  # the fit, and how to measure its result
SUBJECTS, WORDS_OF_A_SUBJECT = 20, 250


def made(spark: SparkSession, rows_of: Callable[[np.random.Generator], Iterator[Any]], schema: str) -> DataFrame:
    """Each of four partitions makes its own rows."""
    rows = spark.sparkContext.parallelize(range(4), 4).flatMap(lambda seed: rows_of(np.random.default_rng(seed)))
    return spark.createDataFrame(rows, schema)


def ready(frame: DataFrame) -> DataFrame:
    frame.cache().count()
    return frame


def blobs(spark: SparkSession, count: int, centres: int, size: int, spread: float) -> DataFrame:
    def points(random: np.random.Generator) -> Iterator[Any]:
        means = np.random.default_rng(99).normal(0, spread, (centres, size))
        values = means[random.integers(0, centres, count // 4)] + random.normal(size=(count // 4, size))
        return zip(random.integers(0, 2**62, len(values)).tolist(), values.tolist())

    return ready(
        made(spark, points, "id long, values array<double>").select("id", array_to_vector("values").alias("features"))
    )


def texts(spark: SparkSession, count: int, length: int, words_of_a_subject: int = WORDS_OF_A_SUBJECT) -> DataFrame:
    """Seven in ten of a text's words are of its own subject."""

    def of_partition(random: np.random.Generator) -> Iterator[Any]:
        for subject in random.integers(0, SUBJECTS, count // 4).tolist():
            subjects = np.where(random.random(length) < 0.7, subject, random.integers(0, SUBJECTS, length))
            numbers = (words_of_a_subject * random.random(length) ** 2).astype(int)
            yield float(subject % 2), [f"{each}_{number}" for each, number in zip(subjects.tolist(), numbers.tolist())]

    return ready(made(spark, of_partition, "label double, words array<string>"))


def gaussian_mixture(spark: SparkSession) -> Timed:
    points = blobs(spark, 200_000, centres=5, size=10, spread=2)
    fit = partial(clustering.GaussianMixture(k=5, maxIter=20, tol=0, seed=1).fit, points)
    return fit, lambda model: -model.summary.logLikelihood


def lda(spark: SparkSession) -> Timed:
    documents = texts(spark, 20_000, 100)
    counts = ready(
        feature.CountVectorizer(inputCol="words", outputCol="features")
        .fit(documents)
        .transform(documents)
        .select("features")
    )
    fit = partial(clustering.LDA(k=SUBJECTS, maxIter=30, subsamplingRate=0.1, learningOffset=8, seed=1).fit, counts)
    return fit, lambda model: model.logPerplexity(counts.limit(2000))


def word2vec(spark: SparkSession) -> Timed:
    def strangers(model: Any) -> float:
        """1, plus the share of words' ten nearest that are of another subject."""
        words = [f"{subject}_{number}" for subject in range(SUBJECTS) for number in (0, 20, 200)]
        pairs = [(word, near) for word in words for near, _ in model.findSynonymsArray(word, 10)]
        return 1 + float(np.mean([word.split("_")[0] != near.split("_")[0] for word, near in pairs]))

    estimator = feature.Word2Vec(inputCol="words", outputCol="vector", numPartitions=2, seed=1)
    return partial(estimator.fit, texts(spark, 50_000, 20)), strangers


def lsh_join(spark: SparkSession) -> Timed:
    points = blobs(spark, 10_000, centres=2000, size=10, spread=100)
    hashing = feature.BucketedRandomProjectionLSH(
        inputCol="features", outputCol="hashes", bucketLength=2.0, numHashTables=3, seed=1
    )

    def pair_count() -> int:
        return hashing.fit(points).approxSimilarityJoin(points, points, 5.0).agg(F.count("distCol")).collect()[0][0]

    return pair_count, lambda count: 1 / count


def hashed_texts(spark: SparkSession) -> DataFrame:
    hashing = feature.HashingTF(inputCol="words", outputCol="features")
    return ready(hashing.transform(texts(spark, 24_000, 100, 2500)).drop("words"))


def sparse_forest_in_scikit_learn(spark: SparkSession) -> Timed:
    from scipy.sparse import csr_matrix
    from sklearn.ensemble import RandomForestClassifier

    vectors, labels = zip(*hashed_texts(spark).select("features", "label").collect())
    ends = np.cumsum([0, *(len(vector.indices) for vector in vectors)])
    values, indices = (
        np.concatenate([each.values for each in vectors]),
        np.concatenate([each.indices for each in vectors]),
    )
    matrix = csr_matrix((values, indices, ends), (len(vectors), vectors[0].size))
    forest = RandomForestClassifier(n_estimators=20, max_depth=5, n_jobs=2, random_state=1)
    return partial(forest.fit, matrix, labels), lambda model: 1 - model.score(matrix, labels)


def sparse_forest(spark: SparkSession) -> Timed:
    hashed = hashed_texts(spark)
    fit = partial(classification.RandomForestClassifier(seed=1).fit, hashed)
    return fit, lambda model: model.transform(hashed).where("label != prediction").count() / 24_000


def ten_seeds(spark: SparkSession, start: str) -> Timed:
    points = blobs(spark, 20_000, centres=10, size=20, spread=2)
    estimators = [clustering.KMeans(k=10, initMode=start, seed=seed) for seed in range(10)]
    return lambda: [each.fit(points).summary.trainingCost for each in estimators], statistics.mean


def kmeans_random_seeds(spark: SparkSession) -> Timed:
    return ten_seeds(spark, "random")


def kmeans_parallel_seeds(spark: SparkSession) -> Timed:
    return ten_seeds(spark, "k-means||")


def main(name: str) -> None:
    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 4).getOrCreate()
    workloads = [gaussian_mixture, lda, word2vec, lsh_join, kmeans_random_seeds, kmeans_parallel_seeds]
    workloads += [sparse_forest, sparse_forest_in_scikit_learn]
    fit, measure = next(each for each in workloads if each.__name__ == name)(spark)
    started = time.perf_counter()
    result = fit()
    seconds = time.perf_counter() - started
    print(json.dumps({"seconds": seconds, "loss": measure(result)}))


if __name__ == "__main__":
    main(sys.argv[1])
