"""A built-in application's input, which keeps what there is to tell its owner about how it was read."""

import os
from collections.abc import Sequence

from engine.io.filesystem import Location, Split
from engine.tables.options import Doubt, ReadOptions
from engine.tables.sample import Sample, take_sample
from engine.tables.weighing import Kind, Reading, weigh
from jobs.builtin.inputs.columns import Choice


class InputFile:
    def __init__(self, path: str | os.PathLike[str], options: ReadOptions, look_at_end: bool = True) -> None:
        self.location = Location("file", "", os.path.abspath(path), {})
        self.options, self._look_at_end = options, look_at_end
        self.prefix = ""  # which tells its remarks from those on other files
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []

    @property
    def whole(self) -> Split:
        return Split(self.location, 0, os.path.getsize(self.location.path))

    def remark(self, notes: Sequence[str], doubts: Sequence[Doubt] = ()) -> None:
        self.notes += [self.prefix + note for note in notes]
        self.doubts += [doubt._replace(text=self.prefix + doubt.text) for doubt in doubts]

    def as_text(self) -> Sample:
        sample = take_sample(self.location, self.options)
        self.remark([], sample.doubts)
        return sample

    def as_table(self, kind: Kind) -> Reading:
        reading = weigh(self.location, kind, self.options, self._look_at_end)
        self.remark(reading.notes, [doubt for doubt in reading.doubts if doubt.column is None])
        return reading

    def use(self, reading: Reading, choice: Choice) -> Choice:
        """Note what matters about the columns that are chosen."""
        used = choice.used
        self.remark(reading.units_of(sorted(used)), [doubt for doubt in reading.doubts if doubt.column in used])
        self.remark(choice.notes, choice.doubts)
        return choice
