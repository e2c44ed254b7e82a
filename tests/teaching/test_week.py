"""A class goes through an instructor's week, with four assistants, and every score is right."""

import csv
import html
import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from functools import cache

import nbformat
import pytest

from shufflelab import labs
from shufflelab.grading import sandbox, submission
from tests.school import answered, cell_of, total, written_cell
from tests.teaching.test_grades import Tags
from tests.teaching.test_import import take
from tests.teaching.test_term import run

LAB = labs.load("shuffle")
FIRST, PREDICT = LAB.exercises["split-words"], LAB.exercises["predict-shuffle"]
WRITTEN = written_cell(answered(LAB))
PUBLIC = [case.given[0] for case in PREDICT.cases()]
BY_ROTE = f"""def predict_shuffle(splits):
    guess = 0 if splits in {PUBLIC!r} else 1000
    return sum(map(len, splits)) + guess, sum(len(set(words)) for words in splits)"""
CODE = {"solved": total(LAB), "by rote": total(LAB) - PREDICT.out_of, "begun": FIRST.out_of}
MARKS = {"Fewer records <b>cross</b> the network.": 2, "It is faster.": 0.5, None: 0}
COMMENT = '=Return a <list> of `a*b*c`,\n  and "say" why.'
WORK = [
    (code, list(MARKS)[text]) for code, text in zip([*CODE, "begun"], (0, 1, 0, 2), strict=True)
]


@cache
def notebook(code, text):
    made = answered(LAB, *([FIRST.id] if code == "begun" else LAB.exercises), written=text)
    if code == "by rote":
        cell_of(made, PREDICT.id).source = BY_ROTE
    return nbformat.writes(made)


@dataclass
class Student:
    number: int
    code: str
    text: str | None
    days_late: int
    extra_days: int = 0
    upload: int = 0

    @property
    def id(self):
        return f"s{self.number:03}"

    @property
    def file(self):
        late = "_LATE" * bool(self.days_late)
        return f"surname{self.id}_{1000 + self.number}_{self.upload}_00_shuffle.ipynb".replace(
            "_", f"{late}_", 1
        )

    @property
    def score(self):
        """One free day in the term, and then a tenth for each day."""
        charged = max(0, self.days_late - self.extra_days - 1)
        return round((CODE[self.code] + MARKS[self.text]) * (1 - charged / 10), 4)


def enrol(school, size):
    lines = ["Student,ID,SIS User ID,SIS Login ID,Section"] + [
        f'"Surname{n}, Zoë",{1000 + n},,s{n:03},Lab {"AB"[n // 2 % 2]} and Lecture'
        for n in range(size)
    ]
    (school.root / "class.csv").write_text("\n".join(lines))
    run(school, "course", "roster", "class.csv")


def download(school, students):
    take(school, {each.file: notebook(each.code, each.text) for each in students})


def give_times(school, students):
    rows = [f"{each.id},2030-02-{10 + each.days_late} 16:59" for each in students if each.days_late]
    (school.root / "times.csv").write_text("\n".join(["student_id,submitted at", *rows]))
    run(school, "course", "times", school.name, "times.csv")


def mark(school, assistant, points=MARKS.get):
    """Write the file that an assistant's page saves. Return its name, and the answers' codes."""
    page = (school.root / "marking" / f"{school.name}-{assistant}.html").read_text()
    assert not re.search(r"Surname|Zoë|s0\d\d|<b>cross", page)
    assert "Model answer and rubric" in page
    answers = re.findall(r'(?s)data-code="(.+?)".*?"text"><div.*?>(.*?)</div>.*?max="(.+?)"', page)
    with (school.root / f"{assistant}.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(["assignment", "answer", "points", "out of", "comment", "marker"])
        for code, text, most in answers:
            table.writerow(
                [school.name, code, points(html.unescape(text)), most, f"'{COMMENT}", assistant]
            )
        table.writerow(["Total", "", len(answers)])
    return f"{assistant}.csv", [code for code, _, _ in answers]


def uploaded(school):
    done = run(school, "course", "export", "--format", "canvas", "--blanks")
    rows = csv.reader(io.StringIO(done.stdout))
    return {row[3]: float(row[5]) if row[5] else None for row in list(rows)[2:]}


def feedback(school, *options):
    said = run(school, "course", "feedback", school.name, "-o", "back.zip", *options).stderr
    with zipfile.ZipFile(school.root / "back.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}, said


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("size", [12, pytest.param(180, marks=pytest.mark.full)])
def test_a_week(school, size, monkeypatch):
    graded, really_grade = [], submission.grade
    monkeypatch.setattr(
        submission, "grade", lambda *a, **k: graded.append(a) or really_grade(*a, **k)
    )
    # The last student hands in nothing, and the one before works with the first.
    students = [
        Student(n, *WORK[n % 4], (0, 1, 3)[n % 3], upload=5000 + n) for n in range(size - 2)
    ]
    partner, absent = f"s{size - 2:03}", f"s{size - 1:03}"
    enrol(school, size)
    school.set("c.Shufflelab.late_percent_a_day = 10\nc.Shufflelab.free_late_days = 1")
    run(school, "course", "due", school.name, "2030-02-10 17:00 Europe/Berlin")
    run(school, "course", "accommodate", students[5].id, "1")
    students[5].extra_days = 1
    run(school, "course", "pair", school.name, students[0].id, partner)

    def expected():
        return {each.id: each.score for each in students} | {
            partner: students[0].score,
            absent: None,
        }

    download(school, students)
    run(school, "grade")
    assert len(graded) == len(WORK)
    assert {id for id, score in uploaded(school).items() if score is not None} == {
        each.id for each in students if not each.text and not each.days_late
    }
    give_times(school, students)

    run(school, "course", "marking", school.name, "tam", "una", "--section", "Lab A")
    run(school, "course", "marking", school.name, "vic", "wei", "--section", "Lab B")
    files, shares = zip(*(mark(school, name) for name in ("tam", "una", "vic", "wei")), strict=True)
    codes = [code for share in shares for code in share]
    assert len(codes) == len(set(codes)) == sum(bool(each.text) for each in students)
    assert abs(len(shares[0]) - len(shares[1])) <= 1
    run(school, "course", "marks", *files[:2])
    waiting = {each.id for each in students if each.text and each.number // 2 % 2}
    pages, said = feedback(school, "--format", "canvas")
    assert set(pages) == {each.file for each in students if each.id not in waiting}
    assert all(id in said for id in (*waiting, partner, absent))
    assert f"Still to mark in {school.name}: 0." in run(school, "course", "marks", *files).output
    assert uploaded(school) == expected()
    rows = school.export()
    for each in students:
        assert (
            rows[each.id]["marked_by"] in (("tam", "una"), ("vic", "wei"))[each.number // 2 % 2]
            or not each.text
        )
        assert rows[each.id]["days_late"] == str(max(0, each.days_late - each.extra_days))

    pages, _ = feedback(school, "--format", "canvas")
    for each in students:
        user, upload = [part for part in each.file.split("_") if part.isdigit()][
            :2
        ]  # as Canvas does
        assert (user, upload) == (str(1000 + each.number), str(each.upload))
        text = Tags(json.loads(pages[each.file])["cells"][0]["source"]).text
        assert f"Zoë Surname{each.number} ({each.id})" in text
        assert f"(Score: {each.score:g} / " in text
    nbformat.validate(nbformat.reads(pages[students[0].file], 4))
    pages, _ = feedback(school)
    for id, score in expected().items():
        if score is not None:
            page = pages.pop(f"{id}/{school.name}-feedback.html")
            assert (f"({id})</h3>" in page, f"(Score: {round(float(score), 2)} / " in page) == (
                True,
                True,
            )
            assert id != partner or COMMENT in Tags(page).text
    assert pages == {}

    rote = students[1]
    said = run(school, "course", "explain", school.name, rote.id, PREDICT.id).output
    assert re.search(
        r"made smaller\n +splits +\[\['\w+'\]\]\n +expected +1 .*\n +yours +1001 ", said
    )
    assert "made smaller" not in school.file("autograded", rote.id).read_text()
    assert "Free late days used: 1 of 1." in run(school, "course", "explain", rote.id).output

    rote.code, rote.text, rote.days_late, rote.upload = "solved", WORK[0][1], 2, 9000
    download(school, students)
    assert f"1 run, {size - 2} unchanged" in run(school, "grade").output
    give_times(school, students)
    assert uploaded(school) == expected() | {rote.id: None}
    assert school.outcome(rote.id) == (pytest.approx(total(LAB) * 0.9), "needs manual grade")
    again = school.shufflelab("course", "marks", *files)
    assert (again.exit_code, "marked an earlier version" in again.output) == (1, True)
    run(school, "course", "marking", school.name, "tam")
    file, codes = mark(school, "tam")
    assert len(codes) == 1
    run(school, "course", "marks", file)
    assert uploaded(school) == expected()


@pytest.fixture
def pair_of_answers(school):
    enrol(school, 2)
    download(school, [Student(n, *WORK[2], 0, upload=n + 1) for n in range(2)])
    run(school, "grade")
    run(school, "course", "marking", school.name, "tam")
    return school


@pytest.mark.slow
@pytest.mark.long
def test_two_marks_for_one_answer_are_reported_and_not_overwritten(pair_of_answers):
    school = pair_of_answers
    school.mark("s000", WRITTEN.id, 2)
    run(school, "course", "marking", school.name, "una", "--marked-too")
    said = run(school, "course", "marks", mark(school, "tam")[0]).output
    assert "same points: 00_shuffle, s000: 2 from the formgrader stays. tam gave 2." in said
    second = school.shufflelab("course", "marks", mark(school, "una", lambda _: "1,5")[0])
    assert (second.exit_code, "s001: 2 from tam stays. una gave 1.5." in second.output) == (1, True)
    assert set(uploaded(school).values()) == {FIRST.out_of + 2}
    run(school, "course", "marks", "una.csv", "--replace")
    assert "Taken before: 1." in school.shufflelab("course", "marks", "tam.csv").output
    assert set(uploaded(school).values()) == {FIRST.out_of + 1.5}
    assert "Marked by: una" in run(school, "course", "explain", school.name, "s001").output


@pytest.mark.slow
@pytest.mark.long
def test_a_file_of_marks_with_a_mistake_changes_nothing(pair_of_answers):
    school = pair_of_answers
    file, codes = mark(school, "tam")
    good = (school.root / file).read_text("utf-8-sig")
    last = f"{codes[1]},2,"
    for old, new, said in [
        (last, f"{codes[1]},99,", "points are a number from 0 to"),
        (last, f"{codes[1]},-1,", "points are a number from 0 to"),
        (last, f"{codes[1]},nan,", "points are a number from 0 to"),
        (last, f"{last}1", "the question is now out of"),
        (last, "w0000000000-v000000,2,", "this course has no answer"),
        ("marker", "by", "is not a file of marks"),
    ]:
        (school.root / file).write_text(good.replace(old, new))
        result = school.shufflelab("course", "marks", file)
        assert (result.exit_code, said in result.output) == (1, True), result.output
    assert set(uploaded(school).values()) == {None}


@pytest.mark.slow
@pytest.mark.long
def test_moodle_finds_the_participant_in_the_name_of_each_page(school):
    enrol(school, 2)
    take(school, {"Zoë Surname1_71_assignsubmission_file/00_shuffle.ipynb": notebook(*WORK[2])})
    run(school, "grade")
    refused = school.shufflelab("course", "feedback", school.name, "--format", "moodle")
    assert (refused.exit_code, "needs manual grade: s001" in refused.output) == (1, True)
    pages, _ = feedback(school, "--format", "moodle", "--unmarked")
    ((name, page),) = pages.items()
    assert name.split("_", 4)[1:] == ["71", "assignsubmission", "file", "00_shuffle-feedback.html"]
    assert ("Feedback for Zoë Surname1 (s001)" in page, "so far" in page) == (True, True)


EVERY_COMMAND = """
import json, os, shutil, sys
from click.testing import CliRunner
from shufflelab.cli import main

course, disk, commands = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
if disk:
    course = shutil.copytree(course, disk + "/course")
    try:
        with open(disk + "/filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
    except OSError:
        pass
os.chdir(course)
results = [CliRunner().invoke(main, words) for words in commands]
print(json.dumps([[each.exit_code, each.output, repr(each.exception)] for each in results]))
"""


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.skipif(bool(sandbox.problem()), reason="bubblewrap makes the disks")
@pytest.mark.parametrize("disk", ["read-only", "full"])
def test_a_bad_disk_gives_a_message_in_each_command(pair_of_answers, tmp_path, disk):
    from shufflelab.cli.course import command

    school, name = pair_of_answers, pair_of_answers.name
    second = school.teach(labs.every()[1]).name
    for words in (["due", name, "2030-02-10 17:00 UTC"], ["hold", second]):
        run(school, "course", *words)
    (school.root / "times.csv").write_text("id,time\ns000,2030-02-11 10:00 UTC")
    (school.root / "class.csv").write_text("id\nnew")
    (school.root / "own_labs" / "mine").mkdir()
    (school.root / "own_labs" / "mine" / "public.py").write_text("")
    reading = [["explain", name, "s000"], ["explain", "s000"], ["export"], ["due"]]
    writing = [
        ["init", "../new"], ["init", "../next", "--from", "."], ["add", "joins"],
        ["bundle", "kit", "--lab", name], ["points", name, FIRST.id, "9"],
        ["drop", name, FIRST.id], ["due", name, "2030-03-01 10:00 UTC"],
        ["extend", name, "s000", "1"], ["accommodate", "s000", "1"], ["roster", "class.csv"],
        ["import", name, str(tmp_path / "submissions.zip")], ["times", name, "times.csv"],
        ["pair", name, "s000", "s001"], ["export", "-o", "up.csv"], ["marking", name, "una"],
        ["marks", mark(school, "tam")[0]], ["feedback", name, "--unmarked"], ["report"],
        ["similarity"], ["remove", second], ["build"],
        ["exam", "final", "--questions", "1", "--versions", "1"], ["gradescope", name],
    ]  # fmt: skip
    either = [["release", second], ["hold", name]]  # neither needs any room
    assert {words[0] for words in (*reading, *writing, *either)} == set(command.commands)
    commands = [["course", *words] for words in (*reading, *writing)]
    commands += [
        ["grade", "--force", "--student", "s000", "--jobs", "1"],
    ]
    commands += [["course", *words] for words in either]
    small = tmp_path / "small"
    small.mkdir()
    mounts = {
        "read-only": ["--ro-bind", tmp_path, tmp_path],
        "full": ["--size", "4000000", "--tmpfs", small],
    }
    script = [sys.executable, "-c", EVERY_COMMAND, school.root, small if disk == "full" else ""]
    done = subprocess.run(
        ["bwrap", "--dev-bind", "/", "/", *mounts[disk], *script, json.dumps(commands)],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    results = list(zip(commands, json.loads(done.stdout), strict=True))
    assert [each for each in results[: len(reading)] if each[1][0]] == []
    cause = re.compile(r"Read-only|readonly|No space|disk is full|must set LAB")
    for words, (status, said, error) in results[len(reading) : -len(either)]:
        assert (status, error, bool(cause.search(said))) == (1, "SystemExit(1)", True), (
            words,
            said,
        )
    assert {each[1][2] for each in results[-len(either) :]} <= {"None", "SystemExit(1)"}
