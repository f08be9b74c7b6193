"""Latent Dirichlet allocation, by online variational Bayes (Hoffman, Bach and Blei, 2010).

A topic is a distribution over words, and a document is a mix of topics. Each iteration is one job:

1. The executors find the mix γ of each document in a sample, and total how much of each word each topic explains.
2. The driver moves the topics λ toward those totals, by a step that shrinks with each iteration.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import digamma, gammaln, polygamma

from engine.core.errors import require
from mllib.algorithms.blocks import Block, Features
from mllib.algorithms.points import Points

_SHAPE = 100  # of the gamma distribution from which λ starts: near 1, but not all alike
_MIX_ROUNDS = 100
_MIX_SETTLED = 1e-3
_DOCUMENTS_AT_ONCE = 512


class Topics(NamedTuple):
    word_weights: np.ndarray  # λ, with a row for each word and a column for each topic
    document_prior: np.ndarray  # α
    topic_prior: float  # η


class Schedule(NamedTuple):
    """With the defaults, each iteration reads all the documents and takes a whole step."""

    share: float = 1
    offset: float = 0
    decay: float = 0
    learns_prior: bool = False


def _expected_logs(weights: np.ndarray, axis: int) -> np.ndarray:
    """E[log x], for x from the Dirichlet distributions that have these weights along the axis."""
    return digamma(weights) - digamma(weights.sum(axis=axis, keepdims=True))


class Inference:
    def __init__(self, topics: Topics) -> None:
        self._prior = topics.document_prior
        self.word_odds = np.exp(_expected_logs(topics.word_weights, axis=0))

    def chunks(self, documents: Features) -> Iterator[tuple[Any, np.ndarray]]:
        """A few documents at a time, as a sparse matrix with a row for each, and their γ."""
        rows = csc_array(documents).T
        require((rows.data >= 0).all(), "A word's count is negative.")
        for start in range(0, rows.shape[0], _DOCUMENTS_AT_ONCE):
            counts = rows[start : start + _DOCUMENTS_AT_ONCE]
            yield counts, self._mixes(counts)

    def surprise(self, counts: Any, mix_odds: np.ndarray) -> Any:
        """Each count, over how likely its document's mix makes that word."""
        of_documents = np.repeat(mix_odds, np.diff(counts.indptr), axis=0)
        likelihoods = np.einsum("ik,ik->i", of_documents, self.word_odds.take(counts.indices, axis=0))
        return type(counts)((counts.data / (likelihoods + 1e-100), counts.indices, counts.indptr), counts.shape)

    def _mixes(self, counts: Any) -> np.ndarray:
        mixes = np.ones((counts.shape[0], len(self._prior)))
        unsettled = np.arange(len(mixes))
        for _ in range(_MIX_ROUNDS):
            odds = np.exp(_expected_logs(mixes[unsettled], axis=1))
            better = self._prior + odds * (self.surprise(counts, odds) @ self.word_odds)
            is_moving = np.abs(better - mixes[unsettled]).mean(axis=1) > _MIX_SETTLED
            mixes[unsettled] = better
            if not is_moving.any():
                break
            if is_moving.mean() < 0.75:  # leaving rows out costs a copy
                unsettled, counts = unsettled[is_moving], counts[is_moving]
        return mixes

    def shares(self, documents: Features) -> np.ndarray:
        """A row for each topic. A document with no words has no shares."""
        parts = []
        for counts, mixes in self.chunks(documents):
            parts.append(mixes / mixes.sum(axis=1, keepdims=True) * (counts.sum(axis=1) > 0)[:, None])
        return np.vstack(parts).T


def fit(points: Points, priors: tuple[np.ndarray, float], iterations: int, schedule: Schedule, seed: int) -> Topics:
    document_prior, topic_prior = priors
    start = np.random.default_rng(seed).gamma(_SHAPE, 1 / _SHAPE, (points.dimensions, len(document_prior)))
    topics = Topics(start, document_prior, topic_prior)
    for iteration in range(1, iterations + 1):
        by_partition = points.gather(partial(_explained, Inference(topics), schedule.share, [seed, iteration]))
        explained, log_mixes, count = (sum(items) for items in zip(*by_partition))
        if not count:
            continue
        step = (schedule.offset + iteration) ** -schedule.decay
        target = topic_prior + explained * (points.summary.points / count)
        prior = topics.document_prior
        if schedule.learns_prior:
            prior = _better_prior(prior, log_mixes / count, step)
        topics = Topics((1 - step) * topics.word_weights + step * target, prior, topic_prior)
    return topics


def _explained(
    inference: Inference, share: float, seed: list[int], partition: int, blocks: Iterable[Block]
) -> list[tuple[np.ndarray, np.ndarray, int]]:
    generator = np.random.default_rng([*seed, partition])
    explained, log_mixes, count = np.zeros_like(inference.word_odds), np.zeros(inference.word_odds.shape[1]), 0
    for block in blocks:
        for counts, mixes in inference.chunks(block.sampled(share, generator).features):
            logs = _expected_logs(mixes, axis=1)
            explained += inference.surprise(counts, np.exp(logs)).T @ np.exp(logs)
            log_mixes += logs.sum(axis=0)
            count += len(mixes)
    return [(explained * inference.word_odds, log_mixes, count)]


def _better_prior(prior: np.ndarray, mean_log_mix: np.ndarray, step: float) -> np.ndarray:
    """Part of a step of Newton's method. The Hessian is a diagonal plus a constant, so it need not be inverted."""
    gradient = mean_log_mix - _expected_logs(prior, axis=0)
    diagonal, constant = -polygamma(1, prior), polygamma(1, prior.sum())
    shift = (gradient / diagonal).sum() / (1 / constant + (1 / diagonal).sum())
    better = prior - step * (gradient - shift) / diagonal
    return better if (better > 0).all() else prior


def _divergence(weights: np.ndarray, prior: np.ndarray) -> float:
    """The Kullback-Leibler divergences of the rows' Dirichlet distributions from the prior, added up."""
    terms = (weights - prior) * _expected_logs(weights, axis=1) - gammaln(weights) + gammaln(prior)
    return float(terms.sum() + (gammaln(weights.sum(axis=1)) - gammaln(prior.sum())).sum())


def likelihood_bound(points: Points, topics: Topics) -> tuple[float, float]:
    """One job: a lower bound on the documents' log-likelihood, and their number of words."""
    of_documents, words = points.total(partial(_bound_of_documents, Inference(topics), topics.document_prior))
    word_prior = np.full(len(topics.word_weights), topics.topic_prior)
    return of_documents - _divergence(topics.word_weights.T, word_prior), words


def _bound_of_documents(inference: Inference, prior: np.ndarray, blocks: Iterable[Block]) -> tuple[float, float]:
    bound = words = 0.0
    for block in blocks:
        for counts, mixes in inference.chunks(block.features):
            surprise = inference.surprise(counts, np.exp(_expected_logs(mixes, axis=1))).data
            occurs = counts.data > 0
            bound += counts.data[occurs] @ np.log(counts.data[occurs] / surprise[occurs]) - _divergence(mixes, prior)
            words += counts.data.sum()
    return float(bound), float(words)


def main_words(topics: Topics, count: int) -> list[tuple[list[int], list[float]]]:
    """For each topic, the indices of its likeliest words, and their probabilities."""
    described = []
    for weights in topics.word_weights.T:
        indices = np.argsort(-weights, kind="stable")[:count]
        described.append((indices.tolist(), (weights[indices] / weights.sum()).tolist()))
    return described


def priors(k: int, is_online: bool, of_documents: Any, of_topics: float | None) -> tuple[np.ndarray, float]:
    """Spark's "em" counts its priors from 1, and has other defaults."""
    if is_online:
        alpha, eta = of_documents or 1 / k, of_topics or 1 / k
    else:
        alpha, eta = np.subtract(of_documents or 50 / k + 1, 1), (of_topics or 1.1) - 1
    require(np.size(alpha) in (1, k), f"docConcentration needs one number or {k}, not {np.size(alpha)}.")
    require(min(np.min(alpha), eta) > 0, f"The concentrations must be above {0 if is_online else 1}.")
    return np.full(k, alpha, float), float(eta)
