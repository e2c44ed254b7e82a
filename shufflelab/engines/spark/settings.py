"""How the session's JVM and its Spark are set up."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from shufflelab.engines.java import JVM, QUICK_START, java_home, spark_home
from shufflelab.engines.spark import archive

SMALL_PARTITIONS = 4
METASTORE = "metastore_db"
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
LOOPBACK_VARIABLES = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
DAEMON = {"spark.python.daemon.module": "shufflelab.engines.spark.daemon"}
OWNER_ONLY = {"spark.authenticate": "true"}
"""With no cluster, Spark makes up a secret for its ports. Python's ports always have their own."""
_LONGEST_SOCKET_FOLDER = 58  # a socket's path may have 103 bytes, and Spark's names take 43
_ON_THIS_MACHINE = re.compile(r"local(\[.*\])?|spark://(localhost|127(\.\d+){3}):\d+")
# What points an embedded Spark at some other installation or cluster.
_FOREIGN = (
    "SPARK_CONF_DIR",
    "SPARK_LOCAL_DIRS",
    "HADOOP_CONF_DIR",
    "YARN_CONF_DIR",
    "HIVE_CONF_DIR",
    "PYSPARK_SUBMIT_ARGS",
)
# At its usual thresholds, the optimising compiler spends a core on Spark's start-up and planner.
_HOT_LOOPS_ONLY = (
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=400000",
)
_LOG_SETTINGS = """\
rootLogger.level = off
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %p %c{1}: %m%n%ex{1}%n
logger.context.name = org.apache.spark.SparkContext
logger.context.level = error
logger.cluster.name = org.apache.spark.scheduler.cluster
logger.cluster.level = error
"""


@dataclass(frozen=True)
class Settings:
    """One session's choices. Everything that it writes goes under `folder`."""

    master: str
    large: bool
    folder: Path
    warehouse: Path | None = None
    """The one exception: a folder for tables, and their metastore, that outlive the session."""
    jars: tuple[Path, ...] = ()

    @property
    def embedded(self) -> bool:
        """Whether tasks run in the driver's JVM."""
        return self.master == "local" or self.master.startswith("local[")

    @property
    def on_this_machine(self) -> bool:
        """Whether executors can reach a driver on loopback, and share its Python."""
        return bool(_ON_THIS_MACHINE.fullmatch(self.master))

    @property
    def output(self) -> Path:
        """The file that takes what the JVM and its Python workers print."""
        return self.folder / "output.log"

    def write_files(self) -> None:
        """Write what `conf` refers to."""
        (self.folder / "log4j2.properties").write_text(_LOG_SETTINGS)

    def environment(self) -> dict[str, str | None]:
        """The variables to start the JVM with; None removes one."""
        variables: dict[str, str | None] = {
            **launcher_variables(),
            "PYSPARK_DRIVER_PYTHON": sys.executable,
            "SPARK_REMOTE": None,
        }
        if self.on_this_machine:
            variables |= dict.fromkeys(_FOREIGN) | {"PYSPARK_PYTHON": sys.executable}
            variables |= LOOPBACK_VARIABLES
        return variables

    def conf(self) -> dict[str, str]:
        """Spark's properties."""
        conf = {
            "spark.master": self.master,
            "spark.app.name": "shufflelab",
            "spark.ui.enabled": "false",  # `web_ui` starts it when it is first wanted
            "spark.ui.killEnabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.memory": "3g" if self.large else "1g",
            "spark.driver.extraJavaOptions": quoted(self._java_options()),
            "spark.driver.extraClassPath": archive.class_path(),
            "spark.local.dir": str(self.folder),
            "spark.executorEnv.TZ": "UTC",
            "spark.executorEnv.PYTHONUTF8": "1",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.execution.arrow.pyspark.enabled": "true",
            # Each session would otherwise get a class loader of its own, and compile every query
            # again.
            "spark.sql.artifact.isolation.enabled": "false",
            # Change case as Java and Hive do. Spark's own way first fills tables for all Unicode.
            "spark.sql.icu.caseMappings.enabled": "false",
            # Recording each column's line in Python costs several calls to the JVM apiece.
            "spark.python.sql.dataFrameDebugging.enabled": "false",
            # Hadoop leaves vectored reads out of its count of bytes read. ORC has no switch for
            # them, but does not use them together with zero-copy reads.
            "spark.hadoop.parquet.hadoop.vectored.io.enabled": "false",
            "spark.hadoop.orc.use.zerocopy": "true",
            **self._hive(),
        }
        if self.jars:
            conf["spark.jars"] = ",".join(jar.as_uri() for jar in self.jars)
        if self.on_this_machine:
            imports = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
            conf |= LOOPBACK | DAEMON | {"spark.executorEnv.PYTHONPATH": imports}
        if self.embedded:
            conf |= OWNER_ONLY
        if self.embedded and len(os.fsencode(self.folder)) <= _LONGEST_SOCKET_FOLDER:
            # Over TCP, each Python task waits some tens of milliseconds for an acknowledgement.
            conf |= {
                "spark.python.unix.domain.socket.enabled": "true",
                "spark.python.unix.domain.socket.dir": str(self.folder),
            }
        if self.large and self.embedded:
            conf |= {
                # This shuffle crosses no network.
                "spark.shuffle.compress": "false",
                "spark.shuffle.checksum.enabled": "false",
                # Every table or sort of every task would start by clearing 64 MB.
                "spark.buffer.pageSize": "4m",
            }
        if not self.large:
            conf |= {
                "spark.sql.shuffle.partitions": str(SMALL_PARTITIONS),
                "spark.default.parallelism": str(SMALL_PARTITIONS),
                "spark.locality.wait": "0",
                "spark.python.task.killTimeout": "500ms",  # the wait to stop an endless function
                "spark.buffer.pageSize": "1m",  # each table or sort of each task clears a page
                # The recorder counts the rows of a task's result only if it is sent directly.
                "spark.task.maxDirectResultSize": "16m",
            }
        return conf

    def _hive(self) -> dict[str, str]:
        """Hive costs nothing until a table is named, so every session has it."""
        metastore = self.warehouse / METASTORE if self.warehouse else "memory:hive"
        return {
            "spark.sql.catalogImplementation": "hive",
            "spark.sql.warehouse.dir": str(self.warehouse or self.folder / "warehouse"),
            "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{metastore};create=true",
            "spark.hadoop.hive.exec.scratchdir": str(self.folder / "hive"),
            "spark.hadoop.hive.exec.local.scratchdir": str(self.folder / "hive-local"),
            "spark.hadoop.hive.downloaded.resources.dir": str(self.folder / "hive-resources"),
            "spark.hadoop.hadoop.tmp.dir": str(self.folder / "hadoop"),
        }

    def _java_options(self) -> list[str]:
        options = [
            f"-Dlog4j2.configurationFile={(self.folder / 'log4j2.properties').as_uri()}",
            f"-Djava.io.tmpdir={self.folder}",
            f"-Dderby.system.home={self.folder}",
            "-Dderby.language.statementCacheSize=1000",  # the metastore has more than Derby's 100
            f"-XX:ErrorFile={self.folder / 'crash.log'}",
            "-Duser.timezone=UTC",
            "-Duser.language=en",
            "-Duser.country=US",
            "-Dfile.encoding=UTF-8",
            "-XX:-UsePerfData",
            "--add-opens=java.base/jdk.internal.loader=ALL-UNNAMED",  # to add a jar later
            *archive.java_options(),
        ]
        if self.large:
            memory = ["-XX:+UseParallelGC", "-Xms2g", "-Xmn400m", "-XX:MetaspaceSize=256m"]
            huge_pages = ["-XX:+UseTransparentHugePages"] * (sys.platform == "linux")
            return [*options, *memory, *huge_pages, *_HOT_LOOPS_ONLY]
        # The quick compiler alone gets a small code cache, which a long session would fill.
        quick = [*QUICK_START, "-XX:ReservedCodeCacheSize=192m"]
        # A kernel that shuts down would wait for Spark to tidy `folder`, which the kit deletes.
        # With the first option alone, Java would leave a socket in /tmp, named for its process id.
        abrupt = ["-Xrs", "-XX:+DisableAttachMechanism"] * self.embedded
        return [*options, *quick, *abrupt, "-Xms256m"]


def launcher_variables() -> dict[str, str]:
    """The variables with which `spark-submit` starts the kit's Java and Spark."""
    return {
        "JAVA_HOME": str(java_home()),
        "SPARK_HOME": str(spark_home()),
        "SPARK_LAUNCHER_OPTS": " ".join(JVM),
    }


def quoted(options: list[str]) -> str:
    """Java's options as the one text that Spark takes."""
    return " ".join('"' + each.replace("\\", "\\\\").replace('"', '\\"') + '"' for each in options)
