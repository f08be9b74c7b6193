"""A network of fully connected layers, with sigmoids between them and a softmax at the end, which minimises log loss.

Its weights are one vector, laid out as Spark's: for each layer the weights from each input in turn, and then the
biases.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit, log_softmax

from mllib.algorithms import search
from mllib.algorithms.blocks import Block, Features
from mllib.algorithms.points import Points


def weight_count(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def first_weights(sizes: Sequence[int], seed: int) -> np.ndarray:
    """The more inputs a unit has, the smaller they are, so that its sigmoid starts where it is steep."""
    generator = np.random.default_rng(seed)
    layers = [generator.uniform(-2.4, 2.4, (inputs + 1) * outputs) / inputs**0.5 for inputs, outputs in pairwise(sizes)]
    return np.concatenate(layers)


def _layers(sizes: Sequence[int], weights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Views of each layer's matrix, with a row for each output, and of its biases."""
    start = 0
    for inputs, outputs in pairwise(sizes):
        rows = weights[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        yield rows[:-1].T, rows[-1]
        start += rows.size


def activations(sizes: Sequence[int], weights: np.ndarray, points: Features) -> list[Features]:
    """Each layer's values, from the points themselves to the classes' scores."""
    values = [points]
    for matrix, biases in _layers(sizes, weights):
        sums = matrix @ values[-1] + biases[:, None]
        values.append(expit(sums) if len(values) < len(sizes) - 1 else sums)
    return values


def log_loss(sizes: Sequence[int], weights: np.ndarray, block: Block) -> tuple[float, np.ndarray]:
    """The gradient is by backpropagation: each layer's errors follow from those of the layer after it."""
    gradient, loss = np.zeros_like(weights), 0.0
    labels = block.targets().astype(int)
    for points, span in block.chunks(max(sizes)):
        *inputs, scores = activations(sizes, weights, points)
        logs = log_softmax(scores, axis=0)
        right_class = labels[span], np.arange(scores.shape[1])
        loss -= logs[right_class].sum()
        errors = np.exp(logs)
        errors[right_class] -= 1
        backward = reversed(list(zip(inputs, _layers(sizes, weights), _layers(sizes, gradient))))
        for values, (matrix, _), (matrix_gradient, bias_gradient) in backward:
            matrix_gradient += errors @ values.T
            bias_gradient += errors.sum(axis=1)
            if values is not points:
                errors = matrix.T @ errors * values * (1 - values)
    return loss, gradient


def descend(
    points: Points, loss: search.Loss, weights: np.ndarray, rounds: int, tolerance: float, step: float
) -> tuple[np.ndarray, list[float]]:
    """Plain gradient descent."""
    history = []
    for _ in range(rounds):
        mean, gradient = search.mean_loss(points, loss, weights)
        history.append(float(mean))
        weights = weights - step * gradient
        if step * np.linalg.norm(gradient) < tolerance * max(1.0, float(np.linalg.norm(weights))):
            break
    return weights, history or [0.0]
