"""The built-in application `pick_model`: several models and settings, cross-validated on the same folds."""

import math
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.api.local_properties import own_purpose
from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from jobs.builtin.inputs import model_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.trained import pipeline as trained_pipeline
from jobs.builtin.trained.keeping import keep
from mllib.ml.base import Estimator, Transformer
from mllib.ml.bayes import NaiveBayes
from mllib.ml.evaluation import Evaluator, MulticlassClassificationEvaluator, RegressionEvaluator
from mllib.ml.linear_classifiers import LogisticRegression
from mllib.ml.linear_regression import LinearRegression
from mllib.ml.pipeline import Pipeline, PipelineModel
from mllib.ml.tree_classifiers import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from mllib.ml.tree_regressors import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from mllib.ml.tuning import CrossValidator

FEWEST_ROWS_IN_A_FOLD = 10
BASELINE = "Baseline"


class Candidate(NamedTuple):
    title: str
    kind: type[Estimator]
    settings: dict[str, float | str]

    @property
    def arguments(self) -> str:
        """Its settings, as a program would write them."""
        return ", ".join(f"{name}={value!r}" for name, value in self.settings.items())

    def estimator(self, seed: int) -> Estimator:
        estimator = self.kind(**self.settings)
        if estimator.hasParam("seed"):
            estimator.set(estimator.getParam("seed"), seed)
        return estimator


class Score(NamedTuple):
    """A candidate's metric over the folds."""

    candidate: Candidate
    mean: float
    spread: float


def _classifiers(classes: int) -> list[Candidate]:
    """The simplest first, since the first of equals wins."""
    candidates = [
        Candidate(BASELINE, DecisionTreeClassifier, {"maxDepth": 0}),
        Candidate("Logistic regression", LogisticRegression, {"regParam": 0.1}),
        Candidate("Logistic regression", LogisticRegression, {"regParam": 0.001}),
        Candidate("Naive Bayes", NaiveBayes, {"modelType": "gaussian"}),
        Candidate("Decision tree", DecisionTreeClassifier, {"maxDepth": 3}),
        Candidate("Decision tree", DecisionTreeClassifier, {"maxDepth": 7}),
        Candidate("Random forest", RandomForestClassifier, {"maxDepth": 4, "numTrees": 20}),
        Candidate("Random forest", RandomForestClassifier, {"maxDepth": 8, "numTrees": 20}),
    ]
    if classes <= 2:
        candidates.append(Candidate("Boosted trees", GBTClassifier, {"maxDepth": 4, "maxIter": 15}))
    return candidates


def _regressors() -> list[Candidate]:
    return [
        Candidate(BASELINE, DecisionTreeRegressor, {"maxDepth": 0}),
        Candidate("Linear regression", LinearRegression, {"regParam": 0.1}),
        Candidate("Linear regression", LinearRegression, {"regParam": 0.001}),
        Candidate("Decision tree", DecisionTreeRegressor, {"maxDepth": 3}),
        Candidate("Decision tree", DecisionTreeRegressor, {"maxDepth": 7}),
        Candidate("Random forest", RandomForestRegressor, {"maxDepth": 4, "numTrees": 20}),
        Candidate("Random forest", RandomForestRegressor, {"maxDepth": 8, "numTrees": 20}),
        Candidate("Boosted trees", GBTRegressor, {"maxDepth": 4, "maxIter": 15}),
    ]


def run(
    sc: SparkContext,
    frames: Frames,
    file: Input,
    label: str,
    columns: str,
    predict: str,
    folds: int,
    seed: int,
    rows: str = "write",
) -> Result:
    watch = Stopwatch()
    sc.setJobDescription("Prepare the table")
    with own_purpose("Prepare the table"):
        table = model_table.prepare(SparkSession(sc), file, columns, label, predict)
    fewest_rows = FEWEST_ROWS_IN_A_FOLD * folds
    require(table.size >= fewest_rows, f"{folds} folds take at least {fewest_rows} rows, and there are {table.size}.")
    watch.lap("load")

    candidates = _classifiers(len(table.classes)) if table.classes else _regressors()
    metric = "accuracy" if table.classes else "r2"
    print(f"Trying {len(candidates)} models on {table.size:,} rows, {folds} times each.", flush=True)
    sc.setJobDescription("Cross-validate")
    scores, winner = _cross_validate(sc, table.rows, candidates, _evaluator(metric), folds, seed)
    watch.lap("fit")
    require(
        all(math.isfinite(score.mean) for score in scores),
        f"In one fold {table.label} never varies, so no model can be scored. Use fewer folds.",
    )

    model = _trained(table.encoding, winner)
    rows_notes = keep(model, file, table.encoding.choice, frames.directory, writes_rows=rows == "write")
    watch.lap("rows")

    ranked = sorted(scores, key=lambda score: -score.mean)
    best = ranked[0]
    leaderboard = []
    lines = []
    for candidate, mean, spread in ranked:
        leaderboard.append(
            {
                "model": candidate.title,
                "class": candidate.kind.__name__,
                "settings": candidate.settings,
                "score": mean,
                "spread": spread,
            }
        )
        arguments = "" if candidate.title == BASELINE else candidate.arguments
        lines.append([candidate.title, arguments, round(spread, 4), round(mean, 4)])
    return Result(
        facts={"best_model": best.candidate.title, metric: round(best.mean, 4), "rows": table.size},
        details={
            "label": table.label,
            "columns": table.features,
            "classes": table.classes,
            "metric": metric,
            "leaderboard": leaderboard,
        },
        header=["model", "settings", "spread", metric],
        rows=lines,
        seconds=watch.seconds,
        notes=table.notes + _notes(ranked, metric, folds) + rows_notes,
        bar_column=3 if best.mean > 0 else None,
    )


def _evaluator(metric: str) -> Evaluator:
    if metric == "accuracy":
        return MulticlassClassificationEvaluator(metricName="accuracy")
    return RegressionEvaluator(metricName="r2")


def _cross_validate(
    sc: SparkContext, rows: DataFrame, candidates: list[Candidate], evaluator: Evaluator, folds: int, seed: int
) -> tuple[list[Score], Transformer]:
    """The scores, and the winner fitted to all the rows.

    A grid varies one estimator's parameters. Varying a pipeline's `stages` lets it try different estimators.
    """
    pipeline = Pipeline()
    grid = [{pipeline.stages: [candidate.estimator(seed)]} for candidate in candidates]
    validator = CrossValidator(
        estimator=pipeline,
        estimatorParamMaps=grid,
        evaluator=evaluator,
        numFolds=folds,
        seed=seed,
        parallelism=sc.defaultParallelism,
    )
    model = validator.fit(rows)
    return [Score(*score) for score in zip(candidates, model.avgMetrics, model.stdMetrics)], model.bestModel


def _trained(encoding: model_table.Encoding, winner: Transformer) -> trained_pipeline.Pipeline:
    names = [encoding.choice.layout.name(column) for column in encoding.choice.roles["columns"]]
    whole = PipelineModel([*encoding.stages, winner])
    return trained_pipeline.Pipeline(names, encoding.columns, encoding.words, encoding.classes, whole)


def _notes(ranked: list[Score], metric: str, folds: int) -> list[str]:
    if metric == "accuracy":
        meaning = "the share of held-out rows that it got right"
        baseline = "commonest class"
    else:
        meaning = "the share of the held-out rows' variance that it explained"
        baseline = "mean"
    notes = [
        f"A model's {metric} is {meaning}, as a mean of {folds} folds. Its spread is their standard deviation.",
        f"The baseline uses no feature: it always predicts the {baseline}.",
    ]
    best, second = ranked[:2]
    if best.mean - second.mean <= best.spread:
        runner_up = second.candidate
        notes.append(f"{runner_up.title} ({runner_up.arguments}) is within the winner's spread, so it may be as good.")
    notes.append(f"In a program, the winner is {best.candidate.kind.__name__}({best.candidate.arguments}).")
    return notes
