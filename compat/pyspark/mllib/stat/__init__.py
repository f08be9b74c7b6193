"""`pyspark.mllib.stat`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.mixtures import MultivariateGaussian
from mllib.rdd_api.stat import (
    ChiSqTestResult,
    KernelDensity,
    KolmogorovSmirnovTestResult,
    MultivariateStatisticalSummary,
    Statistics,
)

__all__ = [
    "ChiSqTestResult",
    "KernelDensity",
    "KolmogorovSmirnovTestResult",
    "MultivariateGaussian",
    "MultivariateStatisticalSummary",
    "Statistics",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
