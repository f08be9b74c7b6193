"""Expressions whose columns and types are known.

They are trees that never change, and two are equal if they compute the same values, whatever their labels.
`engine.sql.execution.expression_sql` writes them in DuckDB's SQL, once a query has been planned.
"""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from engine.sql import types as t

if TYPE_CHECKING:
    from engine.sql.plan.nodes import Plan

_ids = itertools.count()
_DERIVED = ("_hash", "references", "weight", "can_fail", "is_volatile", "_kinds")  # kept until a copy is changed


class Expr:
    operator = ""  # for the few that the optimiser looks into, such as "and" and "="
    over_window: Expr | None = None  # a better way to compute an aggregate when it has OVER
    length: int | None = None  # of an array, if it is the same in every row
    own_label = ""  # what a built-in function calls its result, if that depends on the types of its arguments
    fixed_frame = ""  # what Spark writes in the name of a window function that takes no frame
    may_raise = False  # whether this node itself may fail the query for some row, whatever its children do

    def __init__(self, kind: t.DataType, nullable: bool, children: Iterable[Expr] = (), label: str = "") -> None:
        self.type: Any = kind
        self.nullable = nullable
        self.children = tuple(children)
        self.label: str = label or (self.children[0].label if self.children else "")  # Spark's name for its column
        self.lambda_depth: int = max((child.lambda_depth for child in self.children), default=0)

    def identity(self) -> Hashable:
        """What tells it from another node of its class that has the same children."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if type(self) is not type(other) or hash(self) != hash(other):
            return False
        assert isinstance(other, Expr)
        return self.identity() == other.identity() and self.children == other.children

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.identity(), self.children))

    @cached_property
    def weight(self) -> int:
        """The number of its nodes."""
        return 1 + sum([child.weight for child in self.children])

    @cached_property
    def references(self) -> frozenset[int]:
        """The ids of the columns that it reads."""
        return references(self.children)

    @cached_property
    def can_fail(self) -> bool:
        return self.may_raise or any(child.can_fail for child in self.children)

    @cached_property
    def is_volatile(self) -> bool:
        """Whether its value depends on which rows came before, as a random number does."""
        return any(child.is_volatile for child in self.children)

    @cached_property
    def _kinds(self) -> frozenset[type]:
        return frozenset([type(self)]).union(*[child._kinds for child in self.children])

    def contains(self, *kinds: type) -> bool:
        return any(issubclass(kind, kinds) for kind in self._kinds)

    def changed(self, **fields: Any) -> Self:
        copy = object.__new__(type(self))
        kept = {name: value for name, value in vars(self).items() if name not in _DERIVED}
        vars(copy).update(kept, **fields)
        return copy

    def walk(self) -> Iterator[Expr]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def rewritten(self, replace: Callable[[Any], Expr | None]) -> Expr:
        """From the top down. What `replace` gives is not looked into."""
        if (replacement := replace(self)) is not None:
            return replacement
        children = tuple([child.rewritten(replace) for child in self.children])
        return self if all(new is old for new, old in zip(children, self.children)) else self.changed(children=children)

    def substituted(self, by_id: dict[int, Any]) -> Expr:
        return self.rewritten(lambda node: by_id.get(node.id) if isinstance(node, Attribute) else None)

    def __repr__(self) -> str:
        return self.label


class Attribute(Expr):
    """A column of a plan. Its id is its identity: names may repeat, or change."""

    is_hidden = False  # after a join by name, each side's own key is still there for whoever asks for that side's

    def __init__(
        self, name: str, kind: t.DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(kind, nullable, label=name)
        self.id = next(_ids)
        self.name = name
        self.metadata = metadata or {}
        self.qualifier: tuple[str, ...] = ()

    @classmethod
    def holding(cls, expression: Expr, name: str | None = None) -> Attribute:
        metadata = expression.metadata if isinstance(expression, Attribute) else None
        return cls(expression.label if name is None else name, expression.type, expression.nullable, metadata)

    @classmethod
    def of(cls, field: t.StructField) -> Attribute:
        return cls(field.name, field.dataType, field.nullable, field.metadata)

    def renewed(self) -> Attribute:
        return self.changed(id=next(_ids))

    def identity(self) -> Hashable:
        return self.id

    @cached_property
    def references(self) -> frozenset[int]:
        return frozenset([self.id])

    @property
    def field(self) -> t.StructField:
        return t.StructField(self.name, self.type, self.nullable, self.metadata)


class Outer(Expr):
    """In a subquery, a column of the query around it."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__(attribute.type, attribute.nullable, label=f"outer({attribute.label})")
        self.attribute = attribute

    def identity(self) -> Hashable:
        return self.attribute.id


class Constant(Expr):
    """An atomic value, or NULL of any type, in its stored form."""

    def __init__(self, value: Any, kind: t.DataType) -> None:
        super().__init__(kind, value is None, label="NULL" if value is None else str(value))
        self.value = value

    def identity(self) -> Hashable:
        return self.type.simpleString(), str(self.value), self.value is None  # as text, NaN is NaN and 0.0 is not -0.0


class Formula(Expr):
    """A function with its lowering: a template of DuckDB's SQL, in which $0, $1 and so on stand for the children."""

    def __init__(
        self, template: str, kind: t.DataType, nullable: bool, children: Iterable[Expr], may_raise: bool = True
    ) -> None:
        super().__init__(kind, nullable, children)
        self.template = template
        self.may_raise = may_raise

    def identity(self) -> Hashable:
        return self.template


class Variable(Expr):
    """A lambda's parameter. It is named once the body is known, by depth, so that equal lambdas are equal."""

    def __init__(self, kind: t.DataType, nullable: bool) -> None:
        super().__init__(kind, nullable, label="namedlambdavariable()")
        self.names: list[str] = []  # shared with its copies

    def identity(self) -> Hashable:
        return self.names[0]


class Lambda(Expr):
    def __init__(self, variables: Sequence[Variable], body: Expr) -> None:
        super().__init__(body.type, body.nullable, [body])
        self.lambda_depth += 1
        self.variables = variables
        for position, variable in enumerate(variables):
            variable.names.append(f"v{self.lambda_depth}_{position}")

    def identity(self) -> Hashable:
        return len(self.variables), self.lambda_depth


class Helper(NamedTuple):
    """A Python function of stored values, which DuckDB calls for what it cannot do in Spark's way."""

    function: Callable[..., Any]
    fixed: tuple[Any, ...]  # its first arguments
    parameters: tuple[t.DataType, ...]
    result: t.DataType
    takes_nulls: bool
    takes_arrays: bool = False  # whether it is a kernel, which is given many rows at once

    @property
    def name(self) -> str:
        identity = repr((self.function.__module__, self.function.__qualname__, *self[1:]))
        return f"helper_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"


class HelperCall(Expr):
    may_raise = True

    def __init__(self, helper: Helper, nullable: bool, children: Iterable[Expr]) -> None:
        super().__init__(helper.result, nullable, children)
        self.helper = helper

    def identity(self) -> Hashable:
        return self.helper.name


class AggregateCall(Expr):
    """One of DuckDB's aggregates. In its template, $w is where FILTER and OVER go.

    `merge` is the aggregate that combines its results for parts of a group. Window functions have none.
    """

    function = ""  # its name, if a window over all the rows can compute it a partition at a time
    distinct = False
    is_filtered = False  # if so, the last child is the condition
    fixed_edges: Frame | None = None  # of the rows that a function with a fixed frame reads
    ranks_peers_alike = False
    skips_nulls = False
    is_splittable = True  # if not, it needs all of a group's rows in one task
    takes_frequencies = False  # if so, it is given each value once, and the sum of its second argument for that value
    kernel: Helper | None = None  # a sketch's, which keeps its state small. It is $k in the template and in `merge`.

    def __init__(
        self, template: str, merge: str | None, kind: t.DataType, nullable: bool, children: Iterable[Expr]
    ) -> None:
        super().__init__(kind, nullable, children)
        self.template, self.merge = template, merge

    @property
    def arguments(self) -> tuple[Expr, ...]:
        return self.children[:-1] if self.is_filtered else self.children

    def filtered(self, condition: Expr) -> AggregateCall:
        if self.skips_nulls:  # each FILTER costs DuckDB a copy of every aggregate's arguments
            sql = "CASE WHEN $0 THEN $1 END"
            masked = [Formula(sql, child.type, True, [condition, child]) for child in self.children]
            return self.changed(children=tuple(masked))
        if self.is_filtered:
            condition = Formula("$0 AND $1", t.BOOLEAN, True, [self.children[-1], condition])
        return self.changed(children=(*self.arguments, condition), is_filtered=True)

    def merging(self, parts: Expr) -> AggregateCall:
        assert self.merge
        return AggregateCall(self.merge, self.merge, self.type, self.nullable, [parts]).changed(
            label=self.label, kernel=self.kernel
        )

    def identity(self) -> Hashable:
        kernel = self.kernel and self.kernel.name
        return self.template, self.type.simpleString(), self.distinct, self.is_filtered, kernel


class SortKey(Expr):
    def __init__(self, operand: Expr, descending: bool = False, nulls_first: bool = True) -> None:
        self.descending, self.nulls_first = descending, nulls_first
        self.direction = f"{'DESC' if descending else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"
        super().__init__(operand.type, operand.nullable, [operand], f"{operand.label} {self.direction}")

    def identity(self) -> Hashable:
        return self.direction


class Frame(NamedTuple):
    """Where a frame starts and ends, counted from the current row. None is unbounded."""

    unit: str  # ROWS or RANGE
    start: Any
    end: Any
    reaches: tuple[str, ...] = ()  # of a range, how far its ends are from the current value, in DuckDB's SQL


class WindowCall(Expr):
    """Its children are the function's, then the keys of the partition, then those of the order."""

    edges: Frame | None = None  # of the rows that it reads, unless it is a ranking
    tie_breaker: Attribute | None = None  # the place in which each row came, for rows that the order leaves equal

    def __init__(self, call: AggregateCall, partition: Sequence[Expr], order: Sequence[Expr], frame: str) -> None:
        super().__init__(call.type, call.nullable, [*call.children, *partition, *order])
        self._call, self.frame = call, frame
        self._ends = len(call.children), len(call.children) + len(partition)

    @property
    def call(self) -> AggregateCall:
        return self._call.changed(children=self.children[: self._ends[0]])

    @property
    def partition(self) -> tuple[Expr, ...]:
        return self.children[self._ends[0] : self._ends[1]]

    @property
    def order(self) -> tuple[Expr, ...]:
        return self.children[self._ends[1] :]

    def identity(self) -> Hashable:
        return self._call.identity(), self._ends, self.frame

    def also_partitioned_by(self, keys: Sequence[Expr]) -> WindowCall:
        children = (*self.children[: self._ends[1]], *keys, *self.order)
        return self.changed(children=children, _ends=(self._ends[0], self._ends[1] + len(keys)))


class Opaque(Expr):
    """What DuckDB never sees: the plan computes it in a step of its own, and puts a column in its place."""

    token = ""

    def identity(self) -> Hashable:
        return self.token


class PythonColumn(Opaque):
    """A column that Python computes: a UDF, or a random number.

    `start(partition)` gives the function from a batch's number of rows and its arguments' columns to the new column.
    """

    may_raise = True

    def __init__(
        self, start: Callable[[int], Any], kind: t.DataType, nullable: bool, children: Iterable[Expr], token: str = ""
    ) -> None:
        """With a token, equal calls are equal. Without, it is volatile."""
        super().__init__(kind, nullable, children)
        self.start = start
        self.volatile = not token
        self.token = token or str(next(_ids))

    @cached_property
    def is_volatile(self) -> bool:
        return self.volatile or any(child.is_volatile for child in self.children)


class Generator(Opaque):
    """`explode` and its kin. Each struct in the child's array becomes a row."""

    def __init__(self, rows: Expr, token: str = "") -> None:
        """Two calls multiply the rows twice, unless they share a token."""
        super().__init__(rows.type.elementType, False, [rows])
        self.token = token or str(next(_ids))


class Subquery(Opaque):
    def __init__(self, kind: str, plan: Plan, result: t.DataType, nullable: bool, operands: Iterable[Expr]) -> None:
        super().__init__(result, nullable, operands, "scalarsubquery()" if kind == "scalar" else f"{kind}()")
        self.kind = kind
        self.plan = plan
        self.token = str(next(_ids))


class Grouping(Opaque):
    """`grouping_id` of some keys: a bit for each, set where the row is a total over that key."""

    token = "grouping"


class Now(Opaque):
    """The time at which the query starts, which is the same wherever it is used."""

    token = "now"


class FileFacts(Opaque):
    """The struct that says which file a row was read from. The scan below is asked for it."""

    token = "file"


class Function(Expr):
    """A lambda that has been written as an argument. It is resolved once the types of its parameters are known."""

    def __init__(self, arity: int, apply: Callable[..., Expr]) -> None:
        super().__init__(t.NULL, True, label="lambdafunction")
        self.arity, self.apply = arity, apply

    def identity(self) -> Hashable:
        return self.apply


def references(expressions: Iterable[Expr]) -> frozenset[int]:
    return frozenset().union(*[expression.references for expression in expressions])
