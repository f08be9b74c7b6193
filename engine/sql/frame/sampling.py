"""Choosing rows at random."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.rows import drawn
from engine.sql.column import column_syntax
from engine.sql.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from engine.sql.expressions import building as b
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr, SortKey
from engine.sql.frame.arguments import ColumnOrName
from engine.sql.plan import nodes as n

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

_MOST_COPIES = 1e9


def sample(
    frame: DataFrame,
    withReplacement: bool | float | None = None,
    fraction: float | None = None,
    seed: int | None = None,
) -> DataFrame:
    """Keep each row with the probability `fraction` or, with replacement, that many copies of it on average.

    The first argument may be left out, as in `sample(0.1)` and `sample(0.1, seed)`.

    >>> 50 < spark.range(1000).sample(0.1, seed=7).count() < 150
    True
    """
    if isinstance(withReplacement, float):  # it was left out, so the others are each one place early
        if fraction is not None:
            seed = fraction  # type: ignore[assignment]
        fraction = withReplacement
        withReplacement = False
    if not isinstance(fraction, int | float):
        raise PySparkTypeError("[NOT_BOOL_OR_FLOAT_OR_INT] sample needs a fraction, such as 0.1.")
    if not 0 <= fraction <= (_MOST_COPIES if withReplacement else 1):
        raise IllegalArgumentException(
            f"The fraction must be from 0 to 1, or with replacement from 0 up, not {fraction}."
        )
    if not withReplacement:
        return frame._derive(n.Filter(frame._plan, apply("<", drawn(seed), float(fraction))))
    copies = b.formula("range($0)", t.ArrayType(t.LONG), drawn(seed, "poisson", fraction))
    repeated = n.Generate(frame._plan, copies, Attribute("copy", t.LONG))
    return frame._derive(n.Project(repeated, n.kept(frame._plan.output)))


def sampleBy(frame: DataFrame, col: ColumnOrName, fractions: Mapping[Any, float], seed: int | None = None) -> DataFrame:
    """Take a stratified sample, with a fraction for each value of the column. Rows with other values are left out."""
    if not all(0 <= fraction <= 1 for fraction in fractions.values()):
        raise IllegalArgumentException(f"The fractions must be from 0 to 1, not {list(fractions.values())}.")
    stratum = resolve(column_syntax(col), frame._scope())
    branches: list[Expr | float] = []
    for value, fraction in fractions.items():
        branches += [apply("<=>", stratum, value), float(fraction)]
    probability = apply("when", *branches, 0.0) if branches else 0.0
    return frame._derive(n.Filter(frame._plan, apply("<", drawn(seed), probability)))


def randomSplit(frame: DataFrame, weights: Sequence[float], seed: int | None = None) -> list[DataFrame]:
    """Split the rows at random into parts whose sizes are about as the weights. Each row goes to exactly one.

    >>> training, test = spark.range(100).randomSplit([0.8, 0.2], seed=7)
    >>> training.count() + test.count()
    100
    """
    if min(weights, default=-1) < 0 or not sum(weights):
        raise PySparkValueError(f"[VALUE_NOT_POSITIVE] The weights must be positive, not {list(weights)}.")
    number = drawn(random.getrandbits(63) if seed is None else seed)
    # Sorted first, as in Spark, so that the parts agree however the rows arrive in a partition. Maps have no order.
    keys = [SortKey(column) for column in frame._plan.visible if "map<" not in column.type.simpleString()]
    in_order = n.Sort(frame._plan, keys, is_global=False)
    starts = [total / sum(weights) for total in accumulate(weights[:-1], initial=0)]
    parts = []
    for start, end in pairwise([*starts, 1.0]):
        is_within = b.formula("$0 >= $1 AND $0 < $2", t.BOOLEAN, number, start, end)
        label = f"{start:.3g} <= {number} < {end:.3g}"
        parts.append(frame._derive(n.Filter(in_order, is_within.changed(label=label))))
    return parts
