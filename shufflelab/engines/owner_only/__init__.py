"""A Java agent that makes every port of a JVM serve only the JVM's own user, and root.

The check is made inside Java's own `accept`, so a server needs no setting for it, and neither do
its clients. Netty's native transports do not call that `accept`, and must be turned off.
"""

from pathlib import Path

from shufflelab.engines.compiled import jar_of
from shufflelab.system import peers

HERE = Path(__file__).parent
_SOURCES = ("Agent.java", "OwnerOnly.java")
_MANIFEST = "Premain-Class: shufflelab.Agent\nCan-Redefine-Classes: true\n"
_AS_PART_OF_JAVA = (
    "--patch-module=java.base=.",
    "--add-modules=java.instrument",
    "--add-reads=java.base=java.instrument",
    "-XDstringConcat=inline",
)


def java_options(title: str) -> list[str]:
    """What keeps other users out of a JVM, which an error calls `title`."""
    return options_for(agent(title))


def options_for(jar: Path | None) -> list[str]:
    return [f"-javaagent:{jar}"] if jar else []


def agent(title: str) -> Path | None:
    """The agent's jar. None where it cannot work, and there is nobody to keep out."""
    peers.require_privacy(title)
    if not peers.can_tell():
        return None
    sources = [HERE / name for name in _SOURCES]
    return jar_of("The check that keeps other users out", sources, _AS_PART_OF_JAVA, _MANIFEST)
