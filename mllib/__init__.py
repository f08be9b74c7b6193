"""Machine learning. `algorithms` has each once, on array blocks; the modules beside it are `pyspark.mllib`."""

from engine.core import former_modules

# Pickles that earlier releases wrote name these modules.
FORMER_MODULES: dict[str, list[str]] = {
    "mllib.classification": ["mllib.rdd_api.classification"],
    "mllib.clustering": ["mllib.rdd_api.clustering"],
    "mllib.evaluation": [],
    "mllib.evaluation.classes": ["mllib.rdd_api.evaluation.classes"],
    "mllib.evaluation.ranking": ["mllib.rdd_api.evaluation.ranking"],
    "mllib.evaluation.scores": ["mllib.rdd_api.evaluation.scores"],
    "mllib.feature": ["mllib.rdd_api.feature"],
    "mllib.fpm": ["mllib.rdd_api.fpm"],
    "mllib.linalg.distributed": ["mllib.rdd_api.distributed_matrices"],
    "mllib.linear_models": ["mllib.rdd_api.linear_models"],
    "mllib.random": ["mllib.rdd_api.random"],
    "mllib.recommendation": ["mllib.rdd_api.recommendation"],
    "mllib.regression": ["mllib.rdd_api.regression"],
    "mllib.stat": ["mllib.rdd_api.stat"],
    "mllib.tree": ["mllib.rdd_api.tree"],
    "mllib.util": ["mllib.rdd_api.util"],
}
former_modules.keep_importable(FORMER_MODULES)
