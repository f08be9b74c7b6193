"""Stand-ins that raise an error when they are used. Programs often import what they never use."""

from collections.abc import Callable
from functools import cache
from typing import NoReturn

from engine.core.unsupported.registry import FEATURES, MODULES, NAMES

SEE_THE_LIST = "docs/unsupported.md lists what Kindling lacks."


def unsupported(feature: str) -> Callable[..., NoReturn]:
    """A method that refuses one of the registry's `FEATURES`."""
    return _refusing_function(feature, FEATURES[feature].advice)


def missing_module(name: str) -> ImportError:
    advice = MODULES.get(name) or SEE_THE_LIST
    return ImportError(f"Kindling does not support {name}. {advice}", name=name)


def refused_names(module_name: str) -> list[str]:
    return NAMES.get(module_name, "").split()


@cache
def stand_in(module_name: str, name: str) -> Callable[..., object]:
    """For one of the registry's `NAMES`."""
    if name[0].isupper():
        bases = (Exception,) if module_name == "pyspark.errors" else ()  # so that an `except` clause may name it
        return _Refusing(name, bases, {"__module__": module_name})
    return _refusing_function(f"The function {name}", SEE_THE_LIST)


def _refusing_function(what: str, advice: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{what} is not supported. {advice}".strip())

    return refuse


class _Refusing(type):
    """The type of a class that refuses both to be constructed and to give its class methods, such as `train`."""

    def __call__(cls, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{cls.__name__} is not supported. {SEE_THE_LIST}")

    def __getattr__(cls, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls()
