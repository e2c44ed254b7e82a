"""One map or reduce task, run through mrjob's own step API: encoded lines in, encoded lines out."""

import copy
import gc
import os
import tempfile
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from shufflelab.checking.controls import steady_growth
from shufflelab.checking.mapreduce.conditions import Conditions
from shufflelab.checking.mapreduce.phases import TaskOutput
from shufflelab.engines.mapreduce.shuffle import Shuffle
from shufflelab.failures import BrokenContract, Failure, clip

_LINES_A_COLLECTION = 50


class Task:
    """Runs the methods of one step, and remembers which record it was on."""

    def __init__(self, job: Any, step: int, shuffle: Shuffle, conditions: Conditions) -> None:
        self.job, self.step, self.shuffle, self.conditions = job, step, shuffle, conditions
        self._role = "mapper"
        self._line: bytes | None = None
        self._ahead: bytes | None = None

    def during(self) -> str:
        """Where the task had got to, for an error message."""
        if self._line is None:
            return ""
        record = self._line.decode(errors="replace")
        shown = repr(record) if (self._role, self.step) == ("mapper", 0) else record
        step = f" of step {self.step + 1}" if self.step else ""
        return f"the {self._role}{step} had just read {clip(shown, 200)}"

    def map(self, file: str, lines: list[bytes], combines: bool) -> TaskOutput:
        """Run the mapper on one split, then the combiner as often as the conditions say."""
        os.environ.update(mapreduce_map_input_file=f"file:///{file}")
        combiners = [copy.copy(self.job) for _ in range(3)]  # these never see the mapper's `self`
        mapped = list(self._run(self.job, "mapper", lines))
        runs = self.conditions.combiner_runs if combines else 0
        if not runs:
            return TaskOutput(lines=mapped)

        def combine(spill: list[bytes]) -> list[bytes]:
            job = combiners.pop() if self.conditions.isolated else self.job
            ordered = self.shuffle.sort(self.conditions.in_arrival_order(spill))
            return list(self._run(job, "combiner", ordered)) if spill else []

        # As when a mapper's buffer fills: each spill is combined, and then their merge is too.
        cut = (2 * len(mapped) + 2) // 3
        merged = mapped if runs == 1 else combine(mapped[:cut]) + combine(mapped[cut:])
        return TaskOutput(lines=combine(merged), before_combiner=mapped)

    def reduce(self, lines: list[bytes], watch_memory: bool, waste: int) -> TaskOutput:
        """Run the reducer on one sorted partition. A control adds `waste` bytes to its peak."""
        if not watch_memory or not lines:
            return TaskOutput(lines=list(self._run(self.job, "reducer", lines)))

        # An early peak can hide later growth, so what is held between lines is followed as well.
        held, sizes = 0, (len(lines) // 10, len(lines) * 11 // 20)
        helds, peaks = [0, 0], [0, 0]

        def watched() -> Iterator[bytes]:
            nonlocal held
            for number, line in enumerate(lines):
                if number % _LINES_A_COLLECTION == 0:  # so that garbage is not taken for growth
                    gc.collect()
                now, peak = tracemalloc.get_traced_memory()
                held = max(held, now)
                if number in sizes:
                    at = sizes.index(number)
                    helds[at], peaks[at] = held, peak
                    bytes(waste and peak + waste)
                yield line

        with tempfile.TemporaryFile(buffering=0) as output:  # so that output is not memory
            tracemalloc.start()
            for line in self._run(self.job, "reducer", watched()):
                output.write(line + b"\n")
            peak = tracemalloc.get_traced_memory()[1]
            growth = max(
                steady_growth(peaks[0], peaks[1], peak), steady_growth(helds[0], helds[1], held)
            )
            tracemalloc.stop()
            output.seek(0)
            return TaskOutput(lines=output.read().split(b"\n")[:-1], memory_growth=growth)

    def _run(self, job: Any, role: str, lines: Iterable[bytes]) -> Iterator[bytes]:
        from shufflelab.engines.mapreduce.quick_json import quickened  # which imports mrjob

        read, write = job.pick_protocols(self.step, role)
        if not tracemalloc.is_tracing():  # the quick reader's cache would change what is measured
            read, write = quickened(read), quickened(write)
        method = {"mapper": "map_pairs", "combiner": "combine_pairs", "reducer": "reduce_pairs"}
        self._role, self._line = role, None

        def decoded() -> Iterator[Any]:
            for line in lines:
                self._ahead = line
                if role == "mapper":
                    self._line = line
                yield read(line)

        try:
            with nullcontext() if role == "mapper" else self._following(job, role):
                for key, value in getattr(job, method[role])(decoded(), self.step):
                    yield _encode(write, role, key, value)
        except (TypeError, ValueError) as error:
            unpacking = "unpack" in str(error) or "not iterable" in str(error)
            if unpacking and not Failure.of(error).frames:
                raise BrokenContract(
                    f"The {role} must give pairs, each with: yield key, value\n"
                    "It gave something else. Did it return, or yield one thing or three? To pass "
                    "on another function's pairs, write: yield from that_function(...)"
                ) from None
            raise

    @contextmanager
    def _following(self, job: Any, role: str) -> Iterator[None]:
        """Note each record as the method is given it: mrjob reads one more, to find a key's end."""
        from mrjob.step import MRStep

        steps = list(job.steps())
        step = steps[self.step]

        def handed(values: Iterable[Any]) -> Iterator[Any]:
            for value in values:
                self._line = self._ahead
                yield value

        def method(key: Any, values: Iterable[Any]) -> Any:
            self._line = self._ahead
            return step[role](key, list(values) if self.conditions.listed else handed(values))

        around = {name: step[name] for name in (f"{role}_init", f"{role}_final")}
        steps[self.step] = MRStep(**{role: method}, **around)
        job.steps = lambda: steps
        try:
            yield
        finally:
            del job.steps


def _encode(write: Callable[[Any, Any], bytes], role: str, key: Any, value: Any) -> bytes:
    try:
        return write(key, value)
    except (TypeError, AttributeError) as error:
        raise BrokenContract(
            f"The {role} yielded {clip(repr((key, value)), 200)}, which cannot be written as a "
            f"line of text: {error}. Records travel as JSON: numbers, text, lists and dicts."
        ) from None
