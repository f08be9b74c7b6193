"""What every page knows."""

from typing import Any

from django.http import HttpRequest

from jobs import cluster


def warnings(request: HttpRequest) -> dict[str, Any]:
    return {"confinement_warning": cluster.confinement_warning}  # asked only by a page that shows it
