"""The built-in application `why_spark`: a textbook's PageRank, with and without caching and co-partitioning."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from operator import add, itemgetter
from typing import Any

from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.tables.parsing import Columns
from engine.tables.reading import TableScan
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

DAMPING = 0.85
WAYS = {  # whether each caches the links, and whether it partitions them
    "Neither": (False, False),
    "Cached": (True, False),
    "Co-partitioned": (False, True),
    "Both": (True, True),
}
METRICS = ("input_bytes", "shuffle_write_bytes", "shuffle_read_bytes")


class Way:
    """One of the ways, and what it has cost so far."""

    def __init__(self, links: RDD, out_degrees: Broadcast, cached: bool, partitioned: bool) -> None:
        self._sc, self._out_degrees = links.context, out_degrees
        self._count = max(2, self._sc.defaultParallelism)
        self._links = links.partitionBy(self._count) if partitioned else links
        if cached:
            self._links.cache()
        self._received = self._sc.emptyRDD()
        self.costs = dict.fromkeys(("seconds", *METRICS), 0.0)
        self.total = 0.0

    def run_round(self) -> None:
        before, start = self._sc.runtime.metrics.copy(), time.perf_counter()
        joined = self._links.leftOuterJoin(self._received, self._count)
        self._received = joined.mapPartitions(partial(_shares, self._out_degrees)).reduceByKey(add, self._count)
        self.total = self._received.values().sum()
        self.costs["seconds"] += time.perf_counter() - start
        for name in METRICS:
            self.costs[name] += self._sc.runtime.metrics[name] - before[name]


def run(sc: SparkContext, film: Frames, file: InputFile, rounds: int, source: str, target: str) -> Result:
    watch, reading = Stopwatch(), file.as_table("edges")
    choice = file.use(reading, columns.for_edges(reading, source, target))
    scan = TableScan(sc, file.whole, selecting.edges(choice, file.options.missing)._replace(by_line=True))

    def read_links() -> RDD:
        return scan.columns.flatMap(_pairs)

    film.begin("Count each vertex's links")
    degrees = Counter(read_links().map(itemgetter(0)).countByValue())
    file.remark(*scan.findings())
    out_degrees = sc.broadcast(degrees)
    racers = {name: Way(read_links(), out_degrees, *way) for name, way in WAYS.items()}
    film.scene(ways=list(WAYS), edges=degrees.total(), rounds=rounds)
    for number in range(1, rounds + 1):
        film.begin(f"Round {number}")
        for name, racer in racers.items():  # in turn, so that other people's work slows them all alike
            sc.setJobDescription(f"Round {number}: {name.lower()}")
            racer.run_round()
            print(f"Round {number}, {name.lower()}: {racer.costs['seconds']:.2f} s so far.")
        film.frame(f"Round {number}", round=number, costs=[racer.costs for racer in racers.values()])
    watch.lap("race")

    ways = {name: racer.costs | {"rank_received": racer.total} for name, racer in racers.items()}
    rows = [[name, way["seconds"], *(int(way[metric]) for metric in METRICS)] for name, way in ways.items()]
    speed_up = round(ways["Neither"]["seconds"] / ways["Both"]["seconds"], 2)
    facts = {"edges": degrees.total(), "rounds": rounds, "times_as_fast_with_both": speed_up}
    titles = ["way", "seconds", "file bytes read", "shuffle bytes written", "shuffle bytes read"]
    return Result(facts, {"ways": ways}, titles, rows, watch.seconds, bar_column=1)


def _pairs(rows: Columns) -> Iterable[tuple[str, str]]:
    return zip(*(ends.to_pylist() for ends in rows.texts))


def _shares(out_degrees: Broadcast, joined: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, float]]:
    degrees = out_degrees.value
    return ((to, (1 - DAMPING + DAMPING * (received or 0)) / degrees[source]) for source, (to, received) in joined)
