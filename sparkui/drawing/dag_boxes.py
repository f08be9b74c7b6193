"""Which stages share a box, and which shuffles join the boxes.

A loop makes the same stages again and again, from the same input. From three on, they are one box.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jobs.models import Stage, StageRDD
from sparkui.drawing.dag_nodes import FOLD_FROM, MOST_SIDE_BY_SIDE, Node, narrow_edges, nodes_of

_URGENCY = ("failed", "running", "waiting", "cancelled", "succeeded", "skipped")


@dataclass(eq=False)
class Box:
    """A stage, or several that would all be drawn alike."""

    stages: list[Stage]
    nodes_by_stage: list[list[Node]]
    has_many_inputs: bool = False  # its stages start from different data, so they are no loop's rounds
    column: int = 0
    x: int = 0
    y: int = 0
    height: int = 0
    rows: list["Row"] = field(default_factory=list)

    @property
    def stage(self) -> Stage:
        """The one most worth looking at."""
        return min(reversed(self.stages), key=lambda stage: _URGENCY.index(stage.state))

    @property
    def finished(self) -> int:
        return sum(stage.state in ("succeeded", "skipped") for stage in self.stages)


class Row(NamedTuple):
    """A place in a box, which each of its stages fills with a node."""

    rounds: list[Node]
    x: int
    y: int

    @property
    def node(self) -> Node:
        """The last stage's, since a lineage that grows is longest there."""
        return self.rounds[-1]

    @property
    def outputs(self) -> list[int]:
        """The ids of the RDDs that can be selected here."""
        return list(dict.fromkeys(rdd["id"] for node in self.rounds for rdd in node.outputs))

    @property
    def ids(self) -> set[int]:
        return {rdd["id"] for node in self.rounds for rdd in node.rdds}


class Writers:
    """Finds the stage that wrote the shuffle which an RDD reads."""

    def __init__(self, stages: Iterable[Stage]) -> None:
        self._by_shuffle: dict[int | None, Stage] = {}
        self._by_last_rdd: dict[int, Stage] = {}  # history from earlier releases has no shuffles' numbers
        for stage in stages:
            self._by_shuffle.setdefault(stage.shuffle, stage)
            if stage.rdds:
                self._by_last_rdd.setdefault(stage.rdds[-1]["id"], stage)

    def of(self, rdd: StageRDD) -> Stage | None:
        if "shuffle" in rdd:
            return None if rdd["shuffle"] is None else self._by_shuffle.get(rdd["shuffle"])
        return next((self._by_last_rdd.get(parent) for parent, is_wide in rdd["parents"] if is_wide), None)

    def before(self, stage: Stage) -> list[Stage]:
        return list(filter(None, map(self.of, stage.rdds)))


def boxes_of(stages: Sequence[Stage]) -> list[Box]:
    """`stages` are in the order of their numbers."""
    nodes = {stage: nodes_of(stage.rdds) for stage in stages}
    alike = defaultdict(list)
    for stage in stages:
        alike[_shape(stage, nodes[stage])].append(stage)
    inputs = _inputs(stages)

    def box(group: list[Stage], has_many_inputs: bool = False) -> Box:
        return Box(group, [nodes[stage] for stage in group], has_many_inputs)

    boxes = []
    for group in alike.values():
        by_input = defaultdict(list)
        for stage in group:
            by_input[inputs[stage]].append(stage)
        if len(by_input) > MOST_SIDE_BY_SIDE:
            boxes.append(box(group, has_many_inputs=True))
            continue
        for rounds in by_input.values():
            boxes += [box(rounds)] if len(rounds) >= FOLD_FROM else [box([stage]) for stage in rounds]
    return sorted(boxes, key=lambda each: each.stages[0].number)


def _shape(stage: Stage, nodes: list[Node]) -> Hashable:
    steps = tuple((node.site, node.is_gap, len(node.outputs) > 1) for node in nodes)
    return stage.name, stage.state == "skipped", steps, tuple(narrow_edges(nodes))


def _inputs(stages: Sequence[Stage]) -> dict[Stage, frozenset[int]]:
    """The ids of the RDDs at which each stage's lineage starts, as far back as it is drawn."""
    writers = Writers(stages)
    inputs: dict[Stage, frozenset[int]] = {}
    for stage in stages:
        own = [rdd["id"] for rdd in stage.rdds if not rdd["parents"] or stage.state == "skipped"]
        inputs[stage] = frozenset(own).union(*(inputs.get(writer, ()) for writer in writers.before(stage)))
    return inputs
