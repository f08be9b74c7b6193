"""The built-in applications, through the API, against SciPy and scikit-learn in one process with both cores."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.csv
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks import inputs
from benchmarks.bench import Bench, median, require, row

ROUNDS = 20


def _read(path: Path, separator: str = ",") -> list[np.ndarray]:
    """With Arrow's threaded reader, the fastest that the peers can have."""
    options = pyarrow.csv.ReadOptions(autogenerate_column_names=True), pyarrow.csv.ParseOptions(delimiter=separator)
    return [column.to_numpy() for column in pyarrow.csv.read_csv(path, *options).columns]


def _compare(
    bench: Bench,
    name: str,
    file: str,
    submission: dict[str, Any],
    peer: tuple[str, Callable[[Path], Any], Callable[[Any], Any]],
    agree: Callable[[dict[str, Any], Any], bool],
    within: dict[str, float],
) -> None:
    (peer_name, load, fit), path = peer, inputs.find(file)
    ours, theirs = [], []
    with bench.cluster() as service:
        client = service.client("bench")
        dataset = client.upload(file, path.read_bytes())
        for _ in bench.runs:
            result = client.result(client.submit(dataset=dataset, **submission))
            start = time.perf_counter()
            data = load(path)
            loaded = time.perf_counter()
            answer = fit(data)
            theirs.append({"load": loaded - start, "fit": time.perf_counter() - loaded})
            ours.append(result["seconds"])
            require(agree(result, answer), f"{name} differs from {peer_name}")
    for part, factor in within.items():
        times = f"(Kindling {median(ours, part):.3g} s, {peer_name} {median(theirs, part):.3g} s)"
        bench.report_limit(f"{name} {part}", median(ours, part) / median(theirs, part), "× the time", factor, times)


@row
def graphx_pagerank(bench: Bench) -> None:
    def load(path: Path) -> tuple[np.ndarray, Any, np.ndarray]:
        sources, targets = _read(path, " ")
        present = np.zeros(max(sources.max(), targets.max()) + 1, bool)
        present[sources] = present[targets] = True
        number, ids = np.cumsum(present, dtype=np.int32) - 1, np.flatnonzero(present)
        edges = scipy.sparse.csr_array(
            (np.ones(len(sources)), (number[targets], number[sources])), (len(ids), len(ids))
        )
        return ids, edges, edges.sum(axis=0)

    def fit(graph: tuple[np.ndarray, Any, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        ids, edges, out_degrees = graph
        dead_ends, shares = np.flatnonzero(out_degrees == 0), 0.85 / np.maximum(out_degrees, 1)
        ranks = np.full(len(ids), 1 / len(ids))
        for _ in range(ROUNDS):
            ranks = edges @ (ranks * shares) + (0.15 + 0.85 * ranks[dead_ends].sum()) / len(ids)
        return ids, ranks

    def agree(result: dict[str, Any], answer: tuple[np.ndarray, np.ndarray]) -> bool:
        ids, ranks = zip(*sorted((item["vertex"], item["rank"]) for item in result["ranks"]))
        return np.array_equal(ids, answer[0]) and np.allclose(ranks, answer[1], rtol=1e-9, atol=0)

    submission = {"app": "pagerank", "params": {"max_rounds": ROUNDS, "tolerance": 0}}
    _compare(
        bench, "graphx_pagerank", "edges_5m.txt", submission, ("SciPy", load, fit), agree, {"load": 2.5, "fit": 1.25}
    )


@row
def kmeans_app(bench: Bench) -> None:
    def fit(points: np.ndarray) -> KMeans:
        return KMeans(10, init=points[:10], n_init=1, max_iter=ROUNDS, tol=0).fit(points)

    def agree(result: dict[str, Any], model: KMeans) -> bool:
        return result["rounds"] == model.n_iter_ == ROUNDS and np.allclose(
            result["centres"], model.cluster_centers_, atol=1e-6
        )

    submission = {"app": "kmeans", "params": {"k": 10, "seeding": "first", "max_rounds": ROUNDS, "tolerance": 0}}
    peer = "scikit-learn", lambda path: np.column_stack(_read(path)), fit
    _compare(bench, "kmeans_app", "points.csv", submission, peer, agree, {"load": 3, "fit": 1.5})


@row
def logreg_app(bench: Bench) -> None:
    def load(path: Path) -> tuple[np.ndarray, np.ndarray]:
        labels, *features = _read(path)
        return np.column_stack(features), labels

    def fit(data: tuple[np.ndarray, np.ndarray]) -> LogisticRegression:
        return LogisticRegression(C=np.inf, tol=1e-6, max_iter=100).fit(*data)

    def agree(result: dict[str, Any], model: LogisticRegression) -> bool:
        return np.allclose(
            [*result["weights"][0], *result["intercepts"]], [*model.coef_[0], *model.intercept_], atol=1e-3
        )

    submission = {"app": "logistic_regression", "params": {"label": "1", "tolerance": 1e-6, "max_rounds": 100}}
    _compare(bench, "logreg_app", "labelled.csv", submission, ("scikit-learn", load, fit), agree, {"load": 3, "fit": 1})
