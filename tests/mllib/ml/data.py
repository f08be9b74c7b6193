"""Made-up DataFrames for the tests. They are the same under real PySpark."""

from functools import cache, wraps

import numpy as np
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession


def once_per_context(function):
    """Remember the results for as long as the SparkContext lasts, so that cases can share data and models."""

    @cache
    def remembered(context, *arguments):
        return function(*arguments)

    @wraps(function)
    def call(*arguments):
        return remembered(SparkSession.builder.getOrCreate().sparkContext, *arguments)

    return call


def frame(rows, schema):
    return SparkSession.builder.getOrCreate().createDataFrame(rows, schema)


@once_per_context
def small():
    """Five rows, with a column of each kind, and NULL and NaN in `x`."""
    dense, sparse = Vectors.dense, Vectors.sparse
    rows = [
        (0, "b", "The cat  sat, the END", 1.5, dense(1, 0, 4), ["a", "b", "a"], 0.0, 1.0),
        (1, "a", " a dog's day ", None, sparse(3, {1: 2}), ["b", "c"], 1.0, 2.0),
        (2, "b", "", float("nan"), dense(3, 1, 0), [], 1.0, 0.5),
        (3, "c", "Émile and I", -2.0, sparse(3, {0: 1, 2: 7}), ["a", "d", "b", "b"], 2.0, 1.0),
        (4, "a", "to be", 1.5, dense(0, 2, 4), ["b"], 0.0, 3.0),
    ]
    return frame(rows, ["id", "s", "text", "x", "features", "words", "label", "w"])


@once_per_context
def passengers():
    """In the shape of the Titanic's list."""
    random = np.random.default_rng(0)
    rows = []
    for number in range(900):
        sex = str(random.choice(["m", "f"], p=[0.6, 0.4]))
        port = str(random.choice(["S", "C", "Q"], p=[0.7, 0.2, 0.1]))
        deck = int(random.integers(1, 4))
        age = float(random.integers(1, 70))
        fare = round(float(random.exponential(60 / deck)), 2)
        log_odds = 2.4 * (sex == "f") - 0.9 * deck - 0.03 * age + 0.5 * (port == "C") + 1.6
        survived = int(random.logistic() < log_odds)
        rows.append((survived, sex, port, deck, None if number % 9 == 0 else age, fare))
    return frame(rows, "label int, sex string, port string, deck int, age double, fare double")


@cache
def _point_rows():
    random = np.random.default_rng(1)
    rows = []
    for x in random.normal(size=(6000, 5)):
        signal = 2 * x[0] - x[1] + x[2] * x[3] + np.sin(2 * x[4])
        label = float(signal + random.logistic() / 2 > 0.5)
        kind = float(np.digitize(signal + random.normal(), [-1, 1]))
        y = float(3 * signal + 7 + 3 * random.normal())
        weight = float(random.uniform(0.2, 3))
        rows.append((Vectors.dense(x * [1, 10, 0.1, 3, 1] + [0, 5, 1, -2, 0]), label, kind, y, weight))
    return rows


@once_per_context
def _points(start, stop):
    """Five features on different scales, a `label` of two classes, a `kind` of three, a number `y` and a weight `w`."""
    return frame(_point_rows()[start:stop], ["features", "label", "kind", "y", "w"]).cache()


def few_points():
    return _points(0, 300)


def training_points():
    return _points(0, 3000)


def held_out_points():
    return _points(3000, 6000)


@cache
def _rating_rows():
    random = np.random.default_rng(2)
    users, items = random.normal(size=(150, 3)), random.normal(size=(80, 3))
    rated = np.argwhere(random.random((150, 80)) < 0.5).tolist()
    return [(user, item, float(3 + users[user] @ items[item] / 2 + random.normal() / 2)) for user, item in rated]


@once_per_context
def training_ratings():
    return frame([row for index, row in enumerate(_rating_rows()) if index % 4], "user int, item int, rating double")


@once_per_context
def held_out_ratings():
    return frame(_rating_rows()[::4], "user int, item int, rating double")


@once_per_context
def baskets():
    return frame([(list(items),) for items in ("abc", "ab", "acd", "bc", "abce", "a")], ["items"])
