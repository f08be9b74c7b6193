"""A built-in application's input file."""

import os
from collections.abc import Sequence

from engine.io.filesystem import Location, Split
from engine.tables.detection import Kind, Reading, detect_layout
from engine.tables.options import Doubt, ReadOptions
from engine.tables.sample import Sample, take_sample
from jobs.builtin.inputs.columns import Choice


class InputFile:
    """A file, with the notes and the doubts (warnings) that reading it has given rise to so far."""

    def __init__(self, path: str | os.PathLike[str], options: ReadOptions, look_at_end: bool = True) -> None:
        self.location = Location("file", "", os.path.abspath(path), {})
        self.options = options
        self._look_at_end = look_at_end  # false if `path` may have only the start of the file
        self.prefix = ""  # goes before each remark, when there are several files to tell apart
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []

    @property
    def split(self) -> Split:
        """All of the file."""
        return Split(self.location, 0, os.path.getsize(self.location.path))

    def remark(self, notes: Sequence[str], doubts: Sequence[Doubt] = ()) -> None:
        self.notes += [self.prefix + note for note in notes]
        self.doubts += [doubt._replace(text=self.prefix + doubt.text) for doubt in doubts]

    def as_text(self) -> Sample:
        """Detect its encoding, and read its first lines."""
        sample = take_sample(self.location, self.options)
        self.remark([], sample.doubts)
        return sample

    def as_table(self, kind: Kind) -> Reading:
        """Detect its layout, and read its first rows. Doubts about one column wait until that column is used."""
        reading = detect_layout(self.location, kind, self.options, self._look_at_end)
        self.remark(reading.notes, [doubt for doubt in reading.doubts if doubt.column is None])
        return reading

    def use(self, reading: Reading, choice: Choice) -> None:
        """Add the notes and doubts that concern the chosen columns."""
        used = choice.used
        self.remark(reading.units_of(sorted(used)), [doubt for doubt in reading.doubts if doubt.column in used])
        self.remark(choice.notes, choice.doubts)
