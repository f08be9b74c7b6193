"""Random pipelines give what plain Python gives."""

import statistics
from collections import Counter
from operator import add

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

pairs = st.lists(st.tuples(st.integers(-3, 6), st.integers(0, 9)), max_size=20)
slices = st.integers(1, 4)


def groups(rows):
    return {key: [value for other, value in rows if other == key] for key, _ in rows}


def totals(rows):
    return [(key, sum(values)) for key, values in groups(rows).items()]


def joined(lefts, rights, every_left=False, every_right=False):
    rows = [(key, (left, right)) for key, left in lefts for other, right in rights if key == other]
    rows += [(key, (left, None)) for key, left in lefts if every_left and key not in dict(rights)]
    rows += [(key, (None, right)) for key, right in rights if every_right and key not in dict(lefts)]
    return [(key, merged(values)) for key, values in rows]


def merged(values):
    return 3 * (-1 if values[0] is None else values[0]) + (-7 if values[1] is None else values[1])


# Each takes pairs of numbers to pairs of numbers: as an RDD, with another and a count, and as a list, with another.
STEPS = {
    "map": (lambda r, o, n: r.map(lambda p: (p[1], p[0])), lambda r, o: [(v, k) for k, v in r]),
    "filter": (lambda r, o, n: r.filter(lambda p: p[1] % 2), lambda r, o: [p for p in r if p[1] % 2]),
    "flatMapValues": (
        lambda r, o, n: r.flatMapValues(lambda v: range(v % 3)),
        lambda r, o: [(k, item) for k, v in r for item in range(v % 3)],
    ),
    "cache": (lambda r, o, n: r.cache(), lambda r, o: r),
    "coalesce": (lambda r, o, n: r.coalesce(n), lambda r, o: r),
    "repartition": (lambda r, o, n: r.repartition(n), lambda r, o: r),
    "partitionBy": (lambda r, o, n: r.partitionBy(n), lambda r, o: r),
    "partitionBy own": (lambda r, o, n: r.partitionBy(n, abs), lambda r, o: r),
    "sortByKey": (lambda r, o, n: r.sortByKey(numPartitions=n), lambda r, o: r),
    "distinct": (lambda r, o, n: r.distinct(), lambda r, o: list(set(r))),
    "reduceByKey": (lambda r, o, n: r.reduceByKey(add, n), lambda r, o: totals(r)),
    "foldByKey": (lambda r, o, n: r.foldByKey(0, add), lambda r, o: totals(r)),
    "groupByKey": (lambda r, o, n: r.groupByKey(n).mapValues(sum), lambda r, o: totals(r)),
    "union": (lambda r, o, n: r + o, lambda r, o: r + o),
    "union with itself": (lambda r, o, n: r + r, lambda r, o: r + r),
    "intersection": (lambda r, o, n: r.intersection(o), lambda r, o: list(set(r) & set(o))),
    "subtract": (lambda r, o, n: r.subtract(o), lambda r, o: [p for p in r if p not in o]),
    "subtractByKey": (lambda r, o, n: r.subtractByKey(o, n), lambda r, o: [p for p in r if p[0] not in dict(o)]),
    "join": (lambda r, o, n: r.join(o).mapValues(merged), joined),
    "leftOuterJoin": (lambda r, o, n: r.leftOuterJoin(o, n).mapValues(merged), lambda r, o: joined(r, o, True)),
    "rightOuterJoin": (lambda r, o, n: r.rightOuterJoin(o).mapValues(merged), lambda r, o: joined(r, o, False, True)),
    "fullOuterJoin": (lambda r, o, n: r.fullOuterJoin(o).mapValues(merged), lambda r, o: joined(r, o, True, True)),
    "cogroup": (lambda r, o, n: r.cogroup(o).mapValues(lambda s: sum(s[0]) + sum(s[1])), lambda r, o: totals(r + o)),
    "cartesian": (
        lambda r, o, n: r.keys().cartesian(o.values()),
        lambda r, o: [(k, v) for k, _ in r for _, v in o],
    ),
}


@settings(max_examples=80)
@given(pairs, pairs, slices, st.lists(st.tuples(st.sampled_from(list(STEPS)), slices), min_size=1, max_size=4))
def test_a_pipeline(sc, rows, others, count, steps):
    rdd, other = sc.parallelize(rows, count), sc.parallelize(others, 2)
    other = other.partitionBy(2) if count % 2 else other
    for name, number in steps:
        rdd, rows = STEPS[name][0](rdd, other, number), STEPS[name][1](rows, others)
    assert Counter(rdd.collect()) == Counter(rows)
    assert sorted(rdd.lookup(1)) == sorted(groups(rows).get(1, []))


@given(pairs, slices, slices, st.booleans())
@example([(n * 7919 % 1000, n) for n in range(5000)], 3, 4, False)
def test_sorting_is_stable(sc, rows, before, after, ascending):
    rdd = sc.parallelize(rows, before)
    assert rdd.sortByKey(ascending, after).collect() == sorted(rows, key=lambda p: p[0], reverse=not ascending)
    assert rdd.sortBy(sum, ascending, after).collect() == sorted(rows, key=sum, reverse=not ascending)


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=30), st.integers(1, 12), st.integers(0, 35))
def test_actions(sc, numbers, count, wanted):
    rdd = sc.parallelize(numbers, count)
    assert rdd.take(wanted) == numbers[:wanted] and list(rdd.toLocalIterator()) == numbers
    assert rdd.top(wanted) == sorted(numbers, reverse=True)[:wanted]
    assert rdd.treeReduce(add, 3) == rdd.treeAggregate(0, add, add) == rdd.fold(0, add) == sum(numbers)
    assert rdd.zipWithIndex().collect() == [(number, index) for index, number in enumerate(numbers)]
    assert len(set(rdd.zipWithUniqueId().values().collect())) == len(numbers)
    assert rdd.zip(rdd.map(str)).collect() == [(number, str(number)) for number in numbers]
    assert rdd.countByValue() == Counter(numbers) and rdd.countApproxDistinct() == len(set(numbers))
    assert rdd.histogram([-50, 0, 50])[1] == [sum(n < 0 for n in numbers), sum(n >= 0 for n in numbers)]
    assert len(sample := rdd.takeSample(False, wanted, 1)) == min(wanted, len(numbers))
    assert Counter(sample) <= Counter(numbers)
    assert sorted(n for part in rdd.randomSplit([1, 2]) for n in part.collect()) == sorted(numbers)
    stats, expected = rdd.stats(), (statistics.fmean(numbers), statistics.stdev(numbers), min(numbers), max(numbers))
    assert (stats.mean(), stats.sampleStdev(), stats.min(), stats.max()) == pytest.approx(expected)


@pytest.mark.parametrize(("ascending", "odd_key"), [(True, 2**63), (False, -(2**63)), (True, True)])
def test_a_large_sort_by_whole_numbers_is_stable_and_keeps_its_objects(sc, ascending, odd_key):
    def pair(n):
        return odd_key if n == 7 else n * 7919 % 1000 - 500, False if n == 8 else n

    found = sc.range(220_000, numSlices=2).map(pair).sortByKey(ascending, 2).collect()
    expected = sorted(map(pair, range(220_000)), key=lambda each: each[0], reverse=not ascending)
    assert found == expected and {type(key) for key, _ in found} == {int, type(odd_key)}
    assert [type(value) for _, value in found] == [type(value) for _, value in expected]
