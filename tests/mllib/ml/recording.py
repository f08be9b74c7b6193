"""The names that the one-line programs in answers.tsv use. A line is a tolerance, a program and its answer.

After adding a line, have real PySpark fill in its answer: spark-submit --master 'local[2]' recording.py
"""

import importlib
import json
import tempfile
from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).with_name("answers.tsv")
MODULES = ["linalg", "classification", "clustering", "evaluation", "feature", "fpm", "functions", "recommendation"]
MODULES += ["regression", "stat", "tuning"]


def passengers(count=900):
    """Made up, in the shape of the Titanic's list."""
    draw = np.random.default_rng(0)
    for number in range(count):
        sex, port = str(draw.choice(["m", "f"], p=[0.6, 0.4])), str(draw.choice(["S", "C", "Q"], p=[0.7, 0.2, 0.1]))
        deck, age = int(draw.integers(1, 4)), float(draw.integers(1, 70))
        fare = round(float(draw.exponential(60 / deck)), 2)
        odds = 2.4 * (sex == "f") - 0.9 * deck - 0.03 * age + 0.5 * (port == "C") + 1.6
        yield int(draw.logistic() < odds), sex, port, deck, None if number % 9 == 0 else age, fare


def points(dense, count):
    """Five features on different scales, with a label of two classes, one of three, a number and a weight."""
    draw = np.random.default_rng(1)
    for x in draw.normal(size=(count, 5)):
        bent = 2 * x[0] - x[1] + x[2] * x[3] + np.sin(2 * x[4])
        labels = float(bent + draw.logistic() / 2 > 0.5), float(np.digitize(bent + draw.normal(), [-1, 1]))
        vector = dense(x * [1, 10, 0.1, 3, 1] + [0, 5, 1, -2, 0])
        yield vector, *labels, float(3 * bent + 7 + 3 * draw.normal()), float(draw.uniform(0.2, 3))


def ratings():
    draw = np.random.default_rng(2)
    users, items = draw.normal(size=(150, 3)), draw.normal(size=(80, 3))
    for user, item in np.argwhere(draw.random((150, 80)) < 0.5).tolist():
        yield user, item, float(3 + users[user] @ items[item] / 2 + draw.normal() / 2)


def names(spark):
    known = {}
    for name in ["pyspark.ml", *(f"pyspark.ml.{module}" for module in MODULES)]:
        known |= {key: it for key, it in vars(importlib.import_module(name)).items() if not key.startswith("_")}
    dense, sparse, frame = known["Vectors"].dense, known["Vectors"].sparse, spark.createDataFrame
    rows, columns, stars = list(points(dense, 6000)), ["features", "label", "kind", "y", "w"], list(ratings())
    small = [
        (0, "b", "The cat  sat, the END", 1.5, dense(1, 0, 4), ["a", "b", "a"], 0.0, 1.0),
        (1, "a", " a dog's day ", None, sparse(3, {1: 2}), ["b", "c"], 1.0, 2.0),
        (2, "b", "", float("nan"), dense(3, 1, 0), [], 1.0, 0.5),
        (3, "c", "Émile and I", -2.0, sparse(3, {0: 1, 2: 7}), ["a", "d", "b", "b"], 2.0, 1.0),
        (4, "a", "to be", 1.5, dense(0, 2, 4), ["b"], 0.0, 3.0),
    ]
    baskets = [(list(items),) for items in ("abc", "ab", "acd", "bc", "abce", "a")]

    def out(stage, data=None, column="o"):
        """A stage's column and what is recorded about it. An estimator is fitted first."""
        data = known["df"] if data is None else data
        result = (stage.fit(data) if hasattr(stage, "fit") else stage).transform(data)
        field = result.schema[column]
        return [row[0] for row in result.select(column).collect()], field.dataType.simpleString(), field.metadata

    def titanic(last):
        words, numbers = ["sex", "port", "deck"], ["filled", "fare"]
        indices, flags = [f"{word}_index" for word in words], [f"{word}_flags" for word in words]
        stages = [
            known["StringIndexer"](inputCols=words, outputCols=indices),
            known["OneHotEncoder"](inputCols=indices, outputCols=flags),
            known["Imputer"](inputCol="age", outputCol="filled"),
            known["VectorAssembler"](inputCols=flags + numbers, outputCol="features"),
        ]
        return known["Pipeline"](stages=[*stages, last]).fit(known["ship"])

    known |= {
        "spark": spark,
        "F": importlib.import_module("pyspark.sql.functions"),
        "df": frame(small, ["id", "s", "text", "x", "features", "words", "label", "w"]),
        "ship": frame(list(passengers()), "label int, sex string, port string, deck int, age double, fare double"),
        "few": frame(rows[:300], columns).cache(),
        "train": frame(rows[:3000], columns).cache(),
        "test": frame(rows[3000:], columns).cache(),
        "rated": frame([it for at, it in enumerate(stars) if at % 4], "user int, item int, rating double"),
        "unseen": frame(stars[::4], "user int, item int, rating double"),
        "baskets": frame(baskets, ["items"]),
        "out": out,
        "titanic": titanic,
        "get": lambda thing, wanted: [getattr(thing, name) for name in wanted.split()],
        "text": lambda model: str(getattr(model, "toDebugString", model)).replace(model.uid, "UID"),
    }
    return known


def plain(value):
    """As JSON. A vector shows whether it is sparse."""
    if hasattr(value, "collect"):
        return [value.dtypes, plain(value.collect())]
    if hasattr(value, "indices") and hasattr(value, "toArray"):
        return {"size": value.size, "indices": plain(value.indices), "values": plain(value.values)}
    if hasattr(value, "toArray") or hasattr(value, "tolist"):
        return (value.toArray() if hasattr(value, "toArray") else value).tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def answer(code, known, errors):
    try:
        return json.loads(json.dumps(plain(eval(code, dict(known)))))
    except errors:
        return "error"


def cases():
    return [[*line.split("\t"), ""][:3] for line in ANSWERS.read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    known = names(SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate())
    known["spark"].sparkContext.setCheckpointDir(tempfile.mkdtemp())  # or a long ALS overflows its stack
    lines = [
        f"{tolerance}\t{code}\t{recorded or json.dumps(answer(code, known, Exception), separators=',:')}\n"
        for tolerance, code, recorded in cases()
    ]
    ANSWERS.write_text("".join(lines), encoding="utf-8")
