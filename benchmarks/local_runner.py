"""`run` beside stock mrjob, on the `local` engine: `python -m benchmarks.local_runner`.

Each runs lab 01's jobs in a new process, and ends with the job's pairs in memory. The clock starts
after the imports. Both must give the same pairs. The floor is the processor time that a job of
one step takes with no runner, no process and no file between its phases, shared among the cores.
"""

import argparse
import gc
import hashlib
import importlib
import json
import os
import sys
import time
from collections.abc import Iterable
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from benchmarks.commands import generated, run_module
from shufflelab.inputs import scratch

JOBS = {
    "TopSongs": "solutions.lastfm.songs",
    "UniqueSongs": "solutions.lastfm.songs",
    "Sessions": "solutions.lastfm.sessions",
}
_SCRIPT = """\
from {module} import {name} as Solution

class Job(Solution):
    pass

if __name__ == "__main__":
    Job.run()
"""


def on_stock(name: str, plays: str) -> tuple[float, Iterable[Any]]:
    """mrjob needs the job in a script of its own."""
    with scratch() as folder:
        (folder / "stock_job.py").write_text(_SCRIPT.format(module=JOBS[name], name=name))
        sys.path.append(str(folder))
        options = ["--runner", "local", "--no-conf", "--no-bootstrap-mrjob"]
        job = importlib.import_module("stock_job").Job([*options, plays])
        start = time.perf_counter()
        with job.make_runner() as runner:
            runner.run()
            pairs = list(job.parse_output(runner.cat_output()))
        return time.perf_counter() - start, pairs


def on_ours(name: str, plays: str) -> tuple[float, Iterable[Any]]:
    from shufflelab import run
    from shufflelab.notebook.pairs import from_frame

    job = getattr(importlib.import_module(JOBS[name]), name)
    start = time.perf_counter()
    frame: Any = run(job, plays, engine="local")
    return time.perf_counter() - start, from_frame(frame)


def with_no_runner(name: str, plays: str) -> tuple[float, Iterable[Any]]:
    """Only the caller can decode the result, so that part is not shared."""
    from shufflelab.engines.mapreduce.quick_json import QuickJSON

    job, protocol = getattr(importlib.import_module(JOBS[name]), name)([]), QuickJSON()

    def decoded(lines: list[bytes]) -> Iterable[Any]:
        batches = (lines[at : at + 200] for at in range(0, len(lines), 200))
        return chain.from_iterable(protocol.read_all(batch) or () for batch in batches)

    gc.disable()
    start = time.thread_time()
    with Path(plays).open(encoding="utf-8") as file:
        mapped = job.map_pairs((None, line[:-1]) for line in file)
        shuffled = sorted(starmap(protocol.write, mapped))
    output = list(starmap(protocol.write, job.reduce_pairs(decoded(shuffled))))
    reduced = time.thread_time()
    pairs = list(decoded(output))
    return (reduced - start) / (os.cpu_count() or 1) + time.thread_time() - reduced, pairs


RUNNERS = {"stock": on_stock, "ours": on_ours, "floor": with_no_runner}
ONE_STEP = {"Sessions"}
"""The jobs that have a mapper and a reducer, and nothing else."""


def measure(runner: str, name: str, plays: Path) -> tuple[float, str]:
    """The seconds, and a digest of the pairs."""
    args = ["--one", runner, name, str(plays)]
    seconds, digest = run_module("benchmarks.local_runner", args).printed.split()
    return float(seconds), digest.decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", action="append", choices=JOBS, help="only this job")
    parser.add_argument("--plays", type=int, default=5_000_000)
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        seconds, pairs = RUNNERS[options.one[0]](*options.one[1:])
        lines = "\n".join(sorted(map(json.dumps, pairs)))
        print(seconds, hashlib.sha256(lines.encode()).hexdigest())
        return
    [plays] = generated("top-songs", options.plays)
    print("| job | stock mrjob, s | `run`, s | times as fast | floor, s |\n" + "|---" * 5 + "|")
    for name in options.job or JOBS:
        runners = ["stock", "ours", *["floor"] * (name in ONE_STEP)]
        times, digests = zip(*(measure(runner, name, plays) for runner in runners), strict=True)
        if len(set(digests)) > 1:
            sys.exit(f"{name}: the runners gave different pairs")
        stock, ours, *floor = times
        cells = [f"{each:.1f}" for each in (stock, ours, stock / ours, *floor)]
        print(f"| `{name}` | {' | '.join(cells)} |{' |' * (not floor)}", flush=True)


if __name__ == "__main__":
    main()
