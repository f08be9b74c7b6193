"""Refusing what Spark has and Kindling has not. registry.py lists it all."""

from engine.core.unsupported.refusals import SEE_THE_LIST, missing_module, refused_names, stand_in, unsupported

__all__ = ["SEE_THE_LIST", "missing_module", "refused_names", "stand_in", "unsupported"]
