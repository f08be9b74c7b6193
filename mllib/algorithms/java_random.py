"""The random numbers of `java.util.Random`, as it specifies them, so that a seed means what it does to Spark."""

import math

_MULTIPLIER, _INCREMENT, _MODULUS = 0x5DEECE66D, 11, 2**48


class JavaRandom:
    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) % _MODULUS

    def _bits(self, count: int) -> int:
        self._state = (self._state * _MULTIPLIER + _INCREMENT) % _MODULUS
        return self._state >> (48 - count)

    def below(self, bound: int) -> int:
        """For a bound that is no power of 2. A draw from the last, incomplete run of the bound is thrown away."""
        while True:
            bits = self._bits(31)
            if bits - bits % bound + bound <= 2**31:
                return bits % bound

    def gaussians(self, count: int) -> list[float]:
        """By Marsaglia's polar method, which gives two at a time."""
        drawn: list[float] = []
        while len(drawn) < count:
            x, y = (((self._bits(26) << 27) + self._bits(27)) / 2**52 - 1 for _ in range(2))
            square = x * x + y * y
            if 0 < square < 1:
                factor = math.sqrt(-2 * math.log(square) / square)
                drawn += [x * factor, y * factor]
        return drawn[:count]
