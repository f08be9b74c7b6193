"""AES and HMAC. OpenSSL does the work, once for each row, since each may have its own key."""

from __future__ import annotations

import hmac
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from engine.sql.builtins.registry import builtin, in_python
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr, PythonColumn
from engine.sql.types import BINARY, STRING

_DIGESTS = ("sha1", "sha224", "sha256", "sha384", "sha512", "md5")
_PADDINGS = {"GCM": "NONE", "CBC": "PKCS", "ECB": "PKCS"}
_IV_BYTES = {"GCM": 12, "CBC": 16, "ECB": 0}  # the initialisation vector, which is written before the ciphertext
_BLOCK_BITS = 128


@in_python("hmac", [BINARY, BINARY, STRING], BINARY, defaults=["SHA-256"])
def keyed_digest(key: bytes, message: bytes, algorithm: str) -> bytes:
    name = algorithm.lower().replace("-", "")
    if name not in _DIGESTS:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE.HMAC_ALGORITHM] Use one of {', '.join(_DIGESTS)}.")
    if not key:
        raise IllegalArgumentException("[INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR] The key is empty.")
    return hmac.digest(key, message, name)


def _checked_mode(key: bytes, mode: str, padding: str, associated: bytes) -> str:
    name = mode.upper()
    if len(key) not in (16, 24, 32):
        raise IllegalArgumentException(
            f"[INVALID_PARAMETER_VALUE.AES_KEY_LENGTH] A key has 16, 24 or 32 bytes, not {len(key)}."
        )
    if name not in _PADDINGS or padding.upper() not in ("DEFAULT", _PADDINGS[name]):
        raise IllegalArgumentException(
            f"[UNSUPPORTED_FEATURE.AES_MODE] Use GCM with NONE, or CBC or ECB with PKCS, and not {mode} with {padding}."
        )
    if associated and name != "GCM":
        raise IllegalArgumentException("[UNSUPPORTED_FEATURE.AES_MODE_AAD] Only GCM takes associated data.")
    return name


def _block_cipher(key: bytes, mode: str, iv: bytes) -> tuple[Any, Any]:
    """The cipher, and its padding."""
    from cryptography.hazmat.primitives import ciphers, padding  # slow to import

    chaining = ciphers.modes.CBC(iv) if mode == "CBC" else ciphers.modes.ECB()
    return ciphers.Cipher(ciphers.algorithms.AES(key), chaining), padding.PKCS7(_BLOCK_BITS)


def _through(step: Any, data: bytes) -> bytes:
    return step.update(data) + step.finalize()


def _encrypted(plain: bytes, key: bytes, mode: str, padding: str, iv: bytes, associated: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # slow to import

    mode = _checked_mode(key, mode, padding, associated)
    if iv and mode == "ECB":
        raise IllegalArgumentException("[UNSUPPORTED_FEATURE.AES_MODE_IV] ECB takes no initialisation vector.")
    iv = iv or os.urandom(_IV_BYTES[mode])
    if len(iv) != _IV_BYTES[mode]:
        raise IllegalArgumentException(
            f"[INVALID_PARAMETER_VALUE.AES_IV_LENGTH] {mode} takes a vector of {_IV_BYTES[mode]} bytes, not {len(iv)}."
        )
    if mode == "GCM":
        return iv + AESGCM(key).encrypt(iv, plain, associated)
    cipher, pkcs = _block_cipher(key, mode, iv)
    return iv + _through(cipher.encryptor(), _through(pkcs.padder(), plain))


def _encrypting(partition: int) -> Callable[..., pa.Array]:
    def encrypt(row_count: int, *columns: pa.ChunkedArray) -> pa.Array:
        rows = zip(*[column.to_pylist() for column in columns])
        return pa.array([None if None in row else _encrypted(*row) for row in rows], pa.binary())

    return encrypt


@builtin("aes_encrypt", BINARY, BINARY, STRING, STRING, BINARY, defaults=["GCM", "DEFAULT", "", ""])
def aes_encrypt(plain: Expr, key: Expr, mode: Expr, padding: Expr, iv: Expr, associated: Expr) -> Expr:
    """It is a step of its own, so that each row draws one initialisation vector however often the result is used."""
    return PythonColumn(_encrypting, BINARY, True, [plain, key, mode, padding, iv, associated])


def _decrypted(data: bytes, key: bytes, mode: str, padding: str, associated: bytes) -> bytes:
    from cryptography.exceptions import InvalidTag  # slow to import
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    mode = _checked_mode(key, mode, padding, associated)
    iv, ciphertext = data[: _IV_BYTES[mode]], data[_IV_BYTES[mode] :]
    try:
        if mode == "GCM":
            return AESGCM(key).decrypt(iv, ciphertext, associated)
        cipher, pkcs = _block_cipher(key, mode, iv)
        return _through(pkcs.unpadder(), _through(cipher.decryptor(), ciphertext))
    except (InvalidTag, ValueError):
        raise IllegalArgumentException(
            "[INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR] A value was not encrypted with this key and mode."
        ) from None


def _decrypted_or_null(*arguments: Any) -> bytes | None:
    try:
        return _decrypted(*arguments)
    except IllegalArgumentException:
        return None


def _aes_decrypt(data: Expr, key: Expr, mode: Expr, padding: Expr, associated: Expr, *, is_try: bool) -> Expr:
    decrypt = _decrypted_or_null if is_try else _decrypted
    return b.in_python(decrypt, BINARY, data, key, mode, padding, associated).changed(nullable=True)


for _name, _is_try in {"aes_decrypt": False, "try_aes_decrypt": True}.items():
    _register = builtin(_name, BINARY, BINARY, STRING, STRING, BINARY, defaults=["GCM", "DEFAULT", ""])
    _register(partial(_aes_decrypt, is_try=_is_try))
