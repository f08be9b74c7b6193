"""Vectors and matrices, on one machine and distributed."""
