"""`pyspark.mllib.stat._statistics`, as Kindling provides it."""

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
    "MultivariateStatisticalSummary",
    "Statistics",
]
