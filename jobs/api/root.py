"""The API's authentication, and the one shape of its errors: `{"error": "a sentence"}`."""

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from jobs.api.routes import router
from jobs.errors import Rejected
from jobs.models import ApiToken


class Token(HttpBearer):
    """Never the browser's cookie, so another site cannot make a signed-in browser call the API."""

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return ApiToken.owner_of(token)


api = NinjaAPI(title="Kindling", version="1", auth=Token(), docs_url=None)
api.add_router("", router)


def error_response(message: str, status: int) -> JsonResponse:
    return JsonResponse({"error": message}, status=status)


@api.exception_handler(Rejected)
def _rejected(request: HttpRequest, error: Rejected) -> JsonResponse:
    return error_response(str(error), error.status)


@api.exception_handler(AuthenticationError)
def _unauthenticated(request: HttpRequest, error: AuthenticationError) -> JsonResponse:
    response = error_response("Send a valid token, as the header `Authorization: Bearer TOKEN`.", 401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> JsonResponse:
    return error_response("There is no such thing, or it is not yours.", 404)


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: HttpError) -> JsonResponse:
    return error_response(str(error), error.status_code)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> JsonResponse:
    def place(problem: dict) -> str:
        return ".".join(str(part) for part in problem["loc"][1:] if part != "body") or problem["loc"][0]

    return error_response("; ".join(f"{place(problem)}: {problem['msg']}" for problem in error.errors[:10]), 422)
