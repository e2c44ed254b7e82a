"""Properties of seeded problems: the oracle, the model answers and the near misses agree."""

from dataclasses import replace
from itertools import product

import duckdb
import pandas as pd
import pytest

from graders import drawn
from graders.drawn import cases, rules
from graders.hidden import drawn as hidden
from graders.hidden.drawn import reserved, sql
from shufflelab.checking import Outcome, Status, judge
from shufflelab.checking.compare import unmatched
from shufflelab.checking.local import runner
from shufflelab.checking.plain import plain
from shufflelab.labs.question import APIS, LEVELS

pytestmark = pytest.mark.group("spark")

GRID = list(product(drawn.TOPICS, LEVELS))
QUICK = {(1, 2, 0), (3, 2, 1), (5, 2, 2)}
"""The topic, level and API of each model answer that `make test` runs."""
SPARKS_FUNCTIONS = """
CREATE MACRO weekday(t) AS isodow(t) - 1;
CREATE MACRO to_date(t) AS CAST(t AS DATE);
CREATE MACRO date_format(t, form) AS strftime(t, '%Y-%m');
CREATE MACRO unix_timestamp(t) AS CAST(epoch(t) AS BIGINT);
"""


def sampled(quick, full):
    """Each topic and level with each seed. An odd seed draws an exam's question."""
    return pytest.mark.parametrize(
        ("topic", "level", "seed"),
        [
            pytest.param(topic, level, seed + at, marks=[pytest.mark.full] * (seed >= quick))
            for seed in range(full)
            for at, (topic, level) in enumerate(GRID)
        ],
    )


def draw(topic, level, seed):
    return cases.draw(topic, level, f"test{seed}", reserved.when if seed % 2 else None)


def hidden_samples(problem):
    return hidden.hidden_samples(hidden.described(problem), "a secret")


def assess(question, source, keep=lambda sample: True):
    question = question.model_copy(update={"samples": list(filter(keep, question.samples))})
    exercise, names = question.exercise("test"), {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), names)
    with runner(exercise, names["answer"]) as run:
        return judge.assess(exercise, exercise.cases(), run)


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection.execute(SPARKS_FUNCTIONS)


@sampled(quick=1, full=6)
def test_the_oracle_agrees_with_the_model_query_on_duckdb(duck, topic, level, seed):
    found = draw(topic, level, seed)
    question = drawn.question(found, "q", "sql", "answer")
    for sample in [*question.samples, *hidden_samples(found.problem)]:
        for name, rows in sample.tables.items():
            duck.execute(f"CREATE OR REPLACE TABLE {name} ({question.schemas[name]})")
            duck.append(name, pd.DataFrame(rows))
        theirs = plain(duck.execute(sql.query(found.problem)).fetchall())
        assert unmatched(sample.rows, theirs) == ([], []), sample.name


@sampled(quick=2, full=10)
def test_every_near_miss_fails_a_public_case_and_is_named(topic, level, seed):
    question = drawn.question(draw(topic, level, seed), "q", "sql", "answer")
    exercise = question.exercise("test")
    samples = {id(c.given): s for c, s in zip(exercise.cases(), question.samples, strict=True)}
    assert question.mistakes
    assert len({sample.name for sample in question.samples}) == len(question.samples)
    for name, advice in question.mistakes.items():

        def run(trial, name=name):
            return Outcome(value=samples[id(trial.given)].near[name])

        verdict = judge.assess(exercise, exercise.cases(), run)
        assert (verdict.status, verdict.mistake) == (Status.WRONG, name)
        assert advice in verdict.advice


@sampled(quick=1, full=1)
def test_a_case_tests_only_rules_that_the_task_states(topic, level, seed):
    found = draw(topic, level, seed)
    question = drawn.question(found, "q", "mapreduce", "answer")
    assert {each.rule for each in found.inputs[1:-1]} <= set(rules.every(found.problem))
    assert all(rule in question.text for rule in rules.every(found.problem))
    assert f"at most {question.limit:,} records" in question.text


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize(
    ("topic", "level", "api"),
    [
        pytest.param(topic, level, api, marks=[pytest.mark.full] * ((t, level, a) not in QUICK))
        for t, topic in enumerate(drawn.TOPICS)
        for level in LEVELS
        for a, api in enumerate(APIS)
        if a == (t + level) % 3 or (t, level, a) in QUICK or level == 3
    ],
)
def test_the_model_answer_gets_full_marks(topic, level, api):
    found = draw(topic, level, level + APIS.index(api))
    question = drawn.question(found, "q", api, "answer")
    question.samples.append(hidden_samples(found.problem)[0])
    verdict = assess(question, hidden.model_answer(found.problem, api, "answer"))
    assert verdict.full_marks, str(verdict)


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("api", ["mapreduce", pytest.param("sql", marks=pytest.mark.full)])
def test_a_real_answer_with_a_wrong_rule_is_named(api):
    found = draw("top-n", 1, 0)
    wrong = hidden.model_answer(replace(found.problem, ties="all"), api, "answer")
    verdict = assess(drawn.question(found, "q", api, "answer"), wrong)
    assert (verdict.points, verdict.mistake) == (0, "keeps every tied row")


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize(
    ("api", "topic", "saving", "waste"),
    [
        ("mapreduce", "per-key", "def combiner(", "def not_used("),
        pytest.param("dataframe", "join", "F.broadcast", "", marks=pytest.mark.full),
        ("sql", "join", "/*+", "/*"),
    ],
)
def test_a_wasteful_answer_loses_the_technique_points(api, topic, saving, waste):
    found = draw(topic, 1, 0)
    source = hidden.model_answer(found.problem, api, "answer").replace(saving, waste)
    question = drawn.question(found, "q", api, "answer")
    verdict = assess(question, source, keep=lambda sample: sample.measured)
    assert (verdict.status, verdict.points) == (Status.PASSED, question.points)


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("api", APIS)
def test_a_starter_is_not_attempted(api):
    question = drawn.question(draw("join", 1, 0), "q", api, "answer")
    assert assess(question, question.starter).status is Status.NOT_ATTEMPTED
