"""docs/own-labs.md, followed to the letter, and the mistakes that an instructor would make."""

import re
import shlex
import shutil
import subprocess
from functools import partial
from pathlib import Path

import nbformat
import pytest

from shufflelab import labs
from shufflelab.course.extract import solved
from shufflelab.grading import sandbox
from tests.course.bundled import install_kit
from tests.school import School, cell_of, total

pytestmark = [pytest.mark.slow, pytest.mark.group("own-labs")]

PAGE = Path(__file__).parents[2] / "docs" / "own-labs.md"
STEP = re.compile(
    r"(?ms)^(?:`(?P<file>own_labs/\S+)`:\n(`{3,})\w+|(```)sh)\n(?P<text>.*?)^(?:\2|\3)$"
)
ON_SPARK = re.findall(r"(?s)## A Spark exercise.*?\n## ", PAGE.read_text())[0]
SECRETS = ("max(lengths)", "longest_by_initial", "line.split()[-1]", "a day's log", "Model answer",
           "sends one number", "only the counts", "MY NOTES")  # fmt: skip


@pytest.fixture(autouse=True)
def no_own_labs_afterwards():
    yield
    labs.use_own(None)


def follow(here, text):
    """Write the files of a part of the page, and run its commands."""
    for step in STEP.finditer(text):
        if step["file"]:
            path = here.root / step["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(step["text"])
            path.chmod(0o600)
            (here.root / Path(*Path(step["file"]).parts[:2], "notes.txt")).write_text("MY NOTES")
            continue
        for program, *words in map(
            partial(shlex.split, comments=True), re.split("&&|\n", step["text"].strip())
        ):
            if program == "cd":
                here.root /= words[0]
                here.do_without_a_missing_sandbox()
            elif program == "shufflelab":
                result = here.shufflelab(*words)
                assert result.exit_code == 0, result.output
            else:
                subprocess.run([program, *words], cwd=here.root, check=True)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The folder in which the page was followed, but for its part on Spark."""
    home = tmp_path_factory.mktemp("own")
    follow(School(home, labs.every()[0]), PAGE.read_text().replace(ON_SPARK, ""))
    labs.use_own(None)
    return home


def opened(root, name):
    school = School(root, labs.load("shuffle"))
    assert school.course
    return School(root, labs.load(name))


@pytest.fixture
def weblog(followed, tmp_path):
    return opened(shutil.copytree(followed / "bigdata", tmp_path / "moved"), "weblog")


def rewrite(school, file, old, new):
    path = school.root / "own_labs" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def answering(school, id, source):
    notebook = nbformat.read(school.file("release", "."), 4)
    cell_of(notebook, id).source = source
    return notebook


def test_the_student_has_both_and_nothing_secret(followed, weblog, tmp_path):
    kit = followed / "student-kit"
    released = [
        *kit.glob("own_labs/**/*"),
        *kit.glob("notebooks/*"),
        *weblog.root.glob("release/*/*"),
    ]
    given = "".join(path.read_text() for path in released if path.is_file())
    written = "".join(p.read_text() for p in weblog.root.glob("own_labs/*/*") if p.is_file())
    assert [secret for secret in SECRETS if secret in written and secret not in given] == [*SECRETS]
    assert sorted(p.name for p in kit.glob("notebooks/*.ipynb")) == [
        "00_shuffle.ipynb",
        "10_weblog.ipynb",
    ]

    python = install_kit(kit, tmp_path)
    nbformat.write(solved(weblog.lab), tmp_path / "10_weblog.ipynb")
    script = """
from mrjob.job import MRJob
from shufflelab import check, labs, progress
from shufflelab.cli import main

class Wasteful(MRJob):
    def mapper(self, _, line):
        yield from ((word[0], len(word)) for word in line.split())
    def reducer(self, initial, lengths):
        yield initial, sorted(lengths)[-1]

check("longest-word", Wasteful)
print([lab.name for lab in labs.every()], progress())
from shufflelab import require_kit
require_kit("weblog", 1)
for newer, *given in ((require_kit, "weblog", 2), (require_kit, "new", 1), (check, "new", 0)):
    try:
        newer(*given)
    except Exception as error:
        print("Get the newest kit" in str(error), end=" ")
main(["validate", "10_weblog.ipynb"])
"""
    done = subprocess.run([python, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for expected in (
        "3 of 5",
        "a combiner is safe here",
        "['shuffle', 'weblog']",
        "4 of 4 points",
        "True True True",
    ):
        assert expected in done.stdout


def test_both_are_graded_on_hidden_cases_in_a_sandbox_that_has_no_secret(weblog):
    shuffle = opened(weblog.root, "shuffle")
    shuffle.hand_in("ann", solved(shuffle.lab))
    weblog.hand_in("ann", solved(weblog.lab))
    rote = "def count_failures(lines):\n    return int(len(lines) == 2)"
    weblog.hand_in("bob", answering(weblog, "count-failures", rote))
    look = f"""def count_failures(lines):
    import os, own_labs
    names = sorted(name for _, _, names in os.walk(own_labs.__path__[0]) for name in names)
    raise ValueError(f"{{names}} {{os.path.exists({str(weblog.root / "own_labs")!r})}}")"""
    weblog.hand_in("cho", answering(weblog, "count-failures", look))

    graded = weblog.shufflelab("grade", "--jobs", "1")
    assert graded.exit_code == 0, graded.output
    assert shuffle.auto_scores("ann")["longest-word-check"] == 5
    assert sum(shuffle.auto_scores("ann").values()) == total(shuffle.lab)
    assert [weblog.auto_scores(s)["count-failures-check"] for s in ("ann", "bob")] == [4, 0]
    assert "a day&#39;s log" in weblog.file("autograded", "bob").read_text()
    if not sandbox.problem():
        seen = weblog.file("autograded", "cho").read_text().replace("&#39;", "")
        assert (
            "[__init__.py, clues.json, data.py, edition.json, public.py, recorded.json] False"
            in seen
        )

    # An edit stops this lab until it is built, and then grades everybody again.
    rewrite(weblog, "weblog/hidden.py", "requests(500", "requests(50")
    assert "course build weblog" in weblog.shufflelab("grade", weblog.name).output
    assert "0 run, 1 unchanged" in weblog.shufflelab("grade", shuffle.name).output
    assert weblog.shufflelab("course", "build", "weblog").exit_code == 0
    assert weblog.api.autograde(weblog.name, "ann", force=False)["log"].count("(unchanged)") == 0
    assert weblog.outcome("ann")[0] is not None


def test_a_lab_is_held_back_until_it_is_released_and_carries_over(weblog, tmp_path):
    def bundled(school, kit):
        assert school.shufflelab("course", "bundle", str(tmp_path / kit)).exit_code == 0
        return [path for path in (tmp_path / kit).rglob("*") if "weblog" in path.name]

    assert weblog.shufflelab("course", "hold", "weblog").exit_code == 0
    assert bundled(weblog, "first") == []
    assert "held back" in weblog.shufflelab("course", "bundle", "../x", "--lab", "weblog").output
    assert weblog.shufflelab("course", "init", "../next", "--from", ".").exit_code == 0
    later = opened(tmp_path / "next", "weblog")
    assert bundled(later, "second") == []
    assert later.shufflelab("course", "release", later.name).exit_code == 0
    assert len(bundled(later, "third")) == 2
    assert weblog.api.release_assignment(weblog.name)["success"]
    assert len(bundled(weblog, "fourth")) == 2


def test_a_rebuild_keeps_points_and_edits(weblog):
    assert weblog.shufflelab("course", "points", weblog.name, "count-failures", "8").exit_code == 0
    with weblog.editing_the_source() as notebook:
        notebook.cells[0].source += " Office hours are on Monday."
    rewrite(weblog, "weblog/notebook.md", "How often", "How seldom")
    rewrite(
        weblog,
        "weblog/public.py",
        """    hints=["The status is the line's last field."],""",
        "    hints=[],",
    )
    output = weblog.shufflelab("course", "build", "weblog").output
    released = nbformat.read(weblog.file("release", "."), 4)
    assert "How seldom" in released.cells[0].source
    assert 'require_kit("weblog", 2)' in released.cells[1].source
    assert "hint" not in cell_of(released, "count-failures-check").source
    assert cell_of(released, "count-failures-check").metadata.nbgrader.points == 8
    assert "Office hours" in Path(re.search(r"is (/.*ipynb)", output)[1]).read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("public.py", "points=4,", "points=4", "public.py, line 11: SyntaxError"),
        ("public.py", 'Lab("weblog"', 'Lab("log"', 'must set LAB = Lab("weblog"'),
        ("public.py", '"count-failures"', '"split-words"', "the lab shuffle has an exercise"),
        ("hidden.py", '"count-failures"', '"count-failure"', 'no `@HIDDEN.exercise("count-f'),
        ("hidden.py", "requests(500", "request(500", "hidden.py, line 9: NameError"),
        ("solution.py", "def count_failures", "def failures", "does not define count_failures"),
        ("notebook.md", ' answer="count-failures"', "", 'must be marked answer="count-failures"'),
        ("notebook.md", 'answer="count-failures"', 'answer="count"', "notebook.md: KeyError"),
        ("notebook.md", "#region written=", "#region writen=", 'would see a "Model answer:"'),
        ("solution.py", ">= 500", ">= 400", "A 404 is the visitor's mistake."),
        ("notebook.md", "requests(3)", "request(3)", "solved notebook.\n    request(3)\nNameError"),
        (
            "notebook.md",
            "## In your",
            "```python\ncount_failures([])\n```\n\n## In your",
            "%%needs",
        ),
        (
            "public.py",
            "LAB =",
            "from own_labs.weblog import hidden\nLAB =",
            "the sandbox have only",
        ),
    ],
)
def test_a_mistake_is_named_and_nothing_is_handed_out(weblog, tmp_path, file, old, new, said):
    before = weblog.file("source", ".").read_bytes()
    rewrite(weblog, f"weblog/{file}", old, new)
    result = weblog.shufflelab("course", "build", "weblog")
    assert result.exit_code == 1
    assert said in result.output
    assert weblog.file("source", ".").read_bytes() == before
    assert weblog.shufflelab("course", "bundle", str(tmp_path / "kit")).exit_code == 1
    assert not (tmp_path / "kit").exists()
    assert labs.exercise("longest-word").lab == "shuffle"


@pytest.mark.long
def test_a_stock_exercise_is_replaced_and_given_cases_after_grading_has_begun(school):
    shown = "\n".join(
        re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text().split("## Correct")[1])
    )
    notebook = solved(school.lab)
    cell_of(notebook, "combine-words").source = "CombineWords = CountWords"
    cell_of(notebook, "split-words").source += (
        "\nwords = split_words"
        "\ndef split_words(line):"
        "\n    return [('-', 1)] if line == '- -- ---' else words(line)"
    )
    school.hand_in("ann", notebook)

    def scores():
        assert school.shufflelab("grade", "--jobs", "1").exit_code == 0
        found = school.auto_scores("ann")
        return [found[f"{id}-check"] for id in ("split-words", "combine-words")]

    split, combine = (school.lab.exercises[id] for id in ("split-words", "combine-words"))
    assert scores() == [split.out_of, combine.points]
    source = school.file("source", ".").read_bytes()
    folder = school.root / "own_labs" / "shuffle"
    folder.mkdir()
    start = 'from shufflelab.checking import Case, Lab\nLAB = Lab("shuffle", 0, "")\n'
    (folder / "public.py").write_text(start + shown)
    built = school.shufflelab("course", "build")
    assert built.exit_code == 0, built.output
    assert school.file("source", ".").read_bytes() == source
    assert scores() == [0, combine.out_of]


@pytest.mark.full
def test_the_spark_exercise_on_the_instructors_own_file(school):
    follow(school, ON_SPARK)
    bikes = opened(school.root, "bikes")
    forgets = """def longest_trip(trips):
    return trips.groupBy("station").agg(F.max("minutes").alias("longest"))"""
    bikes.hand_in("ann", answering(bikes, "longest-trip", forgets))
    assert bikes.shufflelab("grade", "--jobs", "1").exit_code == 0
    said = bikes.shufflelab("course", "explain", bikes.name, "ann").output
    assert 'wrong on "a trip that never ended"' in said


@pytest.mark.full
def test_sparks_workers_can_import_a_labs_own_helpers(weblog):
    failed = "def failed(line):\n    return line.endswith('500')\n\n\n"
    rewrite(weblog, "weblog/data.py", "def requests", f"{failed}def requests")
    spark = "from shufflelab.checking.spark import Lines, SparkFunction\n"
    rewrite(weblog, "weblog/public.py", "\nLAB =", f"{spark}\nLAB =")
    rewrite(weblog, "weblog/public.py", 'Call("lines")', 'SparkFunction("lines")')
    rewrite(weblog, "weblog/public.py", '(["/a', '(Lines(["/a')
    rewrite(weblog, "weblog/public.py", '"],)', '"]),)')
    rewrite(weblog, "weblog/hidden.py", "\nHIDDEN =", f"{spark}\nHIDDEN =")
    rewrite(weblog, "weblog/hidden.py", "given[0]", "given[0].lines")
    rewrite(weblog, "weblog/hidden.py", "requests(500, rng.getrandbits(32))", "Lines(requests(50))")
    (weblog.root / "own_labs/weblog/solution.py").write_text(
        "from own_labs.weblog.data import failed\n\n\n"
        "def count_failures(lines):\n    return lines.filter(failed).count()\n"
    )
    result = weblog.shufflelab("course", "build", "weblog")
    assert result.exit_code == 0, result.output
