"""The multilayer perceptron."""

from __future__ import annotations

from functools import partial

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms import perceptron, search
from mllib.algorithms.blocks import Features
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import inputs
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, PredictionModel, classify, count_classes, softmax
from mllib.ml.stage_params.perceptron import MultilayerPerceptronClassifierParams
from mllib.ml.summaries import ClassificationSummary

__all__ = [
    "MultilayerPerceptronClassificationModel",
    "MultilayerPerceptronClassificationSummary",
    "MultilayerPerceptronClassificationTrainingSummary",
    "MultilayerPerceptronClassifier",
]


class MultilayerPerceptronClassifier(
    MultilayerPerceptronClassifierParams, Estimator["MultilayerPerceptronClassificationModel"]
):
    """A neural network. `layers` gives the number of features, then of each hidden layer's units, then of classes."""

    def _fit(self, dataset: DataFrame) -> MultilayerPerceptronClassificationModel:
        sizes = self._required(self.layers)
        given = self._optional(self.initialWeights)
        start = perceptron.first_weights(sizes, self.getSeed() % 2**64) if given is None else given.toArray()
        needed = perceptron.weight_count(sizes)
        require(len(start) == needed, f"These layers need {needed} initialWeights, not {len(start)}.")
        loss, limits = partial(perceptron.log_loss, sizes), (self.getMaxIter(), self.getTol())
        with inputs.training_points(dataset, self, "classes") as points:
            classes = count_classes(points, dataset, self.getLabelCol())
            require(
                sizes[0] == points.dimensions, f"The first layer must have {points.dimensions} units, one a feature."
            )
            require(sizes[-1] >= classes, f"The last layer must have {classes} units, one for each class.")
            if self.getSolver() == "gd":
                weights, losses = perceptron.descend(points, loss, start, *limits, self.getStepSize())
            else:
                weights, losses = search.minimise(partial(search.mean_loss, points, loss), start, *limits)
        learnt = {"weights": weights, "numFeatures": sizes[0], "numClasses": sizes[-1]}
        model = MultilayerPerceptronClassificationModel._fitted_by(self, **learnt)
        model._summary = MultilayerPerceptronClassificationTrainingSummary(model, dataset, losses)
        return model


class MultilayerPerceptronClassificationModel(MultilayerPerceptronClassifierParams, PredictionModel):
    """The network that `MultilayerPerceptronClassifier` has trained."""

    @property
    def weights(self) -> DenseVector:
        """Those of all the layers, as `initialWeights` takes them."""
        return DenseVector(self._learnt["weights"])

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return self._learnt["numClasses"]

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's score for one vector."""
        return self._output_for(value, "rawPredictionCol")

    def predictProbability(self, value: Vector) -> DenseVector:
        """Each class's probability for one vector."""
        return self._output_for(value, "probabilityCol")

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    def summary(self) -> MultilayerPerceptronClassificationTrainingSummary:
        """How it did on the rows that it was fitted to. As in PySpark, this one is a method."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> MultilayerPerceptronClassificationSummary:
        """How it does on other rows."""
        return MultilayerPerceptronClassificationSummary(self, dataset)

    def _outputs(self, points: Features) -> Outputs:
        scores = perceptron.activations(self.getLayers(), self._learnt["weights"], points)[-1]
        return classify(scores, softmax(scores), self._optional(self.thresholds))

    def __repr__(self) -> str:
        return self._describe(numLayers=len(self.getLayers()), numClasses=self.numClasses, numFeatures=self.numFeatures)


class MultilayerPerceptronClassificationSummary(ClassificationSummary):
    """How well a network did on some rows."""


class MultilayerPerceptronClassificationTrainingSummary(MultilayerPerceptronClassificationSummary):
    """The same for the rows that it was fitted to, with its `objectiveHistory`."""
