"""How `shufflelab grade` compares with stock `nbgrader autograde`, in one run.

Both grade the same generated notebooks, each in its own copy of one course. Stock nbgrader has its
own preprocessors, so it has no sandbox and no hidden cases. Times are wall-clock times of whole
commands. The floor is the processor time of the JVMs that `shufflelab grade` starts, divided by the
number of cores.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.classroom import environment, hand_in, new_course, papers, run
from benchmarks.engine_time import engine_time
from shufflelab import labs
from shufflelab.labs import LoadedLab


@dataclass(frozen=True)
class Timed:
    """One command's cost."""

    seconds: float
    megabytes: float
    """The most that any one of the command's own processes held: not a sandbox or a kernel."""


def timed(folder: Path, *command: str) -> Timed:
    """Run a command to its end. If it fails, so does the benchmark."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, env=environment(), stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                own = psutil.Process(process.pid)
                peak = max(peak, *(p.memory_info().rss for p in (own, *own.children())))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if process.returncode:
        sys.exit(f"{printed}\n`{' '.join(command)}` failed.")
    return Timed(seconds, peak / 2**20)


def class_of(course: Path, labs: list[LoadedLab], size: int) -> None:
    """Make a course in which `size` students have handed in each lab."""
    new_course(course, labs)
    for lab in labs:
        for paper in papers(lab, size):
            hand_in(course, lab, paper)


def against_stock(scratch: Path, labs: list[LoadedLab], size: int, sample: int) -> None:
    """The whole class, lab by lab. Stock nbgrader grades one after another, so a sample is enough.

    Its first submission starts the lab's servers for the rest, so the sample comes after that one.
    A last run grades nothing, and gives the command's own start. Each start is counted once.
    """
    ours, stock = scratch / "ours", scratch / "stock"
    class_of(ours, labs, size)
    shutil.copytree(ours, stock)
    (stock / "nbgrader_config.py").write_text("get_config().CourseDirectory.course_id = 'ours'\n")
    first, *others = sorted((stock / "submitted").iterdir())
    for student in others[sample:]:
        shutil.rmtree(student)
    say("| lab | stock, s | `shufflelab grade`, s | times as fast | floor, s | mean score |")
    say("|---" * 6 + "|")
    rows = []
    for lab in labs:
        name = lab.assignment
        with engine_time() as jvms:
            own = timed(ours, "shufflelab", "grade", name).seconds
        try:
            cold, some, start = (
                timed(stock, "nbgrader", "autograde", name, *only).seconds
                for only in (["--student", first.name], [], [])
            )
        finally:
            run(stock, "shufflelab", "engines", "down")
        rows.append((cold + (some - start) * (size - 1) / sample, own, jvms.on_all_cores))
        scores = f"{mean_score(ours, name)}, {mean_score(stock, name)}"
        say(f"| {name} | {columns(*rows[-1])} | {scores} |")
    say(f"| all | {columns(*map(sum, zip(*rows, strict=True)))} | |")


def columns(theirs: float, own: float, floor: float) -> str:
    """A row's figures."""
    return f"{theirs:.0f} | {own:.0f} | {theirs / own:.1f} | {floor:.0f}"


def mean_score(course: Path, assignment: str) -> str:
    """The class's mean, to show that a grader did its work."""
    run(course, "nbgrader", "export", "--assignment", assignment)
    with (course / "grades.csv").open(newline="") as file:
        scores = [float(row["score"]) for row in csv.DictReader(file)]
    return f"{sum(scores) / len(scores):.1f}"


def scaling(scratch: Path, lab: LoadedLab, size: int, factor: int) -> None:
    """A class, and one `factor` times its size."""
    for students in (size, size * factor):
        course = scratch / f"class-of-{students}"
        class_of(course, [lab], students)
        cost = timed(course, "shufflelab", "grade")
        say(f"{lab.assignment}, class of {students}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


def say(line: str) -> None:
    """Print a figure at once."""
    print(line, flush=True)


def main() -> None:
    """Measure what the options ask for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20, help="students in the class")
    parser.add_argument(
        "--sample", type=int, default=2, help="of them that stock nbgrader grades after the first"
    )
    every = [lab.name for lab in labs.every() if lab.exercises]
    parser.add_argument("--labs", nargs="*", default=every, help="against stock")
    parser.add_argument("--scaling-lab", default="shuffle")
    parser.add_argument("--factor", type=int, default=10, help="of the larger class; 0 for none")
    options = parser.parse_args()
    sample = min(options.sample, options.size - 1)
    if options.labs and sample < 1:
        parser.error("stock nbgrader needs a sample, and one student before it")
    say(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHUFFLELAB_ENGINES_HOME"] = f"{scratch}/engines"  # not the user's own servers
        if options.labs:
            chosen = list(map(labs.load, options.labs))
            against_stock(Path(scratch), chosen, options.size, sample)
        if options.factor > 1:
            scaling(Path(scratch), labs.load(options.scaling_lab), options.size, options.factor)


if __name__ == "__main__":
    main()
