"""Random samples. The seed is fixed when the RDD is made, so a partition that is rebuilt has the same records."""

from __future__ import annotations

import math
import random
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, islice, pairwise, repeat
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def _fixed(seed: int | None) -> int:
    return random.getrandbits(63) if seed is None else int(seed)


def _generator(seed: int, partition: int) -> random.Random:
    """It draws the numbers that PySpark does for this seed, so that an exercise's expected output holds."""
    generator = random.Random(seed ^ partition)
    for _ in range(10):
        generator.randint(0, 1)
    return generator


def _poisson(generator: random.Random, mean: float) -> int:
    """How many events of a Poisson process fall within one unit of time."""
    events = 0
    if mean < 20:  # products need no logarithm, but underflow for a large mean
        floor, product = math.exp(-mean), generator.random()
        while product > floor:
            events, product = events + 1, product * generator.random()
    else:
        elapsed = generator.expovariate(mean)
        while elapsed <= 1:
            events, elapsed = events + 1, elapsed + generator.expovariate(mean)
    return events


def _require_fractions(fractions: Iterable[float]) -> None:
    for fraction in fractions:
        if not 0 <= fraction < math.inf:
            raise ValueError(f"A fraction must be a number from 0 up, not {fraction}")


def sample(rdd: RDD, withReplacement: bool, fraction: float, seed: int | None = None) -> RDD:
    """Keep each record with the chance `fraction` or, with replacement, that many times on average."""
    _require_fractions([fraction])
    if withReplacement:
        return rdd.mapPartitionsWithIndex(partial(_drawn, True, partial(_same, fraction), _fixed(seed)), True)
    return rdd.mapPartitionsWithIndex(partial(_within, 0, fraction, _fixed(seed)), True)


def sampleByKey(rdd: RDD, withReplacement: bool, fractions: Mapping[Any, float], seed: int | None = None) -> RDD:
    """As `sample`, with a fraction for each key."""
    _require_fractions(fractions.values())
    return rdd.mapPartitionsWithIndex(partial(_drawn, withReplacement, partial(_of_key, fractions), _fixed(seed)), True)


def _same(fraction: float, record: Any) -> float:
    return fraction


def _of_key(fractions: Mapping[Any, float], pair: Any) -> float:
    return fractions[pair[0]]


def _drawn(
    replace: bool, fraction_of: Callable[[Any], float], seed: int, partition: int, records: Iterable[Any]
) -> Iterator[Any]:
    generator = _generator(seed, partition)
    for record in records:
        fraction = fraction_of(record)
        yield from repeat(record, _poisson(generator, fraction) if replace else generator.random() < fraction)


def randomSplit(rdd: RDD, weights: Sequence[float], seed: int | None = None) -> list[RDD]:
    """One RDD for each weight. Every record is in exactly one."""
    if any(weight < 0 for weight in weights) or not sum(weights) > 0:
        raise ValueError("Weights must not be negative, and their sum must be positive")
    seed, total = _fixed(seed), sum(weights)
    edges = [edge / total for edge in accumulate(weights, initial=0)]
    return [rdd.mapPartitionsWithIndex(partial(_within, low, high, seed), True) for low, high in pairwise(edges)]


def _within(low: float, high: float, seed: int, partition: int, records: Iterable[Any]) -> Iterator[Any]:
    draw = _generator(seed, partition).random
    return (record for record in records if low <= draw() < high)


def takeSample(rdd: RDD, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
    """`num` random records, in random order. One job counts the partitions, and another fetches the chosen."""
    if num < 0:
        raise ValueError("Sample size cannot be negative.")
    if num >= sys.maxsize:
        raise ValueError(f"Sample size cannot be greater than {sys.maxsize - 1}.")
    starts = list(accumulate(rdd.run(actions.length) if num else (), initial=0))
    generator, everything = random.Random(_fixed(seed)), range(starts[-1])
    if not everything:
        return []
    drawn = (
        generator.choices(everything, k=num) if withReplacement else generator.sample(everything, min(num, starts[-1]))
    )
    wanted = sorted(set(drawn))
    shared = rdd.context.broadcast(wanted)
    found = dict(zip(wanted, rdd.mapPartitionsWithIndex(partial(_at_positions, starts, shared)).collect()))
    if len(found) < len(wanted):
        raise ValueError("This RDD's size changes each time that it is computed. Cache it before sampling it.")
    return [found[position] for position in drawn]


def _at_positions(starts: list[int], wanted: Any, partition: int, records: Iterator[Any]) -> Iterator[Any]:
    first, end = (bisect_left(wanted.value, start) for start in starts[partition : partition + 2])
    own = wanted.value[first:end]
    gaps = (position - previous - 1 for previous, position in zip([starts[partition] - 1, *own], own))
    return chain.from_iterable(islice(records, gap, gap + 1) for gap in gaps)
