"""Parameters. A class declares each once, and each of its instances has its own copy, to which values are attached."""

from __future__ import annotations

import copy
import secrets
from collections.abc import Mapping
from types import GenericAlias
from typing import Any, Self

from mllib.ml.converters import Converter, TypeConverters

__all__ = ["Identifiable", "Param", "Params"]

NO_DEFAULT: Any = ...


class Identifiable:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self) -> None:
        super().__init__()
        self.uid = f"{type(self).__name__}_{secrets.token_hex(6)}"

    def __repr__(self) -> str:
        return self.uid


class Param:
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    default = NO_DEFAULT  # or a function of its owner

    def __init__(self, parent: Identifiable, name: str, doc: str, typeConverter: Converter | None = None) -> None:
        if not isinstance(parent, Identifiable):
            raise TypeError(f"A parameter's parent is its owner or Params._dummy(), not a {type(parent).__name__}.")
        self.parent, self.name, self.doc = parent.uid, name, doc
        self.typeConverter = typeConverter or TypeConverters.identity

    def owned_by(self, uid: str) -> Self:
        (own := copy.copy(self)).parent = uid
        return own

    def converted(self, value: Any) -> Any:
        try:
            return None if value is None else self.typeConverter(value)
        except TypeError as error:
            raise TypeError(f'Invalid param value given for param "{self.name}". {error}') from None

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
    def __init__(self) -> None:
        super().__init__()
        self._paramMap: dict[Param, Any] = {}
        self._defaultParamMap: dict[Param, Any] = {}
        for name, declared in self._declared().items():
            setattr(self, name, param := declared.owned_by(self.uid))
            if param.default is not NO_DEFAULT:
                self._defaultParamMap[param] = param.default(self) if callable(param.default) else param.default

    @classmethod
    def _declared(cls) -> dict[str, Param]:
        members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        return {name: member for name, member in sorted(members.items()) if isinstance(member, Param)}

    @staticmethod
    def _dummy() -> Params:
        """The parent of a parameter that is declared in a class."""
        (nobody := Params()).uid = "undefined"
        return nobody

    @property
    def params(self) -> list[Param]:
        return [member for _, member in sorted(vars(self).items()) if isinstance(member, Param)]

    def hasParam(self, paramName: str) -> bool:
        return isinstance(vars(self).get(paramName), Param)

    def getParam(self, paramName: str) -> Param:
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
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param) -> bool:
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param) -> bool:
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: str | Param) -> Any:
        return (self._paramMap if self.isSet(param) else self._defaultParamMap)[self._resolveParam(param)]

    def extractParamMap(self, extra: ParamMap | None = None) -> dict[Param, Any]:
        return {**self._defaultParamMap, **self._paramMap, **(extra or {})}

    def explainParam(self, param: str | Param) -> str:
        param, maps = self._resolveParam(param), {"default": self._defaultParamMap, "current": self._paramMap}
        values = ", ".join(f"{word}: {found[param]}" for word, found in maps.items() if param in found)
        return f"{param.name}: {param.doc} ({values or 'undefined'})"

    def explainParams(self) -> str:
        return "\n".join(map(self.explainParam, self.params))

    def set(self, param: Param, value: Any) -> None:
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param) -> None:
        self._paramMap.pop(self._resolveParam(param), None)

    def _set(self, **values: Any) -> Self:
        self._paramMap |= {self.getParam(name): self.getParam(name).converted(it) for name, it in values.items()}
        return self

    def _setDefault(self, **values: Any) -> Self:
        self._defaultParamMap |= {self.getParam(name): self.getParam(name).converted(it) for name, it in values.items()}
        return self

    def copy(self, extra: ParamMap | None = None) -> Self:
        """With the same uid, and with those of the extra values that are for this one."""
        twin = copy.copy(self)
        twin._paramMap, twin._defaultParamMap = {}, {}
        return self._copyValues(twin, extra)

    def _copyValues(self, to: Any, extra: ParamMap | None = None) -> Any:
        if not all(isinstance(key, Param) for key in extra or ()):
            raise TypeError("The keys of a map of parameters are parameters, as in {lr.maxIter: 5}.")
        values = {**self._paramMap, **(extra or {})}
        for param in self.params:
            if to.hasParam(param.name) and param in self._defaultParamMap:
                to._defaultParamMap[to.getParam(param.name)] = self._defaultParamMap[param]
            if to.hasParam(param.name) and param in values:
                to._set(**{param.name: values[param]})
        return to

    def _resetUid(self, uid: str) -> Self:
        self.uid = uid
        vars(self).update({name: it.owned_by(uid) for name, it in vars(self).items() if isinstance(it, Param)})
        self._paramMap = {param.owned_by(uid): value for param, value in self._paramMap.items()}
        self._defaultParamMap = {param.owned_by(uid): value for param, value in self._defaultParamMap.items()}
        return self
