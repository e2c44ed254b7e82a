"""Find and run the Java that Spark and the other engines use, and find Spark's own jars."""

import hashlib
import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import platformdirs

from shufflelab.errors import EnvironmentProblem
from shufflelab.system.atomic import replace_file

# Spark 4 needs 17. From 23 on, Subject.getSubject throws, and Spark's Hadoop client calls it.
SUPPORTED = range(17, 23)
HOW_TO_GET_JAVA = (
    "Install Java 21 and, if it is not on PATH, set JAVA_HOME to its folder: "
    "`conda install -c conda-forge openjdk=21`, `sudo apt install openjdk-21-jdk-headless` or "
    "`brew install --cask temurin@21`. In a checkout, `make lab` brings its own."
)
# A simple collector and little compiling suit a laptop.
QUICK_START = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:MetaspaceSize=256m",  # or loading classes would set off several full collections
    # Hadoop runs `chmod` or `readlink` for each file. This halves the cost. macOS refuses it.
    *["-Djdk.lang.Process.launchMechanism=VFORK"] * (sys.platform == "linux"),
)
JVM = (*QUICK_START, "-Djava.net.preferIPv4Stack=true")
NOTICE = r"(?:NOTE: )?Picked up \w*JAVA\w*_OPTIONS:"
"""How a JVM begins the line that repeats a user's options, which may hold a proxy's password."""

_OPTION = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")
# We choose each JVM's collector and memory, and Java refuses two choices that disagree. The
# collector's log would mix with a program's output, and a debugger's port is open to every user.
_OURS_TO_CHOOSE = re.compile(
    r"""["']?(-Xm[nsx]|-Xlog:?gc|-verbose:gc|-agentlib:jdwp|-Xrunjdwp|-Dcom\.sun\.management\.jmx"""
    r"|-XX:[+-]?(Z|\w*(GC|G1|CMS|Shenandoah|Heap|New|Survivor|RAM|Metaspace|PermSize)))"
)


def java_home() -> Path:
    """The first usable Java: the one beside our own Python, then JAVA_HOME's, then PATH's.

    Our own comes first because an environment that was not activated keeps the machine's JAVA_HOME.
    """
    refused = []
    for home in _candidates():
        version = java_version(home)
        if version in SUPPORTED:
            return home
        refused.append(f"{home} holds " + (f"Java {version}" if version else "no Java"))
    found = "; ".join(dict.fromkeys(refused)) or "none was found"
    raise EnvironmentProblem(f"Java 17 or 21 is needed, but {found}. {HOW_TO_GET_JAVA}")


def java_version(home: Path) -> int | None:
    """The major version of the Java installed in `home`, or None when there is none."""
    if not os.access(home / "bin" / "java", os.X_OK):
        return None
    try:
        release = (home / "release").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    # Java 8 and earlier call themselves 1.8.
    match = re.search(r'^JAVA_VERSION="(?:1\.)?(\d+)', release, re.MULTILINE)
    return int(match[1]) if match else None


def java_environment(variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """An environment, made fit for a JVM. The user's proxy and trust store still apply."""
    env = dict(variables)
    # _JAVA_OPTIONS would win over our command line, and JAVA_TOOL_OPTIONS does not.
    env["JAVA_TOOL_OPTIONS"] = f"{env.get('JAVA_TOOL_OPTIONS', '')} {env.pop('_JAVA_OPTIONS', '')}"
    for name in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"):
        options = _OPTION.findall(env.pop(name, ""))
        if kept := [option for option in options if not _OURS_TO_CHOOSE.match(option)]:
            env[name] = " ".join(kept)
    if sys.platform == "linux":
        # Java reads file names as ASCII if any part of the locale is not installed.
        env["LC_ALL"] = "C.UTF-8"
    return env


def java_command(*args: object) -> list[str]:
    """The command that starts a JVM with these arguments, after the kit's usual options.

    Where the machine's own name does not resolve, the JVM gets a file of names in place of DNS.
    It can then reach only the hosts that the arguments name, as in `hdfs://HOST/`.
    """
    words = list(map(str, args))
    hosts = []
    if not _address_of_own_name(socket.gethostname()):
        named = re.findall(r"://([\w.-]+)", " ".join(words))
        hosts = [hosts_option(platformdirs.user_cache_path("shufflelab") / "hosts", named)]
    return [str(java_home() / "bin" / "java"), *JVM, *hosts, *words]


def hosts_option(folder: Path, others: Iterable[str] = ()) -> str:
    """The option with which a JVM finds its own name on loopback, and no other host but `others`.

    Hadoop, Hive and Elasticsearch stop if they cannot look up the machine's name.
    """
    lines = [f"127.0.0.1 localhost {socket.gethostname()}\n"]
    lines += [f"{found} {name}\n" for name in sorted(set(others)) if (found := _address(name))]
    content = os.fsencode("".join(lines))
    file = folder / f"hosts-{hashlib.sha256(content).hexdigest()[:16]}"
    replace_file(file, content, mode=0o644)
    return f"-Djdk.net.hosts.file={file}"


def without_notices(said: str) -> str:
    """What a JVM printed, less the lines that repeat the user's options."""
    return re.sub(rf"(?m)^{NOTICE}.*\n?", "", said)


def run_java(
    command: Sequence[str], *, cwd: Path | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a command that starts a JVM, and keep what it prints."""
    done = subprocess.run(
        command,
        cwd=cwd,
        timeout=timeout,
        env=java_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    done.stderr = without_notices(done.stderr)
    return done


def spark_home() -> Path:
    """pyspark's folder, which has Spark's `bin` and `jars`. This does not import it."""
    pyspark = importlib.util.find_spec("pyspark")
    if not pyspark or not pyspark.origin:
        raise EnvironmentProblem("pyspark is not installed. Install the kit again.")
    return Path(pyspark.origin).parent


def _address(host: str) -> str | None:
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        return None


_address_of_own_name = cache(_address)  # on macOS, a failure takes five seconds


def _candidates() -> Iterator[Path]:
    # A venv made from a conda environment has that environment as its base.
    for prefix in dict.fromkeys((sys.prefix, sys.base_prefix)):
        if home := _home_of(Path(prefix, "lib", "jvm", "bin", "java")):
            yield home
    if setting := os.environ.get("JAVA_HOME"):
        yield _home_of(Path(setting, "bin", "java")) or Path(setting)
    if (program := shutil.which("java")) and (home := _home_of(Path(program)) or _ask(program)):
        yield home


def _home_of(program: Path) -> Path | None:
    """The installation that a `java` program belongs to, through any links."""
    home = program.resolve().parent.parent
    return home if (home / "release").is_file() else None


def _ask(program: str) -> Path | None:
    """macOS's /usr/bin/java and version managers' shims are not links: only running them tells."""
    try:
        reply = run_java([program, "-XshowSettings:properties", "-version"], timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(r"^\s*java\.home = (.+)$", reply.stderr, re.MULTILINE)
    return Path(match[1]) if match else None
