"""The kit's own Java in Spark's JVM, and the changes there that make small jobs quicker."""

from pathlib import Path
from typing import Any


def compiled(jvm: Any, name: str) -> Any:
    """The class in the Java file of this name."""
    return _compile(jvm, name).getClassLoader().loadClass(name)


def skip_closure_cleaning(jvm: Any) -> None:
    """Call this before the first RDD is made, which would load Spark's own class."""
    [code] = _compile(jvm, "ClosureCleaner").getBytecodes().values()
    handles = jvm.java.lang.invoke.MethodHandles
    neighbour = jvm.java.lang.Class.forName("org.apache.spark.util.Utils")
    handles.privateLookupIn(neighbour, handles.lookup()).defineClass(code)


def quicken_hadoop(jvm: Any, settings: Any) -> None:
    """Take out work that Hadoop's library repeats for each file, and for each query."""
    compiled(jvm, "LocalFiles").newInstance().install(settings)
    # Each query sends the thousand settings to its tasks, with a note of where each was set.
    # Hadoop compresses every note separately, and nothing reads them.
    jvm.org.apache.hadoop.mapred.JobConf(False)  # its first use reloads the settings
    settings.size()
    notes = settings.getClass().getDeclaredField("updatingResource")
    notes.setAccessible(True)
    notes.set(settings, None)


def _compile(jvm: Any, name: str) -> Any:
    """With Janino, which ships with Spark."""
    compiler = jvm.org.codehaus.janino.SimpleCompiler()
    compiler.cook(Path(__file__).with_name(f"{name}.java").read_text(encoding="utf-8"))
    return compiler
