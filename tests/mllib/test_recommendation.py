from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.mllib.fpm import FPGrowth
from pyspark.mllib.recommendation import ALS


@pytest.mark.parametrize("nonnegative", [False, True])
def test_als_fills_in_a_matrix_of_low_rank(sc, nonnegative):
    generator = np.random.default_rng(1)
    table = generator.random((30, 2)) @ generator.random((2, 20)) * 5
    is_known = generator.random(table.shape) < 0.7
    known = [(user, product, table[user, product]) for user, product in np.argwhere(is_known).tolist()]
    model = ALS.train(sc.parallelize(known, 3), 2, 12, 0.001, nonnegative=nonnegative, seed=1)
    guesses = model.predictAll(sc.parallelize([*np.argwhere(~is_known).tolist(), [99, 0]])).collect()
    assert len(guesses) == (~is_known).sum()
    assert np.mean([abs(table[user, product] - rating) for user, product, rating in guesses]) < 0.05
    assert model.recommendProducts(0, 1)[0].product == table[0].argmax()


def test_implicit_als_recommends_what_like_users_played(sc):
    plays = [(user, song, 5) for user in range(10) for song in range(10) if user % 2 == song % 2 and user != song]
    model = ALS.trainImplicit(sc.parallelize(plays), 2, alpha=1.0, seed=1)
    assert {rating.product for rating in model.recommendProducts(3, 5)} == {1, 3, 5, 7, 9}


@settings(max_examples=15)
@given(st.lists(st.sets(st.integers(0, 5)), min_size=1), st.sampled_from([0.125, 0.5]))
def test_fp_growth_finds_what_counting_every_subset_does(sc, baskets, support):
    counts = Counter(frozenset(part) for items in baskets for size in range(1, 7) for part in combinations(items, size))
    found = FPGrowth.train(sc.parallelize(map(list, baskets), 2), support).freqItemsets().collect()
    assert {frozenset(items): count for items, count in found} == {
        items: count for items, count in counts.items() if count >= support * len(baskets)
    }
