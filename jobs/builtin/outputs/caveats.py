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
        """Keep only the first few doubts, since a wide table may raise the same one about every column."""
        if len(doubts) <= MOST_WARNINGS:
            return cls(doubts, remedies)
        the_rest = Doubt(f"There are {len(doubts) - MOST_WARNINGS:,} more.")
        return cls([*doubts[:MOST_WARNINGS], the_rest], remedies)

    @classmethod
    def read(cls, directory: Path) -> "Caveats":
        try:
            stored = json.loads((directory / FILE).read_text())
        except FileNotFoundError:
            return cls()
        warnings = [Doubt(warning["text"], _from_json(warning["remedies"])) for warning in stored["warnings"]]
        return cls(warnings, _from_json(stored["remedies"]))

    def write(self, directory: Path) -> None:
        if not self.warnings and not self.remedies:
            return
        warnings = [{"text": warning.text, "remedies": _as_json(warning.remedies)} for warning in self.warnings]
        stored = {"format": FORMAT, "warnings": warnings, "remedies": _as_json(self.remedies)}
        draft = directory / f".{FILE}"
        draft.write_text(json.dumps(stored))
        draft.replace(directory / FILE)


def _as_json(remedies: Sequence[Remedy]) -> list[dict[str, Any]]:
    return [remedy._asdict() for remedy in remedies]


def _from_json(remedies: list[dict[str, Any]]) -> list[Remedy]:
    return [Remedy(**remedy) for remedy in remedies]
