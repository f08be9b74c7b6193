"""The methods of RDD that write files in one of Hadoop's output formats."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from engine.api.hadoop.options import OUTPUT, HadoopConf, Options, format_name, is_new_api, refuse_converters
from engine.api.part_files import PART_NAME
from engine.api.rdd import writing
from engine.core.conf import parse_boolean

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

_FORMATS = ("TextOutputFormat", "SequenceFileOutputFormat")


def saveAsHadoopFile(
    rdd: RDD,
    path: str,
    outputFormatClass: str,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: HadoopConf | None = None,
    compressionCodecClass: str | None = None,
) -> None:
    """Write pairs in one of Hadoop's output formats."""
    refuse_converters(keyConverter, valueConverter)
    options = Options(conf)
    java_class = outputFormatClass or options.require("mapreduce.job.outputformat.class")
    name = format_name(java_class, _FORMATS)
    path = path or options.require(OUTPUT + "outputdir")
    key_class = options.take("mapreduce.job.output.key.class", keyClass or "")
    value_class = options.take("mapreduce.job.output.value.class", valueClass or "")
    configured_codec = _configured_codec(options)
    separator = options.take("mapreduce.output.textoutputformat.separator", "\t")
    options.refuse_the_rest()

    codec = compressionCodecClass or configured_codec
    part_name = "part-r-{:05}" if is_new_api(java_class) else PART_NAME
    if name == "TextOutputFormat":
        writing.save_lines(rdd.map(partial(_as_line, separator)), path, codec, part_name)
    else:
        writing.save_pairs(rdd, path, codec, part_name, key_class, value_class)


def saveAsHadoopDataset(
    rdd: RDD, conf: HadoopConf | None, keyConverter: str | None = None, valueConverter: str | None = None
) -> None:
    """As `saveAsHadoopFile`, with the path and the format in `conf`."""
    saveAsHadoopFile(rdd, "", "", keyConverter=keyConverter, valueConverter=valueConverter, conf=conf)


def _configured_codec(options: Options) -> str | None:
    codec = options.take(OUTPUT + "compress.codec", "org.apache.hadoop.io.compress.DefaultCodec")
    compresses = parse_boolean(options.take(OUTPUT + "compress", "false"))
    return codec if compresses else None


def _as_line(separator: str, pair: tuple[object, object]) -> str:
    key, value = pair
    return separator.join(_as_java_text(item) for item in (key, value) if item is not None)


def _as_java_text(item: object) -> str:
    return str(item).lower() if isinstance(item, bool) else str(item)
