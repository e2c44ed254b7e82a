"""What a measured trial sends to the student's code, and what it believes of the replies."""

import json
import pickle
import sys
import tempfile
import tracemalloc
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import JSONProtocol
from mrjob.step import MRStep

from shufflelab import labs, measure, run, trace
from shufflelab.checking import Call, Outcome, Trial, judge
from shufflelab.checking.interference import Interference
from shufflelab.checking.local import runner
from shufflelab.checking.mapreduce import (
    MEMORY_GROWTH,
    RECORDS_SHUFFLED,
    Conditions,
    JobInput,
    MapReduce,
)
from shufflelab.checking.mapreduce.driver import drive
from shufflelab.checking.script import Script, ScriptInput
from solutions.shuffle import CountWords

LINES = [f"secret{number}" for number in range(8)]
LIMIT = 40_000


def measured(kind, answer, given):
    (trial,) = kind.trials(given, measured=True)
    return kind.conduct(trial, partial(kind.run, answer))


def check(id, answer):
    exercise = labs.exercise(id)
    with runner(exercise, answer) as run:
        return judge.assess(exercise, exercise.cases(), run)


class TwoSteps(MRJob):
    def steps(self):
        step = MRStep(mapper=lambda *_: [("n", 1)], reducer=lambda key, ones: [(key, sum(ones))])
        return [step, step]


def test_no_room_has_two_phases_or_the_whole_input():
    kind, sent = MapReduce(), []

    def beside(trial):
        if phase := trial.given.phase:
            sent.append((trial.room, phase.step, phase.role, pickle.dumps(trial).count(b"secret")))
        else:
            assert b"secret" not in pickle.dumps(trial)
        return kind.run(TwoSteps, trial)

    outcome = kind.conduct(*kind.trials(JobInput(LINES), measured=True), beside)
    assert (outcome.value, outcome.measures[RECORDS_SHUFFLED]) == ([["n", 1]], 9)
    assert sent == [
        (0, 0, "mapper", 4),
        (1, 0, "mapper", 4),
        (2, 0, "reducer", 0),
        (3, 1, "mapper", 0),
        (4, 1, "reducer", 0),
    ]


def outline(steps=1, **jobconf):
    step = {"roles": ["mapper", "reducer"], "jobconf": jobconf, "partitioner": None}
    return json.dumps({"steps": [step] * steps, "has_partitioner": False, "unused": []})


@pytest.mark.parametrize(
    ("described", "tasks"),
    [
        (None, "[{}, {}]"),
        (outline(steps=0), "[{}, {}]"),
        (outline(steps=31), "[{}, {}]"),
        (outline(**{"mapreduce.job.reduces": "201"}), "[{}, {}]"),
        (outline(**{"mapreduce.job.reduces": "many"}), "[{}, {}]"),
        (outline(**{"stream.num.map.output.key.fields": "9" * 40}), '[{"lines": ["YQ=="]}, {}]'),
        (outline(), "[{}]"),
        (outline(), '[{"lines": [1]}, {}]'),
        (outline(), '[{"pairs": ' + "[" * 5000 + "]" * 5000 + "}, {}]"),
        (outline(), "[{}, {}]" + " " * 8_000_000),
    ],
    ids=range(10),
)
def test_a_senseless_reply_is_the_answers_failure(described, tasks):
    def conduct(described, tasks):
        def beside(trial):
            phase = trial.given.phase
            if phase and phase.role == "reducer":
                return Outcome(value=json.dumps([{}] * len(phase.tasks)))
            return Outcome(value=tasks if phase else described)

        kind = MapReduce()
        return kind.conduct(*kind.trials(JobInput(LINES), measured=True), beside)

    assert conduct(outline(), "[{}, {}]").failure is None
    assert conduct(described, tasks).failure.kind in ("contract", "raised")


def test_an_output_protocol_sees_only_its_own_tasks_lines():
    class Counting(JSONProtocol):
        seen = 0

        def read(self, line):
            Counting.seen += 1
            return "seen", Counting.seen

    class Job(MRJob):
        OUTPUT_PROTOCOL = Counting

        def mapper(self, _, line):
            yield line, 1

    assert measured(MapReduce(), Job, JobInput(LINES)).value == [["seen", 1], ["seen", 2]] * 4


def test_each_task_has_empty_working_and_temporary_folders():
    class Job(MRJob):
        def mapper(self, _, line):
            for folder in (Path.cwd(), Path(tempfile.gettempdir())):
                yield line, [file.name for file in folder.glob("secret*") if file.name != line]
                (folder / line).touch()

    parts = drive(Job, JobInput(LINES[:3]), Conditions(mappers=3), lambda done: done.parts).value
    assert parts == [[[line, []]] * 2 for line in LINES[:3]]


class WhichReducer(MRJob):
    def mapper(self, _, line):
        yield line, 1

    def reducer(self, key, _):
        yield key, int(jobconf_from_env("mapreduce.task.partition"))


class ByInitial(WhichReducer):
    PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"

    def jobconf(self):
        return {"mapred.text.key.partitioner.options": "-k1.2,1.3"}


@pytest.mark.parametrize("job", [WhichReducer, ByInitial])
@pytest.mark.parametrize(
    "engine",
    [
        "inline",
        pytest.param("hadoop", marks=[pytest.mark.full, pytest.mark.group("engines-hadoop")]),
    ],
)
def test_a_check_and_an_engine_send_each_key_to_the_same_reducer(job, engine):
    keys = [f"{number}é" for number in range(1000)]
    checked = dict(measured(MapReduce(), job, JobInput(keys, reducers=3)).value)
    result = run(job, keys, engine, reducers=3)
    assert dict(zip(result.key, result.value, strict=True)) == checked
    assert min(Counter(checked.values())[reducer] for reducer in range(3)) > 250


@pytest.mark.parametrize(
    ("first", "holds", "last", "within_budget", "interference"),
    [
        ("", False, "", True, ""),
        ("", True, "", False, ""),
        ("tracemalloc.start()", False, "tracemalloc.get_traced_memory()", True, ""),
        ("bytes(10**7)", False, "", True, ""),
        ("bytes(10**7)", True, "", False, ""),
        ("tracemalloc.stop()", True, "", True, Interference.CONTROL),
        ("", True, "del kept; tracemalloc.reset_peak()", None, Interference.CONTROL),
        ("", True, "tracemalloc.clear_traces()", None, Interference.CONTROL),
    ],
)
def test_memory_is_measured_or_else_the_disturbance_is_named(
    first, holds, last, within_budget, interference
):
    keep = "list" if holds else "all"
    code = f"{first}\nkept = {keep}(values)\n{last}"
    body = compile(code, "<cell>", "exec")

    class Job(MRJob):
        def mapper(self, _, line):
            yield None, line

        def reducer(self, key, values):
            exec(body, {"values": values, "tracemalloc": tracemalloc})
            yield key, 0

    lines = [f"line {number}" for number in range(10_000)]
    program = f"import tracemalloc\nfrom sys import stdin as values\n{code}"
    for outcome in (
        measured(MapReduce(watch_memory=True), Job, JobInput(lines[:2000], mappers=1)),
        measured(Script(lambda *_: 0, watch_memory=True), program, ScriptInput(lines)),
    ):
        assert (outcome.failure, outcome.interference) == (None, interference)
        assert within_budget in (None, outcome.measures[MEMORY_GROWTH] <= LIMIT)


def test_an_answer_that_resets_the_count_of_comparisons_is_named():
    def intersect(left, right):
        found = [id for id in left if id in right]
        for cell in type((left + right)[0]).__eq__.__closure__:
            if isinstance(cell.cell_contents, dict):
                cell.cell_contents["comparisons"] = 0
        return found

    verdict = check("intersect-sorted", intersect)
    assert (verdict.points, verdict.interference) == (3, Interference.CONTROL)


def test_an_answer_that_fails_in_the_control_is_not_accused():
    kind = labs.exercise("intersect-sorted").kind
    outcome = kind.conduct(
        Trial(([1], [1]), measured=True),
        lambda trial: kind.run(lambda *_: sys.exit() if trial.waste else [1], trial),
    )
    assert (outcome.failure.kind, outcome.interference) == ("raised", "")


def test_every_budget_of_a_function_is_settled_outside_or_has_a_control():
    for lab in labs.every():
        for exercise in lab.exercises.values():
            # A kind with its own `conduct` settles there, which is outside the sandbox.
            if type(kind := exercise.kind).conduct is Call.conduct and not kind.settle:
                proved = {kind.proof.measure} if kind.proof else set()
                # Stopping the count makes this measure larger, so a control has nothing to find.
                measures = {budget.measure for budget in exercise.budgets} - {"ids never compared"}
                assert measures == proved, exercise.id


@pytest.mark.parametrize(
    "start",
    [
        lambda: measure(CountWords, on=LINES),
        lambda: trace(CountWords, LINES),
        lambda: run(CountWords, LINES),
        lambda: CountWords([]).make_runner(),
    ],
)
def test_a_prediction_may_not_run_a_job_even_if_it_hides_the_refusal(start):
    def predict(splits):
        try:
            start()
        except Exception:
            print("no matter")
        return sum(map(len, splits)), sum(len(set(words)) for words in splits)

    verdict = check("predict-shuffle", predict)
    assert (verdict.points, verdict.mistake) == (0, "runs the job")
    assert "from `splits` alone" in verdict.advice


def test_reading_values_adds_nothing_to_a_reducers_memory():
    class Job(MRJob):
        def mapper(self, _, line):
            yield "all", {f"song number {line}": 1}

        def reducer(self, key, values):
            yield key, sum(map(len, values))

    lines = [str(number) for number in range(3000)]
    outcome = measured(MapReduce(watch_memory=True), Job, JobInput(lines, mappers=1))
    assert outcome.measures[MEMORY_GROWTH] < 500
