"""Java's archives of classes, which are parsed and verified once for every later start.

An engine's archive is made from use. Each JVM notes the classes that it loads, and `improve`
archives them in the background, by running this module.
"""

import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from shufflelab.engines.java import java_home, run_java
from shufflelab.system.atomic import drafted, replace_file
from shufflelab.system.processes import reap_when_ended

_NOTES = "loaded"
_WORTH_ARCHIVING = 200
"""How many new classes make up for the seconds that it takes."""
# A whole line about a class of the class path. Its id differs from one JVM to the next.
_NOTED = re.compile(r"^(?:([\w/$]+)(?: id: \d+)?|(@lambda-[ -~]+))\n", re.MULTILINE)


def place(folder: Path, files: Iterable[Path]) -> Path:
    """Where an archive belongs. Its name changes with Java and with these files."""
    stats = {str(file): file.stat() for file in [java_home() / "release", *sorted(files)]}
    states = [(name, stat.st_size, int(stat.st_mtime)) for name, stat in stats.items()]
    return folder / f"shufflelab-{hashlib.sha256(repr(states).encode()).hexdigest()[:16]}.jsa"


def java_options(archive: Path) -> list[str]:
    """What has a JVM use the archive, if there is one. Java passes over one that does not fit."""
    if not archive.exists():
        return []
    # Moving it to a random address would write to every page, in each JVM's own copy.
    in_place = ["-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"]
    return [f"-XX:SharedArchiveFile={archive}", *in_place, "-Xlog:cds*=off"]


def remove_others(archive: Path) -> None:
    """Delete what was made beside it for another Java, or for other jars."""
    for other in archive.parent.glob("shufflelab-*.*"):
        if other.stem != archive.stem:
            other.unlink(missing_ok=True)


def running(main: str, folder: Path, jars: Sequence[Path], rest: Sequence[Path] = ()) -> list[str]:
    """A JVM's last options, and `main`. It uses `folder`'s archive, and notes classes for the next.

    The class path is `jars`, which are archived, and then `rest`, which may have folders: Java
    archives nothing that follows one. Where `folder` is read-only, nothing is noted.
    """
    options = java_options(place(folder, jars))
    with suppress(OSError):
        replace_file(folder / _NOTES / "jars", os.fsencode(os.pathsep.join(map(str, jars))))
        options.append(f"-XX:DumpLoadedClassList={folder / _NOTES / main}.list")
    return [*options, "-cp", os.pathsep.join(map(str, [*jars, *rest])), main]


def improve(folder: Path) -> None:
    """Start to `make` an engine's archive, if its JVMs have loaded enough classes that it lacks."""
    with suppress(OSError):
        if os.access(folder, os.W_OK) and _wanted(folder):
            maker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            reap_when_ended(maker)


def make(folder: Path) -> None:
    """Return when the archive has the classes that were noted, or Java has refused them."""
    with suppress(OSError, subprocess.CalledProcessError), FileLock(folder / "archive.lock"):
        if wanted := _wanted(folder):
            for file in (folder / _NOTES).glob("*.list"):
                file.unlink()  # so that one which Java refuses is not tried again
            _dump(*wanted)


def _wanted(folder: Path) -> tuple[Path, str, list[str]] | None:
    """The archive, its class path, and all that it should hold. None if it is good enough."""
    class_path = os.fsdecode((folder / _NOTES / "jars").read_bytes())
    archive = place(folder, map(Path, class_path.split(os.pathsep)))
    held = _classes(archive.with_suffix(".list")) if archive.exists() else []
    noted = (name for file in sorted((folder / _NOTES).glob("*.list")) for name in _classes(file))
    wanted = list(dict.fromkeys([*held, *noted]))
    return (archive, class_path, wanted) if len(wanted) - len(held) >= _WORTH_ARCHIVING else None


def _classes(file: Path) -> list[str]:
    text = file.read_text(encoding="latin-1") if file.exists() else ""
    return [name or function for name, function in _NOTED.findall(text)]


def _dump(archive: Path, class_path: str, classes: list[str]) -> None:
    with drafted(archive, locked=True) as draft:
        (listed := draft.with_suffix(".list")).write_text("".join(f"{c}\n" for c in classes))
        command = [str(java_home() / "bin" / "java"), "-Xshare:dump", "-cp", class_path]
        command += [f"-XX:SharedClassListFile={listed}", f"-XX:SharedArchiveFile={draft}"]
        command += ["-XX:+UseG1GC", "-Xmx256m"]  # no other collector archives Java's own objects
        run_java(command, cwd=draft.parent).check_returncode()
        listed.replace(archive.with_suffix(".list"))
    remove_others(archive)


if __name__ == "__main__":
    os.nice(19)
    make(Path(sys.argv[1]))
