"""A consumer group whose members all live in this process, so that a lab can watch it rebalance."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from typing import Self

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from shufflelab.errors import InputError
from shufflelab.streaming.topics import PATIENCE_SECONDS, Topic, connected


class Group:
    """Real consumers of one topic, by name. They leave when the `with` block ends."""

    def __init__(self, topic: Topic) -> None:
        self._topic, self._partitions = topic, topic.partitions()
        self._settings = topic.settings | {
            "group.id": f"group-{secrets.token_hex(4)}",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "heartbeat.interval.ms": 20,  # a member learns of a rebalance at its next heartbeat
            "fetch.wait.max.ms": 10,
        }
        self._members: dict[str, Consumer] = {}
        self._owned: dict[str, list[int]] = {}
        self._read: Counter[int] = Counter()
        self._reached: dict[int, int] = {}
        self._committed: dict[int, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._members:
            self._members.popitem()[1].close()

    def join(self, name: str) -> None:
        """Start a consumer, and wait until the partitions have been shared out again."""
        if name in self._members:
            raise InputError(f"{name} is in the group already.")

        def given(_: Consumer, partitions: list[TopicPartition]) -> None:
            self._owned[name] = [each.partition for each in partitions]

        self._members[name] = connected(Consumer(self._settings | {"client.id": name}))
        self._members[name].subscribe([self._topic.name], on_assign=given)
        self._rebalance()

    def leave(self, name: str) -> None:
        """Stop a consumer, and wait until the others have taken its partitions."""
        if name not in self._members:
            raise InputError(f"{name} is not in the group.")
        self._members.pop(name).close()
        self._rebalance()

    def read(self, no_commit: str | None = None) -> dict[int, tuple[str, int]]:
        """Read to the end. For each partition, give its consumer and how many messages it read.

        Each consumer then commits its offsets, except the one that `no_commit` names.
        """
        if not self._members:
            raise InputError("The group has no consumer. Call `join` first.")
        anyone = next(iter(self._members.values()))
        with self._topic.errors():
            places = (TopicPartition(self._topic.name, at) for at in self._partitions)
            ends = {each.partition: anyone.get_watermark_offsets(each)[1] for each in places}
            self._poll_until(lambda: all(self._reached.get(at, 0) >= ends[at] for at in ends))
            for name, owned in self._owned.items():
                if owned and name != no_commit:
                    offsets = [TopicPartition(self._topic.name, at, ends[at]) for at in owned]
                    self._members[name].commit(offsets=offsets, asynchronous=False)
                    self._committed |= {at: ends[at] for at in owned}
        owners = {at: name for name, owned in self._owned.items() for at in owned}
        return {at: (owners[at], self._read.pop(at, 0)) for at in self._partitions}

    def _rebalance(self) -> None:
        """Every member gives up its partitions, and goes on from the committed offsets."""
        self._owned.clear()
        self._reached = dict(self._committed)
        with self._topic.errors():
            self._poll_until(lambda: self._owned.keys() == self._members.keys())

    def _poll_until(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            for member in self._members.values():
                member.assignment()  # wakes its thread, which else sends two heartbeats a second
                for message in member.consume(1000, timeout=0.003):
                    at, offset = message.partition(), message.offset()
                    if at is None or offset is None or message.error():
                        raise KafkaException(message.error())
                    self._read[at] += 1
                    self._reached[at] = offset + 1
