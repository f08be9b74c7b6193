"""What a column's metadata says of its values, in Spark's layout: their names, and which are categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

KEY = "ml_attr"
Metadata = dict[str, Any]
# Describes one number: a "type" of numeric, binary or nominal, and perhaps a "name", and "vals" or "num_vals".
Attribute = dict[str, Any]


def of_scalar(metadata: Metadata) -> Attribute:
    """The attribute of a column of numbers."""
    return {"type": "numeric", **metadata.get(KEY, {})}


def of_vector(metadata: Metadata) -> dict[int, Attribute]:
    """The attributes of a column of vectors, by index. Nothing is known of the indices that are left out."""
    attributes = {}
    for kind, entries in metadata.get(KEY, {}).get("attrs", {}).items():
        for entry in entries:
            attributes[entry["idx"]] = {**entry, "type": kind}
    return attributes


def vector_size(metadata: Metadata) -> int | None:
    return metadata.get(KEY, {}).get("num_attrs")


def category_count(attribute: Attribute) -> int | None:
    """None unless it is known to be categorical."""
    if "vals" in attribute:
        return len(attribute["vals"])
    if attribute["type"] == "binary":
        return 2
    return attribute.get("num_vals")


def scalar_metadata(kind: str, **details: Any) -> Metadata:
    return {KEY: {**details, "type": kind}}


def vector_metadata(size: int | None, attributes: Mapping[int, Attribute] | None = None) -> Metadata:
    if size is None:
        return {}
    if not attributes:
        return {KEY: {"num_attrs": size}}
    by_kind: dict[str, list[Attribute]] = {}
    for index, attribute in sorted(attributes.items()):
        entry = {key: value for key, value in attribute.items() if key != "type"}
        by_kind.setdefault(attribute["type"], []).append(entry | {"idx": index})
    return {KEY: {"num_attrs": size, "attrs": by_kind}}


def sliced_metadata(metadata: Metadata, indices: Sequence[int]) -> Metadata:
    """For vectors that keep only the values at those indices."""
    known = of_vector(metadata)
    return vector_metadata(len(indices), {new: known[old] for new, old in enumerate(indices) if old in known})
