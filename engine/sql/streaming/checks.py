"""What cannot be computed a batch at a time, or not in some output mode. The rules are Spark's."""

from __future__ import annotations

from engine.core.unsupported import not_supported
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.expressions.typed import Constant
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import Deduplicate, StatefulGroups
from engine.sql.streaming.event_time import event_time_among
from engine.sql.streaming.state.aggregation import session_of
from engine.sql.streaming.state.group_state import GroupStateTimeout
from engine.sql.streaming.state.join_bounds import bound_of
from engine.sql.streaming.state.joins import equal_keys

OUTPUT_MODES = ("append", "update", "complete")
_TIMEOUTS = (GroupStateTimeout.NoTimeout, GroupStateTimeout.ProcessingTimeTimeout, GroupStateTimeout.EventTimeTimeout)


def is_aggregate(plan: n.Plan) -> bool:
    """One with no calls only drops duplicates."""
    return isinstance(plan, n.Aggregate) and plan.is_streaming and not plan.is_partial and bool(plan.calls)


def _not_in_mode(mode: str, what: str, advice: str) -> AnalysisException:
    return AnalysisException(
        f"[STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION] The output mode {mode} does not allow {what}. {advice}"
    )


def check(root: n.Plan, mode: str) -> None:
    streams = [plan for plan in root.walk() if plan.is_streaming]
    has_groups = any(isinstance(plan, n.Aggregate) for plan in streams)
    if mode == "complete" and not has_groups:
        raise _not_in_mode(mode, "a query with no aggregate", "All its rows would have to be kept. Use append.")
    for plan in streams:
        if isinstance(plan, n.Aggregate) and is_aggregate(plan):
            _check_aggregate(plan, mode)
        elif isinstance(plan, n.Join):
            _check_join(plan, mode)
        elif isinstance(plan, StatefulGroups):
            _check_stateful_groups(plan, mode)
        elif isinstance(plan, Deduplicate):
            if plan.is_within_watermark and not event_time_among(plan.output, plan):
                raise AnalysisException("dropDuplicatesWithinWatermark needs a watermark. Call withWatermark first.")
        else:
            _check_stateless(plan, mode)
        if mode != "append" and _is_stateful(plan) and any(map(_has_aggregate, plan.children)):
            raise AnalysisException(
                f"In {mode} mode an aggregate gives a group again and again, so nothing with state can follow it, "
                "such as another aggregate. Use append mode with windows, or foreachBatch."
            )


def _is_stateful(plan: n.Plan) -> bool:
    return isinstance(plan, n.Aggregate | Deduplicate | StatefulGroups)


def _has_aggregate(plan: n.Plan) -> bool:
    return any(map(is_aggregate, plan.walk()))


def _check_aggregate(plan: n.Aggregate, mode: str) -> None:
    if not all(call.is_splittable for _, call in plan.calls):  # type: ignore[attr-defined]
        raise not_supported("An exact percentile of a stream")
    if isinstance(plan.child, n.Aggregate) and not plan.child.is_partial:
        raise AnalysisException("A stream cannot have a DISTINCT aggregate, or mode. Use approx_count_distinct.")
    if mode == "append" and not event_time_among(n.columns_of(plan.keys), plan):
        advice = (
            "A group is appended once it can change no more, so group by a window after withWatermark. Or use update."
        )
        raise _not_in_mode(mode, "an aggregate with no watermark", advice)
    if mode == "update" and session_of(plan):
        raise _not_in_mode(mode, "session windows", "A session's key changes as it grows. Use append or complete.")


def _check_join(plan: n.Join, mode: str) -> None:
    left, right, how = plan.left, plan.right, plan.how
    if not (left.is_streaming and right.is_streaming):
        allowed = ("inner", "left", "semi", "anti", "mark") if left.is_streaming else ("inner", "right")
        if how not in allowed:
            raise AnalysisException(
                f"This {how} join would have to know that a row of the table will never have a match in the stream."
            )
        return
    if mode != "append":
        raise AnalysisException(f"A join of two streams needs the output mode append, not {mode}.")
    if how in ("anti", "mark"):
        raise AnalysisException("Two streams can have an inner, an outer or a semi join, but no anti join or subquery.")
    if not equal_keys(plan):
        raise AnalysisException("A join of two streams needs a condition in which a value of each is equal.")
    needs_bounds = {"left": [(left, right)], "semi": [(left, right)], "right": [(right, left)]}
    needs_bounds["full"] = [(left, right), (right, left)]
    for side, other in needs_bounds.get(how, []):
        if not bound_of(side, other, plan.condition):
            raise AnalysisException(
                f"A {how} join of two streams must know when a row can match no more. Give both a watermark, and "
                "have the condition limit how far apart their times are."
            )


def _check_stateful_groups(plan: StatefulGroups, mode: str) -> None:
    if plan.timeout not in _TIMEOUTS:
        raise IllegalArgumentException(f"timeoutConf is one of {', '.join(_TIMEOUTS)}, not {plan.timeout!r}.")
    if plan.output_mode != mode or mode == "complete":
        advice = "Give the query and the function the same mode, which is append or update."
        raise _not_in_mode(mode, f"applyInPandasWithState in {plan.output_mode} mode", advice)
    if plan.timeout == GroupStateTimeout.EventTimeTimeout and not event_time_among(plan.child.output, plan.child):
        raise AnalysisException("EventTimeTimeout needs a watermark. Call withWatermark first.")


def _check_stateless(plan: n.Plan, mode: str) -> None:
    sees_all_rows = mode == "complete" and any(isinstance(below, n.Aggregate) for below in plan.walk())
    if isinstance(plan, n.Sort) and plan.is_global and not sees_all_rows:
        raise AnalysisException("A stream can be sorted only after an aggregate, in the output mode complete.")
    if isinstance(plan, n.Limit) and not sees_all_rows:
        raise not_supported("A limit on a stream, other than in complete mode")
    if isinstance(plan, n.Window) and not _only_gathers_groups(plan):
        raise AnalysisException(
            "[NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING] A stream cannot have a function with OVER. "
            "Group by window() of its time, or use foreachBatch."
        )
    if isinstance(plan, n.Union) and not all(part.is_streaming for part in plan.parts):
        raise AnalysisException("A stream cannot be in a union with a DataFrame that is no stream.")
    if isinstance(plan, n.Recursion):
        raise AnalysisException("A recursive query cannot read a stream.")


def _only_gathers_groups(plan: n.Window) -> bool:
    """As for `applyInPandas`, which is given the groups of each batch."""
    orders = [key.children[0] for _, call in plan.calls for key in call.order]
    return bool(orders) and all(isinstance(order, Constant) and order.value is True for order in orders)
