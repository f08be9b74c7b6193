"""How many records the sources may give the next batch, so that it is done before the one after is due."""

import sys

from engine.core.conf import SparkConf, boolean

LEAST_RATE = 100  # records a second, however slow the batches are
HEADROOM = 0.9
MOST_GROWTH = 4


class Backpressure:
    def __init__(self, conf: SparkConf, interval: float) -> None:
        self._interval, self._least = interval, max(1, int(LEAST_RATE * interval))
        self._is_on = conf.parsed("spark.streaming.backpressure.enabled", boolean)
        most = conf.parsed("spark.streaming.receiver.maxRate", float)
        self._most = max(1, int(most * interval)) if most > 0 else sys.maxsize
        first = int(conf.parsed("spark.streaming.backpressure.initialRate", float) * interval)
        self.limit = min(self._most, max(1, first)) if self._is_on else self._most

    def note(self, records: int, seconds: float, was_held_back: bool) -> None:
        """A small batch says little about the rate, since most of its time is the same for any size."""
        if not self._is_on:
            return
        possible = int(records * HEADROOM * self._interval / max(seconds, 1e-3))
        if seconds > self._interval and records > self._least:
            self.limit = min(self._most, max(self._least, possible))
        elif was_held_back and seconds <= self._interval:
            self.limit = min(self._most, max(self.limit, min(possible, MOST_GROWTH * self.limit)))
