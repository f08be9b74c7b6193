"""Hadoop's Writables: how a SequenceFile stores numbers, text, bytes and maps."""

import struct
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import IO, Any

from engine.core.errors import InputError

PACKAGE = "org.apache.hadoop.io."
INT = struct.Struct(">i")
_NUMBERS = {
    "BooleanWritable": struct.Struct(">?"),
    "ByteWritable": struct.Struct(">b"),
    "ShortWritable": struct.Struct(">h"),
    "IntWritable": INT,
    "LongWritable": struct.Struct(">q"),
    "FloatWritable": struct.Struct(">f"),
    "DoubleWritable": struct.Struct(">d"),
}
# A map names these classes by a number that Hadoop fixes. It lists any others that it uses, and numbers them from 1.
_MAP_CODES = {
    "BooleanWritable": -126,
    "BytesWritable": -125,
    "FloatWritable": -124,
    "IntWritable": -123,
    "LongWritable": -122,
    "MapWritable": -121,
    "NullWritable": -119,
    "Text": -116,
    "VIntWritable": -114,
    "VLongWritable": -113,
}
_BYTE = _NUMBERS["ByteWritable"]
_SHORT = _NUMBERS["ShortWritable"]
# The first byte of a long varint is one of these, less the number of bytes that follow.
_POSITIVE_BASE = -112
_NEGATIVE_BASE = -120
_CLASS_OF_TYPE: dict[type, str] = {
    type(None): "NullWritable",
    bool: "BooleanWritable",
    float: "DoubleWritable",
    str: "Text",
    bytes: "BytesWritable",
    bytearray: "BytesWritable",
    dict: "MapWritable",
}


def class_of(value: object) -> str:
    """The name of the Writable that holds such a value."""
    for kind, name in _CLASS_OF_TYPE.items():
        if isinstance(value, kind):
            return name
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return "IntWritable" if -(2**31) <= value < 2**31 else "LongWritable"
    raise InputError(
        f"A SequenceFile holds None, booleans, 64-bit numbers, text, bytes and dictionaries of those, "
        f"but not {value!r:.80}. saveAsPickleFile takes anything."
    )


def encode_varint(number: int) -> bytes:
    """A small number is one byte. For any other, the first byte gives the sign and how many bytes follow."""
    if _POSITIVE_BASE <= number <= 127:
        return _BYTE.pack(number)
    base = _NEGATIVE_BASE if number < 0 else _POSITIVE_BASE
    magnitude = ~number if number < 0 else number
    size = (magnitude.bit_length() + 7) // 8
    return _BYTE.pack(base - size) + magnitude.to_bytes(size)


def encode(name: str, value: Any) -> bytes:
    """The bytes of `value` as the Writable called `name`."""
    if name in _NUMBERS:
        return _NUMBERS[name].pack(value)
    if name == "Text":
        text = value.encode()
        return encode_varint(len(text)) + text
    if name == "BytesWritable":
        return INT.pack(len(value)) + value
    if name == "MapWritable":
        return _encode_map(value)
    return b""  # NullWritable


def _encode_map(entries: dict[Any, Any]) -> bytes:
    """A list of the classes that have no fixed code, and then each key and value, after the code of its class."""
    items = [(class_of(item), item) for item in chain.from_iterable(entries.items())]
    other_classes = sorted({name for name, _ in items if name not in _MAP_CODES})
    codes = dict(_MAP_CODES)
    parts = [_BYTE.pack(len(other_classes))]
    for code, name in enumerate(other_classes, start=1):
        codes[name] = code
        java_class = (PACKAGE + name).encode()
        parts.append(_BYTE.pack(code) + _SHORT.pack(len(java_class)) + java_class)
    parts.append(INT.pack(len(entries)))
    for name, item in items:
        parts.append(_BYTE.pack(codes[name]) + encode(name, item))
    return b"".join(parts)


def read_exactly(file: IO[bytes], size: int) -> bytes:
    if size >= 0:
        data = file.read(size)
        if len(data) == size:
            return data
    raise EOFError("it ends in the middle of a record")


def read_number(layout: struct.Struct, file: IO[bytes]) -> Any:
    return layout.unpack(read_exactly(file, layout.size))[0]


def read_varint(file: IO[bytes]) -> int:
    first = read_number(_BYTE, file)
    if first >= _POSITIVE_BASE:
        return first
    if first >= _NEGATIVE_BASE:
        return int.from_bytes(read_exactly(file, _POSITIVE_BASE - first))
    return ~int.from_bytes(read_exactly(file, _NEGATIVE_BASE - first))


def read_text(file: IO[bytes]) -> str:
    return read_exactly(file, read_varint(file)).decode(errors="replace")


def _read_map(file: IO[bytes]) -> dict[Any, Any]:
    names = {code: name for name, code in _MAP_CODES.items()}
    for _ in range(read_number(_BYTE, file)):
        code = read_number(_BYTE, file)
        names[code] = read_exactly(file, read_number(_SHORT, file)).decode(errors="replace")

    def read_item() -> Any:
        code = read_number(_BYTE, file)
        return reader(names.get(code, f"the Writable that Hadoop numbers {code}"))(file)

    entries = {}
    for _ in range(read_number(INT, file)):
        key = read_item()
        if isinstance(key, bytearray):  # which cannot be a dictionary's key
            key = bytes(key)
        entries[key] = read_item()
    return entries


_READERS: dict[str, Callable[[IO[bytes]], Any]] = {
    **{name: partial(read_number, layout) for name, layout in _NUMBERS.items()},
    "BytesWritable": lambda file: bytearray(read_exactly(file, read_number(INT, file))),
    "MapWritable": _read_map,
    "NullWritable": lambda file: None,
    "Text": read_text,
    "VIntWritable": read_varint,
    "VLongWritable": read_varint,
}


def reader(java_class: str) -> Callable[[IO[bytes]], Any]:
    """The function that reads one Writable of this class from a file."""
    read = _READERS.get(java_class.removeprefix(PACKAGE))
    if not read:
        raise InputError(f"Kindling has no JVM, so it reads only Hadoop's primitives and maps, not {java_class}.")
    return read
