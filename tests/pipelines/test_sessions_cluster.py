"""Three real nodes, each killed in turn."""

import os
import signal
import sys
from itertools import count
from pathlib import Path
from threading import Timer

import pytest
from click.testing import CliRunner

from pipelines.sessions.drafts import Draft
from shufflelab.cli import main
from shufflelab.engines import servers
from shufflelab.engines.search import connect
from shufflelab.engines.servers import processes
from tests import strangers
from tests.engines.test_servers import family
from tests.pipelines.sessions import answers, sessions, written


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "engines"))
    yield
    servers.down("search")


def engines(*arguments, status=0):
    result = CliRunner().invoke(main, ["engines", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def assert_answers(some):
    for arguments, rows in answers(some).items():
        assert sessions(*arguments).stdout == rows, arguments


def kill(node):
    os.killpg(servers.status("search").pids[node], signal.SIGKILL)


def load_through_a_kill(path, meanwhile):
    """Kill the node that is taking the documents, as the fourth batch goes out, and name it."""
    send, batches, victims = Draft._send, count(1), []

    def send_and_kill(draft, *arguments):
        if next(batches) != 4:
            return send(draft, *arguments)
        (primary, _) = search.get(f"/_cat/shards/{draft.name}?format=json&s=prirep")
        victims.append(primary["node"])
        (killer := Timer(0.05, kill, victims)).start()
        send(draft, *arguments)
        killer.join()
        return meanwhile()

    with connect() as search, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Draft, "_send", send_and_kill)
        sessions("load", path)
    return victims[0]


@pytest.mark.full
def test_no_session_is_lost_and_no_answer_changes_as_each_node_is_killed(tmp_path):
    engines("up", "search")
    first = written(tmp_path / "first.tsv", 1500)
    sessions("load", tmp_path / "first.tsv")
    assert "3 nodes" in engines("up", "search", "--nodes", "3")
    assert_answers(first)
    if strangers.POSSIBLE:
        ports = strangers.listening(family(servers.status("search")))
        assert (len(ports), strangers.open_to_strangers(ports)) == (6, [])

    second = written(tmp_path / "second.tsv", 12_000, seed=1)
    victim = load_through_a_kill(tmp_path / "second.tsv", lambda: assert_answers(first))
    assert_answers(second)

    for node in sorted({"node-1", "node-2", "node-3"} - {victim}):
        engines("up", "search")
        with connect() as search:
            assert search.get("/_cluster/health")["status"] == "green"
        kill(node)
        assert_answers(second)
        assert f"{node} stopped" in engines("status", "search")

    socket = Path(f"/tmp/.java_pid{servers.status('search').pids[victim]}")
    assert socket.exists()
    assert "not running" in engines("down", "search", "--node", victim[-1])
    assert not socket.exists()
    assert sessions("longest", status=1).stdout == ""
    engines("down", "search")
    assert "3 nodes" in engines("up", "search")
    assert_answers(second)
    assert "nodes" not in engines("up", "search", "--nodes", "1").splitlines()[-1]
    assert_answers(second)
    engines("down", "search")
    assert list(servers.up("search").pids) == ["node-1"]
    assert_answers(second)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["up", "search", "--nodes", "2"], "runs on 1 or 3 nodes"),
        (["up", "hadoop", "--nodes", "3"], "no option 'nodes'"),
        (["down", "search", "--node", "2"], "has no node-2"),
        (["down", "hadoop", "--node", "1"], "no nodes to stop singly"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_starts(arguments, why):
    assert why in engines(*arguments, status=1)


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="on macOS, each user has a folder for these")
def test_a_node_starts_again_if_the_name_of_its_socket_is_taken(monkeypatch):
    spawn, taken = processes.spawn, []

    def spawn_and_take(*arguments):
        child = spawn(*arguments)
        if not taken:  # a folder, which the JVM cannot remove, just like another user's socket
            taken.append(Path(f"/tmp/.java_pid{child.pid}"))
            taken[0].mkdir()
        return child

    monkeypatch.setattr(processes, "spawn", spawn_and_take)
    try:
        running = servers.up("search")
    finally:
        taken[0].rmdir()
    assert running.running
    assert taken[0].name != f".java_pid{running.pids['node-1']}"
