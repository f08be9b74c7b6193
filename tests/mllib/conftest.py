import numpy as np
import pytest
from pyspark.mllib.linalg import Vectors
from pyspark.mllib.regression import LabeledPoint


@pytest.fixture(params=["dense", "sparse"])
def rdd_of(request, sc):
    """Rows as vectors of either kind, with labels if there are any."""

    def vector(row):
        present = np.flatnonzero(row)
        return Vectors.dense(row) if request.param == "dense" else Vectors.sparse(len(row), present, row[present])

    def make(rows, labels=None):
        vectors = map(vector, rows)
        return sc.parallelize(vectors if labels is None else map(LabeledPoint, labels, vectors), 3)

    return make


@pytest.fixture
def rows():
    """A third of the values are 0."""
    generator = np.random.default_rng(1)
    return generator.normal([0, 1, 0, -1], [1, 2, 0.5, 3], (300, 4)) * (generator.random((300, 4)) > 1 / 3)


@pytest.fixture
def targets(rows):
    return rows @ [1, -0.5, 2, 0] + 0.5 + np.random.default_rng(2).normal(size=len(rows))
