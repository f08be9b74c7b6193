"""The rows that run learning_workloads.py on both engines, and compare their models as well as their times."""

import json
from functools import partial

from benchmarks.bench import HERE, ROWS, Bench, median, row

PROGRAM = "learning_workloads.py"
# As multiples of Spark's speed. The rows of seeds are there for the models alone.
BARS = {"gaussian_mixture": 2, "lda": 2, "word2vec": 2, "lsh_join": 2}
ONLY_FOR_QUALITY = ("kmeans_random_seeds", "kmeans_parallel_seeds")
WORST_LOSS = 1.05  # as a multiple of Spark's


def _side_by_side(name: str, bench: Bench) -> None:
    ours, theirs = [], []
    with bench.cluster() as service:
        for _ in bench.runs:
            ours.append(json.loads(service.run("submit", "--master", "cluster", str(HERE / PROGRAM), name)))
            theirs.append(json.loads(bench.on_spark(PROGRAM, name)))
    if name in BARS:
        bench.report_speed(name, median(ours), "Spark", median(theirs), BARS[name])
    our_loss, their_loss = median(ours, "loss"), median(theirs, "loss")
    bench.report_limit(
        name, our_loss / their_loss, "× Spark's loss", WORST_LOSS, f"({our_loss:.4g} and {their_loss:.4g})"
    )


@row
def sparse_forest(bench: Bench) -> None:
    """Its peer is scikit-learn, since Spark fails on it with the 4 GB that the other rows give it."""
    with bench.cluster() as service:
        ours, theirs = (
            [json.loads(service.run("submit", "--master", "cluster", str(HERE / PROGRAM), name)) for _ in bench.runs]
            for name in ("sparse_forest", "sparse_forest_in_scikit_learn")
        )
    print(f"{'sparse_forest':22} Kindling {median(ours):.3g} s, scikit-learn {median(theirs):.3g} s")
    our_loss, their_loss = median(ours, "loss"), median(theirs, "loss")
    note = f"({our_loss:.4g} and {their_loss:.4g})"
    bench.report_limit("sparse_forest", our_loss / their_loss, "× its errors", WORST_LOSS, note)


ROWS.update({name: partial(_side_by_side, name) for name in (*BARS, *ONLY_FOR_QUALITY)})
