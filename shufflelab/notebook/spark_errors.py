"""Show a cell's Spark error as its cause and the student's lines, not as pages of Java frames."""

import textwrap
from types import TracebackType
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from shufflelab.engines.spark.errors import failure_of


def register(ipython: Any) -> None:
    """Only the display changes: the cell still fails, with the same exception."""
    ipython.set_custom_exc((Py4JJavaError, PySparkException), _show)


def _show(
    ipython: Any, kind: type, error: Any, trace: TracebackType, tb_offset: int | None = None
) -> None:
    failure = failure_of(error)
    lines = [
        f"Spark stopped: {failure.message}",
        textwrap.indent(failure.where(), "  "),
        "For Spark's whole report, run: import sys; print(sys.last_value)",
    ]
    error._render_traceback_ = lambda: list(filter(None, lines))
    ipython.showtraceback((kind, error, trace))
