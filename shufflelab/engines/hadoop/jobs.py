"""Run one Hadoop Streaming command, and read its counters or the cause of its failure."""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shufflelab.engines import archives, servers
from shufflelab.engines.hadoop import client
from shufflelab.engines.java import NOTICE, java_environment
from shufflelab.errors import JobFailed
from shufflelab.inputs import scratch
from shufflelab.system.processes import kill, tree
from shufflelab.system.progress import Report, to_stderr

_KEPT_LINES = 10_000
_SHOWN_LINES = 25
_STAMP = r"[\d/-]+ [\d:,]+ "
# Hadoop was still writing to a task that had ended. Whether it says so is a matter of timing.
_INPUT_UNREAD = r"java\.io\.IOException: (Broken pipe|Stream closed)"
# Java's frames, routine records and counters, and its many ways to say that a task exited.
_NOISE = re.compile(
    rf"\s*$|\t|{_STAMP}(INFO|WARN) |packageJobJar|Streaming Command Failed|Container (exit|kill)"
    rf"|{NOTICE}|.*(subprocess failed with code 1$|Job not successful|{_INPUT_UNREAD}$)"
)


@dataclass(frozen=True)
class Finished:
    counters: dict[str, dict[str, int]]
    """The whole job's, by group and then by name."""
    log: str
    """The end of what Hadoop and, on the local job runner, the tasks wrote to standard error."""

    @property
    def said(self) -> list[str]:
        """The log without Hadoop's routine lines."""
        return [line for line in self.log.split("\n") if not _NOISE.match(line)]


def streaming(
    args: Sequence[str], *, env: Mapping[str, str] | None = None, report: Report = to_stderr
) -> Finished:
    """Run Hadoop Streaming with its own arguments, in a fresh folder: give absolute paths.

    The kit's Hadoop runs it on the local job runner. There a path with no scheme is a local file,
    and the tasks inherit `env` and find our Python first on PATH.
    """
    with scratch() as folder:
        # Hadoop links the job's files into the working folder, where the tasks then run.
        (work := folder / "work").mkdir()
        command = client.streaming_command([*map(client.qualify, args)], folder, report)
        variables = java_environment()
        variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        status, log = _run(command, work, {**variables, **(env or {})}, report)
    if not client.home():
        archives.improve(servers.instance("hadoop").jars)
    if status:
        raise JobFailed(f"Hadoop Streaming failed.\n{_cause(log, status)}")
    return Finished(_counters(log), log)


def _run(command: list[str], folder: Path, env: dict[str, str], report: Report) -> tuple[int, str]:
    lines: deque[str] = deque(maxlen=_KEPT_LINES)
    with subprocess.Popen(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if progress := re.match(rf"{_STAMP}INFO \S+ +(map \d+% reduce \d+%)$", line):
                    report(progress[1])
        except BaseException:
            kill(tree(process.pid))
            raise
    return process.returncode, "".join(lines)


def _counters(log: str) -> dict[str, dict[str, int]]:
    """The last block of counters. Any before it are single tasks'."""
    blocks = re.findall(r"Counters: \d+\n((?:\t.*\n)+)", log)
    groups: dict[str, dict[str, int]] = {}
    group: dict[str, int] = {}
    for line in blocks[-1].split("\n")[:-1] if blocks else ():
        if line.startswith("\t\t"):
            name, _, count = line[2:].rpartition("=")
            group[name] = int(count)
        else:
            group = groups.setdefault(line.strip(), {})
    return groups


def _cause(log: str, status: int) -> str:
    from shufflelab.failures import clip  # slow to import, and each `hdfs` command imports this

    said = [clip(re.sub(f"^{_STAMP}", "", x), 500) for x in log.split("\n") if not _NOISE.match(x)]
    # Every task that fails in the same way says the same.
    lines = list(reversed(dict.fromkeys(reversed(said))))[-_SHOWN_LINES:]
    if application := re.search(r"application_\d+_\d+", log):
        lines.append(f"The tasks' own messages: yarn logs -applicationId {application[0]}")
    if "subprocess failed" in log:
        return "\n".join(lines) or "A task exited with 1."
    if re.search(_INPUT_UNREAD, log):
        lines.append("A task ended before it had read all of its input.")
    return "\n".join(lines) or f"Its status was {status}."
