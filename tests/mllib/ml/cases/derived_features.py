"""Formulas, interactions, hashing and selection."""

from pyspark.ml import feature
from pyspark.ml.linalg import Vectors

from tests.mllib.ml.cases import case, fails, output, output_values
from tests.mllib.ml.data import few_points, frame, small


def flats():
    rows = [(900, 2, "north", "old"), (700, 1, "south", "new"), (800, 3, "north", "new"), (650, 1, "east", "new")]
    return frame(rows, ["rent", "rooms", "side", "age"])


@case("rent ~ .", "age ~ side + rooms - 1", "rent ~ side * rooms - rooms", "~ (side + age + rooms)^2 - side:age")
def formula(text):
    model = feature.RFormula(formula=text).fit(flats())
    return [model.transform(flats()), output(model, flats(), "features")["metadata"], str(model).partition(" (uid")[0]]


@fails("InputError", "cannot be read at")
def formula_that_stops_short():
    return feature.RFormula(formula="rent ~ rooms +").fit(flats())


@case()
def interaction():
    paired = feature.VectorAssembler(inputCols=["w", "id"], outputCol="pair").transform(small())
    return output_values(feature.Interaction(inputCols=["w", "pair", "label"], outputCol="out"), paired)


@case()
def feature_hasher():
    columns = ["s", "x", "w", "label"]
    hasher = feature.FeatureHasher(inputCols=columns, categoricalCols=["label"], numFeatures=16, outputCol="out")
    return output(hasher, small().where("x is null or not isnan(x)"))


@case(False, True)
def cosine_transform(is_inverse):
    return output_values(feature.DCT(inputCol="features", outputCol="out", inverse=is_inverse), small())


@case("skip", "optimistic")
def size_hint(handling):
    rows = frame([(Vectors.dense(1, 2),), (Vectors.sparse(3, {0: 1}),), (None,), (Vectors.sparse(2, {}),)], ["out"])
    return output(feature.VectorSizeHint(inputCol="out", size=2, handleInvalid=handling), rows)


@case("y", "kind")
def univariate_selection(label):
    selector = feature.UnivariateFeatureSelector(labelCol=label, outputCol="out", selectionMode="fpr")
    selector.setFeatureType("continuous").setLabelType("continuous" if label == "y" else "categorical")
    return [
        sorted(selector.setSelectionThreshold(limit).fit(few_points()).selectedFeatures) for limit in (1e-9, 0.05, 0.5)
    ]


@case("MinHashLSH", "BucketedRandomProjectionLSH")
def locality_sensitive_hashing(name):
    sets = [[0, 1, 2], [2, 3, 4], [0, 2, 4], [1, 3, 5], [0, 1, 2, 5], [5]]
    rows = frame(
        [(number, Vectors.sparse(6, each, [1.0] * len(each))) for number, each in enumerate(sets)], ["id", "v"]
    )
    extra = {"bucketLength": 0.7} if name != "MinHashLSH" else {}
    model = getattr(feature, name)(inputCol="v", outputCol="hashes", numHashTables=3, seed=-7, **extra).fit(rows)
    pairs = model.approxSimilarityJoin(rows, rows.where("id > 1"), 1.8 if extra else 0.81, "distance")
    nearest = model.approxNearestNeighbors(rows, Vectors.dense(1, 1, 1, 0, 0, 0), 2)
    return [
        model.transform(rows),
        pairs.columns,
        sorted(pairs.select("datasetA.id", "datasetB.id", "distance").collect()),
        nearest,
    ]
