"""What a warm check costs: `python -m benchmarks.checks [--against CHECKOUT] [NAME ...]`.

A name is a lab's or an exercise's. Each exercise is checked with its solution and with its first
wrong specimen. With `--against`, another checkout checks its own answers by turns, in its own
environment. Times are by the clock, so nothing else should be running. The floor is what
would be left of this checkout's time if its Python took none.
"""

import argparse
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from shufflelab import labs
from shufflelab.checking import Exercise

HERE = Path(__file__).parent
SORTS = ("right", "wrong")
Checker = subprocess.Popen[str]


@contextmanager
def checker(checkout: Path) -> Iterator[Checker]:
    """A process that stands for a notebook's kernel in that checkout."""
    command = [f"{checkout}/.conda/bin/python", "-c", (HERE / "checker.py").read_text()]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=checkout, stdin=pipe, stdout=pipe, text=True) as process:
        yield process


def seconds(process: Checker, exercise: Exercise, sort: str) -> list[float]:
    """The cost of one check, and its floor. Empty if that checkout has no such answer."""
    assert process.stdin and process.stdout
    print(exercise.lab, exercise.id, exercise.answer, sort, file=process.stdin, flush=True)
    if not (reply := process.stdout.readline()):
        raise SystemExit(f"The check of {exercise.id} failed.")
    return list(map(float, reply.split()))


def figures(costs: list[float]) -> str:
    """This checkout's seconds. With another's after them, also how many times as fast this is."""
    ratio = f"{costs[1] / costs[0]:7.2f} times as fast" if costs[1:] else ""
    return "".join(f"{cost:7.2f} s" for cost in costs) + ratio


def main() -> None:
    """Print each check's cost, then each engine's median."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    every = [each for lab in labs.every() for each in lab.exercises.values()]
    chosen = [each for each in every if {each.lab, each.id} & set(options.names)]
    if unknown := set(options.names) - {name for each in chosen for name in (each.lab, each.id)}:
        parser.error(f"no lab or exercise is named {min(unknown)}")
    checkouts = [each.absolute() for each in (HERE.parent, options.against) if each]
    table: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    with ExitStack() as stack:
        checkers = [stack.enter_context(checker(each)) for each in checkouts]
        for exercise in chosen or every:
            for process in checkers:
                seconds(process, exercise, "right")  # the first check warms the engine
            for sort in SORTS:
                found = [seconds(process, exercise, sort) for process in checkers]
                if all(found):
                    costs = [each[0] for each in found]
                    table[exercise.kind.engine, sort].append([*costs, found[0][1]])
                    print(f"{exercise.id:<24}{sort}{figures(costs)}", flush=True)
    for (engine, sort), rows in sorted(table.items()):
        *medians, floor = (median(column) for column in zip(*rows, strict=True))
        name = f"{engine}, median of {len(rows)}"
        print(f"{name:<24}{sort}{figures(medians)}; floor {floor:.2f} s")


if __name__ == "__main__":
    main()
