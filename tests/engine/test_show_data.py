"""What tasks note of their records is true, is bounded, and changes nothing."""

from collections import Counter
from operator import add

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from pyspark.sql import Row, SparkSession

from engine.cluster import sample_budget
from engine.core.events.driver import DataSampled
from engine.lineage.sampling.record_text import LONGEST, record_text


@pytest.fixture
def seen(sc, monkeypatch):
    """Turns the showing on. The list gets each task's event."""
    events, take = [], sc.runtime._take_events

    def noting():
        taken = take()
        events.extend(event for event in taken if isinstance(event, DataSampled))
        return taken

    monkeypatch.setattr(sc.runtime, "_take_events", noting)
    monkeypatch.setattr(sc.runtime, "samples", sample_budget.SampleBudget(shows_data=True))
    return events


def partitions_of(rdd, events):
    found = [each for event in events for each in event.sample.partitions if each.rdd == rdd.id()]
    return sorted(found, key=lambda sample: sample.partition)


def shuffles(events):
    return [event.sample.shuffle for event in sorted(events, key=lambda event: event.partition) if event.sample.shuffle]


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.integers(0, 9)), max_size=40), st.integers(1, 4))
def test_the_samples_are_the_job_s_own_records(sc, seen, pairs, slices):
    source = sc.parallelize(pairs, slices)
    kept = source.filter(lambda pair: pair[1] > 1)
    totals = kept.reduceByKey(add, 3)
    seen.clear()
    outputs = totals.glom().collect()
    events = list(seen)
    for rdd in (source, kept, totals):
        expected = [(len(part), [[repr(record)] for record in part[:5]], True) for part in rdd.glom().collect()]
        assert [(each.count, each.first, each.is_complete) for each in partitions_of(rdd, events)] == expected

    reducer_of = {key: reducer for reducer, part in enumerate(outputs) for key, _ in part}
    for part, sent in zip(kept.glom().collect(), shuffles(events), strict=True):
        counts = Counter(key for key, _ in part)
        assert sent.records == [sum(reducer_of[key] == reducer for key in counts) for reducer in range(3)]
        assert [bool(size) for size in sent.bytes] == [bool(count) for count in sent.records]
        sums = {key: sum(value for other, value in part if other == key) for key in counts}
        expected = {repr(key): (counts[key], reducer_of[key], repr((key, sums[key]))) for key in counts}
        assert {each.key: (each.count, each.reducer, each.combined) for each in sent.keys} == expected
    followed = {each.key: each.first for sample in partitions_of(totals, events) for each in sample.keys}
    assert followed == {repr(key): [repr((key, total))] for part in outputs for key, total in part}


def test_nothing_is_sampled_while_it_is_off(sc, seen):
    sc.runtime.samples.shows_data = False
    assert sc.range(9).keyBy(bool).reduceByKey(add).count() == 2
    assert seen == []


def test_no_iterator_is_used_up_and_none_of_the_user_s_methods_is_called(sc, seen):
    class Greedy:
        def __init__(self, size):
            self.numbers = iter(range(size))

        def __repr__(self):
            return repr(list(self.numbers))

    greedy = sc.range(4, numSlices=2).map(Greedy)
    assert greedy.map(lambda each: sum(each.numbers)).collect() == [0, 0, 1, 3]
    assert partitions_of(greedy, seen)[0].first[0] == ["Greedy(numbers=<range_iterator>)"]
    generators = sc.range(4).map(lambda size: (size, (n for n in range(size))))
    assert generators.mapValues(list).collect() == [(size, list(range(size))) for size in range(4)]
    pairs_as_iterators = sc.range(4).map(lambda n: iter((n % 2, n)))
    assert sorted(pairs_as_iterators.reduceByKey(add).collect()) == [(0, 2), (1, 4)]
    assert sc.parallelize([([1], 2)]).partitionBy(2, len).collect() == [([1], 2)]  # a key that has no hash


def test_no_more_records_are_computed_than_the_job_asks_for(sc, seen):
    computed = sc.accumulator(0)
    numbers = sc.range(1000, numSlices=1).map(lambda n: computed.add(1) or n)
    assert numbers.take(2) == [0, 1] and computed.value == 2
    (sample,) = partitions_of(numbers, seen)
    assert (sample.count, sample.is_complete) == (2, False)


def test_a_record_is_shown_as_it_was_before_a_later_step_changed_it(sc, seen):
    lists = sc.range(1, numSlices=1).map(lambda n: [n])
    assert lists.map(lambda each: each.append(1) or each).collect() == [[0, 1]]
    assert partitions_of(lists, seen)[0].first == [["[0]"]]


def test_a_block_that_was_read_says_so(sc, seen):
    cached = sc.range(9, numSlices=1).cache()
    cached.count(), cached.count()
    assert [(each.from_cache, each.count) for each in partitions_of(cached, seen)] == [(False, 9), (True, 9)]


def test_heavy_keys_are_estimated_in_a_long_partition_and_rare_ones_are_not_named(sc, seen):
    keys = sc.range(400_000, numSlices=1).map(lambda n: ("tea" if n % 4 == 0 else "cake" if n % 10 == 1 else n, 1))
    keys.reduceByKey(add, 2).count()
    (sent,) = shuffles(seen)
    assert sent.is_estimate and sum(sent.records) == 260_002
    assert {each.key: each.count for each in sent.keys} == pytest.approx({"'tea'": 100_000, "'cake'": 40_000}, rel=0.15)


def test_a_job_s_samples_are_bounded(sc, seen, monkeypatch):
    sc.range(50, numSlices=50).keyBy(int).partitionBy(40).count()
    assert len(seen) == 2 * 20 and len(shuffles(seen)[0].records) == 21
    seen.clear()
    monkeypatch.setattr(sample_budget, "FOR_A_JOB", 5_000)
    rdd = sc.parallelize(["x" * 10_000] * 20, 2).keyBy(str)
    for count in range(2, 12):
        rdd = rdd.partitionBy(count)
    assert rdd.count() == 20 and 0 < sum(len(repr(event.sample)) for event in seen) < 10_000


def test_a_long_pipeline_still_fits_the_stack(sc, seen):
    rdd = sc.range(9, numSlices=1)
    for _ in range(350):
        rdd = rdd.map(abs)
    assert rdd.sum() == 36


@given(st.recursive(st.none() | st.integers() | st.text() | st.floats(), lambda inner: st.lists(inner).map(tuple)))
def test_a_plain_record_s_text_is_the_start_of_its_repr(record):
    text = record_text(record)
    assert len(text) <= LONGEST
    if len(repr(record)) <= LONGEST and "…" not in text:
        assert text == repr(record)


def test_other_records_texts():
    endless = []
    endless.append(endless)
    assert record_text(Row(name="oak", height={"m": [30]})) == "Row(name='oak', height={'m': [30]})"
    assert record_text(endless).startswith("[[[") and record_text(10**5000) == "<a number of 16,610 bits>"
    assert record_text(list(range(10**6))).endswith("…")


@pytest.fixture
def spark(sc, seen):
    return SparkSession(sc)


def tables(events):
    """By their columns, the first rows and the count of each RDD of a query."""
    found = {}
    for sample in sorted((each for event in events for each in event.sample.partitions), key=lambda s: s.partition):
        if sample.columns:
            rows, count = found.get((sample.rdd, *sample.columns), ([], 0))
            found[sample.rdd, *sample.columns] = rows + sample.first, count + sample.count
    return [(list(key[1:]), rows, count) for key, (rows, count) in sorted(found.items())]


def test_each_operator_of_a_small_query_shows_its_rows(spark, seen):
    orders = spark.createDataFrame([("tea", 2), ("cake", None), ("tea", 4)], "item string, n int")
    assert orders.where("n > 2 OR n IS NULL").selectExpr("upper(item) AS big").collect() == [("CAKE",), ("TEA",)]
    assert tables(seen) == [
        (["item", "n"], [["tea", "2"], ["cake", "NULL"], ["tea", "4"]], 3),
        (["item", "n"], [["cake", "NULL"], ["tea", "4"]], 2),
        (["big"], [["CAKE"], ["TEA"]], 2),
    ]


def test_a_large_file_s_scan_and_its_exchange_s_keys(spark, seen, tmp_path):
    parquet.write_table(pa.table({"k": [n % 7 // 4 * n for n in range(70_000)]}), tmp_path / "keys.parquet")
    assert spark.read.parquet(str(tmp_path / "keys.parquet")).repartition(3, "k").rdd.count() == 70_000
    assert tables(seen)[0] == (["k"], [["0"], ["0"], ["0"], ["0"], ["4"]], 70_000)
    (sent,) = [each for each in shuffles(seen) if sum(each.records)]
    heaviest = sent.keys[0]
    assert (heaviest.key, heaviest.count, sum(sent.records)) == ("0", 40_000, 70_000)
    assert sent.records[heaviest.reducer] > 40_000
