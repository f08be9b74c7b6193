"""The types of the values in drivers' events, with the limits that the recorder holds them to.

pydantic does the checking. It is slow to import and drivers have no use for it, so these annotations import it only
when it asks them for their schema.
"""

from collections.abc import Callable
from typing import Annotated, Any

from engine.core.events import storable
from engine.core.units import KB

TEXT_SHOWN = 4_000
MAX_SOURCE = 200 * KB


class Limit:
    """Stands for `pydantic.Field(**constraints)`."""

    def __init__(self, **constraints: Any) -> None:
        self._constraints = constraints

    def __get_pydantic_core_schema__(self, annotated: Any, handler: Any) -> Any:
        from pydantic import Field

        return handler.generate_schema(Annotated[annotated, Field(**self._constraints)])


class Cleaned:
    """Has text go through a function before it is checked."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean

    def __get_pydantic_core_schema__(self, annotated: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator

        clean_text = BeforeValidator(lambda value: self._clean(value) if isinstance(value, str) else value)
        return handler.generate_schema(Annotated[annotated, clean_text])


Number = Annotated[int, Limit(ge=0, lt=2**31)]
Size = Annotated[int, Limit(ge=0, lt=2**62)]
Finite = Annotated[float, Limit(allow_inf_nan=False)]
Seconds = Annotated[float, Limit(ge=0, lt=1e11, allow_inf_nan=False)]
Text = Annotated[str, Cleaned(lambda text: storable(text[:TEXT_SHOWN]))]
SourceText = Annotated[str, Cleaned(lambda text: storable(text[:MAX_SOURCE]))]
