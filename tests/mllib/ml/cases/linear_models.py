"""Logistic regression, the linear support vector machine, and linear regression."""

from pyspark.ml import classification, feature
from pyspark.ml.classification import LinearSVC, LogisticRegression
from pyspark.ml.evaluation import (
    BinaryClassificationEvaluator,
)
from pyspark.ml.regression import LinearRegression
from pyspark.sql import functions as F

from tests.mllib.ml.cases import case, description, fails, first_predictions, with_passenger_features
from tests.mllib.ml.data import few_points, held_out_points, once_per_context, passengers


def weights(model):
    return {"coefficients": model.coefficients, "intercept": model.intercept}


def weights_by_class(model):
    return {"coefficients": model.coefficientMatrix, "intercepts": model.interceptVector, "classes": model.numClasses}


@once_per_context
def passenger_model():
    return with_passenger_features(LogisticRegression()).fit(passengers())


@case(within=1e-4)
def logistic_weights_in_a_pipeline():
    return weights(passenger_model().stages[-1])


@case(within=1e-4)
def logistic_area_under_roc_in_a_pipeline():
    return BinaryClassificationEvaluator().evaluate(passenger_model().transform(passengers()))


@case(
    "label",
    "sex",
    "port",
    "deck",
    "age",
    "fare",
    "sex_index",
    "port_index",
    "deck_index",
    "sex_flags",
    "port_flags",
    "deck_flags",
    "filled",
    "features",
    "rawPrediction",
    "probability",
    "prediction",
)
def field_that_a_pipeline_gives(name):
    return passenger_model().transform(passengers()).schema[name].jsonValue()


@case()
def order_of_the_columns_that_a_pipeline_gives():
    return passenger_model().transform(passengers()).columns


@case(within=1e-4)
def logistic_elastic_net_in_a_pipeline():
    pipeline = with_passenger_features(LogisticRegression(regParam=0.01, elasticNetParam=0.5))
    return weights(pipeline.fit(passengers()).stages[-1])


LOGISTIC_PENALTIES = {
    "ridge": {"elasticNetParam": 0},
    "unstandardised elastic net": {"elasticNetParam": 0.3, "standardization": False},
    "lasso without an intercept": {"elasticNetParam": 1, "fitIntercept": False},
}


@case(*LOGISTIC_PENALTIES, within=1e-4)
def weighted_logistic(penalty):
    estimator = LogisticRegression(regParam=0.05, weightCol="w", tol=1e-10, **LOGISTIC_PENALTIES[penalty])
    return weights(estimator.fit(few_points()))


@case(0, 0.1, within=1e-4)
def logistic_of_three_classes_with_penalty(penalty):
    return weights_by_class(LogisticRegression(labelCol="kind", regParam=penalty, tol=1e-10).fit(few_points()))


@case(within=1e-4)
def multinomial_logistic_of_two_classes():
    return weights_by_class(LogisticRegression(family="multinomial", regParam=0.02, tol=1e-10).fit(few_points()))


@case(within=1e-4)
def logistic_with_a_threshold():
    model = LogisticRegression(regParam=0.1, threshold=0.3, tol=1e-10).fit(few_points())
    return first_predictions(model, few_points(), 4)


@case(within=1e-4)
def logistic_with_a_threshold_for_each_class():
    model = LogisticRegression(regParam=0.1, labelCol="kind", thresholds=[0.6, 0.1, 0.3], tol=1e-10).fit(few_points())
    return first_predictions(model, few_points(), 4)


@case(within=1e-4)
def lasso_gives_sparse_coefficients():
    expansion = feature.PolynomialExpansion(inputCol="x", outputCol="features")
    rows = expansion.transform(few_points().withColumnRenamed("features", "x"))
    return weights(LogisticRegression(regParam=0.25, elasticNetParam=1, tol=1e-10).fit(rows))


@once_per_context
def weighted_logistic_summary():
    return LogisticRegression(regParam=0.1, weightCol="w", tol=1e-10).fit(few_points()).summary


@case(
    "accuracy",
    "areaUnderROC",
    "labels",
    "precisionByLabel",
    "recallByLabel",
    "falsePositiveRateByLabel",
    "weightedPrecision",
    within=1e-4,
)
def logistic_summary(metric):
    return getattr(weighted_logistic_summary(), metric)


@once_per_context
def logistic_model():
    return LogisticRegression(regParam=0.1, tol=1e-10).fit(few_points())


@case("roc", "pr", "fMeasureByThreshold", "precisionByThreshold", "recallByThreshold", within=1e-4)
def logistic_curve(curve):
    return getattr(logistic_model().evaluate(held_out_points().limit(5)), curve)


@case(within=1e-4)
def logistic_objective_at_the_start_and_the_end():
    history = logistic_model().summary.objectiveHistory
    return [history[0], history[-1]]


@case()
def logistic_of_one_class_has_an_infinite_intercept():
    model = LogisticRegression().fit(few_points().withColumn("label", F.lit(1.0)))
    return {"intercept": model.intercept, "classes": model.numClasses}


@fails("InputError", "Labels must be whole numbers")
def logistic_refuses_labels_that_are_not_classes():
    return LogisticRegression(labelCol="y").fit(few_points())


@fails("IllegalArgumentException", "Use coefficientMatrix")
def multinomial_model_has_no_single_row_of_coefficients():
    return LogisticRegression(labelCol="kind").fit(few_points()).coefficients


@case(within=3e-2)
def support_vector_machine():
    return weights(LinearSVC(regParam=0.05, weightCol="w", maxIter=300, tol=1e-10).fit(few_points()))


LINEAR_PENALTIES = {
    "ridge": {"elasticNetParam": 0},
    "unstandardised elastic net": {"elasticNetParam": 0.3, "standardization": False},
    "elastic net without an intercept": {"elasticNetParam": 0.8, "fitIntercept": False},
}


def penalised_regression(solver, penalty):
    estimator = LinearRegression(labelCol="y", regParam=0.4, solver=solver, weightCol="w", tol=1e-12)
    return estimator.setParams(**LINEAR_PENALTIES[penalty]).fit(few_points())


@case(*LINEAR_PENALTIES, within=1e-4)
def regression_by_the_normal_equations(penalty):
    return weights(penalised_regression("normal", penalty))


@case(*LINEAR_PENALTIES, within=1e-4)
def regression_by_l_bfgs(penalty):
    return weights(penalised_regression("l-bfgs", penalty))


@once_per_context
def regression_model():
    return LinearRegression(labelCol="y").fit(few_points())


@case(
    "coefficientStandardErrors",
    "tValues",
    "pValues",
    "r2",
    "r2adj",
    "rootMeanSquaredError",
    "meanAbsoluteError",
    "explainedVariance",
    "devianceResiduals",
    "degreesOfFreedom",
    "numInstances",
    "totalIterations",
    "objectiveHistory",
    within=1e-6,
)
def regression_summary(metric):
    return getattr(regression_model().summary, metric)


@once_per_context
def weighted_ridge_through_the_origin():
    return LinearRegression(labelCol="y", fitIntercept=False, weightCol="w", regParam=0.1).fit(few_points())


@case(
    "coefficientStandardErrors",
    "tValues",
    "r2",
    "r2adj",
    "meanSquaredError",
    "devianceResiduals",
    "degreesOfFreedom",
    within=1e-6,
)
def summary_of_a_weighted_ridge_through_the_origin(metric):
    return getattr(weighted_ridge_through_the_origin().summary, metric)


@case(within=1e-6)
def residuals_of_other_rows():
    return regression_model().evaluate(held_out_points()).residuals.limit(2)


@case(within=1e-4)
def elastic_net_objective_at_the_end():
    model = LinearRegression(labelCol="y", regParam=0.3, elasticNetParam=0.8, tol=1e-12).fit(few_points())
    return model.summary.objectiveHistory[-1]


@case(within=1e-6)
def regression_of_a_constant():
    model = LinearRegression().fit(few_points().withColumn("label", F.lit(2.0)))
    return {"intercept": model.intercept, "features": model.numFeatures}


@case(within=1e-4)
def regression_with_a_feature_twice():
    rows = feature.VectorAssembler(inputCols=["w", "w", "kind"], outputCol="v").transform(few_points())
    return LinearRegression(labelCol="y", featuresCol="v").fit(rows).summary.rootMeanSquaredError


@case("LinearSVC", "LogisticRegression")
def description_of_a_linear_classifier(name):
    return description(getattr(classification, name)(maxIter=1).fit(few_points()))


@case()
def description_of_a_linear_regression():
    return description(regression_model())
