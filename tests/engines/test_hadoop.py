"""MRJobs and reference jobs on the real Hadoop Streaming and the real HDFS."""

import gzip
import json
import shlex
import shutil
import subprocess
import sys

import pytest

from shufflelab import labs, run
from shufflelab.checking.mapreduce import Conditions, MapReduce
from shufflelab.checking.mapreduce.driver import drive
from shufflelab.engines import archives, servers
from shufflelab.engines.hadoop import client, files, streaming
from shufflelab.engines.java import run_java
from shufflelab.errors import EnvironmentProblem, InputError, JobFailed
from shufflelab.jobs.runner import ALL, run_job
from shufflelab.labs import catalog
from shufflelab.notebook.pairs import from_frame
from tests.engines.test_mapreduce import COUNT, FAILING, HELPERS, cells, rows
from tests.gates import EXERCISES

slow, full = pytest.mark.slow, pytest.mark.full
pytestmark = pytest.mark.group("engines-hadoop")


def kit(*args):
    command = [sys.executable, "-m", "shufflelab", *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def lay_out_client(copy, home):
    """Give `home` a bin/hadoop that runs on this engine's jars, and the streaming jar."""
    for folder in ("bin", "share"):
        (home / folder).mkdir()
    shutil.copy(next(copy.jars.glob("hadoop-streaming*")), home / "share")
    mains = {"fs": "org.apache.hadoop.fs.FsShell", "jar": "org.apache.hadoop.util.RunJar"}
    cases = [f'{k}) shift; exec {shlex.join(copy.java(v))} "$@" ;;' for k, v in mains.items()]
    (home / "bin" / "hadoop").write_text("\n".join(["#!/bin/sh", 'case "$1" in', *cases, "esac"]))
    (home / "bin" / "hadoop").chmod(0o755)


RANKED = """
from mrjob.protocol import RawProtocol, RawValueProtocol

class Job(MRJob):
    OUTPUT_PROTOCOL = RawValueProtocol

    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--mark")
        self.add_file_arg("--stop")

    def split(self, _, line):
        print("saw", line[0])
        self.increment_counter("mine", "línes")
        for word in line.split():
            if word not in open(self.options.stop).read():
                yield word + this_file(), 1

    def add(self, word, counts):
        yield word, sum(counts)

    def flip(self, word, count):
        yield count, word

    def begin(self):
        self.order = []

    def keep(self, count, words):
        self.order += [f"{word}={count}" for word in words]

    def end(self):
        yield None, self.options.mark.join(self.order)
        yield None, "ends in a tab\\t"

    def steps(self):
        descending = {
            "mapreduce.job.reduces": 1,
            "mapreduce.job.output.key.comparator.class":
                "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
            "mapreduce.partition.keycomparator.options": "-k1,1nr",
        }
        return [
            MRStep(mapper=self.split, combiner=self.add, reducer=self.add),
            MRStep(
                mapper=self.flip, reducer_init=self.begin, reducer=self.keep,
                reducer_final=self.end, jobconf=descending,
            ),
        ]
"""


def run_ranked(mark):
    data = {"_odd, name#": ["a " * 9 + "the", "é " * 10], "b": ["x x"], "empty": []}
    job = cells(HELPERS, RANKED)["Job"]
    result = run(job, data, "hadoop", ["--mark", mark], {"stop": ["the"]}, 3, ["line"])
    ranked = mark.join(["é_odd, name#?=10", "a_odd, name#?=9", "xb?=2"])
    assert list(result.line) == ["ends in a tab\t", ranked]
    return result.attrs["counters"]


@slow
def test_a_class_from_a_cell_gets_the_comparator_and_hadoops_counters(capfd):
    counters = run_ranked(' it\'s "é" $HOME ${x} ')
    assert counters["mine"] == {"línes": 3}
    first = counters["hadoop step 1"]
    assert (first["Map output records"], first["Combine output records"]) == (21, 3)
    assert first["Shuffled Maps"] == 3 * 3  # from each map task to each reduce task
    assert [counters[f"step {n}"]["reduce tasks"] for n in (1, 2)] == [3, 1]
    assert {"saw a", "saw x", "saw é"} <= set(capfd.readouterr().out.splitlines())


@slow
def test_a_partitioner_and_a_secondary_sort_survive_a_combiner():
    job = """
from mrjob.protocol import RawProtocol

class Job(MRJob):
    SORT_VALUES = True
    INTERNAL_PROTOCOL = RawProtocol
    JOBCONF = {"mapreduce.map.output.key.field.separator": "|"}
    def mapper(self, _, line):
        yield line.split()
    def combiner(self, key, values):
        yield from ((key, value) for value in values)
    def reducer(self, key, values):
        yield jobconf_from_env("mapreduce.task.partition"), "".join(values)
"""
    data = {
        letters: [f"ann|{n} {x}" for x in letters for n in range(9)] for letters in ("ca", "db")
    }
    result = run(cells(job)["Job"], data, "hadoop", reducers=4)
    assert (result.key.nunique(), list(result.value)) == (1, ["abcd"] * 9)


@slow
def test_an_exception_points_at_the_students_line():
    with pytest.raises(JobFailed) as raised:
        run(cells(FAILING)["Job"], ["1", "0"], "hadoop")
    assert str(raised.value).splitlines() == [
        "Job failed on hadoop: in step 1, the mapper was at '0'",
        "line 8, in mapper:  yield line, invert(line)",
        "line 3, in invert:  return 1 / int(line)",
        "ZeroDivisionError: division by zero",
    ]


@slow
def test_hadoops_own_refusal_is_passed_on():
    job = cells(COUNT + "    PARTITIONER = 'no.such.Partitioner'")["Job"]
    with pytest.raises(JobFailed, match=r"class not found : no\.such\.Partitioner") as raised:
        run(job, ["a"], "hadoop")
    assert len(str(raised.value).splitlines()) < 6


@slow
def test_a_raw_streaming_command_fails_with_its_tasks_words(tmp_path):
    (tmp_path / "in").write_text("a\n")
    args = ["-input", f"{tmp_path}/in", "-output", f"{tmp_path}/out", "-mapper", "python -c 1/0"]
    with pytest.raises(JobFailed, match=r"ZeroDivisionError: division by zero$"):
        streaming(args)


def test_an_address_on_a_stopped_hdfs_says_how_to_start_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path))
    with pytest.raises(EnvironmentProblem, match="shufflelab engines up hadoop"):
        run(cells(COUNT)["Job"], "hdfs:///plays.tsv")


def test_a_hadoop_home_with_no_hadoop_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_HOME", str(tmp_path))
    with pytest.raises(EnvironmentProblem, match=r"HADOOP_HOME is .* no bin/hadoop"):
        run(cells(COUNT)["Job"], ["a"], "hadoop")


@slow
def test_a_file_on_hdfs_is_read_in_place_with_a_task_for_each_block(tmp_path):
    servers.up("hadoop")
    folder = tmp_path / "as saved"
    folder.mkdir()
    (folder / "windows").write_bytes(b"\xef\xbb\xbf" + b"a\rb \xff\r\n\r\n" * 1200)
    (folder / "mac").write_bytes(b"a\rb\r")
    (folder / "packed.gz").write_bytes(gzip.compress(b"b\nc"))
    put = kit("hdfs", "dfs", "-D", "dfs.blocksize=4k", "-put", folder.as_uri(), "/saved")
    assert (put.returncode, put.stderr) == (0, "")
    assert "3 block(s)" in kit("hdfs", "fsck", "/saved/windows", "-files", "-blocks").stdout
    job = cells(COUNT.replace("line.split()", "[line]"))["Job"]

    result = run(job, "hdfs:///saved", "hadoop")

    assert rows(result) == rows(run(job, folder))
    assert rows(result) == [["a", 1], ["a b \ufffd", 1200], ["b", 2], ["c", 1]]
    assert result.attrs["counters"]["step 1"]["map tasks"] == 3 + 1 + 1
    with pytest.raises(InputError, match="No such file"):
        run(job, "hdfs:///saved/nothing")


@slow
def test_a_reference_job_reads_and_writes_hdfs(tmp_path):
    address = servers.up("hadoop").address
    (tmp_path / "words.txt").write_text("to be or\nnot\0\nto be\n")
    files.shell("-put", str(tmp_path / "words.txt"), "hdfs:///words.txt")
    args = ["run", "word-count", "hdfs:///words.txt", "--engine", "hadoop", "--reducers", 2]
    args += ["--output", f"hdfs://{address}/new/counts"]

    done = kit(*args)

    assert done.returncode == 0, done.stderr
    assert "Skipped hdfs:///words.txt, line 2" in done.stderr
    written = files.fetch("hdfs:///new", tmp_path / "got") / "new"
    assert {str(f.relative_to(written)): f.read_text() for f in written.glob("*/*")} == {
        "counts/part-00000": "be\t2\nto\t2\n",
        "counts/part-00001": "or\t1\n",
        "counts/_SUCCESS": "",
    }
    again = kit(*args)
    assert again.returncode == 1
    assert "already exists" in again.stderr


LOG, GRAPH = "lastfm-1K-head.tsv", "soc-LiveJournal1Adj.txt"
ON_REAL_DATA = [
    pytest.param("top-sessions", [LOG], {}, marks=slow),
    pytest.param("top-sessions", [LOG], {"song-key": "id"}, marks=full),
    pytest.param("top-songs", [LOG], {}, marks=full),
    pytest.param("unique-users", [LOG], {}, marks=full),
    pytest.param("word-count", ["business.csv"], {}, marks=full),
    pytest.param("mutual-friends", [GRAPH], {}, marks=full),
    pytest.param("top-friend-pairs", [GRAPH, "userdata-head.txt"], {}, marks=full),
]


@pytest.mark.parametrize(("name", "inputs", "options"), ON_REAL_DATA)
def test_real_data_gives_the_same_bytes_as_inline(name, inputs, options, real_data):
    job, paths = catalog.jobs()[name], [[real_data / each] for each in inputs]
    settings = {"options": options, "top": ALL if inputs == [LOG] else None, "reducers": 3}
    lines = run_job(job, paths, engine="hadoop", **settings)
    assert lines
    assert lines == run_job(job, paths, engine="inline", **settings)


@full
def test_tables_are_told_apart_by_their_folders(tmp_path):
    from data_fetch.joins import EXAMPLE

    for name, lines in EXAMPLE.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "data").write_text("\n".join(lines))
    paths = [[tmp_path / name] for name in EXAMPLE]
    lines = run_job(catalog.jobs()["customer-totals"], paths, engine="hadoop")
    assert lines == ["Alex\t169379\t4", "Michael\t463558\t2"]


SAMPLE = ("combine-words", "map-side-join")


@pytest.mark.parametrize(
    "exercise",
    [
        pytest.param(each, id=each.id, marks=slow if each.id in SAMPLE else full)
        for each in EXERCISES
        if isinstance(each.kind, MapReduce)
    ],
)
def test_the_checks_count_of_map_output_is_hadoops_own(exercise):
    cases = exercise.cases()
    given = max((case.given for case in cases), key=lambda given: len(given.lines))
    job = labs.load(exercise.lab).solution(exercise)
    # A mapper that keeps a shortlist yields more when there are more of it, so the splits have to
    # be the same. On both sides, each file and each reducer's output is one.
    checked = drive(job, given, Conditions(mappers=1, reducers=1), lambda done: done)
    assert checked.failure is None

    result = run(job, given.tables, "hadoop", given.args, given.files, reducers=1)

    counters = result.attrs["counters"]
    steps = range(1, len(checked.value.steps) + 1)
    hadoops = [counters[f"hadoop step {n}"]["Map output records"] for n in steps]
    assert hadoops == [step.mapped for step in checked.value.steps]
    assert hadoops == [counters[f"step {n}"]["map output records"] for n in steps]
    assert hadoops[0] > 0
    pairs = [pair for part in checked.value.parts for pair in part]
    assert sorted(map(json.dumps, from_frame(result))) == sorted(map(json.dumps, pairs))


@pytest.mark.long
def test_hadoops_client_starts_from_its_archive():
    def classes():
        java, *rest = client.command("hadoop", "fs", "-test", "-d", "/", default_fs=False)
        done = run_java([java, "-Xlog:class+load", *rest])
        assert done.returncode == 0, done.stderr
        return done.stdout

    classes()
    archives.make(servers.instance("hadoop").jars)
    assert "org.apache.hadoop.conf.Configuration source: shared objects file" in classes()
