"""A script that misbehaves meets a stated limit, and its neighbour's job still gives the right answer."""

import subprocess

import psutil
import pytest

from tests.harness.homes import migrated
from tests.harness.service import KINDLING, Service, wait_for

LIMITS = {
    "KINDLING_TIME_LIMIT": "6s",
    "KINDLING_LOG_LIMIT": "100k",
    "KINDLING_DRIVER_MEMORY": "300m",
    "KINDLING_RUNNER_MEMORY": "300m",
    "KINDLING_PROCESS_LIMIT": "4",  # few enough that forks pass it before they pass the memory limit
    "KINDLING_DISK_LIMIT": "50m",
    "KINDLING_STORE_MEMORY": "32m",
}
# Each is bounded, so that a limit that failed would fail the test and not the machine.
MISDEEDS = {
    "segfault": ("__import__('ctypes').string_at(0)", "signal 11"),
    "memory": ("kept = b'x' * 600_000_000; time.sleep(60)", "_MEMORY"),
    "shared memory": (
        "m = __import__('mmap').mmap(-1, 600_000_000); m[::4096] = bytes(len(m[::4096])); time.sleep(60)",
        "_MEMORY",
    ),
    "forks": ("[os.fork() or os.setsid() for _ in range(5)]; time.sleep(60)", "KINDLING_PROCESS_LIMIT"),
    "log": ("[print('x' * 1000) for _ in range(10_000)]; time.sleep(60)", "KINDLING_LOG_LIMIT"),
    "disk": ("[open(f'f{n}', 'wb').write(bytes(10**7)) for n in range(9)]; time.sleep(60)", "KINDLING_DISK_LIMIT"),
}
HONEST = "print(SparkContext().range(1000, numSlices=20).keyBy(lambda n: n % 7).reduceByKey(add).values().sum())"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Service(migrated(tmp_path_factory.mktemp("strict") / "home"), settings=LIMITS) as service:
        yield service, service.client("careless", "--code"), service.client("careful", "--code")


def harms_nobody(start, strict, code):
    """The script's error."""
    service, careless, careful = strict
    script, beside = start(service, careless, code), start(service, careful, HONEST)
    error = script.error()
    assert beside.output() == start(service, careful, HONEST).output() == "499500"
    wait_for(lambda: not (service.runners(1) or service.runners(2) or service.forked_by("jobs.driver.worker")))
    assert not [process for process in psutil.process_iter(["cwd"]) if str(script.work) in (process.info["cwd"] or "")]
    assert len(careless.log(script.id)) < 110_000
    return error


@pytest.mark.parametrize("call", ["misbehave(0)", "SparkContext().range(1, numSlices=1).foreach(misbehave)"])
@pytest.mark.parametrize("misdeed", MISDEEDS)
def test_a_misdeed_in_the_driver_or_in_a_task(start, strict, misdeed, call):
    code, message = MISDEEDS[misdeed]
    assert message in harms_nobody(start, strict, f"def misbehave(n): {code}\n{call}")


def test_a_limit_deletes_nothing_that_was_saved(start, strict):
    service, careless, _ = strict
    code = """
        open("saved.txt", "w").write("precious")
        pairs = SparkContext().range(70).map(lambda n: (n, bytes(10**6))).partitionBy(2)
        pairs.count()
        time.sleep(60)
    """
    script = start(service, careless, code)
    assert "KINDLING_DISK_LIMIT" in script.error()
    assert (script.work / "saved.txt").read_text() == "precious"


def test_an_endless_loop(start, strict):
    code = "SparkContext().range(2).foreach(lambda n: sum(range(10**15)))"
    assert "KINDLING_TIME_LIMIT" in harms_nobody(start, strict, code)


def test_a_shuffle_past_the_store_spills(start, strict):
    service, careless, _ = strict
    code = "print(SparkContext().range(30).map(lambda n: (n, os.urandom(10**6))).partitionBy(3).count())"
    assert start(service, careless, code).output() == "30"


def test_writing_to_redis_past_the_quota(start, strict):
    code = """
        store = SparkContext().runtime.store
        for n in range(300):
            store.redis.hset(store.key("hoard"), n, bytes(10**6))
        time.sleep(60)
    """
    assert "KINDLING_APP_STORE_MEMORY" in harms_nobody(start, strict, code)


def test_a_disk_that_really_fills(new_service, tmp_path, program):
    (data := tmp_path / "small-disk").mkdir()
    mounted = [
        program("unshare"),
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=64m tmpfs "$KINDLING_DATA" && exec "$@"',
        "-",
    ]
    if subprocess.run([mounted[0], "-rm", "true"]).returncode:
        pytest.skip("this user may not mount a disk of its own")
    service = new_service(
        settings={"KINDLING_DATA": str(data), "KINDLING_STORE_MEMORY": "16m"}, kindling=mounted + KINDLING
    )
    client = service.client("student", "--code")
    start = "import os, pyspark\nopen('saved.txt', 'w').write('precious')\nsc = pyspark.SparkContext()\n"
    for greed in (
        "sc.range(200).map(lambda n: (n, os.urandom(10**6))).partitionBy(2).count()",
        "open('big', 'wb').write(bytes(10**8))",
    ):
        assert "disk is full" in client.wait(submission := client.submit(code=start + greed))["error"]
        assert client.request("GET", f"submissions/{submission}/files").json()["items"] == [
            {"path": "saved.txt", "size": 8}
        ]
        assert (
            client.result(client.submit(app="pagerank", dataset=client.upload("edges", "1 2\n" * 10**6)))["edges"]
            == 10**6
        )


def test_a_stream_outlives_the_limit_of_its_log_which_keeps_its_end(start, strict):
    service, careless, _ = strict
    code = """
        from itertools import count
        from pyspark.streaming import StreamingContext
        ssc, batches = StreamingContext(SparkContext(), 0.05), count()
        def show(rdd):
            print(f"{next(batches):09}\\n" * 2000, end="", flush=True)
            if rdd.isEmpty():
                ssc.stop()
        ssc.queueStream([[1]] * 14).foreachRDD(show)
        ssc.start()
        ssc.awaitTermination()
    """
    script = start(service, careless, code)
    kept = script.output() + "\n"
    printed = "".join(f"{batch:09}\n" * 2000 for batch in range(15))
    assert printed.endswith(kept) and 50_000 < len(kept) < 160_000
    for offset, start_given in ((0, len(printed) - len(kept)), (245_000, 245_000)):
        answer = careless.request("GET", f"submissions/{script.id}/log?offset={offset}")
        assert (answer.headers["Kindling-Offset"], answer.text) == (str(start_given), printed[start_given:])
