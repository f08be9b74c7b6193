"""What every page knows. Both are functions, which only a page that shows them calls."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from jobs import cluster
from jobs.accounts.access import can_run_code


def page(request: HttpRequest) -> dict[str, Any]:
    return {"confinement_warning": cluster.confinement_warning, "sections": lambda: list(_sections(request))}


def _sections(request: HttpRequest) -> Iterator[tuple[str, str, bool]]:
    user = request.user
    allowed = {"consoles": can_run_code(user), "people": user.is_staff}
    titles = {"home": "Run", "consoles": "Console", "account": user.username}
    for name in (
        "home",
        "consoles",
        "submissions",
        "applications",
        "datasets",
        "pools",
        "executors",
        "people",
        "account",
    ):
        if allowed.get(name, True):
            address = reverse(name)
            is_current = request.path == address or request.path.startswith(
                "/run/" if name == "home" else f"{address}/"
            )
            yield titles.get(name, name.title()), address, is_current
