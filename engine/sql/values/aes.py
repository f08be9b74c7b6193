"""AES in Spark's layout, for many values that share a key. OpenSSL does the work.

A value is encrypted as its initialisation vector and then its ciphertext. In the modes CBC and ECB, a whole column goes
through OpenSSL in one call. GCM authenticates each value by itself, so there only the key is shared.
"""

from __future__ import annotations

import os

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from engine.sql.errors import IllegalArgumentException

_PADDINGS = {"GCM": "NONE", "CBC": "PKCS", "ECB": "PKCS"}
_IV_BYTES = {"GCM": 12, "CBC": 16, "ECB": 0}
_BLOCK = 16
# PKCS fills a value's last block with n bytes that are each n. These are the fillings, by n.
_FILLINGS = [bytes([count]) * count for count in range(_BLOCK + 1)]


class Aes:
    def __init__(self, key: bytes, mode: str, padding: str, associated: bytes) -> None:
        self._key, self._mode, self._associated = key, mode.upper(), associated
        if len(key) not in (16, 24, 32):
            raise IllegalArgumentException(
                f"[INVALID_PARAMETER_VALUE.AES_KEY_LENGTH] A key has 16, 24 or 32 bytes, not {len(key)}."
            )
        if self._mode not in _PADDINGS or padding.upper() not in ("DEFAULT", _PADDINGS[self._mode]):
            raise IllegalArgumentException(
                "[UNSUPPORTED_FEATURE.AES_MODE] "
                f"Use GCM with NONE, or CBC or ECB with PKCS, and not {mode} with {padding}."
            )
        if associated and self._mode != "GCM":
            raise IllegalArgumentException("[UNSUPPORTED_FEATURE.AES_MODE_AAD] Only GCM takes associated data.")
        self._iv_bytes = _IV_BYTES[self._mode]

    def encrypt(self, values: list[bytes], iv: bytes) -> list[bytes]:
        """With no `iv`, each value has a random one."""
        self._check_iv(iv)
        if self._mode == "GCM":
            ivs = [iv] * len(values) if iv else self._random_ivs(len(values))
            encrypt = AESGCM(self._key).encrypt
            return [own + encrypt(own, value, self._associated) for own, value in zip(ivs, values)]
        padded = [value + _FILLINGS[_BLOCK - len(value) % _BLOCK] for value in values]
        if iv:
            return [iv + self._cipher(iv).encryptor().update(value) for value in padded]
        if self._mode == "CBC":
            # CBC chains each block to the one before. So a random block, once encrypted, is the next value's vector.
            padded = [block + value for block, value in zip(self._random_ivs(len(values)), padded)]
        return _cut_as(padded, self._cipher().encryptor().update(b"".join(padded)))

    def decrypt(self, values: list[bytes]) -> list[bytes | None]:
        """None stands for a value that was not encrypted in this way."""
        if self._mode == "GCM":
            cipher = AESGCM(self._key)
            return [self._authenticated(cipher, value) for value in values]
        whole = [value if len(value) % _BLOCK == 0 else b"" for value in values]
        padded = _cut_as(whole, self._cipher().decryptor().update(b"".join(whole)))
        return [_without_filling(value[self._iv_bytes :]) for value in padded]

    def _check_iv(self, iv: bytes) -> None:
        if iv and self._mode == "ECB":
            raise IllegalArgumentException("[UNSUPPORTED_FEATURE.AES_MODE_IV] ECB takes no initialisation vector.")
        if iv and len(iv) != self._iv_bytes:
            raise IllegalArgumentException(
                "[INVALID_PARAMETER_VALUE.AES_IV_LENGTH] "
                f"{self._mode} takes a vector of {self._iv_bytes} bytes, not {len(iv)}."
            )

    def _random_ivs(self, count: int) -> list[bytes]:
        return np.frombuffer(os.urandom(count * self._iv_bytes), f"V{self._iv_bytes}").tolist()

    def _cipher(self, iv: bytes = bytes(_BLOCK)) -> Cipher:
        return Cipher(algorithms.AES(self._key), modes.CBC(iv) if self._mode == "CBC" else modes.ECB())

    def _authenticated(self, cipher: AESGCM, value: bytes) -> bytes | None:
        try:
            return cipher.decrypt(value[: self._iv_bytes], value[self._iv_bytes :], self._associated)
        except (InvalidTag, ValueError):
            return None


def _cut_as(pattern: list[bytes], whole: bytes) -> list[bytes]:
    """`whole`, in pieces that are as long as those of the pattern."""
    ends = np.cumsum(list(map(len, pattern))).tolist()
    return [whole[start:end] for start, end in zip([0, *ends], ends)]


def _without_filling(value: bytes) -> bytes | None:
    count = value[-1] if value else 0
    if 1 <= count <= _BLOCK and value.endswith(_FILLINGS[count]):
        return value[:-count]
    return None
