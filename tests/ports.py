"""Ports on loopback: for a server that a test starts, or for one that is not there."""

import socket
from contextlib import contextmanager


@contextmanager
def closed_address():
    """A HOST:PORT that refuses connections. The port is held, so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def free_port():
    """A port that nothing had a moment ago."""
    with closed_address() as address:
        return int(address.rpartition(":")[2])
