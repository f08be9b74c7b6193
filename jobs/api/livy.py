"""Livy's routes: a batch is a script's submission, and a session is a console."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from engine.core.units import KB
from jobs.api.livy_launch import BatchIn, SessionIn
from jobs.api.shapes import REFUSALS, Body, Count, Error, Text
from jobs.files import logs
from jobs.models import Cell, Submission
from jobs.submissions import consoles, lifecycle

Json = dict[str, Any]
OK, CREATED = {200: Json, REFUSALS: Error}, {201: Json, REFUSALS: Error}
STATES = {"queued": "starting", "running": "running", "succeeded": "success", "failed": "dead", "cancelled": "killed"}
CELL_STATES = {"succeeded": "available", "failed": "available"}


class Window(Schema):
    start: int | None = Field(None, alias="from", ge=-1, lt=2**31)
    size: int = Field(100, ge=-1, lt=2**31)  # -1 for all that remain

    def of(self, total: int, at_most: int, from_end: bool = False) -> slice:
        size = min(total if self.size < 0 else self.size, at_most)
        start = self.start if self.start is not None and self.start >= 0 else max(0, total - size) * from_end
        return slice(start, start + size)


class StatementIn(Body):
    code: Text
    kind: Literal["pyspark", "pyspark3"] | None = None


def _state(submission: Submission) -> str:
    if submission.is_console and submission.state == Submission.RUNNING:
        if not submission.applications.exists():
            return "starting"
        return "busy" if submission.cells.filter(state__in=Cell.UNFINISHED).exists() else "idle"
    return STATES[submission.state]


def _described(request: HttpRequest, submission: Submission) -> Json:
    application = submission.applications.first()
    page = request.build_absolute_uri(application.get_absolute_url()) if application else None
    return {
        "id": submission.pk,
        "name": submission.conf.get("spark.app.name"),
        "owner": submission.owner.username,
        "proxyUser": None,
        "state": _state(submission),
        "appId": application and application.pk,
        "appInfo": {
            "driverLogUrl": request.build_absolute_uri(f"/submissions/{submission.pk}/log"),
            "sparkUiUrl": page,
        },
        "log": logs.tail(submission, 4 * KB).splitlines()[-10:],
        **({"kind": "pyspark"} if submission.is_console else {}),
    }


def _visible(request: HttpRequest, is_console: bool) -> QuerySet:
    kind = Submission.objects.visible_to(request.auth).filter(is_console=is_console, app="", dismissed=False)
    return kind.select_related("owner").defer("code").order_by("pk")


def _router(path: str, is_console: bool, body_type: type[BatchIn | SessionIn]) -> Router:
    """The routes that batches and sessions have in common."""
    routes = Router(tags=[path.title()])

    def find(request: HttpRequest, pk: int) -> Submission:
        return get_object_or_404(_visible(request, is_console), pk=pk)

    @routes.get(f"/{path}", response=OK, operation_id=f"list_{path}")
    def list_them(request: HttpRequest, window: Query[Window]) -> Json:
        visible = _visible(request, is_console)
        part = window.of(total := visible.count(), 1000)
        return {"from": part.start, "total": total, "sessions": [_described(request, found) for found in visible[part]]}

    @routes.post(f"/{path}", response=CREATED, operation_id=f"start_{path}")
    def start(request: HttpRequest, response: HttpResponse, body: body_type) -> Status:  # type: ignore[valid-type]
        submission = body.submit(request.auth)  # type: ignore[attr-defined]
        response["Location"] = f"/{path}/{submission.pk}"
        return Status(201, _described(request, submission))

    @routes.get(f"/{path}/{{int:pk}}", response=OK, operation_id=f"get_{path}")
    def get(request: HttpRequest, pk: int) -> Json:
        return _described(request, find(request, pk))

    @routes.delete(f"/{path}/{{int:pk}}", response=OK, operation_id=f"delete_{path}")
    def delete(request: HttpRequest, pk: int) -> Json:
        """Stop it, and list it here no more. The pages keep it."""
        lifecycle.cancel(find(request, pk))
        Submission.objects.filter(pk=pk).update(dismissed=True)
        return {"msg": "deleted"}

    @routes.get(f"/{path}/{{int:pk}}/state", response=OK, operation_id=f"state_of_{path}")
    def get_the_state(request: HttpRequest, pk: int) -> Json:
        return {"id": pk, "state": _state(find(request, pk))}

    @routes.get(f"/{path}/{{int:pk}}/log", response=OK, operation_id=f"log_of_{path}")
    def get_the_log(request: HttpRequest, pk: int, window: Query[Window]) -> Json:
        lines = logs.read(find(request, pk)).decode(errors="replace").splitlines()
        part = window.of(len(lines), len(lines), from_end=True)
        return {"id": pk, "from": part.start, "total": len(lines), "log": lines[part]}

    return routes


batches, sessions = _router("batches", False, BatchIn), _router("sessions", True, SessionIn)
STATEMENTS = "/sessions/{int:pk}/statements"


@batches.get("/version", response=OK, tags=["Version"])
def get_the_version(request: HttpRequest) -> Json:
    """The version of Livy whose routes these are."""
    return {"version": "0.8.0"}


def _console(request: HttpRequest, pk: int) -> Submission:
    return get_object_or_404(_visible(request, is_console=True), pk=pk)


def _statement(cell: Cell) -> Json:
    output: Json | None = None
    if cell.state == "succeeded":
        output = {"status": "ok", "data": {"text/plain": consoles.output(cell).removesuffix("\n")}}
    elif cell.state == "failed":
        output = {"status": "error", "ename": cell.error_name, "evalue": cell.error_value}
        output["traceback"] = cell.traceback.splitlines(keepends=True)
    return {
        "id": cell.number,
        "code": cell.code,
        "state": CELL_STATES.get(cell.state, cell.state),
        "output": output and output | {"execution_count": cell.number},
        "progress": float(cell.is_finished),
        "started": round(1000 * (cell.started or 0)),
        "completed": round(1000 * (cell.ended or 0)),
    }


@sessions.get(STATEMENTS, response=OK)
def list_statements(request: HttpRequest, pk: int, window: Query[Window]) -> Json:
    cells = _console(request, pk).cells.all()
    part = window.of(total := cells.count(), 100)
    return {"total_statements": total, "statements": list(map(_statement, cells[part]))}


@sessions.post(STATEMENTS, response=CREATED)
def run_a_statement(request: HttpRequest, response: HttpResponse, pk: int, body: StatementIn) -> Status:
    cell = consoles.run(request.auth, _console(request, pk), body.code)
    response["Location"] = f"/sessions/{pk}/statements/{cell.number}"
    return Status(201, _statement(cell))


@sessions.get(STATEMENTS + "/{int:number}", response=OK)
def get_a_statement(request: HttpRequest, pk: int, number: Count) -> Json:
    return _statement(get_object_or_404(_console(request, pk).cells, number=number))


@sessions.post(STATEMENTS + "/{int:number}/cancel", response=OK)
def cancel_a_statement(request: HttpRequest, pk: int, number: Count) -> Json:
    consoles.cancel(get_object_or_404(_console(request, pk).cells, number=number))
    return {"msg": "canceled"}
