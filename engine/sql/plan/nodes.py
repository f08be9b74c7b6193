"""The operators of a logical plan. Every DataFrame method and every clause of SQL comes down to these."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from engine.sql.expressions.typed import Attribute, Expr, SortKey
from engine.sql.types import ArrayType, StructType

if TYPE_CHECKING:
    from engine.sql.sources.source import Predicate, Source

Item = tuple[Attribute, Expr]  # a column, and how it is computed
# Plans and expressions are walked by recursion, and a loop of withColumn makes them deep.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 12_000))


def kept(columns: Iterable[Attribute]) -> list[Item]:
    return [(column, column) for column in columns]


def columns_of(items: Iterable[Item]) -> list[Attribute]:
    return [column for column, _ in items]


@dataclass(eq=False, repr=False)
class Plan:
    can_widen: ClassVar[bool] = False  # whether it could pass on more of its child's columns than it does

    def __post_init__(self) -> None:
        self.output: list[Attribute] = self.columns()
        below = [child.renamed for child in self.children if child.renamed]
        self.renamed: frozenset[int] = below[0].union(*below[1:]) if below else frozenset()  # by self-joins below
        self.is_streaming: bool = any(child.is_streaming for child in self.children)

    def columns(self) -> list[Attribute]:
        return self.children[0].output

    @property
    def children(self) -> Sequence[Plan]:
        return ()

    @property
    def expressions(self) -> Sequence[Expr]:
        return ()

    def over(self, *children: Plan) -> Self:
        return self

    @property
    def visible(self) -> list[Attribute]:
        return [column for column in self.output if not column.is_hidden]

    @cached_property
    def ids(self) -> frozenset[int]:
        return frozenset([column.id for column in self.output])

    @cached_property
    def is_volatile(self) -> bool:
        """Whether what it gives for a row depends on which rows came before."""
        return any(value.is_volatile for value in self.expressions if not isinstance(value, Attribute))

    @property
    def schema(self) -> StructType:
        return StructType([column.field for column in self.visible])

    def walk(self) -> Iterator[Plan]:
        pending, seen = [self], set[Plan]()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                pending += node.children


@dataclass(eq=False, repr=False)
class Scan(Plan):
    source: Source
    wanted: list[tuple[Attribute, int]]  # each with its place in the source
    predicates: Sequence[Predicate] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.is_streaming = self.source.is_streaming

    @classmethod
    def of(cls, source: Source, columns: Sequence[Attribute] | None = None) -> Scan:
        return cls(source, [(column, at) for at, column in enumerate(columns or map(Attribute.of, source.schema))])

    def columns(self) -> list[Attribute]:
        return [column for column, _ in self.wanted]


@dataclass(eq=False, repr=False)
class Empty(Plan):
    """What the optimizer puts in place of a part that can give no row."""

    shape: list[Attribute]

    def columns(self) -> list[Attribute]:
        return self.shape


@dataclass(eq=False, repr=False)
class Unary(Plan):
    child: Plan

    @property
    def children(self) -> Sequence[Plan]:
        return (self.child,)

    def over(self, *children: Plan) -> Self:
        return replace(self, child=children[0])


@dataclass(eq=False, repr=False)
class Project(Unary):
    items: list[Item]
    renames: dict[int, int] = field(default_factory=dict)  # on one side of a self-join: from old ids to new
    can_widen = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.renamed = self.renamed.union(self.renames) if self.renames else self.renamed

    def columns(self) -> list[Attribute]:
        return columns_of(self.items)

    @property
    def expressions(self) -> Sequence[Expr]:
        return [value for _, value in self.items]

    @property
    def only_chooses(self) -> bool:
        """Whether all its columns are its child's, with the same ids."""
        return all(column == value for column, value in self.items)


@dataclass(eq=False, repr=False)
class Filter(Unary):
    condition: Expr
    can_widen = True

    @property
    def expressions(self) -> Sequence[Expr]:
        return [self.condition]


@dataclass(eq=False, repr=False)
class Aggregate(Unary):
    keys: list[Item]
    calls: list[Item]
    is_partial: bool = False  # if so, a group may come out in several parts, which a later aggregate merges

    def columns(self) -> list[Attribute]:
        return columns_of([*self.keys, *self.calls])

    @property
    def expressions(self) -> Sequence[Expr]:
        return [value for _, value in (*self.keys, *self.calls)]

    @property
    def gathers_values(self) -> bool:
        """Whether a result may grow with its group, as that of collect_list does."""
        return any(isinstance(column.type, ArrayType) for column, _ in self.calls)


@dataclass(eq=False, repr=False)
class Window(Unary):
    """Window functions that share a partitioning."""

    calls: list[Any]
    can_widen = True

    def columns(self) -> list[Attribute]:
        return [*self.child.output, *columns_of(self.calls)]

    @property
    def expressions(self) -> Sequence[Expr]:
        return [value for _, value in self.calls]


@dataclass(eq=False, repr=False)
class Generate(Unary):
    """A row for each element of an array."""

    array: Expr
    element: Attribute
    can_widen = True

    def columns(self) -> list[Attribute]:
        return [*self.child.output, self.element]

    @property
    def expressions(self) -> Sequence[Expr]:
        return [self.array]


@dataclass(eq=False, repr=False)
class Sort(Unary):
    keys: list[SortKey]
    is_global: bool = True
    can_widen = True

    @property
    def expressions(self) -> Sequence[Expr]:
        return self.keys


@dataclass(eq=False, repr=False)
class Limit(Unary):
    count: int | None
    offset: int = 0
    can_widen = True


@dataclass(eq=False, repr=False)
class Repartition(Unary):
    """By hash of the keys, by range if they are sort keys, or round robin if there are none."""

    count: int | None
    keys: Sequence[Expr] = ()
    shuffles: bool = True
    is_by_number: bool = False  # if so, the only key is the number of the row's partition
    can_widen = True

    @property
    def expressions(self) -> Sequence[Expr]:
        return self.keys


@dataclass(eq=False, repr=False)
class Hint(Unary):
    """How a join should treat this side: "broadcast" or "shuffle"."""

    strategy: str
    can_widen = True


@dataclass(eq=False, repr=False)
class MapBatches(Unary):
    """A Python function from a partition's batches, of `arguments`, to batches of `results`."""

    name: str
    function: Callable[[int, Iterator[Any]], Iterator[Any]]
    arguments: list[Attribute]
    results: list[Attribute]

    def columns(self) -> list[Attribute]:
        return self.results

    @property
    def expressions(self) -> Sequence[Expr]:
        return self.arguments


@dataclass(eq=False, repr=False)
class TableFunction(MapBatches):
    """Its first `passed_on` arguments are not the function's, but are put beside each row that it gives."""

    run: Callable[[int, int, Iterator[Any]], Iterator[Any]]  # as `function`, with `passed_on` first
    passed_on: int = 0

    def passing_on(self, child: Plan, columns: Sequence[Attribute]) -> TableFunction:
        count = self.passed_on + len(columns)
        arguments, results = [*columns, *self.arguments], [*columns, *self.results]
        return TableFunction(child, self.name, partial(self.run, count), arguments, results, self.run, count)


@dataclass(eq=False, repr=False)
class Observe(MapBatches):
    """Its function passes the rows on, and totals them on the way."""

    action_ended: Callable[[], None]


@dataclass(eq=False, repr=False)
class KeyedBatches(MapBatches):
    """Its function leaves each row in the partition that its `keys` are hashed to, so they need no second shuffle."""

    keys: list[Attribute]


@dataclass(eq=False, repr=False)
class Recursion(Plan):
    """The anchor's rows, then what the step makes of those, and so on until it gives none.

    In the step, `previous` stands for the rows of the level before. All three have the same columns.
    """

    anchor: Plan
    step: Plan
    previous: Plan
    most_levels: int

    @property
    def children(self) -> Sequence[Plan]:
        return self.anchor, self.step

    def over(self, *children: Plan) -> Self:
        return replace(self, anchor=children[0], step=children[1])


@dataclass(eq=False, repr=False)
class Join(Plan):
    """Beside the usual kinds there is "mark", which adds to each left row whether it has a match."""

    left: Plan
    right: Plan
    how: str  # inner, left, right, full, semi, anti or mark
    condition: Expr | None = None
    mark: Attribute | None = None

    def columns(self) -> list[Attribute]:
        if self.how in ("semi", "anti", "mark"):
            return [*self.left.output, *([self.mark] if self.mark else ())]
        left = self.left.output
        right = self.right.output
        # An outer join fills one side with NULLs where a row of the other has no match.
        if self.how in ("right", "full"):
            left = [column.changed(nullable=True) for column in left]
        if self.how in ("left", "full"):
            right = [column.changed(nullable=True) for column in right]
        return [*left, *right]

    @property
    def children(self) -> Sequence[Plan]:
        return self.left, self.right

    @property
    def expressions(self) -> Sequence[Expr]:
        return [] if self.condition is None else [self.condition]

    def over(self, *children: Plan) -> Self:
        return replace(self, left=children[0], right=children[1])


@dataclass(eq=False, repr=False)
class Union(Plan):
    """All the parts have columns with the same ids."""

    parts: Sequence[Plan]

    @property
    def children(self) -> Sequence[Plan]:
        return self.parts

    def over(self, *children: Plan) -> Self:
        return replace(self, parts=children)
