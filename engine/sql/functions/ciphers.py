"""Encryption, and digests that take a key."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call, optional, or_value


def aes_encrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    iv: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """The bytes encrypted with a key of 16, 24 or 32 bytes. The mode is GCM, unless it is given as CBC or ECB.

    The initialisation vector `iv` is random unless it is given. GCM also vouches for the associated data `aad`.

    >>> key = F.lit("sixteen bytes...")
    >>> spark.range(1).select(F.aes_decrypt(F.aes_encrypt(F.lit("oak"), key), key)).first()[0]
    b'oak'
    """
    return call(
        "aes_encrypt",
        input,
        key,
        or_value(mode, "GCM"),
        or_value(padding, "DEFAULT"),
        or_value(iv, ""),
        or_value(aad, ""),
    )


def aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """The bytes that `aes_encrypt` was given. A wrong key fails the query."""
    return call("aes_decrypt", input, key, or_value(mode, "GCM"), or_value(padding, "DEFAULT"), or_value(aad, ""))


def try_aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """As `aes_decrypt`, but what cannot be decrypted gives NULL."""
    return call("try_aes_decrypt", input, key, or_value(mode, "GCM"), or_value(padding, "DEFAULT"), or_value(aad, ""))


def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    """A digest that only who has the key can make. It is by SHA-256, unless another SHA or MD5 is named."""
    return call("hmac", key, message, *optional(algorithm))
