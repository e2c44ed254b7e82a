"""A class from the roster to the upload: points, due dates, penalties and each export."""

import csv
import io
import shutil
from datetime import UTC
from zoneinfo import ZoneInfo

import nbformat
import pytest
from nbgrader.apps import NbGrader

from shufflelab import labs
from shufflelab.errors import InputError
from shufflelab.grading import submission as one_notebook
from shufflelab.grading.result import Graded, State
from shufflelab.teaching.late import DAY, LatePenalty
from shufflelab.teaching.roster import Person, enrol
from shufflelab.teaching.times import in_utc, parse, read_time
from tests.school import LATE, answered, cell_of, total, written_cell
from tests.teaching.test_import import take

LAB = labs.every()[0]
FIRST, SECOND, *_ = LAB.exercises.values()
WRITTEN = written_cell(answered(LAB))
OUT_OF = total(LAB) + WRITTEN.metadata.nbgrader.points
ROSTER = """Student,ID,SIS Login ID,Section
"Smith, Ann",11,ann,
"=1+1, @Zoë",12,007,
"Li, Cho",13,cho,
"Rao, Dev",14,dev,
"Ng, Eva",15,eva,
"""
graded_once = pytest.mark.group("term")


def run(school, *arguments):
    result = school.shufflelab(*arguments)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def graded_class(founded_school, tmp_path_factory):
    """007 is late, and has a written answer to mark. cho needs a regrade; eva has no work."""
    school = founded_school.copy(tmp_path_factory.mktemp("term") / "course")
    (school.root / "own_labs").rmdir()  # which the first courses of format 1 do not have
    (school.root / "class.csv").write_text(ROSTER)
    run(school, "course", "roster", "class.csv")
    one = nbformat.writes(answered(LAB, FIRST.id))
    files = {
        "smithann_11_1_00_shuffle-1.ipynb": one,
        "11zoë_LATE_12_2_lab.ipynb": nbformat.writes(answered(LAB, FIRST.id, written="Less.")),
        "licho_13_3_00_shuffle.ipynb": one,
        "raodev_14_4_00_shuffle.pdf": "%PDF",
    }
    take(school, files)
    with pytest.MonkeyPatch.context() as patch:
        failed = Graded(state=State.NEEDS_REGRADE, cause="The disk is full.")
        patch.setattr(one_notebook, "grade", lambda *_, **__: failed)
        school.api.autograde(school.name, "cho")
    for student in ("ann", "007", "dev"):
        school.api.autograde(school.name, student)
    return school


@pytest.fixture
def term(graded_class, tmp_path):
    return graded_class.copy(tmp_path / "course")


def exported(school, *options):
    return list(csv.reader(io.StringIO(run(school, "course", "export", *options).stdout)))


def scores(school, *options):
    return {
        row[3]: row[5] for row in exported(school, "--format", "canvas", "--blanks", *options)[2:]
    }


@pytest.mark.slow
@graded_once
def test_each_export_has_its_form_and_no_zero_for_no_score(term):
    points = str(FIRST.out_of)
    assert [row[3] for row in exported(term, "--format", "canvas")[2:]] == ["ann"]
    assert [row[2] for row in exported(term, "--format", "moodle")[1:]] == ["ann"]
    assert exported(term, "--format", "canvas", "--blanks") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", term.name],
        ["Points Possible", "", "", "", "", str(OUT_OF)],
        ["'=1+1, @Zoë", "12", "", "007", "", ""],
        ["Smith, Ann", "11", "", "ann", "", points],
        ["Li, Cho", "13", "", "cho", "", ""],
        ["Rao, Dev", "14", "", "dev", "", ""],
        ["Ng, Eva", "15", "", "eva", "", ""],
    ]
    assert exported(term, "--format", "moodle", "--blanks")[:4] == [
        ["First name", "Last name", "ID number", term.name],
        ["'@Zoë", "'=1+1", "007", "-"],
        ["Ann", "Smith", "ann", points],
        ["Cho", "Li", "cho", "-"],
    ]
    enrol(term.course, [Person("cho", email="cho@u.edu")])  # Moodle cannot take an empty address
    moodle = "--format", "moodle", "--blanks"
    assert exported(term, *moodle)[1:] == [["Cho", "Li", "cho", "cho@u.edu", "-"]]
    assert "NOT in the file" in run(term, "course", "export", *moodle).stderr
    done = run(term, "course", "export", "--format", "canvas", "-o", "up.csv")
    for line in (
        "needs regrade: cho. The disk is full.",
        "not gradable: dev.",
        "not submitted: eva",
        "needs manual grade: 007.",
    ):
        assert line in done.stderr
    assert (done.stdout, (term.root / "up.csv").stat().st_mode & 0o77) == ("", 0)

    asked = scores(term, "--missing-as-zero", "--unmarked")
    assert asked == {"007": points, "ann": points, "cho": "", "dev": "", "eva": "0"}
    term.export()
    assert run(term, "course", "export").stdout == (term.root / "grades.csv").read_text()
    assert "has no assignment 'x'" in term.shufflelab("course", "export", "x").output
    second = term.teach(labs.every()[1]).name
    both = term.shufflelab("course", "export", term.name, second, "--format", "canvas")
    assert (both.stdout, f"ann has no score in {second}" in both.stderr) == ("", True)


@pytest.mark.slow
@graded_once
def test_a_penalty_follows_marks_rules_dates_and_extensions_without_a_regrade(term):
    term.set("c.Shufflelab.late_percent_a_day = 10")
    term.mark("007", WRITTEN.id, 2)
    full = FIRST.out_of + 2
    assert (scores(term)["007"], term.outcome("007")) == ("", (full, "needs a time"))
    assert "shufflelab course times" in term.export()["007"]["note"]
    mark = term.file("submitted", "007").with_name("late.txt")
    mark.write_text("2 days 1 min late\r\n")
    assert float(scores(term)["007"]) == pytest.approx(full * 0.7)
    run(term, "course", "extend", term.name, "007", "2")
    assert term.outcome("007")[0] == pytest.approx(full * 0.9)
    mark.write_text("a bit")
    assert f"{mark} must say" in term.shufflelab("course", "export").output
    mark.write_text("on time")

    run(term, "course", "extend", term.name, "eva", "1")  # before the work is in
    assert term.outcome("eva") == (None, "not submitted")
    term.hand_in("eva", answered(LAB, FIRST.id), LATE)
    said = run(term, "course", "due", term.name, "2030-01-31", "06:00", "America/New_York").output
    assert said == f"{term.name}  2030-01-31 11:00:00 UTC\n"
    assert term.api.autograde(term.name, "eva")["success"]
    assert term.outcome("eva")[0] == pytest.approx(FIRST.out_of * 0.8)  # 49 hours, less a day
    run(term, "course", "due", term.name, "none")
    assert term.outcome("eva")[0] == FIRST.out_of

    term.set("c.Shufflelab.late_percent_per_day = 10")
    assert "late_percent_per_day, which is none of" in term.shufflelab("grade").output


@pytest.mark.slow
@graded_once
def test_points_change_and_exercises_drop_after_grading(term):
    for student in ("cho", "dev"):
        shutil.rmtree(term.root / "submitted" / student)
    term.mark("007", WRITTEN.id, 2)
    refused = term.shufflelab("course", "drop", term.name, WRITTEN.id)
    assert (refused.exit_code, "by hand for 007" in refused.output) == (1, True)
    said = run(term, "course", "drop", term.name, WRITTEN.id, SECOND.id, "--scale-marks").output
    assert f"007, {WRITTEN.id}: 2 is now 0" in said
    run(term, "course", "points", term.name, FIRST.id, "7.5")
    assert scores(term)["ann"] == ""  # until it is graded again
    term.hand_in("eva", answered(LAB, FIRST.id, SECOND.id, written="It needs no marking."))
    assert term.api.autograde(term.name, "*")["success"]
    assert [scores(term)[student] for student in ("007", "ann", "eva")] == ["7.5"] * 3
    assert "passed, 7.5 of 7.5 points" in term.file("autograded", "ann").read_text()
    out_of = exported(term, "--format", "canvas")[1][5]
    assert float(out_of) == total(LAB) - FIRST.out_of - SECOND.out_of + 7.5


def test_students_are_told_the_points_and_get_only_the_courses_labs(school, tmp_path):
    run(school, "course", "drop", school.name, FIRST.id)
    run(school, "course", "bundle", str(tmp_path / "kit"))
    (bundled,) = (tmp_path / "kit" / "notebooks").glob("*.ipynb")
    for path in (bundled, school.file("release", ".")):
        notebook = nbformat.read(path, 4)
        assert f"`{FIRST.id}` has no points" in notebook.cells[1].source
        assert cell_of(notebook, f"{FIRST.id}-check").metadata.nbgrader.points == 0
        assert "BEGIN SOLUTION" not in path.read_text()
    run(school, "course", "points", school.name, FIRST.id, str(FIRST.out_of))
    assert "has no points" not in school.file("release", ".").read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["points", "00_shuffle", "nope", "1"], "has no exercise 'nope'"),
        (["points", "00_shuffle", FIRST.id, "nan"], "not a number"),
        (["points", "00_shuffle", FIRST.id], "Say how many points"),
        (["due", "nope", "none"], "no assignment named 'nope'"),
        (["extend", "00_shuffle", "nobody", "1"], "no student 'nobody'"),
        (["export", "--format", "moodle"], "nothing to export"),
        (["build"], "no lab of your own"),
    ],
)
def test_a_slip_is_named(school, arguments, said):
    result = school.shufflelab("course", *arguments)
    assert (result.exit_code > 0, said in result.output) == (True, True), result.output


def test_a_lab_is_removed_only_until_there_is_work(school):
    source = school.file("source", ".").read_bytes()
    path = school.hand_in("ann", answered(LAB))
    assert "has submissions" in school.shufflelab("course", "remove", school.name).output
    shutil.rmtree(path.parent)
    run(school, "course", "remove", school.name)
    with school.gradebook() as book:
        assert book.assignments == school.course.assignment_names() == []
    assert [p.read_bytes() for p in school.root.glob(".shufflelab/replaced/source/*/*")] == [source]


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2030-07-01 17:00 Europe/Berlin", "2030-07-01T17:00:00+02:00"),
        ("2030-01-31T9:00:30-05:00", "2030-01-31T09:00:30-05:00"),
        ("2030-10-27 02:30 Europe/Berlin", "2030-10-27T02:30:00+01:00"),
    ],
)
def test_a_time_is_read_in_its_zone(text, utc):
    assert read_time(text).isoformat() == utc


@pytest.mark.parametrize(
    "text",
    ["2030-01-31", "2030-01-31 17:00", "01/02/2030 17:00 UTC", "2030-01-31 5:00 PM",
     "2030-07-01 17:00 EST", "2030-02-30 17:00 UTC", "2030-03-31 02:30 Europe/Berlin",
     "2030-01-31 17:00 Europe/Nowhere"],
)  # fmt: skip
def test_a_time_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="is not a time"):
        read_time(text)


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2030-01-31-15-31-10", "2030-01-31 15:31:10"),
        ("2030-01-31 15:31:10.250000 UTC", "2030-01-31 15:31:10.250000"),
        ("2030/01/31 15:31", "2030-01-31 15:31:00"),
        ("2030-01-31T15:31:10Z", "2030-01-31 15:31:10"),
        ("2030-01-31 15:31:10 +0100", "2030-01-31 14:31:10"),
        ("2030-07-01 15:31:10 CEST", "2030-07-01 13:31:10"),
        ("2030-01-31 15:31:10 EST", "2030-01-31 20:31:10"),
        ("2030-01-31 12:05 AM -05:00", "2030-01-31 05:05:00"),
        ("Sept 3, 2030 1205 PM", "2030-09-03 12:05:00"),
    ],
)
def test_a_machines_time_is_read_exactly(text, utc):
    assert str(in_utc(parse(text, ZoneInfo("Europe/Berlin")))) == utc


@pytest.mark.parametrize(
    "text", ["2030-07-01 15:31 CEST", "01/02/2030 10:00", "2030-01-31 15:31 PM", "1896000000"]
)
def test_a_machines_time_is_never_guessed(text):
    with pytest.raises(InputError, match="is not a time"):
        parse(text, UTC)


@pytest.mark.slow
@graded_once
def test_free_days_go_to_the_earliest_labs_and_no_guess_is_charged(term):
    def late(student):
        row = next(
            r
            for r in csv.DictReader(io.StringIO(run(term, "course", "export", term.name).stdout))
            if r["student_id"] == student
        )
        return (
            row["late_submission_penalty"],
            row["days_late"],
            row["free_days_used"],
            row["status"],
        )

    term.mark("007", WRITTEN.id, 2)
    assert late("007") == ("0.0", "", "0", "graded")  # with no penalty, how late does not matter
    term.set("c.Shufflelab.late_percent_a_day = 20\nc.Shufflelab.free_late_days = 2")
    (term.root / "times.csv").write_text("user_id,submitted_at\n12,2030-02-03T11:00:00Z\n")
    assert "need a due date" in term.shufflelab("course", "times", term.name, "times.csv").output
    run(term, "course", "due", term.name, "2030-01-31 12:00 UTC")
    run(term, "course", "times", term.name, "times.csv")
    fifth = (FIRST.out_of + 2) / 5
    assert late("007") == (str(fifth), "3", "2", "graded")

    earlier = term.teach(labs.every()[1])  # its work is not graded, and still uses free days
    run(term, "course", "due", earlier.name, "2030-01-24 12:00 UTC")
    folder = earlier.hand_in("007", answered(LAB), "2030-01-24 12:01:00 UTC").parent
    assert late("007") == (str(2 * fifth), "3", "1", "graded")
    for listed in (
        term.api.get_submissions(term.name)[0],
        term.api.get_submission(term.name, "007"),
        term.api.get_student("007"),
        term.api.get_student_submissions("007")[0],
        term.api.get_student_notebook_submissions("007", term.name)[0],
    ):
        assert listed["score"] == term.outcome("007")[0] == 3 * fifth

    (folder / "timestamp.txt").unlink()
    (folder / "late.txt").write_text("late")
    assert late("007") == ("0.0", "3", "", "needs a time")
    assert f"course times {earlier.name}" in run(term, "course", "explain", "007").output
    run(term, "course", "accommodate", "007", "2")
    run(term, "course", "extend", term.name, "007", "1")
    assert late("007") == ("0.0", "0", "0", "graded")
    rows = [line.split() for line in run(term, "course", "due").output.splitlines()]
    assert [term.name, "007", "1"] in rows
    assert ["every", "lab", "007", "2"] in rows


@pytest.mark.slow
@graded_once
def test_a_time_with_no_zone_is_charged_only_if_every_zone_agrees(term):
    term.set("c.Shufflelab.late_percent_a_day = 10")
    with term.gradebook() as book:  # as the formgrader sets it, with no zone kept
        book.update_or_create_assignment(term.name, duedate="2030-01-31 17:00:00 UTC")
    text = term.file("submitted", "ann").read_text()
    for time, status in (("31-04-59-59", "graded"), ("31-15-31-10", "needs a time")):
        take(term, {f"Lab_ann_attempt_2030-01-{time}_{term.name}.ipynb": text})
        run(term, "grade", "--student", "ann")
        assert term.outcome("ann") == (FIRST.out_of, status)


@pytest.mark.slow
@graded_once
def test_release_feedback_names_those_who_are_not_in_the_exchange(term):
    term.feedback("ann")
    said = term.nbgrader("release_feedback", term.name)
    assert ("cannot fetch from it: ann." in said, "Traceback" in said) == (True, False)


@pytest.mark.slow
@graded_once
def test_a_report_counts_what_was_not_attempted(term):
    run(term, "course", "report")
    page = (term.root / "report.html").read_text()
    assert f"<code>{SECOND.id}</code></td><td><b>2 of 2</b> did not attempt" in page
    assert "Nobody made one" not in page


@pytest.mark.parametrize(
    ("seconds", "penalty"), [(600, None), (601, 4), (DAY + 600, 4), (DAY + 601, 8), (9 * DAY, 10)]
)
def test_each_day_begun_costs_its_share_after_the_grace_and_up_to_the_cap(school, seconds, penalty):
    config = school.course.config
    config.Shufflelab.update(late_percent_a_day=20, late_grace_minutes=10, late_percent_at_most=50)
    assert LatePenalty(config=config).late_submission_penalty("ann", 20, seconds) == penalty
    config.LateSubmissionPlugin.penalty_method = "zero"
    assert LatePenalty(config=config).late_submission_penalty("a", 20, seconds) == (penalty and 20)


def test_a_link_to_the_settings_opens_the_course_from_anywhere(school, tmp_path, monkeypatch):
    """A JupyterHub that starts plain Jupyter has such a link."""
    (tmp_path / "jupyter").mkdir()
    (tmp_path / "jupyter" / "nbgrader_config.py").symlink_to(school.root / "nbgrader_config.py")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "jupyter"))
    monkeypatch.chdir(tmp_path)
    app = NbGrader()
    app.load_config_file()
    assert app.config.CourseDirectory.root == str(school.root.resolve())
    assert app.config.Autograde.exporter_class.endswith("Sandboxed")
