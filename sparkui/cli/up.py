"""`kindling up`: the whole service on one machine."""

import argparse
import fcntl
import os
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException

from engine.core import settings
from engine.core.errors import SetupError
from engine.storage.redis_server import PrivateRedis
from jobs.real_spark.pools import spark_pools
from sparkui import home
from sparkui.cli import web
from sparkui.cli.celery_workers import CeleryWorkers, default_slots, slot_count, slots_in_words
from sparkui.cli.processes import Process, Processes, python


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("kindling up", description="Start the whole service. Ctrl-C stops it.")
    web.add_options(parser)
    parser.add_argument(
        "--slots", type=slot_count, default=default_slots(), help="how many tasks run at once (default %(default)s)"
    )
    parser.add_argument("--no-drivers", action="store_true", help="leave drivers to `kindling worker --drivers`")
    options = parser.parse_args(arguments)
    settings.check()
    spark_pools()  # which says what is wrong with their file
    home.refuse_unfinished_restore()
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(web.listen(options.host, options.port))
        _lock_home(cleanup)
        address = options.public_url or web.address(listener, options.host)
        environment = web.environment(options)
        redis = None if os.environ.get("KINDLING_REDIS_URL") else PrivateRedis()
        if redis:
            cleanup.callback(redis.remove)
            cleanup.callback(settings.redis_url_file().unlink, missing_ok=True)
        processes = cleanup.enter_context(Processes())
        if redis:
            redis_process = processes.start(Process("Redis server", redis.command, environment))
            redis.wait_until_ready(redis_process.running)
            home.write_secret(settings.redis_url_file(), redis.url, replace=True)
        else:
            from engine.executor import registry  # with Redis's client, which takes much memory

            registry.check_redis(settings.redis_url())

        if settings.store_url():
            from engine.executor import store_nodes  # as above

            store_nodes.check(settings.store_url())

        has_drivers = not options.no_drivers
        workers = cleanup.enter_context(closing(CeleryWorkers(processes, environment, "slot")))
        workers.start(options.slots, has_drivers)
        first_run = web.prepare_database(address, environment)
        try:
            processes.start(web.server(listener, environment))
            processes.start(Process("dispatcher", python("sparkui", "manage", "dispatch"), environment))
            processes.start(Process("recorder", python("sparkui", "manage", "record"), environment))
            host, port = listener.getsockname()[:2]
            has_workers = options.slots > 0 and has_drivers
            if processes.run_until(lambda: _is_ready(host, port, has_workers), starting=True):
                slots = slots_in_words(options.slots)
                print(f"\nKindling is running at {address} with {slots}. Ctrl-C stops it.", flush=True)
        finally:
            # Even after a failure, since the admin's password is never shown again.
            print(first_run or f"  Its state is in {settings.home()}.", flush=True)
        processes.run_until(lambda: False)
    print("Kindling has stopped.")


def _lock_home(cleanup: ExitStack) -> None:
    lock = cleanup.enter_context(open(home.prepare() / "lock", "w"))  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SetupError(
            f"Kindling is already running in {settings.home()}. Stop it, or set another KINDLING_HOME."
        ) from None


def _is_ready(host: str, port: int, has_workers: bool) -> bool:
    """Without workers of its own the service stays unhealthy, so then it is enough that it answers."""
    loopback = {"0.0.0.0": "127.0.0.1", "::": "::1"}
    connection = HTTPConnection(loopback.get(host, host), port, timeout=1)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        status = connection.getresponse().status
        return status == 200 or (status == 503 and not has_workers)
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
