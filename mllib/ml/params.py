"""Parameters. A class declares each once, and each of its instances has its own copy, to which values are attached."""

from __future__ import annotations

import copy
import secrets
from collections.abc import Mapping
from types import GenericAlias
from typing import Any, Self, TypeVar

from mllib.ml.converters import Converter, TypeConverters

__all__ = ["Identifiable", "Param", "Params"]

NO_DEFAULT: Any = ...
P = TypeVar("P", bound="Params")


class Identifiable:
    """An object with a unique `uid`, which its copies share."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self) -> None:
        super().__init__()
        self.uid = f"{type(self).__name__}_{secrets.token_hex(6)}"

    def __repr__(self) -> str:
        return self.uid


class Param:
    """The name and description of one parameter of one stage. Its value is kept by the stage."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    default = NO_DEFAULT  # a value, or a function that gives the value for a stage

    def __init__(self, parent: Identifiable, name: str, doc: str, typeConverter: Converter | None = None) -> None:
        if not isinstance(parent, Identifiable):
            raise TypeError(f"A parameter's parent is its owner or Params._dummy(), not a {type(parent).__name__}.")
        self.parent = parent.uid
        self.name = name
        self.doc = doc
        self.typeConverter = typeConverter or TypeConverters.identity

    def owned_by(self, uid: str) -> Self:
        """A copy that belongs to the stage with that uid."""
        owned = copy.copy(self)
        owned.parent = uid
        return owned

    def converted(self, value: Any) -> Any:
        """What is kept when a program sets this value."""
        if value is None:
            return None
        try:
            return self.typeConverter(value)
        except TypeError as error:
            raise TypeError(f'Invalid param value given for param "{self.name}". {error}') from None

    def restored(self, value: Any) -> Any:
        """What is kept when a value that was once set is loaded or copied."""
        return self.converted(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Param) and (self.parent, self.name) == (other.parent, other.name)

    def __hash__(self) -> int:
        return hash((self.parent, self.name))

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"


ParamMap = Mapping[Param, Any]


class Params(Identifiable):
    """An object that has parameters. Each may have a default, and a value that was set."""

    def __init__(self) -> None:
        super().__init__()
        self._paramMap: dict[Param, Any] = {}
        self._defaultParamMap: dict[Param, Any] = {}
        for name, declared in self._declared().items():
            param = declared.owned_by(self.uid)
            setattr(self, name, param)
            if callable(param.default):
                self._defaultParamMap[param] = param.default(self)
            elif param.default is not NO_DEFAULT:
                self._defaultParamMap[param] = param.default

    @classmethod
    def _declared(cls) -> dict[str, Param]:
        """The parameters in the bodies of the class and its bases, in alphabetical order."""
        members: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            members.update(vars(base))
        names = [name for name, member in members.items() if isinstance(member, Param)]
        return {name: members[name] for name in sorted(names)}

    @staticmethod
    def _dummy() -> Params:
        """The parent of a parameter that is declared in a class."""
        nobody = Params()
        nobody.uid = "undefined"
        return nobody

    @property
    def params(self) -> list[Param]:
        """All the parameters, in alphabetical order."""
        return [member for _, member in sorted(vars(self).items()) if isinstance(member, Param)]

    def hasParam(self, paramName: str) -> bool:
        """Whether there is a parameter of that name."""
        return isinstance(vars(self).get(paramName), Param)

    def getParam(self, paramName: str) -> Param:
        """The parameter of that name, not its value."""
        if not self.hasParam(paramName):
            raise AttributeError(f"{type(self).__name__} has no parameter {paramName!r}.")
        return vars(self)[paramName]

    def _resolveParam(self, param: str | Param) -> Param:
        if isinstance(param, str):
            return self.getParam(param)
        if not isinstance(param, Param) or param != vars(self).get(param.name):
            raise ValueError(f"{param!r} is no parameter of {self.uid}.")
        return param

    def isSet(self, param: str | Param) -> bool:
        """Whether the program has given the parameter a value."""
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param) -> bool:
        """Whether the parameter has a default."""
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param) -> bool:
        """Whether the parameter is set or has a default."""
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: str | Param) -> Any:
        """The value that was set, or else the default. Raises KeyError if there is neither."""
        param = self._resolveParam(param)
        if param in self._paramMap:
            return self._paramMap[param]
        return self._defaultParamMap[param]

    def extractParamMap(self, extra: ParamMap | None = None) -> dict[Param, Any]:
        """The defaults, overridden by the values that were set, overridden by `extra`."""
        return {**self._defaultParamMap, **self._paramMap, **(extra or {})}

    def explainParam(self, param: str | Param) -> str:
        """A line with the parameter's name, description, default and value."""
        param = self._resolveParam(param)
        values = []
        if param in self._defaultParamMap:
            values.append(f"default: {self._defaultParamMap[param]}")
        if param in self._paramMap:
            values.append(f"current: {self._paramMap[param]}")
        return f"{param.name}: {param.doc} ({', '.join(values) or 'undefined'})"

    def explainParams(self) -> str:
        """A line for each parameter, as `explainParam` gives it."""
        return "\n".join(map(self.explainParam, self.params))

    def set(self, param: Param, value: Any) -> None:
        """Give the parameter a value."""
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param) -> None:
        """Forget the value that was set, so that the default applies."""
        self._paramMap.pop(self._resolveParam(param), None)

    def _set(self, **values: Any) -> Self:
        self._paramMap.update(self._converted(values))
        return self

    def _setDefault(self, **values: Any) -> Self:
        self._defaultParamMap.update(self._converted(values))
        return self

    def _converted(self, values: Mapping[str, Any]) -> dict[Param, Any]:
        converted = {}
        for name, value in values.items():
            param = self.getParam(name)
            converted[param] = param.converted(value)
        return converted

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy with the same uid, and with those of the values in `extra` that are for its parameters."""
        twin = copy.copy(self)
        twin._paramMap = {}
        twin._defaultParamMap = {}
        return self._copyValues(twin, extra)

    def _copyValues(self, to: P, extra: ParamMap | None = None) -> P:
        """Give `to` our defaults and values, for the parameters that it has too."""
        extra = extra or {}
        if not all(isinstance(key, Param) for key in extra):
            raise TypeError("The keys of a map of parameters are parameters, as in {lr.maxIter: 5}.")
        for ours in self.params:
            if not to.hasParam(ours.name):
                continue
            theirs = to.getParam(ours.name)
            if ours in self._defaultParamMap:
                to._defaultParamMap[theirs] = self._defaultParamMap[ours]
            if ours in extra:
                to._set(**{ours.name: extra[ours]})
            elif ours in self._paramMap:
                to._paramMap[theirs] = theirs.restored(self._paramMap[ours])
        return to

    def _resetUid(self, uid: str) -> Self:
        self.uid = uid
        for name, member in list(vars(self).items()):
            if isinstance(member, Param):
                vars(self)[name] = member.owned_by(uid)
        self._paramMap = {param.owned_by(uid): value for param, value in self._paramMap.items()}
        self._defaultParamMap = {param.owned_by(uid): value for param, value in self._defaultParamMap.items()}
        return self
