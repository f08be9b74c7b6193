"""Naive Bayes, one against the rest, k-means, ALS and FP-growth."""

from pyspark.ml import Pipeline, feature
from pyspark.ml.classification import LogisticRegression, NaiveBayes, OneVsRest
from pyspark.ml.clustering import KMeans
from pyspark.ml.evaluation import RegressionEvaluator
from pyspark.ml.fpm import FPGrowth
from pyspark.ml.recommendation import ALS
from pyspark.sql import functions as F

from tests.mllib.ml.cases import case, description, fails, first_predictions, output
from tests.mllib.ml.data import (
    baskets,
    few_points,
    frame,
    held_out_ratings,
    once_per_context,
    small,
    training_points,
    training_ratings,
)


@case("multinomial", "complement", "gaussian")
def weighted_bayes_parameters(model_type):
    model = NaiveBayes(modelType=model_type, weightCol="w", smoothing=0.5).fit(small())
    return {"pi": model.pi, "theta": model.theta, "sigma": model.sigma}


@case("multinomial", "complement", "gaussian", percent=0.01)
def bayes_predicts(model_type):
    model = NaiveBayes(modelType=model_type).fit(small())
    return model.transform(small()).select("rawPrediction", "probability", "prediction")


@case()
def bernoulli_bayes_scores():
    stages = [feature.Binarizer(inputCol="features", outputCol="b"), NaiveBayes(modelType="bernoulli", featuresCol="b")]
    return output(Pipeline(stages=stages), small(), "rawPrediction")


@fails("InputError", "negative")
def multinomial_bayes_refuses_negative_features():
    return NaiveBayes().fit(few_points())


@case()
def description_of_bayes():
    return description(NaiveBayes(modelType="gaussian").fit(few_points()))


@case(within=1e-4)
def one_against_the_rest():
    model = OneVsRest(classifier=LogisticRegression(regParam=0.1, tol=1e-10), labelCol="kind").fit(few_points())
    return first_predictions(model, few_points(), 3)


@case(percent=2)
def kmeans_cost():
    return KMeans(k=4, seed=1, maxIter=50).fit(training_points()).summary.trainingCost


@once_per_context
def weighted_kmeans():
    return KMeans(seed=1, weightCol="w", initSteps=5).fit(small().where("id != 3"))


@case()
def weighted_kmeans_centres():
    return sorted(map(list, weighted_kmeans().clusterCenters()))


@case()
def weighted_kmeans_cluster_sizes():
    return sorted(weighted_kmeans().summary.clusterSizes)


@case()
def weighted_kmeans_cost():
    return weighted_kmeans().summary.trainingCost


@case()
def kmeans_predicts_integers():
    return weighted_kmeans().transform(small()).dtypes[-1]


@case()
def description_of_kmeans():
    return description(KMeans().fit(few_points()))


def held_out_error(als):
    predictions = als.fit(training_ratings()).transform(held_out_ratings())
    return RegressionEvaluator(labelCol="rating").evaluate(predictions)


@case(percent=2)
def als_error():
    return held_out_error(ALS(rank=4, seed=1, coldStartStrategy="drop"))


@case(percent=2, slow=True)
def nonnegative_als_error():
    return held_out_error(ALS(rank=4, seed=1, nonnegative=True, maxIter=60))


@case(percent=2)
def implicit_als_error():
    return held_out_error(ALS(rank=4, seed=1, implicitPrefs=True, maxIter=20))


@once_per_context
def rough_als():
    return ALS(rank=2, maxIter=1).fit(training_ratings())


@case()
def types_of_recommendations_for_users():
    return rough_als().recommendForAllUsers(2).dtypes


@case()
def types_of_recommendations_for_items():
    return rough_als().recommendForItemSubset(training_ratings().limit(3), 2).dtypes


@case()
def types_of_factors():
    return rough_als().itemFactors.dtypes


@case()
def a_user_who_is_listed_twice_gets_one_row():
    return rough_als().recommendForUserSubset(training_ratings().limit(3), 2).count()


@case()
def an_unknown_user_gets_nan():
    return rough_als().transform(frame([(999, 1)], ["user", "item"]))


@case()
def als_rank():
    return rough_als().rank


@case()
def description_of_als():
    return description(rough_als())


@once_per_context
def basket_model():
    return FPGrowth(minConfidence=0.6).fit(baskets())


@case()
def frequent_itemsets():
    return basket_model().freqItemsets.select(F.array_sort("items").alias("a"), "freq").orderBy("a")


@case()
def association_rules():
    rules = basket_model().associationRules.withColumn("antecedent", F.array_sort("antecedent"))
    return rules.orderBy("antecedent", "consequent")


@case()
def items_that_the_rules_imply():
    return basket_model().transform(baskets()).select(F.array_sort("prediction").alias("p"))
