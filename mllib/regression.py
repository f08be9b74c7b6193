"""Labelled points."""

from typing import Any

from mllib.linalg import DenseVector

__all__ = ["LabeledPoint"]


class LabeledPoint:
    __slots__ = ("features", "label")

    def __init__(self, label: float, features: Any) -> None:
        self.label = float(label)
        self.features = features if isinstance(features, DenseVector) else DenseVector(features)

    def __reduce__(self) -> tuple[Any, ...]:
        return LabeledPoint, (self.label, self.features)

    def __str__(self) -> str:
        return f"({self.label},{self.features})"

    def __repr__(self) -> str:
        return f"LabeledPoint({self.label}, {self.features})"
