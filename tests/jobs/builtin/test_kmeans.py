import numpy as np
import pytest
from sklearn import cluster, datasets

from engine.core.errors import InputError
from jobs.builtin.examples import EXAMPLES


def run(built_in, points, **parameters):
    return built_in("kmeans", "".join(",".join(map(str, point)) + "\n" for point in points), **parameters)


@pytest.mark.parametrize(("rows", "offset"), [(300, 0), (30_000, 0), (300, 1e9)])
def test_it_agrees_with_scikit_learn_from_the_same_start(built_in, rows, offset):
    points = datasets.make_blobs(rows, 3, centers=5, cluster_std=2, random_state=1)[0] + offset
    result = run(built_in, points, k=5, seeding="first", tolerance=0)
    expected = cluster.KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    assert np.allclose(result.details["centres"], expected.cluster_centers_, rtol=0, atol=1e-5)
    assert result.facts["cost"] == pytest.approx(expected.inertia_)


def test_an_empty_cluster_takes_the_furthest_point(built_in):
    result = run(built_in, [[0, 0], [0, 0], [1, 0], [10, 0]], k=3, seeding="first")
    assert sorted(result.details["centres"]) == [[0, 0], [1, 0], [10, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_parallel_seeding_finds_every_blob(built_in, seed):
    points = datasets.make_blobs(2_000, 8, centers=10, cluster_std=0.5, random_state=2)[0]
    assert run(built_in, points, k=10, seed=seed).details["sizes"] == [200] * 10


def test_more_clusters_than_different_points_is_refused(built_in):
    with pytest.raises(InputError, match="only 2 different points"):
        run(built_in, [[1, 1], [2, 2]] * 5, k=3)


def test_the_lesson_s_bad_start_is_bad_and_its_elbow_is_at_five(built_in):
    good, bad = (
        built_in("kmeans", example.content(), **example.params)
        for example in map(EXAMPLES["kmeans"].get, ("blobs", "bad-start"))
    )
    assert bad.facts["cost"] > 3 * good.facts["cost"]
    assert [frame["cost"] for frame in good.frames[1:]] == [*good.details["costs"], good.facts["cost"]]
    assert np.bincount(good.frames[-1]["members"]).tolist() == good.details["sizes"]
    elbow, seedings = dict(good.scene["trials"]["elbow"]), good.scene["trials"]["seedings"]
    assert elbow[4] > 2 * elbow[5] and elbow[6] > 0.8 * elbow[5]
    assert seedings["random"][:2] == pytest.approx([bad.facts["cost"], good.facts["cost"]])
    assert max(seedings["k-means||"]) == pytest.approx(good.facts["cost"])


def test_many_points_are_sampled_and_a_flat_cloud_keeps_its_distances(built_in):
    flat = datasets.make_blobs(5_000, 2, centers=[[0, 0], [30, 40]], random_state=1)[0]
    result = run(built_in, flat @ np.linalg.qr(np.random.default_rng(1).normal(size=(6, 2))).Q.T, k=2)
    assert 900 < len(result.scene["points"][0]) < 1100
    assert np.linalg.norm(np.diff(result.frames[-1]["centres"])) == pytest.approx(50, abs=0.2)


@pytest.mark.parametrize("points", [[[1]], [[1, 2, 3]], [[1, 2, 3]] * 4, [[1], [2], [9]]])
def test_the_smallest_tables_can_be_drawn(built_in, points):
    assert np.shape(run(built_in, points, k=1).scene["points"]) == (2, len(points))


@pytest.mark.parametrize("separator", ["\t", ", ", "; "])
def test_a_header_with_spaces_in_its_names_is_kept(built_in, separator):
    table = "hours of study|hours of sleep\n1|7\n2|8\n9|4\n".replace("|", separator)
    assert built_in("kmeans", table, k=2).details["columns"] == ["hours of study", "hours of sleep"]


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?"])
def test_a_spreadsheet_s_error_is_not_a_comment(built_in, error):
    with pytest.raises(InputError, match="Line 3: x "):
        built_in("kmeans", f"x,y\n1,2\n{error},3\n4,5\n6,7\n", k=2)
