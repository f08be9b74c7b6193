"""Walking a lineage without recursion, since one may be thousands of steps deep."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def parents_first(root: T, parents: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Every node that `root` reaches, once, each after all of its parents."""
    seen = {root}
    stack = [(root, iter(parents(root)))]
    while stack:
        node, remaining = stack[-1]
        for parent in remaining:
            if parent not in seen:
                seen.add(parent)
                stack.append((parent, iter(parents(parent))))
                break
        else:
            stack.pop()
            yield node
