"""Compile the kit's own small Java programs, once, into the user's cache."""

import hashlib
import io
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from shufflelab.engines.java import HOW_TO_GET_JAVA, java_command, java_home, run_java
from shufflelab.errors import EnvironmentProblem
from shufflelab.system.atomic import replace_file


def jar_of(title: str, sources: Sequence[Path], options: Sequence[str], manifest: str = "") -> Path:
    """A jar of these files of one folder, where the compiler runs. An error calls it `title`."""
    recipe = b"".join(path.read_bytes() for path in [java_home() / "release", *sources])
    digest = hashlib.sha256(recipe + repr(options).encode()).hexdigest()
    jar = platformdirs.user_cache_path("shufflelab") / f"{sources[0].stem}-{digest[:10]}.jar"
    try:
        if not zipfile.is_zipfile(jar):
            replace_file(jar, _build(title, sources, options, manifest))
    except OSError as error:
        raise EnvironmentProblem(
            f"{title} could not be saved: {error}. "
            "Set XDG_CACHE_HOME to a folder that you can write."
        ) from error
    return jar


def _build(title: str, sources: Sequence[Path], options: Sequence[str], manifest: str) -> bytes:
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as classes, zipfile.ZipFile(packed, "w") as jar:
        # Debian's JRE has the compiler's module, but no javac.
        javac = java_command("-XX:-UsePerfData", "-m", "jdk.compiler/com.sun.tools.javac.Main")
        javac += [*options, "-proc:none", "-nowarn", "-d", classes, *(s.name for s in sources)]
        done = run_java(javac, cwd=sources[0].parent, timeout=300)
        if done.returncode:
            raise EnvironmentProblem(
                f"{title} could not be compiled, which takes a whole JDK. "
                f"{HOW_TO_GET_JAVA}\n{done.stdout}{done.stderr}"
            )
        jar.writestr("META-INF/MANIFEST.MF", manifest)
        for file in sorted(Path(classes).rglob("*.class")):
            jar.writestr(file.relative_to(classes).as_posix(), file.read_bytes())
    return packed.getvalue()
