"""What a runner needs in order to run any task of a task set, and the ticket by which it gets that."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.core.closures import Snapshot
from engine.scheduler.stage import TaskSet
from engine.storage.shuffle import MapOutputs
from engine.storage.store import Store


def task_set_group(number: int) -> str:
    return f"task_set_{number}"


def result_group(job_id: int) -> str:
    return f"result_{job_id}"


@dataclass
class Environment:
    """The parts of the driver's set-up that its runners take on."""

    task_memory: int
    max_result_size: int
    show_progress: bool = False
    import_paths: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    hidden_packages: tuple[str, ...] = ()


class StageCode(NamedTuple):
    # Left pickled, so that each task gets a fresh copy of whatever the user's functions captured.
    pipeline: bytes
    map_outputs: dict[int, MapOutputs]
    environment: Environment
    properties: dict[str, str]
    in_use: tuple[list[int], list[int]]  # persisted RDDs, and broadcasts
    job_id: int
    is_map_stage: bool

    @classmethod
    def of(cls, task_set: TaskSet, environment: Environment, in_use: tuple[list[int], list[int]]) -> StageCode:
        stage, job = task_set.stage, task_set.stage.job
        ending = stage.writes.write if stage.writes else job.function
        # Parents come first, so pickle meets each RDD before the one that refers to it, and never goes deep.
        pipeline = Snapshot([*stage.pipeline, ending]).data
        return cls(pipeline, task_set.map_outputs, environment, job.properties, in_use, job.id, bool(stage.writes))

    def ticket(self, store: Store, task_set_number: int) -> tuple[bytes, bool]:
        """The ticket, and whether it names something in the store rather than hold it."""
        parcel = store.pack(task_set_group(task_set_number), pickle.dumps(self))
        return pickle.dumps(parcel), not isinstance(parcel, bytes)

    @staticmethod
    def redeem(ticket: bytes, store: Store) -> StageCode:
        return pickle.loads(store.unpack(pickle.loads(ticket)))
