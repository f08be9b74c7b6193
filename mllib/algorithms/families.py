"""The parts of a generalised linear model: how labels spread about their mean μ, and how μ is linked to b + w · x."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit, ndtr, ndtri, xlogy

from engine.core.errors import require

_TINY = 1e-16
_POWERS = {"identity": 1.0, "log": 0.0, "inverse": -1.0, "sqrt": 0.5}
_VARIANCE_POWERS = {"gaussian": 0.0, "poisson": 1.0, "gamma": 2.0}
LINKS = {  # the first is the usual one
    "gaussian": ["identity", "log", "inverse"],
    "binomial": ["logit", "probit", "cloglog"],
    "poisson": ["log", "identity", "sqrt"],
    "gamma": ["inverse", "identity", "log"],
}


class Link(NamedTuple):
    name: str
    power: float = 0  # of a link that is one, with 0 for the logarithm

    @classmethod
    def named(cls, name: str) -> Link:
        return cls("power", _POWERS[name]) if name in _POWERS else cls(name)

    def of(self, mean: np.ndarray) -> np.ndarray:
        match self.name:
            case "logit":
                return logit(mean)
            case "probit":
                return ndtri(mean)
            case "cloglog":
                return np.log(-np.log1p(-mean))
        return mean**self.power if self.power else np.log(mean)

    def mean(self, linked: np.ndarray) -> np.ndarray:
        match self.name:
            case "logit":
                return expit(linked)
            case "probit":
                return ndtr(linked)
            case "cloglog":
                return -np.expm1(-np.exp(linked))
        return linked ** (1 / self.power) if self.power else np.exp(linked)

    def slope(self, mean: np.ndarray) -> np.ndarray:
        match self.name:
            case "logit":
                return 1 / (mean * (1 - mean))
            case "probit":
                return np.sqrt(2 * np.pi) * np.exp(ndtri(mean) ** 2 / 2)
            case "cloglog":
                return 1 / ((mean - 1) * np.log1p(-mean))
        return self.power * mean ** (self.power - 1) if self.power else 1 / mean


class Family(NamedTuple):
    """But for the binomial, its variance is a power of its mean."""

    name: str
    power: float

    @classmethod
    def named(cls, name: str, tweedie_power: float) -> Family:
        require(name != "tweedie" or not 0 < tweedie_power < 1, "variancePower must be 0, or at least 1.")
        return cls(name, _VARIANCE_POWERS.get(name, tweedie_power))

    def first_means(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.name == "binomial":
            require(((labels >= 0) & (labels <= 1)).all(), "The binomial family takes labels from 0 to 1.")
            return (weights * labels + 0.5) / (weights + 1)
        require(self.power < 1 or (labels >= 0).all(), f"The {self.name} family takes no negative label.")
        require(self.power < 2 or (labels > 0).all(), f"The {self.name} family takes only labels above 0.")
        return np.where(labels == 0, 0.1, labels) if self.power else labels

    def possible(self, means: np.ndarray) -> np.ndarray:
        if self.name == "binomial":
            return means.clip(_TINY, 1 - _TINY)
        return means.clip(_TINY) if self.power else means

    def variance(self, means: np.ndarray) -> np.ndarray:
        return means * (1 - means) if self.name == "binomial" else means**self.power

    def deviances(self, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Twice how much less likely each label is with its mean than with itself as the mean."""
        if self.name == "binomial":
            return 2 * (xlogy(labels, labels / means) + xlogy(1 - labels, (1 - labels) / (1 - means)))
        if self.power == 0:
            return (labels - means) ** 2
        if self.power == 1:
            return 2 * (xlogy(labels, labels / means) - labels + means)
        if self.power == 2:
            return 2 * (labels / means - 1 - np.log(labels / means))
        one, two = 1 - self.power, 2 - self.power
        return 2 * (labels**two / (one * two) - labels * means**one / one + means**two / two)

    def log_likelihoods(
        self, labels: np.ndarray, means: np.ndarray, weights: np.ndarray, dispersion: float
    ) -> np.ndarray:
        if self.name == "binomial":
            trials, wins = np.round(weights), np.round(labels * weights)
            ways = gammaln(trials + 1) - gammaln(wins + 1) - gammaln(trials - wins + 1)
            return ways + xlogy(wins, means) + xlogy(trials - wins, 1 - means)
        if self.name == "poisson":
            return weights * (xlogy(labels, means) - means - gammaln(labels + 1))
        if self.name == "gamma":
            shape, ratios = 1 / dispersion, labels / (means * dispersion)
            return weights * (shape * np.log(ratios) - ratios - np.log(labels) - gammaln(shape))
        variances = dispersion / weights
        return -(np.log(2 * np.pi * variances) + (labels - means) ** 2 / variances) / 2
