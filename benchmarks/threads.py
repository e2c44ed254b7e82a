"""Where each large job's processor time goes: `python -m benchmarks.threads`. Needs Linux."""

import argparse
from pathlib import Path

import psutil

from benchmarks.commands import INPUTS, generated, run_job
from benchmarks.jobs import SCALED, SIZES

# By how a thread's name starts. The JVM's other threads start Spark, plan queries and keep books.
THREADS = {
    "python": "Python: imports, checking lines",
    "": "Spark: start-up, planning",
    "C1 ": "Java's compilers",
    "C2 ": "Java's compilers",
    "GC ": "garbage collection",
    "Executor task": "Spark: tasks",
}
PARTS = list(dict.fromkeys(THREADS.values()))


def part_of(process: psutil.Process, thread: int) -> str:
    if process.name().startswith("python"):
        return THREADS["python"]
    name = Path(f"/proc/{process.pid}/task/{thread}/comm").read_text()
    return THREADS[max(filter(name.startswith, THREADS), key=len)]


def profile(job: str, inputs: list[Path]) -> dict[str, float]:
    """Processor seconds by part, as last sampled before each thread ended."""
    threads: dict[int, tuple[str, float]] = {}

    def sample(family: list[psutil.Process]) -> int:
        for process in family:
            for id, user, system in process.threads():
                threads[id] = part_of(process, id), user + system
        return 0

    run_job(job, inputs, "spark", sample)
    return {part: sum(spent for its, spent in threads.values() if its == part) for part in PARTS}


def main() -> None:
    large = [job for job, (name, _) in INPUTS.items() if name in SCALED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", action="append", choices=large, help="only this job")
    print(f"| job | {' | '.join(PARTS)} |\n{'|---' * (len(PARTS) + 1)}|")
    for job in parser.parse_args().job or large:
        seconds = profile(job, generated(job, SIZES[INPUTS[job][0]]))
        print(f"| `{job}` |", *(f"{seconds[part]:.1f} |" for part in PARTS), flush=True)


if __name__ == "__main__":
    main()
