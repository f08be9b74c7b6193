"""`sc._jvm`. There is no JVM, but so many programs log through its log4j that this much of it is here."""

from __future__ import annotations

import sys
import time
from typing import Any

from engine.core.unsupported import AbsentMemberError, not_supported

LEVELS = ("ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF")
_LOG4J_PACKAGES = ("org.apache.log4j", "org.apache.logging.log4j")


class Logger:
    """It writes to standard error, as Spark's does. One with no level of its own has the root's."""

    def __init__(self, name: str, root: Logger | None) -> None:
        self._name = name
        self._root = root
        self._level: str | None = None if root else "WARN"

    def getName(self) -> str:
        return self._name

    def getLevel(self) -> str | None:
        return self._level

    def setLevel(self, level: str) -> None:
        self._level = level

    def getEffectiveLevel(self) -> str:
        return self._level or (self._root.getEffectiveLevel() if self._root else "WARN")

    def isEnabledFor(self, level: str) -> bool:
        return LEVELS.index(level) >= LEVELS.index(self.getEffectiveLevel())

    def isDebugEnabled(self) -> bool:
        return self.isEnabledFor("DEBUG")

    def isInfoEnabled(self) -> bool:
        return self.isEnabledFor("INFO")

    def log(self, level: str, message: object) -> None:
        if self.isEnabledFor(level):
            print(time.strftime("%y/%m/%d %H:%M:%S"), level, f"{self._name}: {message}", file=sys.stderr)

    def trace(self, message: object) -> None:
        self.log("TRACE", message)

    def debug(self, message: object) -> None:
        self.log("DEBUG", message)

    def info(self, message: object) -> None:
        self.log("INFO", message)

    def warn(self, message: object) -> None:
        self.log("WARN", message)

    def error(self, message: object) -> None:
        self.log("ERROR", message)

    def fatal(self, message: object) -> None:
        self.log("FATAL", message)


class LogManager:
    def __init__(self) -> None:
        self._root = Logger("root", None)
        self._loggers: dict[str, Logger] = {}

    def getRootLogger(self) -> Logger:
        return self._root

    def getLogger(self, name: str) -> Logger:
        return self._loggers.setdefault(name, Logger(name, self._root))


class JavaName:
    """A path such as `org.apache`. It is an error as soon as it can no longer lead to a logger or a level."""

    def __init__(self, manager: LogManager, path: str = "") -> None:
        self._manager = manager
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = f"{self._path}.{name}".lstrip(".")
        if self._path in _LOG4J_PACKAGES and name in ("LogManager", "Logger"):
            return self._manager
        if self._path.removesuffix(".Level") in _LOG4J_PACKAGES and name in LEVELS:
            return name
        if any(f"{package}.Level.".startswith(f"{path}.") for package in _LOG4J_PACKAGES):
            return JavaName(self._manager, path)
        raise AbsentMemberError(str(not_supported("Anything in the JVM but log4j's loggers", f"sc._jvm.{path}")))
