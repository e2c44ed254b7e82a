"""A kind of answer (a function, an MRJob, a query) and how to run one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from shufflelab.checking.outcome import Outcome
from shufflelab.checking.verdict import Detail
from shufflelab.errors import InputError
from shufflelab.failures import Failure, clip

if TYPE_CHECKING:
    from shufflelab.checking.exercise import Budget
    from shufflelab.checking.fault import Fault, Runner


@dataclass(frozen=True)
class Trial:
    """One run's input. It is pickled into the sandbox, so it holds no expected result."""

    given: Any
    conditions: Any = None
    """The kind's own settings for this run, such as how often the combiner runs."""
    measured: bool = False
    room: int = 0
    """In grading, trials in different rooms share no process and no file."""
    waste: int = 0
    """In the run of a `Control`, how much of its measure the kind must add to the answer's cost."""


@dataclass(frozen=True)
class Diagnosis:
    """A mistake for which there is evidence."""

    name: str
    advice: str


def settled(work_out: Callable[[], Outcome], printed: str) -> Outcome:
    """Work out a result from an answer's raw output. If that raises, the output is at fault."""
    try:
        outcome = work_out()
    except InputError as error:
        outcome = Outcome(failure=Failure(kind="contract", message=clip(str(error))))
    except Exception as error:
        outcome = Outcome(failure=Failure.of(error))
    outcome.printed = printed
    return outcome


class Kind(ABC):
    """`run` and `control` happen beside the student's code; the rest may happen outside."""

    engine: ClassVar[str] = "python"
    """What a run needs started: "python" (nothing), "spark" or "search"."""
    server: ClassVar[str | None] = None
    """The engine that `conduct` talks to, which grading starts."""

    def trials(self, given: Any, measured: bool) -> list[Trial]:
        """The runs that one case takes. Each must be right; budgets apply to the first."""
        return [Trial(given, measured=measured)]

    def conduct(self, trial: Trial, beside: Callable[[Trial], Outcome]) -> Outcome:
        """See a trial through, from outside the sandbox. `beside` has `run` called inside it.

        A kind that talks to a server does so here, and may call `beside` many times. A fault of
        the server's is an `EnvironmentProblem`.
        """
        return beside(trial)

    @contextmanager
    def conducting(self, beside: Callable[[Trial], Outcome]) -> Iterator["Runner"]:
        """Gives what conducts one answer's trials. A kind may keep something between them."""
        yield lambda trial: self.conduct(trial, beside)

    @abstractmethod
    def run(self, answer: Any, trial: Trial) -> Outcome:
        """Run the answer within limits. Whatever the answer does wrong is a `failure`."""

    def preload(self) -> None:
        """Load what `run` needs before the fork, so that it is loaded only once."""
        return

    def can_reuse(self, trial: Trial) -> bool:
        """Whether `run` may use a process that has run other trials and shows no trace of them."""
        return False

    @abstractmethod
    def control(self) -> None:
        """Do a small run with none of the student's code; raise if that fails too."""

    def budgets(self, own: "Sequence[Budget]") -> "Sequence[Budget]":
        """An exercise's budgets, with any that every exercise of this kind needs."""
        return own

    def diagnose(self, fault: "Fault") -> Diagnosis | None:
        """Explain a failed trial, for example by trying it again under other conditions."""
        return None

    def cause_of_cost(self, measure: str, outcome: Outcome) -> str:
        """A sentence on why a run is over its budget for `measure`, if the outcome shows why."""
        return ""

    def show(self, trial: Trial) -> list[Detail]:
        """The input of a failed trial."""
        return [Detail(label="given", text=clip(repr(trial.given)))]

    def circumstances(self, trial: Trial, outcome: Outcome) -> list[Detail]:
        """What else is worth knowing of a failed trial. The outcome may hold anything."""
        return []

    def explain(self, outcome: Outcome) -> list[Detail]:
        """A picture of what a measured run cost. The outcome may hold anything."""
        return []
