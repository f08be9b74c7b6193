"""`py4j`, as Kindling provides it."""

__all__: list[str] = []
