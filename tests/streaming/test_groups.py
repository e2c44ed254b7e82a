"""A consumer group on the real broker, as lab 07 tells its story."""

import pytest

from shufflelab.engines import servers
from shufflelab.streaming.groups import Group
from shufflelab.streaming.topics import Topic

pytestmark = [pytest.mark.slow, pytest.mark.group("engines-kafka")]


def test_partitions_move_and_only_what_was_not_committed_is_read_again():
    def then(**options):
        topic.publish((b"%d" % number, b"") for number in range(30))
        read = group.read(**options).values()
        return "".join(who for who, _ in read), [count for _, count in read]

    with Topic.scratch(servers.up("kafka").address) as topic, Group(topic) as group:
        seen = []
        for name in "ABCD":
            group.join(name)
            seen.append(then())
        group.leave("A")
        seen.append(then(no_commit="B"))
        group.leave("B")
        after_the_crash = then()
    first, *others = shares = seen[0][1]
    assert sum(shares) == 30
    assert seen == [(owners, shares) for owners in ("AAA", "AAB", "ABC", "ABC", "BCD")]
    assert after_the_crash == ("CCD", [2 * first, *others])
