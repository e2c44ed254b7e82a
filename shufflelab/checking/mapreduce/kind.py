"""Answers that are MRJob classes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from shufflelab.checking.controls import FLAT, MEMORY, MEMORY_GROWTH
from shufflelab.checking.exercise import Budget
from shufflelab.checking.fault import Fault
from shufflelab.checking.kind import Diagnosis, Kind, Trial, settled
from shufflelab.checking.mapreduce.conditions import Conditions, JobInput
from shufflelab.checking.mapreduce.diagnose import NEVER_CALLED, remarks, suspects
from shufflelab.checking.mapreduce.driver import JobRun, drive, run_steps
from shufflelab.checking.mapreduce.rig import TaskFailed, in_a_rig, prepare_forks
from shufflelab.checking.mapreduce.rooms import Request, Rooms
from shufflelab.checking.outcome import Outcome
from shufflelab.checking.plain import plain
from shufflelab.checking.verdict import Detail
from shufflelab.errors import EnvironmentProblem
from shufflelab.failures import BrokenContract, Failure, clip

RECORDS_SHUFFLED = "records shuffled"
BYTES_SHUFFLED = "bytes shuffled"
LARGEST_REDUCER = "largest reducer"
"""The most records that any one reducer of any step received."""
LAST_REDUCER = "last reducer"
"""The same for the last shuffle, and for any earlier one that sent everything to one reducer."""
LARGEST_SHARE = "largest share"
"""The fraction of the job's largest shuffle that went to its busiest reducer."""
SHUFFLE_GROWTH = "shuffle growth"
"""The bytes shuffled on the whole input, divided by those on every fourth line of it."""
LAST_REDUCER_GROWTH = "last reducer growth"
"""The same for the bytes that reach the last reducer."""
LAST_REDUCER_BYTES = "last reducer bytes"
SIDE_READINGS = "side file readings"
"""The most times that one map task opened a side file. It is counted beside the answer."""
_GROWTH_OF = {SHUFFLE_GROWTH: BYTES_SHUFFLED, LAST_REDUCER_GROWTH: LAST_REDUCER_BYTES}

Parts = list[list[Any]]

_PLAIN = Conditions()
_CLUSTERS = (
    _PLAIN,
    Conditions(mappers=3, reducers=3, combiner_runs=0, values="shuffled", retry=True),
    Conditions(mappers=2, reducers=2, combiner_runs=2, values="reversed"),
)
_SHOWN_LINES = 8


def _pairs(parts: Parts) -> Any:
    return [pair for part in parts for pair in part]


class MapReduce(Kind):
    """An MRJob. A case's input is a `JobInput`, and the result is the job's [key, value] pairs.

    `view` makes another result out of the part files. `watch_memory` takes `MEMORY_GROWTH`.
    `growth` takes `SHUFFLE_GROWTH` and `LAST_REDUCER_GROWTH`, which no choice of protocol changes.
    """

    def __init__(
        self,
        *,
        view: Callable[[Parts], Any] = _pairs,
        watch_memory: bool = False,
        growth: bool = False,
    ) -> None:
        self.view, self.watch_memory, self.growth = view, watch_memory, growth

    def trials(self, given: JobInput, measured: bool) -> list[Trial]:
        if measured:
            return [Trial(given, Conditions(given.mappers, given.reducers, 1, "shuffled"), True)]
        return [Trial(given, conditions) for conditions in _CLUSTERS]

    def conduct(self, trial: Trial, beside: Callable[[Trial], Outcome]) -> Outcome:
        if not trial.measured or not trial.conditions.isolated:  # no cost is read from these
            return beside(trial)
        run = partial(self._in_rooms, beside)
        outcome = run(trial)
        if self.growth and not outcome.failure:
            small = run(replace(trial, given=trial.given.every_fourth_line()))
            if small.failure:
                return small
            for growth, size in _GROWTH_OF.items():
                outcome.measures[growth] = outcome.measures[size] / (small.measures[size] or 1)
        if self.watch_memory and outcome.measures.get(RECORDS_SHUFFLED):
            return MEMORY.prove(trial, outcome, run)
        return outcome

    def _in_rooms(self, beside: Callable[[Trial], Outcome], trial: Trial) -> Outcome:
        rooms = Rooms(trial, beside)
        try:
            run = run_steps(rooms.outline(), trial.given, trial.conditions, rooms.run)
        except TaskFailed as failed:
            return Outcome(failure=failed.failure, printed=rooms.printed)
        except (BrokenContract, ValueError, OverflowError) as error:  # such as a senseless setting
            return Outcome(failure=Failure.of(error), printed=rooms.printed)
        return settled(partial(self.summarise, run), rooms.printed)

    def run(self, answer: Any, trial: Trial) -> Outcome:
        given, conditions = trial.given, trial.conditions
        if isinstance(given, Request):
            reply = partial(given.reply, watch_memory=self.watch_memory, waste=trial.waste)
            done = in_a_rig(answer, given.setup, conditions, lambda rig: Outcome(value=reply(rig)))
        else:
            done = drive(answer, given, conditions, self.summarise)
        outcome = Outcome(failure=done.failure) if done.failure else done.value
        outcome.printed = done.printed
        return outcome

    def preload(self) -> None:
        prepare_forks()

    def can_reuse(self, trial: Trial) -> bool:
        """Memory is watched in a new process, since a library's caches fill only once."""
        phase = trial.given.phase if isinstance(trial.given, Request) else None
        is_watched = self.watch_memory and phase and phase.role == "reducer"
        return trial.conditions.isolated and not is_watched

    def control(self) -> None:
        from mrjob.job import MRJob

        class Echo(MRJob):
            def reducer(self, key: Any, values: Any) -> Any:
                yield key, list(values)

        if failure := drive(Echo, JobInput(["control"]), _PLAIN, costs).failure:
            raise EnvironmentProblem(failure.message)

    def diagnose(self, fault: Fault) -> Diagnosis | None:
        tried = {fault.trial.conditions}
        for conditions, diagnosis in suspects(fault.trial.conditions):
            if conditions not in tried and fault.passes(
                replace(fault.trial, conditions=conditions)
            ):
                return diagnosis
            tried.add(conditions)
        return NEVER_CALLED if "job" in fault.outcome.extras else None

    def show(self, trial: Trial) -> list[Detail]:
        given: JobInput = trial.given
        details = [
            Detail(label=name, text=first_lines(lines))
            for name, lines in {**given.tables, **given.files}.items()
        ]
        if given.args:
            details.append(Detail(label="options", text=" ".join(given.args)))
        return details

    def circumstances(self, trial: Trial, outcome: Outcome) -> list[Detail]:
        details = _remarks(outcome, "job", "hashed", "steps")
        if trial.conditions != _PLAIN:
            details.insert(0, Detail(label="cluster", text=str(trial.conditions)))
        return details

    def explain(self, outcome: Outcome) -> list[Detail]:
        steps: Any = outcome.extras["loads"]
        return _remarks(outcome, "job") + [
            Detail(
                label=f"step {number}" if len(steps) > 1 else "records in",
                bars=[(f"reducer {at}", load) for at, load in enumerate(loads[:12])],
            )
            for number, loads in enumerate(steps[:6], start=1)
            if loads
        ]

    def summarise(self, run: JobRun) -> Outcome:
        """The result and the measures of a finished job. A subclass may add a measure."""
        return Outcome(
            value=plain(self.view(run.parts)),
            measures=costs(run),
            extras={"loads": plain([step.loads for step in run.steps]), **remarks(run)},
        )


def _remarks(outcome: Outcome, *labels: str) -> list[Detail]:
    found = [label for label in labels if label in outcome.extras]
    return [Detail(label=label, text=clip(str(outcome.extras[label]))) for label in found]


def costs(run: JobRun) -> dict[str, float]:
    """Every measure of a finished job."""
    shuffles = [step.loads for step in run.steps if step.loads]
    parts = [step.partitions for step in run.steps if step.loads]
    funnels = [each for each in parts if sum(map(bool, each)) <= 1] + parts[-1:]
    last = [lines for partitions in funnels for lines in partitions]
    growth = [task.memory_growth for step in run.steps for task in step.reduces]
    largest = max(shuffles, key=sum, default=[0])
    return {
        RECORDS_SHUFFLED: sum(map(sum, shuffles)),
        BYTES_SHUFFLED: sum(step.bytes_shuffled for step in run.steps),
        LARGEST_REDUCER: max(map(max, shuffles), default=0),
        LAST_REDUCER: max(map(len, last), default=0),
        LAST_REDUCER_BYTES: max((sum(map(len, lines)) for lines in last), default=0),
        LARGEST_SHARE: max(largest) / (sum(largest) or 1),
        MEMORY_GROWTH: max(growth, default=0),
        SIDE_READINGS: max((t.side_readings for step in run.steps for t in step.maps), default=0),
    }


def streams(name: str, advice: str) -> Budget:
    """The budget of a reducer that must not hold its values. Give one key 5,000 or more."""
    says = "on ten times as many values, the reducer needed {used:,.0f} more bytes of memory"
    return Budget(name, MEMORY_GROWTH, FLAT, says, advice)


def stays_flat(name: str, measure: str, advice: str) -> Budget:
    """The budget for `SHUFFLE_GROWTH` or `LAST_REDUCER_GROWTH`. Packed lists grow about 4 times."""
    where = "crossed the shuffle" if measure == SHUFFLE_GROWTH else "reached the last reducer"
    says = f"on four times the input, {{used:.1f}} times as many bytes {where}"
    return Budget(name, measure, 2, says, advice, unit="{:g} times")


def flat(pair: Sequence[Any]) -> list[Any]:
    """Spread a [key, value] pair over columns, where the key or the value is itself a list."""
    return [cell for half in pair for cell in (half if isinstance(half, list) else [half])]


def first_lines(lines: Sequence[str], width: int = 160) -> str:
    """The start of some lines of text, with their tabs shown."""
    shown = [clip(line.replace("\t", " ⇥ "), width) for line in lines[:_SHOWN_LINES]]
    more = len(lines) - len(shown)
    return "\n".join(shown + [f"and {more:,} more lines"] * bool(more)) or "no lines"
