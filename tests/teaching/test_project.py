"""A project, from the student's `validate` to the marker's page and the gradebook."""

import base64
import re

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from shufflelab import labs
from shufflelab.cli import main
from shufflelab.course.build import student_notebook
from shufflelab.notebook.start_page import progress
from tests.school import written_cell

LAB = labs.load("project")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\nchart").decode()


def project(*code, summary="Do <b>owls</b> listen at night?"):
    """The notebook without its worked project's code, and with these cells run in order."""
    notebook = student_notebook(LAB)
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type != "code"]
    written_cell(notebook).source = summary
    at = notebook.cells.index(written_cell(notebook)) + 2
    notebook.cells[at:at] = [
        new_code_cell(source, execution_count=turn) for turn, source in enumerate(code, start=1)
    ]
    return notebook


def validate(notebook, folder):
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path := folder / "12_project.ipynb")
    before = path.read_bytes()
    done = CliRunner().invoke(main, ["validate", str(path)], catch_exceptions=False)
    assert path.read_bytes() == before
    return done.exit_code, done.output


def test_an_untouched_project_is_not_started(tmp_path):
    status, said = validate(student_notebook(LAB), tmp_path)
    assert (status, "You have not started" in said) == (1, True)
    assert progress(tmp_path).labs[-1].next == "not started"
    nbformat.write(project("1"), tmp_path / "12_project.ipynb")
    standing = progress(tmp_path).labs[-1]
    assert (standing.next, standing.points) == ("started", "marked by a person")


@pytest.mark.slow
@pytest.mark.long
def test_validate_runs_it_in_a_fresh_kernel_beside_the_students_files(tmp_path):
    (tmp_path / "owls.txt").write_text("hoot")
    status, said = validate(project("text = open('owls.txt').read()", "txet"), tmp_path)
    assert status == 1
    assert re.search(r"stops at cell \d+:\n    txet\nNameError: name 'txet'", said)

    notebook = project("text = open('owls.txt').read()", "assert text == 'hoot'")
    status, said = validate(notebook, tmp_path)
    assert (status, "It runs from a fresh kernel, and its outputs are saved" in said) == (0, True)
    assert re.findall(r'nothing under "(\d)', said) == list("23456")

    next(cell for cell in notebook.cells if cell.cell_type == "code").execution_count = 9
    status, said = validate(notebook, tmp_path)
    assert (status, "the cells were run in another order" in said) == (1, True)


def test_an_instructor_does_not_run_a_students_project_by_accident(tmp_path):
    (tmp_path / "gradebook.db").touch()
    folder = tmp_path / "submitted" / "ann" / "12_project"
    status, said = validate(project("open('ran', 'w')"), folder)
    assert (status, "with your own rights" in said) == (1, True)
    assert not (folder / "ran").exists()


@pytest.mark.slow
@pytest.mark.long
def test_it_is_marked_as_a_written_question_is(school, tmp_path):
    school = school.teach(LAB)
    notebook = project(f"open({str(tmp_path / 'ran')!r}, 'w')", "plot(owls)")
    shown = {"image/png": PNG, "text/html": "<script>evil()</script>", "text/plain": "a chart"}
    next(cell for cell in notebook.cells if cell.source == "plot(owls)").outputs = [
        new_output("stream", text="".join(f"<i>line {number}\n" for number in range(99))),
        new_output("display_data", shown),
    ]
    notebook.cells.insert(1, new_markdown_cell("A note far from the headings."))
    school.hand_in("ann", notebook)
    school.hand_in("bob", student_notebook(LAB))
    school.nbgrader("autograde", LAB.assignment)
    assert not (tmp_path / "ran").exists()
    assert school.auto_scores("ann") == {"project": None}
    assert school.auto_scores("bob") == {"project": 0}

    assert school.shufflelab("course", "marking", LAB.assignment, "tam").exit_code == 0
    page = next(school.root.rglob("12_project-tam.html")).read_text()
    for page in (page, school.marking_page("ann")[0]):  # noqa: B020
        parts = ["A note far", "owls&lt;/b&gt;", "plot(owls)", "line 39", PNG, "6. The answer"]
        assert re.search(".*".join(map(re.escape, parts)), page, re.DOTALL)
        assert "in the order of one run" in page
        assert "expected values by hand" in page
        assert not re.search(r"<b>owls|<i>line|evil\(\)|line 40", page)

    school.mark("ann", "project", 41, "A fair test.")
    assert school.outcome("ann") == (41, "graded")
    assert "A fair test." in school.feedback("ann")
    for command in (["report"], ["similarity"], ["explain", LAB.assignment, "ann"]):
        assert school.shufflelab("course", *command).exit_code == 0

    next(cell for cell in notebook.cells if cell.source == "plot(owls)").source = "plot(bats)"
    school.hand_in("ann", notebook)
    school.shufflelab("grade", LAB.assignment)
    assert school.outcome("ann")[1] != "graded"
