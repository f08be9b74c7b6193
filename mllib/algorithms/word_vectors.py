"""Word2Vec's skip-gram with negative sampling (Mikolov et al., 2013).

Each word has two vectors: its own, and one for when it is in another's context. A word's own is moved toward those of
the words around it, and away from those of words drawn at random. In each pass, every task learns from its sentences,
and the driver takes the mean of the tasks that met each word.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from operator import add
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

_NEGATIVES = 5  # for each word of a context
_NOISE_WORDS = 32  # a step's words share so many, which stand for all their negatives
_WORDS_IN_A_BLOCK = 500_000
_FEWEST_STEPS, _LARGEST_STEP = 500, 256  # in a pass, and in words
_MOST_REPEATS = 8  # a word that is in a step more often than this is moved as if it were there only so often
_GAP = -1  # between sentences


class Training(NamedTuple):
    size: int
    least_count: int
    window: int
    longest_sentence: int
    partitions: int
    step: float
    passes: int
    seed: int


def fit(sentences: RDD, training: Training) -> tuple[list[str], np.ndarray]:
    """The words, the commonest first, and a row for each."""
    counted = sentences.mapPartitions(lambda some: Counter(chain.from_iterable(some)).items()).reduceByKey(add)
    common = sorted(counted.filter(lambda pair: pair[1] >= training.least_count).collect(), key=lambda p: (-p[1], p[0]))
    require(common, f"No word occurs {training.least_count} times. Lower minCount.")
    words, counts = [word for word, _ in common], np.array([count for _, count in common])
    numbers = {word: number for number, word in enumerate(words)}
    blocks = sentences.mapPartitions(partial(_numbered, numbers, training))
    if blocks.getNumPartitions() != training.partitions:
        blocks = blocks.repartition(training.partitions)
    blocks.cache()
    vectors = np.zeros((2, len(words), training.size), np.float32)
    vectors[0] = (np.random.default_rng(training.seed).random(vectors[0].shape) - 0.5) / training.size
    for number in range(training.passes):
        shared = sentences.context.broadcast(vectors)
        moves = blocks.mapPartitionsWithIndex(partial(_pass, shared, counts, training, number))
        total, movers = moves.treeReduce(lambda one, other: (one[0] + other[0], one[1] + other[1]))
        vectors = vectors + total / np.maximum(movers, 1)[:, :, None]
        shared.destroy()
    blocks.unpersist()
    return words, vectors[0].astype(np.float32)


def _numbered(numbers: dict[str, int], training: Training, sentences: Iterable[list[str]]) -> Iterator[np.ndarray]:
    """Words as their numbers, with a gap after each sentence."""
    block: list[int] = []
    for sentence in sentences:
        known = [numbers[word] for word in sentence if word in numbers]
        for start in range(0, len(known), training.longest_sentence):
            block += [*known[start : start + training.longest_sentence], _GAP]
        if len(block) >= _WORDS_IN_A_BLOCK // training.partitions:
            yield np.array(block, np.int32)
            block = []
    if block:
        yield np.array(block, np.int32)


def _pass(
    start: Broadcast[np.ndarray],
    counts: np.ndarray,
    training: Training,
    number: int,
    partition: int,
    blocks: Iterable[np.ndarray],
) -> list[tuple[np.ndarray, np.ndarray]]:
    """On an executor: how far each vector moves, and whether it does. Steps shrink to nothing over all the passes."""
    generator = np.random.default_rng([training.seed, number, partition])
    vectors = start.value.copy()
    noise = np.cumsum(counts**0.75) / (counts**0.75).sum()
    share = counts.sum() / training.partitions
    length = int(np.clip(share // _FEWEST_STEPS, 1, _LARGEST_STEP))
    done = number * share
    for block in blocks:
        padded = np.pad(block, training.window, constant_values=_GAP)
        sentences = np.cumsum(padded == _GAP)
        for first in range(0, len(block), length):
            span = slice(first, min(first + length, len(block)) + 2 * training.window)
            step = training.step * max(1e-4, 1 - done / (share * training.passes))
            noise_words = np.searchsorted(noise, generator.random(_NOISE_WORDS)).clip(max=len(counts) - 1)
            pairs = _pairs(padded[span], sentences[span], training.window, generator)
            _learn(vectors, padded[span], pairs, noise_words, np.float32(step))
            done += (block[first : first + length] != _GAP).sum()
    moves = vectors - start.value
    return [(moves, moves.any(axis=2).astype(np.float32))]


def _pairs(
    words: np.ndarray, sentences: np.ndarray, window: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The places of each word and of a word of its context. Each reaches a random way, so near words count more."""
    centres = np.arange(window, len(words) - window)[:, None]
    offsets = np.delete(np.arange(-window, window + 1), window)
    others = centres + offsets
    is_pair = np.abs(offsets) <= generator.integers(1, window + 1, centres.shape)
    is_pair &= (sentences[centres] == sentences[others]) & (words[centres] != _GAP) & (words[others] != _GAP)
    return np.broadcast_to(centres, others.shape)[is_pair], others[is_pair]


def _learn(
    vectors: np.ndarray,
    words: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
    noise_words: np.ndarray,
    step: np.float32,
) -> None:
    """One step for a run of words, as a few matrix products."""
    own, context, noise = vectors[0][words], vectors[1][words], vectors[1][noise_words]
    pulls = np.zeros((len(words), len(words)), np.float32)
    pulls[pairs] = step * expit(-(own @ context.T)[pairs])
    negatives = np.bincount(pairs[0], minlength=len(words)).astype(np.float32) * (_NEGATIVES / _NOISE_WORDS)
    pushes = step * negatives[:, None] * expit(own @ noise.T)
    _move(vectors[0], words, pulls @ context - pushes @ noise)
    _move(vectors[1], np.concatenate([words, noise_words]), np.vstack([pulls.T @ own, -pushes.T @ own]))


def _move(vectors: np.ndarray, words: np.ndarray, moves: np.ndarray) -> None:
    order = np.argsort(words, kind="stable")
    distinct, starts, repeats = np.unique(words[order], return_index=True, return_counts=True)
    shares = np.repeat(np.minimum(1, _MOST_REPEATS / repeats), repeats).astype(np.float32)
    totals = csr_array((shares, order, np.append(starts, len(words)))) @ moves
    vectors[distinct[distinct != _GAP]] += totals[distinct != _GAP]


def nearest(words: list[str], vectors: np.ndarray, wanted: str | np.ndarray, count: int) -> list[tuple[str, float]]:
    """The words with the highest cosine similarity to a vector, or to a word, which is then not among them."""
    is_word = isinstance(wanted, str)
    require(not is_word or wanted in words, f"{wanted!r} is not in the vocabulary.")
    target = vectors[words.index(wanted)] if isinstance(wanted, str) else wanted
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(target)
    similarities = vectors @ target / np.where(lengths, lengths, 1)
    best = [(words[index], float(similarities[index])) for index in np.argsort(-similarities)[: count + 1]]
    return [pair for pair in best if not is_word or pair[0] != wanted][:count]
