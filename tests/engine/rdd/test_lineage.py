import os
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import add

import pytest

from engine.core.errors import SparkException


@pytest.mark.parametrize(
    ("step", "depth"),
    [
        (lambda rdd: rdd.mapValues(lambda n: n + 1), 5000),
        (lambda rdd: rdd.mapValues(lambda n: n + 1).coalesce(2), 2500),
        (lambda rdd: rdd.mapValues(lambda n: n + 1).reduceByKey(add, 1).map(tuple), 600),
    ],
)
def test_a_deep_lineage_runs(sc, step, depth):
    rdd = sc.parallelize([("a", 0), ("b", 1)], 2)
    for _ in range(depth):
        rdd = step(rdd)
    assert rdd.collectAsMap() == {"a": depth, "b": depth + 1}
    assert rdd.toDebugString().count(b"\n") >= depth


def test_each_round_of_a_loop_sees_its_own_variables(sc):
    rdd = sc.parallelize([("a", 0)])
    for amount in (1, 10, 100):
        rdd = rdd.map(lambda pair: (pair[0], pair[1] + amount)).reduceByKey(add)  # noqa: B023
    assert rdd.collect() == [("a", 111)]


@pytest.mark.parametrize("method", ["checkpoint", "localCheckpoint"])
def test_a_checkpoint_outlives_its_source(sc, tmp_path, method):
    sc.setCheckpointDir(tmp_path / "checkpoints")
    (tmp_path / "numbers").write_text("1\n2\n1\n")
    numbers = sc.textFile(str(tmp_path / "numbers")).map(int).distinct()
    getattr(numbers, method)()
    assert not numbers.isCheckpointed() and numbers.map(str).count() == 2
    (tmp_path / "numbers").unlink()
    assert numbers.isCheckpointed() and numbers.unpersist().sum() == 3
    assert b"FileRDD" not in numbers.toDebugString()
    assert bool(numbers.getCheckpointFile()) == (method == "checkpoint")


def test_the_debug_string_marks_shuffles(sc):
    lines = sc.range(4, numSlices=2).keyBy(str).reduceByKey(add, 3).toDebugString().decode().splitlines()
    assert [line.split("[")[0] for line in lines] == ["(3) ShuffledRDD", " +-(2) MapPartitionsRDD", "    |  RangeRDD"]


def test_jobs_from_many_threads_share_one_shuffle(sc, stages_run):
    totals = sc.range(1000).keyBy(lambda n: n % 10).reduceByKey(add)
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(totals.lookup, range(10)))
    assert found == [[49_500 + 100 * key] for key in range(10)]
    assert [operation for operation, _ in stages_run].count("reduceByKey") == 1


def test_pipe(sc):
    shout = f"{sys.executable} -c 'import os, sys; print(sys.stdin.read().upper() + os.environ[\"END\"]); exit(3)'"
    assert sc.parallelize(["a; ls", 1], 1).pipe(shout, {"END": "."}).collect() == ["A; LS", "1", "."]
    with pytest.raises(SparkException, match="exited with code 3"):
        sc.parallelize(["a"], 1).pipe(shout, {"END": "."}, checkCode=True).collect()
    assert sc.parallelize([1], 1).pipe("yes", {"PATH": os.environ["PATH"]}).take(2) == ["y", "y"]


def test_what_is_not_supported_says_so(sc):
    for attempt in (sc.range(1).barrier, sc.show_profiles):
        with pytest.raises(NotImplementedError, match="not supported"):
            attempt()
    with pytest.raises(ImportError, match=r"does not support pyspark\.profiler"):
        __import__("pyspark.profiler")
