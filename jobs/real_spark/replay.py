"""Sends an event log to history, as an application of this driver's own.

A log is untrusted, and so is this process. Its supervisor and the recorder check what it sends as they do any driver's.
"""

import json
import os
from collections.abc import Sequence

from engine.cluster.link import EVENTS_PER_MESSAGE, Link
from engine.core.events.driver import ApplicationReplayed, DriverEvent
from engine.core.messages import supervisor as calls
from jobs.real_spark.translation import Translation

_NOT_AS_SPARK_WRITES_IT = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Replay:
    def __init__(self, link: Link, first_events: Sequence[DriverEvent] = ()) -> None:
        self._link = link
        self._unsent = list(first_events)
        self._is_open = False
        self.log = Translation()
        self.bad_lines = 0

    def take(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            self._unsent += self.log.events_for(json.loads(line))
        except _NOT_AS_SPARK_WRITES_IT:
            self.bad_lines += 1
        if len(self._unsent) >= EVENTS_PER_MESSAGE:
            self.send()

    def send(self) -> None:
        """Nothing is sent until the log has said which application it is of."""
        if self.log.started is None:
            return
        if not self._is_open:
            self._link.open(calls.Open(name=self.log.name, conf=self.log.conf, directory=os.getcwd(), cap=0, pools={}))
            self._is_open = True
        self._link.record(self._unsent)
        self._unsent = []

    def end(self) -> None:
        if self.log.started is not None:
            self._unsent.append(ApplicationReplayed(started=self.log.started, ended=self.log.last_time))
            self.send()
            self._link.close()
