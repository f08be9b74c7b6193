"""What programs saved with an earlier release: models, pickle files and a stream's checkpoint."""

import io
import json
import pickle
import pkgutil
from collections import Counter

import pytest
from pyspark.sql import SparkSession

from tests.release import models, pickles, stream
from tests.release.comparing import losses


@pytest.fixture(scope="module")
def saved(unpack):
    return unpack("models")


def recorded_under(saved, library):
    """Each model's directory, its class today, and what it said when it was saved."""
    answers = json.loads((saved / "answers.json").read_text())
    directories = sorted((saved / library).iterdir())
    assert directories
    for directory in directories:
        answer = answers[f"{library}/{directory.name}"]
        yield directory, pkgutil.resolve_name(answer["class"]), answer["says"]


def test_mllib_s_models_predict_as_they_did(sc, saved):
    lost = []
    for directory, kind, said in recorded_under(saved, "mllib"):
        lost += losses(said, models.model_says(kind.load(sc, str(directory))), directory.name)
    assert lost == []


def test_ml_s_stages_keep_their_parameters_and_predict_as_they_did(sc, saved):
    rows = SparkSession.builder.getOrCreate().read.parquet(str(saved / "rows"))
    lost = []
    for directory, kind, said in recorded_under(saved, "ml"):
        lost += losses(said, models.stage_says(kind.load(str(directory)), rows), directory.name)
    assert lost == []


def test_a_pickle_file_gives_today_s_classes_with_the_same_values(sc, unpack):
    directory = unpack("pickles")
    found, expected = sc.pickleFile(str(directory / "records")).collect(), pickles.records()
    assert [name for name, _ in found] == (directory / "names.txt").read_text().splitlines()
    for name, record in found:
        assert isinstance(record, type(expected[name])), name
        assert repr(record) == repr(expected[name])


def test_a_stream_goes_on_counting_from_its_checkpoint(sc, unpack):
    ends = range(stream.SAVED_BATCHES + 1, len(stream.LINES) + 1)
    totals = [Counter(" ".join(stream.LINES[:end]).split()) for end in ends]
    windows = [Counter(" ".join(stream.LINES[end - stream.WINDOW_BATCHES : end]).split()) for end in ends]
    directory = unpack("stream")
    counts = stream.run(sc, directory, len(ends))
    assert counts == {"total": totals, "window": windows, "window with inverse": windows}


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ({"ranks": [0.25 + 1e-15, 0.75], "added": 1}, []),
        ({"ranks": [0.25, 0.7501]}, [".ranks[1] was 0.75, and is 0.7501"]),
        ({"ranks": [0.25]}, [".ranks was [0.25, 0.75], and is [0.25]"]),
        ({"rank": [0.25, 0.75]}, [".ranks is gone"]),
    ],
)
def test_the_comparison_allows_only_new_fields(today, expected):
    assert list(losses({"ranks": [0.25, 0.75]}, today)) == expected


def test_pickles_find_the_classes_that_they_name(release):
    names = (release / "classes.txt").read_text().split()
    assert names
    unpickler = pickle.Unpickler(io.BytesIO())
    for name in names:
        assert isinstance(unpickler.find_class(*name.split(":")), type), name
