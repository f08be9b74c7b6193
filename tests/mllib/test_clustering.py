import numpy as np
import pytest
from pyspark.mllib.clustering import LDA, KMeans, KMeansModel
from sklearn import cluster


def test_it_agrees_with_scikit_learn_from_the_same_start(rdd_of, rows):
    points = rdd_of(rows)
    model = KMeans.train(points, 4, epsilon=0, initialModel=KMeansModel(rows[:4]))
    expected = cluster.KMeans(4, init=rows[:4], n_init=1, tol=0).fit(rows)
    assert np.allclose(model.clusterCenters, expected.cluster_centers_)
    assert model.computeCost(points) == pytest.approx(expected.inertia_)
    assert model.predict(points).collect() == model.to_sklearn().predict(rows).tolist() == expected.labels_.tolist()


@pytest.mark.parametrize("mode", ["k-means||", "random"])
def test_there_are_no_more_centres_than_different_points(rdd_of, mode):
    model = KMeans.train(rdd_of(np.array([[0.0, 1], [3, 0]] * 5)), 3, initializationMode=mode, seed=1)
    assert sorted(centre.tolist() for centre in model.clusterCenters) == [[0, 1], [3, 0]]


def test_there_are_no_topics_without_documents(sc):
    with pytest.raises(ValueError, match="no points to learn from"):
        LDA.train(sc.emptyRDD())
