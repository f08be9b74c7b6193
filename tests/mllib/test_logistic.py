import numpy as np
import pytest
from pyspark.mllib.classification import LogisticRegressionWithLBFGS
from pyspark.mllib.regression import LabeledPoint
from sklearn import datasets, linear_model

from engine.errors import InputError
from jobs.builtin import logistic_regression
from jobs.builtin.catalog import LogisticRegressionParameters


def run(sc, tmp_path, text, **parameters):
    (tmp_path / "table.csv").write_text(text)
    checked = LogisticRegressionParameters(**parameters).model_dump()
    return logistic_regression.run(sc, str(tmp_path / "table.csv"), **checked)


def sample(classes=2):
    return datasets.make_classification(500, 4, n_informative=4, n_redundant=0, n_classes=classes, random_state=3)


@pytest.mark.parametrize(("classes", "regularization"), [(2, 0), (2, 0.1), (3, 0.01)])
def test_it_agrees_with_scikit_learn(sc, tmp_path, classes, regularization):
    features, labels = sample(classes)
    text = "".join(",".join(map(str, [*row, label])) + "\n" for row, label in zip(features, labels))
    result = run(sc, tmp_path, text, regularization=regularization)
    strength = 1 / (regularization * len(labels)) if regularization else np.inf
    expected = linear_model.LogisticRegression(C=strength, tol=1e-10, max_iter=1000).fit(features, labels)
    assert np.allclose(result.details["weights"], expected.coef_, atol=1e-4)
    assert np.allclose(result.details["intercepts"], expected.intercept_, atol=1e-4)
    assert result.facts["training_accuracy"] == expected.score(features, labels)


def test_labels_may_be_words_in_any_case(sc, tmp_path):
    result = run(sc, tmp_path, "Result,hours\nfail,1\nFail,4\npass,3\nPASS,8\n", label="result")
    assert [name.lower() for name in result.details["classes"]] == ["fail", "pass"]
    assert result.details["weights"][0][0] > 0


@pytest.mark.parametrize(("rows", "message"), [("1,1\n2,1\n", "same label"), ("1,1.5\n0,2\n1,3.1\n", "a measurement")])
def test_a_column_that_holds_no_classes_is_refused(sc, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        run(sc, tmp_path, "x,y\n" + rows)


def test_under_pyspark_s_names(sc):
    features, labels = sample()
    model = LogisticRegressionWithLBFGS.train(sc.parallelize(map(LabeledPoint, labels, features)), intercept=True)
    expected = linear_model.LogisticRegression(C=np.inf, tol=1e-10).fit(features, labels)
    assert np.allclose(model.weights, expected.coef_[0], atol=1e-4)
