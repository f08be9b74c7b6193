"""The operators of a physical plan. Each knows its columns, its partitioning, and about how many rows it gives."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.physical.partitioning import Partitioning, Slice
from engine.sql.plan.estimates import Estimate
from engine.sql.plan.nodes import Item, columns_of

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode

LABEL_LENGTH = 400
# "hash" is DuckDB's, which is the faster. "Murmur3" is Spark's, for where a program can see it.
Dealing = Literal["hash", "Murmur3", "range", "round robin", "number"]  # by number, the key is the row's bucket


def listed(things: Iterable[object]) -> str:
    text = ", ".join(map(str, things))
    return text if len(text) <= LABEL_LENGTH else text[:LABEL_LENGTH] + "…"


def partitions_in_words(count: int) -> str:
    return "1 partition" if count == 1 else f"{count:,} partitions"


@dataclass(eq=False, repr=False)
class Operator:
    children: Sequence[Operator]
    output: list[Attribute]
    estimate: Estimate
    partitioning: Partitioning
    changes: list[str] = field(default_factory=list, kw_only=True)  # what real sizes led to, in whole sentences

    @property
    def child(self) -> Operator:
        return self.children[0]

    @property
    def expressions(self) -> Sequence[Expr]:
        return ()

    @property
    def options(self) -> Hashable:
        """All that decides its rows, beside its children and its expressions."""
        return ()

    def describe(self) -> str:
        """Its name and, after a colon, its details. One that is not worth showing has none."""
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class Scan(Operator):
    rdd: LineageNode
    what_is_read: Hashable
    description: str

    @property
    def options(self) -> Hashable:
        return self.what_is_read

    def describe(self) -> str:
        return self.description


@dataclass(eq=False, repr=False)
class Project(Operator):
    items: Sequence[Item]

    @property
    def expressions(self) -> Sequence[Expr]:
        return [value for _, value in self.items]

    def describe(self) -> str:
        computed = [column for column, value in self.items if not isinstance(value, Attribute)]
        return f"Project: {listed(computed)}" if computed else ""


@dataclass(eq=False, repr=False)
class Filter(Operator):
    condition: Expr

    @property
    def expressions(self) -> Sequence[Expr]:
        return [self.condition]

    def describe(self) -> str:
        return f"Filter: {listed([self.condition])}"


@dataclass(eq=False, repr=False)
class Aggregate(Operator):
    keys: Sequence[Item]
    calls: Sequence[Item]
    is_partial: bool  # if so, it totals whichever rows it is given, and a group may come out several times

    @property
    def expressions(self) -> Sequence[Expr]:
        return [value for _, value in (*self.keys, *self.calls)]

    @property
    def options(self) -> Hashable:
        return len(self.keys), self.is_partial

    def describe(self) -> str:
        details = []
        if self.calls:
            details.append(listed(columns_of(self.calls)))
        if self.keys:
            details.append(f"by {listed(columns_of(self.keys))}")
        return f"{'Partial aggregate' if self.is_partial else 'Aggregate'}: {'; '.join(details)}"


@dataclass(eq=False, repr=False)
class Fold(Aggregate):
    """It merges partial results with those that it has merged already, and gives partial results."""

    def describe(self) -> str:
        return "Fold: sketches are merged as they arrive"


@dataclass(eq=False, repr=False)
class Window(Operator):
    calls: Sequence[Any]
    order: Sequence[Expr] = ()  # in which the rows come out, if not that of the last call

    @property
    def expressions(self) -> Sequence[Expr]:
        return [*(call for _, call in self.calls), *self.order]

    def describe(self) -> str:
        return f"Window: {listed(columns_of(self.calls))}"


@dataclass(eq=False, repr=False)
class Generate(Operator):
    """Its last column is an element of the array."""

    array: Expr

    @property
    def expressions(self) -> Sequence[Expr]:
        return [self.array]

    def describe(self) -> str:
        element = self.output[-1]
        return f"Generate: {listed([self.array if element.name == 'copy' else element])}"


@dataclass(eq=False, repr=False)
class Sort(Operator):
    """Within each partition."""

    keys: Sequence[Expr]

    @property
    def expressions(self) -> Sequence[Expr]:
        return self.keys

    def describe(self) -> str:
        return f"Sort: {listed(self.keys)}"


@dataclass(eq=False, repr=False)
class Limit(Operator):
    """The first rows of each partition or, with keys, those that would be first if it were sorted."""

    count: int | None
    offset: int
    keys: Sequence[Expr]
    is_partial: bool  # if so, it may give more

    @property
    def expressions(self) -> Sequence[Expr]:
        return self.keys

    @property
    def options(self) -> Hashable:
        return self.count, self.offset, self.is_partial

    def describe(self) -> str:
        name = "top-k" if self.keys else "limit"
        details = ["all" if self.count is None else str(self.count)]
        if self.offset:
            details.append(f"after {self.offset}")
        if self.keys:
            details.append(f"by {listed(self.keys)}")
        return f"{f'Partial {name}' if self.is_partial else name.capitalize()}: {', '.join(details)}"


@dataclass(eq=False, repr=False)
class Python(Operator):
    """A Python function from a partition's number and its batches to other batches."""

    function: Callable[[int, Iterator[Any]], Iterator[Any]]
    name: str
    identity: Hashable  # equal for two operators whose functions do the same

    @property
    def options(self) -> Hashable:
        return self.identity

    def describe(self) -> str:
        return f"Python: {self.name}"


@dataclass(eq=False, repr=False)
class Union(Operator):
    def describe(self) -> str:
        return "Union"


@dataclass(eq=False, repr=False)
class Append(Operator):
    """Each partition of the first child, with the rows of the same partition of the second."""

    def describe(self) -> str:
        return "Append: the rows that are borrowed from other partitions"


@dataclass(eq=False, repr=False)
class Coalesce(Operator):
    def describe(self) -> str:
        return f"Coalesce: to {self.partitioning.count}"


@dataclass(eq=False, repr=False)
class Join(Operator):
    """The first child's rows are looked up in a hash table of the second's. `how` is for the children in that order."""

    how: str
    condition: Expr
    strategy: Literal["Broadcast join", "Shuffle join", "Join filter"]

    @property
    def expressions(self) -> Sequence[Expr]:
        return [self.condition]

    @property
    def options(self) -> Hashable:
        return self.how, self.strategy

    def describe(self) -> str:
        if self.strategy == "Join filter":
            return f"Join filter: only rows that a later join will match, on {listed([self.condition])}"
        return f"{self.strategy}: {self.how}, on {listed([self.condition])}"


class ShuffleSizes(NamedTuple):
    rows: int
    bucket_bytes: Sequence[int]
    bucket_pieces: Sequence[int]  # the times that map tasks wrote to each, which is as far as it can be split

    @property
    def size(self) -> int:
        return sum(self.bucket_bytes)


@dataclass(eq=False, repr=False)
class Shuffle:
    """A map stage's output: its child's rows, dealt into buckets. Several exchanges may read it."""

    child: Operator
    how: Dealing
    keys: Sequence[Expr]
    buckets: int
    sizes: ShuffleSizes | None = None  # once the map stage has run


@dataclass(eq=False, repr=False)
class Exchange(Operator):
    """Reading a shuffle. Its columns are those of the shuffle's child by position, and may have other ids."""

    shuffle: Shuffle
    slices: Sequence[Slice]  # one for each partition
    description: str
    expected_rows: float  # before the shuffle was measured

    @property
    def options(self) -> Hashable:
        return self.shuffle, tuple(self.slices)

    def describe(self) -> str:
        return self.description
