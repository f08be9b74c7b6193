"""Real PySpark's answers to the programs in cases/. A line of answers.tsv is a case's name and its answer, as JSON.

After adding a case, have real PySpark fill in its answer. From the project's root:

    PYTHONPATH=. spark-submit --master 'local[2]' tests/mllib/ml/recording.py
"""

import json
import tempfile
from pathlib import Path

from pyspark.ml.linalg import DenseVector, Matrix, SparseVector
from pyspark.sql import DataFrame, SparkSession

from tests.mllib.ml.cases import all_cases

ANSWERS = Path(__file__).with_name("answers.tsv")


def to_plain(value):
    """As JSON can hold it. A vector shows whether it is sparse."""
    if isinstance(value, DataFrame):
        return {"columns": to_plain(value.dtypes), "rows": to_plain(value.collect())}
    if isinstance(value, SparseVector):
        return {"size": value.size, "indices": value.indices.tolist(), "values": value.values.tolist()}
    if isinstance(value, DenseVector | Matrix):
        return value.toArray().tolist()
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value


def recorded_answers():
    lines = ANSWERS.read_text(encoding="utf-8").splitlines()
    return {name: json.loads(answer) for name, answer in (line.split("\t") for line in lines)}


def _spark_s_answer(case):
    try:
        return to_plain(case.program())
    except Exception as error:
        if not case.error:
            raise
        if hasattr(error, "java_exception"):
            return {"error": error.java_exception.getClass().getSimpleName()}
        return {"error": type(error).__name__}


def _record():
    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
    spark.sparkContext.setCheckpointDir(tempfile.mkdtemp())  # or a long ALS overflows its stack
    answers = recorded_answers()
    try:
        for name, case in all_cases().items():
            if name not in answers:
                answers[name] = _spark_s_answer(case)
    finally:
        names = [name for name in all_cases() if name in answers]
        ANSWERS.write_text("".join(f"{name}\t{json.dumps(answers[name])}\n" for name in names), encoding="utf-8")


if __name__ == "__main__":
    _record()
