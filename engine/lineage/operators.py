"""What the element-wise transformations do to a partition, on an executor.

They are generators, not the built-in `map` and `filter`, which would take a StopIteration in a user's function for
the end of the partition and silently drop the rest.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any

Records = Iterable[Any]
Function = Callable[[Any], Any]


def mapped(f: Function, records: Records) -> Iterator[Any]:
    return (f(record) for record in records)


def flat_mapped(f: Function, records: Records) -> Iterator[Any]:
    return chain.from_iterable(mapped(f, records))


def filtered(f: Function, records: Records) -> Iterator[Any]:
    return (record for record in records if f(record))


def keyed(f: Function, records: Records) -> Iterator[Any]:
    return ((f(record), record) for record in records)


def paired_with(value: Any, records: Records) -> Iterator[Any]:
    return ((record, value) for record in records)


def values_mapped(f: Function, pairs: Records) -> Iterator[Any]:
    return ((pair[0], f(pair[1])) for pair in pairs)


def values_flat_mapped(f: Function, pairs: Records) -> Iterator[Any]:
    return ((pair[0], value) for pair in pairs for value in f(pair[1]))


def items_at(index: int, records: Records) -> Iterator[Any]:
    return (record[index] for record in records)


def as_one_list(records: Records) -> list[list[Any]]:
    return [list(records)]


def first_two_items(records: Records) -> Iterator[Any]:
    """As in PySpark, a join takes a longer record's second item for its value."""
    return map(itemgetter(0, 1), records)


def unchanged(record: Any) -> Any:
    return record
