"""Merging the states of sketches as they arrive, so that a task never holds all that were sent to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from engine.sql.execution.rdds import Batches, records_of
from engine.sql.execution.statements import SqlRDD

if TYPE_CHECKING:
    from engine.lineage.task import Task

_SHARE_OF_MEMORY = 16  # merging takes DuckDB several copies of the states


class FoldRDD(SqlRDD):
    """Its statement gives rows like those that it takes, but fewer. It is run whenever enough of them have gathered."""

    def produce(self, partition: int, task: Task) -> Batches:
        most_new = task.memory // _SHARE_OF_MEMORY
        held: list[pa.Table] = []
        new_bytes = 0
        for batch in records_of(self.dependencies[0], partition, task):
            if new_bytes > most_new:
                held, new_bytes = list(self._run(held, {}, task)), 0
                if sum(merged.nbytes for merged in held) > 2 * most_new:  # there are many groups, not large ones
                    yield from held
                    held = []
            held.append(batch)
            new_bytes += batch.nbytes
        yield from held
