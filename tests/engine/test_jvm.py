"""The little of `sc._jvm` that there is."""

import re

import pytest


def test_log4j_writes_what_is_at_its_level_or_above(sc, capsys):
    log4j = sc._jvm.org.apache.log4j
    logger = log4j.LogManager.getLogger("shed")
    logger.info("unseen")
    logger.warn("damp")
    log4j.Logger.getLogger("shed").setLevel(log4j.Level.INFO)
    logger.info("dry")
    assert re.findall(r"\w+ shed: \w+", capsys.readouterr().err) == ["WARN shed: damp", "INFO shed: dry"]


def test_the_rest_says_that_there_is_no_jvm(sc):
    with pytest.raises(NotImplementedError, match=r"org.apache.hadoop.* is not supported"):
        sc._jvm.org.apache.hadoop.fs.Path("logs")
