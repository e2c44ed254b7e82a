"""Fetch an engine's jars through Maven, so that the user's mirror and proxy settings apply."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from shufflelab.engines.java import java_environment, java_home, without_notices
from shufflelab.engines.servers import places
from shufflelab.engines.servers.model import Server
from shufflelab.errors import EnvironmentProblem
from shufflelab.system.locks import in_turn
from shufflelab.system.progress import Progress, Report
from shufflelab.system.receipts import all_there, write_receipt

HOW_TO_GET_MAVEN = (
    "Install it with `conda install -c conda-forge maven`, `sudo apt install maven` or "
    "`brew install maven`. With no root and no conda, unpack the binary archive from "
    "https://maven.apache.org/download.cgi and put its bin folder on PATH."
)
_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy-dependencies"
# conda's JDK has a trust store of its own, which lacks the certificate of a campus's proxy.
_SYSTEM_TRUST = (Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts"))
_MANIFEST = "installed.json"


def program() -> Path | None:
    """The Maven beside our own Python, or else PATH's."""
    folders = [f"{sys.prefix}/bin", f"{sys.base_prefix}/bin", os.environ.get("PATH", "")]
    found = shutil.which("mvn", path=os.pathsep.join(folders))
    return Path(found) if found else None


def jars(server: Server) -> Path:
    files = (server.pom, *server.companions.values())
    recipe = b"".join(path.read_bytes() for path in files)
    return places.cache() / f"{server.name}-{hashlib.sha256(recipe).hexdigest()[:10]}"


def installed(server: Server) -> bool:
    """Whether an installation was finished, and still has all its files at their sizes."""
    return all_there(jars(server) / _MANIFEST)


def install(server: Server, report: Report) -> Path:
    folder = jars(server)
    if installed(server):
        return folder
    # One lock for all the engines, since they share Maven's local repository.
    lock = folder.parent / "install.lock"
    with in_turn(lock, lambda: report("Waiting for another installation to finish")):
        if not installed(server):
            report(f"Installing {server.title}: about {server.megabytes} MB, once")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            _fetch(server, folder, report)
            for name, pom in server.companions.items():
                (folder / name).mkdir()
                _fetch(replace(server, pom=pom), folder / name, report)
            if server.prepare:
                server.prepare(folder)
            write_receipt(folder / _MANIFEST, filter(Path.is_file, folder.rglob("*")))
            report(f"Installed {server.name} in {folder}")
    return folder


def _fetch(server: Server, folder: Path, report: Report) -> None:
    maven = program()
    if not maven:
        raise EnvironmentProblem(
            f"Maven fetches the jars of {server.name}, and it was not found. {HOW_TO_GET_MAVEN}"
        )
    env = _environment()
    pom = shutil.copyfile(server.pom, folder / "pom.xml")
    # -U forgets earlier failures, and -C refuses a download whose checksum is wrong.
    command = [str(maven), "-B", "-U", "-C", "-f", str(pom), _GOAL, "-DincludeScope=runtime"]
    command.append(f"-DoutputDirectory={folder}")
    usage = subprocess.run([maven, "--help"], env=env, capture_output=True, text=True).stdout
    if "-itr" in usage:  # Maven 3.9.7 on: do not ask the other repositories that old poms name
        command.append("-itr")
    log = places.cache() / f"{server.name}.log"
    with log.open("wb") as sink, Progress(report) as progress:
        progress.now(lambda: f"{log.read_bytes().count(b'Downloaded from')} files fetched")
        done = subprocess.run(
            command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        )
    if done.returncode:
        cause = _cause(without_notices(log.read_text(encoding="utf-8", errors="replace")))
        raise EnvironmentProblem(f"Maven could not fetch {server.name}: {cause}\nIts log: {log}")


def _environment() -> dict[str, str]:
    env = java_environment()
    options = env.get("MAVEN_OPTS", "")
    theirs = options + env.get("JAVA_TOOL_OPTIONS", "") + env.get("JDK_JAVA_OPTIONS", "")
    store = next((path for path in _SYSTEM_TRUST if path.is_file()), None)
    if store and "javax.net.ssl.trustStore" not in theirs:
        options += f" -Djavax.net.ssl.trustStore={store}"
    options = f"-XX:TieredStopAtLevel=1 {options}"
    return {**env, "JAVA_HOME": str(java_home()), "MAVEN_OPTS": options}


def _cause(log: str) -> str:
    errors = re.findall(r"^\[ERROR\]\s(.*)", log.partition("-> [Help")[0], re.MULTILINE)
    cause = "\n".join(errors[:4]).strip() or log.strip().rpartition("\n")[2]
    if "PKIX" in log:
        return (
            f"{cause}\nJava does not trust the server's certificate. Behind a proxy with its own, "
            "name a trust store that holds it: MAVEN_OPTS=-Djavax.net.ssl.trustStore=FILE."
        )
    return f"{cause}\nCheck the network, and any mirror or proxy in ~/.m2/settings.xml."
