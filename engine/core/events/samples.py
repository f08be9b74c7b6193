"""What a task saw of its records, for "Show the data". It is all short text, which is made on the runner."""

from dataclasses import dataclass, field
from typing import Annotated

from engine.core.events.limits import Limit, Number, Size, Text

PARTITIONS_SAMPLED = 20  # of each RDD: its first ones
SAMPLES_IN_A_TASK = 60
FIRST_RECORDS = 5  # of each partition
COLUMNS_SAMPLED = 12  # of a query's rows
HEAVY_KEYS = 20
RECORDS_OF_A_KEY = 3

Cells = Annotated[list[Text], Limit(max_length=COLUMNS_SAMPLED)]


@dataclass
class KeySample:
    """The records of one partition that have a certain key."""

    key: Text
    count: Size = 0
    first: Annotated[list[Text], Limit(max_length=RECORDS_OF_A_KEY)] = field(default_factory=list)
    # Only for those that go into a shuffle:
    reducer: Number | None = None
    combined: Text = ""  # the one pair that was sent for them, if they were combined first


KeySamples = Annotated[list[KeySample], Limit(max_length=2 * HEAVY_KEYS)]


@dataclass
class PartitionSample:
    rdd: Number
    partition: Number
    count: Size = 0
    is_complete: bool = False  # if not, the task stopped reading after `count` records, as `take` does
    from_cache: bool = False
    columns: Cells = field(default_factory=list)  # their names, if the records are a query's rows
    first: Annotated[list[Cells], Limit(max_length=FIRST_RECORDS)] = field(default_factory=list)
    keys: KeySamples = field(default_factory=list)  # the heavy keys of the shuffles that its stage reads


@dataclass
class ShuffleSample:
    """What one map task sent. The reducers past those that are sampled share the last place in the two lists."""

    reducers: Number
    records: Annotated[list[Size], Limit(max_length=PARTITIONS_SAMPLED + 1)]
    bytes: Annotated[list[Size], Limit(max_length=PARTITIONS_SAMPLED + 1)]
    keys: KeySamples = field(default_factory=list)  # the heaviest first
    has_all_keys: bool = False
    is_estimate: bool = False  # whether the keys were counted in only some of the records

    def note_sent(self, reducer: int, records: int = 0, size: int = 0) -> None:
        place = min(reducer, PARTITIONS_SAMPLED)
        self.records[place] += records
        self.bytes[place] += size


@dataclass
class TaskSample:
    partitions: Annotated[list[PartitionSample], Limit(max_length=SAMPLES_IN_A_TASK)] = field(default_factory=list)
    shuffle: ShuffleSample | None = None
