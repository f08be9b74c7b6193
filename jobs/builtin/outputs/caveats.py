"""A run's warnings, and the remedies for its failure, as they are kept beside its result. See docs/formats.md."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from engine.core.errors import Remedy
from engine.tables.options import Doubt

FORMAT = 1
FILE = "warnings.json"
MOST_WARNINGS = 10


class Caveats(NamedTuple):
    warnings: Sequence[Doubt] = ()
    remedies: Sequence[Remedy] = ()

    @classmethod
    def of(cls, doubts: Sequence[Doubt], remedies: Sequence[Remedy] = ()) -> "Caveats":
        """A wide table may raise the same doubt about every column."""
        if len(doubts) <= MOST_WARNINGS:
            return cls(doubts, remedies)
        return cls([*doubts[:MOST_WARNINGS], Doubt(f"There are {len(doubts) - MOST_WARNINGS:,} more.")], remedies)

    @classmethod
    def read(cls, directory: Path) -> "Caveats":
        try:
            stored = json.loads((directory / FILE).read_text())
        except FileNotFoundError:
            return cls()
        return cls([Doubt(it["text"], _remedies(it)) for it in stored["warnings"]], _remedies(stored))

    def write(self, directory: Path) -> None:
        if self.warnings or self.remedies:
            warnings = [{"text": it.text, "remedies": _as_json(it.remedies)} for it in self.warnings]
            stored = {"format": FORMAT, "warnings": warnings, "remedies": _as_json(self.remedies)}
            (draft := directory / f".{FILE}").write_text(json.dumps(stored))
            draft.replace(directory / FILE)


def _as_json(remedies: Sequence[Remedy]) -> list[dict[str, Any]]:
    return [remedy._asdict() for remedy in remedies]


def _remedies(stored: dict[str, Any]) -> list[Remedy]:
    return [Remedy(**remedy) for remedy in stored["remedies"]]
