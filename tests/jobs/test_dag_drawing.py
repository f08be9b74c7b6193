"""The DAG that is drawn is the lineage. The programs are planned by the real scheduler, and never run."""

from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.callsite import call_site
from engine.core.events.driver import StagePlanned
from engine.core.traversal import parents_first
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.scheduler import messages as m
from engine.scheduler.dag import DAGScheduler
from engine.scheduler.policy import Policy
from engine.scheduler.stage import Job
from jobs.models import Stage
from sparkui.drawing import dag, partitions

STEPS = [
    "{0}.map(tuple)",
    "{0}.filter(bool)",
    "{0}.map(tuple).filter(bool).map(tuple)",
    "{0}.map(tuple).cache().map(tuple)",
    "{0}.reduceByKey(max)",
    "{0}.groupByKey(3)",
    "{0}.coalesce(1)",
    "{0}.union({1})",
    "{0}.join({1}, 2)",
    "{0}.cartesian({1}).coalesce(4)",
    "{0}.union(load())",
    "twice({0})",
    "repeat({0}, 4, lambda rdd: rdd.map(tuple).filter(bool))",
    "repeat({0}, 3, lambda rdd: rdd.partitionBy(2).map(tuple))",
]
HELPERS = """
def load():
    return sc.range(4, numSlices=2).keyBy(abs).partitionBy(2).values()
def twice(rdd):
    return rdd.map(tuple).map(tuple)
def repeat(rdd, times, step):
    for _ in range(times):
        rdd = step(rdd)
    return rdd
"""


@st.composite
def programs(draw):
    lines = ["r0 = sc.range(6, numSlices=3)"]
    for number in range(1, draw(st.integers(1, 7)) + 1):
        other = draw(st.integers(0, number - 1))
        lines.append(f"r{number} = " + draw(st.sampled_from(STEPS)).format(f"r{number - 1}", f"r{other}"))
    return draw(st.sampled_from(["\n", "; "])).join([*lines, f"last = r{len(lines) - 1}"])


def planned(sc, program):
    """The lineage's last node, and its job's stages as history has them."""
    names = {"sc": sc}
    exec(compile(HELPERS + program, "program.py", "exec"), names)
    node = names["last"].node
    job = Job(0, node, list, range(node.num_partitions), call_site())
    instructions = DAGScheduler(Policy()).handle(m.JobSubmitted(job))
    events = [each.event for each in instructions if isinstance(each, m.Record)]
    stages = [
        Stage(pk=("app", event.stage), name=event.name, shuffle=event.shuffle, rdds=list(map(asdict, event.rdds)))
        for event in events
        if isinstance(event, StagePlanned)
    ]
    return node, stages


def titles(drawing):
    return [[row.node.title for row in box.rows] for box in drawing.boxes]


@settings(max_examples=120)
@given(programs())
def test_the_drawn_dag_is_the_lineage(sc, program):
    last, stages = planned(sc, program)
    drawing = dag.draw(stages)
    nodes = {node.id: node for node in parents_first(last, LineageNode.parents)}
    box_of = {stage: box for box in drawing.boxes for stage in box.stages}
    assert drawing.left_out == 0 and len(box_of) == len(stages)

    def place(stage, rdd_id):
        box = box_of[stage]
        (row,) = [row for row, node in enumerate(box.nodes_by_stage[box.stages.index(stage)]) if rdd_id in node.ids]
        return dag.Place(box, row)

    writers = {stage.shuffle: stage for stage in stages}
    expected = set()
    for stage in stages:
        for rdd in stage.rdds:
            node, child = nodes[rdd["id"]], place(stage, rdd["id"])
            drawn = child.box.rows[child.row].node
            assert drawn.is_gap or drawn.operation == node.call_site.operation
            assert drawn.is_cached or not node.persistence
            for edge in node.dependencies:
                if isinstance(edge, ShuffleDependency):
                    expected.add((place(writers[edge.id], edge.parent.id), child, "wide"))
                elif (parent := place(stage, edge.parent.id)) != child:
                    expected.add((parent, child, "narrow"))
    kinds = {"narrow": "narrow", "back": "narrow", "wide": "wide", "again": "wide"}
    assert {(edge.parent, edge.child, kinds[edge.kind]) for edge in drawing.edges} == expected

    for box in drawing.boxes:
        for row in box.rows:  # a node is as many calls as it says, and is marked only if they were all cached
            assert len({rdd["call"] for rdd in row.node.rdds}) == len({rdd["call"] for rdd in row.node.outputs})
            assert row.node.is_gap or {bool(rdd["level"]) for rdd in row.node.outputs} == {row.node.is_cached}
    if "repeat(" not in program and program.count("twice(") < 2 and program.count("load(") < 3:
        assert not [edge for edge in drawing.edges if edge.kind in ("back", "again")]
        assert all(len(box.stages) == 1 for box in drawing.boxes)


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("last = sc.range(4).map(str).filter(bool).map(len)", [["range", "map", "filter", "map"]]),
        ("last = sc.range(4).map(str).map(len).map(str)", [["range", "map", "map", "map"]]),
        ("last = sc.range(4)" + ".map(abs)" * 16, [["range", *["map"] * 16]]),
        ("last = sc.range(4)" + ".map(abs)" * 30, [["range", *["map"] * 3, "17 more steps", *["map"] * 10]]),
        ("last = repeat(sc.range(4), 50, lambda rdd: rdd.map(abs))", [["range", "map × 50"]]),
        ("last = repeat(sc.range(4), 300, lambda rdd: rdd.map(abs))", [["range", "map × 199", "101 more RDDs"]]),
        (
            "last = sc.union([load() for _ in range(3)])",
            [*[["range", "keyBy"]] * 3, [*["partitionBy", "values"] * 3, "union"]],
        ),
        (
            "last = repeat(sc.range(4), 9, lambda rdd: rdd.partitionBy(2).map(tuple))",
            [["range"], ["partitionBy", "map"], ["partitionBy", "map"]],
        ),
    ],
)
def test_what_is_folded(sc, program, expected):
    assert titles(dag.draw(planned(sc, program)[1])) == expected


def test_a_cached_step_keeps_its_mark(sc):
    (box,) = dag.draw(planned(sc, "last = sc.range(4).map(str).cache().map(len)")[1]).boxes
    assert [row.node.is_cached for row in box.rows] == [False, True, False]


def test_history_from_the_first_release_is_drawn_rdd_by_rdd(sc):
    _, stages = planned(sc, "last = sc.range(4).keyBy(abs).groupByKey()")
    for stage in stages:
        stage.shuffle = None
        for rdd in stage.rdds:
            del rdd["call"], rdd["instruction"], rdd["shuffle"], rdd["reads"]
    drawing = dag.draw(stages)
    assert titles(drawing) == [["range", "keyBy"], ["groupByKey", "groupByKey"]]
    assert [edge.kind for edge in drawing.edges].count("wide") == 1
    assert len(partitions.draw(stages, {}).lines) == 2 + 4 + 2


@pytest.mark.parametrize(
    ("step", "lines"),
    [
        ("a.map(str)", {(0, 0), (1, 1), (2, 2)}),
        ("a.coalesce(2)", {(0, 0), (1, 1), (2, 1)}),
        ("sc.range(1, numSlices=1).union(a)", {(0, 1), (1, 2), (2, 3)}),
        ("a.cartesian(sc.range(2, numSlices=2))", {(0, 0), (0, 1), (1, 2), (1, 3), (2, 4), (2, 5)}),
        ("a.partitionBy(2)", {(parent, child) for parent in range(3) for child in range(2)}),
    ],
)
def test_by_partition_a_line_joins_each_partition_to_those_that_it_reads(sc, step, lines):
    _, stages = planned(sc, f"a = sc.parallelize('abc', 3)\nlast = {step}")
    drawing = partitions.draw(stages, {})
    (source,) = [stack for frame in drawing.frames for stack in frame.stacks if stack.node.operation == "parallelize"]
    drawn = [line for line in drawing.lines if line.parent in source.cells]
    assert {(line.parent.partition, line.child.partition) for line in drawn} == lines
    assert {line.kind for line in drawn} == {"wide" if "partitionBy" in step else "narrow"}
