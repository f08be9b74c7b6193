"""A session's time zone is the one that the C library takes from TZ."""

import time
from zoneinfo import TZPATH

import pytest

from engine.sql.errors import IllegalArgumentException


@pytest.fixture
def set_tz(spark):
    spark.conf.unset("spark.sql.session.timeZone")
    with pytest.MonkeyPatch.context() as patch:

        def set_variable(value):
            patch.setenv("TZ", value)
            time.tzset()

        yield set_variable
    time.tzset()
    spark.conf.set("spark.sql.session.timeZone", "UTC")


OFFSETS = ["JST-9", "UTC+3", "GMT-2", "IST-5:30", "NPT-05:45:00", "<-03>3", "<+0330>-3:30", "UTC0", ""]
NAMES = ["Asia/Tokyo", ":Europe/Paris", "Japan", "EST5EDT", f"{TZPATH[0]}/Australia/Sydney"]


@pytest.mark.parametrize("value", [*OFFSETS, *NAMES])
def test_clocks_agree_with_the_c_library(spark, set_tz, value):
    set_tz(value)
    winter, summer = 1_705_000_000, 1_720_000_000
    clocks = spark.sql(f"SELECT string(timestamp_seconds({winter})), from_unixtime({summer})").first()
    assert list(clocks) == [time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment)) for moment in (winter, summer)]


@pytest.mark.parametrize("value", ["CET-1CEST,M3.5.0,M10.5.0/3", "AAA3BBB", "LMT-0:09:21", "Mars/Olympus", "/no/file"])
def test_a_zone_that_cannot_be_followed_is_refused_until_the_session_names_one(spark, set_tz, value):
    set_tz(value)
    with pytest.raises(IllegalArgumentException, match=r"INVALID_TIMEZONE.*TZ="):
        spark.sql("SELECT from_unixtime(0)").first()
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    assert spark.sql("SELECT from_unixtime(0)").first()[0] == "1970-01-01 09:00:00"
