"""Trees, forests and boosted trees. With a bin for every value, they are the same as Spark's."""

from pyspark.ml.classification import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator, RegressionEvaluator
from pyspark.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor

from tests.mllib.ml.cases import case, description, first_predictions, with_passenger_features
from tests.mllib.ml.data import few_points, held_out_points, once_per_context, passengers, training_points


@case()
def weighted_tree_with_large_leaves():
    tree = DecisionTreeClassifier(maxDepth=2, maxBins=400, weightCol="w", minInstancesPerNode=30)
    return description(tree.fit(few_points()))


@once_per_context
def entropy_tree():
    return DecisionTreeClassifier(maxDepth=3, maxBins=400, labelCol="kind", impurity="entropy").fit(few_points())


@case("featureImportances", "depth", "numNodes", "numClasses", "numFeatures")
def tree_by_entropy(name):
    return getattr(entropy_tree(), name)


@case()
def classification_tree_predicts_with_leaves():
    model = DecisionTreeClassifier(maxDepth=3, maxBins=400, leafCol="leaf").fit(few_points())
    return first_predictions(model, few_points(), 4)


@case()
def regression_tree_predicts_with_variances():
    tree = DecisionTreeRegressor(
        maxDepth=3, maxBins=400, labelCol="y", varianceCol="v", weightCol="w", minWeightFractionPerNode=0.1
    )
    return first_predictions(tree.fit(few_points()), few_points(), 4)


@case()
def tree_splits_on_categories_and_is_pruned():
    pipeline = with_passenger_features(DecisionTreeClassifier(maxDepth=2, maxBins=900))
    return description(pipeline.fit(passengers()).stages[-1])


@case()
def tree_of_one_leaf():
    return description(DecisionTreeRegressor(maxDepth=0).fit(few_points()))


@once_per_context
def boosted_classifier():
    return GBTClassifier(maxIter=3, maxDepth=2, maxBins=400, leafCol="leaf").fit(few_points())


@case()
def boosted_classifier_predicts_with_leaves():
    return first_predictions(boosted_classifier(), few_points(), 3)


@case()
def boosted_classifier_loss_by_iteration():
    return boosted_classifier().evaluateEachIteration(few_points())


@once_per_context
def boosted_regressor():
    return GBTRegressor(maxIter=3, maxDepth=2, maxBins=400, labelCol="y").fit(few_points())


@case("featureImportances", "treeWeights", "getNumTrees", "totalNumNodes")
def boosted_regression(name):
    return getattr(boosted_regressor(), name)


@case()
def boosted_regressor_absolute_loss_by_iteration():
    return boosted_regressor().evaluateEachIteration(few_points(), "absolute")


@case()
def forest_without_randomness_adds_up_its_trees():
    forest = RandomForestClassifier(numTrees=2, maxDepth=2, maxBins=400, bootstrap=False, featureSubsetStrategy="all")
    return first_predictions(forest.fit(few_points()), few_points(), 3)


ENSEMBLES = {
    "forest classifier": lambda: RandomForestClassifier(numTrees=2),
    "forest regressor": lambda: RandomForestRegressor(numTrees=2),
    "boosted classifier": lambda: GBTClassifier(maxIter=2),
    "boosted regressor": lambda: GBTRegressor(maxIter=2),
}


@case(*ENSEMBLES)
def heading_of_an_ensemble(name):
    estimator = ENSEMBLES[name]()
    return description(estimator.fit(few_points())).splitlines()[:2]


def held_out_score(estimator, evaluator):
    return evaluator.evaluate(estimator.fit(training_points()).transform(held_out_points()))


@case(percent=2, slow=True)
def accuracy_of_a_forest():
    forest = RandomForestClassifier(labelCol="kind", numTrees=60, maxDepth=7, seed=1)
    return held_out_score(forest, MulticlassClassificationEvaluator(labelCol="kind", metricName="accuracy"))


@case(percent=2)
def error_of_a_subsampled_forest():
    forest = RandomForestRegressor(labelCol="y", numTrees=60, maxDepth=7, subsamplingRate=0.8, seed=1)
    return held_out_score(forest, RegressionEvaluator(labelCol="y"))


@case(percent=2, slow=True)
def area_under_roc_of_boosted_trees():
    return held_out_score(GBTClassifier(seed=1), BinaryClassificationEvaluator())


@case(percent=2, slow=True)
def error_of_boosted_trees():
    return held_out_score(GBTRegressor(labelCol="y", maxDepth=4, seed=1), RegressionEvaluator(labelCol="y"))
