"""Pools: how the slots are shared out."""

from dataclasses import dataclass

from engine.core.units import MB, format_size

MAX_DOCUMENT = 1 * MB
MODES = ("FIFO", "FAIR")
MAX_WEIGHT = MAX_MIN_SHARE = 100_000


@dataclass(frozen=True)
class Pool:
    weight: int = 1  # busy pools get slot time in proportion to this
    min_share: int = 0  # the slots that it gets before weights count
    mode: str = "FIFO"  # the order of its own jobs

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise ValueError(f"schedulingMode must be FIFO or FAIR, not {self.mode!r}")
        if not 1 <= self.weight <= MAX_WEIGHT:
            raise ValueError(f"weight must be from 1 to {MAX_WEIGHT:,}, not {self.weight}")
        if not 0 <= self.min_share <= MAX_MIN_SHARE:
            raise ValueError(f"minShare must be from 0 to {MAX_MIN_SHARE:,}, not {self.min_share}")


def read_allocations(document: bytes) -> dict[str, Pool]:
    """The pools in Spark's `fairscheduler.xml`."""
    from xml.etree import ElementTree  # here, to keep it out of every driver's start-up

    if len(document) > MAX_DOCUMENT:
        raise ValueError(f"The file is larger than {format_size(MAX_DOCUMENT)}.")
    try:
        root = ElementTree.fromstring(document.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"The file is not well-formed XML: {error}.") from None
    if root.tag != "allocations":
        raise ValueError(f"The file should start with <allocations>, not <{root.tag}>.")
    pools: dict[str, Pool] = {}
    for element in root:
        name = element.get("name", "").strip()
        if element.tag != "pool" or not name:
            raise ValueError('<allocations> should hold only elements of the form <pool name="…">.')
        if name in pools:
            raise ValueError(f"Pool {name!r}: it is defined twice.")
        try:
            pools[name] = _read_pool({child.tag.lower(): (child.text or "").strip() for child in element})
        except ValueError as error:
            raise ValueError(f"Pool {name!r}: {error}.") from None
    return pools


def _read_pool(given: dict[str, str]) -> Pool:
    if unknown := given.keys() - {"weight", "minshare", "schedulingmode"}:
        raise ValueError(f"<{min(unknown)}> is not one of weight, minShare and schedulingMode")
    return Pool(
        weight=_parse_integer(given.get("weight") or "1"),
        min_share=_parse_integer(given.get("minshare") or "0"),
        mode=(given.get("schedulingmode") or "FIFO").upper(),
    )


def _parse_integer(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text!r} is not a whole number")
    return int(text)
