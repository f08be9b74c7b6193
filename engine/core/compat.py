"""What the modules in `compat/` use for the names that they do not import at once."""

import importlib
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import PathFinder
from typing import Any

from engine.core.unsupported import SEE_THE_LIST, refused_names, stand_in

__all__ = ["other_names", "refused_names"]


def other_names(module_name: str, on_first_use: Mapping[str, str] | None = None) -> Callable[[str], Any]:
    """A module's `__getattr__`. `on_first_use` gives the module of each name that is slow to import."""

    def find(name: str) -> Any:
        if on_first_use and name in on_first_use:
            return getattr(importlib.import_module(on_first_use[name]), name)
        if name in refused_names(module_name):
            return stand_in(module_name, name)
        if _has_submodule(module_name, name):
            return importlib.import_module(f"{module_name}.{name}")
        raise AttributeError(f"Kindling does not support {module_name}.{name}. {SEE_THE_LIST}")

    return find


def _has_submodule(module_name: str, name: str) -> bool:
    directories = vars(sys.modules[module_name]).get("__path__")
    return bool(directories) and not name.startswith("__") and PathFinder.find_spec(name, directories) is not None
