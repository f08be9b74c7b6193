"""A Redis Stream, which the driver reads. A place in it is the id of the last entry that was taken."""

from __future__ import annotations

from typing import Any

PAGE = 5_000  # entries in one request, so that Redis is never held up for long

Entry = tuple[bytes, list[bytes]]  # its id, and its fields' names and values in turn


class RedisFeed:
    def __init__(self, url: str, key: str) -> None:
        from redis import Redis  # slow to import

        self._redis = Redis.from_url(url)
        self._key = key
        # Entries stay flat lists, as they come from the parser. The tasks make dictionaries of them, in parallel.
        self._redis.set_response_callback("XRANGE", lambda entries, **_: entries)

    def newest(self) -> str:
        found: Any = self._redis.xrevrange(self._key, count=1)
        return found[0][0].decode() if found else "0"

    def place_of(self, start: str) -> str:
        """`start` is "earliest", "latest" or an id. A wrong URL or key fails here."""
        return {"earliest": "0", "latest": self.newest()}.get(start, start)

    def entries(self, after: str, limit: int, until: str = "+") -> list[Entry]:
        entries: list[Entry] = []
        while len(entries) < limit:
            page: Any = self._redis.xrange(self._key, f"({after}", until, count=min(PAGE, limit - len(entries)))
            entries += page
            if len(page) < PAGE:
                break
            after = page[-1][0].decode()
        return entries

    def close(self) -> None:
        self._redis.close()


def fields_of(names_and_values: list[bytes]) -> dict[str, str]:
    texts = [item.decode(errors="replace") for item in names_and_values]
    return dict(zip(texts[::2], texts[1::2]))
