"""`shufflelab run` and `run_job`, on a small job of their own."""

import gzip
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from mrjob.job import MRJob

from shufflelab.cli import main
from shufflelab.errors import InputError, JobFailed
from shufflelab.inputs import LineFormat
from shufflelab.jobs import Input, Job, MapReduceForm, Option
from shufflelab.jobs.output import new_folder, write_parts
from shufflelab.jobs.runner import ALL, quickest_engine, run_job
from shufflelab.labs import catalog

SCORES = LineFormat("scores", lambda line: None if line.count("|") == 1 else "expected 2 fields")


class Totals(MRJob):
    def mapper(self, _, line):
        name, score = line.split("|")
        yield name, int(score)

    def reducer(self, name, scores):
        yield name, sum(scores)


def on_mapreduce(request):
    def rows(pairs):
        kept = [pair for pair in pairs if pair[1] >= request.options["at-least"]]
        return sorted(kept)[: request.top]

    return MapReduceForm(Totals, rows)


def on_spark(spark, request):
    paths = [str(path) for path in request.files["scores"]]
    scores = spark.read.csv(paths, "name string, score int", sep="|", mode="FAILFAST")
    return scores.groupBy("name").sum().orderBy("name").collect()


TOTALS = Job(
    "totals",
    "Add up each player's scores.",
    [Input("scores", SCORES)],
    on_spark,
    on_mapreduce,
    [Option("at-least", "The smallest total to show.", 0, int, "N")],
    top=3,
    why_empty=lambda request: "No total is high enough.",
)
TWO = replace(TOTALS, name="two", inputs=[*TOTALS.inputs, Input("more", SCORES, optional=True)])
JOBS = {job.name: job for job in (TOTALS, TWO, replace(TOTALS, name="sql", mapreduce=None))}
ROWS = ["ann\t4", "bo\t2", "cy\t5", "zoë\t7"]


@pytest.fixture(autouse=True)
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHUFFLELAB_SPARK_MASTER", raising=False)
    Path("scores").write_bytes("zoë|7\nann|1\noops\nbo|2\nann|3\ncy|5\n".encode())


@pytest.fixture
def cli(monkeypatch):
    monkeypatch.setattr(catalog, "jobs", lambda: JOBS)
    return lambda line: CliRunner().invoke(main, ["run", *line.split()])


def test_rows_go_to_standard_output_and_the_rest_to_standard_error(cli):
    result = cli("totals scores")
    assert (result.exit_code, result.stdout.splitlines()) == (0, ROWS[:3])
    assert "scores, line 3: expected 2 fields" in result.stderr
    assert "Running totals on inline: 5 lines" in result.stderr
    assert "records shuffled 5," in result.stderr


def test_a_jobs_own_options_and_several_paths(cli):
    result = cli("totals scores --top all --at-least 5 scores")
    assert result.stdout.splitlines() == ["ann\t8", "cy\t10", "zoë\t14"]


def test_an_optional_input(cli):
    assert cli("two scores --top 1").stdout == "ann\t4\n"
    assert cli("two scores scores --top 1").stdout == "ann\t8\n"


def test_help_is_each_jobs_own(cli):
    assert "Add up each player's scores." in cli("--help").stdout
    text = cli("two --help").stdout
    assert "SCORES [MORE]" in text
    assert "--at-least N" in text
    assert "mrjob-spark" not in cli("sql --help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("total scores", "Did you mean totals?"),
        ("totals", "Missing argument"),
        ("totals absent", "Cannot read absent"),
        ("totals scores --strict", "scores, line 3: expected 2 fields"),
        ("totals scores --top 0", "neither a whole number from 1 up nor 'all'"),
        ("totals scores --at-least many", "Invalid value for '--at-least'"),
        ("totals scores --reducers 0", "Invalid value for '--reducers'"),
        ("sql scores --engine local", "sql has no MapReduce form"),
        ("totals scores --engine inline --master local", "the engine inline does not use"),
        ("totals absent --output scores", "scores already exists"),
        ("totals scores --output scores/below", "Cannot create scores/below"),
        ("totals scores --strict --output new/out", "line 3"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(cli, line, message):
    result = cli(line)
    assert isinstance(result.exception, SystemExit)
    assert message in result.stderr
    assert (result.stdout, list(Path().iterdir())) == ("", [Path("scores")])


def test_output_is_the_rows_in_contiguous_parts(cli):
    assert cli("totals scores --top all --reducers 3 --output new/out").stdout == ""
    assert {path.name: path.read_text("utf-8") for path in Path("new/out").iterdir()} == {
        "part-00000": "ann\t4\nbo\t2\n",
        "part-00001": "cy\t5\n",
        "part-00002": "zoë\t7\n",
        "_SUCCESS": "",
    }
    assert sorted(Path().iterdir()) == [Path("new"), Path("scores")]


def test_a_folder_that_appears_meanwhile_is_not_replaced():
    with pytest.raises(InputError, match="already exists"), new_folder(Path("out")) as draft:
        write_parts(["a"], draft, 1)
        Path("out").mkdir()
    assert list(Path("out").iterdir()) == []


def test_the_students_kit_says_whose_command_it_is(monkeypatch):
    monkeypatch.setitem(sys.modules, "graders.hidden", None)
    result = CliRunner().invoke(main, ["run", "word-count", "scores"])
    assert result.exit_code == 1
    assert "is the instructor's" in result.stderr


PROGRAM = """
from shufflelab.labs import catalog
from shufflelab.cli import main
from tests.cli.test_run import JOBS
catalog.jobs = lambda: JOBS
main(["run", "totals", "scores", "--top", "all"])
"""


def command(**streams):
    root = str(Path(__file__).parents[2])
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONPATH": root}
    return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, **streams)


def test_rows_are_utf8_in_any_locale():
    assert command(capture_output=True).stdout.decode().splitlines() == ROWS


def test_a_closed_pipe_is_no_error():
    out, into = os.pipe()
    os.close(out)
    done = command(stdout=into, stderr=subprocess.PIPE)
    os.close(into)
    assert done.returncode == 0
    assert done.stderr.splitlines()[-1].startswith(b"step 1:")


def test_a_closed_pipe_for_both_streams_is_no_error():
    out, into = os.pipe()
    os.close(out)
    assert command(stdout=into, stderr=into).returncode == 0
    os.close(into)


class Endless(MRJob):
    def mapper(self, _, line):
        time.sleep(600)


def endless_on_spark(spark, request):
    yield ["a first row"]
    yield from spark.range(10**15, numPartitions=7).selectExpr("max(hash(id))").collect()


ENDLESS = replace(
    TOTALS, spark=endless_on_spark, mapreduce=lambda request: MapReduceForm(Endless, list)
)
ENDLESS_PROGRAM = """
import signal, sys
from shufflelab.labs import catalog
from shufflelab.cli import main
from shufflelab.system import progress
from tests.cli.test_run import ENDLESS
signal.signal(signal.SIGINT, signal.default_int_handler)
progress._PAUSE = 0.3
catalog.jobs = lambda: {"totals": ENDLESS}
main(["run", "totals", "scores", *sys.argv[1:]])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "progress", "stop"),
    [
        ("--engine local --output out", "step 1, mappers: 0 records read", signal.SIGTERM),
        ("--engine spark --output out", "starting spark", signal.SIGINT),
        ("--engine spark", "stage 0: 0 of 7 tasks done", signal.SIGINT),
    ],
)
def test_a_long_job_shows_progress_and_leaves_nothing_when_stopped(options, progress, stop):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    (temporary := Path("tmp").absolute()).mkdir()
    root = str(Path(__file__).parents[2])
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_PROGRAM, *options.split()],
        env=os.environ | {"PYTHONPATH": root, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            deadline, family = time.monotonic() + 180, []
            while not family:
                line = job.stderr.readline()
                assert line and time.monotonic() < deadline
                if progress in line:
                    family = psutil.Process(job.pid).children(recursive=True)
            job.send_signal(stop)
            out, said = job.communicate(timeout=120)
        finally:
            job.kill()
    assert (job.returncode, out, said.splitlines()[-1]) == (128 + stop, "", "Stopped.")
    assert "Traceback" not in said
    while any(map(alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert sorted(map(str, Path().rglob("*"))) == ["scores", "tmp"]


def test_the_default_engine_follows_the_size_and_the_jobs_forms():
    assert [quickest_engine(TOTALS, size) for size in (10**4, 10**10)] == ["inline", "spark"]
    assert quickest_engine(JOBS["sql"], 10**4) == "spark"
    assert quickest_engine(replace(TOTALS, spark_from=10**3), 10**4) == "spark"


@pytest.mark.slow
@pytest.mark.group("spark")
def test_spark_reads_awkward_files_as_mapreduce_does(spark):
    paths = [Path("_a b,#[1]*%20:.gz"), Path("one/part"), Path("two/part"), Path("empty")]
    for path in paths[:3]:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress("\ufeffa\rb|1\r\nc\u2028d|2".encode()))
    paths[3].touch()
    for engine in ("inline", "spark"):
        lines = run_job(TOTALS, [paths], engine=engine, top=ALL, spark=spark)
        assert lines == ["a b\t3", "c\u2028d\t6"]


@pytest.mark.slow
@pytest.mark.group("spark")
def test_a_spark_failure_is_cut_short(spark):
    Path("scores").write_text("ann|many\n")
    with pytest.raises(JobFailed, match="totals failed on spark") as raised:
        run_job(TOTALS, [["scores"]], engine="spark", spark=spark)
    assert "\tat " not in str(raised.value)
