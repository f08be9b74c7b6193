"""Keeping some rows out of a classifier's training, so that it can be tested on them."""

from collections.abc import Iterable, Iterator
from unicodedata import normalize

import numpy as np

from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points


def set_aside(share: float, partition: int, blocks: Iterable[Block]) -> Iterator[Block]:
    """Split each block into a block to train on and a block that is marked as held out.

    The same share of each class is held out, rounded down, so that training sees every class.
    """
    generator = np.random.default_rng(partition)
    for block in blocks:
        if not share or not block.size:
            yield block
            continue
        spellings = [normalize("NFKC", label).casefold() for label in block.label_values]
        _, class_of_spelling = np.unique(spellings, return_inverse=True)
        classes = class_of_spelling[block.labels]
        class_sizes = np.bincount(classes)

        order = np.argsort(classes + generator.random(block.size) / 2)  # by class, and at random within each
        class_starts = np.cumsum(class_sizes) - class_sizes
        place_in_class = np.arange(block.size) - np.repeat(class_starts, class_sizes)
        quotas = np.floor(share * class_sizes + 1e-9)
        is_held = place_in_class < np.repeat(quotas, class_sizes)

        yield block.part(np.sort(order[~is_held]))
        if is_held.any():
            yield block.part(np.sort(order[is_held]))._replace(held_out=True)


def part_of(points: Points, held_out: bool) -> Points:
    """Either the rows that were set aside, or the rest."""
    return Points.of(points.blocks.filter(lambda block: block.held_out == held_out))
