"""HMAC: a digest of a key and a digest of the key and the message."""

from __future__ import annotations

import hashlib
import hmac

import pyarrow as pa

from engine.sql.builtins.kernels import known
from engine.sql.builtins.registry import builtin
from engine.sql.builtins.text_kernels import each_as_bytes, hexadecimal_texts
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr
from engine.sql.types import BINARY, STRING

_DIGESTS = ("sha1", "sha224", "sha256", "sha384", "sha512", "md5")
_IN_DUCKDB = ("sha1", "sha256", "md5")
_BLOCK_BYTES = 64  # of each of those
_INNER_MASK, _OUTER_MASK = 0x36, 0x5C


def _digest_name(algorithm: str) -> str:
    return algorithm.lower().replace("-", "")


def plain_hmac(key: bytes, message: bytes, algorithm: str) -> bytes:
    if _digest_name(algorithm) not in _DIGESTS:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE.HMAC_ALGORITHM] Use one of {', '.join(_DIGESTS)}.")
    if not key:
        raise IllegalArgumentException("[INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR] The key is empty.")
    return hmac.digest(key, message, _digest_name(algorithm))


def _digests(key: bytes, name: str, messages: pa.Array) -> pa.Array:
    digests = b"".join([hmac.digest(key, message, name) for message in each_as_bytes(messages)])
    return hexadecimal_texts(digests, messages)


def _in_duckdb(key: bytes, name: str, message: Expr) -> Expr:
    """The formula of RFC 2104."""
    if len(key) > _BLOCK_BYTES:
        key = hashlib.new(name, key).digest()
    key = key.ljust(_BLOCK_BYTES, b"\0")
    inner_key = bytes(byte ^ _INNER_MASK for byte in key)
    outer_key = bytes(byte ^ _OUTER_MASK for byte in key)
    return formula(f"{name}($0 || unhex({name}($1 || $2)))", STRING, outer_key, inner_key, message)


@builtin("hmac", BINARY, BINARY, STRING, defaults=["SHA-256"])
def keyed_digest(key: Expr, message: Expr, algorithm: Expr) -> Expr:
    secret = b.value_of(key) if b.is_constant(key) else None
    name = _digest_name(known(algorithm) or "")
    if not secret or name not in _DIGESTS:
        return b.in_python(plain_hmac, BINARY, key, message, algorithm).changed(nullable=True)
    if name in _IN_DUCKDB:
        digest = _in_duckdb(secret, name, message)
    else:
        digest = b.in_arrow(_digests, STRING, message, fixed=(secret, name))
    return formula("unhex($0)", BINARY, digest, nullable=True)
