import gzip
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError

TEXT = "The café’s door.\n\n# the DOOR, 2 doors\n"


@settings(max_examples=10)
@given(st.lists(st.lists(st.text("abé", min_size=1, max_size=2), min_size=1), min_size=1))
def test_it_counts_as_python_does(built_in, lines):
    result = built_in("wordcount", "\n".join(map(" ".join, lines)))
    assert dict(result.rows) == Counter(word for line in lines for word in line)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_way_of_saving_gives_the_same_words(built_in, encoding):
    result = built_in("wordcount", gzip.compress(TEXT.replace("\n", "\r\n").encode(encoding)), "text.gz")
    assert result.rows == [("door", 2), ("the", 2), ("2", 1), ("café's", 1), ("doors", 1)]


def test_marks_belong_to_their_words(built_in):
    assert built_in("wordcount", "हिन्दी cafe\u0301 café").rows == [("café", 2), ("हिन्दी", 1)]


def test_case_can_be_kept_and_short_words_left_out(built_in):
    assert built_in("wordcount", "A fire, a Fire", letter_case="keep", shortest=2).rows == [("Fire", 1), ("fire", 1)]
    with pytest.raises(InputError, match="no words of 9 letters"):
        built_in("wordcount", TEXT, shortest=9)


def test_the_shuffle_brings_each_word_s_partial_counts_to_one_reducer(built_in):
    *_, combined, shuffled, _, _ = built_in("wordcount", "a b a\n" * 30).frames
    assert len(combined["partitions"]) == 3
    sent, arrived = ([pair for part in frame["partitions"] for pair in part] for frame in (combined, shuffled))
    assert sorted(map(str, sent)) == sorted(map(str, arrived))
    assert all(pair["reducer"] == index for index, part in enumerate(shuffled["partitions"]) for pair in part)
