"""Parameters that many stages have, and that users' own stages can inherit."""

import zlib

from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param, Params
from mllib.ml.settings import Setting, choice, flag, number, text, texts, tuning, whole

__all__ = [
    "HasAggregationDepth",
    "HasBlockSize",
    "HasCheckpointInterval",
    "HasCollectSubModels",
    "HasElasticNetParam",
    "HasFeaturesCol",
    "HasFitIntercept",
    "HasHandleInvalid",
    "HasInputCol",
    "HasInputCols",
    "HasLabelCol",
    "HasMaxBlockSizeInMB",
    "HasMaxIter",
    "HasNumFeatures",
    "HasOutputCol",
    "HasOutputCols",
    "HasParallelism",
    "HasPredictionCol",
    "HasProbabilityCol",
    "HasRawPredictionCol",
    "HasRegParam",
    "HasRelativeError",
    "HasSeed",
    "HasStandardization",
    "HasStepSize",
    "HasThreshold",
    "HasThresholds",
    "HasTol",
    "HasWeightCol",
    "Param",
    "Params",
    "TypeConverters",
]


class HasAggregationDepth(Params):
    aggregationDepth = tuning(2)


class HasBlockSize(Params):
    blockSize = tuning(4096)


class HasCheckpointInterval(Params):
    checkpointInterval = tuning(10)


class HasCollectSubModels(Params):
    collectSubModels = flag("whether to keep every model that was tried", False)


class HasElasticNetParam(Params):
    elasticNetParam = number("the share of the penalty that is L1 rather than L2", 0.0, 0, 1)


class HasFeaturesCol(Params):
    featuresCol = text("the column of feature vectors", "features")


class HasFitIntercept(Params):
    fitIntercept = flag("whether to fit an intercept", True)


class HasHandleInvalid(Params):
    handleInvalid = choice("what to do with a value that is missing or unknown", "error", "skip", "keep")


class HasInputCol(Params):
    inputCol = text("the column to read")


class HasInputCols(Params):
    inputCols = texts("the columns to read")


class HasLabelCol(Params):
    labelCol = text("the column of labels", "label")


class HasMaxBlockSizeInMB(Params):
    maxBlockSizeInMB = tuning(0.0)


class HasMaxIter(Params):
    maxIter = whole("the most rounds", low=0)


class HasNumFeatures(Params):
    numFeatures = whole("the length of the vectors", 262_144, 1)


class HasOutputCol(Params):
    outputCol = text("the column to add", lambda stage: f"{stage.uid}__output")


class HasOutputCols(Params):
    outputCols = texts("the columns to add")


class HasParallelism(Params):
    parallelism = whole("how many models are fitted at once", 1, 1)


class HasPredictionCol(Params):
    predictionCol = text("the column of predictions", "prediction")


class HasProbabilityCol(Params):
    probabilityCol = text("the column of each class's probability", "probability")


class HasRawPredictionCol(Params):
    rawPredictionCol = text("the column of each class's score", "rawPrediction")


class HasRegParam(Params):
    regParam = number("the strength of the penalty on large weights", 0.0, 0)


class HasRelativeError(Params):
    relativeError = number("the error that a quantile may have, though here they are exact", 0.001, 0, 1)


class HasSeed(Params):
    seed = whole("the seed of the random numbers", lambda stage: zlib.crc32(type(stage).__name__.encode()))


class HasStandardization(Params):
    standardization = flag("whether the penalty is on the weights of standardised features", True)


class HasStepSize(Params):
    stepSize = number("the size of each round's step", low=0)


class HasThreshold(Params):
    threshold = number("the threshold", 0.5)


class HasThresholds(Params):
    thresholds = Setting("the class with the highest probability / threshold is predicted", TypeConverters.toListFloat)


class HasTol(Params):
    tol = number("the change below which the search stops", 1e-6, 0)


class HasWeightCol(Params):
    weightCol = text("the column of how much each row counts")
