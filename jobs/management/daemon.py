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
    """Both keep all their state elsewhere, so they can wait out Redis or the database and then carry on."""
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
