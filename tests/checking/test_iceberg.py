"""The Iceberg kinds: what is read from the files is what Iceberg itself finds."""

import os
import re
import subprocess
import sys
from base64 import b64encode
from functools import partial
from pathlib import Path

import pytest

from shufflelab import labs, plan, spark_session
from shufflelab.checking import Outcome, Status, Trial, judge
from shufflelab.checking.iceberg import Commit, IcebergScript, Lake, Stored, as_result
from shufflelab.checking.local import run_here
from shufflelab.engines.servers import maven, places
from shufflelab.errors import EnvironmentProblem
from shufflelab.grading.result import State
from shufflelab.grading.submission import grade
from tests.handed_in import Handed
from tests.spark_trials import conduct

NAME = "lake.kit.numbers"
NUMBERS = {NAME: Stored("n int", [Commit([[(1,), (2,)], [(3,)]])])}
KIND = IcebergScript(settle=lambda given, lake: Outcome(value=as_result(lake.table(NAME))))
LAB = labs.load("lakehouse")


def on_spark(test):
    return pytest.mark.full(pytest.mark.group("spark-lakehouse")(test))


@on_spark
def test_the_example_in_the_reference_has_full_marks():
    page = Path(__file__).parents[2].joinpath("docs", "iceberg.md").read_text()
    names = {"__name__": "example"}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1], names)
    exercise = names["LAB"].exercises["drop-tea"]
    (case,) = exercise.cases()
    outcome = run_here(exercise, names["drop_tea"], Trial(case.given, measured=True))
    assert not exercise.result.differences(list(map(list, case.expect)), outcome.value)
    assert outcome.measures == {"data_files_written": 1, "data_files_replaced": 1}


@on_spark
def test_it_joins_a_running_session_and_opens_the_files_that_the_reader_says(spark):
    earlier = spark.range(400).selectExpr("int(id) AS n", "int(id % 7) AS k").coalesce(1)
    earlier.createOrReplaceTempView("earlier")
    assert spark_session(iceberg=True) is spark
    spark.sql(
        f"CREATE TABLE {NAME} USING iceberg PARTITIONED BY (bucket(2, k), truncate(200, n)) "
        "AS SELECT * FROM earlier"
    )
    assert earlier.count() == 400
    table = Lake.on_disk(Path(spark.conf.get("spark.sql.catalog.lake.warehouse"))).table(NAME)
    assert len(table.files) == 4
    for column, low, high, files in [("k", 3, 3, 2), ("n", 10, 20, 2), ("n", 190, 210, 4)]:
        test = f"= {low}" if low == high else f"BETWEEN {low} AND {high}"
        read = plan(f"SELECT sum(n) FROM {NAME} WHERE {column} {test}").figures["files_read"]
        assert len(table.opened(column, low, high)) == read == files


@on_spark
def test_a_file_format_that_the_reader_lacks_is_refused_with_the_reason():
    answer = f"""
        ALTER TABLE {NAME} SET TBLPROPERTIES ('write.format.default' = 'avro');
        INSERT INTO {NAME} VALUES (4)
    """
    failure = conduct(KIND, answer, Trial(NUMBERS)).failure
    assert (failure.kind, "write.format.default" in failure.message) == ("contract", True)


def files(**contents):
    named = {f"kit/numbers/metadata/{name}": data for name, data in contents.items()}
    return [["/lake", {name: b64encode(data).decode() for name, data in named.items()}]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "sent",
    [
        None,
        [],
        files(),
        files(**{"version-hint.text": b"1"}),
        files(**{"version-hint.text": b"1", "v1.metadata.json": b"[" * 10**6}),
    ],
)
def test_files_that_are_no_table_are_the_answers_fault_and_its_own_figures_are_ignored(sent):
    forged = Outcome(value=sent, measures={"data_files_written": 0})
    outcome = KIND.conduct(Trial(NUMBERS, measured=True), lambda trial: forged)
    assert (outcome.failure.kind, outcome.measures) == ("contract", {})


@pytest.mark.slow
def test_a_reader_that_cannot_work_here_is_not_the_answers_fault(monkeypatch):
    grader = os.getpid()
    monkeypatch.setattr(Lake, "parquet", lambda *_: {} if os.getpid() == grader else os._exit(1))
    kind = IcebergScript(settle=lambda given, lake: lake.parquet("a.parquet"))
    with pytest.raises(EnvironmentProblem, match="cannot read Parquet"):
        kind.conduct(Trial(NUMBERS), lambda trial: Outcome(value=files()))


@pytest.fixture
def no_jar(tmp_path, monkeypatch):
    monkeypatch.setenv(places.CACHE_SETTING, str(tmp_path / "jars"))
    monkeypatch.setattr(maven, "program", lambda: None)


def test_a_jar_that_cannot_be_fetched_is_not_the_answers_fault(no_jar):
    exercise = LAB.exercises["evolve-schema"]
    run = partial(run_here, exercise, LAB.solution(exercise))
    verdict = judge.assess(exercise, exercise.cases(), run)
    assert verdict.status is Status.ENVIRONMENT
    assert "Maven fetches the jars of iceberg" in str(verdict)


@pytest.mark.slow
def test_with_no_jar_a_submission_needs_a_regrade(no_jar, tmp_path):
    graded = grade(Handed(tmp_path, lab=LAB).save(), LAB, seed="ann")
    assert (graded.state, graded.verdicts) == (State.NEEDS_REGRADE, {})
    assert "iceberg" in graded.cause


@pytest.mark.full
def test_a_session_that_does_not_ask_for_iceberg_cannot_load_it():
    code = (
        "from shufflelab import spark_session\n"
        "for wanted in (False, True):\n"
        "    loader = spark_session(iceberg=wanted)._jvm.ClassLoader.getSystemClassLoader()\n"
        "    print(bool(loader.getResource('iceberg-build.properties')))"
    )
    said = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert (said[0], said[-1]) == ("False", "True")
