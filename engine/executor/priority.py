"""Having drivers and runners give way to the service when the processor is short, so that pages still answer."""

import os
import time
from pathlib import Path

TRIES = 20


def lower(niceness: int) -> None:
    """For a process that has a session of its own. Those that it forks inherit this."""
    if niceness:
        os.nice(niceness)
        _lower_session(niceness)


def _lower_session(niceness: int) -> None:
    """Many Linux systems share the processor among sessions first, and `nice` then counts only within a session."""
    for _ in range(TRIES):
        try:
            Path("/proc/self/autogroup").write_text(str(niceness))
            return
        except BlockingIOError:  # the kernel takes one such change every 0.1 s, unless it is root's
            time.sleep(0.1)
        except OSError:  # this system has no such groups
            return
