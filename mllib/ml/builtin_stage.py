"""What Kindling's own estimators, transformers, models and evaluators have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast

from engine.sql.errors import IllegalArgumentException, nearest
from mllib import saving
from mllib.ml.params import Param, Params
from mllib.ml.persistence import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReader,
    MLWriter,
)

Method = TypeVar("Method", bound=Callable[..., Any])


def sets_params(method: Method) -> Method:
    """After the method has run, set the parameters that the caller named.

    The method's signature is for editors and `help()`. Its body cannot do the setting, since it cannot tell a value
    that was passed from a default, and `isSet` must.
    """

    @functools.wraps(method)
    def run_and_set(self: BuiltInStage, **values: Any) -> Any:
        result = method(self)
        self._set_by_name(values)
        return result

    return cast(Method, run_and_set)


class BuiltInStage(Params):
    """A stage of Kindling's own. Its parameters are checked as they are set, and it can be saved and loaded."""

    _learnt: dict[str, Any]  # all that a model has learnt. The keys are part of the saved format.

    def write(self) -> MLWriter:
        """A writer, as in `stage.write().overwrite().save(path)`."""
        return DefaultParamsWriter(self)

    def save(self, path: saving.Path) -> None:
        """Save it in a directory that does not yet exist."""
        self.write().save(path)

    @classmethod
    def read(cls) -> MLReader:
        """A reader, as in `Stage.read().load(path)`."""
        return DefaultParamsReader(cls)

    @classmethod
    def load(cls, path: saving.Path) -> Self:
        """The stage that was saved in that directory."""
        return cls.read().load(path)

    def getOrDefault(self, param: str | Param) -> Any:
        """The value that was set, unless it is None, or else the default. Raises KeyError if there is neither."""
        value = super().getOrDefault(param)
        if value is None:
            return self._defaultParamMap.get(self._resolveParam(param))
        return value

    def _set_by_name(self, values: Mapping[str, Any]) -> Self:
        """None leaves a parameter as it is."""
        for name in values:
            if not self.hasParam(name):
                known = [param.name for param in self.params]
                raise TypeError(f"{type(self).__name__} has no parameter {name!r}. {nearest(name, known)}")
        return self._set(**{name: value for name, value in values.items() if value is not None})

    def _optional(self, param: str | Param) -> Any:
        """The value of a parameter that may have none, or that the stage may lack, or else None."""
        if isinstance(param, str) and not self.hasParam(param):
            return None
        return self.getOrDefault(param) if self.isDefined(param) else None

    def _required(self, param: str | Param) -> Any:
        """The value of a parameter that has no default, and without which the stage cannot work."""
        value = self._optional(param)
        if value is None:
            raise IllegalArgumentException(f"{type(self).__name__} needs a value for {self._resolveParam(param).name}.")
        return value

    @classmethod
    def _fitted_by(cls, estimator: Params, **learnt: Any) -> Self:
        """A model with the estimator's uid and parameters."""
        model = estimator._copyValues(cls()._resetUid(estimator.uid))
        model._learnt = learnt
        return model

    def _describe(self, **facts: object) -> str:
        """A model's `repr`, as Spark writes it."""
        description = f"{type(self).__name__}: uid={self.uid}"
        for name, value in facts.items():
            shown = str(value).lower() if isinstance(value, bool) else value
            description += f", {name}={shown}"
        return description


# It has their four methods, so `isinstance` says so, and every stage has four base classes fewer.
DefaultParamsReadable.register(BuiltInStage)
DefaultParamsWritable.register(BuiltInStage)
