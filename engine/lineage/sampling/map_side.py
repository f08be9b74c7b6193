"""A map task's writer that also notes what it sends to each reducer."""

from typing import Any

from engine.core.events.samples import ShuffleSample
from engine.lineage.sampling.keys import KeyCensus
from engine.storage.shuffle import MapOutput, ShuffleWriter
from engine.storage.store import Store


class SamplingWriter(ShuffleWriter):
    def __init__(self, store: Store, shuffle_id: int, sample: ShuffleSample, combines: bool) -> None:
        super().__init__(store, shuffle_id)
        self.census = KeyCensus(combines)
        self._sample = sample

    def write(self, buckets: dict[int, list[Any]]) -> None:
        self.census.find_in(buckets)
        for reducer, bucket in buckets.items():
            self._sample.note_sent(reducer, len(bucket) // 2)
        super().write(buckets)

    def close(self) -> MapOutput:
        return super().close()._replace(heavy_keys=self.census.finish(self._sample))
