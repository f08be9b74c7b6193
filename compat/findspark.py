"""`findspark`, as Kindling provides it."""

from engine.api.findspark import find, init

__all__ = ["find", "init"]
