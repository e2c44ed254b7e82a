"""Run a student's code in a fork, so that it cannot hang, crash or change the caller.

It stops accidents. It is not a sandbox, and does not stop code that means harm.
"""

import builtins
import gc
import io
import os
import pickle
import random
import resource
import select
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any, Generic, NoReturn, TypeVar

import psutil

from shufflelab.checking.region import use_fixed_region
from shufflelab.errors import EnvironmentProblem
from shufflelab.failures import BrokenContract, Failure, Frame, Interrupted, clip, student_frames
from shufflelab.system.processes import kill

T = TypeVar("T")

CPU_SECONDS = 5
"""Processor time for one call or task. A busy machine does not use it up."""
WALL_SECONDS = 40
"""For code that waits instead of computing."""
MEMORY_BYTES = 1 << 30
_KEPT_OUTPUT = 4000

_inside_guard = False
_waiting = False
"""Whether this process is waiting for a fork of its own."""
_reapers: list[threading.Thread] = []
"""Threads that wait for killed forks, so that a verdict does not wait for memory to be freed."""
instead: "Callable[[Callable[[], Any], object], Guarded[Any]] | None" = None
"""In a fork that `reuse` made, what `guarded` does in place of forking again."""


@dataclass(frozen=True)
class Guarded(Generic[T]):
    """What came back from the fork. There is a `value` unless there is a `failure`."""

    value: T
    failure: Failure | None
    printed: str


class Printed(io.TextIOBase):
    """Stands in for standard output, and keeps only the start of what it is given."""

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str, /) -> int:
        if len(self.text) < _KEPT_OUTPUT:
            self.text = clip(self.text + text[:_KEPT_OUTPUT], _KEPT_OUTPUT)
        return len(text)


def guarded(
    work: Callable[[], T], *, seed: str = "", during: Callable[[], str] = str, uses: object = None
) -> Guarded[T]:
    """Call `work` in a fork, with `random` seeded. On failure, `during` says how far it got.

    `uses` has whatever the work could change, apart from what the answer itself refers to.
    """
    with begun(work, seed=seed, during=during, uses=uses) as result:
        return result()


@contextmanager
def begun(
    work: Callable[[], T], *, seed: str, during: Callable[[], str], uses: object
) -> Iterator[Callable[[], Guarded[T]]]:
    """As `guarded`, but the caller goes on. It gets a function that waits for the result."""
    if instead:
        random.seed(seed)
        yield partial(instead, work, uses)
        return
    with closing(Fork(lambda _: work(), CPU_SECONDS, WALL_SECONDS, seed, during)) as fork:
        fork.send(None)
        yield fork.reply


class Fork(Generic[T]):
    """A process that serves requests, each within the limits, until one fails or it is closed."""

    def __init__(
        self,
        serve: Callable[[Any], T],
        cpu_seconds: float,
        wall_seconds: float,
        seed: str = "",
        during: Callable[[], str] = str,
    ) -> None:
        self._replies, reply = os.pipe()
        request, self._requests = os.pipe()
        self._is_killed = False
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # a kernel has threads
                self._pid = os.fork()
        except OSError as error:
            _close(self._replies, reply, request, self._requests)
            message = f"No process could be started for the check: {error}"
            raise EnvironmentProblem(message) from error
        if self._pid == 0:
            _close(self._replies, self._requests)
            _child(serve, request, reply, (cpu_seconds, wall_seconds), seed, during)
        _close(request, reply)

    def ask(self, request: object) -> Guarded[T]:
        """The reply to one request. After a failure, ask no more."""
        self.send(request)
        return self.reply()

    def send(self, request: object) -> None:
        while _reapers:  # so that no killed fork still holds a lock or a port
            _reapers.pop().join()
        with suppress(BrokenPipeError):
            _write(self._requests, request)

    def reply(self) -> Guarded[T]:
        """Wait for the reply to what was sent."""
        global _waiting
        # Time spent waiting for a task is the task's, so a guarded caller's own clock is paused.
        paused = signal.setitimer(signal.ITIMER_REAL, 0)[0] if _inside_guard else 0
        try:
            _waiting = True
            reply = _read(self._replies, time.monotonic() + 10 * WALL_SECONDS)
        except KeyboardInterrupt:
            raise Interrupted(_whereabouts(self._pid, self._replies)) from None
        finally:
            _waiting = False
            if paused:
                signal.setitimer(signal.ITIMER_REAL, paused)
        if reply:
            result: Guarded[T] = pickle.loads(reply)
            return result
        self._kill()
        _, status, usage = os.wait4(self._pid, 0)
        if reply is None or usage.ru_utime + usage.ru_stime >= CPU_SECONDS:
            late = "It was still running at the time limit."
            return _failed(Failure(kind="too slow", message=late))
        code = os.waitstatus_to_exitcode(status)
        how = f"with exit code {code}" if code >= 0 else f"by signal {-code}"
        return _failed(Failure(kind="crashed", message=f"The process was ended {how}."))

    def close(self) -> None:
        """End it and all that it started."""
        if self._is_killed:
            return
        self._kill()
        if not _inside_guard:  # there, a thread's memory would count against the answer
            reaper = threading.Thread(target=os.waitpid, args=(self._pid, 0), daemon=True)
            with suppress(RuntimeError):  # if no thread can be started
                reaper.start()
                _reapers.append(reaper)
                return
        os.waitpid(self._pid, 0)

    def _kill(self) -> None:
        self._is_killed = True
        _close(self._replies, self._requests)
        kill(group=None if _inside_guard else self._pid)
        os.kill(self._pid, signal.SIGKILL)


def _close(*pipes: int) -> None:
    for pipe in pipes:
        os.close(pipe)


def _whereabouts(group: int, pipe: int) -> list[Frame]:
    """Ask the forks which of the student's lines they are running."""
    with suppress(OSError):
        os.killpg(group, signal.SIGINT)
    reply = _read(pipe, time.monotonic() + 2)
    done = pickle.loads(reply) if reply else None
    failure = done and (done.failure or done.value)  # a job gives a task's failure as its value
    return failure.frames if isinstance(failure, Failure) else []


def _failed(failure: Failure, printed: str = "") -> Guarded[Any]:
    return Guarded(None, failure, printed)


def _write(pipe: int, message: object) -> None:
    data = pickle.dumps(message)
    with os.fdopen(pipe, "wb", closefd=False) as stream:
        stream.write(len(data).to_bytes(8) + data)


def _read(pipe: int, deadline: float | None = None) -> bytes | None:
    """A message: empty if its sender ended without one, and None if the deadline came first."""
    data = bytearray()
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    while len(data) < 8 or len(data) < 8 + int.from_bytes(data[:8]):
        if not poll.poll(deadline and max(0, deadline - time.monotonic()) * 1000):
            return None
        chunk = os.read(pipe, 1 << 20)
        if not chunk:
            return b""
        data += chunk
    return bytes(data[8:])


def _child(
    serve: Callable[[Any], Any],
    requests: int,
    replies: int,
    limits: tuple[float, float],
    seed: str,
    during: Callable[[], str],
) -> NoReturn:
    printed = Printed()
    me = os.getpid()

    def reply(result: Guarded[Any]) -> None:
        if os.getpid() != me:  # a fork that the answer made
            os._exit(0)
        _set_timers(0, 0)
        if result.failure and not result.failure.during:
            result.failure.during = clip(during())
        _write(replies, result)
        if result.failure:
            os._exit(0)

    def out_of_time(number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and _waiting:  # the fork that is running replies first
            return
        # This exits instead of raising, which a bare `except` in the loop would swallow.
        seconds = limits[number != signal.SIGPROF]
        late = f"It was still running after {seconds} seconds."
        stack = traceback.extract_stack(frame)
        start = max(at for at, entry in enumerate(stack) if entry.name == "_child")
        failure = Failure(
            kind="too slow",
            message="It was interrupted." if number == signal.SIGINT else late,
            frames=student_frames(stack[start:]),
        )
        reply(_failed(failure, printed.text))

    try:
        _confine(printed, out_of_time)
        while request := _read(requests):
            _set_timers(*limits)
            random.seed(seed)
            try:
                value = serve(pickle.loads(request))
            except BaseException as error:
                traceback.clear_frames(error.__traceback__)  # frees what a MemoryError was holding
                _limit_memory(MEMORY_BYTES + (1 << 28))
                reply(_failed(Failure.of(error), printed.text))
            reply(Guarded(value, None, printed.text))
    finally:
        os._exit(1)


def _confine(printed: Printed, out_of_time: Callable[[int, FrameType | None], None]) -> None:
    global _inside_guard
    if not _inside_guard:
        os.setpgid(0, 0)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in (0, 1, 2):
            os.dup2(nowhere, standard)
        builtins.input = no_input
        use_fixed_region()
        signal.set_wakeup_fd(-1)
        _limit_memory(MEMORY_BYTES)
        # For a loop inside C code, where Python's signal handlers never get a turn.
        _lower(resource.RLIMIT_CPU, int(CPU_SECONDS) + 2)
        signal.signal(signal.SIGXCPU, signal.SIG_DFL)
        _lower(resource.RLIMIT_CORE, 0)
    _inside_guard = True
    gc.freeze()  # or a collection would touch, and so copy, every page of the kernel
    sys.stdout = sys.stderr = printed
    for number in (signal.SIGPROF, signal.SIGALRM, signal.SIGINT):
        signal.signal(number, out_of_time)


def _set_timers(cpu_seconds: float, wall_seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, wall_seconds)


def _limit_memory(room: int) -> None:
    if sys.platform == "linux":  # macOS does not enforce the limit
        _lower(resource.RLIMIT_DATA, psutil.Process().memory_info().data + room)


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def no_input(prompt: object = "", /) -> NoReturn:
    """Stands in for `input`."""
    raise BrokenContract("It called input(). Nobody is there to type: use the arguments instead.")
