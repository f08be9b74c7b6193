"""`explain`, in each of its modes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.traversal import parents_first
from engine.lineage.node import LineageNode
from engine.sql.errors import IllegalArgumentException
from engine.sql.execution.statements import SqlRDD
from engine.sql.physical import explaining
from engine.sql.plan.nodes import Scan
from engine.sql.plan.shapes import shape_of

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

MODES = ("simple", "extended", "cost", "formatted", "codegen")


def explain(frame: DataFrame, extended: bool | str | None = None, mode: str | None = None) -> None:
    """Print the physical plan, without running anything. Read it from the bottom up: each Exchange ends a stage.

    The mode "extended" adds the logical plans, "cost" the estimates, "formatted" each operator's columns, and "codegen"
    the SQL that DuckDB would run.

    >>> spark.range(10).where("id > 7").explain()
    == Physical Plan ==
    Filter: (id > 7)
    +- Scan: range(0, 10); columns: id
    <BLANKLINE>
    """
    if isinstance(extended, str):
        mode = extended
    elif not mode:
        mode = "extended" if extended else "simple"
    print(explained(frame, mode.lower()))


def explained(frame: DataFrame, mode: str = "simple") -> str:
    if mode not in MODES:
        raise IllegalArgumentException(f"The mode is one of {', '.join(MODES)}, not {mode!r}.")
    if frame.isStreaming:
        from engine.sql.streaming.incremental import plan_of_an_empty_batch  # kept out of every program's start-up

        frame = frame._derive(plan_of_an_empty_batch(frame.sparkSession, frame._plan))
    query = frame._query()
    sections = {}
    if mode == "extended":
        sections["Analyzed Logical Plan"] = explaining.logical_tree(frame._plan)
    if mode in ("extended", "cost"):
        sections["Optimized Logical Plan"] = explaining.logical_tree(query.optimized(), with_costs=mode == "cost")
    if mode == "cost":
        sections["Physical Plan"] = explaining.physical_tree_with_costs(query.outline())
    elif mode == "formatted":
        sections["Physical Plan"] = explaining.formatted_physical_tree(query.outline())
    else:
        sections["Physical Plan"] = explaining.physical_tree(query.outline())
    if mode == "codegen":
        sections["DuckDB Statements"] = _statements(query.planned(may_run=False).node)
    return "\n".join(f"== {title} ==\n{text}\n" for title, text in sections.items())


def _statements(last: LineageNode) -> str:
    nodes = [node for node in parents_first(last, LineageNode.parents) if isinstance(node, SqlRDD)]
    return "\n\n".join(f"-- {node.name}\n{node.statement.sql}" for node in nodes)


def sameSemantics(frame: DataFrame, other: DataFrame) -> bool:
    """Return whether the two have the same plan, apart from names. Different plans may still give the same rows."""
    return shape_of(frame._plan) == shape_of(other._plan)


def semanticHash(frame: DataFrame) -> int:
    """Return a number that is the same for DataFrames that have the same plan, apart from names."""
    return hash(shape_of(frame._plan)) % 2**31


def isLocal(frame: DataFrame) -> bool:
    """Return whether its rows are simply ones that the driver holds, as the answer to SHOW TABLES is."""
    return isinstance(frame._plan, Scan) and frame._plan.source.is_on_driver
