"""`measure`: what MapReduce jobs cost on one input, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

from markupsafe import Markup

from shufflelab.checking.mapreduce import kind
from shufflelab.checking.mapreduce.conditions import Conditions, JobInput
from shufflelab.checking.mapreduce.driver import JobRun
from shufflelab.notebook.harness import run_in_harness
from shufflelab.notebook.shown import Shown
from shufflelab.system.tables import html_bar, html_table, text_table

MOST_LINES = 100_000
_COLOURS = ("#d9730d", "#1f77b4", "#1a7f37", "#8250df")


@dataclass(frozen=True, repr=False)
class Measured(Shown):
    """The table, and its figures by job and by measure."""

    figures: dict[str, dict[str, float]]


def measure(
    *jobs: Any,
    on: Sequence[str] | Mapping[str, Sequence[str]],
    mappers: int = 4,
    reducers: int = 4,
    args: Sequence[str] = (),
    files: Mapping[str, Sequence[str]] | None = None,
    memory: bool = False,
) -> Measured:
    """Run each job on the checks' simulated cluster, and compare what they shuffle.

    `on` is a list of lines, or several by file name. A job may be given as `(job, files)` when it
    alone takes side files. With `memory`, reducers' memory is watched too.
    """
    figures: dict[str, dict[str, float]] = {}
    for entry in jobs:
        job, side_files = entry if isinstance(entry, tuple) else (entry, files)
        cost = run_in_harness(
            job,
            JobInput(on, args, side_files or {}),
            Conditions(mappers, reducers, values="shuffled"),
            _figures,
            most_lines=MOST_LINES,
            watch_memory=memory,
            costs_only=True,
        )
        if not memory:
            del cost[kind.MEMORY_GROWTH]
        name = job.__name__
        figures[f"{name} ({len(figures) + 1})" if name in figures else name] = cost
    measures = list(dict.fromkeys(name for cost in figures.values() for name in cost))
    return Measured(_text(figures, measures), _html(figures, measures), figures)


def _figures(run: JobRun) -> dict[str, float]:
    figures = {"records mapped": float(run.steps[0].mapped), **kind.costs(run)}
    del figures[kind.LARGEST_SHARE], figures[kind.LAST_REDUCER_BYTES]
    if sum(bool(step.loads) for step in run.steps) < 2:
        del figures[kind.LAST_REDUCER]
    if not figures[kind.SIDE_READINGS]:
        del figures[kind.SIDE_READINGS]
    return figures


def _label(measure: str) -> str:
    return {
        kind.LARGEST_REDUCER: "records into the busiest reducer",
        kind.LAST_REDUCER: "records into the last reducer",
        kind.MEMORY_GROWTH: "growth of a reducer's memory, in bytes",
    }.get(measure, measure)


def _text(figures: dict[str, dict[str, float]], measures: list[str]) -> str:
    rows = (
        (_label(measure), job, f"{cost[measure]:,.0f}")
        for measure in measures
        for job, cost in figures.items()
        if measure in cost
    )
    return "\n".join(text_table(rows, right={2}))


def _html(figures: dict[str, dict[str, float]], measures: list[str]) -> Markup:
    def cell(measure: str, cost: dict[str, float], colour: str) -> str:
        if measure not in cost:
            return ""
        most = max(each.get(measure, 0) for each in figures.values()) or 1
        label = f"{cost[measure]:,.0f}"
        # One bar alone would compare nothing.
        return html_bar(150 * cost[measure] / most, colour, label) if len(figures) > 1 else label

    rows = (
        [_label(measure), *map(partial(cell, measure), figures.values(), cycle(_COLOURS))]
        for measure in measures
    )
    return html_table(["", *figures], rows, style="white-space:nowrap")
