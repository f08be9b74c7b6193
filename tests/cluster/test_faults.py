"""Real processes die. The answer is right, accumulators count once, and only what was lost is done again."""

import os
import signal
from collections import Counter
from contextlib import suppress

import psutil
import pytest
from pyarrow import parquet

from tests.harness.homes import migrated
from tests.harness.service import Service, wait_for

# Partitions 0 to 3 finish. 4 and 5 then hold both slots, until the test says go.
HELD_MID_STAGE = """
    sc = SparkContext()
    seen = sc.accumulator(0)

    def step(n):
        seen.add(1)
        if n >= 4:
            mark(f"holding-{n}")
            until("go")
        return n % 2, n

    print(sorted(sc.range(6, numSlices=6).map(step).reduceByKey(add, 2).collect()), seen.value)
"""
ANSWER = "[(0, 6), (1, 9)] 6"


def redone(script):
    return Counter(state for _, _, state in script.attempts()) - Counter(succeeded=8)


def kill_runner(service):
    for runner in service.runners(1):
        with suppress(psutil.NoSuchProcess):  # an earlier test's may be just ending
            runner.kill()


def kill_slot(service):
    service.slot(1).kill()


def kill_worker(service):
    os.killpg(service.child("slot_worker slot-1").pid, signal.SIGKILL)


@pytest.mark.parametrize("kill", [kill_runner, kill_slot, kill_worker])
def test_kill_9(service, run, kill):
    script = run(HELD_MID_STAGE).reaches("holding-4", "holding-5")
    doomed = service.runners(1)
    kill(service)
    wait_for(lambda: not any(runner.is_running() for runner in doomed))
    script.tell("go")
    assert script.output() == ANSWER and redone(script) == {"lost": 1}


def test_a_frozen_slot_comes_back_late_with_its_result(service, run):
    script = run(
        HELD_MID_STAGE.replace("    print(", "    result = (") + "    mark('done'); until('end'); print(*result)"
    )
    script.reaches("holding-4", "holding-5")
    (slot := service.slot(1)).suspend()
    try:
        script.tell("go")
        script.reaches("done")
    finally:
        slot.resume()
    wait_for(lambda: len(service.board.live_slots()) == 2)
    script.tell("end")
    assert script.output() == ANSWER and redone(script) == {"lost": 1}


def test_lost_shuffle_output(service, run):
    script = run("""
        sc = SparkContext()
        seen = sc.accumulator(0)
        totals = sc.range(8, numSlices=4).map(lambda n: seen.add(1) or (n % 2, n)).reduceByKey(add, 1)
        totals.count()
        mark("shuffled"); until("go")
        print(sorted(totals.collect()), seen.value)
    """).reaches("shuffled")
    (key,) = service.board.redis.keys(f"app:{script.application}:shuffle_*")
    service.board.redis.hdel(key, service.board.redis.hkeys(key)[0])
    script.tell("go")
    assert script.output() == "[(0, 12), (1, 16)] 8"
    assert Counter(state for _, _, state in script.attempts()) == {"succeeded": 4 + 1 + 1 + 1, "fetch_failed": 1}


def test_a_lost_cached_block(service, run):
    script = run("""
        sc = SparkContext()
        seen = sc.accumulator(0)
        squares = sc.range(8, numSlices=4).map(lambda n: seen.add(1) or n * n).cache()
        squares.count()
        mark("cached"); until("go")
        print(squares.sum(), squares.sum(), seen.value)
    """).reaches("cached")
    service.board.redis.delete(*service.board.redis.keys(f"app:{script.application}:rdd_*_2-*"))
    script.tell("go")
    assert script.output() == "140 140 8" and script.blocks_computed() == 4 + 1


@pytest.mark.parametrize("part", ["gunicorn", "manage record"])
def test_a_restart_of_the_web_server_or_the_recorder_loses_no_event(service, run, part):
    script = run(HELD_MID_STAGE).reaches("holding-4", "holding-5")
    (victim := service.child(part)).suspend()
    script.tell("go")
    wait_for((script.work.parent / "outcome.json").exists)
    os.killpg(victim.pid, signal.SIGKILL)
    wait_for(lambda: service.child(part).pid != victim.pid and service.is_ready())
    assert script.output() == ANSWER
    assert [state for _, _, state in script.attempts()] == ["succeeded"] * 8


@pytest.mark.parametrize(("victim", "reason"), [("driver", "signal 9"), ("supervisor", "Interrupted")])
def test_a_dead_driver_s_tasks_stop_and_its_keys_are_freed(service, run, victim, reason):
    script = run(HELD_MID_STAGE).reaches("holding-4", "holding-5")
    application, (driver,) = script.application, service.forked_by("jobs.driver.worker")
    assert service.board.redis.keys(f"app:{application}:*")
    for process in [driver] if victim == "driver" else service.child("jobs.driver.worker").children():
        if "forkserver" not in " ".join(process.cmdline()) or process is driver:
            process.kill()
    assert reason in script.error()
    wait_for(lambda: not (service.runners(1) or service.runners(2) or service.board.redis.keys(f"app:{application}:*")))
    assert application not in service.board.redis.acl_users() and not (script.work.parent / "scratch").exists()


@pytest.fixture(scope="module")
def one_at_a_time(tmp_path_factory):
    """A service where a person's second submission waits for their first, and that person."""
    home = migrated(tmp_path_factory.mktemp("restarts") / "home")
    with Service(home, settings={"KINDLING_DRIVERS_PER_USER": "1"}) as service:
        yield service, service.client("student", "--code")


@pytest.mark.parametrize("what", ["Redis", "everything"])
def test_a_restart_loses_no_submission_and_no_result(one_at_a_time, start, what):
    service, client = one_at_a_time
    ranks = client.result(finished := client.submit(app="pagerank", dataset=client.upload("edges", "1 2\n")))
    interrupted = start(service, client, HELD_MID_STAGE).reaches("holding-4", "holding-5")
    queued = start(service, client, "print(SparkContext().range(5).sum())")
    stranded = client.submit(code="pass", after=[client.submit(code="pass", after=[interrupted.id])])
    following = client.submit(code="pass", after=[finished, queued.id])
    if what == "Redis":
        service.child("redis-server").kill()
    else:
        started = service.processes()
        service.process.kill()
        wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in started), 20)
        service.start()
    assert interrupted.error().startswith("Interrupted")
    assert queued.output() == "10" and client.result(finished) == ranks
    assert client.get(stranded)["error"].endswith(f"because submission {interrupted.id} failed.")
    assert client.wait(following)["state"] == "succeeded"
    wait_for(lambda: not list(service.home.glob("data/**/scratch/*")))


@pytest.mark.parametrize(("mode", "fault"), [("overwrite", "cancel"), ("append", "cancel"), ("append", "worker")])
def test_a_write_that_is_stopped_as_it_commits_loses_nothing_and_leaves_nothing(service, run, mode, fault):
    script = run(f"""
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        spark.range(1000).selectExpr("id", "id % 20 day").write.partitionBy("day").parquet("out")
        renames = []

        def stall_at_the_tenth_rename(event, arguments):
            if event == "os.rename":
                renames.append(arguments)
                if len(renames) == 10:
                    mark("committing")
                    until("never")

        sys.addaudithook(stall_at_the_tenth_rename)
        spark.range(500).selectExpr("id", "id % 20 day").write.partitionBy("day").mode("{mode}").parquet("out")
    """).reaches("committing")
    if fault == "cancel":
        script.cancel()
        wait_for((script.work.parent / "outcome.json").exists)
        wait_for(lambda: service.board.redis.ttl(f"submission:{script.id}:cancel") <= 60)
    else:
        os.killpg(service.child("jobs.driver.worker").pid, signal.SIGKILL)
        assert script.error().startswith("Interrupted")
    assert not list(script.work.rglob("_temporary*"))
    assert parquet.read_table(script.work / "out").num_rows == 1000


def test_whatever_an_ended_submission_leaves_in_redis_soon_expires(service, run):
    script = run("open('kept', 'w').write('oak')")
    script.output()
    redis = service.board.redis
    assert redis.keys(f"submission:{script.id}:*")
    wait_for(lambda: all(0 <= redis.ttl(key) <= 60 for key in redis.keys(f"submission:{script.id}:*")), 5)
