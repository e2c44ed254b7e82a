"""`shufflelab wikipedia` as a schedule runs it: in processes, some of which are killed."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from data_fetch.hive import NEW_YEAR, write_hour
from shufflelab.engines import servers
from shufflelab.jobs.runner import run_job
from shufflelab.labs import catalog
from tests.pipelines.mirror import downloads, publish
from tests.web import serving

full = pytest.mark.full
HIVE = pytest.param("hive", marks=[full, pytest.mark.group("engines-hive")])
pytestmark = pytest.mark.slow

CATCH_UP = ["load", "--catch-up", "--from", "2012-01-01T00", "--to", "2012-01-01T02"]
DEADLINE = 900
IN_ONE_JVM = """
import json, sys
from contextlib import ExitStack, nullcontext
from pipelines.wikipedia import places
from shufflelab.cli import main

def keep(*given, start=places.lasting_session):
    session = nullcontext(kept.enter_context(start(*given)))
    places.lasting_session, places._wait_for_derby = lambda *_: session, lambda *_: None
    return session

places.lasting_session = keep
with ExitStack() as kept:
    for words in json.loads(sys.argv[1]):
        main(words, standalone_mode=False)
        print("END", flush=True)
"""


class Host:
    """Runs the command with one set of settings, against the local mirror."""

    def __init__(self, engine, folder, mirror):
        self.warehouse, self.started = folder / "Zoë's data (2012)", []
        self.database = f"test_{secrets.token_hex(4)}"
        self.options = ["--warehouse", str(self.warehouse), "--database", self.database]
        if engine == "hive":
            self.options += ["--hive", f"jdbc:hive2://{servers.up('hive').address}/"]
        self.folder = folder / "cwd"
        self.folder.mkdir()
        self.variables = os.environ | {
            "SHUFFLELAB_WIKIPEDIA_SOURCE": mirror.url,
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",  # these hours are tiny
        }

    def command(self, step, *words):
        return ["wikipedia", step, *self.options, *words]

    def start(self, *words):
        return self.python("-m", "shufflelab", *self.command(*words))

    def python(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        rows, self.said = process.communicate(timeout=DEADLINE)
        assert process.returncode == status, self.said
        assert "Traceback" not in self.said
        return rows.split("\n")[:-1]

    def run(self, *words, status=0):
        return self.finish(self.start(*words), status)

    def run_in_one_jvm(self, *commands):
        """The rows of each command. Most of a command's time is the start of its metastore."""
        given = json.dumps([self.command(*words) for words in commands])
        lines = iter(self.finish(self.python("-c", IN_ONE_JVM, given)))
        return [list(iter(lines.__next__, "END")) for _ in commands]

    def kill_when(self, condition, *words, jvm_too=False):
        process, deadline = self.start(*words), time.monotonic() + DEADLINE
        while not condition():
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.005)
        (os.killpg if jvm_too else os.kill)(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def mirror():
    with serving() as running:
        yield running


@pytest.fixture
def host(request, tmp_path, mirror):
    made = Host(request.param, tmp_path, mirror)
    yield made
    for process in made.started:
        process.kill()
    assert list(made.folder.iterdir()) == []
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} <= {
        made.folder.name,
        made.warehouse.name,
        "other",
    }


@pytest.fixture
def hours(tmp_path):
    return [write_hour(tmp_path, NEW_YEAR + timedelta(hours=hour), 1000) for hour in range(3)]


@pytest.fixture
def top_pages(spark):
    return lambda files: run_job(catalog.jobs()["top-pages"], [files], spark=spark)


@pytest.mark.parametrize("host", ["spark", HIVE], indirect=True)
def test_a_late_hour_a_corrupt_one_and_a_kill_end_in_the_right_ranking(
    host, mirror, hours, top_pages
):
    corrupt, late, sound = hours
    publish(mirror.files, corrupt, corrupt=True)
    publish(mirror.files, sound)
    host.run(*CATCH_UP, status=1)
    assert "Could not load 2012-01-01T00" in host.said and "corrupt" in host.said
    assert "more than a day overdue: 2012-01-01T01." in host.said
    assert downloads(mirror) == [sound.name, corrupt.name]

    publish(mirror.files, corrupt)
    publish(mirror.files, late)
    mirror.faults = [None, None, "stall"]  # the list, the late hour, and half of the other
    host.kill_when(lambda: not mirror.faults, *CATCH_UP)
    assert downloads(mirror) == [late.name, corrupt.name]

    before, _, after = host.run_in_one_jvm(["rank", "--language", "en"], CATCH_UP, ["rank"])
    assert before == [row for row in top_pages([sound]) if row.startswith("en\t")]
    assert downloads(mirror) == [corrupt.name]
    assert after == top_pages(hours)


@full
@pytest.mark.parametrize("host", ["spark"], indirect=True)
def test_a_kill_in_the_middle_of_a_write_leaves_nothing_behind(host, hours, top_pages):
    tables = host.warehouse / f"{host.database}.db"

    def has(folder, pattern):
        return lambda: any(folder.glob(pattern))

    host.kill_when(has(host.warehouse, "metastore_db/seg0/c*.dat"), "init", jvm_too=True)
    host.run("load", hours[0])
    host.kill_when(has(tables, "page_counts/*T01-*/**/part-*"), "load", hours[1], jvm_too=True)
    host.kill_when(has(tables, "page_rank/*T01-*/**/part-*"), "load", hours[1])
    assert host.run("rank") in (top_pages(hours[:1]), top_pages(hours[:2]))
    write_hour(hours[0].parent, NEW_YEAR, 500)
    host.run("load", *hours[:2])
    assert "Replaced 2012-01-01T00" in host.said
    assert host.run("rank") == top_pages(hours[:2])
    assert [len(list(tables.glob(f"{name}/*-*"))) for name in ("page_counts", "page_rank")] == [
        2,
        1,
    ]


@full
@pytest.mark.parametrize("host", ["spark", HIVE], indirect=True)
def test_two_loads_at_once_both_count(host, mirror, hours, top_pages, tmp_path):
    publish(mirror.files, hours[1])
    # On a server, another folder makes the second load another host's: no lock holds it back.
    apart = ["--warehouse", tmp_path / "other"] if "--hive" in host.options else []
    loads = [host.start("load", *hours), host.start("load", "--hour", "2012-01-01T01", *apart)]
    for process in loads:
        host.finish(process)
    assert host.run("rank") == top_pages(hours)
