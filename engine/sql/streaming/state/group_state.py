"""What the function of `applyInPandasWithState` is given to keep between batches."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from engine.sql.errors import PySparkRuntimeError, PySparkValueError

__all__ = ["GroupState", "GroupStateTimeout"]


class GroupStateTimeout:
    """What a key's timeout goes by: nothing, the clock, or the watermark."""

    NoTimeout = "NoTimeout"
    ProcessingTimeTimeout = "ProcessingTimeTimeout"
    EventTimeTimeout = "EventTimeTimeout"


class GroupState:
    """One key's state. Its timeout is cleared before each call, so set it each time. Times are in milliseconds."""

    NO_TIMESTAMP = -1

    def __init__(
        self, value: tuple[Any, ...] | None, timeout: str, has_timed_out: bool, now: int, watermark: int | None
    ) -> None:
        self._value = value
        self._timeout = timeout
        self._has_timed_out = has_timed_out
        self._now = now
        self._watermark = watermark
        self._expires: int | None = None

    @property
    def exists(self) -> bool:
        """Whether the key has a state."""
        return self._value is not None

    @property
    def get(self) -> tuple[Any, ...]:
        """The state, as a tuple. It is an error if there is none."""
        if self._value is None:
            raise PySparkValueError("[STATE_NOT_EXISTS] This key has no state. Look at `exists` first.")
        return self._value

    @property
    def getOption(self) -> tuple[Any, ...] | None:
        """The state, or None."""
        return self._value

    @property
    def hasTimedOut(self) -> bool:
        """Whether this call is for the key's timeout, and not for new rows."""
        return self._has_timed_out

    def update(self, newValue: Iterable[Any]) -> None:
        """Keep this tuple, which must fit `stateStructType`, for the key's next call."""
        if newValue is None:
            raise PySparkValueError("[CANNOT_BE_NONE] A state cannot be None. Use remove().")
        self._value = tuple(newValue)

    def remove(self) -> None:
        """Forget the key's state."""
        self._value = None

    def setTimeoutDuration(self, durationMs: int) -> None:
        """Have the function called again if the key gets no rows for so long. It needs ProcessingTimeTimeout."""
        self._require(GroupStateTimeout.ProcessingTimeTimeout)
        if durationMs <= 0:
            raise PySparkValueError(f"[VALUE_NOT_POSITIVE] A timeout must be positive, not {durationMs}.")
        self._expires = self._now + int(durationMs)

    def setTimeoutTimestamp(self, timestampMs: int | datetime) -> None:
        """Have the function called again once the watermark has passed this. It needs EventTimeTimeout."""
        self._require(GroupStateTimeout.EventTimeTimeout)
        moment = int(timestampMs.timestamp() * 1000 if isinstance(timestampMs, datetime) else timestampMs)
        if moment < self.getCurrentWatermarkMs():
            raise PySparkValueError(
                f"[INVALID_TIMEOUT_TIMESTAMP] The timeout {moment} is before the watermark, {self._watermark}."
            )
        self._expires = moment

    def _require(self, timeout: str) -> None:
        if self._timeout != timeout:
            raise PySparkRuntimeError(f"[CANNOT_WITHOUT] This needs timeoutConf={timeout}, not {self._timeout}.")

    def getCurrentWatermarkMs(self) -> int:
        """The batch's watermark."""
        if self._watermark is None:
            raise PySparkRuntimeError("[CANNOT_WITHOUT] The stream has no watermark. Give it one with withWatermark.")
        return self._watermark

    def getCurrentProcessingTimeMs(self) -> int:
        """When the batch began."""
        return self._now

    def __repr__(self) -> str:
        return f"GroupState({'<undefined>' if self._value is None else self._value})"
