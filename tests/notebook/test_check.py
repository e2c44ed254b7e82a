"""What a student gets from `check`, `hint`, `trace` and `measure` when things go wrong."""

import itertools
import math
import os
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from mrjob.job import MRJob
from mrjob.step import MRStep

from shufflelab import check, hint, labs, measure, trace
from shufflelab.checking import Case, Detail, Outcome, Status, Verdict, guard, judge
from shufflelab.checking.interference import Interference
from shufflelab.checking.render import as_html, as_text
from shufflelab.errors import InputError, JobFailed
from shufflelab.failures import Failure
from solutions.shuffle import CombineWords, CountWords, split_words
from tests.answers.lastfm import NoSeparator
from tests.waiting import wait_for


@pytest.fixture(autouse=True)
def fresh_kernel(monkeypatch):
    monkeypatch.setattr("shufflelab.notebook.check.latest", {})
    monkeypatch.setattr("shufflelab.notebook.check._hints_given", Counter())


def detail(verdict, label):
    return next(each.text for each in verdict.details if each.label == label)


def test_an_exception_points_at_the_students_line_and_no_other():
    class Job(CountWords):
        def mapper(self, _, line):
            yield line.splt(), 1

    verdict = check("count-words", Job)
    assert verdict.status is Status.WRONG
    assert detail(verdict, "where").endswith("in mapper:  yield line.splt(), 1")
    assert "\n" not in detail(verdict, "where")
    assert detail(verdict, "while") == "the mapper had just read 'ho ho hum'"


def test_print_in_a_mapper_is_shown_and_breaks_nothing(only):
    only("count-words", 0)

    class Job(CountWords):
        def mapper(self, _, line):
            print("saw", line)
            print("x" * 10**7, file=sys.stderr)
            yield from split_words(line)

    verdict = check("count-words", Job)
    assert verdict.full_marks
    assert detail(verdict, "printed").startswith("saw ho ho hum\nxxx")
    assert len(as_text(verdict)) < 2000


def swallow_everything(line):
    while True:
        try:  # noqa: SIM105
            sum(range(1000))
        except:  # noqa: E722
            pass


def wait_for_ever(line):
    time.sleep(10**6)


def loop_in_c(line):
    return sum(itertools.count())


@pytest.mark.parametrize(
    ("answer", "limit"),
    [
        (swallow_everything, "CPU_SECONDS"),
        (wait_for_ever, "WALL_SECONDS"),
        pytest.param(loop_in_c, "CPU_SECONDS", marks=pytest.mark.slow),
    ],
)
def test_an_answer_that_never_ends_is_stopped(answer, limit, monkeypatch):
    monkeypatch.setattr(guard, limit, 0.2)
    verdict = check("split-words", answer)
    assert (verdict.status, verdict.mistake) == (Status.WRONG, "takes too long")
    if answer is not loop_in_c:
        assert f"in {answer.__name__}:" in detail(verdict, "where")


@pytest.mark.parametrize(
    ("answer", "mistake", "error"),
    [
        (lambda line: os._exit(3), "crashes the process", "exit code 3"),
        (lambda line: sys.exit(), "raises an error", "SystemExit"),
        (lambda line: input(), "wrong kind of answer", "Nobody is there to type"),
        ([("hello", 1)], "wrong kind of answer", "must be a function"),
    ],
)
def test_an_answer_cannot_take_the_kernel_with_it(answer, mistake, error):
    verdict = check("split-words", answer)
    assert (verdict.status, verdict.mistake) == (Status.WRONG, mistake)
    assert error in detail(verdict, "error")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_running_out_of_memory_is_named():
    verdict = check("split-words", lambda line: bytearray(2 * guard.MEMORY_BYTES))
    assert verdict.mistake == "runs out of memory"


def test_a_check_leaves_the_kernels_variables_alone():
    seen = []
    check("split-words", lambda line: seen.append(line) or split_words(line))
    assert seen == []


def test_wrong_columns_are_named_in_every_exercise_that_gives_a_table():
    exercise = labs.exercise("totals-in-hive")
    case = exercise.cases()[0]
    names = ["cust_id", "cust_fname", "total", "payments"]
    for columns, mistake in (names[1:], "column missing"), ([*names, "x"], "column not asked for"):
        outcome = Outcome(value={"columns": columns, "types": [""] * len(columns), "rows": []})
        assert judge.assess(exercise, [case], lambda _, given=outcome: given).mistake == mistake


def test_a_verdict_that_the_first_release_stored_reads_as_it_did():
    stored = {"exercise": "x", "status": "passed", "points": 2, "out_of": 5, "advice": "Combine."}
    verdict = Verdict.model_validate(stored | {"headline": "right result, 2 of 5 points"})
    assert str(verdict) == "◐ x  right result, 2 of 5 points\n  Combine."
    assert str(verdict.worded_for(10)).startswith("◐ x  right result, 4 of 10 points\n")


class Returns(MRJob):
    def mapper(self, _, line):
        return line, 1


class YieldsASet(MRJob):
    def mapper(self, _, line):
        yield line, {1}


class Misspelt(MRJob):
    def maper(self, _, line):
        yield line, 1


@pytest.mark.parametrize(
    ("job", "error"),
    [
        (Returns, "must give pairs"),
        (YieldsASet, "Records travel as JSON"),
        (Misspelt, "has no steps"),
        (split_words, "must be a class that extends MRJob"),
    ],
)
def test_a_job_of_the_wrong_shape_is_told_what_is_wanted(job, error):
    assert error in detail(check("count-words", job), "error")


@pytest.mark.parametrize("role", ["combiner", "reducer"])
def test_an_error_names_the_key_that_it_happened_on_and_not_the_next(role):
    def divide(self, word, counts):
        yield word, sum(counts) / 0

    job = type("Job", (CountWords,), {role: divide})
    assert detail(check("count-words", job), "while") == f'the {role} had just read "ho"\t1'


def test_an_answer_that_fails_only_on_the_large_case_still_gets_advice(only):
    only("combine-words", 0, -1)

    class LongWordsOffByOne(CombineWords):
        def reducer(self, word, counts):
            yield word, sum(counts) + (len(word) > 5)

    verdict = check("combine-words", LongWordsOffByOne)
    assert verdict.mistake == "ten thousand words"
    assert verdict.advice.startswith("It passed the earlier cases.")


def test_a_misnamed_method_is_pointed_out(only):
    only("combine-words", -1)

    class Job(CountWords):
        def combine(self, word, counts):
            yield word, sum(counts)

    assert detail(check("combine-words", Job), "job").startswith("mrjob never calls combine.")


def test_a_wrong_job_of_several_steps_shows_where_its_records_went():
    class Job(CountWords):
        def steps(self):
            return [*super().steps(), MRStep(reducer=lambda word, counts: [])]

    assert detail(check("count-words", Job), "steps").endswith("step 2: 2 records in, 0 out")


def test_a_partitioners_mistake_shows_what_it_hashed():
    verdict = check("song-partition", NoSeparator)
    hashed, key = detail(verdict, "hashed").split("  of the key  ")
    assert hashed == key


def test_a_task_with_a_side_effect_is_caught(tmp_path):
    class Job(CountWords):
        def mapper(self, _, line):
            task = Path(tmp_path, f"{Path.cwd().parent.name}-{line}")  # one folder for each job
            if not task.exists():
                task.touch()
                yield from split_words(line)

    assert check("count-words", Job).mistake == "task has a side effect"


def test_a_job_that_finishes_in_the_mapper_assumes_one_mapper(only):
    only("count-words", 1)

    class Job(MRJob):
        def mapper_init(self):
            self.counts = Counter()

        def mapper(self, _, line):
            self.counts.update(line.split())

        def mapper_final(self):
            yield from self.counts.items()

        def reducer(self, word, counts):
            yield word, max(counts)

    assert check("count-words", Job).mistake == "assumes one mapper"


def test_a_failing_helper_is_named_by_its_exercise():
    def split_words(line):
        raise NotImplementedError

    class Job(CountWords):
        def mapper(self, _, line):
            yield from split_words(line)

    verdict = check("count-words", Job)
    assert verdict.status is Status.NOT_ATTEMPTED
    assert "see exercise split-words" in verdict.helper_note
    assert "see exercise split-words" in str(verdict)


def test_a_fault_of_ours_is_never_the_students(monkeypatch):
    def refuse():
        raise BlockingIOError("Resource temporarily unavailable")

    monkeypatch.setattr(os, "fork", refuse)
    verdict = check("split-words", split_words)
    assert verdict.status is Status.ENVIRONMENT
    assert "No process could be started" in detail(verdict, "cause")


def test_nothing_said_on_a_hidden_case_reaches_the_verdict():
    exercise = labs.exercise("split-words")
    passed = judge.assess(exercise, [], None)
    cases = [Case("a rule", ("SECRET",), [["SECRET", 1]], advice="Mind the rule.")]
    kinds = ("raised", "contract", "too slow", "not attempted", "environment")
    failures = [Failure(kind=kind, message="SECRET", during="SECRET") for kind in kinds]
    for failure in [None, *failures]:
        outcome = Outcome(value="SECRET", printed="SECRET", failure=failure)
        verdict = judge.assess_hidden(exercise, passed, cases, lambda _, given=outcome: given)
        assert verdict.points == 0
        assert "SECRET" not in verdict.model_dump_json()


@pytest.mark.parametrize("used", [None, -1, math.nan, math.inf, -math.inf])
def test_a_missing_or_senseless_measure_is_over_budget(used):
    exercise = labs.exercise("combine-words")
    case = exercise.cases()[-1]
    measures = {} if used is None else {"records shuffled": used}
    outcome = Outcome(value=case.expect, measures=measures)
    verdict = judge.assess(exercise, [case], lambda _: outcome)
    assert (verdict.points, verdict.measures, verdict.interference) == (exercise.points, {}, "")
    assert "not measured" in detail(verdict, "cost")


@pytest.mark.parametrize("public_cost", [5, 10**6])
@pytest.mark.parametrize("where", ["public", "hidden"])
@pytest.mark.parametrize(
    ("said", "name"), [(Interference.RECORD, Interference.RECORD), ("SECRET", Interference.OTHER)]
)
def test_interference_costs_the_technique_points_and_is_named(said, name, where, public_cost):
    exercise = labs.exercise("combine-words")
    case = exercise.cases()[-1]

    def run(side, cost):
        measures, interference = {"records shuffled": cost}, said if side == where else ""
        return lambda _: Outcome(value=case.expect, measures=measures, interference=interference)

    public = judge.assess(exercise, [case], run("public", public_cost))
    verdict = judge.assess_hidden(exercise, public, [case], run("hidden", 5))
    assert (verdict.status, verdict.points, verdict.interference) == (Status.PASSED, 2, name)
    assert name in as_text(verdict)
    assert "SECRET" not in verdict.model_dump_json()


def test_costs_name_their_case_when_there_are_several_and_show_only_two():
    exercise = labs.exercise("combine-words")
    case = exercise.cases()[-1]
    outcome = Outcome(value=case.expect, measures={"records shuffled": 5, "shuffle growth": 0})

    def costs(*names):
        cases = [replace(case, name=name) for name in names]
        details = judge.assess(exercise, cases, lambda _: outcome).details
        return [each.text.partition("5")[0] for each in details if each.label == "cost"]

    assert costs("one") == [""]
    assert costs("one", "two", "three") == ['on "one": ', 'on "two": ']


def test_a_students_text_stays_text():
    text = "<img src=x onerror=alert(1)>\x1b[2J"
    details = [Detail(label=text, text=text, header=[text], rows=[[text]], bars=[(text, 1)])]
    verdict = Verdict(
        exercise="x", status=Status.WRONG, out_of=1, headline=text, advice=text, details=details
    )
    assert "<img" not in as_html(verdict)
    assert "\x1b" not in as_text(verdict)
    assert "<img" not in trace(CountWords, [text])._repr_html_()


def test_stock_nbgrader_is_given_the_points(monkeypatch, only):
    only("combine-words", -1)
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert check("combine-words", CountWords) == 2.0


def test_each_hint_call_gives_one_more(capsys):
    counts = []
    for _ in range(4):
        hint("split-words")
        counts.append(capsys.readouterr().out.count("Hint "))
    assert counts == [1, 2, 3, 3]


def test_a_misspelt_id_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'split-words'"):
        hint("split_words")


def test_a_trace_shows_every_stage():
    drawn = trace(CombineWords, ["a a b", "a"], reducers=1)
    assert drawn.text.splitlines() == [
        "3 records (18 bytes) cross the shuffle.",
        "  split   split 0:  a a b",
        "          split 1:  a",
        '  map     mapper 0:  "a" → 1  |  "a" → 1  |  "b" → 1',
        '          mapper 1:  "a" → 1',
        '  combine mapper 0:  "a" → 2  |  "b" → 1',
        '          mapper 1:  "a" → 1',
        '  sort    reducer 0:  "a" → 2  |  "a" → 1  |  "b" → 1',
        '  reduce  part 0:  "a" → 3  |  "b" → 1',
    ]
    assert drawn.html.count('stroke-width="1.5"') == 3


def test_a_trace_wraps_long_records_to_fit_the_page():
    class Echo(MRJob):
        def mapper(self, _, line):
            yield "ann", line.split("\t")

        def reducer(self, user, plays):
            yield user, next(plays)

    drawn = trace(Echo, ["2009-05-04T11:30:00Z\tBlur\tTender\tlast", ""])
    picture = ElementTree.fromstring(drawn.html).find(".//svg")
    assert int(picture.get("viewBox").split()[2]) < 1000
    assert sum("last" in (row.text or "") for row in picture.iter("text")) == 4
    endless = ElementTree.fromstring(trace(Echo, ["la " * 500]).html)
    assert [len(record.findall("text")) for record in endless.iter("g")] == [4] * 4


def test_measure_counts_what_crosses():
    figures = measure(CountWords, CombineWords, on=["a a b", "a"], mappers=2).figures
    assert "side file readings" not in figures["CountWords"]
    assert [cost["records shuffled"] for cost in figures.values()] == [4, 3]


def test_measure_runs_tasks_at_once_and_reports_any_one_that_fails(tmp_path, capsys):
    class Meeting(MRJob):
        def mapper(self, _, line):
            (tmp_path / line).touch()
            wait_for(lambda: len(list(tmp_path.iterdir())) >= 4)
            print(line)
            yield line, 1 / int(line)

    assert measure(Meeting, on=list("123456"), mappers=6).figures["Meeting"]["records mapped"] == 6
    assert capsys.readouterr().out.split() == list("123456")
    with pytest.raises(JobFailed, match=r"(?s)ZeroDivisionError.*had just read '0'"):
        measure(Meeting, on=list("1203"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [("one text", "list of lines"), (["a"] * 41, "at most 40"), (["a " * 200], "at most 120")],
)
def test_a_trace_refuses_what_it_cannot_draw(lines, message):
    with pytest.raises(InputError, match=message):
        trace(CountWords, lines)


def test_a_trace_of_a_failing_job_says_why():
    with pytest.raises(JobFailed, match="must give pairs"):
        trace(Returns, ["one line"])
