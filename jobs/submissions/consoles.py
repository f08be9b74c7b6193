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
from jobs.submissions import submitting

MAX_WAITING = 100
MAX_OUTPUT = 1 * MB  # of one cell, that is shown with it; the log has the rest
KEY_SECONDS = 24 * 3600  # how long Redis keeps the cells and interrupts that no driver takes


def run(user: User, console: Submission, code: str, shows_tables: bool = False) -> Cell:
    submitting.require_code_permission(user)
    if user != console.owner:
        raise Forbidden("Only its owner may run code in a console.")
    with cluster.reached(), transaction.atomic():
        if Submission.objects.select_for_update().get(pk=console.pk).is_finished:
            raise Conflict("This console has ended. Start another.")
        if console.cells.filter(state="waiting").count() >= MAX_WAITING:
            raise TooMany(f"This console already has {MAX_WAITING} cells waiting.")
        cell = console.cells.create(number=console.cells.count(), code=submitting.checked_code(code))
        cluster.board().redis.ping()  # if Redis is away, the row is rolled back
    order = json.dumps(RunCell(cell.number, code, shows_tables)._asdict())
    key = cells_key(console.pk)
    with cluster.reached():  # after the commit, or its events could be recorded before its row exists
        cluster.board().redis.pipeline().rpush(key, order).expire(key, KEY_SECONDS).execute()
    return cell


def cancel(cell: Cell) -> None:
    if not cell.is_finished:
        key = interrupt_key(cell.console_id)
        with cluster.reached():
            cluster.board().redis.pipeline().sadd(key, cell.number).expire(key, KEY_SECONDS).execute()
        Cell.objects.filter(pk=cell.pk, state="waiting").update(state="cancelled")


def output(cell: Cell, limit: int = MAX_OUTPUT) -> str:
    """What the cell has printed, up to `limit` bytes."""
    if cell.log_start is None:
        return ""
    size = limit + 1 if cell.log_end is None else min(limit + 1, cell.log_end - cell.log_start)
    data = logs.read(cell.console, cell.log_start, size)
    return data[:limit].decode(errors="replace") + ("\n… The log has the rest." if len(data) > limit else "")
