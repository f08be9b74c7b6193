"""The examples in the stages' docstrings. Each may use `spark`, `Vectors` and its own class without importing them."""

import doctest
import importlib

import pytest
from pyspark.ml.linalg import Vectors

from mllib.ml import stored_names

CLASSES = [
    value
    for module in stored_names.DEFINING_MODULES
    for value in vars(importlib.import_module(module)).values()
    if isinstance(value, type) and ">>>" in (vars(value).get("__doc__") or "")
]


def test_the_common_stages_have_examples():
    assert len(CLASSES) >= 12


@pytest.mark.parametrize("owner", CLASSES, ids=lambda owner: owner.__name__)
def test_an_example_gives_what_it_shows(spark, owner):
    names = {"spark": spark, "Vectors": Vectors, owner.__name__: owner}
    example = doctest.DocTestParser().get_doctest(owner.__doc__, names, owner.__name__, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0
