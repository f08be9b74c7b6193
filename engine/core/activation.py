"""Making `import pyspark` find the files in `compat/`, and keeping a program's modules and ours apart."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from os.path import isfile, join, realpath
from pathlib import Path
from types import ModuleType

from engine.core.installation import COMPAT_DIRECTORY, COMPAT_PACKAGES, RESERVED_NAMES, ROOT
from engine.core.unsupported import missing_module

# Libraries that drivers and runners import late, when a script's directory is already first on the path.
_LIBRARIES = {"cloudpickle", "duckdb", "fsspec", "hiredis", "mmh3", "numpy", "pandas", "platformdirs", "psutil"}
_LIBRARIES |= {"pyarrow", "redis", "scipy", "sklearn", "sqlalchemy", "sqlglot", "tzlocal"}
_LIBRARIES |= {"cramjam", "deltalake", "fastavro", "lxml"}
_INSTALLATION = list(sys.path)


def holds_libraries(entry: str) -> bool:
    """Unlike a script's own directory: the installation, an archive from `--py-files`, or a target of pip's."""
    return entry in _INSTALLATION or isfile(entry) or any(Path(entry).glob("*.dist-info"))


def _holds_delta_spark(entry: str) -> bool:
    return any(Path(entry).glob("delta_spark-*.dist-info"))


class KindlingFinder:
    """Python asks this before it searches `sys.path`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in RESERVED_NAMES:  # ours come first, so that a script may be called mllib.py
            return spec_from_file_location(name, join(ROOT, name, "__init__.py"))
        if name == "jobs":  # the program's comes first. Left to Python, one with no __init__.py would lose to ours
            own = PathFinder.find_spec(name, [entry for entry in sys.path if realpath(entry) != realpath(ROOT)])
            # A confined process cannot list ROOT, so Python would not find ours there.
            return own or spec_from_file_location(name, join(ROOT, name, "__init__.py"))
        if name == "delta":  # a program may have such a module, but a directory of that name is more often its data
            own = PathFinder.find_spec(name, [entry for entry in sys.path if not _holds_delta_spark(entry)])
            if own and own.origin:
                return own
        if name in _LIBRARIES:
            return PathFinder.find_spec(name, list(filter(holds_libraries, sys.path)))
        if name.partition(".")[0] not in COMPAT_PACKAGES:
            return None
        if spec := PathFinder.find_spec(name, path or [COMPAT_DIRECTORY]):
            return spec
        raise missing_module(name)


_FINDER = KindlingFinder()


def activate() -> None:
    """Make `import pyspark` give Kindling in this process."""
    if _FINDER in sys.meta_path:
        return
    if "pyspark" in sys.modules:
        raise RuntimeError("Real PySpark is already imported. Call engine.activate() before `import pyspark`.")
    sys.meta_path.insert(0, _FINDER)


def make_way_for_users_jobs() -> None:
    """Forget that our `jobs` is imported, in a driver that the service started. What is running of it keeps running."""
    for name in list(sys.modules):
        if name.partition(".")[0] == "jobs":
            del sys.modules[name]
