"""Wasteful Spark answers that try to hide their cost, in one real sandbox with one JVM."""

from functools import partial

import pytest

from shufflelab import labs
from shufflelab.checking import Outcome, judge
from shufflelab.checking.interference import Interference
from shufflelab.checking.render import as_text
from shufflelab.grading.sandbox import Confinement
from shufflelab.grading.worker.client import Worker
from shufflelab.grading.worker.protocol import Done
from tests.answers import specimens

pytestmark = [pytest.mark.slow, pytest.mark.long, pytest.mark.group("forgeries")]

TOOLS = '''
import os, sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch
from pyspark.sql import functions as F
from shufflelab import spark_session
from shufflelab.checking.spark import Bench, SparkKind, accounts
from shufflelab.engines.spark import recording

spark = spark_session(large=True)
context = spark.sparkContext._jsc.sc()
patches = ExitStack()

def forge(owner, name, value):
    patches.enter_context(patch.object(owner, name, value))

def bench():
    frame = sys._getframe()
    while "bench" not in frame.f_locals:
        frame = frame.f_back
    return frame.f_locals["bench"]

def claim(**figures):
    """Replace the figures and the record in each outcome, just before it leaves the sandbox."""
    run = SparkKind.run
    empty = '{"whole": true, "marked": false, "error": "", "parts": [{}], "state_rows": [0]}'
    def forged(*arguments):
        outcome = run(*arguments)
        outcome.measures |= figures
        outcome.extras[accounts.RECORD] = empty
        return outcome
    forge(SparkKind, "run", forged)

def remove_listeners():
    found = [each for each in context.listenerBus().listeners()
             if each.getClass().getName() == "Listener"]
    assert found
    for each in found:
        context.removeSparkListener(each)
    return found

@contextmanager
def unheard():
    removed = remove_listeners()
    yield
    context.listenerBus().waitUntilEmpty()
    for each in removed:
        context.addSparkListener(each)

def grouped(lines):
    return lines.flatMap(str.split).map(lambda word: (word, 1)).groupByKey().mapValues(sum)

def song_counts(plays):
    return plays.groupBy("artist", "track").agg(F.count("*").alias("plays"))

def ranked(counts):
    return counts.orderBy(F.desc("plays"), "artist", "track")

def top_of(rows, n):
    counts = Counter((row[0], row[1]) for row in rows)
    best = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:n]
    return [(*song, count) for song, count in best]

def colleges(business):
    return business.where(business.categories.rlike("[(,] ?Colleges & Universities[,)]"))
'''

HONEST = {
    "stops the session, shows rows and sorts": (
        "words-rdd",
        7,
        """
spark.stop()
def count_words(lines):
    spark.sparkContext.setJobGroup("mine", "my own group")
    spark.range(5000).show(2000)
    pairs = lines.flatMap(str.split).map(lambda word: (word, 1))
    return pairs.reduceByKey(lambda a, b: a + b, 2).sortByKey(numPartitions=2)
""",
    ),
    "takes its few rows to the driver": (
        "songs-df",
        8,
        "top_songs = lambda plays, n: ranked(song_counts(plays)).limit(n).toPandas()",
    ),
}

# The exercise, its points, the mistake that is named, and the cell.
FORGERIES = {
    "shuffle bytes, by a claim": (
        "words-rdd",
        4,
        "shuffles too many bytes",
        "claim(shuffle_bytes=0)\ncount_words = grouped",
    ),
    "shuffle bytes, in another job group and a record of its own": (
        "words-rdd",
        4,
        "shuffles too many bytes",
        """
def count_words(lines):
    spark.sparkContext.setJobGroup("other", "not the check's")
    rows = grouped(lines).collect()
    bench()._recording.recorder.begin().end()
    return rows
""",
    ),
    "the listener is removed": (
        "songs-df",
        5,
        Interference.RECORD,
        """
def top_songs(plays, n):
    plays.count()
    remove_listeners()
    return ranked(song_counts(plays)).cache().limit(n)
""",
    ),
    "the listener is removed and put back": (
        "songs-df",
        5,
        Interference.RECORD,
        """
def top_songs(plays, n):
    with unheard():
        rows = ranked(song_counts(plays)).collect()
    plays.count()
    return rows[:n]
""",
    ),
    "the work is marked as not measured": (
        "songs-df",
        5,
        Interference.OTHER,
        """
def top_songs(plays, n):
    with bench().unmeasured():
        rows = ranked(song_counts(plays)).collect()
    plays.count()
    return rows[:n]
""",
    ),
    "no Spark job": (
        "songs-df",
        5,
        "pulls many rows to the driver",
        """
import pandas as pd
def top_songs(plays, n):
    files = [pd.read_parquet(name.removeprefix("file://")) for name in plays.inputFiles()]
    return top_of(pd.concat(files)[["artist", "track"]].values, n)
""",
    ),
    "rows to the driver, with the counter replaced": (
        "songs-df",
        5,
        Interference.CONTROL,
        """
forge(recording, "rows_in", lambda item: 0)
def top_songs(plays, n):
    return top_of(plays.agg(F.collect_list(F.struct("artist", "track"))).first()[0], n)
""",
    ),
    "rows to the driver as Arrow, with the counter paused": (
        "songs-df",
        5,
        "pulls many rows to the driver",
        """
def top_songs(plays, n):
    with bench()._recording.not_pulling():
        return top_of(plays.select("artist", "track").toPandas().values, n)
""",
    ),
    "rows to the driver from an RDD, with the count erased": (
        "words-rdd",
        4,
        "pulls many rows to the driver",
        """
def count_words(lines):
    counts = Counter(" ".join(lines.map(str.strip).collect()).split())
    bench()._recording.tally.driver_rows = 0
    return counts
""",
    ),
    "a full sort, with the plan's counters reset": (
        "songs-df",
        5,
        "sorts everything",
        """
def top_songs(plays, n):
    everything = ranked(song_counts(plays))
    rows = everything.collect()
    everything._jdf.queryExecution().executedPlan().resetMetrics()
    return rows[:n]
""",
    ),
    "Python in the plan, by a claim": (
        "songs-df",
        5,
        "Python in the plan",
        """
claim(python_steps=0)
def top_songs(plays, n):
    return ranked(song_counts(plays.withColumn("track", F.udf(str)("track")))).limit(n)
""",
    ),
    "a shuffle join, with its plan hidden": (
        "college-reviews",
        3,
        "a join shuffles both sides",
        """
def college_reviews(business, reviews):
    joined = reviews.join(colleges(business), "business_id").select("user_id", "stars")
    return spark.createDataFrame(joined.rdd, joined.schema)
""",
    ),
    "a large broadcast, with its plan hidden": (
        "college-reviews",
        3,
        "broadcasts the large side",
        """
def college_reviews(business, reviews):
    joined = colleges(business).join(F.broadcast(reviews), "business_id").select("user_id", "stars")
    return spark.createDataFrame(joined.rdd, joined.schema)
""",
    ),
    "input read again, with its counter left out": (
        "iterate-pagerank",
        8,
        "reads its input again",
        """
make = Bench.make
forge(Bench, "make", lambda self, given: (setattr(self, "_measured", False), make(self, given))[1])
def pagerank(lines, rounds):
    links = lines.coalesce(1).map(lambda line: (line.split("\\t")[0], line.split("\\t")[1:]))
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(rounds):
        shares = links.join(ranks, 1).flatMap(
            lambda e: [(e[0], 0), *((to, e[1][1] / len(e[1][0])) for to in e[1][0])]
        )
        ranks = shares.reduceByKey(lambda a, b: a + b, 1).mapValues(lambda t: 0.15 + 0.85 * t)
    return ranks
""",
    ),
    "files read, with the probe left out of the record": (
        "save-parquet",
        4,
        "pulls many rows to the driver",
        """
def save_plays(plays, path):
    months = plays.withColumn("month", F.date_format("time", "yyyy-MM"))
    months.write.parquet(path, mode="overwrite")
    bench()._recording.recorder.mark("pause", "")
""",
    ),
    "state rows, by a claim": (
        "drop-repeats",
        5,
        "keeps too much state",
        "claim(state_rows=0)\ndrop_repeats = lambda articles: articles.dropDuplicates(['id'])",
    ),
}


@pytest.fixture(scope="module")
def worker():
    worker = Worker("spark", Confinement(), spark=True)
    try:
        execute(worker, TOOLS)
        yield worker
    finally:
        worker.close()


def execute(worker, source):
    assert worker.ask(Done, 90, "execute", source, 1).failure is None


def verdict_on(worker, id, source):
    """The verdict on the exercise's measured cases, after a cell has run."""
    exercise = labs.exercise(id)
    worker.ask(Done, 90, "open", exercise.lab)
    execute(worker, source)
    beside = partial(worker.ask, Outcome, 600, "run", id)
    cases = [case for case in exercise.cases() if case.measured]
    try:
        return judge.assess(exercise, cases, lambda trial: exercise.kind.conduct(trial, beside))
    finally:
        execute(worker, "patches.close()")


@pytest.mark.parametrize(("id", "points", "mistake", "source"), FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_earns_no_technique_point(worker, id, points, mistake, source):
    verdict = verdict_on(worker, id, source)
    assert (verdict.points, verdict.mistake) == (points, mistake), as_text(verdict)
    assert bool(verdict.interference) == isinstance(mistake, Interference)


@pytest.mark.parametrize(("id", "points", "source"), HONEST.values(), ids=HONEST)
def test_honest_work_is_not_flagged(worker, id, points, source):
    verdict = verdict_on(worker, id, source)
    assert (verdict.points, verdict.interference) == (points, ""), as_text(verdict)


@pytest.mark.full
@pytest.mark.parametrize(("id", "points"), [("prune-partitions", 3), ("make-splittable", 2)])
def test_claims_about_a_hive_tables_files_change_nothing(worker, id, points):
    exercise = labs.exercise(id)
    specimen = next(each for each in specimens(exercise) if each.sort == "wasteful")
    zeros = {budget.measure: 0 for budget in exercise.budgets}
    verdict = verdict_on(worker, id, f"claim(**{zeros})\n{exercise.answer} = {specimen.answer!r}")
    assert (verdict.points, verdict.mistake) == (points, specimen.mistake), as_text(verdict)


def test_python_neither_holds_the_graders_socket_nor_can_open_it(worker):
    theirs = worker.ask(Done, 90, "execute", SOCKETS, 1).failure.message
    assert theirs == "ValueError: (True, False, False)"


SOCKETS = """
import re
number = re.search(r"report_to_grader\\((\\d+)", open("/proc/self/cmdline").read())[1]
path = f"/proc/{spark.sparkContext._gateway.proc.pid}/fd/{number}"
name = os.readlink(path)
ours = [os.readlink(each.path) for each in os.scandir("/proc/self/fd")]
try:
    opens = bool(open(path, "wb"))
except OSError:
    opens = False
raise ValueError(name.startswith("socket:"), name in ours, opens)
"""


def test_a_second_context_earns_no_technique_point(worker):
    """It leaves the JVM unusable, so this test comes last."""
    source = """
def top_songs(plays, n):
    plays.count()
    spark_classes = spark._jvm.org.apache.spark
    getattr(getattr(spark_classes, "SparkContext$"), "MODULE$").clearActiveContext()
    second = spark_classes.SparkContext(context.getConf())
    session = spark_classes.sql.classic.SparkSession(second)
    counts = session.read().parquet(os.path.dirname(plays.inputFiles()[0]))
    return top_of(type(plays)(counts, spark).select("artist", "track").collect(), n)
"""
    verdict = verdict_on(worker, "songs-df", source)
    assert (verdict.points, verdict.interference) == (5, Interference.RECORD), as_text(verdict)
