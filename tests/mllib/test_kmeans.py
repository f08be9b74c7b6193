import numpy as np
import pytest
from pyspark.mllib.clustering import KMeans
from sklearn import cluster, datasets

from engine.errors import InputError
from jobs.builtin import kmeans
from jobs.builtin.catalog import KMeansParameters


def run(sc, tmp_path, points, **parameters):
    np.savetxt(tmp_path / "points.csv", points, delimiter=",")
    return kmeans.run(sc, str(tmp_path / "points.csv"), **KMeansParameters(**parameters).model_dump())


@pytest.mark.parametrize(("rows", "offset"), [(300, 0), (30_000, 0), (300, 1e9)])
def test_it_agrees_with_scikit_learn_from_the_same_start(sc, tmp_path, rows, offset):
    points = datasets.make_blobs(rows, 3, centers=5, cluster_std=2, random_state=1)[0] + offset
    result = run(sc, tmp_path, points, k=5, seeding="first", tolerance=0)
    expected = cluster.KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    assert np.allclose(result.details["centres"], expected.cluster_centers_, rtol=0, atol=1e-5)
    assert result.facts["cost"] == pytest.approx(expected.inertia_)


def test_an_empty_cluster_takes_the_furthest_point(sc, tmp_path):
    result = run(sc, tmp_path, [[0, 0], [0, 0], [1, 0], [10, 0]], k=3, seeding="first")
    assert sorted(result.details["centres"]) == [[0, 0], [1, 0], [10, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_parallel_seeding_finds_every_blob(sc, tmp_path, seed):
    points = datasets.make_blobs(2_000, 8, centers=10, cluster_std=0.5, random_state=2)[0]
    assert run(sc, tmp_path, points, k=10, seed=seed).details["sizes"] == [200] * 10


def test_more_clusters_than_different_points_is_refused(sc, tmp_path):
    with pytest.raises(InputError, match="only 2 different points"):
        run(sc, tmp_path, [[1, 1], [2, 2]] * 5, k=3)


def test_under_pyspark_s_names(sc):
    points = sc.parallelize([[0.0, 0.0], [0.0, 2.0], [9.0, 0.0], [9.0, 2.0]])
    model = KMeans.train(points, 2, seed=1)
    assert sorted(centre.tolist() for centre in model.clusterCenters) == [[0, 1], [9, 1]]
    assert model.computeCost(points) == 4
