"""The methods that name a Hadoop format by its Java class. Text files and SequenceFiles are the formats there are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd import writing
from engine.core.conf import boolean
from engine.io import sequence_files
from engine.io.filesystem import Split
from engine.io.inputs import Input
from engine.io.lines import read_lines, read_lines_with_offsets
from engine.lineage.sources import FileRDD

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD

Conf = Mapping[str, str] | None
_INPUT, _OUTPUT = "mapreduce.input.fileinputformat.", "mapreduce.output.fileoutputformat."
_OLD_NAMES = {
    "mapred.input.dir": _INPUT + "inputdir",
    "mapred.output.dir": _OUTPUT + "outputdir",
    "mapred.output.compress": _OUTPUT + "compress",
    "mapred.output.compression.codec": _OUTPUT + "compress.codec",
    "mapred.output.format.class": "mapreduce.job.outputformat.class",
    "mapred.output.key.class": "mapreduce.job.output.key.class",
    "mapred.output.value.class": "mapreduce.job.output.value.class",
    "mapreduce.outputformat.class": "mapreduce.job.outputformat.class",
}


class Options:
    """Hadoop's settings. One that nothing has asked for could have changed the answer, so it is refused."""

    def __init__(self, conf: Conf) -> None:
        self._unread = {_OLD_NAMES.get(key, key): value for key, value in (conf or {}).items()}

    def take(self, key: str, default: str | None = None) -> Any:
        return self._unread.pop(key, default)

    def require(self, key: str) -> str:
        if not (value := self.take(key)):
            raise ValueError(f"conf must give {key}")
        return value

    def refuse_the_rest(self) -> None:
        if self._unread:
            raise NotImplementedError(f"These Hadoop settings are not supported: {', '.join(self._unread)}")


def refuse_converters(*converters: str | None) -> None:
    if any(converters):
        raise NotImplementedError("Converters are Java classes, and are not supported. Use map() instead.")


def _format(java_class: str, *known: str) -> str:
    package, _, name = java_class.rpartition(".")
    if name not in known or not package.startswith("org.apache.hadoop.mapred"):
        raise NotImplementedError(
            f"{java_class} is not supported, as there is no JVM. Kindling has {', '.join(known)}."
        )
    return name


def _read(sc: SparkContext, path: str | None, java_class: str, conf: Conf, at_least: int) -> RDD:
    from engine.api.rdd.rdd import RDD

    name = _format(java_class, "TextInputFormat", "KeyValueTextInputFormat", "SequenceFileInputFormat")
    options = Options(conf)
    files = Input.of(path or options.require(_INPUT + "inputdir"), sc.conf)
    files = files._replace(recursive=boolean(options.take(_INPUT + "input.dir.recursive", str(files.recursive))))
    read: Any = sequence_files.read
    if name == "TextInputFormat":
        delimiter = options.take(
            "textinputformat.record.delimiter", sc.conf.get("spark.hadoop.textinputformat.record.delimiter")
        )
        read = partial(read_lines_with_offsets, delimiter.encode() if delimiter else None)
    elif name == "KeyValueTextInputFormat":
        read = partial(
            _keys_and_values, options.take("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t")
        )
    options.refuse_the_rest()
    return RDD(sc, FileRDD(partial(files.splits, at_least), read))


def _keys_and_values(separator: str, split: Split) -> Iterator[tuple[str, str]]:
    return (line.partition(separator[0])[::2] for line in read_lines(True, None, split))


def hadoopFile(
    sc: SparkContext,
    path: str,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Conf = None,
    batchSize: int = 0,
) -> RDD:
    """Pairs, as one of Hadoop's input formats reads them. The format settles the classes."""
    refuse_converters(keyConverter, valueConverter)
    return _read(sc, path, inputFormatClass, conf, 1 if ".mapreduce." in inputFormatClass else sc.defaultMinPartitions)


def hadoopRDD(
    sc: SparkContext,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Conf = None,
    batchSize: int = 0,
) -> RDD:
    """As `hadoopFile`, with the path in `conf`."""
    return hadoopFile(sc, "", inputFormatClass, keyClass, valueClass, keyConverter, valueConverter, conf)


def saveAsHadoopFile(
    rdd: RDD,
    path: str,
    outputFormatClass: str,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Conf = None,
    compressionCodecClass: str | None = None,
) -> None:
    """Write pairs in one of Hadoop's output formats."""
    refuse_converters(keyConverter, valueConverter)
    options = Options(conf)
    java_class = outputFormatClass or options.require("mapreduce.job.outputformat.class")
    is_text = _format(java_class, "TextOutputFormat", "SequenceFileOutputFormat") == "TextOutputFormat"
    path = path or options.require(_OUTPUT + "outputdir")
    classes = [
        options.take(f"mapreduce.job.output.{side}.class", given)
        for side, given in (("key", keyClass), ("value", valueClass))
    ]
    configured = options.take(_OUTPUT + "compress.codec", "org.apache.hadoop.io.compress.DefaultCodec")
    codec = configured if boolean(options.take(_OUTPUT + "compress", "false")) else None
    separator = options.take("mapreduce.output.textoutputformat.separator", "\t")
    options.refuse_the_rest()
    name = "part-r-{:05}" if ".mapreduce." in java_class else "part-{:05}"
    if is_text:
        writing.save_lines(rdd.map(partial(_as_line, separator)), path, compressionCodecClass or codec, name)
    else:
        writing.save_pairs(rdd, path, compressionCodecClass or codec, name, classes)


def _as_line(separator: str, pair: tuple[Any, Any]) -> str:
    key, value = pair
    return separator.join(
        str(item).lower() if isinstance(item, bool) else str(item) for item in (key, value) if item is not None
    )


def saveAsHadoopDataset(
    rdd: RDD, conf: Conf, keyConverter: str | None = None, valueConverter: str | None = None
) -> None:
    """As `saveAsHadoopFile`, with the path and the format in `conf`."""
    saveAsHadoopFile(rdd, "", "", keyConverter=keyConverter, valueConverter=valueConverter, conf=conf)
