"""The loop that the dispatcher and the recorder share."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import OperationalError, connection
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

log = logging.getLogger(__name__)


def repeat(name: str, step: Callable[[], None]) -> NoReturn:
    """Call `step` for ever. While Redis or the database is away, keep trying: all the state is kept in those."""
    is_waiting = False
    while True:
        try:
            step()
            is_waiting = False
        except (RedisError, BrokerError, OperationalError) as error:
            if not is_waiting:
                log.warning("The %s is waiting: %s", name, error)
            is_waiting = True
            connection.close()
            time.sleep(0.5)
