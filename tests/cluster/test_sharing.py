"""Several people's jobs on the same slots."""

import signal
import subprocess
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.harness.service import KINDLING, wait_for

ENDLESS = """
    def spin(n):
        mark(f"spinning-{n}")
        sum(range(10**15))

    SparkContext().range(2, numSlices=2).foreach(spin)
"""


def test_endless_tasks_hold_nobody_up(run, neighbour):
    run(ENDLESS).reaches("spinning-0", "spinning-1")
    assert run("print(SparkContext().range(5).keyBy(bool).groupByKey().count())", neighbour).output() == "2"


def test_a_long_task_that_was_suspended_finishes_on_its_first_attempt(run, neighbour):
    honest = run("""
        def work(n):
            mark(f"working-{n}"); until("go")
            return TaskContext.get().attemptNumber()

        print(SparkContext().range(2, numSlices=2).map(work).collect())
    """).reaches("working-0", "working-1")
    run(ENDLESS, neighbour).reaches("spinning-0", "spinning-1")
    honest.tell("go")
    assert honest.output() == "[0, 0]"


def test_busy_pools_weighted_3_to_1_get_that_share_of_slot_time(new_service, start, sql):
    """The board's own tests try other numbers of slots."""
    slots = 4
    service = new_service(slots=slots)
    flood = "SparkContext().range(10_000, numSlices=10_000).foreach(lambda n: time.sleep({}))"
    scripts = [
        start(service, service.client(name, "--code"), flood.format(length))
        for name, length in [("a", 0.02), ("b", 0.05)]
    ]
    wait_for(lambda: len(service.board.look()["sets"]) == 2)
    sql(
        service, "INSERT INTO jobs_pool (name, weight, min_share, mode, open_to_all) VALUES ('user:a', 3, 0, 'FAIR', 0)"
    )
    wait_for(lambda: service.board.look()["pools"]["user:a"]["weight"] == 3)
    # Starting a runner is charged to its pool, and takes far longer than these tasks, so that must be over first.
    runners = "SELECT DISTINCT pool, slot FROM jobs_taskattempt WHERE state = 'succeeded'"
    wait_for(lambda: len(sql(service, runners)) == 2 * slots, period=0.2)
    since = service.board.look()["time"] + 1

    def slot_time_once_there_is_enough():
        statement = "SELECT pool, sum(ended - started) FROM jobs_taskattempt WHERE started > ? GROUP BY pool"
        used = dict(sql(service, statement, since))
        return used if (used.get("user:b") or 0) > 0.75 * slots else None

    used = wait_for(slot_time_once_there_is_enough, period=0.2)
    assert used["user:a"] / used["user:b"] == pytest.approx(3, rel=0.1)
    assert all(script.client.get(script.id)["state"] == "running" for script in scripts)


def test_a_renamed_pool_keeps_its_running_and_queued_jobs_and_a_deleted_one_lets_them_go(service, run, student):
    lecturer = service.client("lecturer", "--staff")
    (pages,) = service.signed_in(["lecturer"])

    def define(name, weight):
        lecturer.request("PUT", f"pools/{name}", json={"weight": weight, "open_to_all": True}).raise_for_status()

    def busy_pools():
        state = service.board.look()
        return {task_set["pool"]: state["pools"][task_set["pool"]]["weight"] for task_set in state["sets"].values()}

    three_stages = """
        sc = SparkContext()
        for name in ("first", "second", "third"):
            sc.range(4, numSlices=4).foreach(lambda n: (mark(name), until(f"end-{name}")))
    """
    define("labs", weight=3)
    running = run(three_stages, pool="labs").reaches("first")
    queued = run("SparkContext().range(1).count()", pool="labs", after=[running.id])
    wait_for(lambda: b"labs" in (service.board.redis.lindex("dashboard:shares", -1) or b""))

    renamed = {"name": "seminar", "weight": 3, "min_share": 0, "mode": "FAIR", "open_to_all": "on"}
    pages.post(f"{service.address}/pools/{service.board.pool_ids()['labs']}", renamed).raise_for_status()
    wait_for(lambda: busy_pools() == {"seminar": 3})
    assert "labs" not in [pool["name"] for pool in lecturer.request("GET", "pools").json()["items"]]
    assert student.get(queued.id)["pool"] == "seminar"

    define("labs", weight=7)  # another pool, which only has the same name
    running.tell("end-first")
    running.reaches("second")
    assert busy_pools() == {"seminar": 3}

    for name in ("labs", "seminar"):
        lecturer.request("DELETE", f"pools/{name}").raise_for_status()
    wait_for(lambda: busy_pools() == {"seminar": 1})
    running.tell("end-second")
    running.tell("end-third")
    assert running.output() == queued.output() == ""
    assert queued.attempts("DISTINCT pool") == [("user:student",)]


def test_one_application_s_threads_share_by_pool(new_context, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    (tmp_path / "pools.xml").write_text('<allocations><pool name="urgent"><minShare>1</minShare></pool></allocations>')
    sc = new_context({"spark.scheduler.mode": "FAIR", "spark.scheduler.allocation.file": tmp_path / "pools.xml"})
    with ThreadPoolExecutor() as threads:
        endless = threads.submit(sc.range(4, numSlices=4).foreach, lambda n: sum(range(10**15)))
        wait_for(lambda: len(sc.runtime.link.running_tasks()) == 2)
        sc.setLocalProperty("spark.scheduler.pool", "urgent")
        assert sc.range(4).sum() == 6 and not endless.done()
        sc.cancelAllJobs()


def test_a_thread_cannot_choose_a_pool_that_is_not_its_user_s(run):
    script = run("sc = SparkContext(); sc.setLocalProperty('spark.scheduler.pool', 'user:admin'); sc.range(2).count()")
    assert "no pool 'user:admin' that you may use" in script.output()
    assert set(script.attempts("pool")) == {("user:student",)}


def test_a_cap_keeps_an_application_to_one_slot(run):
    script = run(
        "sc = SparkContext(conf=SparkConf().set('spark.cores.max', 1))\n"
        "sc.range(9, numSlices=9).foreach(lambda n: time.sleep(0.05))"
    )
    script.output()
    spans = sorted(script.attempts("started, ended"))
    assert len(spans) == 9 and all(spans[index][1] <= spans[index + 1][0] for index in range(8))


def test_tasks_go_where_their_blocks_are(run):
    script = run("""
        rdd = SparkContext(conf=SparkConf().set("spark.locality.wait", "3s")).range(8, numSlices=8).cache()
        rdd.count(); rdd.count()
    """)
    script.output()
    slots = {(stage, partition): slot for stage, partition, slot in script.attempts("stage, partition, slot")}
    assert all(slots[0, partition] == slots[1, partition] for partition in range(8))


def test_a_straggler_is_beaten_by_its_copy_and_counted_once(run):
    script = run("""
        sc = SparkContext(conf=SparkConf().set("spark.speculation", "true"))
        seen = sc.accumulator(0)

        def step(n):
            seen.add(1)
            if n == 3 and TaskContext.get().attemptNumber() == 0:
                until("never")
            return n

        print(sc.range(10, numSlices=10).map(step).sum(), seen.value)
    """)
    assert script.output() == "45 10"


def test_a_worker_joins_and_drains_while_a_job_runs(service, run):
    script = run("SparkContext().range(3, numSlices=3).foreach(lambda n: (mark(f'holding-{n}'), until('go')))")
    script.reaches("holding-0", "holding-1")
    with subprocess.Popen([*KINDLING, "worker", "--slots", "1"], env=service.environment) as worker:
        try:
            script.reaches("holding-2")
            worker.send_signal(signal.SIGINT)
            wait_for(lambda: len(service.board.live_slots()) == 2)
            assert worker.poll() is None
        finally:
            script.tell("go")
    script.output()
    assert Counter(state for _, _, state in script.attempts()) == {"succeeded": 3}


def test_neither_fifty_submissions_nor_idle_shells_hold_up_somebody_s_first(new_service, start):
    service = new_service(slots=1, settings={"KINDLING_DRIVERS": "2"})
    greedy = service.client("greedy", "--code")
    with ExitStack() as shells:
        for _ in range(2):
            command = [*KINDLING, "shell", "--master", "cluster"]
            shells.enter_context(subprocess.Popen(command, env=service.environment, stdin=subprocess.PIPE))
        wait_for(lambda: len(service.board.look()["apps"]) == 2)
        for _ in range(50):
            greedy.submit(code="import time; time.sleep(600)")
        assert (
            start(service, service.client("modest", "--code"), "print(SparkContext().range(5).sum())").output() == "10"
        )


def test_two_people_s_helpers_of_one_name_never_mix(run, student, neighbour):
    code = "import utils; print(set(SparkContext().range(200, numSlices=200).map(utils.whose).collect()))"
    scripts = {
        name: run(code, client, datasets=[client.upload("utils.py", f"def whose(n): return {name!r}")])
        for name, client in [("student", student), ("neighbour", neighbour)]
    }
    assert all(script.output() == str({name}) for name, script in scripts.items())
