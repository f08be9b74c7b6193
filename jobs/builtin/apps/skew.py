"""The built-in application `skew`: one join on an uneven key, by a shuffle, with salt, and by a broadcast."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle
from typing import NamedTuple

from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.tables.parsing import Columns
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.base import Input
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.pictures.names import short_names

MOST_KEYS = 100_000
KEYS_SHOWN = 6
LONGEST_KEY = 24

Order = tuple[str, str]  # its key, and the rest of its row


class Outcome(NamedTuple):
    rows: list[int]  # that each task of the join made
    shuffled_bytes: int
    seconds: float

    @property
    def busiest_share(self) -> float:
        return max(self.rows) / sum(self.rows)


def run(sc: SparkContext, frames: Frames, file: Input, partitions: int, source: str, target: str) -> Result:
    watch = Stopwatch()
    reading = file.as_table("edges")
    choice = columns.for_edges(reading, source, target)
    file.use(reading, choice)
    selection = selecting.edges(choice, file.options.missing)

    frames.begin("Count each key's rows")
    orders = file.scan(selection).flatMap(_by_key).repartition(partitions).setName("the large table").cache()
    small_table = orders.map(lambda order: (order[0], 1)).reduceByKey(int.__add__).setName("the small table").cache()
    counts = Counter(dict(small_table.take(MOST_KEYS + 1)))
    file.remark_on_scan(selection)
    require(counts, "The file has no rows.")
    require(
        len(counts) <= MOST_KEYS, f"The key has over {MOST_KEYS:,} different values, which is too many to broadcast."
    )
    keys, sizes = zip(*counts.most_common(KEYS_SHOWN))
    key_name = choice.layout.name(choice.roles["target"][0])
    frames.scene(rows=counts.total(), keys=len(counts), key_name=key_name[:LONGEST_KEY])
    frames.add("The keys", top=list(zip(short_names(keys, LONGEST_KEY), sizes)))
    watch.lap("load")

    heavy = {key for key, count in counts.items() if count > counts.total() / partitions / 4}
    ways: dict[str, Callable[[], RDD]] = {
        "Shuffle join": lambda: orders.join(small_table, partitions),
        "Salted join": lambda: _salted_join(orders, small_table, heavy, partitions),
        "Broadcast join": lambda: orders.map(partial(_looked_up, sc.broadcast(counts))),
    }
    outcomes = {}
    for title, join in ways.items():
        frames.begin(title)
        outcomes[title] = outcome = _measured(sc, join)
        frames.add(title, **outcome._asdict())
    watch.lap("join")

    rows = [
        [title, round(100 * each.busiest_share), each.shuffled_bytes, round(each.seconds, 2), sum(each.rows)]
        for title, each in outcomes.items()
    ]
    return Result(
        facts={"rows": counts.total(), "keys": len(counts), "rows_of_the_commonest": sizes[0]},
        details={"ways": {title: outcome._asdict() for title, outcome in outcomes.items()}},
        header=["way", "percent in the busiest task", "bytes shuffled", "seconds", "rows joined"],
        rows=rows,
        seconds=watch.seconds,
        notes=[f"Each row is joined on {key_name} to a small table, which has each key's number of rows."],
        bar_column=1,
    )


def _by_key(rows: Columns) -> Iterable[Order]:
    others, keys = rows.texts
    return zip(keys.to_pylist(), others.to_pylist())


def _measured(sc: SparkContext, join: Callable[[], RDD]) -> Outcome:
    before, start = sc.runtime.metrics["shuffle_write_bytes"], time.perf_counter()
    rows = join().run(lambda joined: sum(1 for _ in joined))
    return Outcome(rows, sc.runtime.metrics["shuffle_write_bytes"] - before, time.perf_counter() - start)


def _salted_join(orders: RDD, small_table: RDD, heavy: set[str], partitions: int) -> RDD:
    """A heavy key becomes several, by a number that is added to it. The small table has a copy of its row for each."""
    salts = 8 * partitions  # more than there are partitions, since their hashes fall unevenly

    def salted(rows: Iterable[Order]) -> Iterator[tuple[tuple[str, int], str]]:
        for (key, rest), salt in zip(rows, cycle(range(salts))):
            yield (key, salt if key in heavy else 0), rest

    def copied(row: tuple[str, int]) -> list[tuple[tuple[str, int], int]]:
        key, value = row
        return [((key, salt), value) for salt in range(salts if key in heavy else 1)]

    return orders.mapPartitions(salted).join(small_table.flatMap(copied), partitions)


def _looked_up(small_table: Broadcast, order: Order) -> tuple[str, tuple[str, int]]:
    key, rest = order
    return key, (rest, small_table.value[key])
