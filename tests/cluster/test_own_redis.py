"""A Redis that the operator runs, and has set up in their own way."""

import subprocess
from contextlib import ExitStack

import pytest

from engine.storage.redis_server import PrivateRedis


@pytest.fixture
def own_redis():
    """Start a Redis with these options besides the usual ones."""
    with ExitStack() as cleanup:

        def start(*options):
            server = PrivateRedis()
            cleanup.callback(server.remove)
            process = cleanup.enter_context(subprocess.Popen([*server.command, *map(str, options)]))
            cleanup.callback(process.kill)
            server.wait_until_ready(process)
            return server

        yield start


def test_connections_that_redis_closes_for_being_idle(own_redis, new_service, start):
    service = new_service(slots=1, settings={"KINDLING_REDIS_URL": own_redis("--timeout", 1).url})
    code = """
        import ctypes, threading

        def long_task(n):
            if os.path.exists("started"):
                os._exit(1)
            mark("started")
            time.sleep(2.5)
            return n, n

        def hold_up_the_scheduler_s_thread():
            until("started")
            ctypes.PyDLL(None).usleep(2_500_000)  # without releasing the interpreter's lock

        threading.Thread(target=hold_up_the_scheduler_s_thread).start()
        print(SparkContext().range(1, numSlices=1).map(long_task).groupByKey().count())
    """
    script = start(service, service.client("patient", "--code"), code)
    assert script.output() == "1"
    assert sorted(script.attempts()) == [(0, 0, "succeeded"), (1, 0, "succeeded")]
    assert "WARNING" not in service.output
