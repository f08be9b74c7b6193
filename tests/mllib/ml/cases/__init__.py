"""Small PySpark programs, each of one behaviour. answers.tsv has what real PySpark 4.3.0 gave for each."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pyspark.ml import Pipeline, feature

MODULES = [
    "features",
    "statistics",
    "linear_models",
    "trees",
    "other_models",
    "statistical_models",
    "derived_features",
    "constrained_fits",
    "evaluators",
]


class Case(NamedTuple):
    program: Callable[[], object]
    margin: dict[str, float]  # for pytest.approx
    is_slow: bool = False
    error: tuple[str, str] | None = None  # the name of our error's class, and a pattern for its message


_cases: dict[str, Case] = {}


def all_cases():
    for module in MODULES:
        importlib.import_module(f"{__name__}.{module}")
    return _cases


def _add(name, new):
    assert name not in _cases, name
    _cases[name] = new


def case(*variants, within=1e-9, percent=None, slow=False):
    """The function is a case or, if there are variants, a case for each, which it takes as its argument.

    A slow one checks the accuracy of a long fit. Quicker cases move data in the same ways, so only they are run again
    spread out.
    """
    margin = {"rel": percent / 100} if percent else {"abs": within, "rel": 1e-7}

    def register(function):
        if not variants:
            _add(function.__name__, Case(function, margin, slow))
        for variant in variants:
            _add(f"{function.__name__}[{variant}]", Case(partial(function, variant), margin, slow))
        return function

    return register


def fails(error_class, message):
    """A case that fails under Spark too."""

    def register(function):
        _add(function.__name__, Case(function, {}, error=(error_class, message)))
        return function

    return register


def output(stage, rows, column="out"):
    """A stage's output column, with its type and metadata. An estimator is first fitted to the same rows."""
    transformer = stage.fit(rows) if hasattr(stage, "fit") else stage
    result = transformer.transform(rows)
    field = result.schema[column]
    values = [row[0] for row in result.select(column).collect()]
    return {"values": values, "type": field.dataType.simpleString(), "metadata": field.metadata}


def output_values(stage, rows):
    return output(stage, rows)["values"]


def first_predictions(model, rows, count):
    return model.transform(rows).limit(count).drop("features")


def description(model):
    """Its trees if it has any, or else its `repr`."""
    return str(getattr(model, "toDebugString", model)).replace(model.uid, "UID")


def with_passenger_features(estimator):
    """The usual first pipeline: index and encode the categories, fill in the ages, assemble, and fit."""
    categories = ["sex", "port", "deck"]
    indices = [f"{name}_index" for name in categories]
    flags = [f"{name}_flags" for name in categories]
    stages = [
        feature.StringIndexer(inputCols=categories, outputCols=indices),
        feature.OneHotEncoder(inputCols=indices, outputCols=flags),
        feature.Imputer(inputCol="age", outputCol="filled"),
        feature.VectorAssembler(inputCols=[*flags, "filled", "fare"], outputCol="features"),
        estimator,
    ]
    return Pipeline(stages=stages)
