"""A person's table as `features` and `label` for pyspark.ml, and what to tell them about how it was prepared."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from engine.tables.cells import MISSING
from jobs.builtin.inputs import columns, sql_tables
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.columns import Choice
from jobs.builtin.inputs.selecting import NO_LABEL
from mllib.ml.base import Estimator, Transformer
from mllib.ml.feature.assembling import VectorAssembler
from mllib.ml.feature.categories import OneHotEncoder, StringIndexer, StringIndexerModel
from mllib.ml.feature.numbers import Imputer
from mllib.ml.pipeline import Pipeline

MOST_CATEGORIES = 50
MOST_CLASSES = 50
MOST_FEATURES = 500
FEWEST_FOR_A_NUMBER = 11  # a label with fewer different whole numbers is taken for classes


class Prepared(NamedTuple):
    rows: DataFrame  # with the columns `features` and `label`
    size: int
    label: str
    features: list[str]
    classes: list[str]  # empty if the label is a number
    notes: list[str]
    encoding: "Encoding"


class Encoding(NamedTuple):
    """What it takes to prepare other rows in the same way."""

    choice: Choice  # of the features that are used
    columns: list[str]  # the stages' own name for each
    words: dict[str, list[str]]  # for each of those that holds words, all that it has
    classes: list[str]  # as a result writes them
    stages: list[Transformer]


class Counts(NamedTuple):
    """Of one column's values."""

    filled: int
    distinct: int


class Feature(NamedTuple):
    column: str  # such as `x3`, since the person's own name for it may be anything
    name: str
    is_text: bool


def prepare(spark: SparkSession, file: Input, feature_names: str, label: str, predict: str) -> Prepared:
    """`predict` is "a class", "a number" or "detect"."""
    table, label_name, names, choice = _read(spark, file, feature_names, label)
    rows = table.where(F.col("y").isNotNull())
    size, counts = _count_values(rows)
    notes = []
    if unlabelled := table.count() - size:
        notes.append(f"Rows with no {label_name}: {unlabelled:,}, left out.")
    has_classes = _has_classes(rows, label_name, counts["y"].distinct, predict)

    features = []
    for column, name in names.items():
        kind = rows.schema[column].dataType
        if reason := _why_unusable(kind, counts[column].distinct, size):
            notes.append(f"{name} is not used, since {reason}.")
            continue
        features.append(Feature(column, name, is_text=kind == t.STRING))
        if missing := size - counts[column].filled:
            stand_in = "a category of their own" if kind == t.STRING else "its mean"
            notes.append(f"{name} has {missing:,} missing values, which are taken as {stand_in}.")
    require(features, " ".join(["No column can be a feature.", *notes]))

    numbers = [feature.column for feature in features if not feature.is_text]
    words = [feature.column for feature in features if feature.is_text]
    rows = rows.withColumns({column: F.col(column).cast("double") for column in numbers}).fillna("", words)
    model = _encoder(numbers, words, has_classes).fit(rows)
    classes = model.stages[0].labels if has_classes else []
    if classes:
        notes.append(_class_sizes_note(rows, classes))
    encoded = model.transform(rows).select("features", F.col("label" if classes else "y").alias("label"))

    used = [feature.name for feature in features]
    predicted = f"one of {len(classes)} classes" if classes else "a number"
    notes.append(f"Label: {label_name}, as {predicted}. Features: {', '.join(used)}.")
    places = dict(zip(names, choice.roles["columns"]))
    stages = model.stages[1:] if classes else model.stages
    vocabularies = next((stage.labelsArray for stage in stages if isinstance(stage, StringIndexerModel)), [])
    was_boolean = rows.schema["y"].dataType == t.INT
    encoding = Encoding(
        Choice(choice.layout, {"columns": [places[feature.column] for feature in features]}),
        columns=[feature.column for feature in features],
        words=dict(zip(words, map(list, vocabularies))),
        classes=["true" if name == "1" else "false" for name in classes] if was_boolean else classes,
        stages=stages,
    )
    return Prepared(encoded, size, label_name, used, classes, notes, encoding)


def _read(
    spark: SparkSession, file: Input, feature_names: str, label: str
) -> tuple[DataFrame, str, dict[str, str], Choice]:
    """A cached table with the label as `y`, the person's name for the label, and their name for each other column."""
    reading = file.as_table("words")
    choice = columns.for_points(reading, feature_names, label, takes_words=True)
    file.use(reading, choice)
    require(len(choice.roles["columns"]) <= MOST_FEATURES, f"There may be at most {MOST_FEATURES} features. Name some.")
    present = columns.present(choice.layout)
    if empty := choice.used.difference(present):
        raise InputError(f"{choice.layout.name(min(empty))} is empty.")

    table = sql_tables.typed_table(spark, file, reading, "day first")  # which has only the columns that are present
    label_index = present.index(choice.roles["label"][0])
    feature_indices = [present.index(column) for column in choice.roles["columns"]]
    selected = [_cleaned(table, label_index, NO_LABEL).alias("y")]
    selected += [_cleaned(table, index, MISSING).alias(f"x{index}") for index in feature_indices]
    names = {f"x{index}": table.columns[index] for index in feature_indices}
    return table.select(*selected).cache(), table.columns[label_index], names, choice


def _cleaned(table: DataFrame, index: int, missing: Collection[str]) -> Column:
    kind = table.schema[index].dataType
    if kind == t.STRING:
        return F.udf(partial(normalized, missing))(table[index])
    return table[index].cast("int") if kind == t.BOOLEAN else table[index]


def normalized(missing: Collection[str], text: str | None) -> str | None:
    """One spelling for `Yes` and `yes`, and for the two ways to write an accent. None for a missing value."""
    word = " ".join(normalize("NFKC", text or "").casefold().split())
    return word if word and word not in missing else None


def _count_values(rows: DataFrame) -> tuple[int, dict[str, Counts]]:
    """The number of rows, and the counts of each column, from one query."""
    per_column = [F.struct(F.count(column), F.countDistinct(column)) for column in rows.columns]
    size, *counts = rows.select(F.count("*"), *per_column).collect()[0]
    return size, {column: Counts(*pair) for column, pair in zip(rows.columns, counts)}


def _has_classes(rows: DataFrame, name: str, distinct: int, predict: str) -> bool:
    """Whether the label is to be predicted as a class, rather than as a number."""
    require(distinct > 1, f"{name} has fewer than two different values, so there is nothing to predict.")
    kind = rows.schema["y"].dataType
    require(isinstance(kind, t.StringType | t.NumericType), f"{name} holds dates. Name another column as the label.")
    is_measured = distinct >= FEWEST_FOR_A_NUMBER or (kind == t.DOUBLE and not rows.where("y <> floor(y)").isEmpty())
    if predict == "a number" or (predict == "detect" and kind != t.STRING and is_measured):
        require(kind != t.STRING, f"{name} holds text, so it cannot be predicted as a number.")
        return False
    require(
        distinct <= MOST_CLASSES,
        f"{name} has {distinct:,} different values, and a label may have at most {MOST_CLASSES} classes.",
    )
    return True


def _why_unusable(kind: t.DataType, distinct: int, rows: int) -> str | None:
    if distinct < 2:
        return "it never varies"
    if kind == t.STRING and distinct > min(MOST_CATEGORIES, rows / 2):
        return f"it has {distinct:,} different texts"
    if not isinstance(kind, t.StringType | t.NumericType):
        return "it holds dates"
    return None


def _encoder(numbers: list[str], words: list[str], has_classes: bool) -> Pipeline:
    """Numbers the classes, fills the gaps in numbers, one-hot encodes words, and assembles the features."""
    indices = [f"{column}_index" for column in words]
    flags = [f"{column}_flags" for column in words]
    stages: list[Estimator | Transformer] = []
    if has_classes:
        stages.append(StringIndexer(inputCol="y", outputCol="label"))
    if numbers:
        stages.append(Imputer(inputCols=numbers, outputCols=numbers))
    if words:
        stages.append(StringIndexer(inputCols=words, outputCols=indices))
        stages.append(OneHotEncoder(inputCols=indices, outputCols=flags))
    stages.append(VectorAssembler(inputCols=numbers + flags, outputCol="features"))
    return Pipeline(stages=stages)


def _class_sizes_note(rows: DataFrame, classes: list[str]) -> str:
    counted = rows.groupBy(F.col("y").cast("string")).count().collect()
    sizes = {row[0]: row[1] for row in counted}
    listed = ", ".join(f"{name} {sizes[name]:,}" for name in classes)
    return f"Rows in each class: {listed}."
