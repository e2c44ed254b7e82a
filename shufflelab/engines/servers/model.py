"""What an engine's description is made of, and what the manager hands to it."""

import ipaddress
import os
import re
import secrets
import socket
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

from shufflelab.engines import archives, owner_only
from shufflelab.engines.compiled import jar_of
from shufflelab.engines.java import java_command
from shufflelab.engines.servers import places
from shufflelab.errors import EnvironmentProblem
from shufflelab.system.atomic import replace_file

HOST = "127.0.0.1"
# The jars are pinned releases with checked sums. Verifying their classes would slow each start.
UNVERIFIED = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")


def host_and_port(address: str) -> tuple[str, int] | None:
    """The two parts of `HOST:PORT`, or None if it is anything else."""
    found = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", address)
    return (found[1].strip("[]"), int(found[2])) if found and 0 < int(found[2]) < 65536 else None


def jars_in(folder: Path, first: Sequence[str] = ()) -> list[Path]:
    """Each jar once, in the same order on every machine, beginning with those patterns."""
    return list(
        dict.fromkeys(jar for each in (*first, "*.jar") for jar in sorted(folder.glob(each)))
    )


def is_loopback(host: str) -> bool:
    """Whether a name or an IP address means this machine."""
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def accepts(port: int, host: str = HOST) -> bool:
    """Whether something takes connections there."""
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class Process:
    """One program of an engine. It runs in the engine's folder, and writes to `log(name)`."""

    name: str
    command: Sequence[str]
    # Polled until true; an exception means "not yet". None: a step that has to exit with 0.
    ready: Callable[[], object] | None = None
    # None removes a variable.
    env: Mapping[str, str | None] = field(default_factory=dict)
    # A few thousand bytes at most, for its standard input, which then stays open.
    input: bytes = b""


@dataclass(frozen=True)
class Retire:
    """Asks for a node to be ended, once the cluster no longer needs it."""

    name: str


@dataclass(frozen=True)
class Instance:
    """One user's copy of an engine."""

    folder: Path
    jars: Path
    ports: Mapping[str, int]
    options: Mapping[str, int] = field(default_factory=dict)
    # The nodes that are running already, when others are to join or leave them.
    running: Collection[str] = ()
    # The Java agent that keeps other users out, while the engine is being started.
    agent: Path | None = None

    @property
    def conf(self) -> Path:
        """Generated settings. It is on the class path, after the jars."""
        return self.folder / "conf"

    @property
    def data(self) -> Path:
        """What survives `down` and `up`."""
        return self.folder / "data"

    @property
    def tmp(self) -> Path:
        """Emptied before each start."""
        return self.folder / "tmp"

    def log(self, process: str) -> Path:
        return self.folder / "logs" / f"{process}.log"

    def logged(self, process: str, text: str) -> bool:
        """Whether a process has written `text` since it was last started."""
        log = self.log(process)
        return log.exists() and text.encode() in log.read_bytes()

    def refuse_in_path(self, characters: str) -> None:
        """Fail if the folder's path matches this pattern, for what the engine would misread."""
        if awkward := re.search(characters, str(self.folder)):
            raise EnvironmentProblem(
                f"{self.folder.name} cannot work in {self.folder}, because of the {awkward[0]!r} "
                f"in that path. Set {places.HOME_SETTING} to a folder with a plainer one."
            )

    def secret(self, name: str = "password") -> str:
        """A random value that is made once, and that only the owner can read."""
        path = self.folder / name
        if not path.exists():
            replace_file(path, secrets.token_hex(16).encode())
        return path.read_text(encoding="utf-8").strip()

    def configure(self, template: Path, **values: object) -> Path:
        """Copy a file to `conf`, filling in each `${kit.NAME}`.

        The names are `values`, the ports, and folder, conf, data, tmp and jars.
        """
        folders = {name: getattr(self, name) for name in ("folder", "conf", "data", "tmp", "jars")}
        known = {**folders, **self.ports, **values}
        quote = escape if template.suffix == ".xml" else str
        text = template.read_text(encoding="utf-8")
        filled = re.sub(r"\$\{kit\.([\w-]+)\}", lambda name: quote(str(known[name[1]])), text)
        replace_file(path := self.conf / template.name, filled.encode())
        return path

    def java(
        self,
        main: str,
        *args: object,
        heap: str = "512m",
        options: Sequence[str] = (),
        first: Sequence[str] = (),
        sources: Sequence[Path] = (),
    ) -> list[str]:
        """The command that runs a class of the engine's jars, or of Java files that use them.

        `first` has patterns of the names of jars that must come before the others.
        """
        jars = jars_in(self.jars, first)
        class_path = ["-cp", os.pathsep.join(map(str, jars))]
        compiled = [jar_of(source.name, [source], class_path) for source in sources]
        return java_command(
            *owner_only.options_for(self.agent),
            *(f"-Xmx{heap}", f"-Djava.io.tmpdir={self.tmp}", *UNVERIFIED, *options),
            *archives.running(main, self.jars, jars, [self.conf, *compiled]),
            *args,
        )


@dataclass(frozen=True)
class Server:
    """The description of an engine."""

    name: str
    title: str
    # Its runtime dependencies are the engine's jars. A change to it makes a new installation.
    pom: Path
    megabytes: int
    # The ports to choose. The first is the engine's address.
    ports: Sequence[str]
    # A generator: it is resumed when the process that it yielded is ready. `down` goes backwards.
    processes: Callable[[Instance], Iterable[Process | Retire]]
    # Finishes an installation, in the folder of jars: unpacks, adds or removes something.
    prepare: Callable[[Path], None] | None = None
    # Poms of jars for a client, which stay off the engine's class path, by their subfolder's name.
    companions: Mapping[str, Path] = field(default_factory=dict)
    # What `up` accepts, with the defaults: a number of nodes, say.
    options: Mapping[str, int] = field(default_factory=dict)
    # What the option `nodes` may be, if the processes are equals named `node-N`, as their ports
    # are. Such an engine runs while most of them do, and keeps its size from start to start.
    sizes: Sequence[int] = ()
    # The status of an existing cluster that is named in some way of the engine's own.
    existing: Callable[[], "Status | None"] | None = None
    # For a process that lingers after a request to end: whether it has saved everything by now.
    saved: Mapping[str, Callable[[Instance], bool]] = field(default_factory=dict)
    # Client commands that a notebook can type after `up`: each one's arguments to our Python.
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def setting(self) -> str:
        """The environment variable that names an existing cluster, as `host:port`."""
        return f"SHUFFLELAB_{self.name.upper()}_ADDRESS"


@dataclass(frozen=True)
class Status:
    name: str
    running: bool
    address: str | None = None
    installed: bool = False
    # The setting that points at an existing cluster, which the kit neither starts nor stops.
    external: str | None = None
    ports: Mapping[str, int] = field(default_factory=dict)
    pids: Mapping[str, int] = field(default_factory=dict)
    note: str = ""

    @property
    def host(self) -> str:
        return (self.address or "").rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int((self.address or "").rpartition(":")[2])

    def require(self, title: str) -> str:
        """The address for a client, or else an error that calls the engine `title`."""
        if self.external and not self.running:
            raise EnvironmentProblem(
                f"Nothing answers at {self.address}, which {self.external} names."
            )
        if not (self.running and self.address):
            raise EnvironmentProblem(
                f"{title} is not running. Start it with `shufflelab engines up {self.name}` or, "
                f'in a notebook, `engines.up("{self.name}")`.'
            )
        return self.address

    def __repr__(self) -> str:
        state = "running" if self.running else "not running"
        state += f" at {self.address}" if self.address else ""
        return f"{self.name} is {state}" + (f" ({self.note})" if self.note else "")
