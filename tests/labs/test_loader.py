"""The one loader."""

import subprocess
import sys

import pytest

from shufflelab import labs
from shufflelab.checking import Case
from shufflelab.course import build
from shufflelab.errors import InputError
from shufflelab.labs import proof

START = """
from shufflelab.checking import Case, Hidden, Lab
LAB, HIDDEN = Lab("shuffle", 0, "Another title"), Hidden()
"""


@pytest.fixture
def own(tmp_path):
    def write(**files):
        (tmp_path / "shuffle").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "shuffle" / f"{name}.py").write_text(START + text)
        labs.use_own(tmp_path)
        return labs.load("shuffle")

    yield write
    labs.use_own(None)


def test_checking_one_exercise_imports_one_lab():
    script = """
import sys
from shufflelab import check
check("parse-play", None)
print({name.split(".")[2] for name in sys.modules if name.startswith("graders.public.")})"""
    assert subprocess.check_output([sys.executable, "-c", script]).endswith(b"{'lastfm'}\n")


def test_exercises_are_in_the_notebooks_order_whatever_was_imported_first():
    script = """
import graders.public.lastfm as public
public.LAB.exercises = dict(reversed(public.LAB.exercises.items()))
from shufflelab import labs
print(*labs.load("01_lastfm").exercises)"""
    ids = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert (ids[0], ids[-1]) == ("parse-play", "top-sessions")


def test_a_misspelt_exercise_gets_a_guess():
    with pytest.raises(InputError, match="Did you mean 'parse-play'"):
        labs.exercise("parse-plays")


def test_added_cases_follow_the_kits_and_take_its_oracle(own):
    kit = labs.load("shuffle")
    before = kit.exercises["split-words"]
    hidden_before = kit.hidden_cases(before, "seed")
    lab = own(
        public='LAB.cases("split-words")(lambda: [Case("ours", ("A a",))])',
        hidden='HIDDEN.cases("split-words")(lambda rng: [Case("ours too", ("b",))])',
    )
    for path, text in build.built_files(lab).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    after = lab.exercises["split-words"]
    assert (lab.title, lab.student_file, lab.source()) == (
        kit.title,
        kit.student_file,
        kit.source(),
    )
    assert after.cases() == (*before.cases(), Case("ours", ("A a",), [["a", 1], ["a", 1]]))
    assert lab.hidden_cases(after, "seed") == [*hidden_before, Case("ours too", ("b",), [["b", 1]])]


def test_a_record_of_the_first_release_holds_until_a_file_changes(own):
    own(public="")
    proof.file("shuffle").parent.mkdir()
    proof.file("shuffle").write_text(
        "d175fa343c5cc9cb624b334941ebbe9731e9fd1b4c04b0244e4eb580035f5b54"
    )
    proof.require("shuffle")
    own(public="# edited")
    with pytest.raises(InputError, match="course build shuffle"):
        proof.require("shuffle")


@pytest.mark.parametrize("name", ["a" * 300, "recorded", "../public/shuffle", "__init__", ""])
def test_a_name_that_only_looks_like_a_path_is_no_lab(name):
    with pytest.raises(InputError, match="There is no lab named"):
        labs.load(name)
