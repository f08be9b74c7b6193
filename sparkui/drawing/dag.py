"""The DAG: a box for each stage, with its RDDs inside, in columns from left to right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jobs.models import Stage
from sparkui.drawing.dag_boxes import Box, Row, Writers, boxes_of
from sparkui.drawing.dag_nodes import narrow_edges

# In pixels.
BOX_WIDTH = 232
HEADER = 58  # of a box, above its first node
ROW = 64  # from one node to the next
NODE_HEIGHT = 46
INSET = 20  # from the side of a box to its nodes
GAP_X = 56  # between boxes
GAP_Y = 26
MARGIN = 14

MAX_BOXES = 30


class Place(NamedTuple):
    box: Box
    row: int

    @property
    def middle(self) -> int:
        return self.box.rows[self.row].y + NODE_HEIGHT // 2


class Edge(NamedTuple):
    parent: Place
    child: Place
    path: str
    kind: str  # narrow or wide; or back or again, which are those two into a loop's next round


class Handle(NamedTuple):
    """What is pressed to select a box's shuffle."""

    box: Box
    x: int
    y: int


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    handles: list[Handle]
    width: int
    height: int
    left_out: int  # stages

    def row_of(self, rdd_id: int) -> Row | None:
        return next((row for box in self.boxes for row in box.rows if rdd_id in row.ids), None)


def draw(stages: Sequence[Stage]) -> Drawing:
    all_boxes = boxes_of([stage for stage in stages if stage.rdds])
    boxes = all_boxes[-MAX_BOXES:]
    shuffles = _shuffles(boxes)
    _choose_columns(boxes, shuffles)
    _place(boxes)
    edges = [edge for box in boxes for edge in _narrow_edges(box)]
    edges += [_wide_edge(writer, reader) for writer, reader in shuffles]
    writers = dict.fromkeys(writer for writer, _ in shuffles)
    return Drawing(
        boxes,
        edges,
        handles=[Handle(writer.box, writer.box.x + BOX_WIDTH, writer.middle) for writer in writers],
        width=max((box.x for box in boxes), default=0) + BOX_WIDTH + 2 * MARGIN,
        height=max((box.y + box.height + GAP_Y for box in boxes), default=0),
        left_out=sum(len(box.stages) for box in all_boxes[:-MAX_BOXES]),
    )


def _shuffles(boxes: list[Box]) -> list[tuple[Place, Place]]:
    """Each from the last row of the box that writes it, to the row that reads it."""
    box_of = {stage: box for box in boxes for stage in box.stages}
    writers = Writers(sorted(box_of, key=lambda stage: stage.number))
    shuffles = []
    for box in boxes:
        for nodes in box.nodes_by_stage:
            for row, node in enumerate(nodes):
                for writer in filter(None, map(writers.of, node.rdds)):
                    last_row = len(box_of[writer].nodes_by_stage[0]) - 1
                    shuffles.append((Place(box_of[writer], last_row), Place(box, row)))
    return list(dict.fromkeys(shuffles))


def _choose_columns(boxes: list[Box], shuffles: list[tuple[Place, Place]]) -> None:
    """Put each box to the right of the earlier ones whose shuffles it reads."""
    for index, box in enumerate(boxes):
        if shuffles:
            writers = [writer.box for writer, reader in shuffles if reader.box is box]
            box.column = max((writer.column + 1 for writer in writers if writer in boxes[:index]), default=0)
        else:  # separate jobs read best side by side
            box.column = index % 3


def _place(boxes: list[Box]) -> None:
    """Stack the boxes of each column, and the rows of each box."""
    next_y: dict[int, int] = {}  # in each column
    for box in boxes:
        box.x = MARGIN + box.column * (BOX_WIDTH + GAP_X)
        box.y = next_y.get(box.column, MARGIN)
        for row, rounds in enumerate(zip(*box.nodes_by_stage)):
            box.rows.append(Row(list(rounds), box.x + INSET, box.y + HEADER + row * ROW))
        box.height = HEADER + ROW * len(box.rows)
        next_y[box.column] = box.y + box.height + GAP_Y


def _narrow_edges(box: Box) -> Iterator[Edge]:
    for parent_row, child_row in narrow_edges(box.nodes_by_stage[0]):
        parent, child = Place(box, parent_row), Place(box, child_row)
        start, end = parent.middle, child.middle
        if child_row == parent_row + 1:  # straight down
            half = NODE_HEIGHT // 2
            yield Edge(parent, child, f"M{box.x + BOX_WIDTH // 2} {start + half}V{end - half - 2}", "narrow")
        elif child_row > parent_row:  # in a curve, past the nodes between
            side = box.x + BOX_WIDTH - INSET
            yield Edge(
                parent, child, f"M{side} {start}C{side + 20} {start} {side + 20} {end} {side + 2} {end}", "narrow"
            )
        else:
            side = box.x + INSET
            yield Edge(parent, child, f"M{side} {start}C{side - 20} {start} {side - 20} {end} {side - 2} {end}", "back")


def _wide_edge(writer: Place, reader: Place) -> Edge:
    start, end = writer.middle, reader.middle
    source, target = writer.box, reader.box
    right_side = source.x + BOX_WIDTH
    leave = f"M{right_side - INSET} {start}"
    enter = f"H{target.x + INSET - 3}"
    if source.column < target.column:
        bend = target.x - GAP_X  # level until the last gap, so that it passes behind boxes and not through their text
        path = f"{leave}H{bend}C{bend + 40} {start} {bend + 16} {end} {target.x} {end}{enter}"
        return Edge(writer, reader, path, "wide")
    below = max(source.y + source.height, target.y + target.height) + GAP_Y // 2
    return Edge(writer, reader, f"{leave}H{right_side + 20}V{below}H{target.x - 10}V{end}{enter}", "again")
