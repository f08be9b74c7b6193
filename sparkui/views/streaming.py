"""An application's stream: whether its batches keep up."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse

from engine.core.units import format_duration
from jobs.models import Application, Batch
from sparkui.drawing import batch_chart
from sparkui.views.applications import find
from sparkui.views.live import render_live

BATCHES_DRAWN = 120
BATCHES_LISTED = 10
BATCHES_JUDGED = 5
JOBS_LINKED = 4  # of each batch


class Verdict(NamedTuple):
    state: str  # which gives it its colour
    text: str


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    newest_first = list(application.batch_set.order_by("-number")[:BATCHES_DRAWN])
    batches = newest_first[::-1]
    context = {"application": application, "tab": "streaming"}
    if batches:
        context |= {
            "charts": _charts(batches),
            "first": batches[0],
            "last": batches[-1],
            "verdict": _ending(application, batches[-1]) if application.ended else _verdict(batches[-BATCHES_JUDGED:]),
            "rows": [(batch, _first_jobs(batch)) for batch in newest_first[:BATCHES_LISTED]],
        }
    return render_live(request, "applications/streaming.html", context, every=None if application.ended else "1s")


def _first_jobs(batch: Batch) -> range:
    return range(batch.first_job, batch.first_job + min(batch.jobs, JOBS_LINKED))


def _charts(batches: Sequence[Batch]) -> list[batch_chart.Chart]:
    interval = max(batches[-1].interval, 0.001)
    return [
        batch_chart.draw(
            "Input rate",
            "Records a second, from all the sources.",
            [batch.rate for batch in batches],
            write="{:,.0f}/s".format,
            least_top=10,
        ),
        batch_chart.draw(
            "Delay",
            "How long a batch waited for those before it.",
            [batch.delay for batch in batches],
            write=format_duration,
            least_top=interval,
        ),
        batch_chart.draw(
            "Batch time",
            "To keep up, it must stay under the line: the batch interval.",
            [batch.seconds for batch in batches],
            write=format_duration,
            least_top=interval,
            limit=interval,
        ),
    ]


def _ending(application: Application, last: Batch) -> Verdict:
    how = {"failed": "failed", "cancelled": "was cancelled"}.get(application.state, "ended")
    lateness = f", {format_duration(last.delay)} behind" if last.delay > last.interval else ""
    return Verdict("failed" if how == "failed" else "ended", f"It {how} after batch {last.number}{lateness}.")


def _verdict(batches: Sequence[Batch]) -> Verdict:
    first, last = batches[0], batches[-1]
    is_late = last.delay > last.interval
    if is_late and last.delay > first.delay:
        text = "Falling behind: a batch takes longer than the interval. Do less in each, or lengthen the interval."
        return Verdict("failed", text)
    if all(batch.held_back for batch in batches):
        text = "Holding the source back: records arrive faster than they are processed, and wait where they are."
        return Verdict("running", text)
    return Verdict("succeeded", "Catching up." if is_late else "Keeping up.")
