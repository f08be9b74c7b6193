"""A stream's checkpoint: the RDDs that later batches need, and how far each source had been read by then.

One file names both, and is replaced in one step, so they always agree. docs/formats.md describes it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any

from engine.api.context import SparkContext
from engine.api.rdd import checkpoints
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.io.filesystem import Location
from engine.storage.store import new_token
from engine.streaming.sources import Source
from engine.streaming.streams import Stream

FORMAT = 1


class Checkpoint:
    def __init__(self, sc: SparkContext, directory: str | os.PathLike[str]) -> None:
        self._sc, self._directory = sc, Location.of(directory, sc.conf).child("streaming")
        self._file, self._rdds = self._directory.child("checkpoint.json"), self._directory.child("rdds")
        self._names: dict[int, str] = {}  # of the RDDs that are saved, by their ids

    def save(self, batch: int, streams: Sequence[Stream], interval: float) -> None:
        needed = [{own: rdd for own, rdd in it.rdds.items() if own + it.needed_for > batch} for it in streams]
        self._names = {rdd.id(): self._saved(rdd) for rdds in needed for rdd in rdds.values()}
        entries = [
            {
                "position": getattr(stream, "position", None),
                "rdds": [[own, self._names[rdd.id()], rdd.getNumPartitions()] for own, rdd in rdds.items()],
            }
            for stream, rdds in zip(streams, needed)
            if _matters(stream)
        ]
        self._rdds.make_directories()
        about = {"format": FORMAT, "batch": batch, "shape": _shape(streams, interval), "streams": entries}
        self._file.write_bytes(json.dumps(about).encode())
        for name in set(self._rdds.names()) - set(self._names.values()):
            self._rdds.child(name).remove()

    def _saved(self, rdd: RDD) -> str:
        if rdd.id() not in self._names:
            self._names[rdd.id()] = new_token()
            checkpoints.save_now(self._sc, rdd.node, self._rdds.child(self._names[rdd.id()]))
        return self._names[rdd.id()]

    def restore(self, streams: Sequence[Stream], interval: float) -> int:
        """The last batch that was saved, or 0 if there is no checkpoint."""
        if not self._file.exists():
            return 0
        about = json.loads(self._file.read_bytes())
        if about["format"] > FORMAT:
            raise InputError(f"{self._file.url} has format {about['format']}, from a later Kindling. Upgrade this one.")
        if about["shape"] != _shape(streams, interval):
            raise InputError(
                f"{self._directory.url} is from a program with other sources, windows, states or durations. "
                "To start afresh, remove it or name another directory."
            )
        for stream, entry in zip(filter(_matters, streams), about["streams"]):
            if isinstance(stream, Source):
                stream.position = entry["position"]
            for batch, name, partitions in entry["rdds"]:
                place = self._rdds.child(name)
                files = [place.child(f"part-{index:05}") for index in range(partitions)]
                stream.rdds[batch] = rdd = RDD(self._sc, checkpoints.CheckpointRDD(place, files))
                self._names[rdd.id()] = name
        return about["batch"]


def _matters(stream: Stream) -> bool:
    return isinstance(stream, Source) or stream.needed_for > 0


def _shape(streams: Sequence[Stream], interval: float) -> list[Any]:
    return [interval, *([it.kind, it.slide, it.needed_for] for it in streams if _matters(it))]
