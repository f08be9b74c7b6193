"""Writes a pickle file of the classes that programs keep in RDDs. A pickle names the module that defined each."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from pyspark import SparkContext
from pyspark.ml import linalg as ml_linalg
from pyspark.mllib import linalg as mllib_linalg
from pyspark.mllib.fpm import FPGrowth
from pyspark.mllib.linalg.distributed import IndexedRow, MatrixEntry
from pyspark.mllib.recommendation import Rating
from pyspark.mllib.regression import LabeledPoint
from pyspark.sql import Row, SparkSession


def records() -> dict:
    """By name. Add to them, but change none, since earlier releases' files are compared with them."""
    made = {
        "row": Row(town="Ayr", sales=3, day=date(2024, 2, 29), price=Decimal("2.50"), missing=None),
        "nested row": Row(place=Row(x=1.5, y=-2.0), tags=["a", "b"], seen={"first": datetime(2024, 1, 2, 3, 4)}),
        "maker of rows": Row("town", "sales"),
        "row of a DataFrame": SparkSession.builder.getOrCreate().sql("SELECT 1 id, struct('a' letter) part").first(),
        "row with a vector": Row(label=1.0, features=ml_linalg.Vectors.sparse(3, {1: 2.0})),
        "dense point": LabeledPoint(1.0, [0.5, 2.0]),
        "sparse point": LabeledPoint(0.0, mllib_linalg.Vectors.sparse(4, {2: 7.0})),
        "rating": Rating(1, 2, 4.5),
        "itemset": FPGrowth.FreqItemset(["a", "b"], 3),
        "indexed row": IndexedRow(4, [1.0, 2.0]),
        "matrix entry": MatrixEntry(1, 2, 0.5),
    }
    for library, linalg in {"ml": ml_linalg, "mllib": mllib_linalg}.items():
        made[f"{library} dense vector"] = linalg.Vectors.dense(1.0, -2.5, 0.0)
        made[f"{library} sparse vector"] = linalg.Vectors.sparse(5, [0, 3], [1.5, 4.0])
        made[f"{library} dense matrix"] = linalg.Matrices.dense(2, 3, [1, 2, 3, 4, 5, 6])
        made[f"{library} transposed matrix"] = linalg.DenseMatrix(2, 3, [1, 2, 3, 4, 5, 6], True)
        made[f"{library} sparse matrix"] = linalg.Matrices.sparse(3, 2, [0, 1, 3], [0, 1, 2], [9, 6, 8])
    return made


def write(directory: Path) -> None:
    named = list(records().items())
    SparkContext.getOrCreate().parallelize(named, 2).saveAsPickleFile(str(directory / "records"))
    (directory / "names.txt").write_text("".join(f"{name}\n" for name, _ in named))
