"""A course that was made, graded and marked at commit 32c1a47 opens whole and keeps its grades.

The archive holds lab 00 with the own exercise of docs/own-labs.md, and `split-words` changed to 7
points. ann solved it all, and has a mark and a comment. bob is two days late, with one day's
extension. cho has a mark, and loads `split_words` from a file, which that commit scored as 0.
Its grades.csv is what that commit exported.
"""

import tarfile
from pathlib import Path

import pytest

from shufflelab import labs
from shufflelab.teaching import batch
from shufflelab.teaching.report import reviews
from tests.school import School

pytestmark = [pytest.mark.slow, pytest.mark.long]

KEPT = "Scores kept from another version of shufflelab: 3. With --force, a regrade would run 3,"
OWN_DRAW = "For 3 of them, hidden cases were drawn for each student."


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("course-32c1a47.tar.xz")) as archive:
        archive.extractall(tmp_path / "course", filter="data")
    school = School(tmp_path / "course", labs.load("shuffle"))
    school.do_without_a_missing_sandbox()
    return school


def results(school):
    return {path.name: path.read_bytes() for path in school.root.glob(".shufflelab/results/*/*")}


def test_its_grades_stand_and_are_final(old):
    exported, stored = (old.root / "grades.csv").read_text(), results(old)
    now = old.shufflelab("course", "export").stdout
    assert [line.rsplit(",", 4)[0] for line in now.splitlines()] == exported.splitlines()

    graded = old.shufflelab("grade")
    assert (graded.exit_code, "0 run, 3 unchanged. Graded: 3." in graded.output) == (0, True)
    for said in (graded.output, old.nbgrader("autograde", old.name)):
        assert (KEPT in said, OWN_DRAW in said, "Moved" in said) == (True, True, False)
    assert results(old) == stored
    old.nbgrader("export")
    assert (old.root / "grades.csv").read_text() == now
    upload = old.shufflelab("course", "export", "--format", "canvas").stdout.splitlines()
    assert [line.rpartition(",")[2] for line in upload[2:]] == ["31", "10.8", "7"]
    assert (
        "Students with feedback in it: 3." in old.shufflelab("course", "feedback", old.name).output
    )
    assert (
        "Days late: 1. Lateness took 1.2"
        in old.shufflelab("course", "explain", old.name, "bob").output
    )

    page = old.feedback("ann")
    assert all(text in page for text in ("(Score: 31.0 / 32.0)", "Say why it is", "LongestWord"))
    assert old.shufflelab("course", "report").exit_code == 0
    (review,) = reviews(old.course)
    assert (review.count("graded"), review.outcomes("longest-word")) == (3, [2, 0, 0, 1])


@pytest.mark.long
def test_force_regrades_and_lists_what_moved(old):
    said = old.shufflelab("grade", "--force").output
    assert said.endswith(
        f"3 run, 0 unchanged. Graded: 3.\nMoved: {old.name}, cho, split-words: 0 is now 7\n"
    )
    assert old.outcome("cho") == (14, "graded")
    assert (old.outcome("ann"), old.outcome("bob")) == ((31, "graded"), (10.8, "graded"))
    assert old.shufflelab("grade").output.endswith("0 run, 3 unchanged. Graded: 3.\n")


def test_a_later_upgrade_keeps_a_score_and_the_instructors_change_does_not(old, monkeypatch):
    def grade_bob():
        return old.api.autograde(old.name, "bob", force=False)["log"]

    assert old.shufflelab("course", "points", old.name, "split-words", "9").exit_code == 0
    said = grade_bob()
    assert ("unchanged" in said, "bob, split-words: 7 is now 9" in said) == (False, True)

    monkeypatch.setattr(batch, "kit_digest", lambda: "a later release")
    said = grade_bob()
    assert "Scores kept from another version of shufflelab: 1." in said
    assert ("(unchanged)" in said, "drawn for each" in said) == (True, False)
    (old.root / ".shufflelab" / "secret").write_text("ab" * 32)
    assert "unchanged" not in grade_bob()
