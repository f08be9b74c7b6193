"""The built-in application `why_spark`: a textbook's PageRank, with and without caching and co-partitioning."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from operator import add, itemgetter
from typing import NamedTuple

from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.tables.parsing import Columns
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.base import Input
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

DAMPING = 0.85
METRICS = ("input_bytes", "shuffle_write_bytes", "shuffle_read_bytes")
LEAST_NOISE = 0.15  # as a share of the time. Two equal runs may come out closer than that by chance


class Way(NamedTuple):
    """What is done to the links before the first round."""

    cached: bool
    partitioned: bool


WAYS = {
    "Neither": Way(cached=False, partitioned=False),
    "Cached": Way(cached=True, partitioned=False),
    "Co-partitioned": Way(cached=False, partitioned=True),
    "Both": Way(cached=True, partitioned=True),
}


class Verdict(NamedTuple):
    speed_up: float
    is_noise: bool
    text: str


class Racer:
    """PageRank run in one of the ways, and what it has cost so far."""

    def __init__(self, links: RDD, out_degrees: Broadcast, way: Way) -> None:
        self._sc = links.context
        self._out_degrees = out_degrees
        self._partitions = max(2, self._sc.defaultParallelism)
        self._links = links.partitionBy(self._partitions) if way.partitioned else links
        if way.cached:
            self._links.cache()
        self._received = self._sc.emptyRDD()  # the rank that reached each vertex in the last round
        self.total_received = 0.0
        self.round_seconds: list[float] = []
        self.costs = dict.fromkeys(("seconds", *METRICS), 0.0)

    def run_round(self) -> None:
        metrics_before = self._sc.runtime.metrics.copy()
        start = time.perf_counter()
        joined = self._links.leftOuterJoin(self._received, self._partitions)
        shares = joined.mapPartitions(partial(_shares, self._out_degrees))
        self._received = shares.reduceByKey(add, self._partitions)
        self.total_received = self._received.values().sum()
        self.round_seconds.append(time.perf_counter() - start)
        self.costs["seconds"] = sum(self.round_seconds)
        for name in METRICS:
            self.costs[name] += self._sc.runtime.metrics[name] - metrics_before[name]


def run(sc: SparkContext, frames: Frames, file: Input, rounds: int, source: str, target: str) -> Result:
    watch = Stopwatch()
    reading = file.as_table("edges")
    choice = columns.for_edges(reading, source, target)
    file.use(reading, choice)
    selection = selecting.edges(choice, file.options.missing)._replace(by_line=True)
    scanned = file.scan(selection)

    def read_links() -> RDD:
        """A new RDD each time, so that caching it for one racer does not help another."""
        return scanned.flatMap(_pairs)

    frames.begin("Count each vertex's links")
    degrees = Counter(read_links().map(itemgetter(0)).countByValue())
    file.remark_on_scan(selection)
    out_degrees = sc.broadcast(degrees)
    racers = {name: Racer(read_links(), out_degrees, way) for name, way in WAYS.items()}
    twin = Racer(read_links(), out_degrees, WAYS["Neither"])  # how far it differs from its like is the noise
    frames.begin("Warm up")  # the first round to run also starts the runners, and imports what they need
    Racer(read_links(), out_degrees, WAYS["Neither"]).run_round()
    frames.scene(ways=list(WAYS), edges=degrees.total(), rounds=rounds)

    # They take turns, and another goes first in each round, so that other people's work slows them all alike.
    turns = deque([*racers.items(), ("Neither, again", twin)])
    for number in range(1, rounds + 1):
        frames.begin(f"Round {number}")
        for name, racer in turns:
            sc.setJobDescription(f"Round {number}: {name.lower()}")
            racer.run_round()
            print(f"Round {number}, {name.lower()}: {racer.costs['seconds']:.2f} s so far.")
        turns.rotate(-1)
        verdict = _verdict(racers["Neither"], racers["Both"], twin)
        costs = [racer.costs for racer in racers.values()]
        frames.add(f"Round {number}", round=number, costs=costs, verdict=verdict.text)
    watch.lap("race")

    ways = {}
    rows = []
    for name, racer in racers.items():
        ways[name] = racer.costs | {"rank_received": racer.total_received}
        byte_counts = [int(racer.costs[metric]) for metric in METRICS]
        rows.append([name, racer.costs["seconds"], *byte_counts])
    facts: dict[str, object] = {"edges": degrees.total(), "rounds": rounds}
    speed_up = {"times_as_fast_with_both": round(verdict.speed_up, 2)}
    return Result(
        facts=facts if verdict.is_noise else facts | speed_up,
        details={"ways": ways, "difference_is_noise": verdict.is_noise, **speed_up},
        header=["way", "seconds", "file bytes read", "shuffle bytes written", "shuffle bytes read"],
        rows=rows,
        seconds=watch.seconds,
        notes=[verdict.text],
        bar_column=1,
    )


def _verdict(neither: Racer, both: Racer, twin: Racer) -> Verdict:
    plain = min(neither.costs["seconds"], twin.costs["seconds"])  # a disturbance only ever adds time
    speed_up = plain / both.costs["seconds"]
    if len(both.round_seconds) == 1:
        return Verdict(speed_up, True, "In one round nothing is used again, so any difference in time is noise.")
    gaps = [abs(first - second) for first, second in zip(neither.round_seconds, twin.round_seconds)]
    noise = max(sum(gaps), LEAST_NOISE * plain)
    about_noise = f"Runs of the same work may differ by about {noise:.2f} s here."
    if plain - both.costs["seconds"] <= noise:
        return Verdict(speed_up, True, f"Doing both saved no more time than noise might. {about_noise}")
    return Verdict(
        speed_up, False, f"With both it was {speed_up:.1f} times as fast, which is more than noise. {about_noise}"
    )


def _pairs(rows: Columns) -> Iterable[tuple[str, str]]:
    sources, targets = rows.texts
    return zip(sources.to_pylist(), targets.to_pylist())


def _shares(
    out_degrees: Broadcast, joined: Iterable[tuple[str, tuple[str, float | None]]]
) -> Iterator[tuple[str, float]]:
    """What each link carries to its target: its source's rank, divided among the source's links."""
    degrees = out_degrees.value
    for source, (target, received) in joined:
        rank = 1 - DAMPING + DAMPING * (received or 0)
        yield target, rank / degrees[source]
