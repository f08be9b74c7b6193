"""What a SELECT with no FROM reads: one row, with no columns."""

from engine.sql.plan.nodes import Plan, Scan
from engine.sql.sources.memory import Range

_SOURCE = Range(range(1), 1, "one row")


def one_row() -> Plan:
    return Scan(_SOURCE, [])


def is_one_row(plan: Plan) -> bool:
    return isinstance(plan, Scan) and plan.source is _SOURCE
