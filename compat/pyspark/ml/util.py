"""`pyspark.ml.util`, as Kindling provides it."""

from mllib.ml.persistence import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    Identifiable,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)

__all__ = [
    "DefaultParamsReadable",
    "DefaultParamsReader",
    "DefaultParamsWritable",
    "DefaultParamsWriter",
    "Identifiable",
    "MLReadable",
    "MLReader",
    "MLWritable",
    "MLWriter",
]
