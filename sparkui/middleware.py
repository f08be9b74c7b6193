"""What holds for every request: a limit on its size, and a page that can run no script but ours."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django_htmx.http import HttpResponseClientRefresh

from engine.units import MB, format_size
from jobs import datasets
from jobs.api.root import error_response
from jobs.errors import Rejected, TooLarge

# The editor and the API's page write their own styles and icons.
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
POLICY += "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/batches", "/sessions", "/version"))


def refuse(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_api(request):
        return error_response(message, status)
    return render(request, "refused.html", {"message": message}, status=status)


class Guard:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if error := self._oversize(request):
            response = refuse(request, str(error), error.status)
        elif request.htmx and not request.user.is_authenticated:  # or the sign-in page would land inside a live one
            response = HttpResponseClientRefresh()
        else:
            response = self._get_response(request)
        patch_vary_headers(response, ["HX-Request"])  # or Back could show a live part without its page
        if response.status_code == 405 and is_api(request):
            response, allowed = error_response(f"This route takes only {response['Allow']}.", 405), response["Allow"]
            response["Allow"] = allowed
        response["Content-Security-Policy"] = POLICY
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refuse(request, str(error), error.status) if isinstance(error, Rejected) else None

    def _oversize(self, request: HttpRequest) -> Rejected | None:
        """Judged by the header, before any of the body is read. The API checks its token before it reads one."""
        length = int(declared) if (declared := request.META.get("CONTENT_LENGTH", "")).isdecimal() else 0
        if request.content_type == "multipart/form-data" and (is_api(request) or request.user.is_authenticated):
            return datasets.too_large() if length > settings.UPLOAD_LIMIT + 2 * MB else None
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        return TooLarge(f"This request may be at most {format_size(limit)}.") if length > limit else None
