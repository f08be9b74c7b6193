"""The methods of SparkContext that read files."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from engine.io.filesystem import Input
from engine.io.lines import read_lines
from engine.rdd.rdd import RDD
from engine.rdd.sources import FileRDD

if TYPE_CHECKING:
    from engine.context import SparkContext


def textFile(sc: SparkContext, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
    """The lines of a file, a directory, a glob, or several of those separated by commas."""
    splits = partial(Input.of(name, sc.conf).splits, minPartitions or sc.defaultMinPartitions)
    delimiter = sc.conf.parsed("spark.hadoop.textinputformat.record.delimiter", str.encode) or None
    return RDD(sc, FileRDD(splits, partial(read_lines, use_unicode, delimiter))).setName(str(name))
