"""Records as bytes: pickled a batch at a time, since one call per record would cost more than the work."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from engine.core import pickling, this_process
from engine.core.units import KB

BATCH_BYTES = 256 * KB
MAX_BATCH = 32_768


class NotSerializable(pickle.PicklingError):
    """Records cannot be pickled. Another attempt would meet the same records, so none is made."""


def dumps(value: object) -> bytes:
    if this_process.is_runner:
        # Plain pickle is several times as quick for objects, so it is tried first. It fails on classes and functions
        # that the program has defined, since no runner can import those.
        with suppress(Exception):
            return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    try:
        return pickling.dumps(value)
    except MemoryError:
        raise
    except Exception as error:
        raise NotSerializable(f"records must be picklable to leave a task, and these are not: {error}") from None


def pickled_batches(records: Iterable[Any]) -> Iterator[tuple[list[Any], bytes]]:
    """Each batch with its pickle. The first has one record, which may be huge. Later ones grow to `BATCH_BYTES`."""
    remaining = iter(records)
    batch_size = 1
    while batch := list(islice(remaining, batch_size)):
        data = dumps(batch)
        records_that_fit = len(batch) * BATCH_BYTES // len(data)
        batch_size = max(1, min(records_that_fit, 16 * batch_size, MAX_BATCH))
        yield batch, data


def unpickled(batches: Iterable[bytes]) -> Iterator[Any]:
    """The records in these pickled batches."""
    return chain.from_iterable(map(pickle.loads, batches))
