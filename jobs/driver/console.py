"""A console's driver: runs one cell after another against the same `sc`."""

import ast
import linecache
import os
import signal
import sys
import time
from types import ModuleType
from typing import Any, NoReturn

import engine
from engine.core.callsite import UserTraceback
from engine.core.channel import Channel
from engine.sql.session import SparkSession
from jobs.driver.messages import NextCell, RunCell

ROWS_SHOWN = 20


def serve(channel: Channel) -> NoReturn:
    engine.activate()
    sys.path.insert(0, os.getcwd())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    spark = SparkSession.builder.getOrCreate()
    # Cells run in the main module, so that what they define is sent to the executors whole.
    main = sys.modules["__main__"] = ModuleType("__main__")
    names = vars(main)
    names.update(spark=spark, sc=spark.sparkContext)
    request = NextCell()
    while True:
        answer = channel.ask(request)
        if answer.holds(RunCell):
            request = _run(answer.open(RunCell), names)
        else:
            request = NextCell()
            time.sleep(0.1)  # asking again, rather than waiting on the pipe, leaves that free for the user's threads


def _run(cell: RunCell, names: dict[str, Any]) -> NextCell:
    """As in a notebook, the value of a last expression is printed or, if it is a DataFrame, shown as a table."""
    table = None

    def display(value: Any) -> None:
        nonlocal table
        frames = sys.modules.get("engine.sql.dataframe")  # slow to import, and loaded already if this is a DataFrame
        if cell.shows_tables and frames and isinstance(value, frames.DataFrame) and value.columns:
            table = frames.display.for_page(value, value._query().take(ROWS_SHOWN + 1), ROWS_SHOWN)
        else:
            sys.__displayhook__(value)

    sys.displayhook = display
    file = f"cell-{cell.number}"
    linecache.cache[file] = (len(cell.code), None, cell.code.splitlines(keepends=True), file)  # for tracebacks
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # the supervisor sends it to cancel the cell
        try:
            _execute(cell.code, file, names)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    except BaseException as error:
        traceback = UserTraceback.of(error)
        return NextCell(
            state="cancelled" if isinstance(error, KeyboardInterrupt) else "failed",
            error_name=type(error).__name__,
            error_value=traceback.message.partition(": ")[2],
            traceback=str(traceback),
        )
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return NextCell(table=table)


def _execute(code: str, file: str, names: dict[str, Any]) -> None:
    """A last expression is compiled as at Python's prompt, which passes its value to `sys.displayhook`."""
    # Not ast.parse, whose own frame would show in the traceback of a SyntaxError.
    statements = compile(code, file, "exec", ast.PyCF_ONLY_AST).body  # type: ignore[attr-defined]
    shown = [statements.pop()] if statements and isinstance(statements[-1], ast.Expr) else []
    exec(compile(ast.Module(statements, []), file, "exec"), names)
    exec(compile(ast.Interactive(shown), file, "single"), names)
