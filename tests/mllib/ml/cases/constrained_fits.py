"""The huber loss, bounds on coefficients, and boosting that stops by itself."""

from pyspark.ml import classification, regression
from pyspark.ml.linalg import Matrices, Vectors

from tests.mllib.ml.cases import case
from tests.mllib.ml.data import few_points


@case(0.0, 0.2, within=2e-3)
def huber(penalty):
    model = regression.LinearRegression(
        labelCol="y", weightCol="w", loss="huber", regParam=penalty, tol=1e-12, maxIter=500
    ).fit(few_points())
    return [model.coefficients, model.intercept, model.scale]


@case(1, 3, within=2e-3)
def logistic_regression_within_bounds(margins):
    estimator = classification.LogisticRegression(
        labelCol="label" if margins == 1 else "kind", regParam=0.05, tol=1e-12, maxIter=500
    )
    estimator.setLowerBoundsOnCoefficients(Matrices.dense(margins, 5, [0.0] * 5 * margins))
    estimator.setLowerBoundsOnIntercepts(Vectors.dense([-1.0] * margins)).setUpperBoundsOnIntercepts(
        Vectors.dense([-1.0] * margins)
    )
    model = estimator.fit(few_points())
    return [model.coefficientMatrix, model.interceptVector]


@case("label", "y")
def boosting_stops_when_the_validation_rows_gain_little(label):
    kind = classification.GBTClassifier if label == "label" else regression.GBTRegressor
    estimator = kind(
        labelCol=label, maxDepth=2, maxBins=300, stepSize=0.3, validationIndicatorCol="held", validationTol=0.04
    )
    return estimator.fit(few_points().selectExpr("*", "w > 1.5 AS held")).getNumTrees
