"""Cleans up after a driver that was stopped in the middle of a write.

The records and journals that it follows were written by a user's program, so it is confined as that driver was.
"""

from pathlib import Path

from engine.core.channel import Channel
from engine.io import staging
from jobs.driver.messages import SweeperSpec


def main(channel: Channel) -> None:
    spec = channel.receive().open(SweeperSpec)
    staging.sweep_recorded(map(Path, spec.records))
