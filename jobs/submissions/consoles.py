"""Sending cells to a console. The console page and Livy's sessions both come here."""

import json

from django.contrib.auth.models import User
from django.db import transaction

from engine.core.units import MB
from jobs import cluster
from jobs.driver.messages import RunCell
from jobs.driver.protocol import cells_key, interrupt_key
from jobs.errors import Conflict, Forbidden, TooMany
from jobs.files import logs
from jobs.models import Cell, Submission
from jobs.submissions import lifecycle

MAX_WAITING = 100
MAX_OUTPUT = 1 * MB  # of one cell, that is shown with it; the log has the rest
KEPT = 24 * 3600


def run(user: User, console: Submission, code: str, shows_tables: bool = False) -> Cell:
    lifecycle.require_code_permission(user)
    if user != console.owner:
        raise Forbidden("Only its owner may run code in a console.")
    with cluster.reached(), transaction.atomic():
        if Submission.objects.select_for_update().get(pk=console.pk).is_finished:
            raise Conflict("This console has ended. Start another.")
        if console.cells.filter(state="waiting").count() >= MAX_WAITING:
            raise TooMany(f"This console already has {MAX_WAITING} cells waiting.")
        cell = console.cells.create(number=console.cells.count(), code=lifecycle.checked_code(code))
        cluster.board().redis.ping()
    order = json.dumps(RunCell(cell.number, code, shows_tables)._asdict())
    with cluster.reached():  # only now, or its events could be recorded before its row exists
        cluster.board().redis.pipeline().rpush(cells_key(console.pk), order).expire(
            cells_key(console.pk), KEPT
        ).execute()
    return cell


def cancel(cell: Cell) -> None:
    if not cell.is_finished:
        key = interrupt_key(cell.console_id)
        with cluster.reached():
            cluster.board().redis.pipeline().sadd(key, cell.number).expire(key, KEPT).execute()
        Cell.objects.filter(pk=cell.pk, state="waiting").update(state="cancelled")


def output(cell: Cell, limit: int = MAX_OUTPUT) -> str:
    if cell.log_start is None:
        return ""
    size = limit + 1 if cell.log_end is None else min(limit + 1, cell.log_end - cell.log_start)
    data = logs.read(cell.console, cell.log_start, size)
    return data[:limit].decode(errors="replace") + ("\n… The log has the rest." if len(data) > limit else "")
