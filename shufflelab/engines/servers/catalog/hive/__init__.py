"""HiveServer2, with its metastore and Tez in the same process.

Whoever gets in can read the owner's files and run commands, so it takes a password.
"""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from shufflelab.engines.servers.model import HOST, Instance, Process, Server

HERE = Path(__file__).parent
_OPENED = "net lang nio io util util.concurrent util.concurrent.atomic util.regex"
# No jar has the metastore's DDL. Its tables are made on demand, but Hive's own SQL assumes these.
_TABLES = (
    "PartitionColumnStatistics TableColumnStatistics Constraint Function NotificationLog "
    "NotificationNextId TablePrivilege TableColumnPrivilege PartitionPrivilege "
    "PartitionColumnPrivilege"
)
_FOR_TEZ = "for-tez.jar"
# Another jar's manifest names the last three. Java's archive fits only if they come before it.
_FIRST = (_FOR_TEZ, "hive-exec-*", "log4j-1.2-api-*", "slf4j-api-*", "javassist-*", "javax.el-3*")
_OPTIONS = [
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in _OPENED.split()),
    "-Ddatanucleus.autoStartMechanism=Classes",
    "-Ddatanucleus.autoStartClassNames="
    + ",".join(f"org.apache.hadoop.hive.metastore.model.M{name}" for name in _TABLES.split()),
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    # The quick compiler alone gets a small code cache, which Hive would fill.
    "-XX:ReservedCodeCacheSize=192m",
    "-Xmn200m",  # room for a query's short-lived objects, so that it sets off few collections
]


def _make_jar_for_tez(jars: Path) -> None:
    """Each session hashes and copies the jar that `DagUtils` came from, for Tez's other machines.

    That is 83 MB, and there are none. So the class gets a small jar of its own.
    """
    name = "org/apache/hadoop/hive/ql/exec/tez/DagUtils.class"
    with ZipFile(next(jars.glob("hive-exec-*"))) as whole, ZipFile(jars / _FOR_TEZ, "w") as small:
        small.writestr(name, whole.read(name))


def _processes(hive: Instance) -> Iterator[Process]:
    # Hive turns paths into addresses, patterns and lists, and would write outside its folder.
    hive.refuse_in_path(r"[^\w/.@+~-]")
    password = hive.secret()
    hive.configure(HERE / "hive-site.xml")
    logging = hive.configure(HERE / "hive-log4j2.properties")
    command = hive.java(
        "org.apache.hive.service.server.HiveServer2",
        heap="1g",
        options=[
            *_OPTIONS,
            f"-Dhive.log4j.file={logging}",
            f"-Dlog4j2.configurationFile={logging}",
        ],
        first=_FIRST,
        sources=[HERE / "OwnersPassword.java"],  # Hive takes a password check only as a class
    )
    yield Process("hiveserver2", command, ready=lambda: _answers(hive, password))


def _answers(hive: Instance, password: str) -> bool:
    # The client imports the manager, which imports this.
    from shufflelab.engines.hive import Session, Target

    # Until the server says that it has the port, that could be somebody else's.
    if not hive.logged("hiveserver2", "Starting ThriftBinaryCLIService on port"):
        return False
    with Session(Target(HOST, hive.ports["thrift"], password=password)) as session:
        return ("default",) in session.run("SHOW DATABASES")


SERVER = Server(
    name="hive",
    title="Hive 4.0.1 (HiveServer2 on Tez)",
    pom=HERE / "pom.xml",
    megabytes=283,
    ports=("thrift",),
    processes=_processes,
    prepare=_make_jar_for_tez,
)
