"""The lineage by partition, as a lecture draws narrow and wide dependencies: each RDD is a stack of its partitions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.core.events.driver import PARTITIONS_DRAWN
from jobs.models import Stage, StageRDD
from sparkui.drawing.dag_boxes import Writers
from sparkui.drawing.dag_nodes import Node, calls_of, narrow_edges

# In pixels.
CELL_WIDTH = 84
CELL_HEIGHT = 26
CELL_STEP = 32
PADDING = 8  # around an RDD's cells
LABEL = 26  # above an RDD
COLUMN = 136  # from one RDD to the next
HEADER = 30  # of a stage
INSET = 18  # from the side of a stage to its RDDs
GAP_X = 50  # between stages
GAP_Y = 16
MARGIN = 6

MOST_STAGES = 6
MOST_CALLS = 12  # of a stage: its last ones
OTHERS = PARTITIONS_DRAWN  # the place of the one cell that stands for all the later partitions


class Facts(NamedTuple):
    """What is known of a partition."""

    state: str = ""  # cached, lost or rebuilt
    count: int | None = None  # type: ignore[assignment]


class Cell(NamedTuple):
    partition: int
    more: int  # if it stands for the later partitions, how many those are
    x: int
    y: int
    facts: Facts


@dataclass(eq=False)
class Stack:
    node: Node
    depth: int = 0  # how many steps come after it in its stage
    x: int = 0
    y: int = 0
    cells: list[Cell] = field(default_factory=list)

    @property
    def size(self) -> int:
        return min(self.node.rdd["partitions"], OTHERS + 1)

    @property
    def height(self) -> int:
        return 2 * PADDING + CELL_STEP * (self.size - 1) + CELL_HEIGHT


@dataclass(eq=False)
class Frame:
    """A stage."""

    stage: Stage
    stacks: list[Stack]
    left_out: int  # calls, at its start
    column: int = 0
    x: int = 0
    y: int = 0
    height: int = 0

    @property
    def width(self) -> int:
        return 2 * INSET + CELL_WIDTH + 2 * PADDING + COLUMN * max(stack.depth for stack in self.stacks)


class Line(NamedTuple):
    parent: Cell
    child: Cell
    kind: str  # narrow or wide

    @property
    def path(self) -> str:
        middle = CELL_HEIGHT // 2
        return f"M{self.parent.x + CELL_WIDTH} {self.parent.y + middle}L{self.child.x} {self.child.y + middle}"


class Drawing(NamedTuple):
    frames: list[Frame]
    lines: list[Line]
    width: int
    height: int


def around(chosen: Stage, stages: Sequence[Stage]) -> list[Stage]:
    """That stage, and the nearest of those that shuffles join it to."""
    writers = Writers(stages)
    neighbours = defaultdict(list)
    for stage in stages:
        for writer in writers.before(stage):
            neighbours[stage].append(writer)
            neighbours[writer].append(stage)
    found = [chosen]
    for stage in found:  # which grows, so the nearest come first
        found += [other for other in dict.fromkeys(neighbours[stage]) if other not in found]
        if len(found) >= MOST_STAGES:
            break
    return sorted(found[:MOST_STAGES], key=lambda stage: stage.number)


def draw(stages: Sequence[Stage], facts: Mapping[tuple[int, int], Facts]) -> Drawing:
    """`facts` are by RDD and partition."""
    frames = {stage: _frame(stage) for stage in stages}
    writers = Writers(stages)
    for stage, frame in frames.items():
        frame.column = max((frames[writer].column + 1 for writer in writers.before(stage)), default=0)
    _place(list(frames.values()), facts)
    lines = []
    for frame in frames.values():
        last_stacks = {rdd["id"]: frames[writer].stacks[-1] for rdd in frame.stage.rdds if (writer := writers.of(rdd))}
        lines += _lines_into(frame, last_stacks)
    width = max(frame.x + frame.width for frame in frames.values()) + MARGIN
    height = max(frame.y + frame.height for frame in frames.values()) + MARGIN
    return Drawing(list(frames.values()), lines, width, height)


def _frame(stage: Stage) -> Frame:
    calls = calls_of(stage.rdds)
    stacks = [Stack(call) for call in calls[-MOST_CALLS:]]
    for parent, child in sorted(narrow_edges(calls[-MOST_CALLS:]), key=lambda edge: -edge[1]):
        stacks[parent].depth = max(stacks[parent].depth, stacks[child].depth + 1)
    return Frame(stage, stacks, left_out=len(calls) - len(stacks))


def _place(frames: list[Frame], facts: Mapping[tuple[int, int], Facts]) -> None:
    """The stages of a column end at one line, where their shuffles start."""
    left = MARGIN
    for column in sorted({frame.column for frame in frames}):
        in_column = [frame for frame in frames if frame.column == column]
        right = left + max(frame.width for frame in in_column)
        top = MARGIN
        for frame in in_column:
            frame.x, frame.y = right - frame.width, top
            _place_stacks(frame, facts)
            top += frame.height + GAP_Y
        left = right + GAP_X


def _place_stacks(frame: Frame, facts: Mapping[tuple[int, int], Facts]) -> None:
    next_y: dict[int, int] = defaultdict(lambda: frame.y + HEADER)  # at each depth
    for stack in frame.stacks:
        stack.x = frame.x + frame.width - INSET - CELL_WIDTH - 2 * PADDING - COLUMN * stack.depth
        stack.y = next_y[stack.depth] + LABEL
        next_y[stack.depth] = stack.y + stack.height + PADDING
        rdd = stack.node.rdd
        for place in range(stack.size):
            more = rdd["partitions"] - OTHERS if place == OTHERS else 0
            known = Facts() if more else facts.get((rdd["id"], place), Facts())
            stack.cells.append(Cell(place, more, stack.x + PADDING, stack.y + PADDING + CELL_STEP * place, known))
    frame.height = max(next_y.values()) + PADDING - frame.y


def _lines_into(frame: Frame, writers: Mapping[int, Stack]) -> list[Line]:
    """`writers` has, for each RDD that reads a shuffle, the stack that wrote it."""
    stack_of = {stack.node.rdd["id"]: stack for stack in frame.stacks}
    lines = []
    for stack in frame.stacks:
        inside = {rdd["id"]: rdd for rdd in stack.node.rdds}
        for cell in stack.cells:
            for rdd_id, partition in _sources(stack.node.rdd, cell.partition, inside):
                if partition is None and rdd_id in writers:
                    lines += [Line(parent, cell, "wide") for parent in writers[rdd_id].cells]
                elif partition is not None and rdd_id in stack_of:
                    parents = stack_of[rdd_id].cells
                    lines += [Line(parent, cell, "narrow") for parent in parents if parent.partition == partition]
    return list(dict.fromkeys(lines))


def _sources(rdd: StageRDD, partition: int, inside: Mapping[int, StageRDD]) -> Iterator[tuple[int, int | None]]:
    """What a partition reads from outside its node: partitions of other RDDs or, with None, an RDD's shuffle."""
    reads = rdd.get("reads") or [[] for _ in rdd["parents"]]
    for (parent, is_wide), mapping in zip(rdd["parents"], reads):
        if is_wide:
            yield rdd["id"], None
            continue
        for source in _partitions_read(mapping, partition):
            if parent in inside:
                yield from _sources(inside[parent], source, inside)
            else:
                yield parent, source


def _partitions_read(mapping: list[list[int]], partition: int) -> list[int]:
    if not mapping:
        return [partition]
    known = mapping[partition] if partition < len(mapping) else []
    return list(dict.fromkeys(min(source, OTHERS) for source in known))
