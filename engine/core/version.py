"""Kindling's own version, and the Spark version whose behaviour it follows."""

__all__ = ["__version__"]

KINDLING_VERSION = "0.1.0"
__version__ = "4.3.0"
