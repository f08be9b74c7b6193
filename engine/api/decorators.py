"""Decorators that PySpark offers to those who write their own stages."""

import functools
from collections.abc import Callable
from typing import Any

__all__ = ["keyword_only", "since"]


def keyword_only(func: Callable[..., Any]) -> Callable[..., Any]:
    """Make a method take only keywords, and keep those that it was given in `self._input_kwargs`."""

    @functools.wraps(func)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{func.__name__} takes its arguments by keyword only.")
        self._input_kwargs = kwargs
        return func(self, **kwargs)

    return method


def since(version: str | float) -> Callable[[Any], Any]:
    """A decorator that changes nothing. In PySpark it adds the version to a docstring."""
    return lambda func: func
