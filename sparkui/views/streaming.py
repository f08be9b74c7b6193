"""An application's stream: whether its batches keep up."""

from collections.abc import Sequence

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse

from engine.core.units import format_duration
from jobs.models import Batch
from sparkui.drawing import batch_chart
from sparkui.views.applications import find
from sparkui.views.live import render_live

DRAWN, LISTED, JUDGED, JOBS_LINKED = 120, 10, 5, 4


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    newest_first = list(application.batch_set.order_by("-number")[:DRAWN])
    context = {"application": application, "tab": "streaming", "every": None if application.ended else "1s"}
    if newest_first:
        context |= {
            "charts": _charts(batches := newest_first[::-1]),
            "first": batches[0],
            "last": batches[-1],
            "verdict": _verdict(batches[-JUDGED:]),
            "rows": [
                (it, range(it.first_job, it.first_job + min(it.jobs, JOBS_LINKED))) for it in newest_first[:LISTED]
            ],
        }
    return render_live(request, "applications/streaming.html", context)


def _charts(batches: Sequence[Batch]) -> list[batch_chart.Chart]:
    interval, rates = max(batches[-1].interval, 0.001), [it.rate for it in batches]
    return [
        batch_chart.draw("Input rate", "Records a second, from all the sources.", rates, "{:,.0f}/s".format, 10),
        batch_chart.draw(
            "Delay",
            "How long a batch waited for those before it.",
            [it.delay for it in batches],
            format_duration,
            interval,
        ),
        batch_chart.draw(
            "Batch time",
            "To keep up, it must stay under the line: the batch interval.",
            [it.seconds for it in batches],
            format_duration,
            interval,
            interval,
        ),
    ]


def _verdict(latest: Sequence[Batch]) -> tuple[str, str]:
    """A state to colour it by, and the words."""
    if latest[-1].delay > max(latest[-1].interval, latest[0].delay):
        return (
            "failed",
            "Falling behind: a batch takes longer than the interval. Do less in each, or lengthen the interval.",
        )
    if all(batch.held_back for batch in latest):
        return (
            "running",
            "Holding the source back: records arrive faster than they are processed, and wait where they are.",
        )
    return "succeeded", "Catching up." if latest[-1].delay > latest[-1].interval else "Keeping up."
