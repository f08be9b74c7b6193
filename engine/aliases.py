"""The table that makes `import pyspark` reach Kindling, without a package of that name on disk."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from os.path import abspath, dirname, isfile, join
from pathlib import Path
from types import ModuleType

from engine.errors import unsupported_classes

ROOT = dirname(dirname(abspath(__file__)))
OWN_PACKAGES = ("engine", "graphx", "jobs", "mllib", "sparkui")
# Libraries that drivers and runners import late, when a script's directory is already first on the path.
_LIBRARIES = {"cloudpickle", "duckdb", "fsspec", "hiredis", "mmh3", "numpy", "pandas", "platformdirs", "psutil"}
_LIBRARIES |= {"pyarrow", "redis", "scipy", "sklearn", "sqlalchemy", "sqlglot", "tzlocal"}
_INSTALLATION = list(sys.path)
_MLLIB = ["classification", "clustering", "feature", "fpm", "linalg.distributed", "random", "recommendation"]
_MLLIB += ["regression", "stat", "tree", "util"]
_LINALG = ("mllib.linalg.column_type", "mllib.linalg.matrices", "mllib.linalg.vectors")
_ML = {
    "base": "base",
    "classification": "bayes linear_classifiers one_vs_rest tree_classifiers",
    "clustering": "clustering",
    "evaluation": "evaluation",
    "feature": "feature.assembling feature.categories feature.counts feature.numbers feature.scaling feature.selection "
    "feature.statement feature.vector_indexer feature.words",
    "fpm": "fpm",
    "functions": "functions",
    "param": "converters params",
    "param.shared": "shared",
    "pipeline": "pipeline",
    "recommendation": "recommendation",
    "regression": "linear_regression tree_regressors",
    "stat": "stat",
    "tuning": "tuning",
    "util": "persistence",
}
_SQL = ["catalog", "column", "conf", "context", "dataframe", "functions", "group", "readwriter", "session", "types"]

# Each alias offers the `__all__` of the modules beside it, which are imported on first use.
ALIASES: dict[str, tuple[str, ...]] = {
    "findspark": ("engine.findspark",),
    "graphframes": ("graphx.frames.graphframe",),
    "graphframes.graphframe": ("graphx.frames.graphframe",),
    "graphframes.lib": ("graphx.frames.messages",),
    "py4j": (),
    "py4j.protocol": ("engine.errors",),
    "pyspark": (
        "engine.accumulators",
        "engine.broadcast",
        "engine.conf",
        "engine.context",
        "engine.decorators",
        "engine.files",
        "engine.local_properties",
        "engine.rdd.rdd",
        "engine.serializers",
        "engine.status",
        "engine.storage.level",
        "engine.taskcontext",
        "engine.version",
    ),
    "pyspark.accumulators": ("engine.accumulators",),
    "pyspark.broadcast": ("engine.broadcast",),
    "pyspark.conf": ("engine.conf",),
    "pyspark.context": ("engine.context", "engine.conf"),
    "pyspark.errors": ("engine.errors", "engine.sql.errors"),
    "pyspark.files": ("engine.files",),
    **{f"pyspark.ml.{name}": tuple(f"mllib.ml.{it}" for it in sources.split()) for name, sources in _ML.items()},
    "pyspark.ml": ("mllib.ml.base", "mllib.ml.pipeline"),
    "pyspark.ml.linalg": _LINALG,
    "pyspark.mllib": (),
    **{f"pyspark.mllib.{name}": (f"mllib.{name}",) for name in _MLLIB},
    "pyspark.mllib.evaluation": ("mllib.evaluation.classes", "mllib.evaluation.ranking", "mllib.evaluation.scores"),
    "pyspark.mllib.linalg": _LINALG,
    "pyspark.mllib.stat._statistics": ("mllib.stat",),
    "pyspark.rdd": ("engine.rdd.rdd", "engine.rdd.hashing", "engine.rdd.partitioner", "engine.rdd.summaries"),
    "pyspark.resultiterable": ("engine.rdd.resultiterable",),
    "pyspark.serializers": ("engine.serializers",),
    "pyspark.sql": ("engine.sql.context", "engine.sql.row", "engine.sql.session"),
    **{f"pyspark.sql.{name}": (f"engine.sql.{name}",) for name in [*_SQL, "udf", "window"]},
    "pyspark.sql.utils": ("engine.errors", "engine.sql.errors"),
    "pyspark.statcounter": ("engine.rdd.statcounter",),
    "pyspark.status": ("engine.status",),
    "pyspark.storagelevel": ("engine.storage.level",),
    "pyspark.streaming": ("engine.streaming.context", "engine.streaming.dstream"),
    **{f"pyspark.streaming.{name}": (f"engine.streaming.{name}",) for name in ("context", "dstream", "kafka")},
    "pyspark.taskcontext": ("engine.taskcontext",),
    "pyspark.util": ("engine.local_properties",),
    "pyspark.version": ("engine.version",),
}
# Names that an alias offers too, whose modules are slow to import, so that waits until a program asks for one.
LATER: dict[str, dict[str, str]] = {
    "pyspark": {"HiveContext": "context", "Row": "row", "SQLContext": "context"},
    "pyspark.sql": {
        **dict.fromkeys(["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"], "dataframe"),
        **dict.fromkeys(["DataFrameReader", "DataFrameWriter"], "readwriter"),
        **dict.fromkeys(["Window", "WindowSpec"], "window"),
        **{"Catalog": "catalog", "Column": "column", "GroupedData": "group", "UDFRegistration": "udf"},
    },
}
# Classes that Spark has and Kindling has not. Programs often import what they never use, so only use fails.
REFUSED = {
    "pyspark.ml.classification": "FMClassifier MultilayerPerceptronClassifier",
    "pyspark.ml.clustering": "BisectingKMeans GaussianMixture GaussianMixtureModel LDA LDAModel "
    "PowerIterationClustering",
    "pyspark.ml.feature": "BucketedRandomProjectionLSH DCT FeatureHasher Interaction MinHashLSH RFormula TargetEncoder "
    "UnivariateFeatureSelector VectorSizeHint Word2Vec Word2VecModel",
    "pyspark.ml.fpm": "PrefixSpan",
    "pyspark.ml.regression": "AFTSurvivalRegression FMRegressor GeneralizedLinearRegression IsotonicRegression",
    "pyspark.ml.stat": "KolmogorovSmirnovTest",
}
# Modules that the examples in PySpark's reference use without importing them.
INCIDENTAL = {
    "pyspark.mllib.classification": ("numpy",),
    "pyspark.mllib.linalg": ("array",),
    "pyspark.ml.linalg": ("array",),
}


def _holds_libraries(entry: str) -> bool:
    """Unlike a script's own directory: the installation, an archive from `--py-files`, or a target of pip's."""
    return entry in _INSTALLATION or isfile(entry) or any(Path(entry).glob("*.dist-info"))


class AliasImporter:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in OWN_PACKAGES:  # ours come first, so that a script may be called mllib.py
            return spec_from_file_location(name, join(ROOT, name, "__init__.py"))
        if name in _LIBRARIES:
            return PathFinder.find_spec(name, list(filter(_holds_libraries, sys.path)))
        if name in ALIASES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if name.partition(".")[0] in ALIASES:
            raise ImportError(f"Kindling does not support {name}. docs/differences.md lists what it has.", name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sources = [importlib.import_module(source) for source in ALIASES[module.__name__]]
        offered = {name: getattr(source, name) for source in sources for name in source.__all__}
        offered |= zip(refused := REFUSED.get(module.__name__, "").split(), unsupported_classes(*refused))
        vars(module).update(offered, __all__=[*offered, *LATER.get(module.__name__, ())])
        vars(module)["__getattr__"] = partial(_asked_for, module.__name__)
        vars(module).update({name: importlib.import_module(name) for name in INCIDENTAL.get(module.__name__, ())})


def _asked_for(alias: str, name: str) -> object:
    if name in LATER.get(alias, ()):
        return getattr(importlib.import_module(f"engine.sql.{LATER[alias][name]}"), name)
    if f"{alias}.{name}" in ALIASES:
        return importlib.import_module(f"{alias}.{name}")
    raise AttributeError(f"Kindling does not support {alias}.{name}. docs/differences.md lists what it has.")


_IMPORTER = AliasImporter()


def activate() -> None:
    """Make `import pyspark` give Kindling in this process."""
    if _IMPORTER in sys.meta_path:
        return
    if "pyspark" in sys.modules:
        raise RuntimeError("Real PySpark is already imported. Call engine.activate() before `import pyspark`.")
    sys.meta_path.insert(0, _IMPORTER)
