"""Cached DataFrames. A plan that has one of them within it scans the persisted RDD instead."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from engine.api.rdd.persistence import persist_decoded
from engine.api.rdd.rdd import RDD
from engine.sql.execution.query import Query
from engine.sql.expressions.typed import Attribute
from engine.sql.plan.nodes import Plan, Project, Scan
from engine.sql.sources.memory import Cached, PlannedRDD
from engine.sql.types import StructType
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


@dataclass
class _Entry:
    session: SparkSession
    plan: Plan
    level: StorageLevel
    persisted: RDD | None = None  # once a query has used it

    def __post_init__(self) -> None:
        self._columns = list(dict.fromkeys(self.plan.output))
        schema = StructType([column.field for column in self._columns])
        self._source = Cached(schema, partial(_planned, self.session, self.plan, self._columns, may_run=False))
        self.scan = Scan.of(self._source, self._columns)

    def persist(self) -> None:
        if self.persisted:
            return
        planned = _planned(self.session, self.plan, self._columns, may_run=True)
        rdd = RDD(self.session.sparkContext, planned.node)
        is_decoded = self.level == StorageLevel.MEMORY_AND_DISK_DESER
        self.persisted = persist_decoded(rdd) if is_decoded else rdd.persist(self.level)
        self._source.persisted = planned._replace(node=rdd.node)


def _planned(session: SparkSession, plan: Plan, columns: list[Attribute], may_run: bool) -> PlannedRDD:
    all_columns = Project(plan, [(column.changed(is_hidden=False), column) for column in columns])
    return Query(session, all_columns, not_cached=plan).planned(may_run)


class Cache:
    def __init__(self) -> None:
        self._entries: dict[Plan, _Entry] = {}

    def add(self, session: SparkSession, plan: Plan, level: StorageLevel) -> None:
        if not isinstance(level, StorageLevel):
            raise TypeError(f"storageLevel must be a StorageLevel, such as StorageLevel.DISK_ONLY, not {level!r}")
        if plan not in self._entries and level != StorageLevel.NONE:
            self._entries[plan] = _Entry(session, plan, level)

    def scan_of(self, plan: Plan, may_run: bool = False) -> Plan | None:
        """What takes this plan's place, if it is cached. Only with `may_run` is that scan fit to be run."""
        entry = self._entries.get(plan)
        if entry and may_run:
            entry.persist()
        return entry.scan if entry else None

    def level_of(self, plan: Plan) -> StorageLevel:
        entry = self._entries.get(plan)
        return entry.level if entry else StorageLevel.NONE

    def remove(self, plan: Plan) -> None:
        entry = self._entries.pop(plan, None)
        if entry and entry.persisted:
            entry.persisted.unpersist()

    def remove_all(self) -> None:
        for plan in list(self._entries):
            self.remove(plan)

    def scans(self) -> list[Scan]:
        """Those that the cached plans read."""
        return list({part: None for plan in self._entries for part in plan.walk() if isinstance(part, Scan)})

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
