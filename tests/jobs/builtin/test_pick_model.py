import random

import pytest

from engine.core.errors import InputError


def table(label, separator=","):
    draw, lines = random.Random(0), ["id,x,y,kind,day,label"]
    for number in range(240):
        x, y, kind = draw.uniform(-1, 1), draw.uniform(-1, 1), draw.choice(["a", "A", "b"])
        day = f"0{1 + number % 9}/02/2025"
        y_with_gaps = f"{y:.3f}" if number % 40 else ""
        lines.append(f"row{number},{x:.3f},{y_with_gaps},{kind},{day},{label(x, y, kind.lower())}")
    return "\n".join(lines).replace(",", separator)


def test_trees_win_where_no_line_will_do(built_in):
    result = built_in(
        "pick_model",
        table(lambda x, y, kind: "yes" if (x > 0.3) == (kind == "a") else "No") + "\nlast,1,1,b,,\nwide,1,1,b,,ＮＯ",
    )
    scores = {entry["model"]: entry["score"] for entry in reversed(result.details["leaderboard"])}
    assert scores["Decision tree"] > 0.93 > 0.8 > scores["Logistic regression"] and scores["Baseline"] < 0.65
    assert result.facts["rows"] == 241 and result.details["columns"] == ["x", "y", "kind"]
    assert sorted(result.details["classes"]) == ["no", "yes"] and result.rows[0][0] == result.facts["best_model"]
    for words in (
        "Rows with no label: 1",
        "id is not used",
        "day is not used",
        "y has 6 missing values",
        "each class: no 1",
    ):
        assert any(words in note for note in result.notes)


def test_a_line_wins_where_one_will_do_however_the_file_is_saved(built_in):
    content = "Sales\n\n" + table(lambda x, y, kind: f"{3 * x + (kind == 'b'):.3f}", ";").replace(".", ",")
    result = built_in("pick_model", content, columns="X,kind", folds=2)
    assert (result.facts["best_model"], result.details["metric"]) == ("Linear regression", "r2") and result.facts[
        "r2"
    ] > 0.999


@pytest.mark.parametrize(
    ("content", "parameters", "words"),
    [
        (table(lambda *_: "same"), {}, "fewer than two"),
        (table(lambda x, *_: x > 0), {"label": "id"}, "240 different values"),
        (table(lambda x, *_: x > 0), {"label": "kind", "predict": "a number"}, "holds text"),
        (table(lambda x, *_: x > 0), {"columns": "id"}, "No column can be a feature.*id is not used"),
        ("x,label\n1,a\n2,b\n", {}, "at least 30 rows"),
    ],
    ids=range(5),
)
def test_a_table_that_will_not_do_is_explained(built_in, content, parameters, words):
    with pytest.raises(InputError, match=words):
        built_in("pick_model", content, **parameters)
