"""Generalised linear, isotonic and survival regression, networks, mixtures and sequences."""

import numpy as np
from pyspark.ml import classification, clustering, fpm, regression, stat
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F

from tests.mllib.ml.cases import case, fails, first_predictions
from tests.mllib.ml.data import few_points, frame

FAMILIES = {
    "gaussian": {"labelCol": "y"},
    "gaussian with a penalty": {"labelCol": "y", "regParam": 0.3, "weightCol": "w"},
    "gaussian log": {"labelCol": "amount", "link": "log", "fitIntercept": False},
    "binomial": {"family": "binomial", "offsetCol": "w"},
    "binomial probit": {"family": "binomial", "link": "probit", "regParam": 0.1},
    "binomial cloglog": {"family": "binomial", "link": "cloglog"},
    "poisson": {"family": "poisson", "labelCol": "kind", "weightCol": "w"},
    "gamma": {"family": "gamma", "labelCol": "amount", "link": "log", "weightCol": "w"},
    "tweedie": {"family": "tweedie", "labelCol": "kind", "variancePower": 1.5, "linkPower": 0.0},
}


def with_amounts():
    return few_points().withColumn("amount", F.exp(F.col("y") / 10))


@case(*FAMILIES, within=1e-4)
def generalised_linear(name):
    model = regression.GeneralizedLinearRegression(linkPredictionCol="link", tol=1e-9, **FAMILIES[name]).fit(
        with_amounts()
    )
    summary = model.summary
    return {
        "model": [model.coefficients, model.intercept, first_predictions(model, with_amounts(), 1)],
        "fit": [summary.deviance, summary.nullDeviance, summary.dispersion, name == "tweedie" or summary.aic],
        "tests": [summary.coefficientStandardErrors, summary.pValues, summary.residualDegreeOfFreedom],
        "residuals": [summary.residuals(kind).first() for kind in ("deviance", "pearson", "working", "response")],
    }


@fails("InputError", "no negative label")
def poisson_regression_of_negative_labels():
    return regression.GeneralizedLinearRegression(family="poisson", labelCol="y").fit(few_points())


@case(True, False)
def isotonic(is_rising):
    estimator = regression.IsotonicRegression(
        labelCol="y", weightCol="w", featureIndex=1 - is_rising, isotonic=is_rising
    )
    model = estimator.fit(few_points())
    return [model.boundaries, model.predictions, first_predictions(model, few_points(), 3)]


@case(True, False, within=1e-3)
def survival(has_intercept):
    rows = with_amounts().withColumn("censor", (F.col("kind") > 0).cast("double"))
    estimator = regression.AFTSurvivalRegression(labelCol="amount", fitIntercept=has_intercept, tol=1e-10)
    model = estimator.setQuantilesCol("quantiles").setQuantileProbabilities([0.1, 0.5]).fit(rows)
    return [model.coefficients, model.intercept, model.scale, first_predictions(model, rows, 2)]


@case(0, 3, within=1e-6)
def perceptron_from_given_weights(rounds):
    weights = Vectors.dense(np.sin(np.arange(39)) / 10)
    estimator = classification.MultilayerPerceptronClassifier(layers=[5, 4, 3], labelCol="kind", initialWeights=weights)
    model = (
        estimator.setSolver("gd")
        .setMaxIter(rounds or 1)
        .setStepSize(0.5 if rounds else 1e-12)
        .fit(few_points().limit(100).coalesce(1))
    )
    return [model.weights, first_predictions(model, few_points(), 2)]


def blobs():
    random = np.random.default_rng(3)
    shapes = [([0, 0], [[1, 0.8], [0.8, 1]], 300), ([20, 0], [[2, 0], [0, 0.1]], 200), ([0, 60], [[1, 0], [0, 1]], 100)]
    return frame([(Vectors.dense(x),) for shape in shapes for x in random.multivariate_normal(*shape)], ["features"])


@case(within=1e-4)
def gaussian_mixture():
    fits = [clustering.GaussianMixture(k=3, tol=1e-8, seed=seed).fit(blobs()) for seed in range(3)]
    model = max(fits, key=lambda fit: fit.summary.logLikelihood)
    gaussians = sorted(zip(model.weights, model.gaussians), key=lambda pair: pair[0])
    return [[(weight, each.mean, each.cov) for weight, each in gaussians], model.summary.logLikelihood]


@case("euclidean", within=1e-6)
def bisecting_k_means(measure):
    model = clustering.BisectingKMeans(k=3, distanceMeasure=measure, seed=1).fit(blobs())
    centres = sorted(centre.tolist() for centre in model.clusterCenters())
    return [centres, sorted(model.summary.clusterSizes), model.summary.trainingCost]


@case("random", "degree")
def power_iteration(start):
    edges = [(i, j, 1.0) for group in (range(4), range(10, 17)) for i in group for j in group if i < j] + [
        (3, 10, 0.01)
    ]
    found = clustering.PowerIterationClustering(weightCol="w", initMode=start).assignClusters(
        frame(edges, ["src", "dst", "w"])
    )
    return [
        found.dtypes,
        sorted(sorted(row[1]) for row in found.groupBy("cluster").agg(F.collect_list("id")).collect()),
    ]


@case(2, 10)
def sequential_patterns(longest):
    texts = ["a abc ac d cf", "ad c bc ae", "ef ab df c b", "e g af c b c"]
    rows = frame([([list(items) for items in text.split()],) for text in texts], ["sequence"])
    found = fpm.PrefixSpan(minSupport=0.5, maxPatternLength=longest).findFrequentSequentialPatterns(rows)
    return [
        found.dtypes,
        sorted((" ".join("".join(sorted(items)) for items in row[0]), row[1]) for row in found.collect()),
    ]


@case(within=1e-3)
def kolmogorov_smirnov():
    return stat.KolmogorovSmirnovTest.test(few_points(), "y", "norm", 0.0, 3.0)
