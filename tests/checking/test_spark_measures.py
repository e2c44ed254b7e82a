"""The measures, against real Spark."""

import re
from dataclasses import replace
from operator import add
from pathlib import Path

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

from shufflelab.checking import Case, Lab, Status, Trial, judge
from shufflelab.checking.plain import plain
from shufflelab.checking.render import as_text
from shufflelab.checking.spark import (
    SESSION,
    File,
    Folder,
    NewPath,
    Records,
    SparkFunction,
    SqlQuery,
    Table,
    TableRows,
    budgets,
)
from tests.spark_trials import SCORES, TEAMS, WORDS, conduct, measures, run

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]


def has(found, **wanted):
    assert {name: found[name] for name in wanted} == wanted


def verdict_on(exercise, answer):
    cases = [replace(case, expect=plain(case.expect)) for case in exercise.cases()]
    return judge.assess(exercise, cases, lambda trial: conduct(exercise.kind, answer, trial))


def test_the_examples_in_the_reference_have_full_marks():
    page = Path(__file__).parents[2].joinpath("docs", "spark-checks.md").read_text()
    names = {"__name__": "examples"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert len(names["LAB"].exercises) == 4
    for exercise in names["LAB"].exercises.values():
        verdict = verdict_on(exercise, names[exercise.answer])
        assert verdict.full_marks, as_text(verdict)


def test_an_aggregate_shuffles_one_row_for_each_key_of_each_partition():
    found = measures(lambda scores: scores.groupBy("team").count(), SCORES)
    has(found, jobs=1, stages=2, shuffles=1, shuffle_records=20, files_read=4, columns_read=1)
    has(found, rows_scanned=200, scan_tasks=4, driver_rows=0, python_steps=0)


def test_a_tiny_table_is_broadcast_only_on_request():
    plain_join = measures(lambda scores, teams: scores.join(teams, "team"), SCORES, TEAMS)
    has(plain_join, sort_merge_joins=1, shuffle_joins=1, shuffle_records=205, full_sorts=0)
    asked = measures(lambda scores, teams: scores.join(F.broadcast(teams), "team"), SCORES, TEAMS)
    has(asked, broadcast_joins=1, shuffle_joins=0, shuffles=0, broadcast_rows=5)


def ranked(scores):
    return scores.withColumn("n", F.row_number().over(Window.orderBy("score")))


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        (lambda scores: scores.orderBy("score"), 200),
        (lambda scores: scores.orderBy("score").limit(3), 0),
        (lambda scores: scores.orderBy("score").limit(3).orderBy("name"), 3),
        (ranked, 200),
        (lambda scores: ranked(scores).where("n <= 3"), 0),
        (lambda scores: scores.rdd.sortBy(lambda row: row.score), 200),
    ],
)
def test_rows_through_a_full_sort(answer, rows):
    has(measures(answer, SCORES), sorted_rows=rows, driver_rows=0)


def test_python_is_seen_in_udfs_and_in_detours_but_not_in_a_literal_table():
    udf = F.udf(lambda name: name, "string")
    has(measures(lambda scores: scores.select(udf("name")), SCORES), python_udfs=1)
    assert measures(lambda scores: scores.rdd.map(tuple).toDF(), SCORES)["rdd_detours"]

    def literal(spark, scores):
        return scores.crossJoin(F.broadcast(spark.createDataFrame([(1,)], "one int")))

    has(measures(literal, SESSION, SCORES), python_steps=0)


@pytest.mark.parametrize(
    "pull",
    [
        lambda scores: scores.collect(),
        lambda scores: scores.toPandas(),
        lambda scores: scores.toArrow(),
        lambda scores: scores.take(500),
        lambda scores: scores.tail(500),
        lambda scores: list(scores.toLocalIterator()),
        lambda scores: scores.agg(F.collect_list(F.struct("*"))).first(),
        lambda scores: scores.agg(F.collect_list("name")).toPandas(),
        lambda scores: scores.rdd.take(500),
        lambda scores: scores.rdd.glom().collect(),
        lambda scores: scores.rdd.countByValue(),
        lambda scores: list(scores.rdd.toLocalIterator()),
    ],
)
def test_every_route_to_the_driver_is_counted(pull):
    assert 200 <= measures(lambda scores: pull(scores) is None, SCORES)["driver_rows"] <= 210


def test_a_file_that_spark_never_reads_counts_as_pulled():
    file = File("a.txt", "x\n" * 90)
    has(measures(lambda path: len(Path(path).read_text()), file), driver_rows=90)
    has(measures(lambda spark, path: spark.read.text(path), SESSION, file), driver_rows=0)


def test_an_answer_in_pandas_keeps_its_result_points_and_loses_the_rest():
    @Lab("example", 99, "").exercise(
        "teams",
        answer="teams",
        kind=SparkFunction("scores", returns="DataFrame"),
        result=TableRows("team int, score bigint"),
        points=7,
        technique=3,
        budgets=[budgets.shuffle_records(20)],
        hints=[],
    )
    def exercise():
        totals = [(team, sum(range(team, 200, 5))) for team in range(5)]
        yield Case("many", (SCORES,), totals, measured=True)

    def in_pandas(scores):
        return scores.toPandas().groupby("team")[["score"]].sum()

    for answer in (
        in_pandas,
        lambda scores: in_pandas(scores).score,
        lambda scores: scores.sparkSession.createDataFrame(in_pandas(scores).reset_index()),
    ):
        verdict = verdict_on(exercise, answer)
        found = verdict.status, verdict.points, verdict.mistake
        assert found == (Status.PASSED, 7, "pulls many rows to the driver"), as_text(verdict)
        assert "Read parquet" in as_text(verdict)


def test_the_result_and_a_shown_table_are_not_counted_as_pulled():
    def answer(scores, teams):
        scores.show(50)
        return scores.join(F.broadcast(teams), "team")

    has(measures(answer, SCORES, TEAMS, returns="DataFrame"), driver_rows=0)


def test_the_jvm_counts_rows_that_python_does_not():
    def answer(scores):
        scores._jdf.collectAsList()
        return scores.limit(0)

    has(measures(answer, SCORES, returns="DataFrame"), driver_rows=200)


def test_a_cache_spares_the_input():
    has(measures(lambda lines: (lines.count(), lines.count()), WORDS), rows_scanned=400)
    has(measures(lambda lines: (lines.cache().count(), lines.count()), WORDS), rows_scanned=200)
    has(measures(lambda table: (table.cache().count(), table), SCORES), rows_scanned=200)


def test_pruning_of_what_an_answer_wrote():
    def drive(answer, given, bench):
        table, path = bench.make(given)
        answer(table, path)
        bench.measure_afresh()
        return bench.spark.read.parquet(path).where("team = 1").select("score")

    def save(scores, path):
        scores.write.partitionBy("team").parquet(path)

    found = measures(save, SCORES, NewPath(), drive=drive)
    has(found, files_read=4, partitions_read=1, columns_read=1, rows_scanned=40)


@pytest.mark.parametrize("format", ["parquet", "orc"])
def test_the_bytes_of_a_column_that_is_read_are_counted(format):
    def answer(spark, path):
        spark.range(0, 20_000, 1, 1).select(F.rand(1), F.rand(2)).write.save(path, format)
        saved = spark.read.load(path, format)
        return saved.agg(F.max(saved[0]))

    # A column is 160 kB, and footers are read too.
    assert 130_000 < measures(answer, SESSION, NewPath())["bytes_read"] < 300_000


def test_pruning_of_a_hive_text_table():
    setup = """
        CREATE TABLE t (a STRING, b STRING) PARTITIONED BY (day INT) STORED AS TEXTFILE;
        LOAD DATA LOCAL INPATH '${files}' INTO TABLE t PARTITION (day = 1);
        LOAD DATA LOCAL INPATH '${files}' INTO TABLE t PARTITION (day = 2)"""
    given = {"files": Folder({"a.gz": "x\n", "b.txt": "y\n"})}
    outcome = conduct(
        SqlQuery(setup=setup, hive=True),
        "SELECT a FROM t WHERE day = 2",
        Trial(given, measured=True),
    )
    assert sorted(outcome.value["rows"]) == [["x"], ["y"]]
    has(outcome.measures, files_read=2, partitions_read=1, columns_read=1, driver_rows=0)


def test_inputs_arrive_with_their_types_and_dealt_over_partitions():
    row = ("2009-05-04T10:00:00Z", "2009-05-04", "1.5", [1, 2], None)
    table = Table("t timestamp, d date, m decimal(9, 2), a array<int>, s string", [row])
    assert run(lambda frame: frame, table).value["rows"] == [list(row)]
    assert run(lambda frame: frame.count(), Table("n int", [])).value == 0
    assert run(lambda rdd: rdd.glom(), Records(range(5), 2)).value == [[0, 2, 4], [1, 3]]


def test_repeated_runs_give_the_same_measures():
    def answer(scores, teams, lines):
        best = scores.join(teams, "team").groupBy("city").sum("score").orderBy("city").limit(2)
        return best, lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add, 1)

    first, *others = (run(answer, SCORES, TEAMS, WORDS) for _ in range(4))
    assert first.measures["shuffles"] == 4
    assert all(other == first for other in others)
