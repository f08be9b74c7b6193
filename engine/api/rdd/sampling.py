"""Random samples. The seed is fixed when the RDD is made, so a partition that is rebuilt has the same records."""

from __future__ import annotations

import math
import random
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, islice, pairwise, repeat
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD


def sample(rdd: RDD, withReplacement: bool, fraction: float, seed: int | None = None) -> RDD:
    """Keep each record with the chance `fraction` or, with replacement, that many times on average.

    >>> tenth = sc.range(10_000).sample(False, 0.1, seed=7)
    >>> 900 < tenth.count() < 1100
    True
    """
    _require_fractions([fraction])
    seed = _choose_seed(seed)
    if withReplacement:
        sampler = partial(_sample_with_replacement, partial(_same_fraction, fraction), seed)
    else:
        sampler = partial(_keep_draws_between, 0, fraction, seed)
    return rdd.mapPartitionsWithIndex(sampler, preservesPartitioning=True)


def sampleByKey(rdd: RDD, withReplacement: bool, fractions: Mapping[Any, float], seed: int | None = None) -> RDD:
    """As `sample`, with a fraction for each key."""
    _require_fractions(fractions.values())
    sample_partition = _sample_with_replacement if withReplacement else _sample_without_replacement
    sampler = partial(sample_partition, partial(_fraction_of_key, fractions), _choose_seed(seed))
    return rdd.mapPartitionsWithIndex(sampler, preservesPartitioning=True)


def randomSplit(rdd: RDD, weights: Sequence[float], seed: int | None = None) -> list[RDD]:
    """One RDD for each weight, with about that share of the records. Every record is in exactly one.

    >>> training, test = sc.range(500).randomSplit([0.8, 0.2], seed=7)
    >>> training.count() + test.count()
    500
    """
    total = sum(weights)
    if any(weight < 0 for weight in weights) or not total > 0:
        raise ValueError("Weights must not be negative, and their sum must be positive")
    # With one seed, a record draws the same number in every part, and each part keeps its own range of numbers.
    seed = _choose_seed(seed)
    edges = [edge / total for edge in accumulate(weights, initial=0)]
    return [
        rdd.mapPartitionsWithIndex(partial(_keep_draws_between, low, high, seed), preservesPartitioning=True)
        for low, high in pairwise(edges)
    ]


def takeSample(rdd: RDD, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
    """`num` random records, in random order. One job counts the partitions, and another fetches the chosen."""
    if num < 0:
        raise ValueError("Sample size cannot be negative.")
    if num >= sys.maxsize:
        raise ValueError(f"Sample size cannot be greater than {sys.maxsize - 1}.")
    sizes = rdd.run(actions.count_partition) if num else []
    total = sum(sizes)
    generator = random.Random(_choose_seed(seed))
    if total == 0:
        return []
    if withReplacement:
        positions = generator.choices(range(total), k=num)
    else:
        positions = generator.sample(range(total), min(num, total))

    wanted = sorted(set(positions))
    starts = list(accumulate(sizes, initial=0))
    pick = partial(_records_at_positions, starts, rdd.context.broadcast(wanted))
    record_at = dict(zip(wanted, rdd.mapPartitionsWithIndex(pick).collect()))
    if len(record_at) < len(wanted):
        raise ValueError("This RDD's size changes each time that it is computed. Cache it before sampling it.")
    return [record_at[position] for position in positions]


def _choose_seed(seed: int | None) -> int:
    return random.getrandbits(63) if seed is None else int(seed)


def _require_fractions(fractions: Iterable[float]) -> None:
    for fraction in fractions:
        if not 0 <= fraction < math.inf:
            raise ValueError(f"A fraction must be a number from 0 up, not {fraction}")


# The rest runs on the executors.


def _generator(seed: int, partition: int) -> random.Random:
    """It draws the numbers that PySpark does for this seed, so that an exercise's expected output holds."""
    generator = random.Random(seed ^ partition)
    for _ in range(10):
        generator.randint(0, 1)
    return generator


def _keep_draws_between(low: float, high: float, seed: int, partition: int, records: Iterable[Any]) -> Iterator[Any]:
    """Draw a number from 0 to 1 for each record, and keep the record if its number is in the range."""
    draw = _generator(seed, partition).random
    return (record for record in records if low <= draw() < high)


def _same_fraction(fraction: float, record: object) -> float:
    return fraction


def _fraction_of_key(fractions: Mapping[Any, float], pair: tuple[Any, Any]) -> float:
    return fractions[pair[0]]


def _sample_without_replacement(
    fraction_of: Callable[[Any], float], seed: int, partition: int, records: Iterable[Any]
) -> Iterator[Any]:
    draw = _generator(seed, partition).random
    return (record for record in records if draw() < fraction_of(record))


def _sample_with_replacement(
    fraction_of: Callable[[Any], float], seed: int, partition: int, records: Iterable[Any]
) -> Iterator[Any]:
    generator = _generator(seed, partition)
    for record in records:
        times = _poisson(generator, fraction_of(record))
        yield from repeat(record, times)


def _poisson(generator: random.Random, mean: float) -> int:
    """How many events of a Poisson process fall within one unit of time."""
    events = 0
    if mean < 20:  # products need no logarithm, but underflow for a large mean
        floor = math.exp(-mean)
        product = generator.random()
        while product > floor:
            events += 1
            product *= generator.random()
    else:
        elapsed = generator.expovariate(mean)
        while elapsed <= 1:
            events += 1
            elapsed += generator.expovariate(mean)
    return events


def _records_at_positions(
    starts: list[int], wanted: Broadcast[list[int]], partition: int, records: Iterator[Any]
) -> Iterator[Any]:
    """`wanted` is sorted positions in the whole RDD, and `starts` has the position of each partition's first record."""
    first = bisect_left(wanted.value, starts[partition])
    end = bisect_left(wanted.value, starts[partition + 1])
    next_position = starts[partition]
    for position in wanted.value[first:end]:
        to_skip = position - next_position
        yield from islice(records, to_skip, to_skip + 1)
        next_position = position + 1
