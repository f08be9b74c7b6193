"""The DAG: a box for each stage, with its RDDs inside, in columns from left to right.

A loop makes the same stages again and again. From three on, they are drawn as one box that says how many it stands for.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jobs.models import Stage, StageRDD

# In pixels.
BOX_WIDTH = 232
HEADER = 58  # of a box, above its first node
ROW = 64  # from one node to the next
NODE_HEIGHT = 46
INSET = 20  # from the side of a box to its nodes
GAP_X = 56  # between boxes
GAP_Y = 26
MARGIN = 14

FOLD_FROM = 3
MAX_BOXES = 30
MAX_NODES = 14  # in a box
_URGENCY = ("failed", "running", "waiting", "cancelled", "succeeded", "skipped")


@dataclass(eq=False)
class Node:
    """One call in the program. It may have made several RDDs, as a join or a loop does."""

    rdd: StageRDD  # the latest of them
    ids: set[int]  # of them all
    times: int  # how often a loop repeated the call within one stage
    x: int = 0
    y: int = 0

    @property
    def operation(self) -> str:
        return self.rdd["name"].split(" at ")[0]

    @property
    def place(self) -> str:
        name = os.path.basename(self.rdd["file"])
        room = 13 if self.rdd["level"] else 22  # characters, beside the word "cached" or alone
        if len(name) > room:
            name = name[: room - 1] + "…"
        return f"{name}:{self.rdd['line']}"

    @property
    def middle(self) -> int:
        return self.y + NODE_HEIGHT // 2


@dataclass(eq=False)
class Box:
    """A stage, or the stages that a loop made alike."""

    stages: list[Stage]
    nodes: list[Node]
    column: int = 0
    x: int = 0
    y: int = 0

    @property
    def height(self) -> int:
        return HEADER + ROW * len(self.nodes)

    @property
    def stage(self) -> Stage:
        """The one most worth looking at."""
        return min(reversed(self.stages), key=lambda stage: _URGENCY.index(stage.state))

    @property
    def finished(self) -> int:
        return sum(stage.state in ("succeeded", "skipped") for stage in self.stages)


class Shuffle(NamedTuple):
    writer: Box
    reader: Box
    node: Node  # in the reader


class Edge(NamedTuple):
    path: str
    kind: str  # narrow, wide, or again: a shuffle into the loop's next round


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    width: int
    height: int
    left_out: int  # stages


def draw(stages: Sequence[Stage]) -> Drawing:
    groups = _group_alike(stages)
    boxes = [Box(group, _nodes(group)) for group in groups[-MAX_BOXES:]]
    shuffles = _shuffles(boxes)
    _choose_columns(boxes, shuffles)
    _place(boxes)
    edges = [edge for box in boxes for edge in _narrow_edges(box)]
    edges += [_wide_edge(shuffle) for shuffle in shuffles]
    return Drawing(
        boxes,
        edges,
        width=max((box.x for box in boxes), default=0) + BOX_WIDTH + 2 * MARGIN,
        height=max((box.y + box.height + GAP_Y for box in boxes), default=0),
        left_out=sum(len(group) for group in groups[:-MAX_BOXES]),
    )


def _call(rdd: StageRDD) -> tuple[str, str]:
    """What the RDDs that one call in the program made have in common."""
    return rdd["name"], rdd["file"]


def _step(rdd: StageRDD) -> tuple[str, str, str]:
    """What an RDD has in common with those that take its place in a loop's other rounds."""
    return rdd["name"], rdd["file"], rdd["kind"]


def _group_alike(stages: Sequence[Stage]) -> list[list[Stage]]:
    """The stages of each box."""
    alike = defaultdict(list)
    for stage in stages:
        steps = tuple(dict.fromkeys(_step(rdd) for rdd in stage.rdds))
        alike[stage.name, stage.state == "skipped", steps].append(stage)
    groups = []
    for group in alike.values():
        if len(group) >= FOLD_FROM:
            groups.append(group)
        else:
            groups += [[stage] for stage in group]
    return sorted(groups, key=lambda group: group[0].number)


def _nodes(stages: list[Stage]) -> list[Node]:
    ids_by_call = defaultdict(set)
    for stage in stages:
        for rdd in stage.rdds:
            ids_by_call[_call(rdd)].add(rdd["id"])
    rdds = stages[-1].rdds
    repeats = Counter(_step(rdd) for rdd in rdds)
    nodes: dict[tuple[str, str], Node] = {}
    for rdd in reversed(rdds):  # from the end, which is the part to keep if there are too many
        if _call(rdd) not in nodes:
            times = repeats[_step(rdd)]
            nodes[_call(rdd)] = Node(rdd, ids_by_call[_call(rdd)], times if times >= FOLD_FROM else 1)
    return list(nodes.values())[:MAX_NODES][::-1]


def _nodes_by_id(box: Box) -> dict[int, Node]:
    return {rdd_id: node for node in box.nodes for rdd_id in node.ids}


def _dependencies(box: Box, wide: bool) -> Iterator[tuple[int, Node]]:
    """The wide or the narrow dependencies of its RDDs, each as the parent's id and the child's node."""
    nodes = _nodes_by_id(box)
    for stage in box.stages:
        for rdd in stage.rdds:
            for parent, is_wide in rdd["parents"]:
                if is_wide == wide and rdd["id"] in nodes:
                    yield parent, nodes[rdd["id"]]


def _shuffles(boxes: list[Box]) -> list[Shuffle]:
    writers: dict[int, Box] = {}  # the first box that ends in each RDD
    for box in boxes:
        for stage in box.stages:
            if stage.rdds:
                writers.setdefault(stage.rdds[-1]["id"], box)
    shuffles = []
    for box in boxes:
        for parent, node in _dependencies(box, wide=True):
            if parent in writers:
                shuffles.append(Shuffle(writers[parent], box, node))
    return list(dict.fromkeys(shuffles))


def _choose_columns(boxes: list[Box], shuffles: list[Shuffle]) -> None:
    """Put each box to the right of the earlier ones whose shuffles it reads."""
    for index, box in enumerate(boxes):
        if shuffles:
            writers = [shuffle.writer for shuffle in shuffles if shuffle.reader is box]
            box.column = max((writer.column + 1 for writer in writers if writer in boxes[:index]), default=0)
        else:  # separate jobs read best side by side
            box.column = index % 3


def _place(boxes: list[Box]) -> None:
    """Stack the boxes of each column, and the nodes of each box."""
    next_y: dict[int, int] = {}  # in each column
    for box in boxes:
        box.x = MARGIN + box.column * (BOX_WIDTH + GAP_X)
        box.y = next_y.get(box.column, MARGIN)
        next_y[box.column] = box.y + box.height + GAP_Y
        for row, node in enumerate(box.nodes):
            node.x = box.x + INSET
            node.y = box.y + HEADER + row * ROW


def _narrow_edges(box: Box) -> Iterator[Edge]:
    nodes = _nodes_by_id(box)
    pairs = [(nodes[parent], child) for parent, child in _dependencies(box, wide=False) if parent in nodes]
    for parent, child in dict.fromkeys(pairs):
        if child.y - parent.y == ROW:  # straight down
            yield Edge(f"M{box.x + BOX_WIDTH // 2} {parent.y + NODE_HEIGHT}V{child.y - 2}", "narrow")
        elif parent is not child:  # in a curve, past the nodes between
            side = parent.x + BOX_WIDTH - 2 * INSET
            start, end = parent.middle, child.middle
            yield Edge(f"M{side} {start}C{side + 20} {start} {side + 20} {end} {side + 2} {end}", "narrow")


def _wide_edge(shuffle: Shuffle) -> Edge:
    writer, reader, node = shuffle
    start, end = writer.nodes[-1].middle, node.middle
    right_side = writer.x + BOX_WIDTH
    leave = f"M{right_side - INSET} {start}"
    enter = f"H{node.x - 3}"
    if writer.column < reader.column:
        bend = reader.x - GAP_X  # level until the last gap, so that it passes behind boxes and not through their text
        return Edge(f"{leave}H{bend}C{bend + 40} {start} {bend + 16} {end} {reader.x} {end}{enter}", "wide")
    below = max(writer.y + writer.height, reader.y + reader.height) + GAP_Y // 2
    return Edge(f"{leave}H{right_side + 12}V{below}H{reader.x - 10}V{end}{enter}", "again")
