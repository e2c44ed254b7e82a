"""The check of a peer's user, in Java and in Python: the same cases for both."""

import pwd
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from shufflelab.engines import owner_only
from shufflelab.engines.java import java_command, java_environment
from shufflelab.errors import EnvironmentProblem
from shufflelab.streaming.replay import Replay
from shufflelab.system import peers
from tests.strangers import STRANGER, as_root, needs_a_second_user, open_to_strangers

PYTHON_ECHO = """
import socket, socketserver, sys
from shufflelab.system import peers

class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        said = self.rfile.read()
        print(said.decode(), end="", flush=True)
        self.wfile.write(said)

class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
    verify_request = lambda self, request, address: peers.admits(request)

with Server((sys.argv[1], 0), Echo) as server:
    print(server.server_address[1], flush=True)
    server.serve_forever()
"""
SAY_AND_LEAVE = """
import os, socket, sys
import encodings.idna
user, host, port, how = sys.argv[1:]
os.setuid(int(user))
with socket.create_connection((host, int(port))) as connection:
    connection.sendall(b"a stranger\\n")
    if how == "reset":
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1] + [0] * 7))
"""


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


ipv6 = pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6")


def say(text, address):
    """The reply comes after the sending half of the connection has been closed."""
    with socket.create_connection(address) as connection:
        connection.sendall(text.encode())
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile().read()


@pytest.fixture(
    scope="module",
    params=[
        ("python", "127.0.0.1"),
        pytest.param(("python", "::ffff:127.0.0.1"), marks=ipv6),
        pytest.param(("python", "::1"), marks=ipv6),
        pytest.param(("java", "127.0.0.1"), marks=pytest.mark.slow),
        pytest.param(("java", "::1"), marks=[ipv6, pytest.mark.full]),
    ],
    ids=" ".join,
)
def echo(request):
    """A server, and every address by which it can be reached."""
    language, host = request.param
    command = [sys.executable, "-c", PYTHON_ECHO]
    if language == "java":
        options = [*owner_only.java_options("Echo"), "-Djava.net.preferIPv4Stack=false"]
        command = java_command(*options, Path(__file__).with_name("Echo.java"))
    hosts = [host] if host == "::1" else ["127.0.0.1", *["::ffff:127.0.0.1"] * has_ipv6()]
    with subprocess.Popen(
        [*command, host], env=java_environment(), stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            ports = map(int, server.stdout.readline().split())
            yield server, [(each, port) for port in ports for each in hosts]
        finally:
            server.kill()


@needs_a_second_user
@pytest.mark.group("owner-only")
def test_the_owner_is_served_and_no_other_user_is_even_after_leaving(echo):
    server, addresses = echo
    assert open_to_strangers(addresses) == []
    process = psutil.Process(server.pid)
    for address in addresses:
        process.suspend()  # so that the peer has gone before it is looked up
        for how in ("close", "reset"):
            as_root(SAY_AND_LEAVE, STRANGER, *address, how)
        process.resume()
        assert say("the owner\n", address) == "the owner\n"
    server.kill()
    assert server.stdout.read() == "the owner\n" * len(addresses)


@needs_a_second_user
def test_the_second_user_does_find_an_open_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert open_to_strangers([server.getsockname()], seconds=0.1) == [server.getsockname()]


@needs_a_second_user
def test_the_replay_server_serves_only_its_owner():
    with Replay([]) as server:
        assert open_to_strangers([server._server.server_address]) == []


@pytest.fixture
def mac(monkeypatch, tmp_path):
    """A system with no table of sockets. Gives its accounts, of which none is another person's."""
    monkeypatch.setattr(peers, "_TABLES", tmp_path)
    monkeypatch.setattr(peers, "can_tell", peers.can_tell.__wrapped__)
    monkeypatch.setattr(peers.os, "geteuid", lambda: 501)
    monkeypatch.delenv(peers.TRUST_SETTING, raising=False)
    accounts = [
        account("root", 0, "/bin/sh"),
        account("_mbsetupuser", 248, "/bin/bash"),
        account("me", 501, "/bin/zsh"),
        account("nobody", 4294967294, "/usr/bin/false"),
    ]
    monkeypatch.setattr(pwd, "getpwall", lambda: accounts)
    return accounts


def account(name, user, shell):
    return pwd.struct_passwd((name, "*", user, 20, "", "/", shell))


def assert_servers_start():
    assert owner_only.java_options("Kafka") == []
    with Replay([]) as server:
        assert "401" in say("GET /search HTTP/1.0\r\n\r\n", server._server.server_address)


def test_with_no_other_people_a_system_that_cannot_tell_users_apart_works(mac):
    assert_servers_start()


def test_with_other_people_it_refuses_until_they_are_trusted(mac, monkeypatch):
    mac.append(account("ann", 502, "/bin/zsh"))
    for start in (lambda: owner_only.java_options("Kafka"), lambda: Replay([])):
        with pytest.raises(EnvironmentProblem, match=rf"\(ann\).*Docker.*{peers.TRUST_SETTING}=1"):
            start()
    monkeypatch.setenv(peers.TRUST_SETTING, "1")
    assert_servers_start()
