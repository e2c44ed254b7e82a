"""Wait for nodes to join the cluster, and let others leave it with nothing lost."""

import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any

from shufflelab.engines.servers.model import HOST
from shufflelab.errors import EnvironmentProblem

Ready = Callable[[], bool]

_SECONDS = 300
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each call would load every certificate
_EXCLUDED = "cluster.routing.allocation.exclude._name"


def formed(port: int, nodes: int) -> bool:
    """Whether the cluster has a master, and exactly this many nodes."""
    health = _ask(port, "GET", "/_cluster/health?master_timeout=1s")
    return bool(health["number_of_nodes"] == nodes)


def settle(port: int, nodes: int) -> None:
    """Return when each node has a vote and has its shards, so that any one of them may fail."""

    def settled() -> bool:
        if not formed(port, nodes):
            return False
        _ask(port, "DELETE", "/_cluster/voting_config_exclusions?wait_for_removal=false")
        _ask(port, "PUT", "/_cluster/settings", {"persistent": {_EXCLUDED: None}})
        state = _ask(port, "GET", "/_cluster/state/metadata?filter_path=*.cluster_coordination")
        if len(state["metadata"]["cluster_coordination"]["last_committed_config"]) != nodes:
            return False
        _ask(port, "POST", "/_cluster/reroute?metric=none")  # returns when shards have been placed
        health = _ask(port, "GET", "/_cluster/health?wait_for_events=languid")
        busy = ("initializing_shards", "relocating_shards", "number_of_in_flight_fetch")
        # An index that has lost its data stays red for good, and must not keep the engine down.
        waited = health["status"] != "red" or time.monotonic() > patience
        return waited and not any(health[count] for count in busy)

    patience = time.monotonic() + 30
    _until(settled, "its nodes did not settle")


def drain(port: int, leaving: Sequence[str]) -> None:
    """Return when the nodes that stay have a copy of every shard, and all the votes."""
    names = ",".join(leaving)

    def drained() -> bool:
        _ask(port, "PUT", "/_cluster/settings", {"persistent": {_EXCLUDED: names}})
        copies = _ask(port, "GET", "/_cat/shards?format=json&h=index,shard,state,node")
        kept = [
            each for each in copies if each["state"] == "STARTED" and each["node"] not in leaving
        ]
        if len({(c["index"], c["shard"]) for c in copies}) > len(
            {(c["index"], c["shard"]) for c in kept}
        ):
            return False
        _ask(port, "POST", f"/_cluster/voting_config_exclusions?node_names={names}")
        return True

    _until(drained, f"not every shard could be moved off {' and '.join(leaving)}")


def _until(condition: Ready, otherwise: str) -> None:
    import httpx

    deadline, cause = time.monotonic() + _SECONDS, ""
    while time.monotonic() < deadline:
        try:
            if condition():
                return
            cause = ""
        except httpx.HTTPError as error:
            cause = f" ({error})"
        time.sleep(0.1)
    raise EnvironmentProblem(
        f"search was waited for {_SECONDS} s, and {otherwise}{cause}. Its data is kept: see "
        "`shufflelab engines logs search`."
    )


def _ask(port: int, method: str, path: str, body: object = None) -> Any:
    import httpx  # which `engines status` should not wait for

    url = f"http://{HOST}:{port}{path}"
    reply = httpx.request(method, url, json=body, timeout=60, trust_env=False, verify=_NO_TLS)
    return reply.raise_for_status().json() if reply.content else reply.raise_for_status()
