"""Cached DataFrames. A plan that has one of them within it scans the persisted RDD instead."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from engine.api.rdd.persistence import persist_decoded
from engine.api.rdd.rdd import RDD
from engine.sql.execution.planner import Planner
from engine.sql.expressions.typed import Attribute
from engine.sql.plan.nodes import Plan, Project, Scan
from engine.sql.sources.memory import Cached, PlannedRDD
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

        def plan_and_persist() -> PlannedRDD:
            def other_cached_scan(part: Plan) -> Plan | None:
                return None if part is plan else self.scan_of(part)

            all_columns = Project(plan, [(column.changed(is_hidden=False), column) for column in columns])
            fragment = Planner(session).fragment(all_columns, other_cached_scan)
            rdd = RDD(session.sparkContext, fragment.rdd())
            if level == StorageLevel.MEMORY_AND_DISK_DESER:
                persisted.append(persist_decoded(rdd))
            else:
                persisted.append(rdd.persist(level))
            return PlannedRDD(rdd.node, fragment.size)

        source = Cached(StructType([column.field for column in columns]), plan_and_persist)
        self._entries[plan] = _Entry(level, Scan.of(source, columns), persisted)

    def scan_of(self, plan: Plan) -> Plan | None:
        """What takes this plan's place, if it is cached."""
        entry = self._entries.get(plan)
        return entry.scan if entry else None

    def level_of(self, plan: Plan) -> StorageLevel:
        entry = self._entries.get(plan)
        return entry.level if entry else StorageLevel.NONE

    def remove(self, plan: Plan) -> None:
        if entry := self._entries.pop(plan, None):
            for rdd in entry.persisted:
                rdd.unpersist()

    def remove_all(self) -> None:
        for plan in list(self._entries):
            self.remove(plan)

    def remove_dependents(self, table: Plan) -> None:
        for plan in list(self._entries):
            if table in plan.walk():
                self.remove(plan)

    def refresh(self, session: SparkSession, changed: Plan) -> None:
        """What was computed from a table that has changed is computed again when it is next used."""
        for plan, entry in list(self._entries.items()):
            if changed in plan.walk():
                self.remove(plan)
                self.add(session, plan, entry.level)
