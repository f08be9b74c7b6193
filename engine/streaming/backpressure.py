"""Backpressure: limiting the records that a batch takes, so that it is done before the next one is due."""

import sys

from engine.core.conf import SparkConf, parse_boolean

MIN_RATE = 100  # records a second, however slow the batches are
HEADROOM = 0.9  # a batch should fill this share of its interval
MAX_GROWTH = 4  # from one batch's limit to the next


class Backpressure:
    """`limit` is the most records that each source may give the next batch."""

    def __init__(self, conf: SparkConf, interval: float) -> None:
        self._interval = interval
        self._is_enabled = conf.parsed("spark.streaming.backpressure.enabled", parse_boolean)
        max_rate = conf.parsed("spark.streaming.receiver.maxRate", float)
        initial_rate = conf.parsed("spark.streaming.backpressure.initialRate", float)
        self._min_limit = self._records_at(MIN_RATE)
        self._max_limit = self._records_at(max_rate) if max_rate > 0 else sys.maxsize
        self.limit = min(self._max_limit, self._records_at(initial_rate)) if self._is_enabled else self._max_limit

    def _records_at(self, rate: float) -> int:
        return max(1, int(rate * self._interval))

    def update(self, records: int, seconds: float, was_held_back: bool) -> None:
        """Adjust the limit, after a batch of so many records that took so long.

        A small batch says little about the rate, since most of its time is overhead. So the limit falls only after a
        late batch of some size, and rises only after one that was on time although the limit held records back.
        """
        if not self._is_enabled:
            return
        records_that_fit = int(records * HEADROOM * self._interval / max(seconds, 1e-3))
        was_late = seconds > self._interval
        if was_late and records > self._min_limit:
            wanted = max(self._min_limit, records_that_fit)
        elif was_held_back and not was_late:
            wanted = max(self.limit, min(records_that_fit, MAX_GROWTH * self.limit))
        else:
            return
        self.limit = min(self._max_limit, wanted)
