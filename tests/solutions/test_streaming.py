"""What the gates do not cover of lab 07: careless answers, the notebook's tools, the sandbox."""

import threading
import time

import pytest
from pyspark.sql import functions as F

from data_fetch.streaming import Crash, Store, news
from graders.public.streaming.crashes import Run, with_crashes
from shufflelab import labs
from shufflelab.checking import Trial
from shufflelab.checking.spark import StreamFunction
from shufflelab.checking.spark.guard import Limits
from shufflelab.engines.spark.feed import Feed
from shufflelab.notebook.streams import live_chart, step_through
from tests.answers import streaming as answers
from tests.gates import check
from tests.handed_in import Handed, scores

pytestmark = pytest.mark.group("spark")

slow = pytest.mark.slow


def test_the_news_is_seeded_and_has_the_real_ones_quirks():
    day = news(300)
    times = [each["webPublicationDate"] for each in day]
    assert day == news(300) != news(300, seed=1)
    assert times == sorted(times)
    assert len(set(times)) < len({each["id"] for each in day}) == 300
    for name in ("fields", "pillarId"):
        assert {name in each for each in day} == {True, False}


@pytest.mark.parametrize(
    ("when", "left"), [("before", {"note": 1}), ("after", {"note": 1, "a": 2})]
)
def test_a_crashed_store_takes_no_write_until_it_is_restarted(when, left):
    store = Store()
    store.crash(when, ["a"])
    store["note"] = 1
    for key in ("a", "b"):
        with pytest.raises(Crash):
            store[key] = 2
    store.restart()
    store["c"] = 3
    assert store == {**left, "c": 3}


def failure_of(answer, **limits):
    kind = StreamFunction(drive=with_crashes, limits=Limits(**limits))
    return kind.run(answer, Trial(Run([["World"]]))).failure


@slow
def test_a_careless_sink_is_told_its_own_line_and_leaves_nothing_running(spark):
    def waits(articles, store, checkpoint):
        started.append(articles.writeStream.format("noop").start())
        started[0].awaitTermination()

    def raises(articles, store, checkpoint):
        return articles.writeStream.foreachBatch(lambda batch, number: store["nothing"]).start()

    def spins(articles, store, checkpoint):
        def save(batch, number):
            try:
                while True:
                    sum(range(100))
            finally:
                ended.set()

        return articles.writeStream.foreachBatch(save).start()

    started, ended = [], threading.Event()
    assert "waited for a stream to end" in failure_of(waits).message
    assert not started[0].isActive
    failure = failure_of(raises)
    assert failure.message == "KeyError: 'nothing'"
    assert 'store["nothing"]' in failure.frames[-1].source
    assert failure_of(spins, python=2).kind == "too slow"
    assert ended.wait(60)


@slow
def test_a_chart_follows_its_query_and_leaves_none_behind(spark, tmp_path):
    feed = Feed(spark, "word string", tmp_path / "feed")
    counts = feed.stream().groupBy("word").count()
    settings = spark.conf.getAll
    abandoned = live_chart(counts)
    old = abandoned.__enter__().query
    with pytest.raises(KeyboardInterrupt) as interrupt, live_chart(counts, top=2) as chart:
        assert not old.isActive
        assert chart._picture().text.splitlines() == [
            "  running  0 messages, in 0 batches",
            "  the top  nothing counted",
        ]
        feed.add([("<b>",), ("b",), ("c",), ("<b>",)])
        chart.catch_up()
        assert chart.bars == [("<b>", 2), ("b", 1)]
        assert "&lt;b&gt;" in chart._picture().html
        feed.add([("c",), ("c",)])
        deadline = time.monotonic() + 120
        while chart.bars != [("c", 3), ("<b>", 2)]:
            assert time.monotonic() < deadline
            chart.follow(0.1)
        raise KeyboardInterrupt
    assert (spark.streams.active, spark.conf.getAll) == ([], settings)
    assert interrupt.value.__suppress_context__
    assert chart._picture().text.startswith("  stopped  ")
    abandoned.__exit__(None, None, None)


@slow
@pytest.mark.parametrize(
    ("id", "answer", "advice"),
    [
        ("drop-repeats", answers.allow_six_hours, "Look at its delay"),
        ("drop-repeats", answers.no_time_in_the_key, "as if nothing was forgotten"),
        ("windowed-count", answers.allow_twelve_hours, "Look at its delay"),
        ("windowed-count", answers.group_by_a_column_with_no_watermark, "nothing was forgotten"),
    ],
)
def test_a_long_watermark_is_told_from_one_with_no_effect(id, answer, advice):
    assert advice in check(labs.exercise(id), answer).advice


@slow
def test_stepping_shows_the_watermark_drop_a_row_and_free_the_state(spark):
    def hourly(rows):
        counts = rows.withWatermark("at", "1 hour").groupBy(F.window("at", "1 hour")).count()
        return counts.select("window.start", "count")

    batches = [[("2025-03-03T10:05:00Z",), ("2025-03-03T14:00:00Z",)], [("2025-03-03T10:06:00Z",)]]
    lines = [
        " ".join(line.split())
        for line in repr(step_through(hourly, "at timestamp", batches)).splitlines()
    ]
    assert lines == [
        "batch came in went out (start, count) rows of state watermark",
        "1 2025-03-03T10:05:00Z, 2025-03-03T14:00:00Z (10:00, 1), (14:00, 1) 1 13:00",
        "2 2025-03-03T10:06:00Z nothing 1 13:00",
    ]


@pytest.mark.full
def test_the_solved_lab_has_full_marks_in_the_sandbox(tmp_path):
    lab = labs.load("streaming")
    graded = Handed(tmp_path, lab=lab).grade()
    assert scores(graded) == {id: each.out_of for id, each in lab.exercises.items()}
