"""What a column's metadata says of its values, in Spark's layout: their names, and which are categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

KEY = "ml_attr"
Metadata = dict[str, Any]
Attribute = dict[str, Any]  # a "type" of numeric, binary or nominal, and perhaps a "name", and "vals" or "num_vals"


def of_scalar(metadata: Metadata) -> Attribute:
    return {"type": "numeric", **metadata.get(KEY, {})}


def scalar(kind: str, **details: Any) -> Metadata:
    return {KEY: {**details, "type": kind}}


def size_of(metadata: Metadata) -> int | None:
    return metadata.get(KEY, {}).get("num_attrs")


def of_vector(metadata: Metadata) -> dict[int, Attribute]:
    """By their places. Of those that are left out, nothing is known."""
    kinds = metadata.get(KEY, {}).get("attrs", {})
    return {entry["idx"]: {**entry, "type": kind} for kind, entries in kinds.items() for entry in entries}


def vector(size: int | None, attributes: Mapping[int, Attribute] | None = None) -> Metadata:
    kinds: dict[str, list[Attribute]] = {}
    for place, attribute in sorted((attributes or {}).items()):
        entry = {key: value for key, value in attribute.items() if key != "type"}
        kinds.setdefault(attribute["type"], []).append(entry | {"idx": place})
    return {} if size is None else {KEY: {"num_attrs": size, **({"attrs": kinds} if kinds else {})}}


def chosen(metadata: Metadata, places: Sequence[int]) -> Metadata:
    known = of_vector(metadata)
    return vector(len(places), {new: known[old] for new, old in enumerate(places) if old in known})


def categories(attribute: Attribute) -> int | None:
    """How many there are, if it is known to be categorical."""
    return (
        len(attribute["vals"])
        if "vals" in attribute
        else 2
        if attribute["type"] == "binary"
        else attribute.get("num_vals")
    )
