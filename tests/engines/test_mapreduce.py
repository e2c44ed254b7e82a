"""`run`, on mrjob's real runners, with jobs defined as a notebook defines them."""

import json
import linecache
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from itertools import permutations

import nbformat
import psutil
import pytest
from mrjob.job import MRJob
from mrjob.spark.runner import SparkMRJobRunner
from mrjob.step import MRStep
from nbclient import NotebookClient

from shufflelab import run
from shufflelab.engines.java import spark_home
from shufflelab.engines.mapreduce.parcel import RunFolder, RunPlan
from shufflelab.engines.mapreduce.spark_runner import SparkRunner
from shufflelab.errors import InputError, JobFailed
from shufflelab.notebook.pairs import from_frame, to_frame
from tests.waiting import wait_for

ENGINES = [
    "inline",
    pytest.param("local", marks=pytest.mark.slow),
    pytest.param("mrjob-spark", marks=pytest.mark.slow),
]
IMPORTS = """
import functools, json, os, sys, threading, time
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import JSONProtocol, TextProtocol
from mrjob.step import MRStep
"""
COUNT = """
class Job(MRJob):
    def mapper(self, _, line):
        for word in line.split():
            yield word, 1

    def reducer(self, word, counts):
        yield word, sum(counts)
"""


def cells(*sources):
    """Run cells whose source, as in a kernel, is in no file. Gives their namespace."""
    namespace = {"__name__": "__main__"}
    for number, source in enumerate((IMPORTS, *sources)):
        name = f"/cells/{number}.py"
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
        exec(compile(source, name, "exec"), namespace)
    return namespace


def rows(frame):
    return frame.to_numpy().tolist()


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    """Every run must leave nothing behind, and ignore the user's mrjob.conf."""
    folder, home = tmp_path_factory.mktemp("temporary"), tmp_path_factory.mktemp("home")
    (home / ".mrjob.conf").write_text("{ not a configuration")
    monkeypatch.setenv("MRJOB_CONF", str(home / ".mrjob.conf"))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(folder)
    yield folder
    assert list(folder.iterdir()) == []


HELPERS = """
SEEN = []

@functools.cache
def table_name():
    return "?"

def this_file():
    return jobconf_from_env("mapreduce.map.input.file").rpartition("/")[2] + table_name()
"""
TRAPS = """
class Job(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--top", type=int)
        self.add_file_arg("--stop")

    def read_stop_words(self):
        self.file = this_file()
        with open(self.options.stop) as file:
            self.stop = file.read().split()

    def split(self, _, line):
        SEEN.append(line)
        print("saw", ascii(line))
        self.increment_counter("mine", "lines, all")
        for word in line.split(" "):
            if word not in self.stop:
                yield (word, self.file), 1

    def hold(self):
        self.held = []

    def add(self, key, counts):
        self.held.append((key, sum(counts)))

    def release(self):
        yield from self.held

    def release_top(self):
        assert self.held == sorted(self.held, key=json.dumps), "keys come sorted"
        yield from sorted(self.held, key=lambda pair: -pair[1])[: self.options.top]

    def announce(self):
        yield ("reducer of", jobconf_from_env("my.step")), 9

    def steps(self):
        gather = dict(reducer_init=self.hold, reducer=self.add)
        return [
            MRStep(
                mapper_init=self.read_stop_words, mapper=self.split,
                combiner_init=self.hold, combiner=self.add, combiner_final=self.release,
                **gather, reducer_final=self.release,
            ),
            MRStep(**gather, reducer_final=self.release_top, jobconf={"mapreduce.job.reduces": 1}),
            MRStep(reducer_final=self.announce, jobconf={"my.step": "three"}),
        ]
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_gives_the_same_result(engine, tmp_path, capfd):
    notebook = cells(HELPERS, TRAPS)
    saved = tmp_path / "_a b,#[1]*%20:.txt"
    saved.write_bytes("\ufeffa\ra the a\r\n\r\né\u2028é é\u2028é z".encode())
    data = {"_odd, name#.gz": saved, "lines": ["b b b b", "c"], "empty": []}

    result = run(
        notebook["Job"],
        data,
        engine,
        args=["--top", 3],
        files={"stop": ["the"]},
        reducers=5,
        columns=["word", "file", "count"],
    )

    assert rows(result) == [
        ["a", "_odd, name#.gz?", 3],
        ["b", "lines?", 4],
        *[["reducer of", "three", 9]] * 5,  # at least two of them had no input
        ["é\u2028é", "_odd, name#.gz?", 2],
    ]
    counters = result.attrs["counters"]
    assert counters["mine"] == {"lines; all": 4}
    first = counters["step 1"]
    assert (first["map input records"], first["map output records"]) == (4, 11)
    assert first["records shuffled"] == first["reduce output records"] == 5
    keys = [[word, "_odd, name#.gz?"] for word in ("a", "z", "é\u2028é")]
    keys += [["b", "lines?"], ["c", "lines?"]]
    assert first["bytes shuffled"] == sum(len(f"{json.dumps(key)}\t1\n") for key in keys)
    assert [counters[f"step {n}"]["reduce tasks"] for n in (1, 2, 3)] == [5, 1, 5]
    out, err = capfd.readouterr()
    assert sorted(out.splitlines()) == [
        r"saw '\xe9\u2028\xe9 \xe9\u2028\xe9 z'",
        "saw 'a a the a'",
        "saw 'b b b b'",
        "saw 'c'",
    ]
    assert err == ""
    assert notebook["SEEN"] == []


FAILING = """
def invert(line):
    return 1 / int(line)

class Job(MRJob):
    def mapper(self, _, line):
        print("reading", line)
        yield line, invert(line)
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_an_exception_points_at_the_students_line(engine, capfd):
    with pytest.raises(JobFailed) as raised:
        run(cells(FAILING)["Job"], ["1", "0"], engine)
    assert str(raised.value).splitlines() == [
        f"Job failed on {engine}: in step 1, the mapper was at '0'",
        "line 8, in mapper:  yield line, invert(line)",
        "line 3, in invert:  return 1 / int(line)",
        "ZeroDivisionError: division by zero",
    ]
    assert set(capfd.readouterr().out.splitlines()) - {"reading 1"} == {"reading 0"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield line, {1}", r"yielding \('a', \{1\}\), which has to be encoded"),
        ("yield 1", "must be a pair"),
        ("sys.exit(0)", "line 3, in mapper:  sys.exit"),
        ("os._exit(0)", "ended with exit status 0"),
    ],
)
def test_other_ways_to_fail(body, message):
    job = cells(f"class Job(MRJob):\n    def mapper(self, _, line):\n        {body}")["Job"]
    with pytest.raises(JobFailed, match=message):
        run(job, ["a"])


def test_a_killed_task_is_reported():
    job = cells(COUNT.replace("yield word, 1", "os.kill(os.getpid(), 9)"))["Job"]
    with pytest.raises(JobFailed, match=r"on local.\nStep 1 of 1 failed: .*SIGKILL"):
        run(job, ["a"], "local")


def test_a_global_that_cannot_be_sent_is_named():
    job = cells(
        "guard = threading.Lock()\ndef helper():\n    return [guard for _ in 'a']",
        "class Job(MRJob):\n    def mapper(self, _, line):\n        yield helper(), 1",
    )["Job"]
    with pytest.raises(JobFailed, match="Job uses `guard`, a lock, that cannot be sent"):
        run(job, ["a"])


def test_printing_is_capped_and_corrupts_nothing(capfd):
    noisy = "print(word); os.write(1, b'noise'); yield word, 1"
    job = cells(COUNT.replace("yield word, 1", noisy))["Job"]
    assert rows(run(job, ["a " * 20_000], "local")) == [["a", 20_000]]
    assert capfd.readouterr().out == "a\n" * 50 + "… the tasks printed more, which is not shown.\n"


def test_a_result_feeds_the_next_job(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).write_text("a b a")
    counts = run(cells(COUNT)["Job"], [tmp_path / "one", tmp_path / "two"], columns=["word", "n"])
    swap = """
class Job(MRJob):
    INPUT_PROTOCOL = JSONProtocol
    OUTPUT_PROTOCOL = TextProtocol
    def mapper(self, word, count):
        yield str(count + 1), word
"""
    assert rows(run(cells(swap)["Job"], counts[counts.n > 2])) == [["5", "a"]]


def test_a_key_field_partitioner_and_a_secondary_sort_are_obeyed():
    job = """
class Job(MRJob):
    PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
    JOBCONF = {
        "stream.num.map.output.key.fields": 2,
        "mapreduce.map.output.key.field.separator": "|",
        "mapreduce.partition.keypartitioner.options": "-k1,1",
    }
    def mapper(self, _, line):
        yield line.split()
    def reducer(self, key, values):
        yield jobconf_from_env("mapreduce.task.partition"), "".join(values)
"""
    lines = [f"ann|{n} {letter}" for letter in "cab" for n in range(9)]
    result = run(cells(job)["Job"], lines, reducers=4)
    assert (result.key.nunique(), list(result.value)) == (1, ["abc"] * 9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": "spark"}, "inline, local, mrjob-spark, hadoop; there is no engine 'spark'"),
        ({"reducers": 0}, "from 1 to 200"),
        ({"data": "to be or not"}, "no file 'to be or not'. To give the lines"),
        ({"data": [("a", 1)]}, r"holds \('a', 1\)"),
        ({"args": "--top 3"}, "is a list"),
        ({"job": len}, "subclass of MRJob"),
    ],
)
def test_a_wrong_call_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        run(**{"job": cells(COUNT)["Job"], "data": ["a"]} | settings)


def test_mixed_output_has_an_order_and_keeps_its_values():
    pairs = [(None, 2**70), (2, None), (10, 1), ("a", {"b": 1}), (["a", 2], 0.5), (["a", 10], [])]
    assert list(from_frame(to_frame(reversed(pairs), None))) == pairs
    assert list(to_frame([("a", 1), ("b", None)], None).value) == [1, None]


@pytest.mark.parametrize(
    ("pair", "row"),
    [
        ((["a", "b"], [1, 2]), ["a", "b", 1, 2]),
        ((["a", "b"], [1, 2]), ["a", "b", [1, 2]]),
        ((None, [1, 2]), [1, 2]),
        (("a", None), ["a"]),
    ],
)
def test_columns_spread_keys_and_values(pair, row):
    frame = to_frame([pair], list("wxyz")[: len(row)])
    assert list(frame.iloc[0]) == row
    assert list(from_frame(frame)) == [pair]


def test_columns_that_do_not_fit():
    with pytest.raises(InputError, match="does not fit the 3 columns"):
        to_frame([("a", 1)], ["x", "y", "z"])
    assert list(to_frame([], ["x", "y", "z"])) == ["x", "y", "z"]


class TwoSteps(MRJob):
    def reducer(self, key, values):
        yield key, 1

    def steps(self):
        return [MRStep(reducer=self.reducer), MRStep(reducer=self.reducer, jobconf={"a": "b"})]


@pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow")
def test_mrjobs_spark_runner_would_skip_a_later_step_and_ours_does_not(tmp_path):
    def steps_run(runner):
        args = runner._spark_script_args(1, 1)
        described = json.loads(args[args.index("--steps-desc") + 1])
        return described[int(args[args.index("--first-step-num") + 1]) :]  # as its harness does

    options = TwoSteps(["-r", "spark", "--no-conf", __file__])._runner_kwargs()
    stock = SparkMRJobRunner(**options)
    assert [group["step_num"] for group in stock._group_steps(options["steps"])] == [0, 1]
    assert steps_run(stock) == []
    ours = SparkRunner(RunPlan("mrjob-spark", [], [], 2), RunFolder(tmp_path), **options)
    assert [step["jobconf"] for step in steps_run(ours)] == [{"a": "b"}]


@pytest.mark.slow
def test_a_task_on_spark_has_the_installed_pyspark():
    job = cells("""
class Job(MRJob):
    def mapper(self, _, line):
        yield line, sys.modules["pyspark"].__file__
""")["Job"]
    assert list(run(job, ["a"], "mrjob-spark")["value"]) == [str(spark_home() / "__init__.py")]


@pytest.mark.slow
def test_in_a_real_kernel(tmp_path):
    (tmp_path / "beside.py").write_text("SCALE = 10\n")
    sources = [
        IMPORTS + "from shufflelab import run\nimport beside",
        "def invert(line):\n    return beside.SCALE / int(line)",
        FAILING[FAILING.index("class") :],
        "print(run(Job, ['4'], 'local').to_numpy().tolist())",
        "run(Job, ['0'])",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    NotebookClient(
        notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}}
    ).execute()
    assert "".join(out.text for out in notebook.cells[3].outputs) == "reading 4\n[['4', 2.5]]\n"
    (shown,) = notebook.cells[4].outputs[-1].traceback
    assert "line 2, in invert:  return beside.SCALE / int(line)" in shown


ENDLESS = """
import sys, time
from pathlib import Path
from mrjob.job import MRJob
from shufflelab import run

engine, started = sys.argv[1:]

class Job(MRJob):
    def mapper(self, _, line):
        Path(started).touch()
        time.sleep(600)

run(Job, ["a"], engine)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "ending"),
    [("local", signal.SIGINT), ("local", signal.SIGKILL), ("mrjob-spark", signal.SIGINT)],
)
def test_nothing_outlives_the_caller_or_listens_beyond_loopback(
    engine, ending, tmp_path, temporary
):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    started = tmp_path / "started"
    caller = subprocess.Popen(
        [sys.executable, "-c", ENDLESS, engine, started],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(started.exists, seconds=180)
        family = psutil.Process(caller.pid).children(recursive=True)
        listening = set()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                listening |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
        os.kill(caller.pid, ending)
        caller.wait(60)
    finally:
        caller.kill()
    assert len(family) >= 3
    assert listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    wait_for(lambda: all(map(is_gone, family)), seconds=180)  # sooner than its sleep ends
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
def test_a_result_on_disk_can_be_read_twice_and_passed_on():
    double = """
class Job(MRJob):
    INPUT_PROTOCOL = JSONProtocol

    def mapper(self, word, count):
        yield word, 2 * count
"""
    counts = run(cells(COUNT)["Job"], ["né a né"], on_disk=True)
    assert sorted(counts) == sorted(counts) == [("a", 1), ("né", 2)]
    assert counts.attrs["counters"]["step 1"]["map input records"] == 1
    assert list(from_frame(run(cells(double)["Job"], counts))) == [("a", 2), ("né", 4)]
    path = os.fspath(counts)
    del counts
    assert not os.path.lexists(path)


@pytest.mark.parametrize("engine", ENGINES[:2])
def test_a_large_file_is_split_where_it_lies_and_values_keep_their_order(
    engine, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys.modules[run.__module__], "WORTH_LINKING", 0)
    job = """
class Job(MRJob):
    def mapper(self, _, line):
        file = jobconf_from_env("mapreduce.map.input.file").removeprefix("file://")
        yield [os.path.islink(file), int(line) % 3], int(line)
    def reducer(self, key, values):
        yield key, list(values)
"""
    (path := tmp_path / "numbers").write_text("".join(f"{n}\n" for n in range(1000)))
    result = run(cells(job)["Job"], path, engine)
    assert rows(result) == [[[True, rest], list(range(rest, 1000, 3))] for rest in range(3)]
    assert result.attrs["counters"]["step 1"]["map tasks"] > 1

    adding = f"open({str(path)!r}, 'a').write('7')"
    with pytest.raises(InputError, match="numbers changed while it was being read"):
        run(cells(COUNT.replace("sum(counts)", adding))["Job"], path, engine)


@pytest.mark.slow
def test_a_command_gets_only_its_own_split():
    job = """
class Job(MRJob):
    def mapper_pre_filter(self):
        return "grep -v 7"
    def mapper(self, _, line):
        yield None, int(line)
    def reducer(self, key, values):
        yield key, sum(values)
"""
    lines = [str(n) for n in range(100)]
    total = sum(int(line) for line in lines if "7" not in line)
    assert rows(run(cells(job)["Job"], lines, "local")) == [[None, total]]


def test_long_lists_are_in_order_to_their_ends():
    values = [[1, 1, 1], [1, 1, 1, None], [1, 1, 1, 2], [1, 1, 1, 2, "a"], [1, 1, 1, 10], [1, 1, 2]]
    pairs = [(key, value) for key in values for value in values]
    assert list(from_frame(to_frame(reversed(pairs), None))) == pairs


@pytest.mark.parametrize(
    "values",
    [
        [[1, 1], [1, 1, 2], [1, 1, 10], [1, 2]],
        [[1, 1], [1, 1, None], [1, 1, 2], [1, 1, "a"]],
        [{"b": 2, "a": 1}, {"a": 2, "b": 1}, {"b": 0}],
        [{"b": 2, "a": 1}, {"b": 1, "a": 2}, {"b": 3, "a": 2}],
        [[1.0], [2.0], [3.0], [float("nan")]],
    ],
)
def test_the_order_of_rows_does_not_depend_on_how_they_arrive(values):
    pairs = [("key", value) for value in values]
    for arriving in permutations(pairs):
        assert list(from_frame(to_frame(arriving, None))) == pairs


def test_a_failure_deep_in_the_input_names_its_own_record():
    reducer = "yield word, [1 / (int(word) - 4321) for _ in counts]"
    job = cells(COUNT.replace("yield word, sum(counts)", reducer))["Job"]
    with pytest.raises(JobFailed, match=r"""the reducer was at '"4321"\\t1'"""):
        run(job, [str(n) for n in range(10_000)])


AS_IF_NEW = """
import logging, multiprocessing, drawn_at_import

class Job(MRJob):
    def mapper_init(self):
        self.log = open(os.path.join(LOGS, str(os.getpid())), "w")
        self.log.write("never closed")
        logging.warning("heard")
        multiprocessing.set_start_method("spawn")
        (helper := multiprocessing.Process(target=int)).start()
        helper.join()
        assert helper.exitcode == 0
        is_a_fork = "shufflelab.engines.mapreduce.forks" in sys.modules
        assert is_a_fork == (sys.platform == "linux" and "ASKED" not in os.environ)

    def mapper(self, _, line):
        yield drawn_at_import.NUMBER, os.environ.get("ASKED")
"""


@pytest.mark.slow
@pytest.mark.parametrize("asked", [None, "yes"])
def test_a_local_task_behaves_as_a_new_python(asked, tmp_path, monkeypatch, capfd):
    (tmp_path / "drawn_at_import.py").write_text("import random; NUMBER = random.random()")
    (logs := tmp_path / "logs").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    job = cells(f"LOGS = {str(logs)!r}", AS_IF_NEW)["Job"]
    args = ["--cmdenv", f"ASKED={asked}"] if asked else []
    result = run(job, {name: ["a line"] for name in "abcde"}, "local", args)
    assert result["key"].nunique() == 5
    assert list(result["value"]) == [asked] * 5
    assert [log.read_text() for log in logs.iterdir()] == ["never closed"] * 5
    assert capfd.readouterr().out.count("heard") == 5


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a device that is always full")
def test_a_full_disk_fails_a_task_that_left_a_file_open():
    job = cells("""
class Job(MRJob):
    def mapper(self, _, line):
        self.log = open("/dev/full", "w")
        yield line, self.log.write(line)
""")["Job"]
    with pytest.raises(JobFailed, match=r"(?s)writing to /dev/full.*No space left"):
        run(job, ["a line"], "local")
