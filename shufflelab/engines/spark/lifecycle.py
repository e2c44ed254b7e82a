"""Start the process's one Spark session, reuse it, and replace it when it has gone."""

from __future__ import annotations

import atexit
import logging
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from socket import SHUT_RDWR
from typing import TYPE_CHECKING, Any

from shufflelab.engines.java import without_notices
from shufflelab.engines.spark import launch
from shufflelab.engines.spark.inside import quicken_hadoop, skip_closure_cleaning
from shufflelab.engines.spark.settings import Settings
from shufflelab.errors import EnvironmentProblem
from shufflelab.system.processes import kill, tree

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MASTER_VARIABLE = "SHUFFLELAB_SPARK_MASTER"
_FEW_CORES = f"local[{min(4, os.cpu_count() or 1)}]"
_NOISY_LOGGERS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger", "py4j")


@dataclass
class Engine:
    """A JVM that this process started, and the session in it."""

    settings: Settings
    process: subprocess.Popen[bytes]
    spark: SparkSession
    sessions: Any
    """The JVM's SparkSession class."""
    hadoop_settings: Any
    """A copy of the context's, from before anybody could change them."""
    shared_state: Any
    """The notebook's own, which hears of every session's queries."""
    recorder: Any = None
    web_ui: Any = None
    url: str | None = None
    """Where Jupyter's server shows the web UI."""
    catalogs: dict[bool, Any] = field(default_factory=dict)
    """The sessions that checks are made from, with Hive and without."""
    has_metastore: bool = False
    graded: bool = False
    """Whether the JVM reports to a grader. No other JVM could, so this one is never replaced."""
    owner: int = field(default_factory=os.getpid)

    def alive(self) -> bool:
        """Whether the JVM answers and its SparkContext has not been stopped."""
        try:
            return self.process.poll() is None and not self.spark.sparkContext._jsc.sc().isStopped()
        except Exception:
            return False

    def suits(self, master: str | None, large: bool, kafka: bool) -> bool:
        """Whether it will do for a caller who asks for these."""
        ours = self.settings
        return self.graded or (
            master in (None, ours.master) and large <= ours.large and kafka <= bool(ours.jars)
        )


_engine: Engine | None = None


def session(
    master: str | None = None, hive: bool = False, large: bool = False, kafka: bool = False
) -> SparkSession:
    """The running session, or a new one if there is none or it cannot do what is asked.

    `master` defaults to $SHUFFLELAB_SPARK_MASTER, and then to this machine. Every session has Hive
    support; `hive` starts the metastore now instead of at the first table. `large` trades a quick
    start for speed on gigabytes. `kafka` adds the connector, which is fetched on first use. Another
    master, or `large` or `kafka` after a session without, ends the old session and its DataFrames.
    """
    return engine(master, hive, large, kafka).spark


def engine(
    master: str | None = None, hive: bool = False, large: bool = False, kafka: bool = False
) -> Engine:
    """As `session`, with the JVM's process and settings."""
    global _engine
    if _engine and not (_engine.alive() and _engine.suits(master, large, kafka)):
        stop()
    if not _engine:
        master = master or os.environ.get(MASTER_VARIABLE) or ("local[*]" if large else _FEW_CORES)
        _engine = _start(master, large, jars=_kafka_connector() if kafka else ())
    if hive and not _engine.has_metastore:
        try:
            _engine.spark.catalog.databaseExists("default")
        except Exception as error:
            raise EnvironmentProblem(f"Hive's metastore did not start: {_cause(error)}") from error
        _engine.has_metastore = True
    return _engine


def start_for_grader(socket: int) -> Engine:
    """Start the JVM that this process will keep. It inherits `socket`."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    global _engine
    _engine = _start(_FEW_CORES, large=False, inherits=(socket,))
    _engine.graded = True
    for owner in (SparkContext, SparkSession):  # many notebooks end with `spark.stop()`
        owner.stop = lambda self: None  # type: ignore[method-assign]
    return _engine


@contextmanager
def lasting_session(warehouse: Path, large: bool = False) -> Iterator[SparkSession]:
    """A session on this machine whose tables stay in `warehouse`. It replaces any running one."""
    global _engine
    stop()
    _engine = _start("local[*]", large, warehouse)
    try:
        yield session(hive=True)
    finally:
        stop()


def running() -> SparkSession | None:
    """The session, if there is a live one. This starts nothing."""
    return _engine.spark if _engine and _engine.alive() else None


@atexit.register
def stop() -> None:
    """End the session and its JVM, and delete its warehouse."""
    global _engine
    old, _engine = _engine, None
    if not old or old.owner != os.getpid():
        return
    if not old.settings.embedded and old.alive():
        with suppress(Exception):
            old.spark.stop()  # gives the cluster its executors back
    _discard(old.process, old.settings.folder)


def _kafka_connector() -> tuple[Path, ...]:
    from shufflelab.engines import servers

    return tuple(sorted(servers.install("kafka").glob("spark/*.jar")))


def _start(
    master: str,
    large: bool,
    warehouse: Path | None = None,
    jars: tuple[Path, ...] = (),
    inherits: tuple[int, ...] = (),
) -> Engine:
    folder = Path(tempfile.mkdtemp(prefix="shufflelab-spark-"))
    settings = Settings(master, large, folder, warehouse, jars)
    process = None
    try:
        variables = settings.environment()
        # pyspark turns timestamps into datetimes in the zone of the process that collects them.
        os.environ["TZ"] = "UTC"
        time.tzset()
        settings.write_files()
        properties, address = settings.conf(), folder / "gateway"
        with _variables(variables):
            process = launch.spawn(properties, address, settings.output, inherits)
            # These take half a second, in which Java starts. pyspark wants NumPy at its first call.
            import numpy  # noqa: F401
            from pyspark import SparkConf, SparkContext
            from pyspark.java_gateway import launch_gateway
            from pyspark.sql import SparkSession

            _end_foreign_session()
            _quieten()
            with launch.deadline(process):
                with _variables(launch.gateway_variables(process, address)):
                    gateway = launch_gateway()
                gateway.proc = process  # as when pyspark starts it
                conf = SparkConf(loadDefaults=False).setAll(list(properties.items()))
                spark = SparkSession(SparkContext(conf=conf, gateway=gateway))
                # This settles the warehouse before a check names its own.
                shared = spark._jsparkSession.sharedState()
        context: Any = spark.sparkContext
        # It would print a traceback whenever the JVM ends first.
        context._accumulatorServer.handle_error = lambda request, address: None
        skip_closure_cleaning(gateway.jvm)
        quicken_hadoop(gateway.jvm, context._jsc.hadoopConfiguration())
        sessions = gateway.jvm.org.apache.spark.sql.classic.SparkSession
        hadoop = gateway.jvm.org.apache.hadoop.conf.Configuration(
            context._jsc.hadoopConfiguration()
        )
        return Engine(settings, process, spark, sessions, hadoop, shared)
    except BaseException as error:
        said = _last_words(settings.output)
        _discard(process, folder)
        if isinstance(error, EnvironmentProblem) or not isinstance(error, Exception):
            raise
        raise EnvironmentProblem(
            f"Spark did not start on {master}: {_cause(error)} {said}".strip()
        ) from error


def _end_foreign_session() -> None:
    """pyspark has room for one JVM, so a session made without the kit has to give way."""
    from pyspark import SparkContext

    if context := SparkContext._active_spark_context:
        with suppress(Exception):
            context.stop()
    if gateway := SparkContext._gateway:
        _discard(getattr(gateway, "proc", None), None)


def _discard(process: subprocess.Popen[bytes] | None, folder: Path | None) -> None:
    if process:
        if process.poll() is None:
            kill(tree(process.pid))
        process.wait()
        if process.stdin:
            process.stdin.close()
        _forget_jvm()
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def _forget_jvm() -> None:
    """Clear pyspark's own references to the dead JVM, so that it can start another."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession, SQLContext

    if gateway := SparkContext._gateway:
        with suppress(Exception):
            gateway.shutdown()
    if context := SparkContext._active_spark_context:
        context._jsc = None
        if server := getattr(context, "_accumulatorServer", None):
            with suppress(OSError):  # wakes its thread, which else sleeps for half a second
                server.socket.shutdown(SHUT_RDWR)
            with suppress(Exception):
                server.shutdown()
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    SparkSession._instantiatedSession = SparkSession._activeSession = None
    SQLContext._instantiatedContext = None


def _quieten() -> None:
    from pyspark.logger import PySparkLogger

    for name in _NOISY_LOGGERS:
        logger = logging.getLogger(name) if name == "py4j" else PySparkLogger.getLogger(name)
        logger.setLevel(logging.CRITICAL + 1)
    # py4j reports a lost connection through the root logger, and raises it as well.
    logging.getLogger().addFilter(lambda record: f"{os.sep}py4j{os.sep}" not in record.pathname)


@contextmanager
def _variables(changes: Mapping[str, str | None]) -> Iterator[None]:
    """pyspark starts the JVM with a copy of our own environment, and takes no other."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in changes}
    apply(changes)
    try:
        yield
    finally:
        apply(before)


def _cause(error: BaseException) -> str:
    lines = [line.strip(": ") for line in str(error).splitlines() if not line.startswith("\t")]
    return " ".join(lines[:2])[:300]


def _last_words(output: Path) -> str:
    with suppress(OSError):
        lines = without_notices(output.read_text(errors="replace")).splitlines()
        said = [line for line in lines if line and not line.startswith(("\t", "WARNING"))]
        return " ".join(said[-3:])[:400]
    return ""
