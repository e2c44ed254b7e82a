"""Drive a whole job: split its input, ask for each phase, and do the shuffle between them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, TypeVar

from shufflelab.checking.guard import Guarded
from shufflelab.checking.mapreduce.conditions import Conditions, JobInput
from shufflelab.checking.mapreduce.phases import Outline, Phase, TaskOutput
from shufflelab.checking.mapreduce.rig import Rig, in_a_rig
from shufflelab.engines.mapreduce.shuffle import Shuffle

T = TypeVar("T")
_AT_ONCE = 4


@dataclass(frozen=True)
class StepRun:
    """Every encoded line at every stage of one step. A step with no reducer has no shuffle."""

    splits: list[list[bytes]]
    maps: list[TaskOutput]
    partitions: list[list[bytes]]
    reduces: list[TaskOutput]

    @property
    def output(self) -> list[list[bytes]]:
        """The step's part files."""
        return [task.lines for task in self.reduces or self.maps]

    @property
    def mapped(self) -> int:
        """How many records the mappers yielded."""
        return sum(len(task.before_combiner or task.lines) for task in self.maps)

    @property
    def loads(self) -> list[int]:
        """How many records each reducer received."""
        return [len(partition) for partition in self.partitions]

    @property
    def bytes_shuffled(self) -> int:
        """The size of what the reducers received, line endings included."""
        return sum(len(line) + 1 for partition in self.partitions for line in partition)


@dataclass(frozen=True)
class JobRun:
    """A finished job."""

    steps: list[StepRun]
    unused: list[str]
    hashed: tuple[str, str] | None
    """One key, and the part of it that the job's own partitioner hashed."""

    @property
    def parts(self) -> list[list[Any]]:
        """The [key, value] pairs in each of the last step's part files."""
        return [task.pairs for task in self.steps[-1].reduces or self.steps[-1].maps]


def run_steps(
    outline: Outline,
    given: JobInput,
    conditions: Conditions,
    run: Callable[[Phase], list[TaskOutput]],
) -> JobRun:
    """Take the input through every step. Only `run` touches the job's code."""
    splits = list(_splits(given, conditions.mappers))
    steps: list[StepRun] = []
    hashed = None
    for number, step in enumerate(outline.steps):
        last, shuffles = number == len(outline.steps) - 1, "reducer" in step.roles
        if "mapper" in step.roles or not shuffles:
            maps = run(Phase(number, "mapper", dict(enumerate(splits)), last and not shuffles))
        else:
            maps = [TaskOutput(lines=lines) for _, lines in splits]
        partitions, reduces = [], []
        if shuffles:
            shuffle = step.shuffle(conditions)
            partitions = _deliver(shuffle, conditions, maps)
            if outline.has_partitioner and any(partitions):
                line = next(chain(*partitions))
                key, part = shuffle.key(line), shuffle.hashed_part(line)
                hashed = key.decode(errors="replace"), part.decode(errors="replace")
            tasks = {at: ("", lines) for at, lines in enumerate(partitions)}
            reduces = run(Phase(number, "reducer", tasks, last))
        steps.append(StepRun([lines for _, lines in splits], maps, partitions, reduces))
        splits = [(f"part-{at:05d}", part) for at, part in enumerate(steps[-1].output) if part]
    return JobRun(steps, outline.unused, hashed)


def drive(
    job_class: Any,
    given: JobInput,
    conditions: Conditions,
    summarise: Callable[[JobRun], T],
    *,
    watch_memory: bool = False,
    costs_only: bool = False,
) -> Guarded[T]:
    """Run a whole job beside its code, which is quicker than in rooms, and give its summary.

    With `costs_only`, tasks run side by side and the output is not decoded. A verdict needs one
    task at a time, or a job whose tasks share a file could get a different one on each run.
    """

    def work(rig: Rig) -> T:
        def run(phase: Phase) -> list[TaskOutput]:
            if costs_only:
                return rig.run(replace(phase, last=False), watch_memory, at_once=_AT_ONCE)
            return rig.run(phase, watch_memory)

        return summarise(run_steps(rig.outline, given, conditions, run))

    return in_a_rig(job_class, given, conditions, work)


def _splits(given: JobInput, wanted: int) -> Iterator[tuple[str, list[bytes]]]:
    """Share the map tasks among the files by size. No split spans two files."""
    total = max(1, len(given.lines))
    for name, lines in given.tables.items():
        count = max(1, min(len(lines), max(round(wanted * len(lines) / total), min(wanted, 2))))
        cuts = [-(-len(lines) * at // count) for at in range(count + 1)]
        for start, stop in pairwise(cuts):
            yield name, [line.encode() for line in lines[start:stop]]


def _deliver(shuffle: Shuffle, conditions: Conditions, maps: list[TaskOutput]) -> list[list[bytes]]:
    """Each reducer's sorted input."""
    parts: list[list[bytes]] = [[] for _ in range(shuffle.reducers)]
    for task in maps:
        for line in task.lines:
            parts[shuffle.reducer_for(line)].append(line)
    return [shuffle.sort(conditions.in_arrival_order(part)) for part in parts]
