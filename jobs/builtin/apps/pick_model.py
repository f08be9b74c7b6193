"""The built-in application `pick_model`: several models and settings, cross-validated on the same folds."""

import math
from typing import Any, NamedTuple

from engine.api.context import SparkContext
from engine.core.errors import require
from engine.sql.session import SparkSession
from jobs.builtin.inputs import model_table
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from mllib.ml.bayes import NaiveBayes
from mllib.ml.evaluation import MulticlassClassificationEvaluator, RegressionEvaluator
from mllib.ml.linear_classifiers import LogisticRegression
from mllib.ml.linear_regression import LinearRegression
from mllib.ml.pipeline import Pipeline
from mllib.ml.tree_classifiers import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from mllib.ml.tree_regressors import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from mllib.ml.tuning import CrossValidator

FEWEST_ROWS_IN_A_FOLD = 10
BASELINE = "Baseline"


class Candidate(NamedTuple):
    title: str
    kind: Any
    settings: dict[str, Any]

    @property
    def listed(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.settings.items())

    def estimator(self, seed: int) -> Any:
        made = self.kind(**self.settings)
        return made.setSeed(seed) if made.hasParam("seed") else made


def _candidates(classes: int) -> list[Candidate]:
    """The simplest first, since the first of equals wins."""
    kinds = (LogisticRegression, DecisionTreeClassifier, RandomForestClassifier, GBTClassifier)
    linear, tree, forest, boosted = (
        kinds if classes else (LinearRegression, DecisionTreeRegressor, RandomForestRegressor, GBTRegressor)
    )
    return [
        Candidate(BASELINE, tree, {"maxDepth": 0}),
        *(
            Candidate("Logistic regression" if classes else "Linear regression", linear, {"regParam": it})
            for it in (0.1, 0.001)
        ),
        *[Candidate("Naive Bayes", NaiveBayes, {"modelType": "gaussian"})] * bool(classes),
        *(Candidate("Decision tree", tree, {"maxDepth": it}) for it in (3, 7)),
        *(Candidate("Random forest", forest, {"maxDepth": it, "numTrees": 20}) for it in (4, 8)),
        *[Candidate("Boosted trees", boosted, {"maxDepth": 4, "maxIter": 15})] * (classes <= 2),
    ]


def run(
    sc: SparkContext, film: Frames, file: InputFile, label: str, columns: str, predict: str, folds: int, seed: int
) -> Result:
    watch = Stopwatch()
    sc.setJobDescription("Prepare the table")
    rows, size, name, features, classes, notes = model_table.prepare(SparkSession(sc), file, columns, label, predict)
    require(
        size >= (fewest := FEWEST_ROWS_IN_A_FOLD * folds),
        f"{folds} folds take at least {fewest} rows, and there are {size}.",
    )
    watch.lap("load")
    candidates, pipeline = _candidates(len(classes)), Pipeline()
    print(f"Trying {len(candidates)} models on {size:,} rows, {folds} times each.", flush=True)
    sc.setJobDescription("Cross-validate")
    metric = "accuracy" if classes else "r2"
    evaluator = (MulticlassClassificationEvaluator if classes else RegressionEvaluator)(metricName=metric)
    grid = [{pipeline.stages: [candidate.estimator(seed)]} for candidate in candidates]
    validator = CrossValidator(
        estimator=pipeline, estimatorParamMaps=grid, evaluator=evaluator, numFolds=folds, seed=seed
    )
    found = validator.setParams(parallelism=sc.defaultParallelism).fit(rows)
    watch.lap("fit")

    require(
        all(map(math.isfinite, found.avgMetrics)),
        f"In one fold {name} never varies, so no model can be scored. Use fewer folds.",
    )
    ranked = sorted(zip(candidates, found.avgMetrics, found.stdMetrics), key=lambda entry: -entry[1])
    (best, score, spread), (runner_up, next_score, _) = ranked[:2]
    meaning = (
        "the share of held-out rows that it got right"
        if classes
        else "the share of the held-out rows' variance that it explained"
    )
    notes += [
        f"A model's {metric} is {meaning}, as a mean of {folds} folds. Its spread is their standard deviation.",
        f"The baseline uses no feature: it always predicts the {'commonest class' if classes else 'mean'}.",
        *[f"{runner_up.title} ({runner_up.listed}) is within the winner's spread, so it may be as good."]
        * (score - next_score <= spread),
        f"In a program, the winner is {best.kind.__name__}({best.listed}).",
    ]
    board = [
        {"model": it.title, "class": it.kind.__name__, "settings": it.settings, "score": mean, "spread": std}
        for it, mean, std in ranked
    ]
    details = {"label": name, "columns": features, "classes": classes, "metric": metric, "leaderboard": board}
    table = [
        [it.title, "" if it.title == BASELINE else it.listed, round(std, 4), round(mean, 4)] for it, mean, std in ranked
    ]
    facts = {"best_model": best.title, metric: round(score, 4), "rows": size}
    return Result(
        facts,
        details,
        ["model", "settings", "spread", metric],
        table,
        watch.seconds,
        notes,
        bar_column=3 if score > 0 else None,
    )
