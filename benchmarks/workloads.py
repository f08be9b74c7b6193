"""Time one plain PySpark workload: python workloads.py NAME DATA_DIR. It runs on either engine.

Prints one JSON line. The clock starts once the context is up and has run one trivial job.
"""

import json
import statistics
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from itertools import islice
from operator import add
from typing import Any

from pyspark import SparkContext

PARTITIONS = 4
PAIRS = 2_000_000
Measurement = dict[str, Any]
Workload = Callable[..., Measurement]
WORKLOADS: dict[str, Workload] = {}


def workload(function: Workload) -> Workload:
    WORKLOADS[function.__name__] = function
    return function


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def digest(rows: Iterable[Any]) -> int:
    """An order-independent checksum of rows of ints and strings."""
    return zlib.crc32(json.dumps(sorted(map(list, rows))).encode())


def once(action: Callable[[], Any], checksum: Callable[[Any], Any] = lambda result: result) -> Measurement:
    seconds, result = timed(action)
    return {"seconds": seconds, "checksum": checksum(result)}


def median_of(
    runs: int, action: Callable[[], Any], checksum: Callable[[Any], Any] = lambda result: result
) -> Measurement:
    samples = [once(action, checksum) for _ in range(runs)]
    return {**samples[-1], "seconds": statistics.median(s["seconds"] for s in samples)}


def magnitude(*vectors: Iterable[float]) -> float:
    return round(float(sum(abs(x) for vector in vectors for x in vector)), 3)


def pairs(sc: SparkContext, keys: int, count: int = PAIRS) -> Any:
    """2M (key, index) pairs made on the executors, scattered evenly over `keys` keys."""
    return sc.range(count, numSlices=PARTITIONS).map(lambda i: (i * 2_654_435_761 % keys, i))


@workload
def tiny_job(sc: SparkContext, data: str) -> Measurement:
    return median_of(30, lambda: sc.parallelize(range(100), 2).count())


@workload
def tiny_shuffle(sc: SparkContext, data: str) -> Measurement:
    def job() -> Any:
        return sc.parallelize(range(100), 2).map(lambda i: (i % 10, i)).reduceByKey(add, 2).collect()

    return median_of(20, job, digest)


@workload
def many_tasks(sc: SparkContext, data: str) -> Measurement:
    return once(lambda: sc.parallelize(range(1_000), 1_000).sum())


@workload
def wordcount(sc: SparkContext, data: str, file: str = "corpus.txt", copies: int = 1) -> Measurement:
    def job() -> Any:
        words = sc.textFile(f"{data}/{file}", PARTITIONS).flatMap(str.split)
        return words.map(lambda word: (word, 1)).reduceByKey(add, PARTITIONS).collect()

    return once(job, lambda counts: digest((word, count / copies) for word, count in counts))


@workload
def sort(sc: SparkContext, data: str, count: int = PAIRS) -> Measurement:
    def job() -> Any:
        ordered = pairs(sc, 2**32, count).sortByKey(numPartitions=PARTITIONS)
        return ordered.mapPartitions(lambda rows: [[key for key, _ in rows]]).map(summary).collect()

    def summary(keys: list[int]) -> tuple[list[int], int, bool]:
        return keys[:1] + keys[-1:], sum(keys), keys == sorted(keys)

    def checksum(parts: list[Any]) -> int:
        ends = [key for part in parts for key in part[0]]
        assert ends == sorted(ends) and all(part[2] for part in parts), "not sorted"
        return sum(part[1] for part in parts)

    return once(job, checksum)


@workload
def join(sc: SparkContext, data: str) -> Measurement:
    def job() -> Any:
        small = sc.range(200_000, numSlices=PARTITIONS).map(lambda key: (key, key % 97))
        return pairs(sc, 200_000).join(small, PARTITIONS).values().map(lambda v: v[0] * v[1]).sum()

    return once(job)


@workload
def group(sc: SparkContext, data: str) -> Measurement:
    def job() -> Any:
        groups = pairs(sc, 100_000).groupByKey(PARTITIONS)
        return groups.map(lambda item: item[0] * len(item[1]) + max(item[1])).sum()

    return once(job)


@workload
def pagerank_rdd(sc: SparkContext, data: str) -> Measurement:
    def shares(joined: tuple[list[int], float]) -> list[tuple[int, float]]:
        targets, rank = joined
        share = rank / len(targets)
        return [(target, share) for target in targets]

    def job() -> Any:
        edges = sc.textFile(f"{data}/edges_200k.txt", PARTITIONS).map(lambda line: tuple(map(int, line.split())))
        links = edges.groupByKey(PARTITIONS).mapValues(list).persist()
        ranks = links.mapValues(lambda _: 1.0)
        for _ in range(10):
            received = links.join(ranks, PARTITIONS).values().flatMap(shares).reduceByKey(add, PARTITIONS)
            ranks = received.mapValues(lambda total: 0.15 + 0.85 * total)
        return ranks.values().collect()

    return once(job, magnitude)


def numbers(line: str) -> list[float]:
    return [float(cell) for cell in line.split(",")]


def load_and_fit(records: Any, fit: Callable[[Any], Any], checksum: Callable[[Any], Any]) -> Measurement:
    load, _ = timed(records.cache().count)
    fitted = once(lambda: fit(records), checksum)
    return fitted | {"seconds": load + fitted["seconds"], "load": load}


@workload
def kmeans_mllib(sc: SparkContext, data: str) -> Measurement:
    from pyspark.mllib.clustering import KMeans, KMeansModel
    from pyspark.mllib.linalg import Vectors

    with open(path := f"{data}/points.csv") as lines:
        start = KMeansModel(list(map(numbers, islice(lines, 10))))
    return load_and_fit(
        sc.textFile(path, PARTITIONS).map(lambda line: Vectors.dense(numbers(line))),
        lambda points: KMeans.train(points, 10, maxIterations=20, epsilon=0.0, initialModel=start),
        lambda model: magnitude(*model.clusterCenters),
    )


@workload
def logreg_mllib(sc: SparkContext, data: str) -> Measurement:
    from pyspark.mllib.classification import LogisticRegressionWithLBFGS
    from pyspark.mllib.regression import LabeledPoint

    def labelled(line: str) -> Any:
        label, *features = numbers(line)
        return LabeledPoint(label, features)

    return load_and_fit(
        sc.textFile(f"{data}/labelled.csv", PARTITIONS).map(labelled),
        lambda points: LogisticRegressionWithLBFGS.train(points, 100, regParam=0.0, intercept=True),
        lambda model: magnitude(model.weights.toArray(), [model.intercept]),
    )


def feature_frame(sc: SparkContext, path: str, *leading: str) -> Any:
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    spark, names = SparkSession(sc), [f"x{number}" for number in range(20)]
    spark.range(2).count()  # so that the clock does not count the start of the SQL engine
    rows = spark.read.csv(path, schema=", ".join(f"{name} double" for name in [*leading, *names]))
    return VectorAssembler(inputCols=names, outputCol="features").transform(rows).select(*leading, "features")


@workload
def kmeans_ml(sc: SparkContext, data: str) -> Measurement:
    """Each engine draws its own first centres, so this gives the cost that it reached."""
    from pyspark.ml.clustering import KMeans

    estimator = KMeans(k=10, maxIter=20, tol=0.0, initMode="random", seed=1)
    return load_and_fit(
        feature_frame(sc, f"{data}/points.csv"),
        estimator.fit,
        lambda model: [model.summary.trainingCost, model.summary.numIter],
    )


@workload
def logreg_ml(sc: SparkContext, data: str) -> Measurement:
    from pyspark.ml.classification import LogisticRegression

    return load_and_fit(
        feature_frame(sc, f"{data}/labelled.csv", "label"),
        LogisticRegression(maxIter=100, regParam=0.0).fit,
        lambda model: magnitude(model.coefficients.toArray(), [model.intercept]),
    )


@workload
def df_small(sc: SparkContext, data: str) -> Measurement:
    from pyspark.sql import SparkSession

    frame = SparkSession(sc).createDataFrame([(i % 10, i) for i in range(1_000)], "key int, value int")
    return median_of(20, lambda: frame.groupBy("key").count().collect(), digest)


@workload
def df_agg(sc: SparkContext, data: str) -> Measurement:
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as F

    spark = SparkSession(sc)

    def job() -> list[Any]:
        sales = spark.read.csv(f"{data}/sales.csv", "id long, store int, quantity int, cents int", header=True)
        stores = sales.filter(F.col("quantity") > 3).groupBy("store")
        return stores.agg(F.count("*"), F.sum(F.col("quantity") * F.col("cents")), F.max("cents")).collect()

    return once(job, digest)


@workload
def wordcount_x10(sc: SparkContext, data: str) -> Measurement:
    return wordcount(sc, data, "corpus_x10.txt", copies=10)


@workload
def sort_x10(sc: SparkContext, data: str) -> Measurement:
    return sort(sc, data, 10 * PAIRS)


def main(name: str, data: str) -> None:
    run = WORKLOADS[name]
    sc = SparkContext(appName=name)
    try:
        sc.setLogLevel("ERROR")
        sc.parallelize(range(2), 2).count()
        print(json.dumps({"name": name, **run(sc, data)}))
    finally:
        sc.stop()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in WORKLOADS:
        sys.exit(f"usage: workloads.py {{{','.join(WORKLOADS)}}} DATA_DIR")
    main(*sys.argv[1:])
