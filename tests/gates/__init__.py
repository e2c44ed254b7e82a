"""What the gates share: every exercise and lab as a pytest parameter, and one way to grade."""

import pickle
from contextlib import closing, contextmanager
from functools import partial

import pytest

from shufflelab import labs
from shufflelab.checking import Call, Outcome, judge
from shufflelab.checking.local import Beside, ours_if_raised

LABS = labs.every()
EXERCISES = [exercise for lab in LABS for exercise in lab.exercises.values()]


def group(engine, lab):
    """Marks that keep tests on one worker, so that only one JVM has to start and grow quick."""
    if engine == "python":
        return []
    if engine != "spark":
        return [pytest.mark.group(f"engines-{engine}")]
    # Labs 02 and 06 both need a metastore.
    return [pytest.mark.group("spark-hive" if lab == "joins" else f"spark-{lab}")]


def length(lab):
    """Labs 10 and 11 have the most work for Spark."""
    return [pytest.mark.long] if lab in ("tuning", "lakehouse") else []


def param(exercise, *values, name=""):
    """A parameter whose id starts `lab/exercise`, and is slow unless of a plain function."""
    marks = [pytest.mark.slow] if not isinstance(exercise.kind, Call) else []
    marks += group(exercise.kind.engine, exercise.lab)
    marks += length(exercise.lab) if exercise.kind.engine == "spark" else []
    if "iceberg" in labs.load(exercise.lab).engines:  # each run takes seconds
        marks.append(pytest.mark.full)
    id = "/".join(filter(None, [exercise.lab, exercise.id, name]))
    return pytest.param(exercise, *values, marks=marks, id=id)


def each_exercise():
    return pytest.mark.parametrize("exercise", [param(each) for each in EXERCISES])


each_lab = pytest.mark.parametrize("lab", LABS, ids=lambda lab: f"{lab.name}/")


@contextmanager
def across_the_wall(exercise, answer):
    """Run as the grader does: the trial goes in pickled, and the outcome comes out as JSON."""

    def crossing(trial):
        outcome = beside(pickle.loads(pickle.dumps(trial)))
        return Outcome.model_validate_json(outcome.model_dump_json())

    with closing(Beside(exercise, answer)) as beside, exercise.kind.conducting(crossing) as run:
        yield lambda trial: ours_if_raised(partial(run, trial))


def check(exercise, answer):
    with across_the_wall(exercise, answer) as run:
        return judge.assess(exercise, exercise.cases(), run)


def settle(exercise, answer, public, seed, only_measured=False):
    cases = [case for case in hidden_cases(exercise, seed) if case.measured or not only_measured]
    with across_the_wall(exercise, answer) as run:
        return judge.assess_hidden(exercise, public, cases, run)


def hidden_cases(exercise, seed):
    return labs.load(exercise.lab).hidden_cases(exercise, seed)
