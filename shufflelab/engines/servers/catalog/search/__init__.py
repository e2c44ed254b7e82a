"""Elasticsearch, from Elastic's own small build: one node, or a cluster of three."""

import shutil
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shufflelab.engines import owner_only
from shufflelab.engines.java import hosts_option, java_home
from shufflelab.engines.servers import nobody
from shufflelab.engines.servers.catalog.search import launch, membership
from shufflelab.engines.servers.model import HOST, UNVERIFIED, Instance, Process, Retire, Server

HERE = Path(__file__).parent
_NODES = ("node-1", "node-2", "node-3")
_MEMORY = ("-Xms160m", "-Xmx512m", "-XX:MaxDirectMemorySize=256m")
# A lab sends few requests, so most of the server's code would never be compiled.
_COMPILE_EARLY = ("-XX:CompileThresholdScaling=0.2", "-XX:ReservedCodeCacheSize=192m")


def _unpack(folder: Path) -> None:
    (archive,) = folder.glob("elasticsearch-*.zip")
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    archive.unlink()
    (unpacked,) = folder.glob("elasticsearch-*")
    home = unpacked.rename(folder / "home")
    (home / "plugins").mkdir(exist_ok=True)
    for path in (home, *home.rglob("*")):  # whatever the umask, since another user may read it
        path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)


def _processes(search: Instance) -> Iterator[Process | Retire]:
    """Nodes that hold data are started even if they are not wanted, so that they can hand it on."""
    wanted = _NODES[: search.options["nodes"]]
    members = [node for node in _NODES if node in wanted or (search.data / node).exists()]
    missing = [node for node in members if node not in search.running]
    port = search.ports["node-1"]
    for node in missing:
        # A node answers only when most have started, so the last one is waited for.
        formed = partial(membership.formed, port, len(members))
        begun = partial(search.logged, node, " INFO ")
        yield _node(search, node, formed if node == missing[-1] else begun)
    if leaving := [node for node in members if node not in wanted]:
        membership.drain(port, leaving)
        for node in leaving:
            yield Retire(node)
            shutil.rmtree((search.data / node).rename(search.tmp / f"{node}-retired"))
    membership.settle(port, len(wanted))


def _node(search: Instance, node: str, ready: membership.Ready) -> Process:
    home, data = (search.jars / "home").resolve(), (search.data / node).resolve()
    work = (search.tmp / node).resolve()
    shutil.rmtree(work, ignore_errors=True)
    for folder in (data, work / "config", work / "logs", work / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    agent = None
    if search.agent:  # a copy, since the node may run as another user
        agent = shutil.copyfile(search.agent, work / "config" / search.agent.name)
    shutil.copyfile(HERE / "log4j2.properties", work / "config" / "log4j2.properties")
    options = [*_MEMORY, *_COMPILE_EARLY, *UNVERIFIED, f"-Djava.io.tmpdir={work / 'tmp'}"]
    options += [hosts_option(work / "config"), *owner_only.options_for(agent)]
    java = java_home()
    command = nobody.unless_root(
        launch.command(home, options),
        # conda's JDK links to the libraries beside it.
        reads=[home, java.parent if java.parent.name == "lib" else java],
        owns=[data, work / "config", work / "logs", work / "tmp"],
    )
    settings = {"path.home": str(home), **_settings(search, node, data, work)}
    arguments = launch.arguments(settings, work / "config", work / "logs")
    # The server would write the user's options, and so perhaps a proxy's password, to its log.
    env = {"LIBFFI_TMPDIR": str(work / "tmp"), "JAVA_TOOL_OPTIONS": None, "JDK_JAVA_OPTIONS": None}
    return Process(node, command, ready, env, arguments)


def _settings(search: Instance, node: str, data: Path, work: Path) -> dict[str, launch.Setting]:
    peers = {name: search.ports[f"{name}-peers"] for name in _NODES}
    return {
        # Another user's node may come to hold one of these ports, and must not be joined.
        "cluster.name": f"shufflelab-{search.secret('cluster-name')[:12]}",
        "node.name": node,
        "path.data": str(data),
        "path.logs": str(work / "logs"),
        "network.host": HOST,
        "http.port": str(search.ports[node]),
        "transport.port": str(peers[node]),
        "discovery.seed_hosts": [f"{HOST}:{port}" for port in peers.values()],
        # The first node founds the cluster alone, once, and the others join it.
        "cluster.initial_master_nodes": [node] if node == _NODES[0] else [],
        "xpack.security.enabled": "false",
        # A laptop's disk is often fuller than the mark at which all writes stop.
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        # The serial collector lets garbage fill the heap, which this breaker takes for real use.
        "indices.breaker.total.use_real_memory": "false",
    }


SERVER = Server(
    name="search",
    title="Elasticsearch 8.19.21",
    pom=HERE / "pom.xml",
    megabytes=123,
    ports=(*_NODES, *(f"{node}-peers" for node in _NODES)),
    processes=_processes,
    prepare=_unpack,
    options={"nodes": 1},
    sizes=(1, 3),
)
