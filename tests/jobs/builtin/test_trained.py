"""Each row's answer, standardised k-means, and a model that is applied to another file."""

import csv
from collections import Counter

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from engine.core.errors import InputError
from jobs.builtin.examples import EXAMPLES


def rows_of(result):
    with open(result.directory / "rows.csv", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def predict(built_in, monkeypatch):
    def run(trained, content):
        monkeypatch.chdir(trained.directory / "model")
        return built_in("predict", content, name="other.csv", model=1)

    return run


def test_scaled_clusters_are_scikit_learn_s_and_every_row_has_its_own(built_in):
    random = np.random.default_rng(1)
    points = np.column_stack([random.normal(45, 15, 80_000), random.normal(40_000, 9_000, 80_000)]).round(2)
    text = "name,age,income\n" + "".join(f"p{n},{age},{income}\n" for n, (age, income) in enumerate(points))
    result = built_in("kmeans", text, k=4, scale=True, seeding="first", max_rounds=5, tolerance=0)
    scaler = StandardScaler().fit(points)
    scaled = scaler.transform(points)
    expected = KMeans(4, init=scaled[:4], n_init=1, max_iter=5, tol=0).fit(scaled)
    assert result.details["centres"] == pytest.approx(scaler.inverse_transform(expected.cluster_centers_))
    assert result.facts["cost"] == pytest.approx(expected.inertia_)
    header, *rows = rows_of(result)
    assert header == ["name", "age", "income", "cluster"]
    assert [",".join(row[:3]) for row in rows] == text.splitlines()[1:]
    assert [int(row[3]) for row in rows] == expected.labels_.tolist()
    assert 0 < np.mean(result.scene["points"][0]) < 90  # the picture is in years


def test_a_feature_that_drowns_the_others_is_pointed_out(built_in):
    earnings = EXAMPLES["kmeans"]["earnings"].content()
    assert any("income varies" in note for note in built_in("kmeans", earnings, rows="skip").notes)
    assert built_in("kmeans", earnings, scale=True).details["sizes"] == [150] * 3


def test_rows_keep_their_cells_and_one_that_was_left_out_has_no_answer(built_in):
    text = 'Farms\n\nfarm;x;y;note\n=A1;-1,5;1;\n"b;""c""";-1,25;2;\nd;;3;\ne;9,5;40\n'
    result = built_in("kmeans", text, k=2, seeding="first", missing="leave out")
    assert rows_of(result) == [
        ["farm", "x", "y", "note", "cluster"],
        ["'=A1", "-1,5", "1", "", "0"],
        ['b;"c"', "-1,25", "2", "", "0"],
        ["d", "", "3", "", ""],
        ["e", "9,5", "40", "", "1"],
    ]
    assert result.notes[-1].startswith("Rows with no cluster in rows.csv: 1.")


def test_a_classifier_s_rows_have_its_accuracy_and_it_answers_for_another_file(built_in, predict):
    trained = built_in("logistic_regression", EXAMPLES["logistic_regression"]["fruit"].content())
    _, *rows = rows_of(trained)
    assert np.mean([row[2] == row[3] for row in rows]) == pytest.approx(trained.facts["training_accuracy"])
    applied = predict(trained, "id;HEIGHT;Width\n1;7,1;7,6\n2;8,2;6\n3;5,9;5,4\n4;tall;5\n")
    assert [row[-1] for row in rows_of(applied)] == ["prediction", "apple", "lemon", "plum", ""]
    assert applied.rows == [("apple", 1), ("lemon", 1), ("plum", 1)]
    with pytest.raises(InputError, match=r"The model needs the columns width, height. There is no column 'height'"):
        predict(trained, "width,length\n1,2\n")


def test_clusters_are_applied_with_the_scale_that_they_were_trained_on(built_in, predict):
    trained = built_in("kmeans", EXAMPLES["kmeans"]["earnings"].content(), scale=True)
    young, _, old = (row[-1] for row in rows_of(trained)[1:4])
    applied = predict(trained, "age,income,cluster\n22,31000,x\n75,26000,y\n")
    assert rows_of(applied) == [
        ["age", "income", "cluster", "new cluster"],
        ["22", "31000", "x", young],
        ["75", "26000", "y", old],
    ]


def test_the_model_that_was_picked_takes_words_and_gaps(built_in, predict):
    lines = [f"{'red' if n % 2 else 'Blue'},{n % 7 or ''},{'yes' if n % 2 else 'no'}\n" for n in range(60)]
    trained = built_in("pick_model", "colour,size,likes\n" + "".join(lines), folds=2)
    assert Counter((row[2], row[3]) for row in rows_of(trained)[1:]) == {("yes", "yes"): 30, ("no", "no"): 30}
    applied = predict(trained, "size,colour\n3,RED\n,blue\n2,green\nbig,red\n")
    assert [row[-1] for row in rows_of(applied)] == ["prediction", "yes", "no", "", ""]
