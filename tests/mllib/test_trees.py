import numpy as np
import pytest
from pyspark.mllib.linalg import Vectors
from pyspark.mllib.regression import LabeledPoint
from pyspark.mllib.tree import DecisionTree, GradientBoostedTrees, RandomForest
from sklearn import ensemble, tree


@pytest.mark.parametrize("impurity", ["gini", "entropy"])
def test_with_a_bin_for_each_value_a_tree_is_scikit_learn_s(rdd_of, rows, targets, impurity):
    rows, labels = rows.round(), np.digitize(targets, [-1, 1])
    model = DecisionTree.trainClassifier(rdd_of(rows, labels), 3, {}, impurity, maxDepth=3)
    expected = tree.DecisionTreeClassifier(criterion=impurity, max_depth=3, random_state=0).fit(rows, labels)
    assert model.predict(rdd_of(rows)).collect() == expected.predict(rows).tolist()


def test_boosting_fits_each_tree_to_what_is_left(rdd_of, rows, targets):
    rows, expected = rows.round(), np.zeros(len(rows))
    for number in range(4):  # the first tree counts in full; the slope of a squared error is twice the error
        step = tree.DecisionTreeRegressor(max_depth=2).fit(rows, targets - expected).predict(rows)
        expected += step * (2 * 0.1 if number else 1)
    model = GradientBoostedTrees.trainRegressor(rdd_of(rows, targets), {}, numIterations=4, maxDepth=2)
    assert model.predict(rdd_of(rows)).collect() == pytest.approx(expected)


def test_a_forest_predicts_as_well_as_scikit_learn_s(rdd_of, rows, targets):
    model = RandomForest.trainRegressor(rdd_of(rows[:200], targets[:200]), {}, 30, "sqrt", seed=1)
    peer = ensemble.RandomForestRegressor(30, max_depth=4, max_features=2, random_state=1).fit(
        rows[:200], targets[:200]
    )
    ours, theirs = model.predict(rdd_of(rows[200:])).collect(), peer.predict(rows[200:])
    assert np.std(ours - targets[200:]) < 1.05 * np.std(theirs - targets[200:])


def test_one_split_parts_any_set_of_categories(sc):
    points = sc.parallelize([LabeledPoint(category in (1, 4), [category]) for category in range(6)] * 2)
    model = DecisionTree.trainClassifier(points, 2, {0: 6})
    assert (model.depth(), [model.predict([category]) for category in range(6)]) == (1, [0, 1, 0, 0, 1, 0])


@pytest.mark.parametrize("is_classifier", [True, False])
def test_sparse_points_give_the_forest_that_dense_ones_do(sc, is_classifier):
    random = np.random.default_rng(5)
    table = random.integers(-2, 4, (400, 30)) * (random.random((400, 30)) < 0.2)
    table[:, 0] = random.integers(0, 3, 400)
    labels = table[:, :6].sum(axis=1) > 1
    forests = []
    for as_vector in (Vectors.dense, lambda row: Vectors.sparse(30, np.flatnonzero(row), row[row != 0])):
        points = sc.parallelize([LabeledPoint(label, as_vector(row)) for label, row in zip(labels, table)], 3)
        if is_classifier:
            forests.append(RandomForest.trainClassifier(points, 2, {0: 3}, 3, seed=1).toDebugString())
        else:
            forests.append(RandomForest.trainRegressor(points, {0: 3}, 3, seed=1).toDebugString())
    assert forests[0] == forests[1] and forests[0].count("If") > 12
