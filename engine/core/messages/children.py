"""What a supervisor tells a process that it has just started: first its `Surroundings`, then a spec of its work."""

from typing import Any, NamedTuple, TypedDict


class Confinement(TypedDict):
    """The paths that a process may use. It can reach no others."""

    readable: list[str]
    writable: list[str]
    sockets: list[str]
    file_size: int  # the most that it may write to one file


class Surroundings(NamedTuple):
    directory: str
    variables: dict[str, str]  # added to its environment
    confinement: Confinement | None  # an operator's program is not confined


class RunnerSpec(NamedTuple):
    store: dict[str, Any]  # the fields of a `StoreAccess`
