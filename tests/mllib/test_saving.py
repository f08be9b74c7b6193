import json

import numpy as np
import pytest
from pyspark.mllib.classification import LogisticRegressionWithLBFGS, NaiveBayes, SVMModel, SVMWithSGD
from pyspark.mllib.clustering import KMeans, KMeansModel
from pyspark.mllib.fpm import FPGrowth
from pyspark.mllib.recommendation import ALS
from pyspark.mllib.regression import LabeledPoint, LassoWithSGD
from pyspark.mllib.tree import DecisionTree, GradientBoostedTrees, RandomForest

from engine.core.errors import InputError


def reloaded(sc, model, directory):
    model.save(sc, directory)
    return type(model).load(sc, directory)


@pytest.mark.parametrize(
    "train",
    [
        lambda data: LogisticRegressionWithLBFGS.train(data, 5, intercept=True),
        lambda data: SVMWithSGD.train(data, 5),
        lambda data: LassoWithSGD.train(data, 5, 0.1),
        NaiveBayes.train,
        lambda data: KMeans.train(data.map(lambda point: point.features), 3, 2, seed=1),
        lambda data: DecisionTree.trainClassifier(data, 2, {}),
        lambda data: RandomForest.trainRegressor(data, {}, 3, seed=1),
        lambda data: GradientBoostedTrees.trainClassifier(data, {}, numIterations=2),
    ],
)
def test_a_loaded_model_predicts_the_same(sc, tmp_path, rows, targets, train):
    model = train(sc.parallelize(map(LabeledPoint, targets > 0, abs(rows))))
    if hasattr(model, "clearThreshold"):
        model.clearThreshold()
    assert list(map(reloaded(sc, model, tmp_path).predict, abs(rows))) == list(map(model.predict, abs(rows)))


def test_factors_and_itemsets(sc, tmp_path):
    factors = ALS.train(sc.parallelize([(1, 1, 2), (1, 2, 4), (2, 1, 1)]), 1, 2, seed=1)
    assert reloaded(sc, factors, tmp_path / "als").predict(2, 2) == factors.predict(2, 2)
    itemsets = FPGrowth.train(sc.parallelize([["a", "b"], ["a"]]))
    loaded = reloaded(sc, itemsets, tmp_path / "itemsets")
    assert sorted(loaded.freqItemsets().collect()) == sorted(itemsets.freqItemsets().collect())


def store(directory, version, centres):
    (directory / "model.json").write_text(json.dumps({"format": version, "class": "KMeansModel", "fields": {}}))
    np.savez(directory / "arrays.npz", centers=centres)


def test_format_1_opens_and_is_not_written_over(sc, tmp_path):
    store(tmp_path, 1, [[0.0], [9.0]])
    with pytest.raises(FileExistsError):
        KMeansModel([[1.0]]).save(sc, tmp_path)
    assert KMeansModel.load(sc, tmp_path).predict([8]) == 1
    with pytest.raises(InputError, match="holds a KMeansModel"):
        SVMModel.load(sc, tmp_path)


@pytest.mark.parametrize(("version", "centres", "message"), [(2, [[0.0]], "later Kindling"), (1, [{}], "pickle")])
def test_a_later_format_and_a_pickle_are_refused(sc, tmp_path, version, centres, message):
    store(tmp_path, version, centres)
    with pytest.raises((InputError, ValueError), match=message):
        KMeansModel.load(sc, tmp_path)
