"""Hadoop Streaming's shuffle: which reducer a line goes to, and where it sorts.

Checks and our runners share it. Like Hadoop, it works on encoded lines and does not decode them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from shufflelab.engines.mapreduce.keyfields import KeySpec, key_specs

_NUMBER = re.compile(rb"-?\d+(\.\d+)?")


def java_hash(data: bytes, start: int) -> int:
    """Hadoop's hash of some bytes, which Java reads as signed."""
    for byte in memoryview(data).cast("b"):
        start = (31 * start + byte) & 0xFFFFFFFF
    return start


_remembered_hash = lru_cache(maxsize=4096)(java_hash)


class Shuffle:
    """One step's shuffle, set up from its job configuration.

    `reducers` is for a step that does not set its own number. With `comparators`, a key-field
    comparator is obeyed, as it is on Hadoop.
    """

    def __init__(
        self,
        jobconf: Mapping[str, Any],
        partitioner: str | None,
        reducers: int,
        *,
        comparators: bool = False,
    ) -> None:
        from mrjob.compat import jobconf_from_dict  # slow to import

        def setting(name: str, default: object = "") -> str:
            return str(jobconf_from_dict(jobconf, name, default))

        self.reducers = max(0, int(setting("mapreduce.job.reduces", 0))) or reducers
        """As on Hadoop, each of them runs even if no key is sent to it."""
        self.key_fields = int(setting("stream.num.map.output.key.fields", 1))
        self._separator = setting("mapreduce.map.output.key.field.separator", "\t").encode()
        self.partition_on = self._sort_on = []
        if (partitioner or "").endswith(".KeyFieldBasedPartitioner"):
            self.partition_on = key_specs(setting("mapreduce.partition.keypartitioner.options"))
        comparator = setting("mapreduce.job.output.key.comparator.class")
        if comparators and comparator.endswith(".KeyFieldBasedComparator"):
            self._sort_on = key_specs(setting("mapreduce.partition.keycomparator.options"))

    def key(self, line: bytes) -> bytes:
        """What Hadoop takes to be the line's key."""
        if self.key_fields == 1:
            return line.partition(b"\t")[0]
        return b"\t".join(line.split(b"\t", self.key_fields)[: self.key_fields])

    def hashed_part(self, line: bytes) -> bytes:
        """The part of a line's key that the partitioner looks at."""
        key = self.key(line)
        if not self.partition_on:
            return key
        return b"".join([spec.cut(key, self._separator) for spec in self.partition_on])

    def reducer_for(self, line: bytes) -> int:
        """The number of the reducer that gets this line."""
        code = _remembered_hash(self.hashed_part(line), 0 if self.partition_on else 1)
        return (code & 0x7FFFFFFF) % self.reducers

    def runs(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """A block's lines, each with its reducer. Neighbours with one key stay together."""
        fields = self.key_fields
        if self._separator == b"\t" and self.partition_on:
            fields = min(fields, max(spec.last or fields for spec in self.partition_on))
        alike = re.compile(rb"(((?:[^\t\n]*\t){%d}).*\n(?:\2.*\n)*+|(.*)\n)" % fields)
        for lines, start, short in alike.findall(block if block[-1:] == b"\n" else block + b"\n"):
            yield self.reducer_for(start[:-1] if start else short), lines

    def sort(self, lines: Iterable[bytes]) -> list[bytes]:
        """Sort by key. Lines with the same key stay in their order."""
        ordered = sorted(lines, key=self.key)
        for spec in reversed(self._sort_on):
            ordered.sort(key=partial(self._sort_field, spec), reverse="r" in spec.flags)
        return ordered

    def _sort_field(self, spec: KeySpec, line: bytes) -> bytes | float:
        field = spec.cut(self.key(line), self._separator)
        if "n" not in spec.flags:
            return field
        number = _NUMBER.match(field)
        return float(number[0]) if number else 0.0
