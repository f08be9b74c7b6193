"""Planning a join: broadcast a small side to every task, or shuffle both sides by their keys.

The side that is thought to be smaller is planned first, and in adaptive execution it is run. Its real size then decides
whether the other side is shuffled at all, and its keys may filter that side.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from engine.core.units import format_size
from engine.core.unsupported import not_supported
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, PythonColumn
from engine.sql.physical import join_filters, slicing
from engine.sql.physical import operators as p
from engine.sql.physical.join_filters import JoinFilter
from engine.sql.plan import nodes as n
from engine.sql.plan.conditions import equalities
from engine.sql.plan.estimates import Estimate, times

if TYPE_CHECKING:
    from engine.sql.physical.planner import Planner

_FLIPPED = {"left": "right", "right": "left", "inner": "inner", "full": "full"}
_FAR_SMALLER = 4  # so many times smaller, a side that cannot be broadcast is still run first, for its keys
_BYTES_FOR_A_KEY = 16


@dataclass(eq=False)
class _Side:
    logical: n.Plan
    keys: list[Expr]
    expected: Estimate
    hint: str
    # Whether only its rows that have a match matter. If not, it cannot be broadcast, since every task would keep them.
    is_only_matched: bool
    is_planned: bool = False
    is_moved: bool = False  # by a shuffle that was written for this join
    rows: p.Operator = field(init=False)  # once it is planned


def plan_join(planner: Planner, join: n.Join, filters: Sequence[JoinFilter]) -> p.Operator:
    return _JoinPlanning(planner, join, filters).planned()


class _JoinPlanning:
    def __init__(self, planner: Planner, join: n.Join, filters: Sequence[JoinFilter]) -> None:
        self._planner, self._join, self._filters = planner, join, filters
        self._exchanges, self._settings = planner.exchanges, planner.exchanges.settings
        self._pairs, rest = equalities(join.condition, join.left.ids, join.right.ids)
        self._in_python = [test for test in rest if test.contains(PythonColumn)]
        self._other_tests = [test for test in rest if not test.contains(PythonColumn)]
        if self._in_python and join.how != "inner":
            raise not_supported("A UDF over both sides in the condition of a join that is not inner")
        self._left = self._side(join.left, [pair.left for pair in self._pairs], join.how in ("inner", "right"))
        self._right = self._side(join.right, [pair.right for pair in self._pairs], join.how not in ("right", "full"))
        self._changes: list[str] = []

    def _side(self, plan: n.Plan, keys: list[Expr], is_only_matched: bool) -> _Side:
        return _Side(plan, keys, self._planner.estimator.of(plan), _hint(plan), is_only_matched)

    def _other(self, side: _Side) -> _Side:
        return self._left if side is self._right else self._right

    def planned(self) -> p.Operator:
        result = self._with_keys() if self._pairs else self._without_keys()
        result.changes += self._changes
        return self._planner.rows.filtered(result, self._in_python)

    # Choosing the strategy

    def _without_keys(self) -> p.Join:
        small = self._side_asked_for() or self._smaller_of_those_allowed()
        if small:
            self._plan(small, will_move=True)
            self._plan(self._other(small), will_move=False)
            return self._broadcast_join(small)
        for side in (self._left, self._right):
            self._plan(side, will_move=True)
            side.rows = self._exchanges.single(side.rows, "as a full join without an equality cannot be split")
        return self._shuffle_join()

    def _with_keys(self) -> p.Join:
        first = self._side_asked_for() or self._side_to_plan_first()
        second = self._other(first)
        self._plan(first, will_move=True)
        self._move(first, second.expected)
        broadcasts_first = self._may_be_broadcast(first, second.expected)
        self._plan(second, will_move=not broadcasts_first, extra_filters=self._filters_from(first))
        if broadcasts_first:
            return self._broadcast_join(first)
        self._move(second, first.rows.estimate)
        if self._may_be_broadcast(second, first.rows.estimate):
            if isinstance(first.rows, p.Exchange) and first.is_moved:
                first.rows = self._exchanges.merged(first.rows)
            return self._broadcast_join(second)
        self._partition_alike()
        return self._shuffle_join()

    def _side_asked_for(self) -> _Side | None:
        sides = (self._right, self._left)
        return next((side for side in sides if side.hint == "broadcast" and side.is_only_matched), None)

    def _smaller_of_those_allowed(self) -> _Side | None:
        """Of two tiny sides it is the right, so that the rows come in the order of the left."""
        allowed = [side for side in (self._right, self._left) if side.is_only_matched]
        return min(allowed, key=self._size_to_compare, default=None)

    def _size_to_compare(self, side: _Side) -> float:
        """Tiny sides all count as the same."""
        return side.expected.size if side.expected.most_size >= self._settings.tiny_bytes else 0

    def _side_to_plan_first(self) -> _Side:
        allowed = self._smaller_of_those_allowed()
        if allowed is None:
            return min(self._right, self._left, key=self._size_to_compare)
        other = self._other(allowed)
        if _has_shuffle(allowed.logical):  # its size is a guess, and is often far too high
            is_worth_filtering = allowed.expected.size >= self._settings.tiny_bytes
            other_is_smaller = _FAR_SMALLER * other.expected.rows < allowed.expected.rows
        else:
            is_worth_filtering = allowed.expected.size > self._settings.broadcast_bytes
            other_is_smaller = other.expected.rows < allowed.expected.rows
        return other if is_worth_filtering and other_is_smaller else allowed

    def _fits_broadcast(self, size: float, other: Estimate, is_known: bool) -> bool:
        if "shuffle" in (self._left.hint, self._right.hint):
            return False
        if size <= self._settings.broadcast_bytes:
            return True
        saves_moving = size * self._settings.slots <= other.size
        return is_known and saves_moving and size <= self._settings.measured_broadcast_bytes

    def _may_be_broadcast(self, side: _Side, other: Estimate) -> bool:
        if not side.is_only_matched:
            return False
        if side.hint == "broadcast":
            return True
        is_known = isinstance(side.rows, p.Exchange) and side.rows.shuffle.sizes is not None
        size = side.rows.estimate.size
        fits = self._fits_broadcast(size, other, is_known)
        if is_known and fits != self._fits_broadcast(side.expected.size, other, is_known=False):
            outcome = "was broadcast, and not shuffled" if fits else "was shuffled, and not broadcast"
            self._changes.append(f"One side came to {format_size(size)}, so it {outcome}.")
        return fits

    # Preparing the sides

    def _plan(self, side: _Side, will_move: bool, extra_filters: Sequence[JoinFilter] = ()) -> None:
        filters = [*join_filters.passed_to(side.logical, self._join, self._filters), *extra_filters]
        rows = self._planner.plan(side.logical, join_filters.saving_work(filters) if will_move else filters)
        side.rows, side.keys = self._planner.rows.evaluable(rows, side.keys)
        side.is_planned = True

    def _move(self, side: _Side, other: Estimate) -> None:
        """Shuffle it in the way that it will probably be needed and, unless it is surely small, learn its size."""
        estimate = side.rows.estimate
        will_be_measured = self._exchanges.stages is not None
        is_small = side.hint == "broadcast" or self._fits_broadcast(estimate.size, other, will_be_measured)
        if is_small and side.is_only_matched:
            side.rows = self._exchanges.broadcast(side.rows)
            if side.hint == "broadcast" or estimate.most_size <= self._settings.broadcast_bytes:
                return
        elif not self._is_hashed(side) or self._can_filter(estimate, other):
            buckets = self._buckets(side, other)
            if buckets == 1 and self._exchanges.is_gathered(side.rows):
                return
            side.rows = self._exchanges.written(side.rows, "hash", side.keys, buckets)
            side.is_moved = True
        if isinstance(side.rows, p.Exchange) and estimate.most_size + other.most_size >= self._settings.tiny_bytes:
            side.rows = self._exchanges.measured(side.rows)

    def _can_filter(self, own: Estimate, other: Estimate) -> bool:
        """Then it is shuffled even if its rows are in place, since every task of the other side must read its keys."""
        if self._exchanges.stages is None or other.size <= self._settings.broadcast_bytes:
            return False
        may_be_tiny = (
            own.rows < own.most_rows and _FAR_SMALLER * own.size < other.size
        )  # what a filter keeps is a guess
        return may_be_tiny or own.size <= self._settings.broadcast_bytes

    def _filters_from(self, side: _Side) -> list[JoinFilter]:
        other = self._other(side)
        may_drop_rows = other.is_only_matched or self._join.how == "semi"
        if not may_drop_rows or not isinstance(side.rows, p.Exchange) or not self._is_small_enough_to_filter(side.rows):
            return []
        return [
            JoinFilter(column, side.rows, key)
            for pair, column, key in zip(self._pairs, other.keys, side.keys)
            if pair.test.operator == "=" and isinstance(column, Attribute)
        ]

    def _is_small_enough_to_filter(self, rows: p.Exchange) -> bool:
        """Every task of the other side reads it all, but makes a hash table of only its keys."""
        estimate, most = rows.estimate, self._settings.measured_broadcast_bytes
        if estimate.size <= self._settings.broadcast_bytes:
            return True
        return rows.shuffle.sizes is not None and estimate.size <= 3 * most and estimate.rows * _BYTES_FOR_A_KEY <= most

    def _is_hashed(self, side: _Side) -> bool:
        return tuple(side.keys) in side.rows.partitioning.hashed_by and not side.rows.partitioning.is_murmur3

    def _buckets(self, side: _Side, other_estimate: Estimate) -> int:
        """As many as the other side has been hashed into, if it has been and they are enough."""
        other = self._other(side)
        if other.is_planned and self._is_hashed(other) and self._has_enough_partitions(other):
            return other.rows.partitioning.buckets
        return self._exchanges.buckets_for(side.rows.estimate, other_estimate)

    def _has_enough_partitions(self, side: _Side) -> bool:
        """It may have been partitioned for its own size alone, and the other side may be far larger."""
        size = side.rows.estimate.size + self._other(side).rows.estimate.size
        count = side.rows.partitioning.count
        if count >= self._exchanges.buckets_for(side.rows.estimate, self._other(side).rows.estimate):
            return True
        is_shared = count >= self._settings.slots or size < 2 * self._settings.tiny_bytes
        return self._settings.is_adaptive and is_shared and size <= times(count, 4 * self._settings.partition_bytes)

    def _partition_alike(self) -> None:
        """Bring rows with equal keys into partitions with the same number. One side sets the buckets for both."""
        if self._are_in_one_partition():
            return
        sides = sorted([self._left, self._right], key=lambda side: side.rows.estimate.size, reverse=True)
        leader = next((side for side in sides if self._is_hashed(side) and self._has_enough_partitions(side)), None)
        if leader is None:
            leader = sides[0]
            self._hash(leader, self._exchanges.buckets_for(*[side.rows.estimate for side in sides]))
        follower = self._other(leader)
        if not self._can_follow(follower, leader):
            self._hash(follower, leader.rows.partitioning.buckets)
        self._slice_alike()

    def _are_in_one_partition(self) -> bool:
        are_gathered = all(self._exchanges.is_gathered(side.rows) for side in (self._left, self._right))
        return are_gathered and self._has_enough_partitions(self._left)

    def _can_follow(self, follower: _Side, leader: _Side) -> bool:
        own, wanted = follower.rows.partitioning, leader.rows.partitioning
        if not self._is_hashed(follower) or own.buckets != wanted.buckets:
            return False
        if own.slices == wanted.slices or isinstance(follower.rows, p.Exchange):
            return True
        return isinstance(leader.rows, p.Exchange) and self._has_enough_partitions(follower)

    def _hash(self, side: _Side, buckets: int) -> None:
        exchange = self._exchanges.written(side.rows, "hash", side.keys, buckets)
        side.rows = self._exchanges.measured(exchange) if buckets > 1 else exchange

    def _slice_alike(self) -> None:
        """An exchange can be read in any partitions. A side that comes from an earlier step has its own already."""
        left, right = self._left.rows, self._right.rows
        if not isinstance(left, p.Exchange) or not isinstance(right, p.Exchange):
            fixed = right if isinstance(left, p.Exchange) else left
            for side in (self._left, self._right):
                if isinstance(side.rows, p.Exchange):
                    side.rows = self._exchanges.sliced(side.rows, fixed.partitioning.slices)
            return
        if not left.shuffle.sizes or not right.shuffle.sizes:
            self._right.rows = self._exchanges.sliced(right, left.slices)
            return
        # A part of a bucket meets all of the other side's, whose rows would then be kept twice if they had no match.
        left_parts = slicing.skewed(left.shuffle.sizes, self._settings) if self._right.is_only_matched else {}
        right_parts = slicing.skewed(right.shuffle.sizes, self._settings) if self._left.is_only_matched else {}
        both = [sum(pair) for pair in zip(left.shuffle.sizes.bucket_bytes, right.shuffle.sizes.bucket_bytes)]
        slices = slicing.merged(both, self._settings, apart=[*left_parts, *right_parts])
        left_slices, right_slices = slicing.for_join(slices, left_parts, right_parts)
        self._left.rows = self._exchanges.sliced(left, left_slices)
        self._right.rows = self._exchanges.sliced(right, right_slices)

    # The operator

    def _broadcast_join(self, small: _Side) -> p.Join:
        small.rows = self._exchanges.broadcast(small.rows)
        return self._joined(self._other(small), small, "Broadcast join")

    def _shuffle_join(self) -> p.Join:
        left, right = self._left, self._right
        if self._join.how in _FLIPPED and left.rows.estimate.size < right.rows.estimate.size:
            return self._joined(right, left, "Shuffle join")
        return self._joined(left, right, "Shuffle join")

    def _joined(self, streamed: _Side, built: _Side, strategy: Literal["Broadcast join", "Shuffle join"]) -> p.Join:
        join, left, right = self._join, self._left, self._right
        how = join.how if streamed is left else _FLIPPED[join.how]
        tests = [pair.test.changed(children=keys) for pair, keys in zip(self._pairs, zip(left.keys, right.keys))]
        condition = self._planner.rows.timed(b.conjunction([*tests, *self._other_tests]))
        output = [*streamed.rows.output, *(built.rows.output if how in _FLIPPED else ())]
        if join.mark:
            output.append(join.mark)
        estimate = self._planner.estimator.given(join, [left.rows.estimate, right.rows.estimate])
        partitioning = replace(streamed.rows.partitioning, hashed_by=self._keys_after(streamed, built, how, strategy))
        return p.Join([streamed.rows, built.rows], output, estimate, partitioning, how, condition, strategy)

    def _keys_after(self, streamed: _Side, built: _Side, how: str, strategy: str) -> tuple[tuple[Expr, ...], ...]:
        """Keys that may have been filled with NULLs no longer say where a row is, nor do those of a split bucket."""
        own, other = streamed.rows.partitioning, built.rows.partitioning
        if any(piece.parts > 1 for piece in (*own.slices, *other.slices)) or how == "full":
            return ()
        keys = () if how == "right" else own.hashed_by
        if strategy == "Shuffle join" and how in ("inner", "right") and own.slices == other.slices:
            keys += other.hashed_by
        return keys


def _hint(plan: n.Plan) -> str:
    while isinstance(plan, n.Project | n.Filter):
        plan = plan.child
    return plan.strategy if isinstance(plan, n.Hint) else ""


def _has_shuffle(plan: n.Plan) -> bool:
    while isinstance(plan, n.Project | n.Filter):
        plan = plan.child
    return isinstance(plan, n.Aggregate | n.Window)
