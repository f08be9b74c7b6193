"""`pyspark.mllib.tree`, as Kindling provides it."""

from mllib.rdd_api.tree import (
    DecisionTree,
    DecisionTreeModel,
    GradientBoostedTrees,
    GradientBoostedTreesModel,
    RandomForest,
    RandomForestModel,
)

__all__ = [
    "DecisionTree",
    "DecisionTreeModel",
    "GradientBoostedTrees",
    "GradientBoostedTreesModel",
    "RandomForest",
    "RandomForestModel",
]
