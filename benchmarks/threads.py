"""Where a Spark job's processor time goes, by the names of its threads. It needs Linux."""

from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.commands import all_together

# By how a thread's name starts. The JVM's other threads start Spark, plan queries and keep books.
_PYTHON = "Python: imports, lines, rows"
_IN_JAVA = {
    "": "Spark: start-up, planning",
    "C1 ": "Java's compilers",
    "C2 ": "Java's compilers",
    "GC ": "parallel garbage collection",
    "Executor task": "Spark: tasks",
}
PARTS = [_PYTHON, *dict.fromkeys(_IN_JAVA.values())]


class Profile:
    """Each thread's processor seconds, as last sampled before it ended."""

    def __init__(self) -> None:
        self._threads: dict[int, tuple[str, float]] = {}

    def sample(self, family: list[psutil.Process]) -> int:
        """Look at these processes, and return their memory."""
        for process in family:
            with suppress(psutil.Error, OSError):
                python = process.name().startswith("python")
                for id, user, system in process.threads():
                    self._threads[id] = _PYTHON if python else _part(process.pid, id), user + system
        return all_together(family)

    def seconds(self, part: str) -> float:
        return sum(spent for its, spent in self._threads.values() if its == part)


def _part(process: int, thread: int) -> str:
    name = Path(f"/proc/{process}/task/{thread}/comm").read_text()
    return _IN_JAVA[max(filter(name.startswith, _IN_JAVA), key=len)]
