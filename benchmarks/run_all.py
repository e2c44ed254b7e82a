"""Run All on each solved lab: `python -m benchmarks.run_all [--against CHECKOUT] [LAB ...]`.

papermill runs each notebook in a new kernel, with its servers stopped and its data not yet made.
The first run on a machine also has no archives of the servers' classes.
With `--against`, another checkout runs its own notebooks by turns, in its own environment.
Each line ends with the seconds in which this checkout's JVMs were busy, and those outside any cell.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.checks import HERE, figures
from benchmarks.engine_time import engine_time
from shufflelab import labs
from shufflelab.engines import archives, servers
from shufflelab.labs import LoadedLab

# Commit 32c1a47 has a registry in place of `labs`.
_WRITE_SOLVED = """
import importlib.util, sys, nbformat
from shufflelab.course.build import source_notebook
if importlib.util.find_spec("shufflelab.labs"):
    from shufflelab.labs import load
else:
    from shufflelab.registry import lab as load
nbformat.write(source_notebook(load(sys.argv[1])), "solved.ipynb")
"""
_SHOWN_CELLS = 8


class Seconds(NamedTuple):
    whole: float
    engines_busy: float
    outside_cells: float
    """papermill's start, the kernel's start and end, and the saving of the notebook."""


def seconds(checkout: Path, lab: LoadedLab, show_cells: bool) -> Seconds:
    """The time of one papermill command. Fetching the engines' jars is left out."""
    with TemporaryDirectory() as folder:
        variables = os.environ | {
            "PATH": f"{checkout}/.conda/bin{os.pathsep}{os.environ['PATH']}",
            "JAVA_HOME": f"{checkout}/.conda/lib/jvm",
            "SHUFFLELAB_ENGINES_HOME": f"{folder}/engines",
            "SHUFFLELAB_DATA_HOME": f"{folder}/data",
        }

        def run(*command: str) -> None:
            done = subprocess.run(command, cwd=folder, env=variables, capture_output=True)
            if done.returncode:
                raise SystemExit(done.stderr.decode(errors="replace")[-3000:])

        run("python", "-c", _WRITE_SOLVED, lab.name)
        if engines := set(lab.engines) - {"spark"}:
            run("shufflelab", "engines", "install", *engines)
        try:
            with engine_time() as jvms:
                start = time.perf_counter()
                run("papermill", "solved.ipynb", "done.ipynb", "--kernel", "python3")
                spent = time.perf_counter() - start
        finally:
            run("shufflelab", "engines", "down")
            for name in engines & set(servers.names()):  # or it would run beside the next lab
                archives.make(servers.instance(name).jars)
        cells = json.loads(Path(folder, "done.ipynb").read_bytes())["cells"]
    timed = [(cell["metadata"]["papermill"]["duration"], "".join(cell["source"])) for cell in cells]
    if show_cells:
        _print_slowest(timed)
    return Seconds(spent, jvms.busy, spent - sum(duration for duration, _ in timed))


def _line(name: str, rows: list[list[Seconds]]) -> str:
    """Of the sums over some labs. Each row has one lab's time in each checkout."""
    sums = [Seconds(*map(sum, zip(*own, strict=True))) for own in zip(*rows, strict=True)]
    floor = f"; JVMs {sums[0].engines_busy:.1f} s, outside cells {sums[0].outside_cells:.1f} s"
    return f"{name:<24}{figures([each.whole for each in sums])}{floor}"


def _print_slowest(timed: list[tuple[float, str]]) -> None:
    for what, text in (
        ("cells", ""),
        ("checks", "check("),
        ("cells that start a server", "engines.up("),
    ):
        print(f"{sum(spent for spent, source in timed if text in source):9.1f} s in {what}")
    for spent, source in sorted(timed, reverse=True)[:_SHOWN_CELLS]:
        print(f"{spent:9.1f} s  {' '.join(source.split())[:130]}")


def main() -> None:
    """Print each lab's time, then the total. A lab that a checkout lacks is left out."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", metavar="LAB", type=labs.load)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--cells", action="store_true", help="also list the slowest cells")
    options = parser.parse_args()
    checkouts = [each.absolute() for each in (HERE.parent, options.against) if each]
    rows = []
    for lab in options.labs or labs.every():
        if all((each / "notebooks" / f"{lab.assignment}.ipynb").exists() for each in checkouts):
            rows.append([seconds(each, lab, options.cells) for each in checkouts])
            print(_line(lab.assignment, rows[-1:]), flush=True)
    print(_line("all", rows))


if __name__ == "__main__":
    main()
