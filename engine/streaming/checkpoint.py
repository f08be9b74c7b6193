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
        self._sc = sc
        self._directory = Location.of(directory, sc.conf).child("streaming")
        self._file = self._directory.child("checkpoint.json")
        self._rdd_directory = self._directory.child("rdds")
        self._saved_as: dict[int, str] = {}  # for each saved RDD's id, the name of its directory

    def save(self, batch: int, streams: Sequence[Stream], interval: float) -> None:
        """Save the RDDs that are new, then replace the file, and only then remove the RDDs that it does not name."""
        still_needed: dict[int, str] = {}
        entries = []
        for stream in _checkpointed(streams):
            rdds = []
            for rdd_batch, rdd in stream.rdds.items():
                if rdd_batch + stream.needed_for > batch:
                    name = self._save_rdd(rdd)
                    still_needed[rdd.id()] = name
                    rdds.append([rdd_batch, name, rdd.getNumPartitions()])
            position = stream.position if isinstance(stream, Source) else None
            entries.append({"position": position, "rdds": rdds})
        self._saved_as = still_needed

        self._rdd_directory.make_directories()
        contents = {"format": FORMAT, "batch": batch, "shape": _shape(streams, interval), "streams": entries}
        self._file.write_bytes(json.dumps(contents).encode())
        for name in set(self._rdd_directory.names()) - set(still_needed.values()):
            self._rdd_directory.child(name).remove()

    def _save_rdd(self, rdd: RDD) -> str:
        """The name of the RDD's directory. It is written only the first time."""
        if rdd.id() not in self._saved_as:
            name = new_token()
            checkpoints.save_now(self._sc, rdd.node, self._rdd_directory.child(name))
            self._saved_as[rdd.id()] = name
        return self._saved_as[rdd.id()]

    def restore(self, streams: Sequence[Stream], interval: float) -> int:
        """Give the streams their saved RDDs and positions. It returns the last batch saved, or 0 if there is none."""
        if not self._file.exists():
            return 0
        contents = json.loads(self._file.read_bytes())
        version = contents["format"]
        if version > FORMAT:
            raise InputError(f"{self._file.url} has format {version}, from a later Kindling. Upgrade this one.")
        if contents["shape"] != _shape(streams, interval):
            raise InputError(
                f"{self._directory.url} is from a program with other sources, windows, states or durations. "
                "To start afresh, remove it or name another directory."
            )
        for stream, entry in zip(_checkpointed(streams), contents["streams"]):
            if isinstance(stream, Source):
                stream.position = entry["position"]
            for batch, name, partitions in entry["rdds"]:
                stream.rdds[batch] = self._load_rdd(name, partitions)
        return contents["batch"]

    def _load_rdd(self, name: str, partitions: int) -> RDD:
        directory = self._rdd_directory.child(name)
        files = [directory.child(f"part-{index:05}") for index in range(partitions)]
        rdd = RDD(self._sc, checkpoints.CheckpointRDD(directory, files))
        self._saved_as[rdd.id()] = name
        return rdd


def _checkpointed(streams: Sequence[Stream]) -> list[Stream]:
    """The streams that carry something from one batch to the next."""
    return [stream for stream in streams if isinstance(stream, Source) or stream.needed_for > 0]


def _shape(streams: Sequence[Stream], interval: float) -> list[Any]:
    """What a program must have in common with the one that saved a checkpoint, to go on from it."""
    return [interval, *([stream.kind, stream.slide, stream.needed_for] for stream in _checkpointed(streams))]
