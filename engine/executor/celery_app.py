"""Celery's part: it starts and replaces the slots' processes, and its messages wake idle slots and start drivers.

Messages only offer work. They are acknowledged early and never redelivered: leases do the recovering.
"""

import gc
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from celery import Celery, signals
from celery.exceptions import SecurityWarning
from redis import RedisError
from redis.connection import parse_url

from engine.executor.confinement import policy
from engine.storage.connection import connect

SERVE_TASK = "kindling.serve"


def slot_queue(slot: str) -> str:
    return f"slot.{slot}"


def create(name: str, redis_url: str) -> Celery:
    for variable in [key for key in os.environ if key.startswith("CELERY_")]:
        del os.environ[variable]  # meant for another program, and Celery prefers them to any setting
    app = Celery(name, set_as_current=False, fixups=[])
    app.conf.update(
        _broker_settings(redis_url),
        accept_content=["json"],
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # Lost messages are sent again by us, so the broker need keep no list of those that a dead worker had.
        broker_transport_options={"global_keyprefix": "celery:", "priority_steps": [0], "ack_emulation": False},
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=60,
        worker_redirect_stdouts=False,
    )
    return app


def _broker_settings(redis_url: str) -> dict[str, Any]:
    """The URL as our own client reads it. Celery reads its options otherwise, and by default checks no certificate."""
    if redis_url.startswith("unix://"):
        return {"broker_url": redis_url.replace("unix://", "redis+socket://", 1)}
    options = parse_url(redis_url)
    parts = urlsplit(redis_url)
    user = quote(options.get("username", ""), safe="")
    password = quote(options.get("password", ""), safe="")
    address = parts.netloc.rpartition("@")[2]
    broker: dict[str, Any] = {"broker_url": f"{parts.scheme}://{user}:{password}@{address}/{options.get('db', 0)}"}
    if parts.scheme == "rediss":
        chosen = {name: value for name, value in options.items() if name.startswith("ssl_")}
        broker["broker_use_ssl"] = {"ssl_cert_reqs": "required", "ssl_check_hostname": True, **chosen}
    return broker


def work(app: Celery, name: str, queue: str, **pool_options: Any) -> None:
    """Run a worker until it is stopped. Not through Celery's command line, which obeys variables such as APP."""
    warnings.filterwarnings("ignore", category=SecurityWarning)  # about root, at length, from every slot
    os.register_at_fork(before=gc.freeze)  # or each child's first collection would copy all of its parent's memory
    worker = app.Worker(
        hostname=name,
        queues=[queue],
        pool_cls="prefork",
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        **pool_options,
    )
    worker.start()


def start_heartbeat(redis_url: str, facts: Mapping[str, str]) -> None:
    """Keep these keys in Redis for as long as the worker lives, with a warning if its machine cannot confine."""
    if warning := policy.shortcoming():
        facts = {**facts, policy.WARNING_KEY: warning}
    redis = connect(redis_url, timeout=5)

    def beat() -> None:
        with suppress(RedisError):
            for key, value in facts.items():
                redis.set(key, value, ex=5)

    @signals.worker_ready.connect(weak=False)
    def start(sender: Any, **_: object) -> None:
        beat()
        sender.timer.call_repeatedly(1, beat)  # in Celery's event loop: this process forks, so it must have no threads


def offer(app: Celery, slot: str) -> None:
    """Tell an idle slot that tasks are waiting."""
    app.send_task(SERVE_TASK, queue=slot_queue(slot))
