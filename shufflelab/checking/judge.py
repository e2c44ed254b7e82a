"""The one path from runs to a verdict, for a student's check and for grading alike.

Nothing here touches an answer. It is reached through a `Runner`, which may be a call in this
process or a message to a sandbox, and whose outcomes may be forged or malformed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from shufflelab.checking.diagnose import diagnose, shrink
from shufflelab.checking.exercise import Budget, Case, Exercise
from shufflelab.checking.fault import Fault, Runner, gives
from shufflelab.checking.habits import IGNORED
from shufflelab.checking.interference import Interference
from shufflelab.checking.kind import Diagnosis
from shufflelab.checking.outcome import Outcome
from shufflelab.checking.verdict import Detail, Status, Verdict
from shufflelab.failures import FailureKind, clip

_WHAT_HAPPENED: dict[FailureKind, str] = {
    "contract": "gave the wrong kind of thing",
    "too slow": "was stopped",
    "out of memory": "ran out of memory",
    "crashed": "ended its own process",
}
_RAISES = Diagnosis("raises an error", "Read the error, and the last of your lines that is listed.")
_WRONG_KIND = Diagnosis("wrong kind of answer", "Compare it with the example in the task.")
_RULE = "What this case tests:"
_COMPARE = "Work out this input by hand, and find the first place where your answer differs."
_WHAT_IS_NEW = "It passed the earlier cases. Look for what is new in this input."
_ANY_INPUT = "An answer must work on any input, and not only on the check's inputs."
_SHOWN_PARTS = 4
_SHOWN_COSTS = 2
_REPLACE_THE_LINE = "Put your code in place of that line, run its cell, then run this one again."
_DISTURBED = (
    "The result is right, but its cost could not be measured, so it earns no technique points. "
    "Restart the kernel, and run the notebook again without any code that changes the kit or "
    "the engine. If you still see this, tell your instructor."
)
_LONGEST_TEXT = 1500


@dataclass(frozen=True)
class _Spending:
    budget: Budget
    limit: float
    case: Case
    outcome: Outcome

    @property
    def used(self) -> float | None:
        used = self.outcome.measures.get(self.budget.measure, math.nan)
        return used if 0 <= used < math.inf else None

    @property
    def over(self) -> bool:
        return self.used is None or self.used > self.limit

    @property
    def steps_reached(self) -> int:
        used = math.inf if self.used is None else self.used
        return sum(used <= step * self.limit for step in self.budget.steps)


@dataclass
class _Runs:
    """What the cases showed, up to the first that failed."""

    fault: Fault | None = None
    passed: int = 0
    spent: list[_Spending] = field(default_factory=list)
    printed: str = ""
    interference: str = ""

    @property
    def over(self) -> list[_Spending]:
        return [spending for spending in self.spent if spending.over]

    @property
    def share(self) -> float:
        """The part of the technique points that an answer earns although it is over a budget."""
        if not all(each.budget.steps for each in self.over):
            return 0
        stepped = {each.budget.name: each.budget for each in self.spent if each.budget.steps}
        reached = sum(
            min(each.steps_reached for each in self.spent if each.budget is budget)
            for budget in stepped.values()
        )
        return reached / sum(len(budget.steps) for budget in stepped.values())


def to_run(
    exercise: Exercise, cases: Iterable[Case], verdicts: Mapping[str, Verdict]
) -> list[Case]:
    """Leave out the cases that retest a helper while it is wrong, so its fault costs only once."""
    is_paid = any(verdicts[id].status is Status.WRONG for id in exercise.uses if id in verdicts)
    return [case for case in cases if not (is_paid and case.retests)]


def assess(exercise: Exercise, cases: Iterable[Case], run: Runner) -> Verdict:
    """Judge on public cases, stopping at the first that fails, with all the evidence."""
    cases = list(cases)
    runs = _run_all(exercise, cases, run)
    if runs.fault:
        return _failed(runs.fault, cases[: runs.passed], cases[runs.passed + 1 :])
    verdict = _right(exercise, runs)
    is_over = bool(runs.over)
    shown = [each for each in runs.spent if each.over or each.budget.steps or not is_over]
    if shown and not runs.interference:
        several = len({each.case.name for each in runs.spent}) > 1
        for budget in exercise.budgets:
            own = [each for each in shown if each.budget is budget and each.used != 0]
            first = own[: 1 if is_over else _SHOWN_COSTS]
            verdict.details += [_spending(each, name_case=several) for each in first]
        with suppress(Exception):  # if the extras are forged, only the picture is lost
            verdict.details += exercise.kind.explain(shown[0].outcome)
        verdict.measures = {
            each.budget.name: each.used for each in reversed(runs.spent) if each.used is not None
        }
    verdict.details += _text("printed", runs.printed)
    return verdict


def earns_all(exercise: Exercise, case: Case, run: Runner) -> bool:
    """Whether the answer is right and within its budgets on one case. Nothing is explained."""
    runs = _run_all(exercise, [case], run)
    return not (runs.fault or runs.over or runs.interference)


def assess_hidden(
    exercise: Exercise, public: Verdict, cases: Iterable[Case], run: Runner
) -> Verdict:
    """Settle a public verdict on hidden cases. Nothing that the answer says reaches the result."""
    if public.status is not Status.PASSED:
        return public
    cases = list(cases)
    runs = _run_all(exercise, cases, run)
    if fault := runs.fault:
        if fault.failure and fault.failure.kind == "environment":
            return environment_problem(exercise, "The engine failed on a hidden case.")
        found = diagnose(fault, fault, [*exercise.cases(), *cases[: runs.passed]], [])
        said = found or _undiagnosed(fault, is_first=False, otherwise=_ANY_INPUT)
        return _verdict(
            exercise,
            Status.WRONG,
            f'{_what_happened(fault)} on the hidden case "{fault.case.name}"',
            advice=said.advice,
            mistake=said.name,
            diagnosed=bool(found),
        )
    if runs.interference and not public.interference:
        return _right(exercise, runs)
    verdict = _right(exercise, runs)
    if not runs.over or verdict.points >= public.points:
        return public
    text = f'over budget on "{runs.over[0].case.name}" (hidden)'
    verdict.details, verdict.measures = [Detail(label="cost", text=text)], public.measures
    return verdict


def blame_helpers(
    verdict: Verdict, helpers: Sequence[Exercise], verdicts: Mapping[str, Verdict]
) -> Verdict:
    """Point a failure at the earlier exercise that it probably comes from, if there is one."""
    functions = {frame.function for frame in verdict.frames}
    inside = [helper for helper in helpers if helper.answer in functions]
    alike = [helper for helper in helpers if _fails_alike(verdict, verdicts.get(helper.id))]
    if inside:
        note = f"This happened inside your `{inside[-1].answer}`: see exercise {inside[-1].id}."
    elif alike:
        note = f"If this uses your `{alike[0].answer}`, correct exercise {alike[0].id} first."
    else:
        return verdict
    return verdict.model_copy(update={"helper_note": note})


def _fails_alike(verdict: Verdict, helper: Verdict | None) -> bool:
    if helper is None or helper.full_marks or verdict.full_marks:
        return False
    if verdict.status is Status.WRONG:
        return helper.status in (Status.WRONG, Status.NOT_ATTEMPTED)
    return helper.status is verdict.status is not Status.ENVIRONMENT


def environment_problem(exercise: Exercise, cause: str) -> Verdict:
    """The verdict when the kit or the machine failed. It is never a score."""
    return _verdict(
        exercise,
        Status.ENVIRONMENT,
        "could not be checked, and your answer is not at fault",
        details=[Detail(label="cause", text=clip(cause))],
        advice="`shufflelab doctor`, in a terminal, says what is missing and how to get it.",
    )


def _run_all(exercise: Exercise, cases: Iterable[Case], run: Runner) -> _Runs:
    runs = _Runs()
    for place, case in enumerate(cases):
        for number, trial in enumerate(exercise.kind.trials(case.given, case.measured)):
            outcome = run(trial)
            if not gives(exercise, case.expect, outcome):
                return _Runs(Fault(exercise, case, number, trial, outcome, run), place)
            runs.printed = runs.printed or outcome.printed
            if case.measured and outcome.interference:
                runs.interference = runs.interference or Interference(outcome.interference).value
            for budget in exercise.budgets if case.measured and number == 0 else ():
                if (limit := budget.limit_on(case)) is not None:
                    runs.spent.append(_Spending(budget, limit, case, outcome))
    return runs


def _right(exercise: Exercise, runs: _Runs) -> Verdict:
    verdict = _verdict(exercise, Status.PASSED, points=exercise.points)
    if runs.interference:
        verdict.interference = verdict.mistake = runs.interference
        verdict.details = [Detail(label="cost", text=runs.interference)]
        verdict.advice = _DISTURBED
    elif runs.over:
        verdict.points += round(exercise.technique * runs.share, 2)
        verdict.mistake = runs.over[0].budget.name
        causes = [exercise.kind.cause_of_cost(s.budget.measure, s.outcome) for s in runs.over]
        advice = filter(None, [*causes, *(each.budget.advice for each in runs.over)])
        verdict.advice, verdict.diagnosed = " ".join(dict.fromkeys(advice)), True
    else:
        verdict.points = exercise.out_of
    return verdict


def _failed(fault: Fault, passed: Sequence[Case], later: Sequence[Case]) -> Verdict:
    exercise, failure = fault.exercise, fault.failure
    if failure and failure.kind == "environment":
        return environment_problem(exercise, failure.message)
    if failure and failure.kind == "not attempted":
        verdict = _verdict(exercise, Status.NOT_ATTEMPTED, "not attempted", frames=failure.frames)
        verdict.details = _text("where", failure.where())
        verdict.advice = _REPLACE_THE_LINE if failure.frames else clip(failure.message)
        return verdict

    smallest, parts = shrink(fault)
    found = diagnose(fault, smallest, passed, later)
    said = found or _undiagnosed(smallest, not passed, _WHAT_IS_NEW if passed else _COMPARE)
    return _verdict(
        exercise,
        Status.WRONG,
        f'{_what_happened(fault)} on "{fault.case.name}"',
        frames=smallest.failure.frames if smallest.failure else [],
        details=_parts(parts) + _evidence(smallest),
        advice=said.advice,
        mistake=said.name,
        diagnosed=bool(found),
    )


def _what_happened(fault: Fault) -> str:
    return _WHAT_HAPPENED.get(fault.failure.kind, "raised an error") if fault.failure else "wrong"


def _undiagnosed(fault: Fault, is_first: bool, otherwise: str) -> Diagnosis:
    """With no evidence of a mistake, say only which rule the case tests."""
    case, failure = fault.case, fault.failure
    if failure and failure.kind == "contract":
        return _WRONG_KIND
    if failure and is_first and not case.parts:  # it may fail on any input
        return _RAISES
    return Diagnosis(case.name, f"{_RULE} {case.advice}" if case.advice else otherwise)


def _parts(names: list[str]) -> list[Detail]:
    listed = "; ".join(names) if len(names) <= _SHOWN_PARTS else f"{len(names)} of its parts"
    text = f"The check made the input smaller, and it still fails with only this: {listed}."
    return _text("smaller", text) if names else []


def _evidence(fault: Fault) -> list[Detail]:
    exercise, outcome, failure = fault.exercise, fault.outcome, fault.failure
    details = exercise.show(fault.case.given) if exercise.show else exercise.kind.show(fault.trial)
    with suppress(Exception):
        details += exercise.kind.circumstances(fault.trial, outcome)
    details += _text("function", str(outcome.extras.get(IGNORED, "")))
    if failure:
        details += _text("error", failure.message) + _text("while", failure.during)
        details += _text("where", failure.where())
    return details + fault.differences + _text("printed", outcome.printed)


def _spending(spending: _Spending, *, name_case: bool) -> Detail:
    budget, used = spending.budget, spending.used
    text = f"{budget.measure}: not measured" if used is None else budget.says.format(used=used)
    if steps := [budget.unit.format(step * spending.limit) for step in budget.steps]:
        reached = spending.steps_reached
        text += f". Steps reached: {reached} of {len(steps)}."
        text += f" The limit of the next is {steps[reached]}." if spending.over else ""
    elif spending.limit:
        limit = budget.unit.format(spending.limit)
        text += f". The limit is {limit}." if spending.over else f" (budget {limit})"
    return Detail(label="cost", text=f'on "{spending.case.name}": {text}' if name_case else text)


def _text(label: str, text: str) -> list[Detail]:
    return [Detail(label=label, text=clip(text.rstrip(), _LONGEST_TEXT))] if text else []


def _verdict(exercise: Exercise, status: Status, headline: str = "", **rest: Any) -> Verdict:
    return Verdict(
        exercise=exercise.id, status=status, out_of=exercise.out_of, headline=headline, **rest
    )
