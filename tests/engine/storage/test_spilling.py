"""With 4 MB for a task, each of these has to go through the disk."""

import pickle
from operator import add, itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.api.rdd.sorting import merge_runs
from engine.lineage.taskcontext import current_task
from engine.storage.shuffle import shuffle_group

COUNT = 300_000


@pytest.fixture
def pairs(new_context):
    sc = new_context({"spark.python.worker.memory": "4m"})
    return lambda keys: sc.range(COUNT, numSlices=2).map(lambda n: (n * 7919 % keys, n))


def spilt(rdd, summarise):
    """The summary of an RDD's one partition, whose task must have spilt."""
    ((summary, size),) = rdd.mapPartitions(
        lambda rows: [(summarise(rows), current_task().metrics["spill_bytes"])]
    ).collect()
    assert size > 0
    return summary


def test_a_sort(pairs):
    keys = pairs(COUNT).sortByKey(False, 1).keys()
    assert spilt(keys, lambda rows: list(rows) == list(range(COUNT))[::-1])


@pytest.mark.parametrize("ascending", [True, False])
def test_a_sort_whose_runs_are_long_enough_for_numpy_is_stable(new_context, ascending):
    def pair(n):
        return n * 7919 % 1000, n

    def is_right(rows):
        return list(rows) == sorted(map(pair, range(2 * COUNT)), key=itemgetter(0), reverse=not ascending)

    sc = new_context({"spark.python.worker.memory": "24m"})
    assert spilt(sc.range(2 * COUNT, numSlices=2).map(pair).sortByKey(ascending, 1), is_right)


def test_a_reduction(pairs):
    totals = pairs(COUNT // 2).reduceByKey(add, 1).values()
    assert spilt(totals, lambda rows: (len(rows := list(rows)), sum(rows))) == (COUNT // 2, sum(range(COUNT)))


@pytest.mark.parametrize("keys", [1, 3, 50_000])
def test_a_grouping(pairs, keys):
    groups = pairs(keys).groupByKey(1).values().map(lambda values: (len(values), sum(values)))
    summary = spilt(groups, lambda rows: (len(rows := list(rows)), *map(sum, zip(*rows))))
    assert summary == (keys, COUNT, sum(range(COUNT)))


def test_a_join(pairs):
    matches = pairs(COUNT).join(pairs(COUNT), 1).values()
    assert spilt(matches, lambda rows: sum(left == right for left, right in rows)) == COUNT


@given(st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers()))), st.booleans(), st.integers(1, 4))
def test_merging_runs_is_a_stable_sort(runs, reverse, step):
    key = itemgetter(0)
    stretches = merge_runs([sorted(run, key=key, reverse=reverse) for run in runs], key, reverse, step)
    assert [pair for stretch in stretches for pair in stretch] == sorted(
        (p for run in runs for p in run), key=key, reverse=reverse
    )


@pytest.mark.parametrize("store_memory", ["64k", "64m"])
def test_each_reducer_of_a_large_shuffle_fetches_only_its_own_statuses(new_context, monkeypatch, store_memory):
    sc = new_context(KINDLING_STORE_MEMORY=store_memory)
    tickets, submit = [], sc.runtime.link.submit
    monkeypatch.setattr(sc.runtime.link, "submit", lambda *given: tickets.append(given[2]) or submit(*given))
    groups = sc.range(6_000, numSlices=60).map(lambda n: (n % 100, n)).groupByKey(103).mapValues(list)
    expected = [(key, list(range(key, 6_000, 100))) for key in range(100)]
    assert groups.collect() == expected
    assert isinstance(pickle.loads(tickets[-1]), bytes)  # so it is under 16 KB, and 6,000 statuses are not in it

    sc.runtime.store.free([shuffle_group(shuffle) for shuffle in sc.runtime.scheduler.shuffles])
    assert groups.collect() == expected
