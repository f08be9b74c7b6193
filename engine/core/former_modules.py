"""Keeping old pickles readable. A pickle names each class by its module, and some modules have since moved."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class FormerModules:
    """An importer that makes a stand-in for each former module, from the modules that have its classes now."""

    def __init__(self, successors: Mapping[str, Sequence[str]]) -> None:
        self._successors = successors

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._successors:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python then makes an ordinary, empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for successor in self._successors[module.__name__]:
            for name, value in vars(importlib.import_module(successor)).items():
                if not name.startswith("__"):
                    setattr(module, name, value)


def keep_importable(successors: Mapping[str, Sequence[str]]) -> None:
    """`successors` gives, for each former module, the modules that have its classes now."""
    sys.meta_path.append(FormerModules(successors))
