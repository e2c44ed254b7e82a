"""How much of a command's time the engines take, which no change to the kit's Python can save."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

import psutil

from shufflelab.system.processes import tree

_BETWEEN_READINGS = 0.2


@dataclass
class EngineTime:
    """Of the JVMs that were started, and of the processes that they started."""

    processor: float = 0
    """Seconds of processor time."""
    busy: float = 0
    """Seconds by the clock in which they used at least half of a core."""

    @property
    def on_all_cores(self) -> float:
        """The least time by the clock in which this machine can do their work."""
        return self.processor / (os.cpu_count() or 1)


@contextmanager
def engine_time() -> Iterator[EngineTime]:
    """Nothing else may start a JVM meanwhile. A process's last moment is missed."""
    found, over, others = EngineTime(), Event(), set(psutil.pids())

    def watch() -> None:
        seen: dict[int, float] = {}
        last = time.perf_counter()
        while not over.wait(_BETWEEN_READINGS):
            seen |= _processor_seconds(others)
            now, total = time.perf_counter(), sum(seen.values())
            if total - found.processor >= (now - last) / 2:
                found.busy += now - last
            last, found.processor = now, total

    (watcher := Thread(target=watch)).start()
    try:
        yield found
    finally:
        over.set()
        watcher.join()


def _processor_seconds(others: set[int]) -> dict[int, float]:
    seconds: dict[int, float] = {}
    for pid in set(psutil.pids()) - others:
        with suppress(psutil.Error):
            if psutil.Process(pid).name() == "java":
                seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in tree(pid)}
    return seconds
