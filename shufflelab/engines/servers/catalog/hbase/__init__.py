"""Standalone HBase, with its ZooKeeper in the same JVM, and a Thrift gateway in another."""

from collections.abc import Iterator
from pathlib import Path

from shufflelab.engines.servers.catalog import hadoop
from shufflelab.engines.servers.model import HOST, Instance, Process, Server, accepts

HERE = Path(__file__).parent
OPTIONS = ["--add-opens=java.base/java.nio=ALL-UNNAMED"]


def _processes(hbase: Instance) -> Iterator[Process]:
    hbase.configure(hadoop.HERE / "log4j.properties")
    hbase.configure(HERE / "hbase-site.xml")
    master = hbase.java("org.apache.hadoop.hbase.master.HMaster", "start", options=OPTIONS)
    yield Process("master", master, ready=lambda: accepts(hbase.ports["zookeeper"]))
    gateway = hbase.java(
        "org.apache.hadoop.hbase.thrift.ThriftServer",
        *("-p", hbase.ports["thrift"], "start"),
        heap="384m",
        options=OPTIONS,
    )
    yield Process("thrift", gateway, ready=lambda: _answers(hbase))


def _answers(hbase: Instance) -> bool:
    from shufflelab.engines.hbase.gateway import connected

    if not hbase.logged("master", "Master has completed initialization"):
        return False
    with connected(f"{HOST}:{hbase.ports['thrift']}", seconds=20) as connection:
        connection.tables()
    return True


def _has_saved(hbase: Instance) -> bool:
    """The region server closes its port last. Then it waits for a ZooKeeper that has ended."""
    closed = (f"Stopping server on /{HOST}:{hbase.ports[port]}" for port in ("master", "regions"))
    return all(hbase.logged("master", line) for line in closed)


SERVER = Server(
    name="hbase",
    title="HBase 2.6.1 (standalone, with a Thrift gateway)",
    pom=HERE / "pom.xml",
    megabytes=113,
    ports=("thrift", "zookeeper", "master", "regions"),
    processes=_processes,
    saved={"master": _has_saved},
)
