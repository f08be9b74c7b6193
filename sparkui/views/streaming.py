"""An application's stream: whether its batches keep up."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from django.contrib.auth.decorators import login_required
from django.db.models import Min
from django.http import HttpRequest, HttpResponse

from engine.core.units import format_duration
from jobs.models import Application, Batch
from sparkui.drawing import batch_chart
from sparkui.views.applications import find
from sparkui.views.live import render_live

BATCHES_DRAWN = 120
BATCHES_LISTED = 10
BATCHES_JUDGED = 5
QUERIES_LISTED = 12
JOBS_LINKED = 4  # of each batch


class Verdict(NamedTuple):
    state: str  # which gives it its colour
    text: str


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    latest_first = application.batch_set.values("query").annotate(began=Min("due")).order_by("-began")
    queries = [row["query"] for row in latest_first[:QUERIES_LISTED]]
    query = request.GET.get("query", queries[0] if queries else "")
    newest_first = list(application.batch_set.filter(query=query).order_by("-number")[:BATCHES_DRAWN])
    batches = newest_first[::-1]
    context = {"application": application, "tab": "streaming", "queries": queries, "query": query}
    if batches:
        last = batches[-1]
        context |= {
            "charts": [*_charts(batches), *_state_charts(batches)],
            "first": batches[0],
            "last": last,
            "verdict": _ending(application, last) if application.ended else _verdict(batches[-BATCHES_JUDGED:]),
            "rows": [(batch, _watermark(batch), _first_jobs(batch)) for batch in newest_first[:BATCHES_LISTED]],
            "has_watermark": last.watermark is not None,
            "has_state": last.state_rows is not None,
        }
    return render_live(request, "applications/streaming.html", context, every=None if application.ended else "1s")


def _watermark(batch: Batch) -> str:
    return "" if batch.watermark is None else f"{datetime.fromtimestamp(batch.watermark, UTC):%Y-%m-%d %H:%M:%S}"


def _first_jobs(batch: Batch) -> range:
    return range(batch.first_job, batch.first_job + min(batch.jobs, JOBS_LINKED))


def _charts(batches: Sequence[Batch]) -> list[batch_chart.Chart]:
    interval = batches[-1].interval
    return [
        batch_chart.draw(
            "Input rate",
            "Records a second, from all the sources.",
            _input_rates(batches),
            write="{:,.0f}/s".format,
            least_top=10,
        ),
        batch_chart.draw(
            "Delay",
            "How long a batch waited for those before it.",
            [batch.delay for batch in batches],
            write=format_duration,
            least_top=interval or 0.1,
        ),
        batch_chart.draw(
            "Batch time",
            "To keep up, it must stay under the line: the batch interval." if interval else "How long each took.",
            [batch.seconds for batch in batches],
            write=format_duration,
            least_top=interval or 0.1,
            limit=interval,
        ),
    ]


def _input_rates(batches: Sequence[Batch]) -> list[float]:
    """With no interval, a batch has the records that came since the one before it."""
    gaps = [batches[0].seconds, *(later.due - earlier.due for earlier, later in pairwise(batches))]
    return [batch.records / max(batch.interval or gap, 0.001) for batch, gap in zip(batches, gaps)]


def _state_charts(batches: Sequence[Batch]) -> list[batch_chart.Chart]:
    charts = []
    if batches[-1].state_rows is not None:
        explanation = "The rows that are kept for later batches. Without a watermark they are never let go."
        rows = [batch.state_rows or 0 for batch in batches]
        charts.append(batch_chart.draw("Rows of state", explanation, rows, write="{:,.0f}".format, least_top=10))
    if charts and batches[-1].watermark is not None:
        explanation = "Rows that were dropped, since the watermark had passed them."
        rows = [batch.late_rows for batch in batches]
        charts.append(batch_chart.draw("Late rows", explanation, rows, write="{:,.0f}".format, least_top=10))
    return charts


def _ending(application: Application, last: Batch) -> Verdict:
    how = {"failed": "failed", "cancelled": "was cancelled"}.get(application.state, "ended")
    lateness = f", {format_duration(last.delay)} behind" if _is_late(last) else ""
    return Verdict("failed" if how == "failed" else "ended", f"It {how} after batch {last.own_number}{lateness}.")


def _is_late(batch: Batch) -> bool:
    return 0 < batch.interval < batch.delay


def _verdict(batches: Sequence[Batch]) -> Verdict:
    first, last = batches[0], batches[-1]
    is_late = _is_late(last)
    if is_late and last.delay > first.delay:
        text = "Falling behind: a batch takes longer than the interval. Do less in each, or lengthen the interval."
        return Verdict("failed", text)
    if all(batch.held_back for batch in batches):
        text = "Holding the source back: records arrive faster than they are processed, and wait where they are."
        return Verdict("running", text)
    return Verdict("succeeded", "Catching up." if is_late else "Keeping up.")
