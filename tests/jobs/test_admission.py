from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.scheduling.admission import Waiting, choose, room_to_start


def test_one_person_s_fifty_do_not_hold_up_another_s_first():
    waiting = [*(Waiting(number, 1) for number in range(50)), Waiting(50, 2)]
    assert choose(waiting, {1: 1}, places=2, per_user=4) == [50]


@given(st.lists(st.integers(0, 5)), st.integers(1, 8), st.integers(1, 4))
def test_no_limit_is_passed_and_nobody_gets_a_second_before_all_have_a_first(owners, places, per_user):
    chosen = Counter(owners[number] for number in choose(map(Waiting, range(99), owners), {}, places, per_user))
    assert chosen.total() <= places and max(chosen.values(), default=0) <= per_user
    assert len(chosen) == min(places, len(set(owners)))


@pytest.mark.parametrize(
    ("ages", "people_waiting", "slots", "room"),
    [
        ([], 300, 2, 4),
        ([], 300, 8, 16),
        ([1, 1, 2, 2], 1, 2, 0),
        ([1, 4, 4, 4], 1, 2, 3),
        ([1, 4, 9, 11], 20, 2, 1),
        ([29] * 9, 300, 2, 0),
        ([31] * 9, 300, 2, 4),
    ],
)
def test_few_drivers_start_at_a_time_but_long_jobs_stop_counting(ages, people_waiting, slots, room):
    assert room_to_start([timedelta(seconds=age) for age in ages], people_waiting, slots) == room
