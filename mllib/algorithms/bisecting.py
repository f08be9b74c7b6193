"""Bisecting k-means: all the points start as one cluster, and the largest clusters are split in two until there are k.

The splits of one level run side by side, so each of their rounds is one job. A point finds its cluster by going down
the tree of splits, each time to the nearer half.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms.blocks import Block, Features, squared_lengths
from mllib.algorithms.kmeans import ROUNDING_ERROR, on_unit_sphere
from mllib.algorithms.points import Points

LEAF = -1
_FIRST_GAP = 1e-4  # between a cluster's halves, as a share of its radius


class Tree(NamedTuple):
    centres: np.ndarray  # a row for each node. The root is first
    first_halves: np.ndarray  # for each node, the number of its first half, which its second follows, or LEAF

    def leaves(self) -> list[int]:
        """From left to right, which is the order of the clusters."""
        pending, found = [0], []
        while pending:
            node = pending.pop()
            if self.first_halves[node] == LEAF:
                found.append(node)
            else:
                pending += [self.first_halves[node] + 1, self.first_halves[node]]
        return found

    def leaf_of(self, points: Features) -> np.ndarray:
        origin = self.centres[0]
        offsets = self.centres - origin
        scores = -2 * offsets @ points + (offsets * (self.centres + origin)).sum(axis=1, keepdims=True)
        nodes = np.zeros(points.shape[1], np.intp)
        while len(descending := np.flatnonzero(self.first_halves[nodes] != LEAF)):
            firsts = self.first_halves[nodes[descending]]
            nodes[descending] = firsts + (scores[firsts + 1, descending] < scores[firsts, descending])
        return nodes

    def cluster_of(self, points: Features) -> np.ndarray:
        clusters = np.zeros(len(self.centres), np.int32)
        clusters[self.leaves()] = range(len(self.leaves()))
        return clusters[self.leaf_of(points)]


class _Totals(NamedTuple):
    """Of the points that end at each node."""

    counts: np.ndarray
    weights: np.ndarray
    sums: np.ndarray
    squares: np.ndarray  # Σ weight · ‖x‖²

    def scatter(self, centres: np.ndarray) -> np.ndarray:
        """Σ weight · ‖x - centre‖²."""
        return (self.squares - ((2 * self.sums - self.weights[:, None] * centres) * centres).sum(axis=1)).clip(0)


def _totals(tree: Tree, blocks: Iterable[Block]) -> _Totals:
    size = len(tree.centres)
    counts, weights, sums, squares = np.zeros(size), np.zeros(size), np.zeros_like(tree.centres), np.zeros(size)
    for block in blocks:
        point_weights = block.point_weights()
        for points, span in block.chunks(size):
            is_member = tree.leaf_of(points) == np.arange(size)[:, None]
            membership = is_member * point_weights[span]
            counts += is_member.sum(axis=1)
            weights += membership.sum(axis=1)
            sums += membership @ points.T
            squares += membership @ squared_lengths(points)
    return _Totals(counts, weights, sums, squares)


def cost(points: Points, tree: Tree) -> float:
    return float(_Totals(*points.total(partial(_totals, tree))).scatter(tree.centres).sum())


def fit(points: Points, k: int, rounds: int, least_size: float, seed: int, on_sphere: bool = False) -> Tree:
    """There are fewer than k clusters if no more can be split. A `least_size` under 1 is a share of the points."""
    generator = np.random.default_rng(seed)
    fewest = least_size if least_size >= 1 else least_size * points.summary.points
    tree = Tree(points.summary.mean[None].copy(), np.array([LEAF]))
    totals = _Totals(*points.total(partial(_totals, tree)))
    while (wanted := k - len(tree.leaves())) > 0:
        spreads = totals.scatter(totals.sums / np.where(totals.weights, totals.weights, 1)[:, None])
        can_split = (totals.counts >= max(2, fewest)) & (spreads > ROUNDING_ERROR * totals.squares)
        chosen = sorted(np.flatnonzero(can_split), key=lambda node: -totals.counts[node])[:wanted]
        if not chosen:
            break
        first_new = len(tree.centres)
        for node in chosen:
            gap = _FIRST_GAP * np.sqrt(spreads[node] / totals.weights[node]) * generator.random(points.dimensions)
            mean = totals.sums[node] / totals.weights[node]
            first_halves = np.append(tree.first_halves, [LEAF, LEAF])
            first_halves[node] = len(tree.centres)
            tree = Tree(np.vstack([tree.centres, mean - gap, mean + gap]), first_halves)
        totals = _settle(points, tree, first_new, max(1, rounds), on_sphere)
    return tree


def _settle(points: Points, tree: Tree, first_new: int, rounds: int, on_sphere: bool) -> _Totals:
    """Lloyd's algorithm for the new nodes, whose centres it changes in place."""
    for _ in range(rounds):
        totals = _Totals(*points.total(partial(_totals, tree)))
        filled = first_new + np.flatnonzero(totals.weights[first_new:])
        means = totals.sums[filled] / totals.weights[filled, None]
        means = on_unit_sphere(means.T).T if on_sphere else means
        if np.array_equal(means, tree.centres[filled]):
            break
        tree.centres[filled] = means
    return totals
