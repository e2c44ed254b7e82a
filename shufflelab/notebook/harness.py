"""Run a job in the checks' harness on behalf of `trace` and `measure`."""

from collections.abc import Callable
from typing import Any, TypeVar

from shufflelab.checking.mapreduce import Conditions, JobInput
from shufflelab.checking.mapreduce.driver import JobRun, drive
from shufflelab.errors import InputError, JobFailed

T = TypeVar("T")


def run_in_harness(
    job: Any,
    given: JobInput,
    conditions: Conditions,
    summarise: Callable[[JobRun], T],
    *,
    most_lines: int,
    watch_memory: bool = False,
    costs_only: bool = False,
) -> T:
    """Show what the job printed, and raise if it failed. `drive` explains the two switches."""
    tables = given.tables.values()
    if not all(isinstance(table, list | tuple) for table in tables) or not all(
        isinstance(line, str) for line in given.lines
    ):
        raise InputError("Give the input as a list of lines, such as `text.splitlines()`.")
    if len(given.lines) > most_lines:
        raise InputError(
            f"That is {len(given.lines):,} lines, and this takes at most {most_lines:,}. Give it "
            f"a slice such as `lines[:{most_lines}]`; `run` takes input of any size."
        )
    if min(conditions.mappers, conditions.reducers) < 1 or not 0 <= conditions.combiner_runs <= 2:
        raise InputError("A job needs a mapper and a reducer, and a combiner runs 0, 1 or 2 times.")
    done = drive(
        job, given, conditions, summarise, watch_memory=watch_memory, costs_only=costs_only
    )
    print(done.printed, end="")
    if failure := done.failure:
        raise JobFailed("\n".join(filter(None, [failure.message, failure.during, failure.where()])))
    return done.value
