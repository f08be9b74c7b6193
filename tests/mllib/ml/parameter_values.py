"""Values to try on every parameter of every stage, and the record of which of them real PySpark 4.3.0 accepts.

To record them again: spark-submit --master 'local[2]' parameter_values.py
"""

import importlib
import json
import math
from collections import defaultdict
from functools import cache
from pathlib import Path

RECORD = Path(__file__).with_suffix(".tsv")  # a line is a parameter, the stages that have it, and the accepted values
MODULES = ["classification", "clustering", "evaluation", "feature", "fpm", "recommendation", "regression"]

INTEGERS = [-2, -1, 0, 1, 2, 30, 1000]
NUMBERS = [-1.0, 0.0, 0.25, 0.5, 1.0, 1.5, math.inf, math.nan]
WORDS = """
    nonsense auto row block normal l-bfgs k-means|| random euclidean cosine squaredEuclidean binomial multinomial
    bernoulli complement gaussian squaredError huber logistic squared absolute gini entropy variance all onethird sqrt
    log2 0 1 7 0.5 1.0 1.5 1e-1 error skip keep nan drop mean median mode frequencyDesc frequencyAsc alphabetDesc
    alphabetAsc numTopFeatures percentile fpr fdr fwe NONE DISK_ONLY DISK_ONLY_2 DISK_ONLY_3 MEMORY_ONLY MEMORY_ONLY_2
    MEMORY_ONLY_SER MEMORY_ONLY_SER_2 MEMORY_AND_DISK MEMORY_AND_DISK_2 MEMORY_AND_DISK_SER MEMORY_AND_DISK_SER_2
    MEMORY_AND_DISK_DESER OFF_HEAP areaUnderROC areaUnderPR rmse mse r2 mae var f1 accuracy logLoss hammingLoss
    weightedPrecision weightedRecall weightedTruePositiveRate weightedFalsePositiveRate weightedFMeasure
    precisionByLabel recallByLabel truePositiveRateByLabel falsePositiveRateByLabel fMeasureByLabel f1Measure precision
    recall subsetAccuracy f1MeasureByLabel microPrecision microRecall microF1Measure meanAveragePrecision
    meanAveragePrecisionAtK precisionAtK ndcgAtK recallAtK silhouette
""".split()  # noqa: SIM905
LOCALES = ["en", "en_US", "de_CH", "fil", "nonsense"]
BY_CONVERTER = {
    "toInt": INTEGERS,
    "toFloat": NUMBERS,
    "toString": WORDS,
    "toListInt": [[2, 3], [2, 2], [0, 1], [-1, 2]],
    "toListFloat": [[0.5, 0.5], [0.0, 1.0], [0.0, 0.0], [-1.0, 2.0], [1.0, 2.0, 3.0], [1.0, 1.0, 2.0]],
    "toListListFloat": [[[1.0, 2.0, 3.0]], [[1.0, 2.0, 3.0], [1.0, 2.0]]],
    "toListString": [["a", "b"], ["a", "a"], ["a", ""]],
}
FREE_TEXT = {"pattern", "statement"}  # besides the names of columns


def candidates(name, converter):
    if name.endswith(("Col", "Cols")) or name in FREE_TEXT:
        return []
    return LOCALES if name == "locale" else BY_CONVERTER.get(converter, [])


def recorded():
    """Each stage's name, a parameter's name, the name of its converter, and its accepted values as JSON."""
    for line in RECORD.read_text().splitlines():
        name, converter, stages, accepted = line.split("\t")
        for stage in stages.split():
            yield stage, name, converter, accepted


@cache
def _java_check(stage, name):
    return stage._java_obj.getParam(name).isValid().apply


def _spark_accepts(stage, param, value):
    """It is the JVM that checks a value, and Python does not send it there until `fit`."""
    if isinstance(value, str):  # there are many, and an exception is slow
        return _java_check(stage, param.name)(value)
    try:
        stage._make_java_param_pair(param, value)
    except Exception:
        return False
    return True


def _record():
    from pyspark.sql import SparkSession

    SparkSession.builder.getOrCreate()
    released = Path(__file__).parents[2] / "release/sets/74590bb/classes.txt"
    ours = {line.partition(":")[2] for line in released.read_text().split()}
    lines = defaultdict(list)
    for module in MODULES:
        for class_name, stage_class in sorted(vars(importlib.import_module(f"pyspark.ml.{module}")).items()):
            is_stage = class_name in ours and hasattr(stage_class, "_make_java_param_pair")
            if not is_stage or class_name.endswith("Model"):
                continue
            stage = stage_class()
            for param in stage.params:
                converter = param.typeConverter.__name__
                if values := candidates(param.name, converter):
                    accepted = [value for value in values if _spark_accepts(stage, param, value)]
                    lines[param.name, converter, json.dumps(accepted)].append(class_name)
    RECORD.write_text(
        "".join(
            f"{name}\t{converter}\t{' '.join(stages)}\t{accepted}\n"
            for (name, converter, accepted), stages in sorted(lines.items())
        )
    )


if __name__ == "__main__":
    _record()
