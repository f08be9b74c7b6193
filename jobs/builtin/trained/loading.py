"""Opening a model that an earlier run has kept."""

import json
from pathlib import Path

from engine.api.context import SparkContext
from engine.core.errors import InputError
from jobs.builtin.outputs.result import MODEL_FILE
from jobs.builtin.trained.base import FORMAT, Trained
from jobs.builtin.trained.numeric import Classifier, Clusters


def load(sc: SparkContext, directory: Path) -> Trained:
    description = json.loads((directory / MODEL_FILE).read_text())
    if description["format"] > FORMAT:
        raise InputError("That model is from a later Kindling. Upgrade this one.")
    return _class_for(description["kind"]).restored(sc, directory, description["fields"])


def _class_for(kind: str) -> type[Trained]:
    if kind == Clusters.kind:
        return Clusters
    if kind == Classifier.kind:
        return Classifier
    from jobs.builtin.trained.pipeline import Pipeline  # which imports all of SQL, and that is slow

    return Pipeline
