"""The archive of the classes that Spark loads.

It lies beside Spark's jars, so all users of an installation share it, and so does the sandbox.
"""

import os
import subprocess
import sys
from pathlib import Path

from shufflelab.engines import archives
from shufflelab.engines.java import spark_home
from shufflelab.errors import EnvironmentProblem
from shufflelab.system.atomic import drafted

_OPTIONAL = "Spark works all the same, but takes longer to start."


def class_path() -> str:
    """What the class path must start with. Spark's own has a jar twice, so no archive fits it."""
    return str(spark_home() / "jars" / "*")


def path() -> Path:
    """Where the archive belongs. Its name changes with Java and with the jars."""
    return archives.place(spark_home(), spark_home().glob("jars/*.jar"))


def java_options() -> list[str]:
    """What has a JVM use the archive, if there is one."""
    return archives.java_options(path())


def install() -> Path:
    """Make the archive, unless it is there. It appears whole or not at all."""
    if (archive := path()).exists():
        return archive
    try:
        with drafted(archive) as draft:
            _rehearse(draft)
            archives.remove_others(archive)
    except OSError as error:
        raise EnvironmentProblem(
            f"Cannot write to {archive.parent}: {error.strerror}. Run this as the user who "
            f"installed the kit. {_OPTIONAL}"
        ) from error
    return archive


def install_in_background() -> "subprocess.Popen[bytes] | None":
    """Start to make a missing archive, if this user may. Ctrl-C in the terminal stops that too."""
    if path().exists() or not os.access(path().parent, os.W_OK):
        return None
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "shufflelab", "engines", "install", "spark"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.nice(10),
    )


def _rehearse(draft: Path) -> None:
    rehearsal = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.rehearsal"],
        cwd=draft.parent,
        env=os.environ | {"SPARK_SUBMIT_OPTS": f"-XX:ArchiveClassesAtExit={draft.name}"},
        capture_output=True,
    )
    if rehearsal.returncode or not draft.exists():
        said = rehearsal.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EnvironmentProblem(f"Java did not archive Spark's classes. {said} {_OPTIONAL}")
