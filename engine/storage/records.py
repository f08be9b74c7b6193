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


def dumps(value: Any) -> bytes:
    if this_process.is_runner:
        # Several times as quick for objects. It fails on what the program has defined, which no runner can import.
        with suppress(Exception):
            return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    try:
        return pickling.dumps(value)
    except MemoryError:
        raise
    except Exception as error:
        raise NotSerializable(f"records must be picklable to leave a task, and these are not: {error}") from None


def pickled_batches(records: Iterable[Any]) -> Iterator[tuple[list[Any], bytes]]:
    """Batches beside their bytes. They start at one record, which may be huge, and grow while they stay small."""
    remaining, count = iter(records), 1
    while batch := list(islice(remaining, count)):
        data = dumps(batch)
        count = max(1, min(16 * count, MAX_BATCH, len(batch) * BATCH_BYTES // len(data)))
        yield batch, data


def unpickled(batches: Iterable[bytes]) -> Iterator[Any]:
    return chain.from_iterable(map(pickle.loads, batches))
