"""Checks what drivers report. Users' code could send anything, so an event is kept only if it is as declared."""

from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from engine.core.events import EventFields
from engine.core.events.driver import DriverEvent

_DRIVER_EVENT: TypeAdapter[DriverEvent] = TypeAdapter(Annotated[DriverEvent, Field(discriminator="type")])


def checked(fields: EventFields) -> DriverEvent | None:
    """The event, with its text cut short and made storable, or None if it is malformed."""
    try:
        return _DRIVER_EVENT.validate_python(fields)
    except ValidationError:
        return None
