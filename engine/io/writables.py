"""Hadoop's Writables: how a SequenceFile stores numbers, text, bytes and maps."""

import struct
from collections.abc import Callable
from functools import partial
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
_BYTE, _SHORT = _NUMBERS["ByteWritable"], _NUMBERS["ShortWritable"]
_CLASS_OF_TYPE: dict[type, str] = {
    type(None): "NullWritable",
    bool: "BooleanWritable",
    float: "DoubleWritable",
    str: "Text",
    bytes: "BytesWritable",
    bytearray: "BytesWritable",
    dict: "MapWritable",
}


def class_of(value: Any) -> str:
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
    if -112 <= number <= 127:
        return _BYTE.pack(number)
    size = ((magnitude := ~number if number < 0 else number).bit_length() + 7) // 8
    return _BYTE.pack((-120 if number < 0 else -112) - size) + magnitude.to_bytes(size)


def encode(name: str, value: Any) -> bytes:
    if name in _NUMBERS:
        return _NUMBERS[name].pack(value)
    if name == "Text":
        return encode_varint(len(text := value.encode())) + text
    if name == "BytesWritable":
        return INT.pack(len(value)) + value
    return _encode_map(value) if name == "MapWritable" else b""


def _encode_map(entries: dict[Any, Any]) -> bytes:
    items = [(class_of(item), item) for entry in entries.items() for item in entry]
    others = {name: code for code, name in enumerate(sorted({name for name, _ in items} - _MAP_CODES.keys()), 1)}
    listed = [
        _BYTE.pack(code) + _SHORT.pack(len(PACKAGE + name)) + (PACKAGE + name).encode() for name, code in others.items()
    ]
    codes = _MAP_CODES | others
    body = [_BYTE.pack(codes[name]) + encode(name, item) for name, item in items]
    return b"".join([_BYTE.pack(len(others)), *listed, INT.pack(len(entries)), *body])


def read_exactly(file: IO[bytes], size: int) -> bytes:
    if size < 0 or len(data := file.read(size)) < size:
        raise EOFError("it ends in the middle of a record")
    return data


def read_number(layout: struct.Struct, file: IO[bytes]) -> Any:
    return layout.unpack(read_exactly(file, layout.size))[0]


def read_varint(file: IO[bytes]) -> int:
    if (first := read_number(_BYTE, file)) >= -112:
        return first
    magnitude = int.from_bytes(read_exactly(file, (-113 - first) % 8 + 1))
    return ~magnitude if first < -120 else magnitude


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

    entries = ((read_item(), read_item()) for _ in range(read_number(INT, file)))
    return {bytes(key) if isinstance(key, bytearray) else key: value for key, value in entries}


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
    if not (read := _READERS.get(java_class.removeprefix(PACKAGE))):
        raise InputError(f"Kindling has no JVM, so it reads only Hadoop's primitives and maps, not {java_class}.")
    return read
