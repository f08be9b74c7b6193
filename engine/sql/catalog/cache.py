"""Cached DataFrames. A plan that has one of them within it scans the persisted RDD instead."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from engine.api.rdd.persistence import persist_decoded
from engine.api.rdd.rdd import RDD
from engine.lineage.node import LineageNode
from engine.sql.execution.planner import Planner
from engine.sql.expressions.typed import Attribute
from engine.sql.plan.nodes import Plan, Project, Scan
from engine.sql.sources.memory import Cached
from engine.sql.types import StructType
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class _Entry(NamedTuple):
    level: StorageLevel
    scan: Scan
    persisted: list[RDD]  # empty until a query has used it


class Cache:
    def __init__(self) -> None:
        self._entries: dict[Plan, _Entry] = {}

    def add(self, session: SparkSession, plan: Plan, level: StorageLevel) -> None:
        if not isinstance(level, StorageLevel):
            raise TypeError(f"storageLevel must be a StorageLevel, such as StorageLevel.DISK_ONLY, not {level!r}")
        if plan in self._entries or level == StorageLevel.NONE:
            return
        columns: list[Attribute] = list({column.id: column for column in plan.output}.values())
        persisted: list[RDD] = []

        def planned() -> tuple[LineageNode, float]:
            whole = Project(plan, [(column.changed(is_hidden=False), column) for column in columns])
            fragment = Planner(session).fragment(whole, lambda part: None if part is plan else self.scan_of(part))
            rdd = RDD(session.sparkContext, fragment.rdd())
            persisted.append(
                persist_decoded(rdd) if level == StorageLevel.MEMORY_AND_DISK_DESER else rdd.persist(level)
            )
            return rdd.node, fragment.size

        self._entries[plan] = _Entry(
            level, Scan.of(Cached(StructType([it.field for it in columns]), planned), columns), persisted
        )

    def scan_of(self, plan: Plan) -> Plan | None:
        return entry.scan if (entry := self._entries.get(plan)) else None

    def level_of(self, plan: Plan) -> StorageLevel:
        return entry.level if (entry := self._entries.get(plan)) else StorageLevel.NONE

    def remove(self, plan: Plan) -> None:
        for rdd in entry.persisted if (entry := self._entries.pop(plan, None)) else ():
            rdd.unpersist()

    def remove_all(self, chosen: Callable[[Plan], bool] = lambda plan: True) -> None:
        for plan in list(filter(chosen, self._entries)):
            self.remove(plan)

    def refresh(self, session: SparkSession, changed: Plan) -> None:
        """What was computed from a table that has changed is computed again when it is next used."""
        for plan, entry in list(self._entries.items()):
            if changed in plan.walk():
                self.remove(plan)
                self.add(session, plan, entry.level)
