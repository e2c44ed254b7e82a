"""What an answer may do wrong, and what it may not leave behind."""

import os
import signal
import time

import pytest
from pyspark.sql import functions as F

from shufflelab.checking import Trial
from shufflelab.checking.spark import SESSION, Records, SparkFunction, SqlQuery, SqlScript
from shufflelab.checking.spark.guard import Limits
from shufflelab.engines.spark import session
from tests.spark_trials import SCORES, TEAMS, WORDS, measures, run

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]
BRIEF = Limits(python=0.7)
CACHED = []  # Spark forgets a cached RDD that nothing refers to


def spin(*_):
    while True:
        pass


def spin_and_swallow(_):
    while True:
        try:
            while True:
                try:  # noqa: SIM105
                    spin()
                except:  # noqa: E722
                    pass
        except:  # noqa: E722
            pass


def unwritten(line):
    raise NotImplementedError


def hoard(_):
    kept = []
    while True:
        kept.append(b"x" * 1_000_000)
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("answer", "limits", "kind"),
    [
        (spin_and_swallow, BRIEF, "too slow"),
        (lambda scores: scores.rdd.map(spin), BRIEF, "too slow"),
        (lambda scores: scores.select(F.udf(spin)("name")), BRIEF, "too slow"),
        (lambda scores: scores.sparkSession.range(10**15).count(), Limits(jvm=1.5), "too slow"),
        (lambda scores: time.sleep(1000), Limits(wall=1), "too slow"),
        (hoard, Limits(memory=50_000_000), "out of memory"),
    ],
)
def test_an_answer_without_end_is_stopped_and_the_next_one_runs(answer, limits, kind):
    assert run(answer, SCORES, limits=limits).failure.kind == kind
    assert run(lambda rdd: rdd.count(), Records([1], 1), measured=False).value == 1
    assert session().sparkContext.statusTracker().getActiveJobsIds() == []


def test_a_loop_on_the_driver_is_stopped_and_pointed_at():
    failure = run(spin, limits=BRIEF).failure
    assert (failure.kind, failure.frames[-1].function) == ("too slow", "spin")


def test_prints_are_captured_from_the_driver_and_the_workers(capfd):
    def answer(rdd):
        print("on the driver")
        return rdd.map(lambda record: print("on a worker"))

    assert run(answer, Records([1])).printed == "on the driver\non a worker\n"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("answer", "kind", "says", "line"),
    [
        (lambda df: df.select("nmae"), "raised", "with name `nmae` cannot be resolved", "nmae"),
        (lambda df: df.select(F.col("score") / 0), "raised", "[DIVIDE_BY_ZERO]", "/ 0"),
        (lambda df: df.rdd.map(lambda row: row[9]), "raised", "IndexError: tuple", "row[9]"),
        (lambda df: df.select(F.udf(lambda s: s + 1)("name")), "raised", "TypeError", "s + 1"),
        (lambda df: df.rdd.map(lambda row: df.count()), "raised", "cannot be sent", None),
        (lambda df: df.rdd.reduceByKey(max), "raised", "too many values to unpack", None),
        (lambda df: df.rdd.map(lambda r: unwritten(r)), "not attempted", "", "raise NotImpl"),
        (lambda df: input(), "contract", "input()", "input"),
        (lambda df: df.rdd.map(lambda row: input()), "contract", "input()", "input"),
        (lambda df: df.sparkSession.stop(), "contract", "stop()", "stop"),
        (lambda df: df.show(), "contract", "returned None", None),
        (lambda df: df.rdd, "contract", "must return a DataFrame, and it returned an RDD", None),
    ],
)
def test_an_error_is_one_line_and_points_at_the_answers_own(answer, kind, says, line):
    failure = run(answer, SCORES, returns="DataFrame" if "return" in says else None).failure
    assert (failure.kind, says in failure.message) == (kind, True), failure
    assert "\n" not in failure.message
    assert "SQLSTATE" not in failure.message
    if line:
        assert line in failure.frames[-1].source


@pytest.mark.parametrize(
    ("script", "says", "line"),
    [
        ("-- a;\nSELECT 1;\nSELECT name,\n  nope\nFROM scores", "`nope` cannot be resolved", 4),
        ("SELECT name\nFROM scores\nWHERE WHERE 1 1", "[PARSE_SYNTAX_ERROR]", 3),
        ("\nSELECT name,\n  CAST(name AS INT) FROM scores", "[CAST_INVALID_INPUT]", 3),
        ("SELECT *\nFROM scroes", "`scroes` cannot be found", 2),
    ],
)
def test_an_error_in_sql_names_its_line(script, says, line):
    failure = SqlQuery().run(script, Trial({"scores": SCORES})).failure
    assert says in failure.message
    assert [(frame.line, frame.source) for frame in failure.frames] == [
        (line, script.split("\n")[line - 1].strip())
    ]


def state(spark):
    return (
        spark.conf.get("spark.sql.autoBroadcastJoinThreshold"),
        spark.conf.get("spark.sql.caseSensitive"),
        spark.catalog.currentDatabase(),
        sorted(table.name for table in spark.catalog.listTables()),
        spark._jsparkSession.sharedState().cacheManager().isEmpty(),
        spark.sparkContext._jsc.hadoopConfiguration().get("textinputformat.record.delimiter"),
    )


def meddle(spark):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "1000000")
    spark.conf.set("spark.sql.caseSensitive", "true")
    spark.sql("CREATE DATABASE meddled")
    spark.sql("USE meddled")
    spark.range(3).write.saveAsTable("kept")
    spark.range(3).cache().createOrReplaceTempView("seen")
    spark.sparkContext._jsc.hadoopConfiguration().set("textinputformat.record.delimiter", " ")
    CACHED.append(spark.sparkContext.parallelize([1]).cache())
    return CACHED[-1].id()


@pytest.mark.parametrize("hive", [False, True])
def test_an_answer_leaves_nothing_for_the_next(hive):
    clean = run(state, SESSION, hive=hive).value
    assert clean == ["-1", "false", "default", [], True, None]
    cached = run(meddle, SESSION, hive=hive).value
    assert run(state, SESSION, hive=hive).value == clean
    assert cached not in session().sparkContext._jsc.getPersistentRDDs()
    assert not run(meddle, SESSION, hive=hive).failure


def test_the_notebooks_state_and_a_checks_do_not_meet(spark):
    try:
        cached = meddle(spark)
        theirs = state(spark)
        assert measures(lambda a, b: a.join(b, "TEAM"), SCORES, TEAMS)["sort_merge_joins"] == 1
        assert run(lambda lines: lines.count(), WORDS).value == 200
        assert not run(meddle, SESSION, hive=True).failure
        run(lambda: spark.catalog.clearCache())
        assert state(spark) == theirs
        assert spark.table("kept").count() == 3
        assert cached in spark.sparkContext._jsc.getPersistentRDDs()
    finally:
        spark.sparkContext._jsc.hadoopConfiguration().unset("textinputformat.record.delimiter")
        spark.conf.unset("spark.sql.autoBroadcastJoinThreshold")
        spark.conf.unset("spark.sql.caseSensitive")
        spark.catalog.dropTempView("seen")
        spark.sql("USE default")
        spark.sql("DROP DATABASE IF EXISTS meddled CASCADE")


def test_an_answer_may_use_the_notebooks_own_spark_variable(spark):
    def answer(scores):
        scores.createOrReplaceTempView("mine")
        return spark.sql("SELECT max(score) FROM mine")

    assert run(answer, SCORES).value["rows"] == [[199]]


def test_a_probe_that_fails_says_what_was_missing():
    failure = SqlScript(probe="SELECT * FROM made", hive=False).run("SELECT 1", Trial({})).failure
    assert (failure.kind, failure.frames) == ("contract", [])
    assert "`made` cannot be found" in failure.message


def test_a_stop_by_the_student_is_not_swallowed():
    def interrupted():
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)

    with pytest.raises(KeyboardInterrupt):
        run(interrupted)
    SparkFunction().control()
