import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.mllib.evaluation import BinaryClassificationMetrics, MulticlassMetrics, RegressionMetrics
from pyspark.mllib.linalg import Matrices
from pyspark.mllib.random import RandomRDDs
from pyspark.mllib.stat import Statistics
from scipy import stats
from sklearn import metrics


def test_statistics_of_columns(rdd_of, rows):
    points = rdd_of(rows)
    summary = Statistics.colStats(points)
    found = [summary.mean(), summary.variance(), summary.min(), summary.max(), summary.numNonzeros()]
    assert np.allclose(found, [rows.mean(0), rows.var(0, ddof=1), rows.min(0), rows.max(0), (rows != 0).sum(0)])
    assert np.allclose(Statistics.corr(points), np.corrcoef(rows.T))
    assert np.allclose(Statistics.corr(points, method="spearman"), stats.spearmanr(rows).statistic)


def test_hypothesis_tests_and_random_rdds(sc):
    ours = Statistics.chiSqTest(Matrices.dense(2, 2, [9, 4, 3, 8]))
    assert ours.pValue == pytest.approx(stats.chi2_contingency([[9, 3], [4, 8]], correction=False).pvalue)
    drawn = RandomRDDs.normalRDD(sc, 1001, 3, seed=1)
    ours, theirs = Statistics.kolmogorovSmirnovTest(drawn, "norm", 0, 1), stats.kstest(drawn.collect(), "norm")
    assert ours.statistic == pytest.approx(theirs.statistic) and ours.pValue > 0.01
    assert drawn.distinct().count() == 1001


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 9).map(float), st.sampled_from([0.0, 1.0]))), st.integers(1, 4))
def test_the_area_under_the_roc_curve(sc, pairs, partitions):
    pairs = [*pairs, (3.0, 0.0), (4.0, 1.0)]  # so that both classes occur
    scores, labels = zip(*pairs)
    found = BinaryClassificationMetrics(sc.parallelize(pairs, partitions)).areaUnderROC
    assert found == pytest.approx(metrics.roc_auc_score(labels, scores))


def test_measures_of_regressions_and_classes(sc, rows, targets):
    guesses = rows[:, 0]
    found = RegressionMetrics(sc.parallelize(zip(guesses, targets), 3))
    assert found.r2 == pytest.approx(metrics.r2_score(targets, guesses))
    assert found.meanAbsoluteError == pytest.approx(metrics.mean_absolute_error(targets, guesses))
    guesses, labels = np.digitize([guesses, targets], [-1, 1]).astype(float)
    found = MulticlassMetrics(sc.parallelize(zip(guesses, labels), 3))
    assert np.array_equal(found.confusionMatrix().toArray(), metrics.confusion_matrix(labels, guesses))
    assert found.weightedFMeasure() == pytest.approx(metrics.f1_score(labels, guesses, average="weighted"))
