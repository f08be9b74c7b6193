"""k-means with other settings, for the elbow plot and to compare seedings. Each trial runs in a task, on a sample."""

from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import PointsInHand

LARGEST_K = 50
SEEDINGS = {"random": seeding.random_points, "k-means||": seeding.kmeans_parallel}
SEEDS, ELBOW_SEEDS, ELBOW_POINTS, ROUNDS = 10, 2, 10, 50


class Trial(NamedTuple):
    k: int
    seeding: str
    seed: int


def compare(sc: SparkContext, sample: Block, k: int) -> dict[str, Any]:
    """One job."""
    step = 1 + (2 * k - 1) // (ELBOW_POINTS + 4)
    counts = [count for count in sorted({*range(1, max(ELBOW_POINTS, 2 * k) + 1, step), k}) if count <= sample.size]
    trials = [Trial(count, "k-means||", seed) for count in counts if count != k for seed in range(ELBOW_SEEDS)]
    trials += [Trial(k, name, seed) for seed in range(SEEDS) for name in SEEDINGS]
    dealt = sc.parallelize(trials, min(len(trials), 2 * sc.defaultParallelism))
    costs = dict(zip(trials, dealt.map(partial(_final_cost, sc.broadcast(sample))).collect()))
    return {
        "elbow": [[count, min(cost for trial, cost in costs.items() if trial.k == count)] for count in counts],
        "seedings": {name: [costs[Trial(k, name, seed)] for seed in range(SEEDS)] for name in SEEDINGS},
    }


def _final_cost(sample: Broadcast, trial: Trial) -> float:
    points = PointsInHand([sample.value])
    for latest in islice(kmeans.rounds(points, SEEDINGS[trial.seeding](points, trial.k, trial.seed)), ROUNDS):
        if not latest.largest_move:
            break
    return latest.cost_before
