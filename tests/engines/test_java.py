"""Settings that ordinary laptops have, and that must not stop a JVM of ours."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from shufflelab.engines import servers
from shufflelab.engines.java import java_command, java_environment, without_notices
from tests.laptop import PROXY, on_a_laptop

KEPT = (
    "-Dhttps.proxyHost=proxy.example -Djavax.net.ssl.trustStore='/My Files/-Xms1g cacerts' "
    "-XX:UseSVE=0 -Xss4m"
)


@pytest.mark.parametrize("variable", ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"])
@pytest.mark.parametrize(
    "dropped",
    [
        "-XX:+UseG1GC",
        "-XX:+UseZGC -XX:+ZGenerational",
        '"-Xms256m"\t-Xmx64m',
        "-XX:InitialRAMPercentage=50 -XX:+AggressiveHeap -XX:MaxPermSize=1g",
        "-agentlib:jdwp=transport=dt_socket,server=y,address=5005",
    ],
)
def test_a_users_collector_and_memory_are_dropped_and_the_rest_is_kept(variable, dropped):
    def options(text):
        return {k: v for k, v in java_environment({variable: text}).items() if "JAVA" in k}

    assert options(dropped) == {}
    passed_in = "JAVA_TOOL_OPTIONS" if variable == "_JAVA_OPTIONS" else variable
    assert options(f"{dropped} {KEPT}") == {passed_in: KEPT}


def test_the_lines_that_repeat_a_users_options_are_not_shown():
    said = "NOTE: Picked up JDK_JAVA_OPTIONS: -Da=b\nPicked up JAVA_TOOL_OPTIONS: -Dc=d\nNo file\n"
    assert without_notices(said) == "No file\n"


def test_only_a_machine_whose_name_does_not_resolve_gives_up_dns(monkeypatch, tmp_path):
    def look_up(name):
        if name not in ("known", "namenode"):
            raise socket.gaierror
        return "192.0.2.7"

    def hosts_on(machine):
        monkeypatch.setattr(socket, "gethostname", lambda: machine)
        command = java_command("Main", "hdfs://namenode:8020/a", "hdfs://mistyped/b")
        files = [word.partition("=")[2] for word in command if "hosts.file" in word]
        return [Path(file).read_text() for file in files]

    monkeypatch.setattr(socket, "gethostbyname", look_up)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    assert hosts_on("known") == []
    assert hosts_on("Anns-MacBook") == ["127.0.0.1 localhost Anns-MacBook\n192.0.2.7 namenode\n"]


EVERY_CLIENT = """
from mrjob.job import MRJob
from shufflelab import run, spark_session

spark = spark_session()
spark.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 'é' AS word")
print(spark.table("t").rdd.map(lambda row: row.word).collect())
print(spark._jvm.System.getProperty("https.proxyHost"))

class Job(MRJob):
    def mapper(self, _, line):
        yield line, 1

for engine in ("mrjob-spark", "hadoop"):
    print(run(Job, ["é"], engine).to_numpy().tolist())
"""


@pytest.mark.slow
@pytest.mark.long
def test_spark_and_hadoop_run_on_an_ordinary_laptop(tmp_path):
    servers.install("hadoop", report=print)  # the laptop has no network
    command, variables = on_a_laptop([sys.executable, "-c", EVERY_CLIENT], tmp_path)
    done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["['é']", PROXY, "[['é', 1]]", "[['é', 1]]"], done.stderr


NO_START = """
import psutil, sys
from shufflelab import spark_session
from shufflelab.engines.spark import launch

launch.START_SECONDS = float(sys.argv[1])
try:
    spark_session()
except Exception as error:
    print(type(error).__name__, error)
print([each.name() for each in psutil.Process().children(recursive=True)])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "seconds", "cause"),
    [
        ("-XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup", 2, "not answered after 2 seconds"),
        ("-version", 180, "Java ended. "),  # with the status 0
    ],
)
def test_a_start_that_never_finishes_is_ended_and_explained(tmp_path, options, seconds, cause):
    variables = os.environ | {"SPARK_SUBMIT_OPTS": options, "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", NO_START, str(seconds)]
    said, left = subprocess.check_output(
        command, env=variables, cwd=tmp_path, text=True
    ).splitlines()
    assert said.startswith("EnvironmentProblem Spark did not start") and cause in said
    assert left == "[]"
    assert not list(tmp_path.glob("shufflelab-*"))
