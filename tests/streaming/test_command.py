"""`shufflelab stream`, on the real broker."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from itertools import count

import psutil
import pytest
from click.testing import CliRunner

from data_fetch.shuffle import prose
from data_fetch.streaming import news
from graders.hidden.shuffle import word_pairs
from pipelines.stream import counting
from pipelines.stream.producer import FOLLOW_SECONDS, produce
from shufflelab.cli import main
from shufflelab.engines import servers
from shufflelab.errors import InputError
from shufflelab.streaming.guardian import ApiError
from shufflelab.streaming.replay import Replay
from shufflelab.streaming.topics import Topic
from solutions.streaming import article_message
from tests.ports import closed_address
from tests.streaming.newsroom import KEY, Newsroom
from tests.waiting import wait_for

slow = pytest.mark.slow
pytestmark = pytest.mark.group("engines-kafka")

COMMAND = [sys.executable, "-m", "shufflelab"]
NEWS = news(90)
IDS = sorted(each["id"] for each in NEWS)
DATES = [each["webPublicationDate"] for each in NEWS]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ODD_LINES = [
    "Don’t panic: it's ΟΔΟΣ, 東京 and İstanbul".encode(),
    b"caf\xe9 au lait\r\n",
    b"{braces} and 'quotes' are text",
    b"",
    b"two\nlines",
]


@pytest.fixture
def topic():
    with Topic.scratch(servers.up("kafka").address) as made:
        yield made


def keys(topic):
    return sorted(message.key().decode() for message in topic.messages())


def publish_from(server, topic, **options):
    with server.client() as api:
        defaults = {"source": "test", "default_start": EPOCH, "page_size": 20}
        return produce(api, topic, **defaults | options)


def stream(*arguments):
    return CliRunner().invoke(main, ["stream", *map(str, arguments)])


def rows(texts):
    counts = Counter(word for text in texts for word, _ in word_pairs((text,)))
    return "".join(f"{w}\t{counts[w]}\n" for w in sorted(counts, key=lambda w: (-counts[w], w)))


@contextmanager
def counting_live(topic, folder, *options):
    """The command, and a function that gives what it has printed."""
    command = [*COMMAND, "stream", "word-count", topic.address, topic.name, *map(str, options)]
    output = folder / "live.txt"
    with output.open("wb") as sink:
        env = {**os.environ, "TMPDIR": str(folder)}
        process = subprocess.Popen(command, stdout=sink, env=env, start_new_session=True)
    try:
        yield process, lambda: output.read_text(encoding="utf-8", errors="replace")
    finally:
        process.kill()
        process.wait()


def test_the_connector_has_pysparks_version():
    pom = servers.describe("kafka").companions["spark"].read_text()
    assert pom.count(f"<version>{metadata.version('pyspark')}</version>") == 2


def test_a_slip_in_the_arguments_is_refused_at_once():
    with closed_address() as address:
        for arguments, says in [
            (["word-count", "articles", address], "is HOST:PORT"),
            (["word-count", address, "a,b"], "A topic's name"),
            (["word-count", address, "articles"], f"Nothing answers at {address}"),
            (["word-count", address, "articles", "--top", "0"], "from 1 up"),
            (["produce", "my articles"], "A topic's name"),
            (["produce", "articles", "--from-date", "03/04/2025"], "is not like 2025-03-03"),
            (["produce", "articles", "--broker", address], f"Nothing answers at {address}"),
        ]:
            result = stream(*arguments)
            assert (result.exit_code > 0, says in result.stderr) == (True, True), result.output


@slow
def test_a_stopped_producer_resumes_without_a_gap_a_repeat_or_the_earlier_calls(topic):
    with Newsroom(NEWS, faults={4: 401}) as server:
        assert publish_from(server, topic, limit=30) == 30
        with pytest.raises(ApiError, match="go on from where this one stopped"):
            publish_from(server, topic)
        publish_from(server, topic)
        assert keys(topic) == IDS
        server.sleep(1)
        server.statuses.clear()
        assert publish_from(server, topic) == 0
        assert server.statuses == [200] * 2
    values = {message.key(): json.loads(message.value()) for message in topic.messages()}
    assert values == {key: json.loads(value) for key, value in map(article_message, NEWS)}


@slow
def test_an_article_that_appears_late_is_published(topic):
    with Newsroom([*NEWS[:-3], *NEWS[-2:]]) as server:
        publish_from(server, topic, page_size=2, start=datetime.fromisoformat(DATES[-8]))
        server.articles = NEWS
        assert publish_from(server, topic) == 1
    assert NEWS[-3]["id"] in keys(topic)


@slow
def test_two_producers_at_once_publish_each_article_once(topic):
    def publish(_):
        with Newsroom(NEWS) as server:
            return publish_from(server, Topic(topic.address, topic.name))

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(publish, range(2))) == [0, len(NEWS)]
    assert keys(topic) == IDS


@slow
def test_a_page_that_reached_only_some_partitions_is_completed(topic, monkeypatch):
    def the_end_only(messages, headers):
        publish(list(messages)[-3:], headers)
        raise KeyboardInterrupt

    publish = topic.publish
    with Newsroom(NEWS) as server:
        publish_from(server, topic, limit=39)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(topic, "publish", the_end_only)
            publish_from(server, topic, page_size=50)
        publish_from(server, topic)
    assert keys(topic) == IDS


@slow
def test_an_earlier_date_or_another_source_starts_afresh_and_follow_goes_on(topic):
    def new_articles(seconds):
        assert seconds == FOLLOW_SECONDS
        server.articles = NEWS

    def start(number):
        return datetime.fromisoformat(DATES[number])

    topic.publish([(b"~", b"a stranger's message")])
    with Newsroom(NEWS[:80]) as server:
        assert publish_from(server, topic, start=start(60)) >= 20
        assert publish_from(server, topic) == 0
        assert publish_from(server, topic, start=start(30)) >= 20
        assert publish_from(server, topic, source="another") >= 20
        assert publish_from(server, topic, follow=True, limit=10, sleep=new_articles) == 10
    assert keys(topic) == [*IDS, "~"]


@slow
def test_produce_takes_the_replay_or_with_a_key_the_api_and_never_shows_it(topic, monkeypatch):
    done = stream("produce", topic.name, "--limit", 5)
    assert "local replay" in done.stderr
    assert "Published 5 new articles" in done.stderr
    with Replay([NEWS[0] | {"id": "real"}], key=KEY, faults={1: 503}) as server:
        monkeypatch.setenv("SHUFFLELAB_GUARDIAN_URL", server.url)
        monkeypatch.setenv("GUARDIAN_API_KEY", KEY)
        done = stream("produce", topic.name, "--broker", topic.address, "--from-date", "2025-01-01")
        monkeypatch.setenv("GUARDIAN_API_KEY", KEY + "x")
        refused = stream("produce", topic.name)
    assert (done.exit_code, refused.exit_code, server.statuses) == (0, 1, [503, 200, 401])
    assert KEY not in done.output + refused.output
    assert keys(topic) == sorted(["real", *(each["id"] for each in news()[:5])])


@slow
def test_a_checkpoint_serves_one_count_of_one_topic(topic, tmp_path):
    def refused(says, folder=tmp_path / "kept", on=topic, form="auto"):
        with pytest.raises(InputError, match=says), counting.checkpoint(folder, on, {"f": form}):
            pass

    with counting.checkpoint(tmp_path / "kept", topic, {"f": "auto"}):
        refused("Another count is using")
    refused("counts the f auto, not lines", form="lines")
    refused("holds other files", folder=tmp_path)
    refused("Cannot keep a checkpoint", folder=tmp_path / "kept" / "shufflelab.json")
    with Topic.scratch(topic.address) as other:
        refused(f"counts the topic {topic.name}", on=other)
    missing = stream("word-count", other.address, other.name, "--once")
    assert "There is no topic named" in missing.stderr
    topic.delete()
    wait_for(lambda: not topic.partitions(), seconds=600)
    topic.create()
    refused("an earlier topic named")


@slow
def test_the_count_runs_live_then_resumes_with_its_totals(topic, tmp_path):
    kept = tmp_path / "my count [100%]"
    unreadable = [b'{"id": "a", "text": "cut sho', b'{"a": 1}', "hi".encode("utf-16"), None]
    raw = [json.dumps(each).encode() for each in NEWS[6:8]]
    texts = [json.loads(article_message(each)[1])["text"] for each in NEWS[:8]]
    texts += [line.decode(errors="replace") for line in ODD_LINES]
    with counting_live(topic, tmp_path, "--checkpoint", kept, "--top", 3) as (process, shown):
        topic.publish([(b"k", value) for value in (*unreadable, *raw, *ODD_LINES)])
        wait_for(lambda: shown().strip(), process, seconds=600)
        topic.publish(map(article_message, NEWS[:6]))
        top = "".join(rows(texts).splitlines(keepends=True)[:3])
        wait_for(lambda: shown().endswith(top + "\n"), process, seconds=600)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 128 + signal.SIGTERM
    assert not psutil.wait_procs(family, timeout=60)[1]

    command = [*COMMAND, "stream", "word-count", topic.address, topic.name, "--once"]
    again = subprocess.run([*command, "--checkpoint", kept], capture_output=True, timeout=600)
    said = again.stderr.decode()
    assert (again.returncode, again.stdout.decode()) == (0, rows(texts)), said
    assert "2 messages: not an article. First at partition 2 offset 0." in said
    assert "1 message: not UTF-8 text. First at partition 2 offset 2." in said
    assert "1 message: no value." in said


@pytest.mark.full
def test_a_count_of_100_000_is_exact_after_three_kills_and_a_restart_of_the_broker(topic, tmp_path):
    lines = [line.encode() for line in prose(100_000 - 3 * 1000, vocabulary=5000)]
    for at, line in enumerate(ODD_LINES[:3] * 1000):
        lines.insert(at * 30, line.removesuffix(b"\r\n"))
    (tmp_path / "text.txt").write_bytes(b"\n".join(lines))
    kept = tmp_path / "kept"

    def last(log):
        return max((int(path.name) for path in kept.glob(f"{log}/[0-9]*")), default=-1)

    def in_a_batch_after(batch):
        return last("commits") >= batch and last("offsets") > last("commits")

    numbers = count()
    unfinished = 0
    topic.publish((str(next(numbers)).encode(), line) for line in lines[:70_000])
    for life in range(3):
        options = "--checkpoint", kept, "--batch-size", 5000
        with counting_live(topic, tmp_path, *options) as (process, _):
            goal = last("commits") + 2
            if life == 1:
                wait_for(lambda: in_a_batch_after(goal), process, seconds=600)  # noqa: B023
                broker = psutil.Process(servers.status("kafka").pids["broker"])
                broker.kill()
                broker.wait(60)  # its threads hold the port to the last
                assert servers.up("kafka").address == topic.address
                topic.publish((str(next(numbers)).encode(), line) for line in lines[70_000:])
                goal = last("commits") + 2
            wait_for(lambda: in_a_batch_after(goal), process, seconds=600)  # noqa: B023
            time.sleep(0.1 * life)  # at another point of the batch each time
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGKILL)
        psutil.wait_procs(family, timeout=10)
        unfinished += last("offsets") > last("commits")
    assert unfinished
    assert sum(1 for _ in topic.messages()) == 100_000

    count_once = ["stream", "word-count", topic.address, topic.name, "--once", "--checkpoint", kept]
    streamed = subprocess.check_output([*COMMAND, *count_once], timeout=900)
    batch = subprocess.check_output([*COMMAND, "run", "word-count", tmp_path / "text.txt"])
    assert streamed == batch
    assert len(batch.splitlines()) > 5000
