"""The engine manager: its mechanism on a tiny server, then every engine of the catalog."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from shufflelab import engines
from shufflelab.cli import main
from shufflelab.course.bundle import shipped_files
from shufflelab.engines import archives, owner_only, servers
from shufflelab.engines.hadoop import files
from shufflelab.engines.java import java_home
from shufflelab.engines.servers import Process, Server, accepts, catalog, manager, maven, processes
from shufflelab.errors import EnvironmentProblem, InputError
from shufflelab.system import peers
from tests import strangers
from tests.waiting import wait_for

slow, full = pytest.mark.slow, pytest.mark.full

LISTEN = """
import socket, subprocess, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
subprocess.Popen(["sleep", "600"], start_new_session=True)
print("listening", flush=True)
while True:
    server.accept()[0].close()
"""


def listening(copy):
    command = [sys.executable, "-S", "-c", LISTEN, str(copy.ports["main"])]
    yield Process("listener", command, ready=lambda: copy.logged("listener", "listening"))


def family(status):
    leaders = [psutil.Process(pid) for pid in status.pids.values()]
    return leaders + [child for each in leaders for child in each.children(recursive=True)]


def bound(status):
    """Where an engine waits for clients, on TCP or UDP."""
    sockets = [each for member in family(status) for each in member.net_connections("inet")]
    return {tuple(each.laddr) for each in sockets if each.laddr and not each.raddr}


def survivors(members):
    return [each for each in members if each.is_running() and each.status() != "zombie"]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Makes `tiny` an engine with the given processes, and no jars to fetch."""
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SHUFFLELAB_ENGINES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(maven, "_fetch", lambda _, folder, __: (folder / "a.jar").write_text("a"))
    monkeypatch.setattr(owner_only, "agent", lambda title: None)
    (tmp_path / "pom.xml").write_text("<project/>")

    def describe(processes=listening, ports=("main",), **more):
        server = Server("tiny", "Tiny", tmp_path / "pom.xml", 1, ports, processes, **more)
        monkeypatch.setattr(manager, "describe", lambda name: server)
        return server

    describe()
    yield describe
    servers.down("tiny")


def test_up_twice_starts_one_and_down_leaves_no_process(tiny):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(servers.up, ["tiny"] * 2)
    assert first == second == servers.status("tiny")
    assert accepts(first.port, first.host)
    members = family(first)
    assert len(members) == 2
    assert not servers.down("tiny").running
    assert survivors(members) == []
    assert "listening" in servers.logs("tiny")


def test_a_notebook_is_told_that_its_engine_has_stopped(tiny, capsys):
    running = servers.up("tiny")
    engines.down("tiny")
    assert capsys.readouterr().out == "tiny is stopped. Its data is kept.\n"
    assert not accepts(running.port, running.host)


def test_the_address_is_kept_unless_another_program_took_it(tiny):
    first = servers.up("tiny")
    servers.down("tiny")
    assert servers.up("tiny").address == first.address
    servers.down("tiny")
    with socket.create_server((first.host, first.port)):
        assert servers.up("tiny").address != first.address


def test_a_port_taken_at_the_last_moment_is_replaced(tiny):
    thieves = []

    def robbed_once(copy):
        if not thieves:
            thieves.append(socket.create_server(("127.0.0.1", copy.ports["main"])))
        yield from listening(copy)

    tiny(robbed_once)
    running = servers.up("tiny")
    with thieves[0] as thief:
        assert running.running
        assert running.port != thief.getsockname()[1]


def test_two_users_do_not_collide_and_cannot_read_each_other(tiny, tmp_path, monkeypatch):
    first = servers.up("tiny")
    assert servers.instance("tiny").folder.stat().st_mode & 0o077 == 0
    with monkeypatch.context() as other:
        other.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "other"))
        assert not servers.status("tiny").running
        second = servers.up("tiny")
        servers.down("tiny")
    assert first.address != second.address
    assert servers.status("tiny") == first


def test_after_a_reboot_a_strangers_process_is_neither_believed_nor_ended(tiny):
    for member in family(servers.up("tiny")):
        member.kill()
    state = servers.instance("tiny").folder / "state.json"
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        try:
            record = json.loads(state.read_text()) | {"pids": {"listener": stranger.pid}}
            state.write_text(json.dumps(record))
            assert repr(servers.status("tiny")) == (
                "tiny is not running (listener ended without `down`)"
            )
            assert servers.up("tiny").running
            assert stranger.poll() is None
        finally:
            stranger.kill()


def test_down_clears_what_a_crashed_server_left(tiny):
    server, child = family(servers.up("tiny"))
    (jvms_socket := Path(f"/tmp/.java_pid{server.pid}")).touch()
    server.kill()
    wait_for(lambda: not servers.status("tiny").running)
    assert survivors([child])
    servers.down("tiny")
    assert survivors([child]) == []
    assert not jvms_socket.exists()


def test_a_mistaken_setting_does_not_get_in_the_way_of_down(tiny, monkeypatch):
    members = family(servers.up("tiny"))
    monkeypatch.setenv("SHUFFLELAB_TINY_ADDRESS", "no address")
    assert not servers.down("tiny").running
    assert survivors(members) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only there does Java go by the locale")
def test_a_server_reads_file_names_as_utf8_in_any_locale(tiny, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    (server, _) = family(servers.up("tiny"))
    assert server.environ()["LC_ALL"] == "C.UTF-8"


def test_a_failed_start_shows_the_root_cause_and_leaves_nothing(tiny):
    log = """\
12:00 INFO starting
12:01 ERROR could not start
java.io.IOException: wrapped
\tat a.B.c(B.java:1)
Caused by: java.nio.file.AccessDeniedException: /data
\tat a.B.d(B.java:2)
12:02 INFO shutting down
ERROR: Elasticsearch did not exit normally - check the logs"""
    started = []

    def failing(copy):
        yield from listening(copy)
        started.extend(family(servers.status("tiny")))
        yield Process("second", ["sh", "-c", 'echo "$0"; exit 3', log], ready=lambda: False)

    tiny(failing)
    with pytest.raises(EnvironmentProblem) as raised:
        servers.up("tiny")
    assert str(raised.value).splitlines()[:2] == [
        "tiny did not start: its second ended with status 3.",
        "  java.nio.file.AccessDeniedException: /data",
    ]
    assert started
    assert survivors(started) == []


def test_a_server_that_never_answers_is_given_up(tiny, monkeypatch):
    monkeypatch.setattr(manager, "START_SECONDS", 0)
    tiny(lambda copy: [Process("mute", ["sleep", "600"], ready=lambda: False)])
    with pytest.raises(EnvironmentProblem, match="mute did not answer"):
        servers.up("tiny")
    assert servers.status("tiny").pids == {}


def test_the_deadline_holds_while_a_question_hangs_and_shows_the_last_error(tiny, monkeypatch):
    monkeypatch.setattr(manager, "START_SECONDS", 1)
    asked, over = [], threading.Event()

    def ready():
        if asked:
            over.wait()
        asked.append(True)
        raise ConnectionError("in safe mode")

    tiny(lambda copy: [Process("mute", ["sleep", "600"], ready=ready)])
    try:
        with pytest.raises(EnvironmentProblem, match=r"did not answer in 1 s \(in safe mode\)"):
            servers.up("tiny")
    finally:
        over.set()


@slow
def test_a_jvm_that_cannot_start_shows_why(tiny):
    tiny(lambda copy: [Process("java", copy.java("Main", heap="1k"), ready=lambda: False)])
    with pytest.raises(EnvironmentProblem, match="Too small maximum heap"):
        servers.up("tiny")


@pytest.mark.parametrize("sizes", [(), (1,)], ids=["plain", "of nodes"])
def test_an_open_server_of_an_earlier_release_is_not_used_but_replaced(sizes, tiny):
    def one_node(copy):
        ports = {"main": copy.ports["node-1"]}
        (process,) = listening(replace(copy, ports=ports))
        yield replace(process, name="node-1", ready=lambda: accepts(ports["main"]))

    tiny(one_node, ports=["node-1"], options={"nodes": 1}, sizes=sizes)
    members = family(first := servers.up("tiny"))
    state = servers.instance("tiny").folder / "state.json"
    record = json.loads(state.read_text())
    released = ("token", "ports", "options", "pids", "ready")
    state.write_text(json.dumps({key: record[key] for key in released}))
    assert not servers.status("tiny").running
    assert "open to other users" in servers.status("tiny").note
    assert servers.up("tiny").address == first.address
    assert survivors(members) == []


def test_nothing_is_fetched_or_started_where_other_people_cannot_be_kept_out(tiny, monkeypatch):
    monkeypatch.setattr(peers, "can_tell", lambda: False)
    monkeypatch.setattr(peers, "_other_people", lambda: ["ann"])
    with pytest.raises(EnvironmentProblem, match=r"tiny was not started.*\(ann\)"):
        servers.up("tiny")
    assert (servers.status("tiny").installed, servers.status("tiny").pids) == (False, {})


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "::ffff:192.0.2.1"])
def test_an_engine_that_listens_beyond_loopback_is_stopped(host, tiny, monkeypatch):
    real = processes.listeners  # no test may really open such a port
    monkeypatch.setattr(processes, "listeners", lambda pid: real(pid) | {(host, 9)})
    with pytest.raises(EnvironmentProblem, match=f"beyond loopback: {host}:9"):
        servers.up("tiny")
    assert servers.status("tiny").pids == {}


def test_an_interrupted_or_damaged_installation_repairs_itself(tiny):
    def interrupt(folder):
        (folder / "half.jar").touch()
        raise KeyboardInterrupt

    tiny(prepare=interrupt)
    with pytest.raises(KeyboardInterrupt):
        servers.install("tiny")
    assert not servers.status("tiny").installed
    tiny()
    jars = servers.install("tiny")
    assert [jar.name for jar in jars.glob("*.jar")] == ["a.jar"]
    (jars / "a.jar").write_text("")
    assert (servers.install("tiny") / "a.jar").read_text() == "a"


def test_a_new_option_restarts_and_an_unknown_one_is_refused(tiny):
    tiny(options={"nodes": 1})
    first, larger = servers.up("tiny"), servers.up("tiny", nodes=3)
    assert first.pids != larger.pids == servers.up("tiny").pids
    assert servers.instance("tiny").options == {"nodes": 3}
    with pytest.raises(InputError, match="no option 'cores'"):
        servers.up("tiny", cores=2)


def test_without_maven_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("prefix", "base_prefix"):
        monkeypatch.setattr(sys, name, str(tmp_path))
    with pytest.raises(EnvironmentProblem, match="conda install -c conda-forge maven"):
        servers.install("hadoop")


def test_an_unknown_engine_is_told_the_names():
    with pytest.raises(InputError, match=r"The engines: .*hadoop"):
        engines.up("Hadop")


def each_engine(*marks):
    return pytest.mark.parametrize(
        "name",
        [
            pytest.param(name, marks=[*marks, pytest.mark.group(f"engines-{name}")])
            for name in servers.names()
        ],
    )


@each_engine()
def test_a_setting_names_an_existing_cluster(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path))
    setting = servers.describe(name).setting
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        address = f"127.0.0.1:{theirs.getsockname()[1]}"
        monkeypatch.setenv(setting, address)
        assert (servers.up(name).address, servers.up(name).pids) == (address, {})
        shown = json.loads(CliRunner().invoke(main, ["engines", "status", "--json"]).stdout)
        assert list(shown) == servers.names()
        assert (shown[name]["running"], shown[name]["address"]) == (True, address)
        assert servers.down(name).running
    with pytest.raises(EnvironmentProblem, match=f"nothing answers at {address}"):
        servers.up(name)
    monkeypatch.setenv(setting, f"thrift://{address}")
    with pytest.raises(InputError, match="must be HOST:PORT"):
        servers.status(name)
    assert list(tmp_path.iterdir()) == []


@each_engine()
def test_the_bundle_has_all_of_a_description(name):
    folder = Path(catalog.__path__[0], name)
    wanted = {f for f in folder.rglob("*") if f.is_file() and "__pycache__" not in f.parts}
    assert wanted - {source for source, _ in shipped_files()} == set()


@each_engine()
def test_every_version_is_pinned(name):
    versions = re.findall(r"<version>(.*?)</version>", servers.describe(name).pom.read_text())
    assert versions
    assert [v for v in versions if not re.fullmatch(r"\d[\w.-]*", v) or "SNAPSHOT" in v] == []


@each_engine(slow)
def test_no_engine_listens_beyond_loopback(name):
    running = servers.up(name)
    assert (running.host, running.port) in bound(running)
    assert {host for host, _ in bound(running)} == {"127.0.0.1"}
    assert servers.up(name) == running


@strangers.needs_a_second_user
@each_engine(slow)
def test_every_port_of_an_engine_serves_only_its_owner(name):
    running = servers.up(name)
    ports = strangers.listening(family(running))
    assert (running.host, running.port) in ports
    assert strangers.open_to_strangers(ports) == []


@each_engine(full)
def test_each_installs_into_an_empty_cache_with_our_own_jdk(name, tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "another java"))
    monkeypatch.setenv("MAVEN_ARGS", f"-V -Dmaven.repo.local={tmp_path}/repository")
    said = []
    try:
        running = servers.up(name, report=said.append)
        members = family(running)
        assert java_home().is_relative_to(Path(sys.base_prefix).resolve())
        assert f"runtime: {java_home()}" in (tmp_path / "a cache" / f"{name}.log").read_text()
        assert {Path(psutil.Process(pid).exe()) for pid in running.pids.values()} == {
            java_home() / "bin" / "java"
        }
        assert any("files fetched" in line for line in said)
    finally:
        servers.down(name)
    assert survivors(members) == []


@each_engine(full)
def test_a_later_start_uses_an_archive_of_the_classes_of_an_earlier_one(name):
    servers.up(name)
    servers.down(name)
    archives.make(servers.instance(name).jars)
    for server in family(servers.up(name)):
        mapped = [each.path for each in server.memory_maps() if "/shufflelab-" in each.path]
        # Elasticsearch patches Java's own module, which rules out an archive.
        assert any(path.endswith(".jsa") for path in mapped) == (name != "search")


@slow
def test_mavens_refusal_is_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_CACHE", str(tmp_path))
    monkeypatch.setenv("MAVEN_ARGS", f"--offline -Dmaven.repo.local={tmp_path}/repository")
    server = replace(servers.describe("hadoop"), name="other")
    with pytest.raises(EnvironmentProblem, match=r"(?s)could not fetch other: Plugin .* offline"):
        maven.install(server, print)
    assert not maven.installed(server)


@full
@pytest.mark.group("engines-hadoop")
@pytest.mark.parametrize("end", ["down", "kill"])
def test_hdfs_keeps_its_files(end, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])
    running = engines.up("hadoop")
    subprocess.run(["hdfs", "dfs", "-put", "-", f"/{end}"], input=b"kept", check=True)
    members = family(running)
    if end == "kill":
        os.kill(running.pids["hdfs"], signal.SIGKILL)
        wait_for(lambda: not servers.status("hadoop").running)
    else:
        engines.down("hadoop")
    servers.up("hadoop")
    assert survivors(members) == []
    assert files.shell("-cat", f"hdfs:///{end}") == "kept"


@full
@pytest.mark.group("engines-hadoop")
def test_hdfs_works_in_a_folder_with_a_space_and_stays_in_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "José home"))
    try:
        servers.up("hadoop")
        files.shell("-put", __file__, "hdfs:///copy")
        assert files.shell("-cat", "hdfs:///copy") == Path(__file__).read_text(encoding="utf-8")
    finally:
        servers.down("hadoop")
    assert list((servers.instance("hadoop").data / "blocks").rglob("blk_*"))
    assert [each.name for each in tmp_path.iterdir()] == ["José home"]


@slow
def test_a_folder_that_hdfs_would_misread_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "o'brien"))
    with pytest.raises(EnvironmentProblem, match="Set SHUFFLELAB_ENGINES_HOME to a folder"):
        servers.up("hadoop")
