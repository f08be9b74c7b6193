import numpy as np
import pytest
from sklearn import datasets, linear_model, metrics

from engine.core.errors import InputError


def sample(classes=2, width=4):
    features, labels = datasets.make_classification(
        500,
        width,
        n_informative=width,
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=1,
        class_sep=0.7,
        random_state=3,
    )
    return features, labels, "".join(",".join(map(str, [*row, label])) + "\n" for row, label in zip(features, labels))


@pytest.mark.parametrize(("classes", "regularization", "held_out"), [(2, 0, 0.2), (2, 0.1, 0), (3, 0.01, 0.2)])
def test_it_agrees_with_scikit_learn(built_in, classes, regularization, held_out):
    features, labels, text = sample(classes)
    result = built_in("logistic_regression", text, regularization=regularization, held_out=held_out)
    strength = 1 / (regularization * len(labels)) if regularization else np.inf
    expected = linear_model.LogisticRegression(C=strength, tol=1e-10, max_iter=1000).fit(features, labels)
    assert np.allclose(result.details["weights"], expected.coef_, atol=1e-4)
    assert np.allclose(result.details["intercepts"], expected.intercept_, atol=1e-4)
    assert result.facts["training_accuracy"] == expected.score(features, labels)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_held_out_rows_are_measured_by_a_model_that_never_saw_them(built_in, classes):
    features, labels, text = sample(classes, width=2)
    result = built_in("logistic_regression", text)
    is_held, tested = ~np.isin(features[:, 0], result.scene["points"][0]), result.details["held_out"]
    assert np.bincount(labels[is_held]).tolist() == (np.bincount(labels) // 5).tolist()
    model = linear_model.LogisticRegression(C=np.inf, tol=1e-10).fit(features[~is_held], labels[~is_held])
    assert np.allclose(result.frames[-1]["margins"], np.column_stack([model.coef_, model.intercept_]), atol=1e-3)
    assert tested["confusion"] == metrics.confusion_matrix(labels[is_held], model.predict(features[is_held])).tolist()
    chances = model.predict_proba(features[is_held])
    area = metrics.roc_auc_score(
        labels[is_held], chances[:, 1] if classes == 2 else chances, multi_class="ovr", average="micro"
    )
    assert tested["area_under_roc"] == pytest.approx(area)


def test_a_boundary_drawn_from_many_dimensions_is_close_to_the_true_one(built_in):
    result = built_in("logistic_regression", sample(width=8)[2], held_out=0)
    *slopes, offset = result.frames[-1]["margins"][0]
    seems_right = np.mean((np.dot(slopes, result.scene["points"]) + offset > 0) == result.scene["labels"])
    assert seems_right == pytest.approx(result.facts["training_accuracy"], abs=0.02)


def test_labels_may_be_words_in_any_case(built_in):
    result = built_in("logistic_regression", "Result,hours\nfail,1\nFail,4\npass,3\nPASS,8\n", label="result")
    assert [name.lower() for name in result.details["classes"]] == ["fail", "pass"]
    assert result.details["weights"][0][0] > 0
    assert "There are too few rows to hold any out." in result.notes


def test_features_that_never_vary_leave_the_intercept(built_in):
    result = built_in("logistic_regression", "1,2,3,a\n" * 10 + "1,2,3,b\n" * 2, header="no")
    assert result.details["intercepts"] == pytest.approx([np.log(2 / 10)], abs=1e-5)


@pytest.mark.parametrize(("rows", "message"), [("1,1\n2,1\n", "same label"), ("1,1.5\n0,2\n1,3.1\n", "a measurement")])
def test_a_column_that_holds_no_classes_is_refused(built_in, rows, message):
    with pytest.raises(InputError, match=message):
        built_in("logistic_regression", "x,y\n" + rows)


def test_a_missing_label_is_refused_with_its_line(built_in):
    with pytest.raises(InputError, match="Line 3: y has a missing value"):
        built_in("logistic_regression", "x,y\n1,a\n2,NaN\n3,b\n")
