"""Start Spark's JVM within a deadline. pyspark's own launcher may wait for ever."""

import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from shufflelab.engines.java import java_environment, spark_home
from shufflelab.system.processes import kill, reap_when_ended, tree

START_SECONDS = 180


def spawn(
    conf: Mapping[str, str], address: Path, output: Path, inherits: tuple[int, ...]
) -> "subprocess.Popen[bytes]":
    """Run a JVM that writes its port and secret to `address`, and ends when its input closes."""
    options = [f"--conf={key}={value}" for key, value in conf.items()]
    asked = {"SPARK_CONNECT_MODE": "0", "_PYSPARK_DRIVER_CONN_INFO_PATH": str(address)}
    with output.open("ab") as sink:
        process = subprocess.Popen(
            [spark_home() / "bin" / "spark-submit", *options, "pyspark-shell"],
            env=java_environment() | asked,
            stdin=subprocess.PIPE,
            stdout=sink,
            stderr=sink,
            pass_fds=inherits,
            # Stopping a cell must not end Spark.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
    # A kernel that shuts down ends its children, and would wait seconds for a zombie to go.
    reap_when_ended(process)
    return process


def gateway_variables(process: "subprocess.Popen[bytes]", address: Path) -> dict[str, str]:
    """Wait for that JVM, and return the variables with which pyspark connects to it."""
    from pyspark.serializers import UTF8Deserializer, read_int

    if not wait_for(address, process):
        raise ChildProcessError("Java ended.")
    with address.open("rb") as file:
        port, secret = read_int(file), UTF8Deserializer().loads(file)
    return {"PYSPARK_GATEWAY_PORT": str(port), "PYSPARK_GATEWAY_SECRET": str(secret)}


def wait_for(file: Path, process: "subprocess.Popen[bytes]") -> bool:
    """Wait until the process makes this file or ends, and say whether it made it."""
    while process.poll() is None and not file.exists():
        time.sleep(0.02)
    return file.exists()


@contextmanager
def deadline(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """If the block takes too long, end the process and its children, and raise TimeoutError.

    The block must be one that ends when the process does.
    """
    late = threading.Event()

    def end() -> None:
        late.set()
        kill(tree(process.pid))

    timer = threading.Timer(START_SECONDS, end)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if late.is_set():
            raise TimeoutError(f"It had not answered after {START_SECONDS:g} seconds.")
