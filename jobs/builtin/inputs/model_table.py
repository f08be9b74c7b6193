"""A person's table as `features` and `label` for pyspark.ml, and what to tell them about how it was prepared."""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from engine.tables.cells import MISSING
from jobs.builtin.inputs import columns, sql_tables
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.inputs.selecting import NO_LABEL
from mllib.ml.feature.assembling import VectorAssembler
from mllib.ml.feature.categories import OneHotEncoder, StringIndexer
from mllib.ml.feature.numbers import Imputer
from mllib.ml.pipeline import Pipeline

MOST_CATEGORIES, MOST_CLASSES, MOST_FEATURES = 50, 50, 500
FEWEST_FOR_A_NUMBER = 11  # a label with fewer different whole numbers is taken for classes


class Prepared(NamedTuple):
    rows: DataFrame
    size: int
    label: str
    features: list[str]
    classes: list[str]  # empty if the label is a number
    notes: list[str]


def _cleaned(table: DataFrame, at: int, missing: Collection[str]) -> Column:
    if table.schema[at].dataType != t.STRING:
        return table[at].cast("int") if table.schema[at].dataType == t.BOOLEAN else table[at]
    return F.udf(partial(_meaning, missing))(table[at])


def _meaning(missing: Collection[str], text: str | None) -> str | None:
    """`Yes` and `yes` are one, and so are the two ways to write an accent."""
    word = " ".join(normalize("NFKC", text or "").casefold().split())
    return word if word and word not in missing else None


def prepare(spark: SparkSession, file: InputFile, wanted: str, label: str, predict: str) -> Prepared:
    reading = file.as_table("words")
    choice = file.use(reading, columns.for_points(reading, wanted, label, takes_words=True))
    layout, roles, present = choice.layout, choice.roles, columns.present(choice.layout)
    require(len(roles["columns"]) <= MOST_FEATURES, f"There may be at most {MOST_FEATURES} features. Name some.")
    for column in {*roles["label"], *roles["columns"]} - {*present}:
        raise InputError(f"{layout.name(column)} is empty.")
    table, notes = sql_tables.typed_table(spark, file, reading, "day first"), []
    target, *sources = (present.index(column) for column in (*roles["label"], *roles["columns"]))
    names = {f"x{at}": table.columns[at] for at in sources}
    everything = table.select(
        _cleaned(table, target, NO_LABEL).alias("y"), *(_cleaned(table, at, MISSING).alias(f"x{at}") for at in sources)
    ).cache()
    rows, name = everything.where(F.col("y").isNotNull()), table.columns[target]
    count, *figures = rows.select(
        F.count("*"), *(F.struct(F.count(it), F.countDistinct(it)) for it in rows.columns)
    ).collect()[0]
    if skipped := everything.count() - count:
        notes.append(f"Rows with no {name}: {skipped:,}, left out.")
    has_classes = _has_classes(rows, name, figures[0][1], predict)
    stages: list[Any] = [StringIndexer(inputCol="y", outputCol="label")] * has_classes
    numbers, words = list[str](), list[str]()
    for field, (filled, different) in zip(rows.schema.fields[1:], figures[1:]):
        if reason := _unusable(field.dataType, different, count):
            notes.append(f"{names.pop(field.name)} is not used, since {reason}.")
            continue
        (words if field.dataType == t.STRING else numbers).append(field.name)
        if filled < count:
            stand_in = "a category of their own" if field.dataType == t.STRING else "its mean"
            notes.append(f"{names[field.name]} has {count - filled:,} missing values, which are taken as {stand_in}.")
    require(names, " ".join(["No column can be a feature.", *notes]))
    rows = rows.withColumns({it: F.col(it).cast("double") for it in numbers}).fillna("", words)
    stages += [Imputer(inputCols=numbers, outputCols=numbers)] * bool(numbers)
    indices, flags = [f"{it}_index" for it in words], [f"{it}_flags" for it in words]
    stages += [
        StringIndexer(inputCols=words, outputCols=indices),
        OneHotEncoder(inputCols=indices, outputCols=flags),
    ] * bool(words)
    model = Pipeline(stages=[*stages, VectorAssembler(inputCols=numbers + flags, outputCol="features")]).fit(rows)
    classes = model.stages[0].labels if has_classes else []
    kind = f"one of {len(classes)} classes" if classes else "a number"
    if classes:
        sizes = dict(map(tuple, rows.groupBy(F.col("y").cast("string")).count().collect()))
        notes.append(f"Rows in each class: {', '.join(f'{it} {sizes[it]:,}' for it in classes)}.")
    prepared = model.transform(rows).select("features", F.col("label" if classes else "y").alias("label"))
    notes.append(f"Label: {name}, as {kind}. Features: {', '.join(names.values())}.")
    return Prepared(prepared, count, name, list(names.values()), classes, notes)


def _has_classes(rows: DataFrame, name: str, different: int, predict: str) -> bool:
    require(different > 1, f"{name} has fewer than two different values, so there is nothing to predict.")
    kind = rows.schema["y"].dataType
    require(isinstance(kind, t.StringType | t.NumericType), f"{name} holds dates. Name another column as the label.")
    is_measured = different >= FEWEST_FOR_A_NUMBER or (kind == t.DOUBLE and not rows.where("y <> floor(y)").isEmpty())
    if predict == "a number" or (predict == "detect" and kind != t.STRING and is_measured):
        require(kind != t.STRING, f"{name} holds text, so it cannot be predicted as a number.")
        return False
    require(
        different <= MOST_CLASSES,
        f"{name} has {different:,} different values, and a label may have at most {MOST_CLASSES} classes.",
    )
    return True


def _unusable(kind: t.DataType, different: int, rows: int) -> str:
    if different < 2:
        return "it never varies"
    if kind == t.STRING:
        return f"it has {different:,} different texts" * (different > min(MOST_CATEGORIES, rows / 2))
    return "it holds dates" * (not isinstance(kind, t.NumericType))
