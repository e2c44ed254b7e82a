"""Hadoop Streaming's shuffle: which reducer a line goes to, and where it sorts.

It works on encoded lines, and knows nothing of what they mean, just as Hadoop does not.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from random import Random
from typing import Any

from shufflelab.checking.mapreduce.conditions import Conditions
from shufflelab.engines.mapreduce.keyfields import KeySpec, key_specs

_NUMBER = re.compile(rb"-?\d+(\.\d+)?")


def java_hash(data: bytes, start: int) -> int:
    """Hadoop's hash of some bytes, which Java reads as signed."""
    for byte in data:
        start = (31 * start + byte - (256 if byte > 127 else 0)) & 0xFFFFFFFF
    return start


class Shuffle:
    """One step's shuffle, set up from its job configuration."""

    def __init__(
        self, conf: Mapping[str, Any], partitioner: str | None, conditions: Conditions
    ) -> None:
        def setting(name: str, old_name: str, default: object) -> str:
            return str(conf.get(name, conf.get(old_name, default)))

        self.conditions = conditions
        self.reducers = max(
            1, int(setting("mapreduce.job.reduces", "mapred.reduce.tasks", conditions.reducers))
        )
        self.key_fields = int(conf.get("stream.num.map.output.key.fields", 1))
        self.separator = setting(
            "mapreduce.map.output.key.field.separator", "map.output.key.field.separator", "\t"
        ).encode()
        self.partition_on = self.sort_on = []
        if (partitioner or "").endswith(".KeyFieldBasedPartitioner"):
            self.partition_on = key_specs(
                setting(
                    "mapreduce.partition.keypartitioner.options",
                    "mapred.text.key.partitioner.options",
                    "",
                )
            )
        comparator = setting(
            "mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class", ""
        )
        if conditions.comparators and comparator.endswith(".KeyFieldBasedComparator"):
            self.sort_on = key_specs(
                setting(
                    "mapreduce.partition.keycomparator.options",
                    "mapred.text.key.comparator.options",
                    "",
                )
            )

    def key(self, line: bytes) -> bytes:
        """What Hadoop takes to be the line's key."""
        return b"\t".join(line.split(b"\t", self.key_fields)[: self.key_fields])

    def reducer_for(self, key: bytes) -> int:
        """The number of the reducer that gets this key."""
        code = java_hash(self.hashed_part(key), 0 if self.partition_on else 1)
        return (code & 0x7FFFFFFF) % self.reducers

    def hashed_part(self, key: bytes) -> bytes:
        """As much of a key as the partitioner looks at."""
        if not self.partition_on:
            return key
        return b"".join(spec.cut(key, self.separator) for spec in self.partition_on)

    def deliver(self, outputs: Iterable[list[bytes]]) -> list[list[bytes]]:
        """Each reducer's sorted input, from each map task's output."""
        parts: list[list[bytes]] = [[] for _ in range(self.reducers)]
        destinations: dict[bytes, list[bytes]] = {}
        for output in outputs:
            for line in output:
                key = self.key(line)
                if key not in destinations:
                    destinations[key] = parts[self.reducer_for(key)]
                destinations[key].append(line)
        return [self.sort(part) for part in parts]

    def sort(self, lines: list[bytes]) -> list[bytes]:
        """Sort by key. Lines with one key come in whatever order the conditions say."""
        lines = list(lines)
        if self.conditions.values == "reversed":
            lines.reverse()
        elif self.conditions.values == "shuffled":
            Random(len(lines)).shuffle(lines)
        lines.sort(key=self.key)
        for spec in reversed(self.sort_on):
            by: Callable[[bytes], Any] = partial(self._sort_field, spec)
            lines.sort(key=by, reverse="r" in spec.flags)
        return lines

    def _sort_field(self, spec: KeySpec, line: bytes) -> bytes | float:
        field = spec.cut(self.key(line), self.separator)
        if "n" not in spec.flags:
            return field
        number = _NUMBER.match(field)
        return float(number[0]) if number else 0.0
