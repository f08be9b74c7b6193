"""The DAG: a box for each stage, with its RDDs inside, in columns from left to right.

A loop makes the same stages again and again. From three on, they are drawn as one box that says how many it stands for.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from jobs.models import Stage

BOX_WIDTH, HEADER, ROW, NODE_HEIGHT, INSET, GAP_X, GAP_Y, MARGIN = 232, 58, 64, 46, 20, 56, 26, 14
FOLD_FROM = 3
MAX_BOXES, MAX_NODES = 30, 14
_URGENCY = ("failed", "running", "waiting", "cancelled", "succeeded", "skipped")


@dataclass(eq=False)
class Node:
    rdd: dict[str, Any]  # the latest of those that it stands for
    ids: set[int]
    times: int  # within one stage
    x: int = 0
    y: int = 0

    @property
    def operation(self) -> str:
        return self.rdd["name"].split(" at ")[0]

    @property
    def place(self) -> str:
        name, room = os.path.basename(self.rdd["file"]), 13 if self.rdd["level"] else 22  # beside "cached", or alone
        return f"{name if len(name) <= room else name[: room - 1] + '…'}:{self.rdd['line']}"


@dataclass(eq=False)
class Box:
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


class Edge(NamedTuple):
    path: str
    kind: str  # narrow, wide, or again: a shuffle into the loop's next round


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    width: int
    height: int
    left_out: int


def draw(stages: Sequence[Stage]) -> Drawing:
    groups = _alike(stages)
    boxes = [Box(group, _nodes(group)) for group in groups[-MAX_BOXES:]]
    shuffles = list(dict.fromkeys(_shuffles(boxes)))
    bottoms: dict[int, int] = defaultdict(lambda: MARGIN)
    for index, box in enumerate(boxes):
        earlier = [source for source, target, _ in shuffles if target is box and source in boxes[:index]]
        box.column = max((source.column + 1 for source in earlier), default=0)
    if not shuffles:  # separate jobs read best side by side
        for index, box in enumerate(boxes):
            box.column = index % 3
    for box in boxes:
        box.x, box.y = MARGIN + box.column * (BOX_WIDTH + GAP_X), bottoms[box.column]
        bottoms[box.column] += box.height + GAP_Y
        for row, node in enumerate(box.nodes):
            node.x, node.y = box.x + INSET, box.y + HEADER + row * ROW
    edges = [edge for box in boxes for edge in _narrow_edges(box)] + [_wide_edge(*shuffle) for shuffle in shuffles]
    width = max((box.x for box in boxes), default=0) + BOX_WIDTH + 2 * MARGIN
    return Drawing(boxes, edges, width, max(bottoms.values(), default=0), sum(map(len, groups[:-MAX_BOXES])))


def _step(rdd: dict[str, Any]) -> tuple[str, str, str]:
    return rdd["name"], rdd["file"], rdd["kind"]


def _alike(stages: Sequence[Stage]) -> list[list[Stage]]:
    groups = defaultdict(list)
    for stage in stages:
        groups[stage.name, stage.state == "skipped", tuple(dict.fromkeys(map(_step, stage.rdds)))].append(stage)
    folded = [
        part for group in groups.values() for part in ([group] if len(group) >= FOLD_FROM else ([s] for s in group))
    ]
    return sorted(folded, key=lambda group: group[0].number)


def _nodes(stages: list[Stage]) -> list[Node]:
    """One for each call in the program, which may have made several RDDs, as a join does."""
    latest, ids = stages[-1].rdds, defaultdict(set)
    for rdd in (rdd for stage in stages for rdd in stage.rdds):
        ids[rdd["name"], rdd["file"]].add(rdd["id"])
    repeats, nodes = Counter(map(_step, latest)), dict[tuple[str, str], Node]()
    for rdd in reversed(latest):
        call = rdd["name"], rdd["file"]
        nodes.setdefault(call, Node(rdd, ids[call], repeats[_step(rdd)] if repeats[_step(rdd)] >= FOLD_FROM else 1))
    return list(nodes.values())[:MAX_NODES][::-1]


def _parents(box: Box, wide: bool) -> Iterator[tuple[int, Node]]:
    nodes = {number: node for node in box.nodes for number in node.ids}
    for rdd in (rdd for stage in box.stages for rdd in stage.rdds if rdd["id"] in nodes):
        yield from ((parent, nodes[rdd["id"]]) for parent, is_wide in rdd["parents"] if is_wide == wide)


def _shuffles(boxes: list[Box]) -> Iterator[tuple[Box, Box, Node]]:
    writers = {stage.rdds[-1]["id"]: box for box in reversed(boxes) for stage in box.stages if stage.rdds}
    for box in boxes:
        yield from ((writers[parent], box, node) for parent, node in _parents(box, wide=True) if parent in writers)


def _narrow_edges(box: Box) -> Iterator[Edge]:
    nodes = {number: node for node in box.nodes for number in node.ids}
    for source, target in dict.fromkeys((nodes[p], node) for p, node in _parents(box, wide=False) if p in nodes):
        if target.y - source.y == ROW:
            yield Edge(f"M{box.x + BOX_WIDTH // 2} {source.y + NODE_HEIGHT}V{target.y - 2}", "narrow")
        elif source is not target:  # round the nodes between
            side, start, end = (
                source.x + BOX_WIDTH - 2 * INSET,
                source.y + NODE_HEIGHT // 2,
                target.y + NODE_HEIGHT // 2,
            )
            yield Edge(f"M{side} {start}C{side + 20} {start} {side + 20} {end} {side + 2} {end}", "narrow")


def _wide_edge(source: Box, target: Box, node: Node) -> Edge:
    start, end, entry = source.nodes[-1].y + NODE_HEIGHT // 2, node.y + NODE_HEIGHT // 2, node.x - 3
    leave = source.x + BOX_WIDTH
    if source.column < target.column:
        lane = target.x - GAP_X  # level until the last gap, so that it passes behind boxes and not through their text
        return Edge(
            f"M{leave - INSET} {start}H{lane}C{lane + 40} {start} {lane + 16} {end} {target.x} {end}H{entry}", "wide"
        )
    below = max(box.y + box.height for box in (source, target)) + GAP_Y // 2
    return Edge(f"M{leave - INSET} {start}H{leave + 12}V{below}H{target.x - 10}V{end}H{entry}", "again")
