"""The recorder: moves events from Redis's stream into the database, a batch to a transaction."""

import json
import logging
import time

from django.db import transaction

from engine.core import events
from engine.executor import registry
from jobs import cluster
from jobs.driver.protocol import say_alive
from jobs.history import retention
from jobs.history.fold import Fold
from jobs.models import Application, RecorderPosition

log = logging.getLogger(__name__)

BATCH = 4_000
PAUSE = 0.1  # between batches, so that a busy cluster is recorded in few transactions


class Recorder:
    def __init__(self) -> None:
        self._redis, self._next_pruning = cluster.board().redis, 0.0
        self._position = RecorderPosition.objects.get_or_create(pk=1)[0].event_id

    def step(self) -> None:
        say_alive(self._redis, "recorder")
        # Read before the stream: an application announces its end before it leaves the registry.
        running = registry.running(self._redis)
        read = self._redis.xread({events.STREAM: self._position}, count=BATCH, block=1000)
        if not read:
            self._close_forgotten(running)
            if time.monotonic() >= self._next_pruning and not retention.prune():
                self._next_pruning = time.monotonic() + 600
            return
        entries, fold = read[0][1], Fold()
        with transaction.atomic():
            for _, fields in entries:
                entry = json.loads(fields[b"json"])
                if entry["version"] != events.VERSION:
                    log.warning(
                        "Skipped events of version %s. Run one version of Kindling everywhere.", entry["version"]
                    )
                    continue
                for event in entry["events"]:
                    fold.apply(entry["application"], event)
            fold.rows.write()
            RecorderPosition.objects.update(event_id=(position := entries[-1][0].decode()))
        self._position = position
        self._redis.xtrim(events.STREAM, minid=position, approximate=False)
        if fold.freed_a_place:
            cluster.ring_dispatcher()
        if len(entries) < BATCH:
            time.sleep(PAUSE)

    def _close_forgotten(self, running: set[str]) -> None:
        for application in Application.objects.filter(ended=None).exclude(pk__in=running).values_list("pk", flat=True):
            with transaction.atomic():
                Fold().end_application(application, time.time(), "the cluster was restarted")
