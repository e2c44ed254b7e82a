"""What runs inside a task: the job's own class, counted, with its prints and failure kept."""

import gc
import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from shufflelab.engines.mapreduce.importing import without_distutils
from shufflelab.engines.mapreduce.parcel import RunFolder, RunPlan, unpack
from shufflelab.system.spans import Span

with without_distutils():
    from mrjob.job import MRJob

    from shufflelab.engines.mapreduce.hadoop_task import OnHadoop
    from shufflelab.engines.mapreduce.meter import Meter, Pair
    from shufflelab.engines.mapreduce.quick_json import quickened

GROUP = "shufflelab"
"""The counter group of the counts taken here. The driver renames it for each step."""
HADOOP = "shufflelab.hadoop"
"""The same for Hadoop's own counters."""
MOST_PRINTED = 20_000
"""In bytes."""
SPLIT = "SHUFFLELAB_SPLIT"
"""A variable with the start, stop and path of a mapper's input, if that is part of a file."""

_BATCH_BYTES = 2**14
_COUNTERS = {
    "mapper": ("map tasks", "map input records", None, "map output records"),
    "combiner": (None, None, None, None),
    "reducer": ("reduce tasks", "records shuffled", "bytes shuffled", "reduce output records"),
}
INPUT_FILE = ("mapreduce_map_input_file", "map_input_file")

LAUNCHER = """\
from shufflelab.engines.mapreduce import task

Job = task.load({folder!r}, __name__)

if __name__ == "__main__":
    task.main(Job)
"""


def load(path: str, module: str) -> type["Watched"]:
    """The job packed in the run folder at `path`, as the class `Job` of the launcher `module`."""
    gc.freeze()  # so that a task's end does not walk through the libraries
    folder = RunFolder(path)
    if not os.access(folder.plan, os.R_OK):  # on a cluster's node, where Hadoop put a copy
        folder = RunFolder(Path.cwd())
        for each in (folder.printed, folder.failures, folder.temporary):
            each.mkdir(exist_ok=True)
    plan = folder.read_plan()
    ours = (Watched, OnHadoop) if plan.engine == "hadoop" else (Watched,)
    members = {"__module__": module, "_folder": folder, "_plan": plan}
    return type("Job", (*ours, unpack(folder.job.read_bytes())), members)


def main(job: type["Watched"]) -> None:
    """Be one streaming task. Only records reach its output, whatever a library writes there."""
    with os.fdopen(os.dup(1), "wb", 2**18) as records:
        os.dup2(2, 1)
        task = job(sys.argv[1:])
        task._stdout = records
        try:
            task.execute()
        finally:
            sys.stderr = sys.__stderr__  # a traceback is not something that the job printed
            _flush_open_files(job._folder)


def _flush_open_files(folder: RunFolder) -> None:
    """At exit, Python may drop what a job wrote to a file that it did not close."""
    has_lost_data = False
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            try:
                each.flush()
            except (ValueError, ConnectionError):
                continue  # it is closed, or its reader has ended
            except OSError as error:
                name = "a file" if isinstance(each.name, int) else each.name
                record_failure(folder, error, f"a task was writing to {name}")
                has_lost_data = True
    if has_lost_data:
        sys.exit(1)


class Watched(MRJob):
    """Goes in front of a job's class. Every runner reaches the job through these methods."""

    _folder: ClassVar[RunFolder]
    _plan: ClassVar[RunPlan]
    _stdout: Any
    _stderr: Any

    @classmethod
    def mr_job_script(cls) -> str:
        return str(cls._folder.launcher)

    def _upload_attr(self, name: str) -> list[str]:
        """mrjob looks for `FILES` and `DIRS` beside its script, which here is the launcher."""
        paths: list[str] = super()._upload_attr(name)
        ours = f"{self._folder.path}/"
        return [
            f"{self._plan.home}/{path.removeprefix(ours)}" if path.startswith(ours) else path
            for path in paths
        ]

    def _wrap_protocols(self, step_num: int, step_type: str) -> tuple[Any, Any]:
        """As mrjob's, with fewer calls for each record."""
        if self._plan.engine == "hadoop" or self.options.args:  # its input is not just a file
            mrjobs: tuple[Any, Any] = super()._wrap_protocols(step_num, step_type)
            return mrjobs
        self.pick_protocols(step_num, step_type)
        read_batch = self._meter.read_batch

        def read_lines() -> Iterator[Pair]:
            return chain.from_iterable(map(read_batch, _batches(self.stdin)))

        return read_lines, self._meter.writer(self.stdout.write)

    def pick_protocols(self, step_num: int, step_type: str) -> tuple[Any, Any]:
        self._meter = Meter(*map(quickened, super().pick_protocols(step_num, step_type)))
        return self._meter.read, self._meter.writer()

    def map_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        for variable in INPUT_FILE:
            address = os.environ.get(variable, "")
            for path, name in self._plan.names.items():
                if address.endswith(path):
                    os.environ[variable] = f"{address.rpartition('/')[0]}/{name}"
        return self._watch("mapper", step_num, super().map_pairs(pairs, step_num))

    def combine_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        return self._watch("combiner", step_num, super().combine_pairs(pairs, step_num))

    def reduce_pairs(self, pairs: Iterable[Pair], step_num: int = 0) -> Iterator[Pair]:
        return self._watch("reducer", step_num, super().reduce_pairs(pairs, step_num))

    def _watch(self, phase: str, step_num: int, output: Iterator[Pair]) -> Iterator[Pair]:
        meter = self._meter
        meter.blame = lambda error, doing: record_failure(
            self._folder, error, f"in step {step_num + 1}, the {phase} was {doing}"
        )
        meter.mark = partial(_mark, self._folder, f"step {step_num + 1}, {phase}")
        meter.mark(0)
        # mrjob looks its streams up in `sys` at each write, so pin them before replacing those.
        self._stdout, self._stderr = self.stdout, self.stderr
        sys.stdout = sys.stderr = _printer(self._folder.printed, os.getpid())
        try:
            yield from output
        except (Exception, SystemExit) as error:
            meter.blame(error, meter.doing())
            raise RuntimeError("the task failed") from error
        counts = (1, meter.records_in, meter.bytes_in, meter.records_out)
        for name, count in zip(_COUNTERS[phase], counts, strict=True):
            if name:
                self.increment_counter(GROUP, name, count)


def _batches(stdin: BinaryIO) -> Iterator[list[bytes]]:
    """A task's lines, some hundreds at a time."""
    files: Iterable[BinaryIO] = [stdin]
    if split := os.environ.get(SPLIT):
        start, stop, path = split.split(" ", 2)
        files = map(io.BytesIO, Span(Path(path), int(start), int(stop)).blocks())
    for file in files:
        while lines := file.readlines(_BATCH_BYTES):
            yield lines


def _mark(folder: RunFolder, phase: str, records: int) -> None:
    """Leave word of how many more records have been read, if the folder can be written."""
    with suppress(OSError), folder.progress.open("a", encoding="utf-8") as file:
        file.write(f"{phase} {records}\n")


def record_failure(folder: RunFolder, error: BaseException, during: str) -> None:
    """Leave word of an exception. Names sort by time, so the first is the cause of the others."""
    from shufflelab.failures import Failure  # slow to import, and most tasks do not fail
    from shufflelab.system.atomic import replace_file

    failure = Failure.of(error).model_copy(update={"during": during})
    name = f"{time.time_ns()}-{os.getpid()}.json"
    replace_file(folder.failures / name, failure.model_dump_json().encode())


class _CappedFile(io.RawIOBase):
    """Keeps a little more than will be shown, so that the reader can tell that there was more."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{time.time_ns()}-{os.getpid()}"
        self._room = MOST_PRINTED + 1

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._room:
            with self._path.open("ab") as file:
                self._room -= file.write(data[: self._room])
        return len(data)


@cache
def _printer(folder: Path, pid: int) -> io.TextIOWrapper:
    file: Any = _CappedFile(folder)
    return io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", write_through=True)
