"""The file formats and column types that libraries add to SQL. They declare them as entry points of their package."""

from functools import cache
from typing import Any

FORMATS = "kindling.formats"
TYPES = "kindling.types"


@cache
def find(group: str, name: str) -> Any:
    """The class that is registered under that name, or None. Its library is imported by this call."""
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    for entry_point in entry_points(group=group, name=name):
        return entry_point.load()
    return None
