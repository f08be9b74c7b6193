"""Refusing what Spark has and Kindling has not. registry.py lists it all."""

from engine.core.unsupported.refusals import refused_names, stand_in, unsupported

__all__ = ["refused_names", "stand_in", "unsupported"]
