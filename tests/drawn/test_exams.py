"""An exam, from `course exam` to exported grades."""

import json
import shutil
import subprocess
import zipfile
from html import unescape
from pathlib import Path

import nbformat
import pytest

from graders.hidden.drawn import hidden_samples
from shufflelab.errors import InputError
from shufflelab.labs.drawn import DATA, Paper
from tests.course.bundled import elsewhere
from tests.drawn.test_practice import fingerprint
from tests.drawn.test_problems import assess
from tests.school import cell_of

pytestmark = [pytest.mark.slow, pytest.mark.long, pytest.mark.group("exam")]

OPTIONS = ("--topic", "top-n", "--topic", "join", "--api", "mapreduce", "--questions", "2")
CLASS = ("ann", "bob", "cat", "dan")


def run(school, *arguments, status=0):
    result = school.shufflelab(*arguments)
    assert result.exit_code == status, result.output
    return result.output


def enrol(school, *students):
    lines = (f"{name},{int(name, 36)}\n" for name in students)
    (school.root / "class.csv").write_text("username,lms_user_id\n" + "".join(lines))
    run(school, "course", "roster", "class.csv")


def file_of(school, student, kind="papers"):
    return school.root / "exams" / school.name / kind / f"{student}.ipynb"


def papers(school):
    return {f.stem: f.read_bytes() for f in file_of(school, "").parent.glob("*.ipynb")}


def carried(school, student):
    (cell,) = (c for c in nbformat.read(file_of(school, student), 4).cells if c.id == DATA)
    return Paper.unpack(cell.source.split('"')[1])


def as_exam(school):
    school.name = "midterm"
    return school


@pytest.fixture(scope="module")
def drawn_exam(founded_school, tmp_path_factory):
    school = as_exam(founded_school.copy(tmp_path_factory.mktemp("exam") / "course"))
    (school.root / ".shufflelab" / "secret").write_text("17" * 32)
    enrol(school, *CLASS)
    assert "4 new" in run(school, "course", "exam", "midterm", *OPTIONS)
    return school


@pytest.fixture
def exam(drawn_exam, tmp_path):
    return as_exam(drawn_exam.copy(tmp_path / "course"))


@pytest.fixture(scope="module")
def graded(drawn_exam, tmp_path_factory):
    """Ann is right, Bob hands in Ann's paper, and Cat tries two ways round the questions."""
    school = as_exam(drawn_exam.copy(tmp_path_factory.mktemp("graded") / "course"))
    key = file_of(school, "ann", "keys").read_text()
    cats = nbformat.read(file_of(school, "cat", "keys"), 4)
    cell_of(cats, "question-1").source = "import graders.drawn\n" + cell_of(
        cats, "question-1"
    ).source.replace("def mapper(self, _, line):", "def mapper(self, _, line):\n        graders")
    cell_of(cats, "question-2").source = cell_of(cats, "question-2").source.replace(
        "combiner=self.combiner, ", ""
    )
    with zipfile.ZipFile(school.root / "canvas.zip", "w") as download:
        for name, text in {"ann": key, "bob": key, "cat": nbformat.writes(cats)}.items():
            download.writestr(f"{name}_{int(name, 36)}_1_{name}.ipynb", text)
    run(school, "course", "import", "midterm", "canvas.zip")
    (school.root / "submitted" / "eve" / "midterm").mkdir(parents=True)
    (school.root / "submitted" / "eve" / "midterm" / "eve.ipynb").write_text(key)
    school.nbgrader("autograde", "midterm", "--student", "ann")
    school.said = run(school, "grade", "midterm", "--jobs", "1", status=1)
    return school


def test_each_student_is_graded_on_the_paper_that_they_were_given(graded):
    assert graded.outcome("ann") == (20, "graded")
    assert graded.outcome("bob") == (0, "graded")
    assert graded.outcome("dan") == (None, "not submitted")
    assert graded.outcome("eve") == (None, "not gradable")
    assert "No paper of this exam was drawn" in graded.said


def test_the_commands_of_a_week_serve_an_exam(graded):
    assert "question-2: 7 of 10" in run(graded, "course", "explain", "midterm", "cat")
    said = run(graded, "course", "feedback", "midterm", "--format", "canvas")
    assert "Students with feedback in it: 3." in said
    with zipfile.ZipFile(graded.root / "feedback" / "midterm-canvas.zip") as sent:
        assert not any(b"holds the paper" in sent.read(name) for name in sent.namelist())
    matches = json.loads(graded.shufflelab("course", "similarity", "midterm", "--json").stdout)
    assert ("ann", "reference") in {(each["a"], each["b"]) for each in matches}
    assert "no written question" in run(graded, "course", "marking", "midterm", "tam", status=1)
    run(graded, "course", "init", "../next", "--from", ".")
    assert list(graded.root.parent.glob("next/**/*midterm*")) == []


def test_the_sandbox_has_no_oracle_and_cost_counts(graded):
    if "sandbox = False" in (graded.root / "nbgrader_config.py").read_text():
        pytest.skip("This machine has no sandbox.")
    assert graded.auto_scores("cat") == {"question-1-check": 0, "question-2-check": 7}


def test_handing_in_anothers_paper_is_reported_to_the_instructor_alone(graded):
    said = "It holds the paper of ann"
    run(graded, "course", "report", "midterm")
    assert graded.said.count(said) == 1
    assert said in (graded.root / "report.html").read_text()
    assert said in run(graded, "course", "export", "midterm")
    assert said in graded.marking_page("bob")[0]
    feedback = graded.feedback("bob")
    assert said not in feedback
    assert "not the paper that you were last given" in feedback


def test_every_page_shows_a_student_their_own_questions(graded):
    asked = {id: carried(graded, id).questions[0].headline for id in ("ann", "cat")}
    run(graded, "course", "report", "midterm")
    report = unescape((graded.root / "report.html").read_text())
    for id, other in (("ann", "cat"), ("cat", "ann")):
        assert asked[id] in report
        for page in (graded.feedback(id), graded.marking_page(id)[0]):
            assert asked[id] in unescape(page)
            assert asked[other] not in unescape(page)
            assert "paper-1:" not in page


def test_a_paper_that_was_handed_in_cannot_be_redrawn(graded):
    assert "handed in" in run(graded, "course", "exam", "midterm", "--redraw", "ann:1", status=1)


def test_a_paper_has_public_cases_and_no_help(drawn_exam):
    notebook = nbformat.read(file_of(drawn_exam, "ann"), 4)
    nbformat.validate(notebook)
    for question in carried(drawn_exam, "ann").questions:
        assert len(question.samples) > 3
        assert not (question.hints or question.mistakes or any(s.near for s in question.samples))
        assert cell_of(notebook, question.id).source.endswith("raise NotImplementedError")


def test_no_two_papers_have_the_same_result_on_the_large_case(drawn_exam):
    for asked in zip(*(carried(drawn_exam, id).questions for id in CLASS), strict=True):
        assert len({json.dumps(each.samples[-1].rows) for each in asked}) == len(CLASS)
        assert len({(each.id, each.api, each.points, each.technique) for each in asked}) == 1


def test_a_late_student_gets_a_paper_and_no_other_changes(exam):
    before = papers(exam)
    enrol(exam, "abe")
    assert "1 new, 0 redrawn, 4 unchanged" in run(exam, "course", "exam", "midterm")
    after = papers(exam)
    assert after.pop("abe") not in before.values()
    assert after == before
    overview = unescape((exam.root / "exams" / "midterm" / "questions.html").read_text())
    assert all(
        q.headline in overview for id in ("abe", *CLASS) for q in carried(exam, id).questions
    )


def test_a_redraw_changes_one_question_and_the_old_paper_is_noticed(exam):
    before, old = papers(exam), carried(exam, "bob").questions
    sources = [cell.source for cell in nbformat.read(file_of(exam, "bob"), 4).cells]
    assert "new paper: bob." in run(exam, "course", "exam", "midterm", "--redraw", "bob:2")
    new = carried(exam, "bob").questions
    assert (new[0] == old[0], new[1] == old[1]) == (True, False)
    assert [id for id, file in papers(exam).items() if file != before[id]] == ["bob"]
    assert "redrawn" in exam.course.assignment("midterm").lab_of("bob").irregularity(sources)


def test_versions_are_dealt_in_turn(exam):
    exam.name = "quiz"
    run(exam, "course", "exam", "quiz", "--versions", "2", "--questions", "1")
    ann, bob, cat, dan = (carried(exam, id) for id in CLASS)
    assert ann == cat != bob == dan
    cats = [cell.source for cell in nbformat.read(file_of(exam, "cat"), 4).cells]
    assert "paper of cat," in exam.course.assignment("quiz").lab_of("ann").irregularity(cats)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["midterm", "--level", "3"], "other options"),
        (["midterm", "--redraw", "zoe:1"], "has no paper"),
        (["midterm", "--redraw", "3"], "from 1 to 2"),
        (["../up"], "starts with a letter"),
        (["shuffle"], "name of a lab"),
        (["quiz", "--topic", "sorting"], "no topic 'sorting'"),
    ],
)
def test_a_wrong_request_changes_nothing(exam, arguments, said):
    before = papers(exam)
    assert said in run(exam, "course", "exam", *arguments, status=1)
    assert papers(exam) == before
    assert exam.course.assignment_names() == ["00_shuffle", "midterm"]


def test_nothing_of_an_exam_reaches_the_exchange_or_a_bundle(exam, tmp_path):
    exam.nbgrader("release_assignment", "midterm")
    run(exam, "course", "bundle", str(tmp_path / "kit"))
    shared = [f for top in (exam.root / "exchange", tmp_path / "kit") for f in top.rglob("*.ipynb")]
    assert sorted(file.name for file in shared) == ["00_shuffle.ipynb", "midterm.ipynb"]
    assert not any(word in f.read_text() for f in shared for word in ("paper-1:", "**Rules**"))
    assert (exam.root / "exams").stat().st_mode & 0o077 == 0


@pytest.mark.full
def test_a_paper_is_checked_with_the_students_bundle(drawn_exam, bundle_python, tmp_path):
    notebook = nbformat.read(file_of(drawn_exam, "ann", "keys"), 4)
    cell_of(notebook, "question-2").source = carried(drawn_exam, "ann").questions[1].starter
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    cells = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    (tmp_path / "cells.py").write_text(cells)

    def python(*arguments):
        command = [bundle_python, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=elsewhere(), capture_output=True, text=True
        )
        return done.stdout + done.stderr

    checked = python("cells.py")
    assert ("10 of 10" in checked, "not attempted" in checked) == (True, True), checked
    assert "10 of 20 points" in python("-m", "shufflelab", "validate", "mine.ipynb")


@pytest.mark.full
def test_the_keys_of_a_paper_in_all_three_apis_get_full_marks(exam):
    exam.name = "final"
    run(exam, "course", "exam", "final", "--questions", "3", "--versions", "1")
    folder = exam.root / "submitted" / "ann" / "final"
    folder.mkdir(parents=True)
    shutil.copy(file_of(exam, "ann", "keys"), folder)
    assert "30 / 30" in run(exam, "grade", "final")


def test_a_stored_question_is_graded_as_when_it_was_drawn():
    stored = json.loads(Path(__file__).with_name("stored.json").read_bytes())
    (question,) = Paper.unpack(stored["paper"]).questions
    assert assess(question, stored["answer"]).full_marks
    question.samples = hidden_samples(stored["description"], "a secret")
    assert fingerprint(question) == stored["hidden cases"]


def test_a_damaged_or_later_paper_says_so():
    with pytest.raises(InputError, match="has been changed"):
        Paper.unpack("paper-1:AAAA")
    with pytest.raises(InputError, match="later version"):
        Paper.unpack("paper-2:AAAA")
