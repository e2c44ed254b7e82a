"""A student is not root: a workspace, checks, Spark and a server, as an ordinary user."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from shufflelab.engines import servers
from shufflelab.engines.java import java_home
from shufflelab.engines.servers import nobody, places
from tests import strangers

ROOT = Path(__file__).parents[2]
STUDENT = """
import json, os, subprocess, sys
from pathlib import Path
from shufflelab import check, engines
from shufflelab.checking import Status
from shufflelab.streaming.topics import Topic
from solutions.shuffle import CountWords
from tests.answers.spark import count_each_partition_first

assert os.geteuid() != 0
from shufflelab.cli import main
main(["lab", "--copy-only"], standalone_mode=False)
os.chdir(Path.home() / "shufflelab-work")
assert Path("00_shuffle.ipynb").exists()
assert check("count-words", CountWords).status is Status.PASSED
assert check("words-rdd", count_each_partition_first).status is Status.PASSED
try:
    kafka = engines.up("kafka")
    with Topic.scratch(kafka.address) as topic:
        topic.publish([(b"key", b"mine")])
        assert [message.value() for message in topic.messages()] == [b"mine"]
    print("\\nready", json.dumps([os.geteuid(), list(kafka.ports.values())]), flush=True)
    sys.stdin.read()
finally:
    engines.down("kafka")
"""


@pytest.mark.slow
@strangers.needs_a_second_user
@pytest.mark.long
def test_a_student_can_work_and_has_a_private_server(tmp_path):
    servers.install("kafka")
    (home := tmp_path / "home").mkdir()
    reads = [ROOT, Path(sys.prefix), Path(sys.base_prefix), java_home(), places.cache()]
    # Spark needs a user with an account, and every machine has this one.
    command = nobody.unless_root([sys.executable, "-c", STUDENT], reads, [home], strangers.NOBODY)
    env = {
        "PATH": os.environ["PATH"],
        "JAVA_HOME": str(java_home()),
        "HOME": str(home),
        "PYTHONPATH": str(ROOT),
        places.CACHE_SETTING: str(places.cache()),
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, **pipes) as student:
        for line in student.stdout:
            print(line, end="")
            if line.startswith("ready "):
                user, ports = json.loads(line.removeprefix("ready "))
                addresses = [(servers.HOST, port) for port in ports]
                assert strangers.open_to_strangers(addresses, owner=user) == []
                student.stdin.close()
    assert student.returncode == 0
