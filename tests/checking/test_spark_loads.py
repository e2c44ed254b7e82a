"""The measures of one task's load, of the pairs that a join tries, and of files written."""

import pytest
from pyspark.sql import functions as F

from shufflelab.checking.spark import NewPath
from tests.spark_trials import SCORES, TEAMS, measures, run

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        (lambda scores: scores, 50),
        (lambda scores: scores.repartition(F.col("score") < 0), 200),
        (
            lambda scores: scores.agg(F.collect_list("name").alias("all")).select(F.explode("all")),
            200,
        ),
    ],
)
def test_the_fullest_task_counts_rows_that_are_read_shuffled_or_unpacked(answer, rows):
    assert measures(answer, SCORES)["fullest_task"] == rows


@pytest.mark.parametrize(
    ("keyed", "how", "rows", "pairs"),
    [(False, "inner", 10, 1000), (True, "inner", 10, 200), (True, "left", 200, 1000)],
)
def test_pairs_that_fail_a_joins_condition_count_as_compared(keyed, how, rows, pairs):
    def answer(scores, teams):
        if keyed:
            on = (scores.team == teams.team) & (F.length(F.concat("name", "city")) < 5)
            return scores.join(teams, on, how)
        return scores.join(F.broadcast(teams), scores.score < teams.team)

    outcome = run(answer, SCORES, TEAMS)
    assert (len(outcome.value["rows"]), outcome.measures["pairs_compared"]) == (rows, pairs)


def test_copies_and_files_are_counted():
    def answer(teams, path):
        copies = teams.coalesce(1).withColumn("copy", F.explode(F.lit([1, 2, 3])))
        copies.write.partitionBy("copy").parquet(path)

    found = measures(answer, TEAMS, NewPath())
    assert (found["rows_exploded"], found["files_written"]) == (15, 3)
