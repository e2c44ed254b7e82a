"""The session, each time in a process of its own, as a notebook has it."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import pyspark
import pytest

from shufflelab.engines.java import java_home
from shufflelab.engines.spark import archive
from tests.ports import free_port

pytestmark = pytest.mark.slow

PRELUDE = """
import os, psutil
from shufflelab.checking import Trial
from shufflelab.checking.spark import *
from shufflelab.engines.spark import lifecycle, session
"""


def start(code, folder, **variables):
    for name in ("work", "tmp here"):
        (folder / name).mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        cwd=folder / "work",
        env=os.environ | {"TMPDIR": str(folder / "tmp here")} | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    out, errors = process.communicate("\n", timeout=600)
    assert (process.returncode, errors) == (0, "")
    return out.splitlines()


def test_two_sessions_start_from_the_archive_and_are_quiet_private_and_tidy(tmp_path):
    assert archive.install() == archive.path()
    code = """
        spark = session()
        assert spark is session()
        spark.range(3).createOrReplaceTempView("v")
        assert spark.sql("SELECT * FROM v").rdd.map(len).sum() == 3
        assert not list(lifecycle.engine().settings.folder.glob("derby*"))
        spark.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT * FROM v")
        try:
            spark.sql("SELECT nope FROM t")
        except Exception:
            print(spark.sql("SELECT timestamp'2009-05-04 10:00:00Z'").first()[0], flush=True)
        input()
        me = psutil.Process()
        sockets = [each for p in [me, *me.children(True)] for each in p.net_connections()]
        print({s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"})
        jvm = psutil.Process(lifecycle.engine().process.pid)
        assert not [s for s in jvm.net_connections("unix") if ".java_pid" in s.laddr]
        print(spark.table("t").count())
    """
    processes = []
    for log in (tmp_path / "first.log", tmp_path / "second.log"):
        classes = f"-Xlog:class+load:file={log}"
        processes.append(start(code, tmp_path, TZ="Asia/Tokyo", SPARK_SUBMIT_OPTS=classes))
        assert processes[-1].stdout.readline() == "2009-05-04 10:00:00\n", finish(processes[-1])
        assert "org.apache.spark.SparkContext source: shared objects file" in log.read_text()
    for process in processes:
        assert finish(process) == ["{'127.0.0.1'}", "3"]
    assert [*(tmp_path / "work").iterdir(), *(tmp_path / "tmp here").iterdir()] == []


def test_a_damaged_archive_a_stopped_session_and_a_dead_jvm_are_all_survived(tmp_path):
    (tmp_path / "damaged.jsa").write_bytes(b"no archive")
    code = """
        from unittest.mock import patch
        from shufflelab.engines.spark import archive
        with patch.object(archive, "path", lambda: archive.Path("../damaged.jsa").resolve()):
            session().stop()
        def kill(lines):
            lifecycle.engine().process.kill()
            return lines.count()
        for answer in (kill, lambda lines: lines.count()):
            outcome = SparkFunction().run(answer, Trial((Lines(["a"]),)))
            print(outcome.failure and outcome.failure.kind, outcome.value)
        # A kernel that shuts down ends its children, and waits for as long as one is a zombie.
        import time
        (jvm := psutil.Process(lifecycle.engine().process.pid)).kill()
        deadline = time.monotonic() + 60
        while jvm.is_running() and time.monotonic() < deadline:
            time.sleep(0.05)
        print(jvm.is_running())
    """
    assert finish(start(code, tmp_path)) == ["crashed None", "None 1", "False"]


def test_a_jvm_that_will_not_start_is_an_environment_problem(tmp_path):
    code = """
        try:
            SparkFunction().control()
        except Exception as error:
            print(type(error).__name__, error)
    """
    (said,) = finish(start(code, tmp_path, JAVA_TOOL_OPTIONS="-XX:+NoSuchOption"))
    assert said.startswith("EnvironmentProblem Spark did not start")
    assert "Java Virtual Machine" in said
    assert list((tmp_path / "tmp here").iterdir()) == []


@pytest.fixture
def cluster(tmp_path):
    """A standalone master with two workers of one core each."""
    home = Path(pyspark.__file__).parent
    variables = os.environ | {
        "JAVA_HOME": str(java_home()),
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_DIRS": str(tmp_path),
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
    }
    port = free_port()
    master = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def daemon(name, kind, *arguments, ready):
            log = tmp_path / f"{name}.log"
            command = [home / "bin" / "spark-class", f"org.apache.spark.deploy.{kind}"]
            command += ["--host", "127.0.0.1", "--webui-port", "0", *arguments]
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(command, env=variables, stdout=output, stderr=output)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            deadline = time.monotonic() + 300
            while ready not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)

        daemon("master", "master.Master", "--port", str(port), ready="New state: ALIVE")
        for name in ("one", "two"):
            options = ["--cores", "1", "--memory", "1g", "--work-dir", tmp_path / name]
            daemon(name, "worker.Worker", *options, master, ready="Successfully registered")
        yield master


@pytest.mark.full
def test_the_same_code_runs_on_a_cluster(cluster, tmp_path):
    code = """
        import time
        context = session().sparkContext
        print(context.master)
        while context._jsc.sc().getExecutorMemoryStatus().size() < 3:
            time.sleep(0.2)
        places = context.parallelize(range(8), 8).map(lambda _: time.sleep(0.5) or os.getcwd())
        print(len(set(places.collect())))
        table = Table("n int", [(n % 5,) for n in range(200)])
        trial, kind = Trial({"t": table}, measured=True), SqlQuery()
        outcome = kind.conduct(trial, lambda each: kind.run("SELECT DISTINCT n FROM t", each))
        print(len(outcome.value["rows"]), outcome.measures["shuffle_records"])
        SparkFunction().control()
    """
    process = start(code, tmp_path, SHUFFLELAB_SPARK_MASTER=cluster)
    assert finish(process) == [cluster, "2", "5 20"]


def test_a_worker_imports_from_the_users_zip_file_and_not_from_sparks(tmp_path):
    with ZipFile(tmp_path / "own.zip", "w") as own:
        own.writestr("zipped.py", "")
    code = f"""
        import sys
        sys.path.append({str(tmp_path / "own.zip")!r})
        modules = session().sparkContext.parallelize(["zipped", "pyspark"], 1)
        print(*modules.map(lambda name: __import__(name).__file__).collect(), sep="\\n")
    """
    assert finish(start(code, tmp_path)) == [f"{tmp_path}/own.zip/zipped.py", pyspark.__file__]
