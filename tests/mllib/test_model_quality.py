"""The models that Spark's own random numbers keep from being compared with it, and those of the API of RDDs."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.ml import classification, clustering, feature, regression
from pyspark.ml.functions import predict_batch_udf
from pyspark.ml.linalg import Vectors
from pyspark.mllib.classification import StreamingLogisticRegressionWithSGD
from pyspark.mllib.clustering import LDA, BisectingKMeans, GaussianMixture, PowerIterationClustering, StreamingKMeans
from pyspark.mllib.feature import Word2Vec
from pyspark.mllib.fpm import PrefixSpan
from pyspark.mllib.linalg.distributed import IndexedRowMatrix
from pyspark.mllib.regression import IsotonicRegression, LabeledPoint, StreamingLinearRegressionWithSGD
from pyspark.sql import SparkSession
from pyspark.sql.types import DoubleType
from pyspark.streaming import StreamingContext
from scipy.optimize import approx_fprime
from sklearn import decomposition, isotonic

from mllib.algorithms import factorisation, perceptron
from mllib.algorithms.blocks import Block
from tests.engine.test_streaming import run_until


def frame(sc, rows, columns):
    return SparkSession(sc).createDataFrame(sc.parallelize(rows, 3), columns)


def documents(count=300):
    """Each is mostly about one of three topics, which have ten words each."""
    random = np.random.default_rng(0)
    mixes = random.dirichlet([0.2] * 3, count)
    return np.array([random.multinomial(40, np.repeat(mix, 10) / 10) for mix in mixes], float)


@pytest.mark.parametrize(
    "settings", [{"optimizer": "em", "docConcentration": [1.3]}, {"subsamplingRate": 0.5, "learningOffset": 2}]
)
def test_lda_finds_the_topics_and_its_bound_is_scikit_learn_s(sc, settings):
    counts = documents()
    rows = frame(sc, [(Vectors.dense(each),) for each in counts], ["features"])
    model = clustering.LDA(k=3, maxIter=25, seed=1, **settings).fit(rows)
    assert (
        sorted(sorted(row.termIndices) for row in model.describeTopics().collect())
        == np.arange(30).reshape(3, 10).tolist()
    )

    model._learnt["document_prior"] = np.full(3, 0.3)  # scikit-learn has one number for all the topics
    theirs = decomposition.LatentDirichletAllocation(
        3, doc_topic_prior=0.3, topic_word_prior=model._learnt["topic_prior"], max_iter=1
    ).fit(counts)
    theirs.components_ = model.topicsMatrix().toArray().T.copy()
    theirs.exp_dirichlet_component_ = np.exp(decomposition._lda._dirichlet_expectation_2d(theirs.components_))
    assert model.logLikelihood(rows) == pytest.approx(theirs.score(counts), rel=1e-4)
    assert model.transform(rows).first().topicDistribution.toArray() == pytest.approx(
        theirs.transform(counts)[0], abs=1e-3
    )


def test_word2vec_puts_words_of_one_subject_together(sc):
    random = np.random.default_rng(0)
    sentences = [[f"{subject}{n}" for n in random.integers(0, 8, 10)] for subject in random.choice(list("abcd"), 1500)]
    rows = frame(sc, [(each,) for each in sentences], ["words"])
    model = feature.Word2Vec(inputCol="words", outputCol="mean", vectorSize=16, numPartitions=2, maxIter=2).fit(rows)
    for subject in "abcd":
        assert {word[0] for word, _ in model.findSynonymsArray(f"{subject}0", 7)} == {subject}
    vectors = dict(model.getVectors().collect())
    (mean,) = model.transform(frame(sc, [(["a0", "b1", "unknown"],)], ["words"])).select("mean").first()
    assert mean.toArray() == pytest.approx((vectors["a0"] + vectors["b1"]).toArray() / 3, abs=1e-6)


def test_the_gradients_of_a_network_and_of_a_factorisation_machine():
    random = np.random.default_rng(0)
    block = Block(random.normal(size=(3, 9)), random.integers(0, 2, 9).astype(float))
    weights = random.normal(size=perceptron.weight_count([3, 4, 2, 2]))
    slopes = approx_fprime(weights, lambda each: perceptron.log_loss([3, 4, 2, 2], each, block)[0])
    assert perceptron.log_loss([3, 4, 2, 2], weights, block)[1] == pytest.approx(slopes, abs=1e-5)

    vector = random.normal(size=10)
    machine, x = factorisation.Machine.of(vector, 3), block.features[:, 0]
    pairs = sum(machine.factors[i] @ machine.factors[j] * x[i] * x[j] for i, j in combinations(range(3), 2))
    assert machine.scores(block.features)[0] == pytest.approx(vector[-1] + machine.linear @ x + pairs)
    for is_classifier in (False, True):
        training = factorisation.Training(is_classifier, 2, True, True, 0, 1, 0, 0, 0, 0, True, 0)

        def loss_and_gradient(each, training=training):
            return factorisation._gradient(training, each, 3, 1, 0, [block])[0]

        slopes = approx_fprime(vector, lambda each: loss_and_gradient(each)[0])
        assert loss_and_gradient(vector)[1] == pytest.approx(slopes, abs=1e-4)


def test_a_network_and_a_factorisation_machine_learn_what_no_line_can(sc):
    points = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    rows = frame(
        sc, [(Vectors.dense(x), float(x[0] * x[1] > 0), float(x[0] * x[1])) for x in points], ["features", "label", "y"]
    ).cache()
    assert (
        classification.MultilayerPerceptronClassifier(layers=[2, 6, 2], maxIter=60).fit(rows).summary().accuracy > 0.95
    )
    assert classification.FMClassifier(stepSize=0.3, maxIter=30).fit(rows).summary().accuracy > 0.95
    machine = regression.FMRegressor(labelCol="y", stepSize=0.1, maxIter=60).fit(rows)
    assert machine.predict(Vectors.dense(0.5, -0.8)) == pytest.approx(-0.4, abs=0.05)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(0, 9), st.integers(1, 3)), min_size=1), st.booleans())
def test_isotonic_regression_against_scikit_learn(sc, points, is_rising):
    labels, features, weights = np.array(points, float).T
    theirs = isotonic.IsotonicRegression(increasing=is_rising, out_of_bounds="clip").fit(features, labels, weights)
    tried = np.arange(-1, 11, 0.5)
    assert IsotonicRegression.train(sc.parallelize(points, 3), is_rising).predict(tried) == pytest.approx(
        theirs.predict(tried)
    )


@settings(max_examples=4)
@given(st.lists(st.integers(1, 5), min_size=6, max_size=6))
def test_block_matrices_against_numpy(sc, sizes):
    def in_blocks(array, *block):
        return IndexedRowMatrix(sc.parallelize(enumerate(array), 2)).toBlockMatrix(*block)

    random = np.random.default_rng(sizes)
    left, right = random.integers(-2, 3, sizes[:2]), random.integers(-2, 3, sizes[1:3])
    product = in_blocks(left, *sizes[3:5]).multiply(in_blocks(right, *sizes[4:])).cache()
    product.validate()
    assert (
        product.add(product).subtract(product).transpose().toLocalMatrix().toArray().tolist()
        == (left @ right).T.tolist()
    )
    assert {row.index: list(row.vector) for row in product.toIndexedRowMatrix().rows.collect()} == dict(
        enumerate((left @ right).tolist())
    )
    assert sum(entry.value for entry in product.toCoordinateMatrix().entries.collect()) == (left @ right).sum()


def test_the_models_of_rdds_load_as_they_were_saved(sc, tmp_path):
    points = sc.parallelize([[0.0], [1.0], [10.0], [11.0], [12.0]], 2)
    edges = sc.parallelize([(0, 1, 1.0), (2, 3, 1.0), (3, 4, 1.0), (2, 4, 1.0), (1, 2, 0.01)], 2)
    trained = [
        (GaussianMixture.train(points, 2, seed=1), lambda model: round(max(model.predictSoft([11])), 3), 1.0),
        (BisectingKMeans.train(points, 2), lambda model: round(model.computeCost(points), 6), 2.5),
        (IsotonicRegression.train(points.map(lambda x: (x[0], x[0], 1))), lambda model: model.predict(5), 5.0),
        (
            PowerIterationClustering.train(edges, 2, 10),
            lambda model: sorted(model.assignments().values().countByValue().values()),
            [2, 3],
        ),
        (LDA.train(sc.parallelize(enumerate(documents(20))), 2, 2), lambda model: model.topicsMatrix().shape, (30, 2)),
        (PrefixSpan.train(sc.parallelize([[["a"], ["b"]]])), lambda model: model.freqSequences().count(), 3),
        (
            Word2Vec().setMinCount(1).fit(sc.parallelize([["a", "b"]])),
            lambda model: model.findSynonyms("a", 1)[0][0],
            "b",
        ),
    ]
    for number, (model, ask, expected) in enumerate(trained):
        model.save(sc, tmp_path / str(number))
        assert ask(model) == ask(type(model).load(sc, tmp_path / str(number))) == expected


def test_models_learn_from_a_stream(sc):
    ssc, predicted = StreamingContext(sc, 0.05), []
    batches = ssc.queueStream([[-2.0, -1.0, 1.0, 2.0], [], [-1.0, 1.0]])
    learners = {
        StreamingLinearRegressionWithSGD(0.5, 10).setInitialWeights([0]): lambda x: LabeledPoint(3 * x, [x]),
        StreamingLogisticRegressionWithSGD(1, 3).setInitialWeights([0]): lambda x: LabeledPoint(x < 0, [x]),
        StreamingKMeans(decayFactor=0).setInitialCenters([[5], [-5]], [1, 1]): lambda x: [x],
    }
    for learner, as_record in learners.items():
        learner.trainOn(batches.map(as_record))
        learner.predictOnValues(batches.map(lambda x: (x, [x]))).foreachRDD(
            lambda rdd: predicted.append(rdd.values().collect())
        )
    run_until(ssc, lambda: len(predicted) >= 9)
    assert predicted[6:9] == [pytest.approx([-3, 3], abs=0.05), [1, 0], [1, 0]]


def test_a_model_of_another_library_gets_arrays_in_batches(sc):
    rows = frame(sc, [(float(number), [1.0, 2.0, 3.0, 4.0]) for number in range(7)], ["x", "image"])

    def load():
        return lambda x, images: x * 10 + images[:, 1, 0] + (len(x) > 2)

    predict = predict_batch_udf(load, return_type=DoubleType(), batch_size=2, input_tensor_shapes={1: [2, 2]})
    assert [row[0] for row in rows.select(predict("x", "image")).collect()] == [10.0 * n + 3 for n in range(7)]
