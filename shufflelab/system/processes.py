"""Find a process with all that it started, and end them."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterable
from contextlib import suppress

import psutil


def tree(pid: int) -> list[psutil.Process]:
    """The process, and then its descendants. Empty if it has ended."""
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def of_user(user: int) -> list[psutil.Process]:
    """Every process of a user, also those whose parents have ended."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().real == user:
                found.append(process)
    return found


def reap_when_ended(child: "subprocess.Popen[bytes]") -> None:
    """Wait for it in the background, so that it leaves no zombie."""
    threading.Thread(target=child.wait, daemon=True).start()


def kill(processes: Iterable[psutil.Process] = (), *, group: int | None = None) -> None:
    """Kill these processes, and every member of a process group. Some may have ended already.

    A `tree` misses a process whose parent has ended. A group misses one that has left the group.
    """
    if group is not None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
