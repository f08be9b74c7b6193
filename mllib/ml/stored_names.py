"""How a saved stage names its class: `module:name`.

A class of Kindling's is stored under the module that PySpark has it in, such as `pyspark.ml.feature:Tokenizer`, so
that saved stages still load when our files move. A user's class is stored under the module that defines it.
"""

import importlib
from typing import Any

from engine.core.errors import InputError
from mllib.ml.params import Params

# For each module name that is stored, the modules that define its classes. Loading imports only those that it needs.
DEFINING_MODULES = {
    "pyspark.ml.classification": [
        "mllib.ml.bayes",
        "mllib.ml.fm_classification",
        "mllib.ml.linear_classifiers",
        "mllib.ml.one_vs_rest",
        "mllib.ml.perceptron",
        "mllib.ml.tree_classifiers",
    ],
    "pyspark.ml.clustering": [
        "mllib.ml.bisecting",
        "mllib.ml.clustering",
        "mllib.ml.mixtures",
        "mllib.ml.power_iteration",
        "mllib.ml.topics",
    ],
    "pyspark.ml.evaluation": ["mllib.ml.evaluation"],
    "pyspark.ml.feature": [
        "mllib.ml.feature.assembling",
        "mllib.ml.feature.categories",
        "mllib.ml.feature.combining",
        "mllib.ml.feature.counts",
        "mllib.ml.feature.formula",
        "mllib.ml.feature.hashing",
        "mllib.ml.feature.numbers",
        "mllib.ml.feature.scaling",
        "mllib.ml.feature.selection",
        "mllib.ml.feature.statement",
        "mllib.ml.feature.targets",
        "mllib.ml.feature.vector_indexer",
        "mllib.ml.feature.word_vectors",
        "mllib.ml.feature.words",
    ],
    "pyspark.ml.fpm": ["mllib.ml.fpm", "mllib.ml.sequences"],
    "pyspark.ml.pipeline": ["mllib.ml.pipeline"],
    "pyspark.ml.recommendation": ["mllib.ml.recommendation"],
    "pyspark.ml.regression": [
        "mllib.ml.fm_regression",
        "mllib.ml.generalised",
        "mllib.ml.isotonic",
        "mllib.ml.linear_regression",
        "mllib.ml.survival",
        "mllib.ml.tree_regressors",
    ],
    "pyspark.ml.tuning": ["mllib.ml.tuning"],
}


def name_of(stage_class: type) -> str:
    for stored_module, defining_modules in DEFINING_MODULES.items():
        if stage_class.__module__ in defining_modules:
            return f"{stored_module}:{stage_class.__qualname__}"
    return f"{stage_class.__module__}:{stage_class.__qualname__}"


def class_named(stored_name: str) -> type[Any]:
    stored_module, _, qualified_name = stored_name.partition(":")
    for module in DEFINING_MODULES.get(stored_module, [stored_module]):
        found: object = importlib.import_module(module)
        for name in qualified_name.split("."):
            found = getattr(found, name, None)
        if isinstance(found, type) and issubclass(found, Params):
            return found
    raise InputError(
        f"The stage is a {qualified_name}, and {stored_module} has no such class. Define or import it before loading."
    )
