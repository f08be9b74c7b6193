"""The bits of whole numbers, and their digits in other bases."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call


def bitwise_not(col: ColumnOrName) -> Column:
    """The whole number with every bit flipped."""
    return call("bitwise_not", col)


def bitwiseNOT(col: ColumnOrName) -> Column:
    """An older name for `bitwise_not`."""
    return call("bitwise_not", col)


def bit_count(col: ColumnOrName) -> Column:
    """How many bits are set in the number, taken as 64 bits wide."""
    return call("bit_count", col)


def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    """The number with its bits moved `numBits` places to the left. Bits that pass the end are lost."""
    return call("shiftleft", col, numBits)


def shiftright(col: ColumnOrName, numBits: int) -> Column:
    """The number with its bits moved `numBits` places to the right. It keeps its sign."""
    return call("shiftright", col, numBits)


def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    """The number with its bits moved `numBits` places to the right, and zeros moved in from the left."""
    return call("shiftrightunsigned", col, numBits)


def bin(col: ColumnOrName) -> Column:
    """The binary digits of a whole number, as a string."""
    return call("bin", col)


def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """A string of digits in one base, rewritten in another. Bases go from 2 to 36."""
    return call("conv", col, fromBase, toBase)


def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The bit at that position, which is 0 for the lowest."""
    return call("bit_get", col, pos)


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """Another name for `bit_get`: the bit at that position."""
    return call("getbit", col, pos)
