"""What the dashboard is told of a query: its physical plan as steps, and the rows that each step gave."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.api import local_properties
from engine.core.callsite import call_site
from engine.core.events.driver import STEPS_SHOWN, PlanStep, QueryEnded, QueryPlanned, QueryStarted
from engine.core.events.limits import TEXT_SHOWN
from engine.core.traversal import parents_first
from engine.lineage.node import LineageNode
from engine.scheduler import describe
from engine.scheduler.stage import PURPOSE
from engine.sql.execution.lowering import Lowering
from engine.sql.execution.rdds import BatchRDD
from engine.sql.physical import operators as p

if TYPE_CHECKING:
    from engine.cluster.runtime import Runtime

_numbers = itertools.count()


class QueryReport:
    def __init__(self, runtime: Runtime, text: str, lowering: Lowering) -> None:
        self.number: int | None = None  # it has one from its first job on
        self._runtime, self._text, self._lowering = runtime, text, lowering
        self._measured: dict[int, Mapping[int, Any]] = {}  # by RDD, the rows and the seconds of each partition
        self._counted: dict[int, p.Operator] = {}  # by step, the operator whose rows were counted for it

    def announce(self, root: p.Operator, node: LineageNode) -> None:
        """Of the whole plan or, until there is one, of the part that is about to run."""
        nodes = parents_first(node, lambda child: [] if child.id in self._measured else _inputs(child))
        self._measured |= self._runtime.watch_steps([each.id for each in nodes])
        steps = self._steps(root)[-STEPS_SHOWN:]
        if self.number is None:
            self.number = next(_numbers)
            place = describe.place(call_site())
            text, purpose = self._text[:TEXT_SHOWN], local_properties.current().get(PURPOSE, "")
            self._runtime.record(QueryStarted(query=self.number, text=text, purpose=purpose, steps=steps, **place))
        else:
            self._runtime.record(QueryPlanned(query=self.number, steps=steps))

    def end(self, error: BaseException | None) -> None:
        if self.number is None:
            return
        figures = []
        for step, operator in self._counted.items():
            node = self._lowering.computed_by[operator]
            if self._has_run(node):
                figures.append((step, self.rows_of(node), self._own_seconds(node)))
        self._runtime.record(QueryEnded(query=self.number, steps=figures[-STEPS_SHOWN:], **describe.ending(error)))
        self.number = None

    def _steps(self, root: p.Operator) -> list[PlanStep]:
        """Each after its inputs. A join starts a new one, so that it stands below both of its sides."""
        steps: dict[p.Operator, PlanStep] = {}
        self._counted = {}
        listed: list[PlanStep] = []
        for operator in parents_first(root, lambda each: each.children):
            inputs = [steps[child] for child in operator.children]
            if not operator.describe():
                steps[operator] = inputs[0]
                continue
            node = self._lowering.computed_by.get(operator)
            rdd = node.id if node else inputs[0].rdd
            continues = len(inputs) == 1 and inputs[0] is listed[-1] and inputs[0].rdd == rdd
            if not continues:
                is_shuffle = isinstance(operator, p.Exchange)
                ids = [step.id for step in inputs]
                listed.append(PlanStep(len(listed), [], operator.partitioning.count, ids, is_shuffle, rdd, None, []))
            step = steps[operator] = listed[-1]
            step.operators.append(operator.describe()[:TEXT_SHOWN])
            step.changes += [change[:TEXT_SHOWN] for change in operator.changes]
            expected = operator.expected_rows if isinstance(operator, p.Exchange) else operator.estimate.rows
            step.estimated_rows = expected if math.isfinite(expected) else None
            if operator in self._lowering.last_of_rdd:
                self._counted[step.id] = operator
        return listed

    def rows_of(self, node: LineageNode) -> int:
        if isinstance(node, BatchRDD):
            return sum(rows for rows, _ in self._measured[node.id].values())
        return sum(map(self.rows_of, node.narrow_parents()))  # a union does not count its own

    def _has_run(self, node: LineageNode) -> bool:
        if isinstance(node, BatchRDD):
            return bool(self._measured.get(node.id))
        return any(map(self._has_run, node.narrow_parents()))

    def _seconds(self, node: LineageNode) -> float:
        if isinstance(node, BatchRDD):
            return sum(seconds for _, seconds in self._measured[node.id].values())
        return sum(map(self._seconds, node.narrow_parents()))

    def _own_seconds(self, node: LineageNode) -> float:
        """Its clock also ran while it waited for the RDDs before it in its stage, so their time is taken off."""
        before = [parent for parent in _inputs(node) if parent in node.narrow_parents()]
        return max(0.0, self._seconds(node) - sum(map(self._seconds, before)))


def _inputs(node: LineageNode) -> Sequence[LineageNode]:
    """A scan is where a plan starts, even if it is of an RDD."""
    return [] if isinstance(node, BatchRDD) and node.is_scan else node.parents()
