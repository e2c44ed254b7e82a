"""Load a job and run its tasks, each in a process and a folder of its own.

This is the part of a check that runs the student's code.
"""

import copy
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from shufflelab.checking.elsewhere import with_own_hash
from shufflelab.checking.guard import Guarded, begun, guarded
from shufflelab.checking.mapreduce.conditions import Conditions, JobInput
from shufflelab.checking.mapreduce.phases import (
    LONGEST_SETTING,
    MOST_STEPS,
    Outline,
    Phase,
    StepOutline,
    TaskOutput,
)
from shufflelab.checking.mapreduce.tasks import Task
from shufflelab.checking.plain import plain
from shufflelab.engines.mapreduce.parcel import home_of, names_in
from shufflelab.failures import BrokenContract, Failure

T = TypeVar("T")
_Work = Callable[[Task], TaskOutput]

_SORTED_VALUES = {
    "stream.num.map.output.key.fields": 2,
    "mapreduce.partition.keypartitioner.options": "-k1,1",
}
_KEY_FIELD_PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"


class TaskFailed(Exception):
    """Ends a job."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def prepare_forks() -> None:
    """Do once what each fork with a job in it would otherwise do for itself."""
    import shufflelab.engines.mapreduce.quick_json  # noqa: F401

    _mrjobs_attributes()


def in_a_rig(
    job_class: Any, given: JobInput, conditions: Conditions, work: Callable[["Rig"], T]
) -> Guarded[T]:
    """Do some work with a job. Even its constructor runs in a fork."""
    from mrjob.job import MRJob

    prepare_forks()

    def attempt() -> Any:
        if not (isinstance(job_class, type) and issubclass(job_class, MRJob)):
            raise BrokenContract(
                "The answer must be a class that extends MRJob. Give the class's name, with no "
                "brackets after it."
            )
        try:
            return work(Rig(job_class, given, conditions, folder))
        except TaskFailed as failed:
            return failed.failure

    with tempfile.TemporaryDirectory(prefix="shufflelab-", ignore_cleanup_errors=True) as folder:
        done = guarded(attempt)
    if isinstance(done.value, Failure):
        return Guarded(done.value, done.value, done.printed)  # type: ignore[arg-type]
    return done


def _upload(entry: str) -> tuple[str, Path]:
    """The name that a task knows a file by, and its path. `FILES` can say `path#name`."""
    from mrjob.util import expand_path

    place, _, name = entry.partition("#")
    path = Path(expand_path(place)).absolute()
    if not path.exists():
        raise BrokenContract(
            f"The job's `FILES` or `DIRS` names {path.name!r}, which was not found. Put it beside "
            "the notebook, and hand it in with the notebook."
        )
    return name or path.name, path


@cache
def _own_methods(job_class: Any) -> list[Any]:
    """The job's methods, except mrjob's own. Only a fork calls this."""
    members = (it for kind in job_class.__mro__ for it in vars(kind).values())
    methods = filter(inspect.isfunction, members)
    return [each for each in methods if not str(each.__module__).startswith("mrjob.")]


@cache
def _made(job_class: Any, *args: str) -> Any:
    """Making a job takes longer than a small case does. Only a fork calls this."""
    return job_class(list(args)).sandbox()


@cache
def _mrjobs_attributes() -> set[str]:
    """Those of a job in which no answer keeps anything: its streams and its parser of options."""
    from mrjob.job import MRJob

    return {*vars(MRJob([]).sandbox()), "mr_job_script"} - {"options"}


class Rig:
    """A job with its options and side files. Its input comes with each phase."""

    def __init__(self, job_class: Any, given: JobInput, conditions: Conditions, folder: str):
        self._conditions, self._folder = conditions, folder
        self._empty_folders: list[str] = []
        self._side_files = {str(Path(folder, name)) for name in given.files}
        args = list(given.args)
        for name, lines in given.files.items():
            path = Path(folder, name)
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            args += [f"--{name}", str(path)]
        self._job = _made(job_class, *args)
        self._job.mr_job_script = lambda: str(home_of(job_class) / "job.py")
        self._uploads = dict(map(_upload, [*self._job.files(), *self._job.dirs()]))
        steps = [self._step(step.description(at)) for at, step in enumerate(self._job.steps())]
        if not steps:
            raise BrokenContract(
                "The job has no steps. Check the spelling of `mapper`, `reducer` or `steps`, and "
                "that they are indented inside the class."
            )
        if len(steps) > MOST_STEPS:
            raise BrokenContract(f"Here a job may have {MOST_STEPS} steps at most.")
        self._shuffles = [step.shuffle(conditions) for step in steps]
        self.outline = Outline(
            steps=steps, has_partitioner=bool(self._job.partitioner()), unused=self._unused(steps)
        )

    def _step(self, description: dict[str, Any]) -> StepOutline:
        roles = description.keys() & {"mapper", "combiner", "reducer"}
        if description.keys() - {"type", "jobconf", *roles} or any(
            description[role] != {"type": "script"} for role in roles
        ):
            raise BrokenContract(
                "Checks run mappers, combiners and reducers that are Python methods, and not "
                "commands, `mapper_raw` or Spark steps."
            )
        sorts = self._job.sort_values()
        jobconf = {
            **(_SORTED_VALUES if sorts else {}),
            **self._job.jobconf(),
            **description.get("jobconf", {}),
        }
        return StepOutline(
            roles=roles,
            jobconf={name: str(value)[:LONGEST_SETTING] for name, value in jobconf.items()},
            partitioner=self._job.partitioner() or (_KEY_FIELD_PARTITIONER if sorts else None),
        )

    def _unused(self, steps: list[StepOutline]) -> list[str]:
        from mrjob.job import MRJob

        job_class = type(self._job)
        methods = {name: m for name, m in vars(job_class).items() if inspect.isfunction(m)}
        called = {name for method in methods.values() for name in names_in(method.__code__)}
        if job_class.steps is MRJob.steps:
            if {"combiner", "reducer"} <= steps[0].roles:
                return []
            called.update(dir(MRJob))
        else:  # mrjob then calls only what `steps` lists, even a method named `reducer`
            if "steps" not in methods or {"getattr", "super"} & called:
                return []
        return [
            name
            for name, method in methods.items()
            if inspect.isgeneratorfunction(method) and name not in called
        ]

    def run(
        self, phase: Phase, watch_memory: bool = False, waste: int = 0, at_once: int = 1
    ) -> list[TaskOutput]:
        """Run a phase's tasks. The busiest reducer is made to take `waste` bytes more."""
        step = self._job.steps()[phase.step]
        busiest = max((lines for _, lines in phase.tasks.values()), key=len, default=None)
        works: dict[int, _Work] = {}
        for number, (file, lines) in phase.tasks.items():
            if phase.role == "mapper":
                combines = "combiner" in self.outline.steps[phase.step].roles
                works[number] = methodcaller("map", file, lines, combines)
            # A fork is most of a small task's cost, so one that would run no code is left out.
            elif lines or step["reducer_init"] or step["reducer_final"]:
                works[number] = methodcaller(
                    "reduce", lines, watch_memory, waste * (lines is busiest)
                )
        again = list(works)[:1] if self._conditions.retry else []
        turns = list(enumerate([*again, *works]))
        done: dict[int, TaskOutput] = {}
        for first in range(0, len(turns), at_once):
            with ExitStack() as tasks:
                running = {
                    number: tasks.enter_context(self._task(phase, works[number], number, turn))
                    for turn, number in turns[first : first + at_once]
                }
                done |= {number: output() for number, output in running.items()}
        return [done.get(number) or TaskOutput() for number in phase.tasks]

    @contextmanager
    def _task(
        self, phase: Phase, work: _Work, number: int, turn: int
    ) -> Iterator[Callable[[], TaskOutput]]:
        """Start a task, and give a function that waits for its output."""
        job = copy.copy(self._job) if self._conditions.isolated else self._job
        task = Task(job, phase.step, self._shuffles[phase.step], self._conditions)

        def in_folder(folder: str) -> TaskOutput:
            os.environ.update(mapreduce_task_partition=str(number), TMPDIR=folder)
            os.chdir(folder)
            tempfile.tempdir = folder
            for name, path in self._uploads.items():
                if not Path(name).exists():
                    (shutil.copytree if path.is_dir() else shutil.copy)(path, name)
            output = work(task)
            if phase.last:
                output.pairs = plain(map(job.output_protocol().read, output.lines))
            return output

        if not self._conditions.isolated:
            yield partial(in_folder, self._folder)
            return

        def in_a_process(folder: str) -> TaskOutput:
            with_own_hash(crc32(seed.encode()), *_own_methods(self._job.__class__))
            opened: list[Any] = []

            def hear(event: str, about: tuple[Any, ...]) -> None:
                if event == "open":
                    opened.append(about[0])

            if self._side_files:
                sys.addaudithook(hear)
            output = in_folder(folder)
            output.side_readings = sum(str(path) in self._side_files for path in opened)
            return output

        seed = f"{phase.step} {phase.role} {number} {turn}"
        empty = self._empty_folders
        folder = empty.pop() if empty else tempfile.mkdtemp(dir=self._folder)
        own = [value for name, value in vars(job).items() if name not in _mrjobs_attributes()]
        with begun(partial(in_a_process, folder), seed=seed, during=task.during, uses=own) as done:
            yield lambda: _output_of(done())
        with suppress(OSError):  # removing a folder can take longer than a small task does
            if not any(Path(folder).iterdir()):
                empty.append(folder)


def _output_of(task: Guarded[TaskOutput]) -> TaskOutput:
    print(task.printed, end="")
    if task.failure:
        raise TaskFailed(task.failure)
    return task.value
