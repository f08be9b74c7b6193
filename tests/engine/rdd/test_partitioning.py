from collections import namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from operator import add

import numpy as np
import pytest


def numbered(sc, count, slices):
    return sc.parallelize([(n, n) for n in range(count)], slices)


def test_partition_counts_are_spark_s(sc):
    two, three = numbered(sc, 6, 2), numbered(sc, 6, 3)
    placed = three.partitionBy(3)
    made = [two.join(three), placed.join(placed), two + three, placed + placed, sc.union([placed, placed])]
    made += [two.cartesian(three), three.coalesce(7), three.repartition(7), three.distinct(), two.subtract(three)]
    assert [rdd.getNumPartitions() for rdd in made] == [5, 3, 5, 3, 6, 6, 3, 7, 3, 5]


def test_what_keeps_a_partitioner(sc):
    placed = numbered(sc, 6, 2).partitionBy(3)
    kept = [placed.mapValues(str), placed.filter(bool), placed.sample(False, 0.5), placed + placed, placed.join(placed)]
    lost = [placed.map(tuple), placed.coalesce(2), placed.distinct(), placed.zipWithIndex(), placed.sortBy(sum)]
    assert all(rdd.partitioner == placed.partitioner for rdd in kept) and not any(rdd.partitioner for rdd in lost)


@pytest.mark.parametrize("arguments", [(3,), (3, abs)])
def test_a_co_partitioned_join_does_not_shuffle(sc, stages_run, arguments):
    left, right = (numbered(sc, 6, 2).partitionBy(*arguments) for _ in range(2))
    assert left.join(right.mapValues(str)).count() == 6
    assert [operation for operation, _ in stages_run] == ["partitionBy", "partitionBy", "count"]


def test_take_reads_no_more_than_it_needs(sc, stages_run):
    seen = sc.accumulator(0)
    assert sc.range(10**12, numSlices=50).map(lambda n: seen.add(1) or n).take(3) == [0, 1, 2]
    assert (stages_run, seen.value) == ([("take", [0])], 3)


def test_ranges_are_even_although_the_input_is_not(sc):
    skewed = sc.range(100_000, numSlices=1) + sc.range(100_000, 101_000, numSlices=3)
    sizes = skewed.sortBy(lambda n: n, numPartitions=4).glom().map(len).collect()
    assert max(sizes) < 1.35 * 101_000 / 4


def test_repartition_evens_the_sizes(sc):
    assert sc.range(12, numSlices=1).repartition(4).glom().map(len).collect() == [3] * 4


def test_equal_keys_meet_whatever_their_type(sc):
    @dataclass(frozen=True)
    class Place:
        name: str
        floor: int | None

    colour, point = Enum("Colour", "RED"), namedtuple("Point", "x y")
    equals = [
        [1, 1.0, True, Decimal(1), np.int64(1)],
        [(None, "a"), point(None, "a"), (None, np.str_("a"))],
        [frozenset([None, 2]), frozenset([2.0, None])],
        [Place("hall", None)] * 2,
        [colour.RED] * 2,
        [int] * 2,
    ]
    keys = [key for group in equals for key in group] * 4
    counts = sc.parallelize(keys, len(keys)).map(lambda key: (key, 1)).reduceByKey(add, 17).values().collect()
    assert sorted(counts) == sorted(4 * len(group) for group in equals)


def test_seeded_samples_are_pyspark_s(sc):
    assert sc.range(100, numSlices=2).sample(False, 0.1, 7).take(6) == [0, 4, 9, 11, 23, 36]
    assert sc.range(10, numSlices=2).sample(True, 1.5, 7).take(7) == [1, 2, 3, 3, 3, 5, 6]
    assert sc.range(3, numSlices=2).sample(True, 25.0, 7).countByValue() == {0: 34, 1: 27, 2: 27}
    assert sc.range(20, numSlices=2).randomSplit([1, 1], 7)[0].collect() == [0, 1, 2, 4, 9, 10, 13, 16, 19]


def test_an_unseeded_sample_is_the_same_each_time(sc):
    sample = sc.range(1000).sample(False, 0.5)
    assert sample.collect() == sample.collect()


def test_distinct_values_are_estimated_within_the_stated_error(sc):
    assert sc.range(200_000).map(lambda n: n // 2).countApproxDistinct(0.02) == pytest.approx(100_000, rel=0.06)


def test_a_loop_does_not_double_its_partitions_for_ever(sc):
    edges = paths = numbered(sc, 4, 2)
    counts = [(paths := paths.union(paths.join(edges)).distinct()).getNumPartitions() for _ in range(9)]
    assert counts == [6, 14, 30, 62, 126, 200, 200, 200, 200]
    assert numbered(sc, 4, 300).join(numbered(sc, 4, 300)).distinct().getNumPartitions() == 600
