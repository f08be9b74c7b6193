import numpy as np
import pytest
from pyspark.mllib.classification import LogisticRegressionWithLBFGS, LogisticRegressionWithSGD, NaiveBayes, SVMWithSGD
from pyspark.mllib.regression import LabeledPoint, LassoWithSGD, LinearRegressionWithSGD, RidgeRegressionWithSGD
from sklearn import linear_model, naive_bayes, svm

from engine.core.errors import InputError
from mllib.algorithms import lbfgs, losses
from mllib.algorithms.blocks import Block
from mllib.algorithms.linear import Problem
from mllib.algorithms.points import LocalPoints


@pytest.mark.parametrize(("kind", "ratio"), [("l2", 0), ("l1", 1)])
def test_logistic_regression_penalises_standardised_weights(rdd_of, rows, targets, kind, ratio):
    labels, spreads = targets > 0, rows.std(axis=0, ddof=1)
    model = LogisticRegressionWithLBFGS.train(rdd_of(rows, labels), regParam=0.05, regType=kind, intercept=True)
    expected = linear_model.LogisticRegression(
        C=1 / (0.05 * len(rows)), l1_ratio=ratio, solver="saga", tol=1e-9, max_iter=5000, random_state=0
    ).fit(rows / spreads, labels)
    assert model.weights.toArray() == pytest.approx(expected.coef_[0] / spreads, abs=1e-4)
    assert model.intercept == pytest.approx(expected.intercept_[0], abs=1e-4)
    assert (model.weights[3] == 0) == (kind == "l1")


def test_several_classes_get_scikit_learn_s_chances(rdd_of, rows, targets):
    labels = np.digitize(targets, [-1, 1])
    model = LogisticRegressionWithLBFGS.train(rdd_of(rows, labels), intercept=True, numClasses=3)
    expected = linear_model.LogisticRegression(C=np.inf, tol=1e-10).fit(rows, labels)
    assert np.allclose(model.to_sklearn().predict_proba(rows), expected.predict_proba(rows), atol=1e-4)
    assert model.predict(rdd_of(rows)).collect() == expected.predict(rows).tolist()


@pytest.mark.parametrize(
    ("trainer", "options", "peer"),
    [
        (LinearRegressionWithSGD, {}, linear_model.LinearRegression()),
        (RidgeRegressionWithSGD, {"regParam": 0.2}, linear_model.Ridge(0.2 * 300)),
        (LassoWithSGD, {"regParam": 0.2}, linear_model.Lasso(0.2)),
        (LogisticRegressionWithSGD, {"regParam": 0.2}, linear_model.LogisticRegression(C=1 / (0.2 * 300), tol=1e-8)),
        (SVMWithSGD, {"regParam": 0.2}, svm.LinearSVC(C=1 / (0.2 * 300), loss="hinge", random_state=0)),
    ],
)
def test_gradient_descent_reaches_scikit_learn_s_weights(rdd_of, rows, targets, trainer, options, peer):
    rows, labels = rows / rows.std(axis=0), targets > 0 if hasattr(peer, "C") else targets
    model = trainer.train(rdd_of(rows, labels), 60, convergenceTol=1e-4, **options)
    expected = peer.set_params(fit_intercept=False).fit(rows, labels)
    assert model.weights.toArray() == pytest.approx(expected.coef_.ravel(), abs=0.02)
    assert model.to_sklearn().predict(rows) == pytest.approx(model.predict(rdd_of(rows)).collect())


def test_naive_bayes(rdd_of, rows, targets):
    labels = np.digitize(targets, [-1, 1]) * 2
    model = NaiveBayes.train(rdd_of(abs(rows), labels), 0.5)
    assert np.allclose(model.theta, naive_bayes.MultinomialNB(alpha=0.5).fit(abs(rows), labels).feature_log_prob_)
    assert np.exp(model.pi) == pytest.approx((np.bincount(labels)[::2] + 0.5) / 301.5)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "no points"),
        ([[1.0]], "RDD of LabeledPoint"),
        ([LabeledPoint(2, [1])], "from 0 to 1, but one is 2"),
        ([LabeledPoint(0, [1]), LabeledPoint(1, [1, 2])], "1 features and others 2"),
        ([LabeledPoint(0, [1]), LabeledPoint(1, [np.nan])], "NaN"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused(sc, records, message):
    with pytest.raises(InputError, match=message):
        LogisticRegressionWithLBFGS.train(sc.parallelize(records, 2))


def test_many_correlated_points_take_few_rounds_to_the_same_weights(monkeypatch):
    draw = np.random.default_rng(0)
    features = draw.normal(size=(6, 1)) * draw.normal(size=30_000) + draw.normal(size=(6, 30_000)) / 10 + 3
    labels = (features[0] - features[1] + draw.logistic(size=30_000) > 0).astype(float)
    problem = Problem(LocalPoints([Block(features, labels)]), losses.logistic, l2=1e-4)
    quick = lbfgs.fit(problem, tolerance=1e-8)
    assert len(lbfgs.fit(problem, start=quick.model).losses) == 1
    monkeypatch.setattr(lbfgs, "MANY_POINTS", 10**9)
    plain = lbfgs.fit(problem, tolerance=1e-8)
    assert 2 * len(quick.losses) < len(plain.losses)
    assert np.append(*quick.model) == pytest.approx(np.append(*plain.model), abs=1e-4)
