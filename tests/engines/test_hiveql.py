"""HiveQL on Spark. test_hive.py has a real HiveServer2 judge the same samples."""

import re
from pathlib import Path

import pytest

from shufflelab.checking import Trial
from shufflelab.checking.spark import HiveQuery, SparkFunction, Table, hiveql
from shufflelab.engines.spark.hiveql import SETTINGS
from shufflelab.engines.spark.sql import StatementFailed, masked, statements
from shufflelab.failures import BrokenContract

TABLES = """
    CREATE TABLE t (a STRING, b STRING, views BIGINT) STORED AS TEXTFILE;
    CREATE TABLE p (a STRING) PARTITIONED BY (dt STRING) STORED AS TEXTFILE
"""
_SAMPLES = Path(__file__).with_name("hiveql_samples.sql").read_text(encoding="utf-8")
ACCEPTED, REFUSED = (
    [each.text for each in statements(half)] for half in _SAMPLES.split("-- Hive refuses these.")
)
VIEWS = {"t": Table("a string, views int", [("x", 1), ("x", 3), ("y", 2)], partitions=1)}


def test_masking_hides_comments_and_quoted_text_and_moves_nothing():
    text = "SELECT 'a;\\'b' /* QUALIFY\n */, `order` -- it's\nFROM t"
    assert masked(text) == "SELECT '_____'           \n   , `_____`        \nFROM t"


@pytest.mark.full
def test_a_check_accepts_exactly_the_samples_that_hive_accepts():
    def accepts(bench, statement):
        try:
            hiveql.run(bench, statement)
        except (StatementFailed, BrokenContract):
            return False
        return True

    def drive(answer, given, bench):
        bench.sql(TABLES)
        return [each for each in ACCEPTED + REFUSED if accepts(bench, each) != (each in ACCEPTED)]

    outcome = SparkFunction(drive=drive, hive=True, conf=SETTINGS).run(print, Trial(()))
    assert outcome.value == [], outcome.failure or "\n".join(outcome.value)


@pytest.mark.slow
@pytest.mark.group("spark")
@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (
            "SELECT a, views FROM t QUALIFY rank() OVER (PARTITION BY a ORDER BY views DESC) = 1 "
            "ORDER BY a DESC",
            [["y", 2], ["x", 3]],
        ),
        (
            "WITH u AS (SELECT views, rank() OVER (ORDER BY views) AS r FROM t -- all\n"
            "QUALIFY (r > 1 AND r < 3)) SELECT views, 1 / 0, 'QUALIFY' FROM u",
            [[2, None, "QUALIFY"]],
        ),
        (
            "SELECT mid(mid('a,b)c', 2), 1, 3), field(a, 'z', 'y'), field(a, 'z'), 'mid(a)', "
            "index(array_slice(array(5, 6, 7), 1, 2), 0), isnottrue(NULL = 1) FROM t WHERE a = 'y'",
            [[",b)", 2, 0, "mid(a)", 6, True]],
        ),
    ],
)
def test_what_only_hive_has_gives_hives_rows(query, rows):
    assert HiveQuery().run(query, Trial(VIEWS)).value["rows"] == rows


@pytest.mark.slow
@pytest.mark.group("spark")
@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT upper(a) AS b FROM t GROUP BY b", "not its alias"),
        ("SELECT a FROM (SELECT a FROM t) WHERE a > ''", "Give every subquery a name"),
        ("SELECT a FROM t WHERE StartsWith(a, 'x')", "no function `startswith`"),
        ("SELECT 1,\n  count(*) AS rows\nFROM t", "\ncount(*) AS rows\nHive says: "),
        ("SELECT 1; SELECT 2", "one statement, and this cell has 2"),
    ],
)
def test_a_refusal_says_what_to_change(query, reason):
    assert reason in HiveQuery().run(query, Trial(VIEWS)).failure.message


@pytest.mark.slow
@pytest.mark.group("spark")
def test_a_function_that_spark_cannot_imitate_is_not_blamed_on_the_student():
    outcome = HiveQuery().run("SELECT murmur_hash(a) FROM t", Trial(VIEWS))
    assert re.search(hiveql._NOT_IMITATED, outcome.failure.message), outcome.failure.message
