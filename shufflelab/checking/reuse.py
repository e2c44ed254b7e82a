"""Run many trials and tasks in one fork, since a fork costs far more than a small case.

A used process is as good as a new one while the answer has changed nothing in it. That is tested
after each call and each task. At the first change or failure, the trial is run again with a new
process for each, and so are all later trials.
"""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from shufflelab.checking import guard
from shufflelab.checking.guard import Fork, Guarded, Printed
from shufflelab.checking.kind import Kind, Trial
from shufflelab.checking.outcome import Outcome
from shufflelab.checking.snapshot import Snapshot

_SECONDS = 1
"""A trial that needs longer gains nothing, and one that never ends must not be waited for twice."""


class Reuse:
    """The runs of one answer."""

    def __init__(self, kind: Kind, answer: Any) -> None:
        self._kind, self._answer = kind, answer
        self._fork: Fork[Outcome] | None = None
        self._has_given_up = False
        self._snapshot: Snapshot | None = None

    def run(self, trial: Trial) -> Outcome:
        """What the kind's `run` gives."""
        if not self._has_given_up and self._kind.can_reuse(trial):
            if not self._fork:
                self._kind.preload()
                self._fork = Fork(self._serve, _SECONDS, _SECONDS)
            with suppress(pickle.PicklingError, AttributeError, TypeError):  # of the trial
                done = self._fork.ask(trial)
                if not (done.failure or done.value.failure):
                    return done.value
            self.close()
        return self._kind.run(self._answer, trial)

    def close(self) -> None:
        """End the fork. Later runs have new processes."""
        self._has_given_up = True
        if self._fork:
            self._fork.close()

    def _serve(self, trial: Trial) -> Outcome:
        self._snapshot = self._snapshot or Snapshot(self._answer)
        guard.instead = self._in_place
        return self._kind.run(self._answer, trial)

    def _in_place(self, work: Callable[[], Any], uses: object) -> Guarded[Any]:
        also, printed = Snapshot(uses), Printed()
        with _surroundings_kept(), redirect_stdout(printed), redirect_stderr(printed):
            value = work()
        if not (self._snapshot and self._snapshot.holds() and also.holds()):
            raise RuntimeError("The answer keeps something between calls.")
        return Guarded(value, None, printed.text)


@contextmanager
def _surroundings_kept() -> Iterator[None]:
    # Copying `os.environb` itself takes as long as a small task does.
    current: dict[bytes, bytes] = os.environb._data  # type: ignore[attr-defined]
    variables, scratch = dict(current), tempfile.tempdir
    with chdir("."):
        yield
    tempfile.tempdir = scratch
    for name, _ in current.items() ^ variables.items():
        os.environb.pop(name, None)
        if name in variables:
            os.environb[name] = variables[name]
