"""k-means with other settings, for the elbow plot and to compare seedings. Each trial runs in a task, on a sample."""

from functools import partial
from itertools import islice
from typing import NamedTuple, TypedDict

from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import LocalPoints

LARGEST_K = 50
SEEDINGS = {"random": seeding.random_points, "k-means||": seeding.kmeans_parallel}
SEEDS = 10  # for each seeding, at the chosen k
ELBOW_SEEDS = 2  # at each other k
ELBOW_POINTS = 10
MOST_ROUNDS = 50


class Trial(NamedTuple):
    k: int
    seeding: str
    seed: int


class Comparison(TypedDict):
    elbow: list[tuple[int, float]]  # each k that was tried, with its lowest cost
    seedings: dict[str, list[float]]  # each seeding's final cost from each seed


def compare(sc: SparkContext, sample: Block, k: int) -> Comparison:
    """Run all the trials in one job."""
    elbow_ks = _elbow_ks(k, sample.size)
    trials = [Trial(other, "k-means||", seed) for other in elbow_ks if other != k for seed in range(ELBOW_SEEDS)]
    trials += [Trial(k, name, seed) for seed in range(SEEDS) for name in SEEDINGS]
    distributed = sc.parallelize(trials, min(len(trials), 2 * sc.defaultParallelism))
    costs = dict(zip(trials, distributed.map(partial(_final_cost, sc.broadcast(sample))).collect()))

    def lowest_cost(tried: int) -> float:
        return min(cost for trial, cost in costs.items() if trial.k == tried)

    def costs_by_seed(name: str) -> list[float]:
        return [costs[Trial(k, name, seed)] for seed in range(SEEDS)]

    return Comparison(
        elbow=[(tried, lowest_cost(tried)) for tried in elbow_ks],
        seedings={name: costs_by_seed(name) for name in SEEDINGS},
    )


def _elbow_ks(k: int, points: int) -> list[int]:
    """About a dozen values from 1 to twice k, with k itself, and none above the number of points."""
    step = 1 + (2 * k - 1) // (ELBOW_POINTS + 4)
    evenly_spaced = range(1, max(ELBOW_POINTS, 2 * k) + 1, step)
    return [tried for tried in sorted({*evenly_spaced, k}) if tried <= points]


def _final_cost(sample: Broadcast, trial: Trial) -> float:
    points = LocalPoints([sample.value])
    start = SEEDINGS[trial.seeding](points, trial.k, trial.seed)
    for latest in islice(kmeans.rounds(points, start), MOST_ROUNDS):
        if not latest.largest_move:
            break
    return latest.cost_before
