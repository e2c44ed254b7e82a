"""Start, recognise and end the processes of an engine, which outlive the one that starts them."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import psutil

from shufflelab.engines.java import java_environment, java_home, without_notices
from shufflelab.engines.servers import nobody
from shufflelab.engines.servers.model import Instance, Process
from shufflelab.system.processes import kill, reap_when_ended, tree

# After a reboot, a recorded id may be another program's. Ours have a token in this variable.
_MARK = "SHUFFLELAB_ENGINE_TOKEN"
# Settings meant for the user's other installations would redirect ours.
_FOREIGN = ("HADOOP_", "HBASE_", "HIVE_", "YARN_", "TEZ_", "KAFKA_", "CLASSPATH")

T = TypeVar("T")


def spawn(process: Process, instance: Instance, token: str) -> "subprocess.Popen[bytes]":
    log = instance.log(process.name)
    if log.exists():
        log.replace(log.with_suffix(".log.1"))
    inherited = java_environment().items()
    kept = {name: value for name, value in inherited if not name.startswith(_FOREIGN)}
    wanted = {**kept, "JAVA_HOME": str(java_home()), **process.env, _MARK: token}
    env = {name: value for name, value in wanted.items() if value is not None}
    reading, writing = os.pipe()
    with (
        log.open("ab") as sink,
        os.fdopen(reading, "rb") as stdin,
        os.fdopen(writing, "wb", 0) as feed,
    ):
        feed.write(process.input)
        child = subprocess.Popen(
            process.command,
            cwd=instance.folder,
            env=env,
            stdin=stdin,
            pass_fds=[writing] if process.input else [],
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
    reap_when_ended(child)
    return child


def alive(pid: int, token: str) -> bool:
    try:
        return _read(psutil.Process(pid), psutil.Process.environ).get(_MARK) == token
    except psutil.Error:
        return False


def stop(pid: int, token: str, grace: float, saved: Callable[[], bool] = lambda: False) -> None:
    """Ask a process to end. After `grace`, or once it has `saved`, kill it and all it started."""
    family = tree(pid)
    if alive(pid, token):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM)
            os.killpg(pid, signal.SIGCONT)
        _wait(family[:1], grace, saved)
        kill(family, group=pid)
        _wait(family, 10)
    # A JVM that was killed, or that crashed, may leave this socket in the way of a later one.
    if not any(map(_lives, family[:1])):
        with contextlib.suppress(OSError):
            Path(f"/tmp/.java_pid{pid}").unlink()


def sweep(token: str) -> None:
    """Kill what is left of a start: a crashed server's children have no parent to be found by."""
    strays = [each for each in psutil.process_iter() if alive(each.pid, token)]
    kill(strays)
    _wait(strays, 10)


def listeners(pid: int) -> set[tuple[str, int]]:
    """Where a process and its descendants take TCP connections."""
    found = set()
    for member in tree(pid):
        with contextlib.suppress(psutil.Error):
            sockets = _read(member, lambda each: each.net_connections("tcp"))
            found |= {(s.laddr[0], s.laddr[1]) for s in sockets if s.status == psutil.CONN_LISTEN}
    return found


def telling_line(log: Path) -> str:
    """The line of a log that best says why its process failed: the root cause, if it has one."""
    lines = without_notices(log.read_text(encoding="utf-8", errors="replace")).strip().splitlines()
    # Elasticsearch ends with this error, which gives no cause.
    lines = [line for line in lines if "did not exit normally" not in line] or lines
    for pattern in (r"\b(FATAL|ERROR)\b|^Exception in|^Error\b", r"^[\w.]+(Exception|Error)\b"):
        for at in reversed(range(len(lines))):
            if re.search(pattern, lines[at]):
                return _root_cause(lines[at:])
    return lines[-1] if lines else "it wrote nothing"


def _read(process: psutil.Process, read: Callable[[psutil.Process], T]) -> T:
    """In a container, root may look into another user's process only as that user."""
    try:
        return read(process)
    except psutil.AccessDenied:
        if not nobody.is_ours(process.uids().real):
            raise
    with nobody.reading():
        return read(process)


def _root_cause(lines: list[str]) -> str:
    cause = lines[0]
    if cause.startswith("Error occurred during initialization"):  # Java says why on the next line
        return ": ".join(lines[:2])
    for line in lines[1:]:
        if re.match(r"(Caused by: )?[\w.$]+(Exception|Error)\b", line):
            cause = line.removeprefix("Caused by: ")
        elif re.search(r"\b(INFO|WARN)\b", line):
            break
    return cause


def _wait(
    members: list[psutil.Process], seconds: float, enough: Callable[[], bool] = lambda: False
) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_lives, members)) and time.monotonic() < deadline and not enough():
        time.sleep(0.02)


def _lives(member: psutil.Process) -> bool:
    try:
        # A JVM's first thread turns zombie while the others still hold its ports and locks.
        return member.is_running() and (
            member.status() != psutil.STATUS_ZOMBIE or member.num_threads() > 1
        )
    except psutil.Error:
        return False
