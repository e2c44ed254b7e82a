"""HDFS: one NameNode and one DataNode, in one JVM. The same jars run Hadoop Streaming."""

import http.client
import json
import os
import pwd
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

from shufflelab.engines.servers.model import HOST, Instance, Process, Server, Status, accepts
from shufflelab.errors import EnvironmentProblem

HERE = Path(__file__).parent
_OPTIONS = ["--add-opens=java.base/java.lang=ALL-UNNAMED"]


def _processes(hdfs: Instance) -> Iterator[Process]:
    hdfs.refuse_in_path("[',%]")  # Hadoop puts it in shell commands, lists and format strings
    names = hdfs.data / "names"
    hdfs.configure(HERE / "log4j.properties")
    hdfs.configure(HERE / "core-site.xml", address=f"{HOST}:{hdfs.ports['namenode']}")
    # The NameNode wants an address. The DataNode would take one's %20 literally.
    hdfs.configure(HERE / "hdfs-site.xml", names=names.as_uri(), blocks=hdfs.data / "blocks")
    for pages in ("hdfs", "datanode", "static"):  # the servers refuse to start without them
        (hdfs.conf / "webapps" / pages).mkdir(parents=True, exist_ok=True)
    formatting = [] if any(names.glob("current/fsimage_*.md5")) else ["format"]
    command = hdfs.java(
        "Hdfs", *formatting, heap="384m", options=_OPTIONS, sources=[HERE / "Hdfs.java"]
    )
    yield Process(
        "hdfs",
        command,
        ready=lambda: hdfs.logged("hdfs", "RPC up at") and _writable(hdfs.ports["web"]),
    )


def _writable(port: int) -> bool:
    """Whether the NameNode has heard from the DataNode, and has made the user's home folder."""
    state = _ask(port, "GET", "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")
    if not state["beans"][0]["CapacityTotal"]:
        return False
    user = quote(pwd.getpwuid(os.getuid()).pw_name)
    # It refuses while it is in safe mode.
    return "boolean" in _ask(port, "PUT", f"/webhdfs/v1/user/{user}?op=MKDIRS&user.name={user}")


def _ask(port: int, method: str, path: str) -> Any:
    with closing(http.client.HTTPConnection(HOST, port, timeout=10)) as connection:
        connection.request(method, path)
        return json.load(connection.getresponse())


def _under_hadoop_home() -> Status | None:
    home = os.environ.get("HADOOP_HOME")
    if not home:
        return None
    note = "an existing cluster, named by HADOOP_HOME"
    if not os.access(Path(home, "bin", "hadoop"), os.X_OK):
        raise EnvironmentProblem(
            f"HADOOP_HOME is {home}, which has no bin/hadoop. Correct it, or unset it to use the "
            "kit's own Hadoop."
        )
    site = Path(os.environ.get("HADOOP_CONF_DIR") or f"{home}/etc/hadoop", "core-site.xml")
    with suppress(OSError, ValueError, ElementTree.ParseError):
        value = ElementTree.parse(site).findtext("property[name='fs.defaultFS']/value", "")
        fs = urlsplit(value.strip())
        if fs.hostname and fs.port:
            running = accepts(fs.port, fs.hostname)
            return Status("hadoop", running, fs.netloc, external="HADOOP_HOME", note=note)
    # A name service, say, which only Hadoop's own client can resolve.
    return Status("hadoop", True, external="HADOOP_HOME", note=f"{note}; not checked")


SERVER = Server(
    name="hadoop",
    title="Hadoop 3.4.2 (HDFS and Hadoop Streaming)",
    pom=HERE / "pom.xml",
    megabytes=79,
    ports=("namenode", "web"),
    processes=_processes,
    # Each change is on disk before it is acknowledged.
    saved={"hdfs": lambda hdfs: hdfs.logged("hdfs", "SHUTDOWN_MSG")},
    existing=_under_hadoop_home,
    commands={name: ("-m", "shufflelab.engines.hadoop", name) for name in ("hdfs", "hadoop")},
)
