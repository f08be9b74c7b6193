"""The registry of what is not supported agrees with the code, and with its page in the docs."""

import importlib
import pkgutil
import runpy
from pathlib import Path

import pytest

from engine.core.unsupported import refused_names
from engine.core.unsupported.registry import ABSENT_MEMBERS, FEATURES, MODULES, NAMES


@pytest.mark.parametrize("module", MODULES)
def test_a_missing_module_says_so(module):
    with pytest.raises(ImportError, match=f"Kindling does not support {module}"):
        importlib.import_module(module)


@pytest.mark.parametrize("module_name", NAMES)
def test_a_missing_name_can_be_imported_and_not_used(module_name):
    module = importlib.import_module(module_name)
    for name in refused_names(module_name):
        assert module.__all__.count(name) == 1
        refusing = getattr(module, name)
        with pytest.raises(NotImplementedError, match=f"{name} is not supported"):
            refusing()


@pytest.mark.parametrize("feature", FEATURES)
def test_a_missing_method_names_its_feature(feature):
    for path in FEATURES[feature].methods:
        method = pkgutil.resolve_name(path)
        with pytest.raises(NotImplementedError, match=f"{feature} is not supported"):
            (method.fget if isinstance(method, property) else method)(None)


@pytest.mark.parametrize("path", ABSENT_MEMBERS)
def test_what_is_listed_as_absent_is_absent(path):
    assert not set(ABSENT_MEMBERS[path].split()) & set(dir(pkgutil.resolve_name(path)))


def test_an_except_clause_may_name_a_missing_error():
    from pyspark.errors import StreamingQueryException

    with pytest.raises(KeyError):
        try:
            raise KeyError
        except StreamingQueryException:
            pass


def test_the_page_is_current():
    writer = runpy.run_path(Path(__file__).parents[2] / "docs/write_unsupported.py")
    assert writer["PAGE"].read_text() == writer["page"](), "Run `python docs/write_unsupported.py`."
