"""The Celery worker that is one slot: `python -m engine.executor.slot_worker NAME DESCRIPTOR [MODULE …]`.

The descriptor is of the file that the worker's slots share for their pulse. The modules are imported for its runners.
"""

import mmap
import sys
import threading
from contextlib import suppress

from celery import signals
from redis import RedisError

from engine.core import settings
from engine.executor import celery_app
from engine.executor.forkserver import ForkServer, harmless_environment
from engine.executor.pulse import Pulse
from engine.executor.slot import Slot
from engine.scheduler.board import Board
from engine.storage.connection import connect

# How long a slot with no task listens for its bell, which brings an iterative job's next stage sooner than Celery can.
LINGER = 0.3


def main(name: str, descriptor: str, *preload: str) -> None:
    worker, _, number = name.rpartition("-")
    shared_memory = mmap.mmap(int(descriptor), 0)
    url = settings.redis_url()
    server = ForkServer(["engine.executor.runner", *preload], harmless_environment())
    app = celery_app.create("slot", url)
    slot: Slot

    @signals.worker_process_init.connect(weak=False)
    def join(**_: object) -> None:
        nonlocal slot
        slot = Slot(Pulse(worker, int(number), shared_memory), url, server)
        threading.Thread(target=slot.stand_by, daemon=True).start()

    @signals.worker_shutting_down.connect(weak=False)
    def drain(**_: object) -> None:
        with suppress(RedisError):
            Board(connect(url)).drain(name)

    @app.task(name=celery_app.SERVE_TASK)
    def serve() -> None:
        slot.serve(LINGER)

    celery_app.start_heartbeat(url, {})
    try:
        celery_app.work(app, f"slot@{name}", celery_app.slot_queue(name), concurrency=1)
    finally:
        server.stop()
        with suppress(RedisError):
            Board(connect(url)).leave(name)


if __name__ == "__main__":
    main(*sys.argv[1:])
