"""`kindling health`: whether one part of the service is working, as an exit code. It needs only Redis."""

import argparse
import socket

from redis import RedisError

from engine.core import settings
from engine.core.errors import SetupError
from engine.scheduler.board import Board
from engine.storage.connection import connect
from jobs.driver.protocol import alive_key


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("kindling health", description="Exit with 0 if this part is working.")
    parser.add_argument("part", choices=["dispatcher", "recorder", "drivers", "slots"], help="slots are this machine's")
    part = parser.parse_args(arguments).part
    board = Board(connect(settings.redis_url(), timeout=5))
    try:
        if part == "slots":
            slots = board.look()["slots"].values()
            works = any(slot["host"] == socket.gethostname() and not slot.get("draining") for slot in slots)
        else:
            works = board.redis.exists(alive_key(part))
    except RedisError as error:
        raise SetupError(f"The cluster's Redis cannot be reached: {error}") from None
    if not works:
        raise SetupError(f"Nothing has been heard from the {part}.")
