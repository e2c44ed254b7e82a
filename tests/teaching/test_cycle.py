"""A class goes through the real `nbgrader` program, from generating to exporting."""

import json
import shutil
import subprocess

import nbformat
import pytest

from benchmarks.classroom import environment, specimens
from shufflelab import labs
from shufflelab.course.extract import solved, submission
from shufflelab.grading.servers import needed_by
from shufflelab.teaching.folder import create
from tests.gates import length
from tests.school import School, answered, cell_of, total, written_cell

pytestmark = pytest.mark.slow


def wasteful(lab):
    """A notebook with every result right, and the technique points that it loses."""
    answers, lost = {}, 0
    for id, exercise in lab.exercises.items():
        over = specimens(exercise, "wasteful")
        answers[id] = over[0].answer if over else lab.solution(exercise)
        lost += exercise.technique if over else 0
    return submission(lab, answers), lost


def test_a_class_from_release_to_export(tmp_path):
    lab = labs.load("shuffle")
    school, assignment = School(tmp_path / "course", lab), lab.assignment
    create(school.root, [lab])
    school.do_without_a_missing_sandbox()
    school.nbgrader("generate_assignment", assignment)
    school.nbgrader("release_assignment", assignment)

    def logged_in_as(student):
        return "--student", student, f"--Exchange.cache={tmp_path / student}"

    home = tmp_path / "home"
    home.mkdir()
    course = [assignment, "--course", "course", f"--Exchange.root={school.root / 'exchange'}"]
    school.nbgrader("fetch_assignment", *course, cwd=home)
    path = home / assignment / f"{assignment}.ipynb"
    fetched = path.read_text()
    slow, lost = wasteful(lab)
    for student, work in {
        "untouched": answered(lab),
        "wasteful": slow,
        "solved": solved(lab),
    }.items():
        notebook = nbformat.reads(fetched, 4)
        for id in lab.exercises:
            cell_of(notebook, id).source = cell_of(work, id).source
        nbformat.write(notebook, path)
        school.nbgrader("submit", *course, *logged_in_as(student), cwd=home)

    for step in ("collect", "autograde", "generate_feedback", "release_feedback"):
        school.nbgrader(step, assignment)
    school.nbgrader("export")

    assert 0 < lost < total(lab)
    scores = {"solved": total(lab), "untouched": 0, "wasteful": total(lab) - lost}
    assert {row["student_id"]: float(row["score"]) for row in school.exported()} == scores
    assert {row["status"] for row in school.exported()} == {"graded"}
    school.nbgrader("fetch_feedback", *course, *logged_in_as("wasteful"), cwd=home)
    (page,) = (path.read_text() for path in (home / assignment).glob("feedback/*/*.html"))
    out_of = total(lab) + written_cell(slow).metadata.nbgrader.points
    assert f"Score: {scores['wasteful']:.1f} / {out_of:.1f}" in page
    assert "right result" in page


def beside_its_engine(lab):
    """The tests that need one server, or Spark's sandbox, run in one process and share it."""
    groups = [f"engines-{name}" for name in needed_by([lab])]
    groups += ["warm-sandbox"] * ("spark" in lab.engines)
    marks = [*map(pytest.mark.group, groups), *length(lab.name)]
    return pytest.param(lab, id=lab.name, marks=marks)


@pytest.mark.parametrize(
    "lab", [beside_its_engine(lab) for lab in labs.every()[1:] if lab.exercises]
)
def test_every_later_labs_solved_notebook_gets_all_its_points(school, lab, request):
    school = school.teach(lab)
    school.hand_in("ann", solved(lab))
    if "spark" in lab.engines:
        request.getfixturevalue("warm_sandbox")
    result = school.api.autograde(lab.assignment, "ann")
    assert result["success"], result
    checks = {f"{id}-check": exercise.out_of for id, exercise in lab.exercises.items()}
    assert school.auto_scores("ann") == checks | {written_cell(solved(lab)).id: 0}


def test_wasteful_answers_to_lab_01_lose_only_their_technique_points(school):
    school = school.teach(labs.load("lastfm"))
    notebook, lost = wasteful(school.lab)
    school.hand_in("ann", notebook)
    assert school.api.autograde(school.name, "ann")["success"]
    assert lost > 0
    assert sum(school.auto_scores("ann").values()) == total(school.lab) - lost


def test_no_kind_of_file_stops_the_batch_or_is_taken_for_a_zero(school):
    lab = school.lab
    first = next(iter(lab.exercises.values()))
    hand_in = lambda student: school.hand_in(student, answered(lab, first.id))  # noqa: E731

    path = hand_in("bom")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    path = hand_in("renamed")
    path.rename(path.with_name(f"{school.name} (1).ipynb"))
    path = hand_in("cut-short")
    path.write_bytes(path.read_bytes()[:900])
    path = hand_in("a-pdf")
    path.rename(path.with_suffix(".pdf")).write_text("%PDF-1.7")
    path = hand_in("duplicated")
    notebook = nbformat.read(path, 4)
    for id in (first.id, f"{first.id}-check"):
        notebook.cells.insert(notebook.cells.index(cell_of(notebook, id)), cell_of(notebook, id))
    path.write_text(json.dumps(notebook))
    path = hand_in("stripped")
    notebook = nbformat.read(path, 4)
    for part in (notebook, *notebook.cells):
        part.metadata = {}
    path.write_text(json.dumps(notebook))
    forged = answered(lab)
    check = cell_of(forged, f"{first.id}-check")
    check.source, check.metadata.nbgrader.points = "100", 100
    check.outputs = [nbformat.v4.new_output("execute_result", {"text/plain": "100"})]
    school.hand_in("forged", forged)

    log = school.nbgrader("autograde", school.name, status=1)
    assert "2 of 7 submissions have no score" in log
    school.nbgrader("export")
    right = f"{first.out_of:.1f}", "graded"
    assert {row["student_id"]: (row["score"], row["status"]) for row in school.exported()} == {
        **dict.fromkeys(["bom", "renamed", "duplicated", "stripped"], right),
        **dict.fromkeys(["cut-short", "a-pdf"], ("", "not gradable")),
        "forged": ("0.0", "graded"),
    }
    for student in school.course.students(school.name):
        nbformat.validate(nbformat.read(school.file("autograded", student), 4))
    assert set(school.auto_scores("a-pdf").values()) == {None}
    page = school.feedback("cut-short")
    assert "Score: none, not gradable" in page
    assert "Score: 0.0" not in page


def test_without_the_kit_nbgrader_stops_and_runs_nothing(school, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "shufflelab.py").write_text("raise ImportError('half installed')")
    school.hand_in("ann", answered(school.lab))
    done = subprocess.run(
        ["nbgrader", "autograde", school.name],
        cwd=school.root,
        env=environment() | {"PYTHONPATH": str(tmp_path / "broken")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "needs shufflelab" in done.stderr) == (1, True)
    assert list((school.root / "autograded").iterdir()) == []


def test_an_instructors_own_assignment_runs_only_when_it_is_named(school):
    check = nbformat.v4.new_code_cell("assert True")
    check.metadata = cell_of(solved(school.lab), "split-words-check").metadata
    own = school.root / "source" / "essay"
    own.mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=[check]), own / "essay.ipynb")
    assert school.api.generate_assignment("essay")["success"]
    shutil.copytree(school.root / "release" / "essay", school.root / "submitted" / "ann" / "essay")

    assert "unsandboxed_assignments" in school.api.autograde("essay", "ann")["log"]
    assert not (school.root / "autograded" / "ann").exists()
    school.set("c.Shufflelab.unsandboxed_assignments = ['essay']")
    school.nbgrader("autograde", "essay")
    school.export()
    scores = {row["assignment"]: row["score"] for row in school.exported()}
    assert scores == {"essay": f"{check.metadata.nbgrader.points:.1f}", school.name: ""}
