"""Run a job in a driver process, so that it can neither change its caller nor outlive it."""

import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mrjob.job import MRJob

from shufflelab.engines import servers
from shufflelab.engines.hadoop import client
from shufflelab.engines.java import without_notices
from shufflelab.engines.mapreduce import ENGINES
from shufflelab.engines.mapreduce.parcel import RunFolder, RunPlan, home_of, pack
from shufflelab.engines.mapreduce.quick_json import QuickJSON
from shufflelab.engines.mapreduce.task import LAUNCHER, MOST_PRINTED
from shufflelab.errors import EnvironmentProblem, InputError, JobFailed
from shufflelab.failures import Failure, clip
from shufflelab.system.processes import kill, tree
from shufflelab.system.progress import Report

MOST_REDUCERS = 200
"""The simulated runners hold a file open for each, and macOS allows a process 256."""

_MOST_PRINTED_LINES = 50


@dataclass(frozen=True)
class Finished:
    """A job's results, which last as long as the folder that it ran in."""

    counters: dict[str, dict[str, int]]
    _run: RunFolder

    @property
    def json_lines(self) -> Path | None:
        """The last step's output, if `JSONProtocol` wrote it."""
        return self._run.json_lines if self._run.json_lines.exists() else None

    def pairs(self) -> Iterator[tuple[Any, Any]]:
        """The last step's output, in no particular order."""
        if self.json_lines:
            protocol = QuickJSON()
            with self.json_lines.open("rb") as file:
                while lines := file.readlines(2**16):  # JSON allows their endings
                    yield from protocol.read_all(lines) or map(protocol.read, lines)
        else:
            with self._run.pairs.open("rb") as file:
                while file.peek(1):
                    yield from pickle.load(file)


def execute(
    job: type,
    engine: str,
    inputs: Sequence[Path | str],
    folder: Path,
    *,
    args: Sequence[str] = (),
    reducers: int | None = None,
    master: str | None = None,
    names: Mapping[Any, str] | None = None,
    show: Report = print,
) -> Finished:
    """Run `job` on staged `inputs`. What its tasks print goes to `show`.

    Hadoop also takes `hdfs://` addresses, which it reads in place.
    `folder` is the caller's `scratch()`. If the caller is killed, the driver removes it.
    """
    validate(job, engine, reducers)
    if engine == "hadoop":
        _prepare_hadoop(inputs, show)
    plan = RunPlan(
        engine=engine,
        inputs=[str(path) for path in inputs],
        args=list(args),
        reducers=reducers or min(max(2, os.cpu_count() or 2), MOST_REDUCERS),
        master=master or os.environ.get("SHUFFLELAB_SPARK_MASTER"),
        names={str(path): name for path, name in (names or {}).items()},
        home=str(home_of(job)),
    )
    run = RunFolder(folder)
    for each in (run.printed, run.failures, run.temporary):
        each.mkdir(parents=True)
    run.job.write_bytes(pack(job))
    run.plan.write_bytes(pickle.dumps(plan))
    run.launcher.write_text(LAUNCHER.format(folder=str(folder)), encoding="utf-8")
    try:
        status = _drive(run)
    finally:
        if printed := _printed(run):
            show(printed)
    if status or not run.counters.exists():
        raise _failure(job, engine, run, status)
    return Finished(json.loads(run.counters.read_bytes()), run)


def doing(folder: Path) -> str:
    """How far the job that `execute` is running in `folder` has come."""
    path = RunFolder(folder).progress
    marks = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
    if not marks:
        return "waiting for the first task"
    phase = marks[-1].rpartition(" ")[0]
    records = sum(int(mark.removeprefix(phase)) for mark in marks if mark.startswith(phase))
    return f"{phase}s: {records:,} records read"


def validate(job: object, engine: str, reducers: int | None) -> None:
    """Refuse what cannot be run, before any input is read."""
    if isinstance(job, MRJob):
        raise InputError(f"Give the class itself, {type(job).__name__}, without brackets.")
    if not (isinstance(job, type) and issubclass(job, MRJob)) or job is MRJob:
        raise InputError(f"The job must be a subclass of MRJob, not {clip(repr(job), 80)}.")
    if engine not in ENGINES:
        raise InputError(f"An MRJob runs on {', '.join(ENGINES)}; there is no engine {engine!r}.")
    validate_reducers(reducers)


def validate_reducers(reducers: int | None) -> None:
    if reducers is not None and reducers not in range(1, MOST_REDUCERS + 1):
        raise InputError(f"The number of reducers is from 1 to {MOST_REDUCERS}, not {reducers!r}.")


def _prepare_hadoop(inputs: Sequence[Path | str], show: Report) -> None:
    """Do here what the user should hear about as it happens, since the driver is silent."""
    if client.home():
        servers.up("hadoop")  # only checks that it answers
    else:
        servers.install("hadoop", report=show)
    for path in inputs:
        client.qualify(str(path))


def _drive(run: RunFolder) -> int:
    environment = os.environ | {
        # Tasks change folder, and must still find the modules that the caller can import.
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONWARNINGS": "ignore::DeprecationWarning",
        "TMPDIR": str(run.temporary),
    }
    with (
        run.log.open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.driver", str(run.path)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        ) as driver,
    ):
        try:
            return driver.wait()
        finally:
            # Spark's Python workers have a process group of their own.
            kill(tree(driver.pid) if driver.poll() is None else (), group=driver.pid)
            driver.wait()


def _printed(run: RunFolder) -> str:
    printed = b"".join(file.read_bytes() for file in sorted(run.printed.iterdir()))
    lines = printed[:MOST_PRINTED].decode(errors="replace").splitlines()
    if len(lines) > _MOST_PRINTED_LINES or len(printed) > MOST_PRINTED:
        lines[_MOST_PRINTED_LINES:] = ["… the tasks printed more, which is not shown."]
    return "\n".join(lines)


def _failure(job: type, engine: str, run: RunFolder, status: int) -> Exception:
    headline = f"{job.__name__} failed on {engine}"
    first = min(run.failures.glob("*.json"), default=None)
    if first is None and run.account.exists():
        return JobFailed(f"{headline}: {run.account.read_text(encoding='utf-8')}")
    if first is None:
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        return JobFailed(f"{headline}: its process ended with {cause}.\n{_log_end(run)}".strip())
    failure = Failure.model_validate_json(first.read_bytes())
    if failure.kind == "environment":
        return EnvironmentProblem(failure.message)
    parts = [f"{headline}: {failure.during}" if failure.during else f"{headline}.", failure.where()]
    if failure.message.startswith("mrjob.step.StepFailedException"):
        # No task left word, so the engine itself failed, and mrjob knows only its command line.
        parts.append(_log_end(run) or failure.message)
    else:
        parts.append(failure.message.removeprefix("mrjob.local._TaskFailedException: "))
    if failure.during and not failure.frames and re.search("unpack|not iterable", failure.message):
        parts.append("Each thing that it yields must be a pair: `yield key, value`.")
    return JobFailed("\n".join(filter(None, parts)))


def _log_end(run: RunFolder) -> str:
    """The last things that the engine said, without the frames of its stack traces."""
    lines = without_notices(run.log.read_text(encoding="utf-8", errors="replace")).splitlines()
    said = [line for line in lines if line[:1].strip() and not line.startswith("Traceback")]
    return "\n".join(clip(line, 300) for line in said[-6:])
