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

ROWS_SHOWN = 20


def serve(channel: Channel) -> NoReturn:
    engine.activate()
    sys.path.insert(0, os.getcwd())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    spark = SparkSession.builder.getOrCreate()
    # As the main module, so that what cells define is sent to the executors whole.
    names = vars(main := ModuleType("__main__"))
    sys.modules["__main__"] = main
    names.update(spark=spark, sc=spark.sparkContext)
    last: dict[str, Any] = {}
    while True:
        cell, last = channel.ask({"op": "next_cell", **last}), {}
        if cell:
            last = _run(f"cell-{cell['number']}", cell["code"], names, cell.get("shows_tables", False))
        else:
            time.sleep(0.1)  # asking again, rather than waiting on the pipe, leaves that free for the user's threads


def _run(file: str, code: str, names: dict[str, Any], shows_tables: bool) -> dict[str, Any]:
    """As in a notebook, the value of a last expression is printed or, if it is a DataFrame, shown as a table."""
    ending: dict[str, Any] = {}

    def display(value: Any) -> None:
        frames = sys.modules.get("engine.sql.dataframe")
        if shows_tables and frames and isinstance(value, frames.DataFrame) and value.columns:
            ending["table"] = frames.display.for_page(value, value._query().take(ROWS_SHOWN + 1), ROWS_SHOWN)
        else:
            sys.__displayhook__(value)

    sys.displayhook = display
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            statements = compile(code, file, "exec", ast.PyCF_ONLY_AST).body  # type: ignore[attr-defined]
            shown = [statements.pop()] if statements and isinstance(statements[-1], ast.Expr) else []
            exec(compile(ast.Module(statements, []), file, "exec"), names)
            exec(compile(ast.Interactive(shown), file, "single"), names)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    except BaseException as error:
        story = UserTraceback.of(error)
        return {
            "error_name": type(error).__name__,
            "error_value": story.message.partition(": ")[2],
            "traceback": str(story),
        }
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return ending
