"""Keeping some rows from a classifier's training, and measuring it on them."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np

from mllib.algorithms import curves, linear
from mllib.algorithms.blocks import Block, Classes
from mllib.algorithms.points import Points


def set_aside(share: float, partition: int, blocks: Iterable[Block]) -> Iterator[Block]:
    """The same share of each class, rounded down, so that training sees every class."""
    generator = np.random.default_rng(partition)
    for block in blocks:
        if not share or not block.size:
            yield block
            continue
        spellings = [normalize("NFKC", label).casefold() for label in block.label_values]
        kinds = np.unique(spellings, return_inverse=True)[1][block.labels]
        order, sizes = np.argsort(kinds + generator.random(block.size) / 2), np.bincount(kinds)
        places = np.arange(block.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        is_held = places < np.repeat(np.floor(share * sizes + 1e-9), sizes)
        yield block.part(np.sort(order[~is_held]))
        if is_held.any():
            yield block.part(np.sort(order[is_held]))._replace(held_out=True)


def part_of(points: Points, held_out: bool) -> Points:
    return Points.of(points.blocks.filter(lambda block: block.held_out == held_out))


def measure(points: Points, classes: Classes, model: linear.Model) -> dict[str, Any]:
    confusion = linear.confusion(points, classes, model)
    found = {"rows": int(confusion.sum()), "accuracy": float(confusion.trace() / confusion.sum())}
    if np.count_nonzero(confusion.sum(axis=1)) > 1:
        curve = curves.measure(points.blocks.mapPartitions(partial(_scores, model, classes)))
        found |= {"area_under_roc": curve.area_under_roc, "roc": curve.roc.tolist()}
    return found | {"confusion": confusion.tolist()}


def _scores(model: linear.Model, classes: Classes, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    """With more than two classes, each class against the rest, all pooled."""
    for block in blocks:
        margins, labels = model.margins(block.features), block.targets(classes)
        if len(margins) == 1:
            scores, is_right = margins, labels == 1
        else:
            scores, is_right = margins - np.logaddexp.reduce(margins), labels == np.arange(len(margins))[:, None]
        yield np.array([scores.ravel(), ~is_right.ravel(), is_right.ravel()])
