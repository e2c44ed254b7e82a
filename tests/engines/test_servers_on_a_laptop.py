"""Each server starts and works with all of a laptop's faults at once."""

import subprocess
import sys

import pytest

from shufflelab.engines import servers
from tests.laptop import PROXY, on_a_laptop

START = """
import sys
from shufflelab.engines import servers
name, work, proxy = sys.argv[1:]
try:
    address = servers.up(name).address
    exec(work)
    assert proxy not in servers.logs(name, 10**6), "a proxy's settings can hold a password"
finally:
    servers.down(name)
"""
WORK = {
    "hadoop": "",  # it is ready only once it has made a folder
    "hbase": """
from shufflelab.engines.hbase import tables
tables.create("split", "f", splits=["m"])
""",
    "hive": """
from shufflelab.engines import hive
assert "| 42 " in hive.beeline("SELECT sum(n) FROM (SELECT explode(array(40, 2)) AS n) t")
""",
    "kafka": """
from shufflelab.streaming.topics import Topic
with Topic.scratch(address) as topic:
    topic.publish([(b"key", b"value")])
""",
    "search": """
from shufflelab.engines.search import connect
with connect() as search:
    search.put("/index")
""",
}


@pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with bubblewrap")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow if name == "hadoop" else pytest.mark.full)
        for name in servers.names()
    ],
)
@pytest.mark.long
def test_it_starts_and_works(name, tmp_path):
    servers.install(name)
    command, env = on_a_laptop([sys.executable, "-c", START, name, WORK[name], PROXY], tmp_path)
    env["SHUFFLELAB_ENGINES_HOME"] = str(tmp_path / ("home" if name == "hive" else "Zoë home"))
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
