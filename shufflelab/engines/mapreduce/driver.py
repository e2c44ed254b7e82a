"""The process that runs one job: `python -m shufflelab.engines.mapreduce.driver FOLDER`."""

import json
import logging
import os
import shutil
import signal
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

import cloudpickle

from shufflelab.engines.java import spark_home
from shufflelab.engines.mapreduce import task
from shufflelab.engines.mapreduce.parcel import RunFolder
from shufflelab.errors import JobFailed

_MAP = ("map tasks", "map input records", "map output records")
_REDUCE = ("records shuffled", "bytes shuffled", "reduce tasks", "reduce output records")


def main(folder: RunFolder) -> None:
    _end_with_caller(folder)
    try:
        _run(folder)
    except JobFailed as error:  # the engine's own account, which is worded already
        folder.account.write_text(str(error), encoding="utf-8")
        raise
    except (Exception, SystemExit) as error:
        task.record_failure(folder, error, "")
        sys.exit(1)


def _run(folder: RunFolder) -> None:
    plan = folder.read_plan()
    runner_class = _import_runner(plan.engine)
    if plan.engine == "local":
        runner_class.start_workers()  # now, so that tasks inherit neither our logging nor the job
    logging.basicConfig(level=logging.ERROR, format="%(message)s")
    job = task.load(str(folder.path), __name__)(["--no-conf", *plan.args])
    job._runner_class = lambda: runner_class
    options = job._runner_kwargs() | {
        "input_paths": plan.inputs,
        "local_tmp_dir": str(folder.temporary),
        "bootstrap_mrjob": False,
        "label": "job",
        "owner": "shufflelab",
    }
    runner = runner_class(plan, folder, **options)
    runner.run()
    _save_output(job, runner.cat_output(), folder)
    folder.counters.write_text(json.dumps(_merge(runner.counters())), encoding="utf-8")


def _save_output(job: Any, chunks: Iterable[bytes], folder: RunFolder) -> None:
    """The caller can decode JSON. Another protocol may be the job's code, which runs only here."""
    from mrjob.protocol import StandardJSONProtocol  # after `task`, which imports mrjob quickly
    from mrjob.util import to_lines

    protocol = job.output_protocol()
    # A Spark step writes what it likes, whatever the protocol.
    by_protocol = job.steps()[-1].description()["type"] == "streaming"
    if type(protocol) is StandardJSONProtocol and by_protocol and not _ends_with_a_command(job):
        with folder.json_lines.open("wb") as file:
            file.writelines(chunks)
        return
    read = partial(_read_or_split, protocol.read) if _ends_with_a_command(job) else protocol.read
    # mrjob's own `parse_output` leaves the line ending on, and so in the value of a raw protocol.
    pairs = (read(line.removesuffix(b"\n")) for line in to_lines(chunks))
    with folder.pairs.open("wb") as file:
        while batch := list(islice(pairs, 1000)):
            cloudpickle.dump(batch, file)


def _ends_with_a_command(job: Any) -> bool:
    step = job.steps()[-1].description()
    last = step.get("reducer") or step.get("combiner") or step.get("mapper") or {}
    return last.get("type") == "command"


def _read_or_split(read: Callable[[bytes], Any], line: bytes) -> Any:
    """A command may pass on a job's records, or print any text. A line with no tab is all key."""
    try:
        return read(line)
    except ValueError:
        key, tab, value = line.decode(errors="replace").partition("\t")
        return key, value if tab else None


def _import_runner(engine: str) -> Any:
    """Import only what this engine needs, because importing takes longer than a small job."""
    # mrjob's runners import all of pyspark, only to learn which folder it is in.
    stand_in = ModuleType("pyspark")
    stand_in.__file__ = str(spark_home() / "__init__.py")
    sys.modules["pyspark"] = stand_in
    from shufflelab.engines.mapreduce.simulated import InlineRunner, LocalRunner

    del sys.modules["pyspark"]
    if engine == "hadoop":
        from shufflelab.engines.mapreduce.hadoop import HadoopRunner

        return HadoopRunner
    if engine == "mrjob-spark":
        from shufflelab.engines.mapreduce.spark_runner import SparkRunner

        return SparkRunner
    return LocalRunner if engine == "local" else InlineRunner


def _merge(steps: list[dict[str, dict[str, int]]]) -> dict[str, dict[str, int]]:
    """Our counts as a group for each step, then the job's own, summed over the steps."""
    ours = {}
    own: dict[str, Counter[str]] = defaultdict(Counter)
    for number, groups in enumerate(steps, 1):
        counts = groups.pop(task.GROUP, {})
        if "map tasks" not in counts:  # mrjob leaves out a mapper that would change nothing
            counts |= dict.fromkeys(_MAP[1:], counts.get("records shuffled", 0))
        ours[f"step {number}"] = {name: counts.get(name, 0) for name in _MAP + _REDUCE}
        if task.HADOOP in groups:
            ours[f"hadoop step {number}"] = groups.pop(task.HADOOP)
        for group, counters in groups.items():
            for name, count in counters.items():
                # Streaming's counter lines cannot hold a comma, though Spark's counters can.
                own[group.replace(",", ";")][name.replace(",", ";")] += count
    for group in sorted(own):
        ours.setdefault(group, {}).update(sorted(own[group].items()))
    return ours


def _end_with_caller(folder: RunFolder) -> None:
    """The caller holds our standard input open, so its end means that the caller was killed."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        shutil.rmtree(folder.path, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    main(RunFolder(sys.argv[1]))
