"""Install, start, watch and stop the engines of the catalog."""

import collections
import contextlib
import json
import os
import secrets
import shlex
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock

from shufflelab.engines import archives, owner_only
from shufflelab.engines.java import without_notices
from shufflelab.engines.servers import maven, places, processes
from shufflelab.engines.servers.catalog import describe
from shufflelab.engines.servers.model import (
    HOST,
    Instance,
    Process,
    Retire,
    Server,
    Status,
    accepts,
    host_and_port,
    is_loopback,
)
from shufflelab.engines.servers.probe import Probe
from shufflelab.errors import EnvironmentProblem, InputError, ShufflelabError
from shufflelab.system import peers
from shufflelab.system.atomic import replace_file
from shufflelab.system.progress import Report, to_stderr

START_SECONDS = 300
_ATTEMPTS = 3


class _Collision(EnvironmentProblem):
    """A start failed because a name or a port was taken. A new start may work."""


class _PortTaken(_Collision):
    """Another program took a port between our choosing it and the server's binding it."""


_COLLISIONS = {
    "Address already in use": _PortTaken,
    # Elasticsearch needs a socket that is named for its process id. Another user's JVM left one.
    "well-known file /tmp/.java_pid": _Collision,
}


@dataclass
class _Record:
    """What is known of the last start. It is saved at each step, so that `down` can follow it."""

    token: str = ""
    ports: dict[str, int] = field(default_factory=dict)
    options: dict[str, int] = field(default_factory=dict)
    pids: dict[str, int] = field(default_factory=dict)
    ready: bool = False
    # False in the record of a release whose servers were open to every user of the machine.
    private: bool = False

    @classmethod
    def of(cls, server: Server) -> "_Record":
        try:
            return cls(**json.loads((_folder(server) / "state.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def save(self, server: Server) -> None:
        replace_file(_folder(server) / "state.json", json.dumps(asdict(self)).encode())

    def living(self) -> dict[str, int]:
        return {name: pid for name, pid in self.pids.items() if processes.alive(pid, self.token)}


def install(name: str, *, report: Report = to_stderr) -> Path:
    """Fetch an engine's jars unless they are there, and return their folder."""
    with _file_errors(name):
        return maven.install(describe(name), report)


def instance(name: str) -> Instance:
    """An engine's folders, with the ports of its last start. Nothing is installed or started."""
    server = describe(name)
    record = _Record.of(server)
    return Instance(_folder(server), maven.jars(server), record.ports, record.options)


def status(name: str) -> Status:
    server = describe(name)
    return _existing(server) or _own(server)


def up(name: str, *, report: Report = to_stderr, **options: int) -> Status:
    """Start an engine unless it is running, and return when it answers."""
    server = describe(name)
    if unknown := sorted(options.keys() - server.options.keys()):
        raise InputError(f"{name} has no option {unknown[0]!r}.")
    if server.sizes and "nodes" in options and options["nodes"] not in server.sizes:
        raise InputError(f"{name} runs on {' or '.join(map(str, server.sizes))} nodes.")
    if existing := _existing(server):
        if not existing.running:
            raise EnvironmentProblem(
                f"{existing.external} names an existing cluster, but nothing answers at "
                f"{existing.address}. Start it, or unset {existing.external} to use the kit's own."
            )
        return existing
    with _locked(server):
        if server.sizes:
            options = {**_Record.of(server).options, **options}
            if _regroup(server, options, report):
                return _own(server)
        elif _own(server).running and options.items() <= _Record.of(server).options.items():
            return _own(server)
        peers.require_privacy(server.name)
        maven.install(server, report)
        _stop(server)
        report(f"Starting {server.title}")
        # The same ports as last time, where they are free, keep saved addresses valid.
        ports = _Record.of(server).ports
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                _start(server, _choose(server, ports), {**server.options, **options})
                break
            except BaseException as error:
                _stop(server, grace=2)
                if not isinstance(error, _Collision) or attempt == _ATTEMPTS:
                    raise
                ports = {} if isinstance(error, _PortTaken) else ports
        return _own(server)


def down(name: str, *, node: int | None = None) -> Status:
    """Stop the kit's own copy of an engine. Its data stays, and so does an existing cluster.

    With `node`, only that node is ended, as abruptly as by a crash. `up` brings it back.
    """
    server = describe(name)
    if node is not None:
        _end_node(server, f"node-{node}")
    elif _folder(server).exists():
        with _locked(server):
            _stop(server)
        archives.improve(maven.jars(server))
    try:
        return status(name)
    except ShufflelabError:  # a mistaken setting must not keep the next engine from being stopped
        return _own(server)


def logs(name: str, lines: int = 40) -> str:
    """The end of the log of each of an engine's processes."""
    parts = []
    for path in sorted((_folder(describe(name)) / "logs").glob("*.log")):
        with path.open(encoding="utf-8", errors="replace") as log:
            end = "".join(collections.deque(log, lines))
        parts.append(f"==> {path} <==\n{without_notices(end)}")
    return "\n".join(parts) or f"{name} has no logs: it has not been started.\n"


def commands(name: str) -> Path | None:
    """A folder for PATH, with the engine's client commands if it has any."""
    server = describe(name)
    folder = _folder(server) / "bin"
    with _locked(server):
        for command, args in server.commands.items():
            line = shlex.join([sys.executable, "-P", *args])
            replace_file(folder / command, f'#!/bin/sh\nexec {line} "$@"\n'.encode(), 0o700)
    return folder if server.commands else None


def _folder(server: Server) -> Path:
    return places.home() / server.name


@contextlib.contextmanager
def _locked(server: Server) -> Iterator[None]:
    with _file_errors(server.name):
        _folder(server).mkdir(mode=0o700, parents=True, exist_ok=True)
        _folder(server).chmod(0o700)
        with FileLock(_folder(server) / "lock"):
            yield


@contextlib.contextmanager
def _file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EnvironmentProblem(
            f"{name}: {error}. {places.CACHE_SETTING} and {places.HOME_SETTING} choose the "
            "folders for jars and for data."
        ) from error


def _existing(server: Server) -> Status | None:
    address = os.environ.get(server.setting, "").strip()
    if not address:
        return server.existing() if server.existing else None
    if not (parts := host_and_port(address)):
        raise InputError(f"{server.setting} must be HOST:PORT, with no scheme, user or path.")
    running = accepts(parts[1], parts[0])
    note = f"an existing cluster, named by {server.setting}"
    return Status(server.name, running, address, maven.installed(server), server.setting, note=note)


def _own(server: Server) -> Status:
    record = _Record.of(server)
    living = record.living()
    installed = bool(living) or maven.installed(server)  # which looks at hundreds of files
    if living and not record.private:
        note = "an earlier release's copy is open to other users: `up` replaces it, `down` ends it"
        return Status(server.name, False, installed=installed, pids=living, note=note)
    if record.ready and living and server.sizes:
        return _of_nodes(server, record, living, installed)
    if record.ready and living == record.pids:
        address = f"{HOST}:{record.ports[server.ports[0]]}"
        return Status(server.name, True, address, installed, ports=record.ports, pids=living)
    note = ""
    if record.ready:
        note = f"{' and '.join(n for n in record.pids if n not in living)} ended without `down`"
    elif living:
        note = "starting, or its start was cut short"
    return Status(server.name, False, installed=installed, pids=living, note=note)


def _of_nodes(server: Server, record: _Record, living: dict[str, int], installed: bool) -> Status:
    size = record.options["nodes"]
    note = f"{size} nodes" if size > 1 else ""
    if stopped := [name for n in range(1, size + 1) if (name := f"node-{n}") not in living]:
        note += f"; {' and '.join(stopped)} stopped"
    if 2 * len(stopped) >= size:
        return Status(server.name, False, installed=installed, pids=living, note=note)
    address = f"{HOST}:{record.ports[min(living)]}"
    return Status(server.name, True, address, installed, None, record.ports, living, note)


def _end_node(server: Server, node: str) -> None:
    if not server.sizes:
        raise InputError(f"{server.name} has no nodes to stop singly.")
    if existing := _existing(server):
        raise InputError(f"{existing.external} names an existing cluster, which is left alone.")
    with _locked(server):
        record = _Record.of(server)
        if node not in record.pids:
            known = ", ".join(record.living()) or "none"
            raise InputError(f"{server.name} has no {node}. Its running nodes: {known}.")
        processes.stop(record.pids[node], record.token, grace=0)


def _regroup(server: Server, options: dict[str, int], report: Report) -> bool:
    """Have nodes join or leave those that are running. False if all must start afresh."""
    record = _Record.of(server)
    before = record.living()
    if not (record.ready and record.private and before):
        return False
    if options == record.options and len(before) == options["nodes"]:
        return True
    report(f"Changing the nodes of {server.title} from {len(before)} to {options['nodes']}")
    record.pids = dict(before)
    try:
        _launch(server, record, options)
    except BaseException as error:
        for name in record.pids.keys() - before.keys():
            processes.stop(record.pids[name], record.token, grace=2)
        if isinstance(error, _Collision):
            return False
        raise
    return True


def _choose(server: Server, preferred: Mapping[str, int]) -> dict[str, int]:
    ports = {}
    with contextlib.ExitStack() as held:
        for name in server.ports:
            probe = held.enter_context(socket.socket())
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, preferred.get(name, 0)))
            except OSError:
                probe.bind((HOST, 0))
            probe.listen()
            ports[name] = probe.getsockname()[1]
    return ports


def _start(server: Server, ports: dict[str, int], options: dict[str, int]) -> None:
    record = _Record(secrets.token_hex(16), ports, options, private=True)
    record.save(server)
    copy = Instance(_folder(server), maven.jars(server), ports, options)
    shutil.rmtree(copy.tmp, ignore_errors=True)
    for folder in (copy.conf, copy.data, copy.tmp, copy.folder / "logs"):
        folder.mkdir(exist_ok=True)
    _launch(server, record, options)


def _launch(server: Server, record: _Record, options: dict[str, int]) -> None:
    ports, agent = record.ports, owner_only.agent(server.name)
    copy = Instance(_folder(server), maven.jars(server), ports, options, list(record.pids), agent)
    for process in server.processes(copy):
        if isinstance(process, Retire):
            processes.stop(record.pids.pop(process.name), record.token, grace=30)
        else:
            _run(server, process, copy, record)
    listening = set().union(*map(processes.listeners, record.pids.values()))
    if exposed := sorted(f"{h}:{p}" for h, p in listening if not is_loopback(h)):
        raise EnvironmentProblem(
            f"{server.name} was stopped, because it listened beyond loopback: {', '.join(exposed)}."
        )
    if ports[server.ports[0]] not in {port for _, port in listening}:
        raise _PortTaken(f"{server.name} started, but it does not hold its port.")
    record.ready, record.options = True, options
    record.save(server)


def _run(server: Server, process: Process, copy: Instance, record: _Record) -> None:
    """Start one process, and wait until it is ready or, if it is a step, until it is over."""
    child = processes.spawn(process, copy, record.token)
    record.pids[process.name] = child.pid
    record.save(server)
    deadline = time.monotonic() + START_SECONDS
    with Probe(process.ready) as probe:
        while child.returncode is None:
            if probe.answered.wait(0.1):
                return
            for name, pid in record.pids.items():
                if name != process.name and not processes.alive(pid, record.token):
                    raise _failure(server, name, copy, "ended")
            if time.monotonic() > deadline:
                late = f"did not answer in {START_SECONDS} s{probe.last_error}"
                raise _failure(server, process.name, copy, late)
    if process.ready or child.returncode:
        raise _failure(server, process.name, copy, f"ended with status {child.returncode}")
    del record.pids[process.name]


def _failure(server: Server, process: str, copy: Instance, what: str) -> EnvironmentProblem:
    log = copy.log(process)
    kinds = (kind for sign, kind in _COLLISIONS.items() if copy.logged(process, sign))
    return next(kinds, EnvironmentProblem)(
        f"{server.name} did not start: its {process} {what}.\n"
        f"  {processes.telling_line(log)}\nThe whole log: {log}"
    )


def _stop(server: Server, grace: float = 30) -> None:
    record = _Record.of(server)
    copy = instance(server.name)
    for name, pid in reversed(record.pids.items()):
        saved = partial(server.saved.get(name, lambda _: False), copy)
        processes.stop(pid, record.token, grace, saved)
    if record.token:
        processes.sweep(record.token)
    _Record(ports=record.ports, options=record.options if server.sizes else {}).save(server)
