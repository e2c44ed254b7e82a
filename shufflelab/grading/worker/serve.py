"""The worker: an IPython shell with no kernel, which runs statements and trials on request.

Once a student's code has run here, nothing that this process says is trusted.
"""

import builtins
import importlib
import linecache
import os
import pickle
import random
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from IPython.core.interactiveshell import InteractiveShell
from pydantic import BaseModel
from traitlets.config import Config

import shufflelab
from shufflelab import registry
from shufflelab.checking.guard import no_input
from shufflelab.checking.kind import Trial
from shufflelab.checking.local import run_beside
from shufflelab.checking.outcome import Outcome
from shufflelab.failures import Failure, clip
from shufflelab.grading.worker import statements
from shufflelab.grading.worker.protocol import Done, Parsed

_split = cache(statements.split)


class _Server:
    """Each public method is a request."""

    def __init__(self) -> None:
        self._shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        self._pristine = dict(self._shell.user_ns)
        builtins.input = no_input
        sys.path.append(os.getcwd())  # noqa: PTH109
        for name in shufflelab.__all__:
            setattr(shufflelab, name, _nothing if name in ("check", "hint") else _on_demand(name))

    def open(self, lab: str) -> Done:
        self._lab = registry.lab(lab)
        return Done()

    def parse(self, source: str) -> Parsed:
        return Parsed(statements=[statement for statement, _ in _split(source)])

    def reset(self) -> Done:
        """Forget every name. It fails if the scratch folder is too full for another exercise."""
        self._shell.user_ns.clear()
        self._shell.user_ns.update(self._pristine)
        random.seed(0)
        if shutil.disk_usage(tempfile.gettempdir()).free < 1 << 26:
            return Done(failure=Failure(kind="environment", message="The disk is full."))
        return Done()

    def execute(self, filename: str, source: str, index: int) -> Done:
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        importlib.invalidate_caches()
        try:
            tree: Any = _split(source)[index][1]
            exec(self._shell.compile(tree, filename, "exec"), self._shell.user_ns)
        except BaseException as error:
            return Done(failure=Failure.of(error))
        return Done()

    def run(self, id: str, trial: Trial) -> Outcome:
        exercise = self._lab.exercises[id]
        try:
            return run_beside(exercise, self._shell.user_ns.get(exercise.answer), trial)
        except BaseException as error:  # such as the SystemExit of an answer that is not forked
            return Outcome(failure=Failure.of(error))

    def control(self, id: str) -> Done:
        try:
            self._lab.exercises[id].kind.control()
        except Exception as error:
            return Done(
                failure=Failure(kind="environment", message=clip(str(error) or repr(error)))
            )
        return Done()


def _nothing(*args: Any, **options: Any) -> None:
    """Stands in for `check` and `hint`."""


def _on_demand(name: str) -> Callable[..., Any]:
    """A setup cell imports every tool, and most would bring pandas or matplotlib for nothing."""
    return lambda *args, **options: shufflelab.__getattr__(name)(*args, **options)


def _encode(reply: BaseModel, longest: int) -> bytes:
    try:
        data = reply.model_dump_json().encode()
        if len(data) < longest:
            return data
        message = f"Its result takes more than {longest:,} bytes, far more than the right one."
    except ValueError as error:
        message = clip(f"Its result cannot be written down: {error}")
    return Done(failure=Failure(kind="contract", message=message)).model_dump_json().encode()


def main(longest_reply: int) -> NoReturn:
    """Answer requests until the grader closes the pipe."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    me, server = os.getpid(), _Server()
    while requests.peek(1):
        name, arguments = pickle.load(requests)
        reply = getattr(server, name)(*arguments)
        if os.getpid() != me:  # a fork that the student's code made
            break
        os.dup2(nowhere, 2)  # until the first reply, it tells the grader why a start failed
        replies.write(_encode(reply, longest_reply) + b"\n")
        replies.flush()
    os._exit(0)
