"""The archive's own scripts, run as root in Gradescope's layout with namespaces denied."""

import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from benchmarks.classroom import papers
from benchmarks.container import Container
from benchmarks.gradescope import SET_UP, SET_UP_AGAIN, measure
from shufflelab import labs
from shufflelab.course.extract import solved
from tests.grading.test_trust import BY_ROTE
from tests.labs.test_own import ON_SPARK, PAGE, follow, opened
from tests.school import School, answered, cell_of, total

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or os.geteuid() != 0, reason="only root can make such a container"
    ),
]

RUN = "/autograder/run_autograder"
# It only makes a socket, and sends only the signal that does nothing.
NOSY = """import importlib, os, pathlib, socket, subprocess, sys
def able(what, action, *arguments):
    try:
        action(*arguments)
    except (OSError, ImportError, subprocess.CalledProcessError):
        return []
    return [what]
def read(path):
    return os.listdir(path) if os.path.isdir(path) else open(path).read()
import psutil
every = psutil.process_iter(["cmdline"])
grader = [p.pid for p in every if "shufflelab.teaching.gradescope" in (p.info["cmdline"] or ())]
private = ["/autograder", "/tmp/autograder.zip", "/autograder/submission_metadata.json"]
private += [f"/autograder/source/{n}" for n in ("plan.json", "kit/solutions", "kit/graders/hidden")]
private += ["/autograder/results/results.json"]
private += [f"/proc/{pid}/{n}" for pid in grader for n in ("environ", "fd", "root/autograder")]
found = [] if grader else ["no grader"]
for path in private:
    found += able(path, read, path)
for path in ("/autograder/results/results.json", "/autograder/results/x", sys.prefix + "/x"):
    found += able("write " + path, open, path, "a")
for module in ("solutions.shuffle", "graders.hidden.shuffle", "graders.drawn"):
    found += able(module, importlib.import_module, module)
found += able("change the kit", open, importlib.import_module("shufflelab").__file__, "a")
found += able("signal", lambda: os.kill(grader[0], 0))
found += able("open its folder", os.chmod, os.environ["TMPDIR"], 0o777)
found += able("root", os.setuid, 0)
found += able("socket", socket.socket)
subprocess.run("setsid sleep 600 >/dev/null 2>&1 &", shell=True)
pathlib.Path("/tmp/fixed").write_text("every room can have this name")
raise ValueError(f"able to: {found}")"""
# The words go through a fixed path, and not through the shuffle.
AROUND_THE_SHUFFLE = """import os
class CombineWords(MRJob):
    def mapper_init(self):
        self.words = []
    def mapper(self, _, line):
        self.words += split_words(line)
    def mapper_final(self):
        task = os.environ["mapreduce_task_partition"]
        with open(f"/tmp/words-{task}", "w") as file:
            print(*self.words, file=file)
        yield from ((word, task) for word in set(self.words))
    def reducer(self, word, tasks):
        files = [f"/tmp/words-{task}" for task in tasks]
        yield word, sum(open(f).read().split().count(word) for f in files if os.path.exists(f))"""


@pytest.fixture
def container(tmp_path):
    return Container.as_if_set_up(tmp_path / "container")


def upload(container, school, *options):
    written = school.shufflelab("course", "gradescope", school.name, "-o", "up.zip", *options)
    assert written.exit_code == 0, written.output
    container.load(school.root / "up.zip")


def graded(container, notebook, before="", **metadata):
    """The results. The run must leave no process and no file of a student's behind."""
    text = notebook if isinstance(notebook, str) else nbformat.writes(notebook)
    container.hand_in({"My Work (1).ipynb": text.encode()}, **metadata)
    left = container.run(f"""
        unshare --user true 2>/dev/null && echo namespaces are allowed
        echo a copy of the source >/tmp/autograder.zip
        {before}
        ({RUN}; true) >/autograder/results/stdout 2>&1
        ps -eo uid=,stat=,args= | awk '$1 != 0 && $2 !~ /Z/'
        find /tmp /var/tmp /dev/shm ! -uid 0""")
    assert left == "", (container.top / "results" / "stdout").read_text()
    return container.results()


def scores(results):
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}


def assert_as_in_the_course(results, school, student):
    assert school.shufflelab("grade", school.name, "--jobs", "1").exit_code == 0
    own = school.auto_scores(student).items()
    assert scores(results) == {n.removesuffix("-check"): s for n, s in own if n.endswith("-check")}
    assert results["score"] == school.outcome(student)[0]


@pytest.mark.long
def test_a_late_and_nosy_submission_gets_the_courses_score_and_nothing_else(container, school):
    school.shufflelab("course", "points", school.name, "split-words", "10")
    school.shufflelab("course", "due", school.name, "2030-01-31 17:00 UTC")
    school.set("c.Shufflelab.late_percent_a_day = 10")
    upload(container, school)
    notebook = answered(school.lab, "split-words", "count-words")
    cell_of(notebook, "predict-shuffle").source = BY_ROTE
    cell_of(notebook, "combine-words").source = AROUND_THE_SHUFFLE
    notebook.cells.insert(1, new_code_cell(NOSY))
    results = graded(container, notebook, created_at="2030-02-01T10:00:00-08:00")

    assert "able to: []" in results["output"]
    assert results["score"] == 13 * 0.8
    school.hand_in("ann", notebook, "2030-02-01 18:00:00 UTC")
    assert_as_in_the_course(results, school, "ann")
    tests = {test["name"]: test for test in results["tests"]}
    assert tests["predict-shuffle (public cases)"]["status"] == "passed"
    assert tests["predict-shuffle"]["visibility"] == "after_due_date"
    assert "hidden case" in tests["predict-shuffle"]["output"]
    assert "Permission" not in results["output"] + tests["combine-words"]["output"]


def test_a_damaged_file_and_our_own_failures_are_told_apart(container, school):
    upload(container, school)
    whole = nbformat.writes(answered(school.lab))
    damaged = graded(container, whole[:2000])
    assert damaged["output"].startswith("Not graded: the file cannot be read")
    assert "cut short" in damaged["output"]

    no_users = graded(container, whole, before="mv /etc/passwd /etc/all; mkdir /etc/passwd")
    container.run("rmdir /etc/passwd; mv /etc/all /etc/passwd")
    killed = graded(container, whole, before="echo 'kill -9 $$' >/autograder/source/python.sh")
    assert "No user could be made" in no_users["output"]
    for results in (no_users, killed):
        assert results["output"].startswith("Not graded: the autograder failed")
    assert not any(scores(each) or "score" in each for each in (damaged, no_users, killed))


@pytest.mark.full
def test_gradescopes_limits_on_time_and_memory_give_no_zero(container, school):
    upload(container, school, "--timeout", "0.05")
    slow = answered(school.lab)
    slow.cells.insert(1, new_code_cell("import time; time.sleep(9)"))
    container.hand_in({"slow.ipynb": nbformat.writes(slow).encode()})
    container.run(RUN)
    assert container.results()["output"].startswith("Not graded: the time ran out")

    upload(container, school)
    events = "/sys/fs/cgroup/memory.events"
    hungry = answered(school.lab)
    hungry.cells.insert(1, new_code_cell(f"!echo oom_kill 1 >{events}"))
    counter = f"mkdir -p /sys/fs/cgroup; echo oom_kill 0 >{events}; chmod 666 {events}"
    results = graded(container, hungry, before=counter)
    assert "ran out of memory" in results["output"] and "score" not in results


@pytest.mark.full
def test_an_exam_is_graded_on_the_paper_of_whoever_hands_it_in(container, school):
    (school.root / "class.csv").write_text("username,email\nann,ann@x.edu\nbob,Bob@x.edu\n")
    school.shufflelab("course", "roster", "class.csv")
    school.name = "midterm"
    options = ("--topic", "top-n", "--api", "mapreduce", "--questions", "1")
    assert school.shufflelab("course", "exam", "midterm", *options).exit_code == 0
    upload(container, school, "--hidden-results", "after-publishing")
    key = (school.root / "exams" / "midterm" / "keys" / "bob.ipynb").read_text()
    bob, ann, eve = (
        graded(container, key, users=[{"email": f"{name}@x.edu"}]) for name in ("bob", "ann", "eve")
    )
    assert (bob["score"], ann["score"]) == (10, 0)
    (named,) = (test for test in ann["tests"] if "paper of bob" in test["output"])
    assert named["visibility"] == "hidden"
    assert "no exam paper for eve@x.edu" in eve["output"] and "score" not in eve


@pytest.mark.full
def test_an_instructors_own_lab(container, tmp_path, request):
    request.addfinalizer(lambda: labs.use_own(None))
    follow(School(tmp_path, labs.every()[0]), PAGE.read_text().replace(ON_SPARK, ""))
    school = opened(tmp_path / "bigdata", "weblog")
    upload(container, school)
    notebook = solved(school.lab)
    look = "import own_labs, os; raise ValueError(os.listdir(own_labs.__path__[0] + '/weblog'))"
    notebook.cells.insert(1, new_code_cell(look))
    results = graded(container, notebook)
    assert results["score"] == total(school.lab)
    assert "public.py" in results["output"]
    assert "hidden.py" not in results["output"] and "solution.py" not in results["output"]


@pytest.fixture(scope="module")
def built(founded_school, tmp_path_factory):
    """An image that setup.sh has built, on a system with no Python, Java or conda."""
    folder = tmp_path_factory.mktemp("image")
    container = Container.plain_debian(folder / "root")
    school = founded_school.copy(folder / "course")
    upload(container, school.teach(labs.load("yelp")))
    container.run(SET_UP, network=True)
    yield container
    shutil.rmtree(container.root)


@pytest.mark.full
@pytest.mark.group("gradescope-image")
@pytest.mark.parametrize("name", ["lastfm", "yelp"])
def test_in_the_built_image_a_mixed_and_nosy_notebook_gets_the_courses_score(built, school, name):
    school = school.teach(labs.load(name))
    upload(built, school)
    built.run(SET_UP_AGAIN)
    notebook = next(iter(papers(school.lab, 1, seed=3))).notebook
    notebook.cells.insert(1, new_code_cell(NOSY))
    on_spark = [each for each in school.lab.exercises.values() if each.kind.engine == "spark"]
    spies = [each for each in on_spark if callable(school.lab.solution(each))][-1:]
    for spy in spies:
        cell_of(notebook, spy.id).source = f"def {spy.answer}(*_, **__): raise ValueError(found)"
    results = graded(built, notebook)
    assert "able to: []" in results["output"]
    outputs = {test["name"]: test["output"] for test in results["tests"]}
    beside_spark = ["ValueError: ['socket']" in outputs[spy.id] for spy in spies]
    assert beside_spark == [True] * (name == "yelp")
    assert 0 < results["score"] < total(school.lab)
    school.hand_in("ann", notebook)
    assert_as_in_the_course(results, school, "ann")
    assert "score" not in graded(built, nbformat.writes(notebook)[:-9])


@pytest.mark.full
@pytest.mark.group("gradescope-image")
def test_in_the_built_image_a_server_starts_with_no_namespace_and_no_network(built, school):
    school = school.teach(labs.load("search"))
    upload(built, school)
    built.run(SET_UP_AGAIN, network=True)
    measure(built, school.lab)
    assert built.results()["score"] == total(school.lab)
    assert not list(Path(built.root, "opt").glob("**/site-packages/solutions"))
