"""The methods of SparkContext that read files in one of Hadoop's input formats."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.hadoop.options import INPUT, HadoopConf, Options, format_name, is_new_api, refuse_converters
from engine.api.rdd.rdd import RDD
from engine.core.conf import parse_boolean
from engine.io import sequence_files
from engine.io.filesystem import Split
from engine.io.inputs import Input
from engine.io.lines import read_lines, read_lines_with_offsets
from engine.lineage.sources import FileRDD

if TYPE_CHECKING:
    from engine.api.context import SparkContext

_FORMATS = ("TextInputFormat", "KeyValueTextInputFormat", "SequenceFileInputFormat")


def hadoopFile(
    sc: SparkContext,
    path: str,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: HadoopConf | None = None,
    batchSize: int = 0,
) -> RDD:
    """Pairs, as one of Hadoop's input formats reads them. The format decides the classes of the keys and values."""
    refuse_converters(keyConverter, valueConverter)
    name = format_name(inputFormatClass, _FORMATS)
    options = Options(conf)
    files = Input.of(path or options.require(INPUT + "inputdir"), sc.conf)
    recursive = parse_boolean(options.take(INPUT + "input.dir.recursive", str(files.recursive)))
    files = files._replace(recursive=recursive)
    read_split = _reader(sc, name, options)
    options.refuse_the_rest()
    min_partitions = 1 if is_new_api(inputFormatClass) else sc.defaultMinPartitions
    return RDD(sc, FileRDD(partial(files.splits, min_partitions), read_split))


def hadoopRDD(
    sc: SparkContext,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: HadoopConf | None = None,
    batchSize: int = 0,
) -> RDD:
    """As `hadoopFile`, with the path in `conf`."""
    return hadoopFile(sc, "", inputFormatClass, keyClass, valueClass, keyConverter, valueConverter, conf)


def _reader(sc: SparkContext, name: str, options: Options) -> Callable[[Split], Iterator[tuple[Any, Any]]]:
    if name == "TextInputFormat":
        usual_delimiter = sc.conf.get("spark.hadoop.textinputformat.record.delimiter") or ""
        delimiter = options.take("textinputformat.record.delimiter", usual_delimiter)
        return partial(read_lines_with_offsets, delimiter.encode() if delimiter else None)
    if name == "KeyValueTextInputFormat":
        separator = options.take("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t")
        return partial(_keys_and_values, separator)
    return sequence_files.read


def _keys_and_values(separator: str, split: Split) -> Iterator[tuple[str, str]]:
    for line in read_lines(as_text=True, delimiter=None, split=split):
        key, _, value = line.partition(separator[0])  # Hadoop uses only its first character
        yield key, value
