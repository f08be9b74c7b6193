"""`pyspark.ml.stat`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.stat import (
    ChiSquareTest,
    Correlation,
    KolmogorovSmirnovTest,
    MultivariateGaussian,
    Summarizer,
    SummaryBuilder,
)

__all__ = [
    "ChiSquareTest",
    "Correlation",
    "KolmogorovSmirnovTest",
    "MultivariateGaussian",
    "Summarizer",
    "SummaryBuilder",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
