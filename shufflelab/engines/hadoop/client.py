"""The command lines of Hadoop's clients: the user's under HADOOP_HOME, or else the kit's own."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from shufflelab.engines import archives, servers
from shufflelab.engines.java import java_command, java_environment
from shufflelab.engines.servers.model import jars_in
from shufflelab.errors import EnvironmentProblem, InputError
from shufflelab.system.progress import Report, to_stderr

PYTHON_SETTING = "SHUFFLELAB_HADOOP_PYTHON"
_SHELL = "org.apache.hadoop.fs.FsShell"
_STREAMING = "org.apache.hadoop.streaming.HadoopStreaming"
_VERSION = "org.apache.hadoop.util.VersionInfo"
_TOOLS = {
    "hadoop": {"fs": _SHELL, "version": _VERSION},
    "hdfs": {
        "dfs": _SHELL,
        "fsck": "org.apache.hadoop.hdfs.tools.DFSck",
        "dfsadmin": "org.apache.hadoop.hdfs.tools.DFSAdmin",
        "version": _VERSION,
    },
}
_MOST_TASKS = 4


def home() -> Path | None:
    """The user's own Hadoop, if that is the one to use."""
    if servers.status("hadoop").external != "HADOOP_HOME":
        return None
    return Path(os.environ["HADOOP_HOME"]).absolute()


def namenode() -> str:
    """The address of the HDFS that the kit's own client uses."""
    return servers.status("hadoop").require("HDFS")


def qualify(path: str) -> str:
    """Give `hdfs:///path` the NameNode's address, which only the user's Hadoop knows by itself."""
    if path.startswith("hdfs:///") and not home():
        return f"hdfs://{namenode()}{path.removeprefix('hdfs://')}"
    return path


def command(program: str, *args: str, default_fs: bool = True) -> list[str]:
    """What `hdfs ARGS` or `hadoop ARGS` stands for. Without `default_fs`, give whole addresses."""
    if theirs := home():
        return [str(theirs / "bin" / program), *args]
    tools = _TOOLS[program]
    if not args or args[0] not in tools:
        raise InputError(f"The kit's `{program}` has the commands {', '.join(tools)}.")
    fs = f"hdfs://{namenode()}" if default_fs and args[0] != "version" else "file:///"
    return _java(fs, Path(tempfile.gettempdir()), to_stderr, tools[args[0]], *args[1:])


def become(program: str, *args: str) -> NoReturn:
    """Replace this process with that command."""
    line = command(program, *args)
    os.execve(line[0], line, java_environment())


def streaming_command(args: Sequence[str], temporary: Path, report: Report) -> list[str]:
    """The command that runs Hadoop Streaming with these arguments."""
    theirs = home()
    if not theirs:
        return _java("file:///", temporary, report, _STREAMING, *args)
    folders = [theirs, *map(Path, filter(None, [os.environ.get("HADOOP_MAPRED_HOME")]))]
    for folder in folders:
        jars = (jar for jar in folder.rglob("hadoop-streaming*.jar") if "sources" not in jar.name)
        if jar := min(jars, default=None):
            return [str(theirs / "bin" / "hadoop"), "jar", str(jar), *args]
    raise EnvironmentProblem(
        f"There is no hadoop-streaming jar under HADOOP_HOME ({theirs}). Set HADOOP_MAPRED_HOME to "
        "the folder that holds it, or unset HADOOP_HOME to use the kit's Hadoop."
    )


def _java(fs: str, temporary: Path, report: Report, main: str, *args: str) -> list[str]:
    folder = servers.install("hadoop", report=report)
    web = servers.status("hadoop").ports.get("web")
    settings = {
        "kit.fs": fs,
        "kit.tasks": min(os.cpu_count() or 2, _MOST_TASKS),
        # Small blocks let a small file show how HDFS cuts it. Any other HDFS gets the usual ones.
        "kit.blocksize": "1m" if web else "128m",
        "kit.replication": 1 if web else 3,
        "kit.web": f"{servers.HOST}:{web}" if web else "0.0.0.0:9870",  # that is, the NameNode's
        "java.io.tmpdir": temporary,
        "file.encoding": "UTF-8",
    }
    defined = (f"-D{name}={value}" for name, value in settings.items())
    program = archives.running(main, folder, jars_in(folder), [Path(__file__).with_name("conf")])
    return java_command("-XX:-UsePerfData", "-Xmx768m", *defined, *program, *args)
