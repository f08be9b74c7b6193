"""Bringing each group's rows together for a Python function, and finding the groups again in a task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from engine.sql.builtins import apply
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey, WindowCall


def place_in_group(keys: Sequence[Expr], order: Sequence[SortKey] = ()) -> tuple[Attribute, Expr]:
    """A column that numbers each group's rows from 1. The window that computes it leaves them together, in order."""
    row_number: AggregateCall = apply("row_number")  # type: ignore[assignment]
    place = WindowCall(row_number, keys or [b.TRUE], order or [SortKey(b.TRUE)], "")
    return Attribute.holding(place), place


def groups_in(batches: Batches) -> Iterator[Batches]:
    """Each group's rows, in pieces. The last column of the batches is from `place_in_group`."""
    for _, pieces in groupby(_cut_between_groups(batches), key=itemgetter(0)):
        yield (piece for _, piece in pieces)


def _cut_between_groups(batches: Batches) -> Iterator[tuple[int, pa.Table]]:
    """Pieces of the batches, each with its group's number. A group may go on into the next batch."""
    group_number = 0
    for batch in batches:
        starts = np.flatnonzero(batch.columns[-1].to_numpy() == 1).tolist()
        for start, end in zip([0, *starts], [*starts, len(batch)]):
            if end > start:
                yield group_number, batch[start:end]
            if end < len(batch):
                group_number += 1
