"""What `help()` and editors show for the core classes."""

import doctest
import inspect

import pytest

from engine.api.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam
from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from engine.api.files import SparkFiles
from engine.api.rdd.rdd import RDD
from engine.api.rdd.statcounter import StatCounter
from engine.core.conf import SparkConf
from engine.lineage.partitioner import Partitioner

CLASSES = [
    RDD,
    SparkContext,
    SparkConf,
    SparkFiles,
    Broadcast,
    Accumulator,
    AccumulatorParam,
    AddingAccumulatorParam,
    StatCounter,
    Partitioner,
]


def docstrings():
    """Of each class, and of its public methods and properties, apart from those that only refuse."""
    for kind in CLASSES:
        yield kind.__name__, kind.__doc__
        for name, member in inspect.getmembers(kind):
            if name.startswith("_") or not hasattr(kind, name):
                continue
            is_method = inspect.isroutine(member) and member.__name__ != "refuse"
            if is_method or isinstance(member, property):
                yield f"{kind.__name__}.{name}", member.__doc__


DOCSTRINGS = dict(docstrings())


def test_everything_public_has_a_docstring():
    assert [name for name, text in DOCSTRINGS.items() if not text] == []


@pytest.mark.parametrize("name", [name for name, text in DOCSTRINGS.items() if text and ">>>" in text])
def test_an_example_prints_what_it_shows(name, sc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {"sc": sc, "SparkConf": SparkConf, "StatCounter": StatCounter}
    example = doctest.DocTestParser().get_doctest(DOCSTRINGS[name], variables, name, filename=None, lineno=None)
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert outcome.attempted > 0 and outcome.failed == 0, "".join(report)
