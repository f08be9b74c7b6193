"""What all the routes' bodies and parameters have in common."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from engine.core.events import storable


def _storable_text(text: str) -> str:
    if storable(text) != text:
        raise ValueError("must be text, with no NUL characters")
    return text


Json = dict[str, Any]  # an object of a shape that Spark or Livy defines
Text = Annotated[str, AfterValidator(_storable_text)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Body(BaseModel):
    """A field that is not known is refused, since it may be a mistyped one."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Error(BaseModel):
    error: str


# The statuses that come with an `Error`.
REFUSALS = frozenset([400, 401, 403, 404, 409, 413, 422, 429, 503, 507])
