"""Kafka: one process that is both broker and KRaft controller. Spark's connector comes with it."""

import base64
import uuid
from collections.abc import Iterator
from pathlib import Path

from shufflelab.engines.servers.model import Instance, Process, Server

HERE = Path(__file__).parent
_OPTIONS = [
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss",
]


def _processes(kafka: Instance) -> Iterator[Process]:
    settings = kafka.configure(HERE / "server.properties")
    if not (kafka.data / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = ("format", f"--cluster-id={cluster}", "--config", settings)
        yield Process("format", kafka.java("kafka.tools.StorageTool", *arguments))
    yield Process(
        "broker",
        kafka.java("kafka.Kafka", settings, heap="384m", options=_OPTIONS),
        ready=lambda: kafka.logged("broker", "Kafka Server started"),
    )


SERVER = Server(
    name="kafka",
    title="Kafka 4.1.2, and Spark's connector for it",
    pom=HERE / "pom.xml",
    megabytes=54,
    ports=("broker", "controller"),
    processes=_processes,
    companions={"spark": HERE / "spark.xml"},
)
