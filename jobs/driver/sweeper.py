"""Cleans up after a driver that was stopped in the middle of a write.

The records and journals that it follows were written by a user's program, so it is confined as that driver was.
"""

from pathlib import Path
from typing import Any

from engine.core.channel import Channel
from engine.io import staging


def main(channel: Channel, spec: dict[str, Any]) -> None:
    staging.sweep_recorded(map(Path, spec["records"]))
