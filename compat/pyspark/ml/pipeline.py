"""`pyspark.ml.pipeline`, as Kindling provides it."""

from mllib.ml.pipeline import Pipeline, PipelineModel

__all__ = ["Pipeline", "PipelineModel"]
