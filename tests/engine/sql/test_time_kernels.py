"""The kernels that read, write and shift a whole column of times, against the plain functions for one value."""

from datetime import UTC, datetime, timedelta, timezone
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from engine.sql.values import time_formatting, time_parsing, time_patterns, times, zones
from engine.sql.values.conversion import instant
from engine.sql.values.text import in_zone

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
TIMESTAMP = pa.timestamp("us")
# Lord Howe moves by half an hour, Apia skipped a day, Boa Vista had one week of summer time, Dublin's is negative.
REGIONS = ["Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "America/Boa_Vista"]
REGIONS += ["Europe/Dublin"]
ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-3, minutes=-30)), *map(ZoneInfo, REGIONS[:2])])
MOMENTS = st.datetimes(datetime(1960, 1, 1), datetime(2050, 1, 1)) | st.datetimes(
    datetime(2, 1, 1), datetime(9998, 1, 1)
)
READABLE = [
    "yyyy-MM-dd HH:mm:ss",
    "M/d/yyyy hh:mm a",
    "dd/MMM/yyyy:HH:mm:ss Z",
    "d MMMM yy, K:m:s a",
    "yyyyMMddkkmm",
    "Mdyyyy",
    "yyyy-DDD",
    "y D H a",
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "yyyy-MM-dd[ HH:mm[:ss[.SSSSSSSSS]]][X]",
    "yyyy年M月d日 z",
    "h:mm",
    "a",
    "'at'",
]
WRITABLE = [*READABLE, "EEEE E G QQQQ qq F LLL", "yyyyy yyy S SSSSSS", "VV O x xxx ZZZZZ", "''", ""]
CAST_FORMS = ["yyyy-MM-dd", "yyyy-M-d H:m", "yyyy-MM", "yyyy", " yyyy-MM-dd HH:mm:ss ", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"]
CAST_FORMS += ["yyyy-MM-dd HH:mm:ss.SSSSSSSSS Z", "yyyy-MM-dd HH:mm:ssx", "yyyy-MM-dd HH:mm:ss z", "yyyy-MM-dd HH"]


def near_misses(text, random):
    """The text, and copies with one character changed, added or taken out."""
    found = [text, text.lower(), text[:-1], None, ""]
    for _ in range(25):
        at = random.randrange(len(text) + 1)
        added = random.choice(["", *"0011223456789 -+:./TZAPMé\n"])
        found.append(text[:at] + added + text[at + random.randrange(2) :])
    return found


def texts_like(patterns, moments, random):
    writers = [UTC, ZoneInfo("Asia/Kolkata"), ZoneInfo("America/New_York")]
    written = [time_patterns.format_by_pattern(random.choice(writers), it, random.choice(patterns)) for it in moments]
    texts = [text for original in written for text in near_misses(original, random)]
    random.shuffle(texts)
    return texts


def column(values, kind):
    """A slice, so that its buffers do not start at its first row."""
    return pa.array([None, *values[:2], *values], kind)[1 + len(values[:2]) :]


def assert_same(found, texts, parse_one):
    for text, value in zip(texts, found, strict=True):
        try:
            value = value.as_py()
        except OverflowError:  # the year 0, which Spark has and Python has not
            value = None
        assert value == (None if text is None else parse_one(text)), repr(text)


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize("pattern", READABLE)
@settings(quick, max_examples=4)
@given(zone=ZONES, moments=st.lists(MOMENTS, min_size=4, max_size=6), random=st.randoms(use_true_random=True))
def test_reading_by_a_pattern(pattern, lenient, zone, moments, random):
    texts = texts_like([pattern], moments, random)
    found = time_parsing.parse_by_pattern(zone, lenient, column(texts, pa.string()), pattern)
    assert_same(found, texts, lambda text: time_patterns.parse_by_pattern(zone, lenient, text, pattern))


@quick
@given(zone=ZONES, moments=st.lists(MOMENTS, max_size=8), random=st.randoms(use_true_random=True))
def test_reading_as_a_cast_does(zone, moments, random):
    texts = texts_like(CAST_FORMS, moments, random)
    array = column(texts, pa.string())
    assert_same(time_parsing.parse_timestamps(zone, array), texts, lambda text: times.parse_timestamp(zone, text))
    assert_same(time_parsing.parse_dates(array), texts, times.parse_date)


@settings(quick, max_examples=30)
@given(zone=ZONES, moment=MOMENTS, random=st.randoms(use_true_random=True))
def test_reading_a_column_that_arrow_may_take_whole(zone, moment, random):
    iso = moment.isoformat(random.choice(" T"), random.choice(["hours", "minutes", "seconds", "microseconds"]))
    for text in [*near_misses(iso, random), iso[:10], f"{iso[:10]} 24:00:00", f"{iso[:10]} 23:59:60", f"{iso}Z"]:
        found = time_parsing.parse_timestamps(zone, pa.array([text], pa.string()))
        assert_same(found, [text], lambda text: times.parse_timestamp(zone, text))


@pytest.mark.parametrize(
    ("pattern", "lenient", "text"),
    [
        ("M/d/yyyy hh:mm a", False, "3/14/2023 12:05 am"),
        ("dd/MMM/yyyy:HH:mm:ss Z", False, "13/Mar/2023:20:05:00 -0400"),
        ("d MMMM yy[ HH:mm[:ss]]", False, "14 March 23 00:05"),
        ("EEE MMM dd HH:mm:ss Z yyyy", True, "Tue Mar 14 00:05:00 +0000 2023"),
    ],
)
def test_python_sees_neither_usual_texts_nor_hopeless_ones(pattern, lenient, text):
    with patch.object(time_patterns, "parse_by_pattern", side_effect=AssertionError):
        found = time_parsing.parse_by_pattern(UTC, lenient, pa.array([text, "n/a", None]), pattern)
    assert found.to_pylist() == [datetime(2023, 3, 14, 0, 5), None, None]


def test_python_sees_no_usual_text_of_a_cast():
    texts = ["2023-03-14T00:05:00Z", "2023-3-14 0:05", "2023-03-14 05:35:00.000+05:30", "2023-03-14 00:05:00 UTC"]
    with patch.object(times, "parse_timestamp", side_effect=AssertionError):
        found = time_parsing.parse_timestamps(UTC, pa.chunked_array([texts, ["14/03/2023"]]))
    assert found.to_pylist() == [datetime(2023, 3, 14, 0, 5)] * 4 + [None]


@pytest.mark.parametrize("pattern", WRITABLE)
@settings(quick, max_examples=4)
@given(zone=ZONES, moments=st.lists(st.none() | MOMENTS, max_size=20))
def test_writing_by_a_pattern(pattern, zone, moments):
    found = time_formatting.format_by_pattern(zone, column(moments, TIMESTAMP), pattern)
    assert found.to_pylist() == [it and time_patterns.format_by_pattern(zone, it, pattern) for it in moments]


def assert_shifts_agree(moments, name):
    zone, array = ZoneInfo(name), column(moments, TIMESTAMP)
    clock_times = [it and in_zone(it, zone).replace(tzinfo=None) for it in moments]
    assert zones.shifted(True, zone, array).to_pylist() == clock_times
    instants = [it and instant(it.replace(tzinfo=zone)) for it in moments]
    assert zones.shifted(False, zone, array).to_pylist() == instants


@quick
@given(name=st.sampled_from(REGIONS), moments=st.lists(st.none() | MOMENTS, max_size=20))
def test_shifting_in_any_year(name, moments):
    assert_shifts_agree(moments, name)


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("Europe/Paris", "2023-03-26"),
        ("Europe/Paris", "1911-03-10"),
        ("America/New_York", "2020-11-01"),
        ("America/New_York", "9020-11-05"),
        ("Australia/Lord_Howe", "2023-04-02"),
        ("Pacific/Apia", "2011-12-30"),
        ("America/Boa_Vista", "2000-10-15"),
        ("Europe/Dublin", "2023-10-29"),
    ],
)
def test_shifting_while_the_clocks_change(name, day):
    quarters = [datetime.fromisoformat(day) + timedelta(minutes=15 * step) for step in range(-100, 200)]
    assert len({in_zone(moment, ZoneInfo(name)).utcoffset() for moment in quarters}) == 2
    assert_shifts_agree(quarters + [moment - timedelta(microseconds=1) for moment in quarters], name)


@quick
@given(rows=st.lists(st.tuples(st.none() | MOMENTS, st.none() | st.sampled_from(REGIONS)), max_size=20))
def test_shifting_by_each_row_s_own_zone(rows):
    moments, names = column([row[0] for row in rows], TIMESTAMP), column([row[1] for row in rows], pa.string())
    expected = [moment and name and in_zone(moment, ZoneInfo(name)).replace(tzinfo=None) for moment, name in rows]
    assert zones.shifted_by_name(True, moments, names).to_pylist() == expected
