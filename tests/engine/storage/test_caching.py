import gc
import os
from pathlib import Path

import pytest
from pyspark import StorageLevel

from engine.storage.blocks import BlockId, BlockManager
from tests.harness.service import wait_for

SMALL_STORE = {"KINDLING_STORE_MEMORY": "40m"}  # of which 24 MB are for cached blocks


class Counted:
    """An RDD of so many megabytes, one to a partition, that knows how many partitions a job had to compute."""

    def __init__(self, sc, megabytes, level=StorageLevel.MEMORY_ONLY, **options):
        self._calls = calls = Path(sc.runtime.store.path(f"calls-{os.urandom(4).hex()}"))

        def make(index):
            with open(calls, "a") as file:
                file.write("x")
            return bytes([index]) * 1_000_000

        self.rdd = sc.range(megabytes, numSlices=megabytes).map(make).persist(level, **options)
        assert self.computed() == megabytes

    def computed(self):
        self._calls.write_text("")
        assert self.rdd.map(lambda data: data[-1]).collect() == list(range(self.rdd.getNumPartitions()))
        return len(self._calls.read_text())

    def block(self):
        return BlockManager(self.rdd.context.runtime.store).find(BlockId(self.rdd.id(), 0))


@pytest.mark.parametrize(
    ("name", "in_memory", "on_disk"),
    [
        *((name, True, 0) for name in ("MEMORY_ONLY", "MEMORY_ONLY_SER", "MEMORY_AND_DISK", "MEMORY_AND_DISK_SER")),
        *((name, True, 1) for name in ("MEMORY_ONLY_2", "MEMORY_AND_DISK_2", "MEMORY_AND_DISK_SER_2")),
        ("OFF_HEAP", True, 0),
        ("DISK_ONLY", False, 1),
        ("DISK_ONLY_2", False, 2),
        ("DISK_ONLY_3", False, 3),
    ],
)
def test_each_level_keeps_its_copies(sc, name, in_memory, on_disk):
    data = Counted(sc, 2, getattr(StorageLevel, name))
    assert (bool(data.block().in_memory), len(data.block().on_disk), data.computed()) == (in_memory, on_disk, 0)


def test_a_second_copy_stands_in_and_then_lineage_does(sc):
    data, store = Counted(sc, 2, StorageLevel.DISK_ONLY_2), sc.runtime.store
    for copy, recomputed in zip(data.block().on_disk, (0, 1)):
        os.remove(store.path(copy.group, copy.token))
        assert data.computed() == recomputed
    assert data.computed() == 0


def test_the_least_recently_used_is_evicted_and_rebuilt(new_context):
    sc = new_context(**SMALL_STORE)
    first, second = Counted(sc, 10), Counted(sc, 10)
    assert first.computed() == 0
    Counted(sc, 10).rdd.unpersist()
    assert first.computed() == 0 and 5 <= second.computed() <= 7


def test_priority_outranks_recency(new_context):
    sc = new_context(**SMALL_STORE)
    precious, ordinary, newest = Counted(sc, 10, priority=1), Counted(sc, 10), Counted(sc, 30)
    assert precious.computed() == 0 and ordinary.block() is None and newest.computed() > 0


def test_memory_and_disk_is_evicted_to_disk(new_context):
    sc = new_context(**SMALL_STORE)
    first, second = Counted(sc, 20, StorageLevel.MEMORY_AND_DISK), Counted(sc, 30, StorageLevel.MEMORY_AND_DISK)
    assert not first.block().in_memory and first.computed() == second.computed() == 0


def test_blocks_and_shuffles_go_with_their_rdd(new_context):
    sc = new_context(**SMALL_STORE)
    store = sc.runtime.store
    rdd = sc.range(40).map(lambda n: (n, os.urandom(1_000_000))).partitionBy(4).persist(StorageLevel.MEMORY_ONLY_2)
    assert rdd.count() == 40 and store.used("cache") and store.used("transit") and len(os.listdir(store.path())) > 1
    del rdd
    gc.collect()
    wait_for(
        lambda: not store.used("cache") and not store.used("transit") and os.listdir(store.path()) == ["files"], 10
    )
    sc.stop()
    assert not os.path.exists(store.path())


def test_a_freed_shuffle_is_made_again(sc):
    counts = sc.range(10).keyBy(bool).groupByKey().mapValues(len)
    assert counts.count() == 2
    counts.cleanShuffleDependencies()
    assert counts.collectAsMap() == {False: 1, True: 9}
