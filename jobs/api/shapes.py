"""What all the routes' bodies and parameters have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from engine.core.events import storable


def _plain(text: str) -> str:
    if storable(text) != text:
        raise ValueError("must be text, with no NUL characters")
    return text


Text = Annotated[str, AfterValidator(_plain)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Body(BaseModel):
    """A field that is not known is refused, since it may be a mistyped one."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Error(BaseModel):
    error: str


REFUSALS = frozenset([400, 401, 403, 404, 409, 413, 422, 429, 503, 507])
