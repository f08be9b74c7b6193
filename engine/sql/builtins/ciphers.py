"""AES. The rows that share a key and a mode, which is usually all of them, are done together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from engine.sql.builtins.registry import builtin
from engine.sql.builtins.text_kernels import each_as_bytes
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr, PythonColumn
from engine.sql.types import BINARY, STRING


def _by_settings(function: Callable[..., Sequence[Any]], values: pa.Array, *settings: pa.Array) -> pa.Array:
    """`function(values, *settings)`, for each group of rows that have the same settings. Any NULL gives NULL."""
    distinct = [column.unique().to_pylist() for column in settings]
    if all(len(found) == 1 and found[0] is not None for found in distinct) and not values.null_count:
        return pa.array(function(each_as_bytes(values), *[found[0] for found in distinct]), pa.binary())

    given = values.to_pylist()
    groups = defaultdict(list)
    for row, shared in enumerate(zip(*[column.to_pylist() for column in settings])):
        if given[row] is not None and None not in shared:
            groups[shared].append(row)
    results = [None] * len(given)
    for shared, rows in groups.items():
        for row, result in zip(rows, function([given[row] for row in rows], *shared)):
            results[row] = result
    return pa.array(results, pa.binary())


def _encrypted(values: list[bytes], key: bytes, mode: str, padding: str, iv: bytes, associated: bytes) -> list[bytes]:
    from engine.sql.values.aes import Aes  # slow to import

    return Aes(key, mode, padding, associated).encrypt(values, iv)


def _encrypting(partition: int) -> Callable[..., pa.Array]:
    from engine.sql.sources.text_columns import as_array  # slow to import

    def encrypt(row_count: int, *columns: pa.ChunkedArray) -> pa.Array:
        return _by_settings(_encrypted, *map(as_array, columns))

    return encrypt


@builtin("aes_encrypt", BINARY, BINARY, STRING, STRING, BINARY, defaults=["GCM", "DEFAULT", "", ""])
def aes_encrypt(plain: Expr, key: Expr, mode: Expr, padding: Expr, iv: Expr, associated: Expr) -> Expr:
    """It is a step of its own, so that each row draws one initialisation vector however often the result is used."""
    return PythonColumn(_encrypting, BINARY, True, [plain, key, mode, padding, iv, associated])


def _decrypted(values: list[bytes], key: bytes, mode: str, padding: str, associated: bytes) -> list[bytes | None]:
    from engine.sql.values.aes import Aes  # slow to import

    return Aes(key, mode, padding, associated).decrypt(values)


def _decrypted_or_error(values: list[bytes], *settings: Any) -> list[bytes | None]:
    results = _decrypted(values, *settings)
    if None in results:
        raise IllegalArgumentException(
            "[INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR] A value was not encrypted with this key and mode."
        )
    return results


def _decrypted_or_null(values: list[bytes], *settings: Any) -> list[bytes | None]:
    try:
        return _decrypted(values, *settings)
    except IllegalArgumentException:
        return [None] * len(values)


def _aes_decrypt(data: Expr, key: Expr, mode: Expr, padding: Expr, associated: Expr, *, is_try: bool) -> Expr:
    decrypt = _decrypted_or_null if is_try else _decrypted_or_error
    result = b.in_arrow(_by_settings, BINARY, data, key, mode, padding, associated, fixed=(decrypt,))
    return result.changed(nullable=True)


for _name, _is_try in {"aes_decrypt": False, "try_aes_decrypt": True}.items():
    _register = builtin(_name, BINARY, BINARY, STRING, STRING, BINARY, defaults=["GCM", "DEFAULT", ""])
    _register(partial(_aes_decrypt, is_try=_is_try))
