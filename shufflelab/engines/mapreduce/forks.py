"""Run a task in a fork of a Python that has mrjob loaded, which saves a tenth of a second.

The fork must behave as a new Python would. So it comes from a process that has never seen the job:
otherwise tasks would share whatever the job's modules open or seed when they are imported.
"""

import ctypes
import multiprocessing
import os
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping
from subprocess import CalledProcessError
from typing import BinaryIO


def run_script(
    args: list[str],
    failure: Callable[[str], Exception],
    stdin: BinaryIO,
    stdout: BinaryIO,
    stderr: BinaryIO,
    folder: str,
    variables: Mapping[str, str],
) -> None:
    """Do as `python ARGS` would, and raise unless that ends well. mrjob gives the last five."""
    if child := os.fork():
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            raise failure(str(CalledProcessError(code, " ".join(args))))
        return
    status = 0
    try:
        for number, stream in enumerate((stdin, stdout, stderr)):
            os.dup2(stream.fileno(), number)
        sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
        os.chdir(folder)
        os.environ.update(variables)
        sys.argv, sys.path[:0] = args, [folder]
        multiprocessing.current_process().daemon = False  # or the job could start no process
        multiprocessing.set_start_method(None, force=True)
        runpy.run_path(f"{folder}/{args[0]}", run_name="__main__")
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            status = 1
            traceback.print_exc()
    finally:
        ctypes.pythonapi.Py_Exit(status)  # unlike `os._exit`, it runs the job's `atexit`
