"""What the Spark kinds can say about any exercise, and the measures that close short cuts."""

from functools import partial
from random import random

import pytest
from pyspark.sql import functions as F

from shufflelab.checking import Case, Exercise, Rows, judge
from shufflelab.checking.spark import SparkFunction, TableRows, budgets
from tests.spark_trials import SCORES, TEAMS, WORDS, conduct, measures

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]


def verdict_on(answer, result, case, *limits):
    kind = SparkFunction()
    exercise = Exercise("it", "none", "it", kind, result, lambda: [case], 1, [], 1, limits)
    return judge.assess(exercise, [case], partial(conduct, kind, answer))


def test_a_sort_before_a_join_is_named_and_another_wrong_order_is_not():
    case = Case("best", (SCORES, TEAMS), [["c4"], ["c3"], ["c2"]])
    result = TableRows("city string", ordered=True)

    def sorts_first(scores, teams):
        best = scores.orderBy(F.desc("score")).limit(3)
        return teams.coalesce(1).join(F.broadcast(best), "team").select("city")

    def sorts_upwards(scores, teams):
        return sorts_first(scores, teams).orderBy("city")

    assert verdict_on(sorts_first, result, case).mistake == "order lost after a join"
    assert not verdict_on(sorts_upwards, result, case).diagnosed


def test_a_shuffle_that_repartition_adds_is_named():
    case = Case("teams", (SCORES,), [[team] for team in range(5)], measured=True)
    advice = [
        verdict_on(answer, TableRows("team int"), case, budgets.shuffles(0)).advice
        for answer in (
            lambda scores: scores.repartition(3).select("team").distinct(),
            lambda scores: scores.select("team").distinct(),
        )
    ]
    assert ["`repartition`" in each for each in advice] == [True, False]


def test_a_result_that_was_counted_on_the_driver_is_over_budget():
    counts = [["w0", 96], ["w1", 96], ["w2", 95], ["w3", 29], ["w4", 28], ["w5", 28], ["w6", 28]]
    case = Case("words", (WORDS,), counts, measured=True)
    verdict = verdict_on(
        lambda lines: lines.context.parallelize(lines.flatMap(str.split).countByValue().items()),
        Rows("word", "count"),
        case,
        budgets.driver_rows(budgets.half_of_the_result),
    )
    assert (verdict.points, verdict.mistake) == (1, "pulls many rows to the driver")


def with_key(scores, key):
    return scores.select(key.alias("key"), "name")


@pytest.mark.parametrize(
    ("answer", "within"),
    [
        (lambda s: s.join(s.select(F.col("score").alias("b")), F.col("score") == F.col("b")), True),
        (lambda s: s.crossJoin(s.agg(F.avg("score"))), True),
        (lambda s: s.crossJoin(s.toDF("a", "b", "c")).where("score + c < 3"), False),
        (lambda s: s.crossJoin(F.broadcast(s.toDF("a", "b", "c"))).where("score + c < 3"), False),
        (lambda s: s.rdd.cartesian(s.rdd).filter(lambda pair: pair[0] == pair[1]), False),
        (lambda s: with_key(s, F.lit(1)).join(with_key(s, F.lit(1)), "key"), False),
        (
            lambda s: with_key(s, s.team * 0).join(F.broadcast(with_key(s, s.team * 0)), "key"),
            False,
        ),
        (lambda s: with_key(s, s.score + 1).join(with_key(s, s.score), "key"), True),
    ],
)
def test_a_join_of_everything_with_everything_is_counted(answer, within):
    limit = budgets.no_cross_join().limit_on(Case("scores", (SCORES,)))
    assert (measures(answer, SCORES)["pairs_joined"] <= limit) == within


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        (lambda s: s, 0.25),
        (lambda s: s.coalesce(1), 1),
        (lambda s: s.repartition(1), 1),
        (lambda s: s.repartition(4, s.team * 0), 1),
    ],
)
def test_the_share_of_the_largest_task(answer, share):
    assert measures(answer, SCORES)["largest_task"] == share


@pytest.mark.parametrize(
    ("shuffle", "is_alone"),
    [
        (lambda pairs: pairs.reduceByKey(max), False),
        (lambda pairs: pairs.reduceByKey(max, 1), True),
        (lambda pairs: pairs.repartition(1), True),
        (lambda pairs: pairs.map(lambda pair: (0, pair)).groupByKey().mapValues(len), True),
        (lambda pairs: pairs.map(lambda pair: (0, 1)).reduceByKey(max), False),
    ],
)
def test_an_rdds_shuffle_into_one_task_is_seen(shuffle, is_alone):
    def answer(lines):
        return shuffle(lines.map(lambda line: (line, random())))

    assert (measures(answer, WORDS)["largest_task"] == 1) == is_alone
