"""The nodes that are drawn inside one stage's box.

A node is one call in the program, with all the RDDs that it made. A call that a loop repeats is one node too, and so
is a run of plain steps in the middle of a very long stage.
"""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from engine.core.events.driver import LEFT_OUT
from jobs.models import StageRDD

FOLD_FROM = 3  # rounds of a loop
MOST_SIDE_BY_SIDE = 8  # more that are alike are folded, even if they are not a loop's rounds
MOST_NODES = 20
KEPT_AT_THE_START = 4
KEPT_AT_THE_END = 10


@dataclass(eq=False)
class Node:
    outputs: list[StageRDD]  # the last RDD of each call that it stands for
    rdds: list[StageRDD]  # all that those calls made
    is_loop: bool = False  # whether each of the calls was made on the result of the one before
    is_gap: bool = False

    @property
    def rdd(self) -> StageRDD:
        """The one that selecting it shows. The first round's is the likeliest to have samples."""
        return self.outputs[-1] if self.is_gap else self.outputs[0]

    @property
    def ids(self) -> set[int]:
        return {rdd["id"] for rdd in self.rdds}

    @property
    def is_cached(self) -> bool:
        return bool(self.rdd["level"])

    @property
    def operation(self) -> str:
        return self.rdd["name"].split(" at ")[0]

    @property
    def title(self) -> str:
        if self.rdd["kind"] == LEFT_OUT:
            return f"{self.rdd['label']} more RDDs"
        if self.is_gap:
            return f"{len(self.outputs)} more steps"
        if len(self.outputs) == 1:
            return _cut(self.operation, 18)
        return f"{_cut(self.operation, 13)} × {len(self.outputs)}"

    @property
    def place(self) -> str:
        room = 13 if self.is_cached else 22  # characters, beside the word "cached" or alone
        return f"{_cut(os.path.basename(self.rdd['file']), room)}:{self.rdd['line']}"

    @property
    def site(self) -> Hashable:
        """What it has in common with the node that takes its place in a loop's next round."""
        rdd = self.rdd
        return rdd["name"], rdd["file"], rdd.get("instruction"), rdd["kind"], self.is_cached

    def parents(self, wide: bool) -> Iterator[tuple[StageRDD, int]]:
        """Each of its RDDs that has such a dependency, with the parent's id."""
        return ((rdd, parent) for rdd in self.rdds for parent, is_wide in rdd["parents"] if is_wide == wide)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def nodes_of(rdds: Sequence[StageRDD]) -> list[Node]:
    """In the order in which they run. `rdds` has each after its parents."""
    each_call = calls_of(rdds)
    nodes = _folded(each_call, MOST_SIDE_BY_SIDE)
    if len(nodes) > MOST_NODES:
        nodes = _folded(each_call, FOLD_FROM - 1)
    return _with_gaps(nodes) if len(nodes) > MOST_NODES else nodes


def calls_of(rdds: Sequence[StageRDD]) -> list[Node]:
    """An RDD goes into its child's node if the same call made both, and nothing else can see it."""
    children: dict[int, dict[int, StageRDD]] = defaultdict(dict)
    for rdd in rdds:
        for parent, is_wide in rdd["parents"]:
            if not is_wide:
                children[parent][rdd["id"]] = rdd
    node_of: dict[int, Node] = {}
    nodes = []
    for rdd in reversed(rdds):
        later = [child for child in children[rdd["id"]].values() if child["id"] in node_of]
        if len(later) == 1 and _is_part_of(rdd, later[0]):
            node = node_of[later[0]["id"]]
            node.rdds.insert(0, rdd)
        else:
            node = Node([rdd], [rdd])
            nodes.append(node)
        node_of[rdd["id"]] = node
    return nodes[::-1]


def _is_part_of(rdd: StageRDD, child: StageRDD) -> bool:
    is_same_call = "call" in rdd and rdd["call"] == child.get("call") and rdd["name"] == child["name"]
    return is_same_call and not rdd["level"] and LEFT_OUT not in (rdd["kind"], child["kind"])


def narrow_edges(nodes: Sequence[Node]) -> list[tuple[int, int]]:
    """Each as the places of its parent and its child among the nodes."""
    place_of = {rdd["id"]: place for place, node in enumerate(nodes) for rdd in node.rdds}
    edges = []
    for place, node in enumerate(nodes):
        edges += [(place_of[parent], place) for _, parent in node.parents(wide=False) if parent in place_of]
    return [(parent, child) for parent, child in dict.fromkeys(edges) if parent != child]


def _folded(calls: list[Node], most_side_by_side: int) -> list[Node]:
    ancestors: dict[Node, set[Node]] = {call: set() for call in calls}
    for parent, child in narrow_edges(calls):
        ancestors[calls[child]] |= {calls[parent], *ancestors[calls[parent]]}
    alike = defaultdict(list)
    for call in calls:
        alike[call.site].append(call)

    nodes = []
    for call in calls:
        group = alike[call.site]
        is_loop = len(group) >= FOLD_FROM and all(_is_next_round(*pair, ancestors) for pair in pairwise(group))
        if not is_loop and len(group) <= most_side_by_side:
            nodes.append(call)
        elif call is group[0]:
            nodes.append(_as_one(group, is_loop=is_loop))
    return nodes


def _is_next_round(earlier: Node, later: Node, ancestors: dict[Node, set[Node]]) -> bool:
    """The steps of one query may be alike, but they are no loop."""
    return earlier in ancestors[later] and earlier.rdd.get("call", -1) != later.rdd.get("call")


def _as_one(nodes: Sequence[Node], is_loop: bool = False, is_gap: bool = False) -> Node:
    outputs = [rdd for node in nodes for rdd in node.outputs]
    return Node(outputs, [rdd for node in nodes for rdd in node.rdds], is_loop, is_gap)


def _with_gaps(nodes: list[Node]) -> list[Node]:
    """Sources, shuffles, cached RDDs and loops are always drawn."""
    middle = set(nodes[KEPT_AT_THE_START:-KEPT_AT_THE_END])

    def may_be_hidden(node: Node) -> bool:
        starts_the_stage = any(not rdd["parents"] or rdd["parents"][0][1] for rdd in node.rdds)
        is_plain = len(node.outputs) == 1 and node.rdd["kind"] != LEFT_OUT
        return node in middle and is_plain and not starts_the_stage and not node.is_cached

    drawn = []
    for is_hidden, grouped in groupby(nodes, may_be_hidden):
        run = list(grouped)
        drawn += [_as_one(run, is_gap=True)] if is_hidden and len(run) > 1 else run
    return drawn
