"""Expressions: as they are written, and once their names and types are known."""
