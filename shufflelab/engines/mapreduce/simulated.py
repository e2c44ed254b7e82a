"""mrjob's `inline` and `local` runners, with Hadoop's shuffle.

mrjob copies a step's input into splits, sorts all that the mappers wrote and cuts that into ranges
of keys, each on one core. Here a map task reads its split where it lies and partitions its own
output, and a reduce task sorts its own input.
"""

import multiprocessing
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from mrjob.cat import is_compressed
from mrjob.inline import InlineMRJobRunner
from mrjob.local import (
    LocalMRJobRunner,
    _pickle_safe,
    _sort_lines_with_sort_bin,
    _TaskFailedException,
)
from mrjob.sim import SimMRJobRunner

from shufflelab.engines.mapreduce.forks import run_script
from shufflelab.engines.mapreduce.parcel import RunFolder, RunPlan
from shufflelab.engines.mapreduce.shuffle import Shuffle
from shufflelab.engines.mapreduce.task import SPLIT
from shufflelab.system.spans import whole

# Left to itself, `sort` takes memory in step with its input.
_SORT = ["sort", "-S", "32M"]

Work = Callable[[], None]
Split = dict[str, Any]


class _HadoopShuffle(SimMRJobRunner):
    def __init__(self, plan: RunPlan, folder: RunFolder, **options: Any) -> None:
        super().__init__(**options)
        self._plan = plan

    def _run_step(self, step: dict[str, Any], step_num: int) -> None:
        partitioner = self._partitioner or self._sort_values_partitioner()
        self._shuffle = Shuffle(self._jobconf_for_step(step_num), partitioner, self._plan.reducers)
        super()._run_step(step, step_num)

    def _input_paths_for_step(self, step_num: int) -> list[str]:
        return sorted(super()._input_paths_for_step(step_num))

    def _split_mapper_input(self, input_paths: list[str], step_num: int) -> list[Split]:
        step = self._get_step(step_num)
        mapper = step.get("mapper")
        has_commands = mapper not in (None, {"type": "script"})
        if has_commands or step.get("input_manifest") or any(map(is_compressed, input_paths)):
            copied: list[Split] = super()._split_mapper_input(input_paths, step_num)
            return copied
        spans = [whole(Path(path)) for path in input_paths]
        if mapper:
            size = self._pick_mapper_split_size(input_paths, step_num)
            spans = [part for span in spans for part in list(span.cut(size)) or [span]]
        for number, span in enumerate(spans):
            link = Path(self._task_input_path("mapper", step_num, number))
            link.parent.mkdir(parents=True)
            link.symlink_to(span.path.absolute())
        return [
            {"file": str(s.path), "start": s.start, "length": s.stop - s.start, "span": s}
            for s in spans
        ]

    def _env_for_task(
        self, task_type: str, step_num: int, task_num: int, map_split: Split | None = None
    ) -> dict[str, str]:
        env: dict[str, str] = super()._env_for_task(task_type, step_num, task_num, map_split)
        span = (map_split or {}).get("span") if task_type == "mapper" else None
        return env | {SPLIT: f"{span.start} {span.stop} {span.path}" if span else ""}

    def _run_mapper_and_combiner_func(self, step_num: int, task_num: int, map_split: Split) -> Work:
        mapping: Work = super()._run_mapper_and_combiner_func(step_num, task_num, map_split)
        step = self._get_step(step_num)
        if "reducer" not in step:
            return mapping
        last = "combiner" if "combiner" in step else "mapper"
        output = Path(self._task_output_path(last, step_num, task_num))
        parts = [
            self._inbox(step_num, reducer) / f"{task_num:09}"
            for reducer in range(self._shuffle.reducers)
        ]
        return partial(_in_turn, mapping, partial(_partition, output, self._shuffle, parts))

    def _sort_reducer_input(self, step_num: int, num_map_tasks: int) -> None:
        """Each reduce task does that."""

    def _split_reducer_input(self, step_num: int) -> int:
        return self._shuffle.reducers

    def _run_task_func(
        self, task_type: str, step_num: int, task_num: int, map_split: Split | None = None
    ) -> Work:
        task: Work = super()._run_task_func(task_type, step_num, task_num, map_split)
        if task_type != "reducer":
            return task
        inbox = self._inbox(step_num, task_num)
        target = self._task_input_path(task_type, step_num, task_num)
        return partial(_in_turn, partial(_gather, self._sort_input_func(), inbox, target), task)

    def _inbox(self, step_num: int, reducer: int) -> Path:
        """The folder in which a reducer has a file from each map task."""
        return Path(self._task_dir("reducer", step_num, reducer), "shuffled")

    def _sort_input_func(self) -> Any:
        """On disk, for the inline runner too, which would hold a step's records in memory."""
        whole_lines = self._shuffle.key_fields > 1  # as with SORT_VALUES
        return partial(
            _sort_lines_with_sort_bin,
            sort_bin=_SORT if whole_lines else [*_SORT, "-t", "\t", "-k", "1,1", "-s"],
            sort_values=whole_lines,
            tmp_dir=self._get_local_tmp_dir(),
        )


class InlineRunner(_HadoopShuffle, InlineMRJobRunner):
    """Every task in the driver's process, one after another."""


class LocalRunner(_HadoopShuffle, LocalMRJobRunner):
    """A process for each task, as many at once as there are cores."""

    _workers: ClassVar[Pool | None] = None

    @classmethod
    def start_workers(cls) -> None:
        """Start the processes that tasks are forked from."""
        if sys.platform == "linux":  # some of macOS's libraries crash in a fork
            cls._workers = multiprocessing.get_context("fork").Pool()

    @property
    def _forking(self) -> Pool | None:
        """The workers, unless the job's options say how many there are or how Python starts."""
        return None if self._opts["num_cores"] or self._opts["cmdenv"] else self._workers

    def _run_multiple(self, funcs: Iterable[Work], num_processes: int | None = None) -> None:
        if not self._forking:
            super()._run_multiple(funcs)
            return
        for task in [self._forking.apply_async(_pickle_safe, [func]) for func in funcs]:
            task.get()

    def _invoke_task_func(self, task_type: str, step_num: int, task_num: int) -> Any:
        program, *args = self._substep_args(step_num, task_type)
        script = self._working_dir_mgr.name("file", self._script_path)
        if self._forking and [program, *args[:1]] == [sys.executable, script]:
            step = {"step_num": step_num, "num_steps": self._num_steps()}
            failure = partial(_TaskFailedException, **step, task_type=task_type, task_num=task_num)
            return partial(run_script, args, failure)
        return super()._invoke_task_func(task_type, step_num, task_num)


def _in_turn(first: Work, second: Work) -> None:
    first()
    second()


def _partition(output: Path, shuffle: Shuffle, parts: list[Path]) -> None:
    files: dict[int, BinaryIO] = {}
    with ExitStack() as stack:
        for block in whole(output).blocks():
            for reducer, lines in shuffle.runs(block):
                if reducer not in files:
                    parts[reducer].parent.mkdir(parents=True, exist_ok=True)
                    files[reducer] = stack.enter_context(parts[reducer].open("wb"))
                files[reducer].write(lines)
    output.unlink()


def _gather(sort: Callable[[list[str], str], None], inbox: Path, target: str) -> None:
    parts = sorted(inbox.glob("*"))
    sort([str(part) for part in parts], target)
    for part in parts:
        part.unlink()
