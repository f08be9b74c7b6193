"""What the driver believes is cached, and where. Tasks correct it, since a block can go at any time."""

from collections import defaultdict
from collections.abc import Iterable

from engine.core.events.driver import BlockState
from engine.lineage.node import LineageNode
from engine.scheduler.messages import Updates
from engine.storage.blocks import BlockChange, BlockId


class BlockTracker:
    def __init__(self) -> None:
        # Each is by RDD, and then by partition.
        self._sizes: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)  # bytes in memory, and on disk
        self._holders: dict[int, dict[int, str]] = defaultdict(dict)  # the slot that used the block last
        self._accumulated: dict[int, set[int]] = defaultdict(set)  # those whose accumulator updates have been counted
        self._ever_lost: dict[int, set[int]] = defaultdict(set)

    def update(self, changes: Iterable[BlockChange], slot: str) -> list[tuple[BlockChange, BlockState]]:
        """Take in what a task saw, and return the part of it that is news."""
        news = []
        for change in changes:
            rdd, partition = change.block
            sizes = (change.memory, change.disk)
            if self._sizes[rdd].get(partition, (0, 0)) != sizes:
                news.append((change, self._new_state(change)))
            if any(sizes):
                self._sizes[rdd][partition] = sizes
            else:
                self._sizes[rdd].pop(partition, None)
                self._holders[rdd].pop(partition, None)
            if change.used_here:
                self._holders[rdd][partition] = slot
        return news

    def _new_state(self, change: BlockChange) -> BlockState:
        rdd, partition = change.block
        if not change.memory and not change.disk:
            self._ever_lost[rdd].add(partition)
            return "lost"
        return "rebuilt" if partition in self._ever_lost.get(rdd, ()) else "cached"

    def uncounted(self, block_updates: dict[BlockId, Updates]) -> Iterable[Updates]:
        """What computing these blocks added to accumulators, unless an earlier computation has been counted."""
        for (rdd, partition), updates in block_updates.items():
            if partition not in self._accumulated[rdd]:
                self._accumulated[rdd].add(partition)
                yield updates

    def holder(self, block: BlockId) -> str | None:
        return self._holders.get(block.rdd, {}).get(block.partition)

    def has_all(self, node: LineageNode) -> bool:
        return node.persistence is not None and len(self._sizes.get(node.id, ())) == node.num_partitions

    def forget(self, rdd_id: int, counts_too: bool) -> list[BlockId]:
        """Return the blocks that the RDD had. With `counts_too`, computing them again adds to accumulators again."""
        self._holders.pop(rdd_id, None)
        self._ever_lost.pop(rdd_id, None)
        if counts_too:
            self._accumulated.pop(rdd_id, None)
        return [BlockId(rdd_id, partition) for partition in self._sizes.pop(rdd_id, ())]
