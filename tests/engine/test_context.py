import os
from operator import add

import pytest
from pyspark import AccumulatorParam, SparkContext, TaskContext

from engine.core.errors import SparkException
from tests.harness.service import wait_for


def test_word_count(sc, tmp_path):
    (tmp_path / "words.txt").write_text("a b a\nc a b\n")
    words = sc.textFile(str(tmp_path / "words.txt")).flatMap(str.split)
    assert words.map(lambda word: (word, 1)).reduceByKey(add).collectAsMap() == {"a": 3, "b": 2, "c": 1}


def test_transformations_run_nothing(sc, stages_run):
    sc.range(4).map(lambda n: 1 / 0).keyBy(str).groupByKey().cache()
    assert stages_run == []


def test_tasks_run_in_other_processes(sc):
    assert os.getpid() not in sc.range(4).map(lambda _: os.getpid()).collect()


def test_values_are_combined_before_the_shuffle(sc):
    counts = sc.range(100_000, numSlices=2).map(lambda n: (n % 3, 1)).reduceByKey(add)
    assert counts.collectAsMap() == {0: 33_334, 1: 33_333, 2: 33_333}
    outputs = sc.runtime.scheduler.shuffles[counts.node.dependencies[0].id].outputs.values()
    assert sum(sum(output.sizes) for output in outputs) < 200


def test_a_failed_task_is_retried_and_counted_once(sc):
    seen = sc.accumulator(0)

    def flaky(number):
        seen.add(1)
        if TaskContext.get().attemptNumber() < 2:
            raise OSError("not yet")
        return number

    assert sc.range(10).map(flaky).sum() == 45
    assert seen.value == 10


def test_a_custom_accumulator(sc):
    class Union(AccumulatorParam):
        def zero(self, value):
            return set()

        def addInPlace(self, left, right):
            return left | right

    seen = sc.accumulator({"start"}, Union())
    sc.parallelize("abca").foreach(lambda letter: seen.add({letter}))
    assert seen.value == {"start", "a", "b", "c"}


def test_a_big_broadcast_reaches_every_task_until_it_is_destroyed(sc):
    table = sc.broadcast(list(range(500_000)))
    assert sc.parallelize([3, 499_999]).map(lambda index: table.value[index]).collect() == [3, 499_999]
    table.destroy()
    with pytest.raises(Exception, match="destroyed"):
        sc.range(1).map(lambda index: table.value[index]).collect()


def test_a_job_group_is_cancelled_from_another_thread(sc, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    def endless(_):
        (tmp_path / "started").touch()
        while True:
            pass

    def run():
        sc.setJobGroup("doomed", "never ends")
        sc.range(2).foreach(endless)

    with ThreadPoolExecutor() as threads:
        job = threads.submit(run)
        wait_for((tmp_path / "started").exists)
        sc.cancelJobGroup("doomed")
        with pytest.raises(SparkException, match="cancelled"):
            job.result()
    assert sc.range(4).count() == 4


def test_a_second_context_is_refused_with_the_place_of_the_first(sc):
    with pytest.raises(ValueError, match="getOrCreate"):
        SparkContext()


def test_an_unknown_master_is_refused(new_context):
    with pytest.raises(ValueError, match="'yarn' is not supported"):
        new_context(master="yarn")


def test_ctrl_c_while_a_context_starts_stays_a_keyboard_interrupt(new_context, monkeypatch):
    def interrupted(link, application):
        link._channel.send(application)
        raise KeyboardInterrupt

    monkeypatch.setattr("engine.cluster.link.Link.open", interrupted)
    with pytest.raises(KeyboardInterrupt):
        new_context()


def test_classes_can_be_subscripted_in_annotations():
    from pyspark import RDD, Broadcast
    from pyspark.resultiterable import ResultIterable

    assert [kind[int].__origin__ for kind in (RDD, Broadcast, ResultIterable)] == [RDD, Broadcast, ResultIterable]


def test_records_of_the_program_s_own_classes_leave_a_task_whole(submit):
    done = submit("""
        from pyspark import SparkContext

        class Early:
            pass

        sc = SparkContext()

        class Late(Early):
            pass

        made = sc.range(4).map(lambda n: (n % 2, [n, Early(), Late(), lambda: n])).groupByKey().values().flatMap(list)
        print(sorted((f(), type(early) is Early, type(late) is Late) for _, early, late, f in made.cache().collect()))
    """)
    assert done.stdout == f"{[(n, True, True) for n in range(4)]}\n", done.stderr
