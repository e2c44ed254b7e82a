import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from shufflelab.engines import servers
from shufflelab.engines.java import JVM
from shufflelab.engines.servers import nobody
from shufflelab.engines.servers.catalog import search
from tests.ports import free_port

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(
    params=[
        pytest.param("ours", marks=[pytest.mark.slow, pytest.mark.group("engines-search")]),
        pytest.param("opensearch", marks=pytest.mark.full),
    ]
)
def url(request):
    if request.param == "ours":
        return f"http://{servers.up('search').address}"
    return request.getfixturevalue("opensearch")


@pytest.fixture(scope="session")
def opensearch(tmp_path_factory):
    """The address of one node of conda-forge's build."""
    prefix, work = ROOT / ".tools" / "opensearch", tmp_path_factory.mktemp("opensearch").resolve()
    prefix.parent.mkdir(exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        subprocess.run(["bash", ROOT / "scripts" / "bootstrap", "opensearch"], check=True)
    home = next(prefix.glob("*/opensearch*/agent")).parent
    (home / "plugins").mkdir(exist_ok=True)
    port = free_port()
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": 0,
        "path.data": str(work / "data"),
        "path.logs": str(work / "logs"),
        "cluster.routing.allocation.disk.threshold_enabled": False,
        "indices.breaker.total.use_real_memory": False,
    }
    (work / "config").mkdir()
    (work / "config" / "opensearch.yml").write_text(json.dumps(settings))
    (work / "config" / "log4j2.properties").write_text(
        (search.HERE / "log4j2.properties").read_text()
    )
    java = [
        *(str(prefix / "lib/jvm/bin/java"), *JVM, "-Xmx512m", f"-Djava.io.tmpdir={work}"),
        *(f"-javaagent:{home}/agent/opensearch-agent.jar", "-Dlog4j2.disable.jmx=true"),
        *(f"-Dopensearch.path.home={home}", f"-Dopensearch.path.conf={work}/config"),
        *("-cp", f"{home}/lib/*", "org.opensearch.bootstrap.OpenSearch"),
    ]
    command = nobody.unless_root(java, reads=[prefix], owns=[work, work / "config"])
    address, log = f"http://127.0.0.1:{port}", work / "output.log"
    with log.open("wb") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as server:
        try:
            deadline = time.monotonic() + 300
            while not is_opensearch(address):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.3)
            yield address
        finally:
            server.kill()


def is_opensearch(address):
    with suppress(httpx.HTTPError), httpx.Client(base_url=address, trust_env=False) as http:
        http.get("/_cluster/health?wait_for_status=yellow").raise_for_status()
        return http.get("/").json()["version"]["distribution"] == "opensearch"
    return False
