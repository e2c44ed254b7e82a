"""An instructor's edits reach students, markers and next year's course."""

import nbformat
import pytest

from shufflelab import labs
from shufflelab.labs.points import points_in, text_id
from shufflelab.teaching.folder import Course
from shufflelab.teaching.handout import notebooks
from shufflelab.teaching.roster import Person, enrol, people
from tests.school import answered, cell_of, written_cell
from tests.teaching.test_grades import Tags

LAB = labs.every()[0]
FIRST, SECOND, *_ = LAB.exercises


def question(notebook):
    return notebook.cells[notebook.cells.index(written_cell(notebook)) - 1]


def rewrite(notebook, topic):
    question(notebook).source = f"Explain {topic}."
    scheme = "=== BEGIN MARK SCHEME ===\n\n{}\n\n=== END MARK SCHEME ==="
    written_cell(notebook).source = "SECRET\n\n" + scheme.format(f"A point for {topic}.")


def bundled(school):
    return nbformat.reads(notebooks(school.course, ())[school.name].decode(), 4)


def test_an_unedited_lab_is_bundled_as_the_kit_has_it(school):
    assert notebooks(school.course, ())[school.name] == LAB.student_file.read_bytes()
    with school.editing_the_source() as notebook:  # as an earlier release would have built it
        notebook.cells[0].source = "An earlier title"
        notebook.cells[0].id = text_id("An earlier title")
    assert notebooks(school.course, ())[school.name] == LAB.student_file.read_bytes()


def test_every_edit_reaches_the_bundle_and_nothing_secret_does(school):
    path = school.file("source", ".")
    notebook = nbformat.read(path, 4)
    rewrite(notebook, "skew")
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell("Office hours are on Monday."))
    cell_of(notebook, FIRST).metadata.shufflelab.starter += "\n# Start here."
    cell_of(notebook, FIRST).outputs = [nbformat.v4.new_output("stream", text="SECRET")]
    notebook.cells.remove(cell_of(notebook, f"{SECOND}-check"))
    nbformat.write(notebook, path)  # and not generated

    given = bundled(school)
    assert question(given).source == "Explain skew."
    assert cell_of(given, FIRST).source.endswith("# Start here.")
    assert points_in(given)[SECOND] == 0
    text = nbformat.writes(given)
    assert "Office hours" in text
    assert not any(word in text for word in ("SECRET", "A point for", "BEGIN SOLUTION"))


@pytest.mark.slow
@pytest.mark.long
def test_a_marker_sees_the_question_and_rubric_that_each_student_was_given(school):
    handed = {"kit": answered(LAB)}
    for topic in ("skew", "stragglers"):
        with school.editing_the_source() as notebook:
            rewrite(notebook, topic)
        handed[topic] = bundled(school)
    for student, notebook in handed.items():
        written_cell(notebook).source = "It depends."
        school.hand_in(student, notebook)
    assert school.shufflelab("grade").exit_code == 0

    for student in handed:
        shown = question(nbformat.read(school.file("autograded", student), 4)).source
        assert shown == question(handed[student]).source
        text = Tags(school.marking_page(student)[0]).text
        rubrics = [topic for topic in ("skew", "stragglers") if f"A point for {topic}." in text]
        assert (rubrics, "The student's cell" in text) == ([student] * (student != "kit"), False)
    assert school.shufflelab("course", "marking", school.name, "tam").exit_code == 0
    page = (school.root / "marking" / f"{school.name}-tam.html").read_text()
    sections = [Tags(each).text for each in page.split("<section>")[1:]]
    assert len(sections) == 3
    assert sum("Explain skew." in each and "A point for skew." in each for each in sections) == 1


def test_next_year_has_the_edits_points_and_settings_and_no_student(school, tmp_path):
    with school.editing_the_source() as notebook:
        rewrite(notebook, "skew")
    school.set("c.Shufflelab.late_percent_a_day = 7")
    school.set(f"c.CourseDirectory.db_url = {school.course.db_url!r}")
    school.set("c.CourseDirectory.student_id_exclude = 'zebedee'")
    enrol(school.course, [Person("zebedee", section="A")])
    school.hand_in("zebedee", answered(LAB))
    for words in (["points", school.name, FIRST, "9"], ["accommodate", "zebedee", "2"]):
        assert school.shufflelab("course", *words).exit_code == 0
    result = school.shufflelab("course", "init", str(tmp_path / "2031"), "--from", ".")
    assert result.exit_code == 0, result.output

    new = Course.find(tmp_path / "2031")
    assert (new.id, new.assignment_names(), people(new)) == ("2031", [school.name], [])
    assert new.config.Shufflelab.late_percent_a_day == 7
    assert new.seed(school.name) != school.course.seed(school.name)
    given = nbformat.reads(notebooks(new, ())[school.name].decode(), 4)
    assert (question(given).source, points_in(given)[FIRST]) == ("Explain skew.", 9)
    files = [path for path in new.root.rglob("*") if path.is_file()]
    assert [path for path in files if b"zebedee" in bytes(path) + path.read_bytes()] == []
