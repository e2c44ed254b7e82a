"""`practice` as a student uses it, and the promise that a code keeps its problem."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell

from graders import drawn
from shufflelab import check, example, hint, labs, practice
from shufflelab.checking import Status
from shufflelab.errors import InputError
from tests.course.bundled import elsewhere

pytestmark = pytest.mark.group("spark")

PINNED = json.loads(Path(__file__).with_name("pinned.json").read_bytes())


def fingerprint(question):
    """All that decides whether an answer is right. The wording may still be improved."""
    samples = [(each.tables, each.rows) for each in question.samples]
    contract = [question.schemas, question.result, question.limit, samples]
    return hashlib.sha256(json.dumps(contract).encode()).hexdigest()[:16]


@pytest.mark.parametrize("code", PINNED)
def test_a_code_gives_the_problem_that_it_always_gave(code):
    assert fingerprint(drawn.practice(code)) == PINNED[code]


def test_the_api_in_a_code_does_not_change_the_question():
    questions = [drawn.practice(f"join-{api}2-a7k3q") for api in "mds"]
    assert [each.api for each in questions] == ["mapreduce", "dataframe", "sql"]
    assert len(set(map(fingerprint, questions))) == 1


@pytest.fixture
def shell():
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


@pytest.mark.slow
def test_the_added_cell_runs_and_its_code_opens_the_problem_again(shell, capsys):
    practice("top-n", api="mapreduce", level=2)
    cell, shown = shell.rl_next_input, capsys.readouterr().out
    code = re.search(r'check\("(top-n-m2-\w+)", Answer\)', cell)[1]
    assert shell.run_cell(cell).result.status is Status.NOT_ATTEMPTED
    capsys.readouterr()
    practice(f" {code.upper()} ")
    assert (shell.rl_next_input, capsys.readouterr().out) == (cell, shown)
    hint(code)
    assert "Hint 1 of" in capsys.readouterr().out
    (lines,) = example(code).values()
    assert lines[0].replace("\t\t", "\t*missing*\t").replace("\t", " | ") in shown


@pytest.mark.slow
def test_the_example_of_a_query_becomes_typed_views(spark):
    code = "join-s1-a7k3q"
    question = drawn.practice(code)
    example(code)
    for name, schema in question.schemas.items():
        assert ", ".join(map(" ".join, spark.table(name).dtypes)) == schema
        assert spark.table(name).count() == len(question.samples[0].tables[name])
        spark.catalog.dropTempView(name)
    assert check(code, "SELECT 1").mistake == "column missing"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["sorting"], "no topic 'sorting'. Choose one of 'per-key'"),
        (["join", "rdd"], "no API 'rdd'"),
        (["join", "sql", 4], "no level 4"),
        (["join-s1-a7k3q", "sql"], "Give the code alone"),
        (["join-s1-b7k3q"], "later version"),
        (["jion-s1-a7k3q"], "not a problem's code"),
    ],
)
def test_a_wrong_request_says_what_is_possible(arguments, said):
    with pytest.raises(InputError, match=said):
        practice(*arguments)


def test_each_practice_that_a_lab_suggests_can_be_drawn(capsys):
    texts = "\n".join(lab.source() for lab in labs.every())
    for call in {'practice("gaps")', *re.findall(r"`(practice\(.+?\))`", texts)}:
        eval(call)
        assert "**Rules**" in capsys.readouterr().out


@pytest.mark.slow
def test_the_bundle_draws_the_same_problem_and_cannot_answer_it(bundle_python, tmp_path):
    script = (
        "import importlib.util, shufflelab\n"
        "shufflelab.practice('gaps-d3-a7k3q')\n"
        "assert not importlib.util.find_spec('graders.hidden')"
    )
    done = subprocess.run(
        [bundle_python, "-c", script], cwd=tmp_path, env=elsewhere(), capture_output=True, text=True
    )
    assert drawn.practice("gaps-d3-a7k3q").text in done.stdout, done.stderr
    assert done.returncode == 0
