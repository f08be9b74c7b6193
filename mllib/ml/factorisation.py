"""What the two factorisation machines share."""

from __future__ import annotations

import numpy as np

from mllib.algorithms import factorisation
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector
from mllib.ml.predictors import PredictionModel
from mllib.ml.stage_params.factorisation import FMClassifierParams, FMRegressorParams


def trained(stage: FMRegressorParams | FMClassifierParams, points: Points) -> tuple[np.ndarray, list[float]]:
    training = factorisation.Training(
        is_classifier=isinstance(stage, FMClassifierParams),
        factor_count=stage.getFactorSize(),
        has_linear=stage.getFitLinear(),
        has_intercept=stage.getFitIntercept(),
        penalty=stage.getRegParam(),
        share=stage.getMiniBatchFraction(),
        first_spread=stage.getInitStd(),
        rounds=stage.getMaxIter(),
        step=stage.getStepSize(),
        tolerance=stage.getTol(),
        uses_adam=stage.getSolver() == "adamW",
        seed=stage.getSeed() % 2**64,
    )
    return factorisation.fit(points, training)


class MachineModel(PredictionModel):
    """What both kinds of factorisation machine have learnt."""

    @property
    def _machine(self) -> factorisation.Machine:
        return factorisation.Machine.of(self._learnt["vector"], self.numFeatures)

    @property
    def intercept(self) -> float:
        """What is added to every score."""
        return self._machine.intercept.item()

    @property
    def linear(self) -> DenseVector:
        """Each feature's own weight."""
        return DenseVector(self._machine.linear)

    @property
    def factors(self) -> DenseMatrix:
        """A row for each feature. The weight of a pair of features is the dot product of their rows."""
        return DenseMatrix.of(self._machine.factors)

    def __repr__(self) -> str:
        settings = {name: self.getOrDefault(name) for name in ("factorSize", "fitLinear", "fitIntercept")}
        return self._describe(numFeatures=self.numFeatures, **settings)
