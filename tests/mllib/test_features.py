import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.mllib.feature import IDF, PCA, HashingTF, StandardScaler
from pyspark.mllib.linalg import Vectors
from pyspark.mllib.linalg.distributed import RowMatrix
from pyspark.mllib.util import MLUtils
from sklearn import datasets, decomposition


def as_array(vectors):
    return np.array([vector.toArray() for vector in vectors.collect()])


@given(st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), min_size=1))
def test_dense_and_sparse_vectors_agree_with_numpy(pairs):
    left, right = np.array(pairs, float).T
    spellings = [
        (Vectors.dense(row), Vectors.sparse(len(row), {at: value for at, value in enumerate(row) if value}))
        for row in (left, right)
    ]
    for ours in spellings[0]:
        assert Vectors.parse(str(ours)) == ours == spellings[0][0]
        for other in spellings[1]:
            assert (ours.dot(other), ours.squared_distance(other)) == (left @ right, ((left - right) ** 2).sum())


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv, operator.mod])
def test_a_dense_vector_s_arithmetic_is_numpy_s(operation):
    values = np.array([7.0, -2.0])
    assert operation(Vectors.dense(values), 3) == Vectors.dense(operation(values, 3))
    assert operation(3, Vectors.dense(values)) == Vectors.dense(operation(3, values))


def test_scaling(rdd_of, rows):
    points = rdd_of(rows)
    scaled = StandardScaler(withMean=True).fit(points).transform(points)
    assert np.allclose(as_array(scaled), (rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1))


def test_pca_and_svd(rdd_of, rows):
    points = rdd_of(rows)
    projected = as_array(PCA(2).fit(points).transform(points))
    assert np.allclose(abs(projected), abs(rows @ decomposition.PCA(2).fit(rows).components_.T))
    left, sizes, right = RowMatrix(points).computeSVD(4, computeU=True)
    assert sizes.toArray() == pytest.approx(np.linalg.svd(rows, compute_uv=False))
    assert np.allclose(as_array(left.rows) * sizes.toArray() @ right.toArray().T, rows)


def test_tf_idf_hashes_alike_on_the_driver_and_in_tasks(sc):
    counter = HashingTF(1000)
    counts = counter.transform(sc.parallelize([["fire", "fire", "log"], ["log"], ["log", "ash"]], 2))
    weights = IDF().fit(counts).transform(counts).first()
    assert [weights[counter.indexOf(word)] for word in ("fire", "log")] == pytest.approx([2 * np.log(4 / 2), 0])


def test_libsvm_files_go_to_and_from_scikit_learn(sc, tmp_path, rdd_of, rows, targets):
    datasets.dump_svmlight_file(rows, targets, str(tmp_path / "theirs"), zero_based=False)
    loaded = MLUtils.loadLibSVMFile(sc, tmp_path / "theirs")
    assert np.allclose(as_array(loaded.map(lambda point: point.features)), rows)
    MLUtils.saveAsLibSVMFile(rdd_of(rows, targets).coalesce(1), tmp_path / "ours")
    features, labels = datasets.load_svmlight_file(tmp_path / "ours/part-00000", zero_based=False)
    assert np.array_equal(features.toarray(), rows) and np.array_equal(labels, targets)
