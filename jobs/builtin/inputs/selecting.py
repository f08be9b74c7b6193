"""What the executors are to read of an input, given an application's parameters."""

from engine.tables.cells import MISSING
from engine.tables.rows import Selection
from jobs.builtin.inputs.columns import Choice

# The texts that stand for a missing label. "none" and "-" are not among them, since they may well be classes.
NO_LABEL = MISSING - {"none", "-"}


def edges(choice: Choice, missing: str) -> Selection:
    ends = choice.roles["source"] + choice.roles["target"]
    weights = choice.roles["weight"]
    return Selection(choice.layout, weights, ends, leaves_out_missing=missing == "leave out", ragged=not weights)


def points(choice: Choice, missing: str) -> Selection:
    features, labels = choice.roles["columns"], choice.roles["label"]
    return Selection(choice.layout, features, labels, NO_LABEL, leaves_out_missing=missing == "leave out")
