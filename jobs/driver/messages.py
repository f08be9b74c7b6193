"""What a submission's driver and its supervisor say to each other, beside the calls that any driver makes.

They travel as those do: see engine/core/messages.
"""

from typing import Any, NamedTuple

from engine.core.events.driver import EndState


class DriverSpec(NamedTuple):
    """What a driver is to run: a built-in application, a script, or a console."""

    app: str
    params: dict[str, Any]
    datasets: list[str]
    result_directory: str
    script: str
    args: list[str]
    is_console: bool
    conf: dict[str, str]


class SweeperSpec(NamedTuple):
    records: list[str]  # the paths of the records of unfinished writes


class ProgramEnded(NamedTuple):
    """A driver's last message."""

    error: str
    access_denied: bool  # the error was a PermissionError, or came of one


class NextCell(NamedTuple):
    """A console asks for a cell, and says how the one before ended. The answer is `RunCell` or `NoCell`."""

    state: EndState = "succeeded"
    error_name: str = ""
    error_value: str = ""
    traceback: str = ""
    table: dict[str, Any] | None = None  # the columns, rows and note of a DataFrame that the cell ended with


class RunCell(NamedTuple):
    """It waits in Redis, as the JSON of its fields, until the console asks."""

    number: int
    code: str
    shows_tables: bool = False


class NoCell(NamedTuple):
    """No cell is waiting."""
