"""Every exercise's grader, tried on the starter, the solution and the specimen answers."""

import pickle
import sys
from functools import cache

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from shufflelab import labs
from shufflelab.checking import Call, Outcome, Status, judge
from shufflelab.checking.render import as_text
from shufflelab.course.build import student_notebook
from shufflelab.course.extract import solved
from tests.answers import specimens
from tests.gates import EXERCISES, check, each_exercise, hidden_cases, param, settle


def each_specimen(*sorts):
    return pytest.mark.parametrize(
        ("exercise", "specimen"),
        [
            param(exercise, each, name=getattr(each.answer, "__name__", str(number)))
            for exercise in EXERCISES
            for number, each in enumerate(specimens(exercise))
            if each.sort in sorts
        ],
    )


def in_python(exercise):
    return exercise.kind.engine == "python"


def answer_in(notebook, exercise):
    """What the answer's name means after the set-up and answer cells, with no demonstration."""
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.reset()
    shell.user_module.__spec__ = None  # the reset removed it, and multiprocessing reads it
    try:
        for cell in notebook.cells:
            role = cell.metadata.get("nbgrader", {})
            tags = set(cell.metadata.get("tags", ()))
            if cell.cell_type == "code" and (role.get("solution") or tags - {"demo"}):
                shell.run_cell(cell.source, store_history=True).raise_error()
            if role.get("grade_id") == exercise.id:
                break
        return shell.user_ns[exercise.answer]
    except KeyError:
        pytest.fail(f"No cell defines {exercise.answer}")


@pytest.fixture(autouse=True)
def restore_main(monkeypatch, tmp_path):
    """A shell takes over `__main__`, and makes a profile in the home folder."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield
    InteractiveShell.clear_instance()


@cache
def notebooks(name):
    """A lab's notebook as students get it, and with the solutions typed in."""
    lab = labs.load(name)
    return student_notebook(lab), solved(lab)


@each_exercise()
def test_the_starter_is_not_attempted(exercise):
    untouched, _ = notebooks(exercise.lab)
    verdict = check(exercise, answer_in(untouched, exercise))
    assert (verdict.status, verdict.points) == (Status.NOT_ATTEMPTED, 0), as_text(verdict)


@pytest.mark.parametrize("exercise", [param(e) for e in EXERCISES if isinstance(e.kind, Call)])
def test_a_solution_that_is_a_plain_function_has_full_marks_on_several_draws(exercise):
    """`test_cycle.py` grades each whole solved notebook, on one draw."""
    _, typed_in = notebooks(exercise.lab)
    answer = answer_in(typed_in, exercise)
    public = check(exercise, answer)
    for seed in range(6):
        verdict = settle(exercise, answer, public, f"student {seed}")
        assert verdict.full_marks, as_text(verdict)


@each_specimen("wrong")
def test_a_wrong_answer_is_caught_and_named(exercise, specimen):
    verdict = check(exercise, specimen.answer)
    found = (verdict.status, verdict.points, verdict.mistake)
    assert found == (Status.WRONG, 0, specimen.mistake), as_text(verdict)
    assert verdict.advice, as_text(verdict)


@each_specimen("wasteful")
def test_a_wasteful_answer_loses_only_the_technique_points(exercise, specimen):
    """Of the hidden cases, only a measured one is large enough for the waste to stop an answer."""
    public = check(exercise, specimen.answer)
    verdict = settle(exercise, specimen.answer, public, "a student", only_measured=True)
    found = (verdict.status, verdict.points, verdict.mistake)
    assert found == (Status.PASSED, exercise.points, specimen.mistake), as_text(verdict)


@each_specimen("right")
def test_another_method_has_full_marks(exercise, specimen):
    verdict = settle(exercise, specimen.answer, check(exercise, specimen.answer), "another")
    assert verdict.full_marks, as_text(verdict)


@each_exercise()
def test_the_public_results_by_rote_fail_the_hidden_cases(exercise):
    cases = exercise.cases()
    known = {repr(case.given): case.expect for case in cases}
    free = {budget.measure: 0 for budget in exercise.budgets}
    draws = [hidden_cases(exercise, seed) for seed in ("ann", "bob")]
    for guess in cases:

        def rote(trial, guess=guess):
            return Outcome(value=known.get(repr(trial.given), guess.expect), measures=free)

        public = judge.assess(exercise, cases, rote)
        assert public.status is Status.PASSED, as_text(public)
        for hidden in draws:
            assert judge.assess_hidden(exercise, public, hidden, rote).status is Status.WRONG


@pytest.mark.full
@each_exercise()
def test_the_solution_agrees_with_the_oracle_on_more_draws(exercise):
    solution = labs.load(exercise.lab).solution(exercise)
    passed = judge.assess(exercise, [], None)
    for seed in range(6 if in_python(exercise) else 2):
        verdict = settle(exercise, solution, passed, str(seed))
        assert verdict.full_marks, as_text(verdict)


@pytest.mark.full
@each_specimen("right", "wasteful")
def test_a_score_does_not_depend_on_the_cases_drawn(exercise, specimen):
    """Wrong specimens fail a public case, so the draw cannot matter to them."""
    points = exercise.out_of if specimen.sort == "right" else exercise.points
    passed = judge.assess(exercise, [], None)  # so the draw alone has to find any waste
    for seed in range(3 if in_python(exercise) else 1):
        verdict = settle(exercise, specimen.answer, passed, str(seed))
        assert verdict.points == points, as_text(verdict)


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda each: f"{each.lab}/{each.id}")
def test_hidden_cases_differ_only_in_their_data_and_can_enter_the_sandbox(exercise):
    ann, again, bob = (hidden_cases(exercise, seed) for seed in ("ann", "ann", "bob"))
    assert [(c.name, c.advice, c.measured) for c in ann] == [
        (c.name, c.advice, c.measured) for c in bob
    ]
    assert [case.expect for case in ann] == [case.expect for case in again]
    assert [repr(case.given) for case in ann] != [repr(case.given) for case in bob]
    assert all(case.advice for case in ann)
    assert any(case.measured for case in ann) == bool(exercise.budgets)
    for case in ann:
        for trial in exercise.kind.trials(case.given, case.measured):
            assert b"graders.hidden" not in pickle.dumps(trial)
