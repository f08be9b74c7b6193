"""What a runner needs in order to run any task of a task set, and the ticket by which it gets that."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.core.closures import Snapshot
from engine.scheduler.stage import TaskSet
from engine.storage import stored_statuses
from engine.storage.shuffle import Statuses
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
    is_interactive: bool = False  # a notebook or a shell, whose user may edit a module between two jobs


class InUse(NamedTuple):
    """The ids of what the program can still reach. Runners drop their copies of anything else."""

    rdds: list[int]
    broadcasts: list[int]


class Ticket(NamedTuple):
    """A pickled `StageCode` or, if that is large, the place in the store where it has been put."""

    data: bytes
    uses_store: bool  # for that, or for the statuses of a large shuffle


class StageCode(NamedTuple):
    # The stage's RDDs, and then the function that consumes the last one's records.
    # Left pickled, so that each task gets a fresh copy of whatever the user's functions captured.
    pipeline: bytes
    map_outputs: dict[int, Statuses]
    environment: Environment
    properties: dict[str, str]
    in_use: InUse
    job_id: int
    is_map_stage: bool
    takes_samples: bool

    @classmethod
    def of(
        cls, task_set: TaskSet, store: Store, environment: Environment, in_use: InUse, takes_samples: bool
    ) -> StageCode:
        stage, job = task_set.stage, task_set.stage.job
        consume = stage.writes.write if stage.writes else job.function
        # Parents come first, so pickle meets each RDD before the one that refers to it, and never goes deep.
        pipeline = Snapshot([*stage.pipeline, consume]).data
        is_map_stage = bool(stage.writes)
        group = task_set_group(task_set.number)
        statuses = {key: stored_statuses.for_ticket(each, store, group) for key, each in task_set.map_outputs.items()}
        return cls(pipeline, statuses, environment, job.properties, in_use, job.id, is_map_stage, takes_samples)

    def ticket(self, store: Store, task_set_number: int) -> Ticket:
        parcel = store.pack(task_set_group(task_set_number), pickle.dumps(self))
        has_stored_statuses = any(
            isinstance(each, stored_statuses.StoredStatuses) for each in self.map_outputs.values()
        )
        return Ticket(pickle.dumps(parcel), uses_store=has_stored_statuses or not isinstance(parcel, bytes))

    @staticmethod
    def redeem(ticket: bytes, store: Store) -> StageCode:
        return pickle.loads(store.unpack(pickle.loads(ticket)))
