"""Check the answer that each line of input names, and print the seconds that it took.

A second figure leaves out the processor time of this process and its forks.
`benchmarks.checks` runs this text in other checkouts too, so it uses only what all of them have.
"""

import importlib
import io
import os
import resource
import sys
import time
from contextlib import redirect_stdout, suppress
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import shufflelab
from shufflelab.engines import servers


def answer_for(lab: str, id: str, name: str, sort: str) -> Any:
    """The solution or the first wrong specimen. None if this checkout lacks it."""
    with suppress(ModuleNotFoundError):
        if sort == "right":
            return getattr(importlib.import_module(f"solutions.{lab}"), name, None)
        found = importlib.import_module("tests.answers").specimens(SimpleNamespace(lab=lab, id=id))
        return next((each.answer for each in found if each.sort == sort), None)
    return None


def own_seconds() -> float:
    """Forks count once they have ended."""
    forks = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + forks.ru_utime + forks.ru_stime


def cost(lab: str, id: str, name: str, sort: str) -> tuple[float, ...]:
    """What a cell's call of `check` takes. Empty if there is no such answer."""
    if (answer := answer_for(lab, id, name, sort)) is None:
        return ()
    before, own = time.perf_counter(), own_seconds()
    with redirect_stdout(io.StringIO()):
        verdict = shufflelab.check(id, answer)
    spent = time.perf_counter() - before
    time.sleep(0.02)  # the last fork ends after the verdict is shown
    if verdict.full_marks != (sort == "right"):
        raise SystemExit(f"A {sort} answer got this verdict: {verdict!r}")
    return spent, max(0, spent - (own_seconds() - own))


if __name__ == "__main__":
    # The cost of a fork grows with the process, so this one has a notebook's imports.
    for module in ("ipykernel.ipkernel", "pandas", "matplotlib.pyplot"):
        importlib.import_module(module)
    with TemporaryDirectory() as home:
        os.environ["SHUFFLELAB_ENGINES_HOME"] = home  # a search server of this checkout's own
        try:
            for line in sys.stdin:
                print(*cost(*line.split()), flush=True)
        finally:
            servers.down("search")
