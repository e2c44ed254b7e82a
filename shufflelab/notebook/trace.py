"""`trace`: every record of a small job, at every stage."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from shufflelab.checking.mapreduce import Conditions, JobInput
from shufflelab.checking.mapreduce.driver import StepRun
from shufflelab.errors import InputError
from shufflelab.notebook.flow import Column, Record, draw
from shufflelab.notebook.harness import run_in_harness
from shufflelab.notebook.shown import Shown

MOST_LINES = 40
MOST_RECORDS = 120


def trace(
    job: Any,
    lines: Sequence[str] | Mapping[str, Sequence[str]],
    *,
    mappers: int = 2,
    reducers: int = 2,
    combiner_runs: int = 1,
    args: Sequence[str] = (),
    files: Mapping[str, Sequence[str]] | None = None,
    comparators: bool = False,
) -> Shown:
    """Draw `lines` moving through split, map, combine, shuffle and reduce.

    With `comparators`, a job's `KeyFieldBasedComparator` is obeyed, as it is on Hadoop alone.
    """
    steps = run_in_harness(
        job,
        JobInput(lines, args, files or {}),
        Conditions(mappers, reducers, combiner_runs, comparators=comparators),
        lambda run: run.steps,
        most_lines=MOST_LINES,
    )
    most = max(max(step.mapped, sum(map(len, step.output))) for step in steps)
    if most > MOST_RECORDS:
        raise InputError(
            f"That makes {most:,} records, and a trace draws at most {MOST_RECORDS}. "
            "Try fewer lines, or `measure`."
        )
    text, html = [], Markup()
    for number, step in enumerate(steps, start=1):
        map_side, reduce_side = _columns(step, first=number == 1)
        caption = f"Step {number}: " * (len(steps) > 1) + _caption(step)
        stages = "\n".join(map(_as_text, map_side + reduce_side))
        text += [caption, stages]
        html += Markup(
            '<div style="margin:6px 0 2px"><b>{}</b></div><div style="overflow-x:auto">{}</div>'
        ).format(caption, draw(map_side, reduce_side, stages))
    return Shown("\n".join(text), Markup('<div class="mathjax_ignore">{}</div>').format(html))


def _caption(step: StepRun) -> str:
    if not step.partitions:
        return "There is no reducer, so nothing is shuffled."
    records = sum(step.loads)
    return f"{records} record{'s' * (records != 1)} ({step.bytes_shuffled:,} bytes) " + (
        "crosses the shuffle." if records == 1 else "cross the shuffle."
    )


def _columns(step: StepRun, first: bool) -> tuple[list[Column], list[Column]]:
    destination = {line: at for at, part in enumerate(step.partitions) for line in part}
    by_key = {line.partition(b"\t")[0]: at for line, at in destination.items()}

    def column(title: str, task: str, tasks: list[list[bytes]], coloured: bool = True) -> Column:
        def record(line: bytes) -> Record:
            reducer = destination.get(line, by_key.get(line.partition(b"\t")[0]))
            return Record(_readable(line), reducer if coloured else None)

        return Column(title, task, [list(map(record, lines)) for lines in tasks])

    mapped = [task.before_combiner or task.lines for task in step.maps]
    map_side = []
    if first:
        raw = [[Record(line.decode().replace("\t", " ⇥ ")) for line in s] for s in step.splits]
        map_side.append(Column("split", "split", raw))
    elif mapped != step.splits:
        map_side.append(column("split", "part", step.splits, coloured=False))
    map_side.append(column("map", "mapper", mapped))
    if any(task.before_combiner is not None for task in step.maps):
        map_side.append(column("combine", "mapper", [task.lines for task in step.maps]))
    if not step.partitions:
        return map_side, []
    return map_side, [
        column("sort", "reducer", step.partitions),
        column("reduce", "part", step.output, coloured=False),
    ]


def _readable(line: bytes) -> str:
    """A line as `key → value`, with JSON's escapes undone."""
    halves = line.decode(errors="replace").split("\t", 1)
    try:
        return " → ".join(json.dumps(json.loads(half), ensure_ascii=False) for half in halves)
    except ValueError:  # the job has a protocol of its own
        return " → ".join(halves)


def _as_text(column: Column) -> str:
    return "\n".join(
        f"  {'' if at else column.title:<8}{column.task} {at}:  "
        + "  |  ".join(record.text for record in records)
        for at, records in enumerate(column.tasks)
    )
