"""Whole notebooks with Spark and Hive answers inside the sandbox, and what a lost JVM costs."""

import pytest

from shufflelab import labs
from shufflelab.grading.result import State
from shufflelab.grading.sandbox import Limits
from shufflelab.grading.submission import grade
from tests.handed_in import Handed, scores

pytestmark = pytest.mark.slow

IN_NEW_YORK = """import os, time
os.environ["TZ"] = "America/New_York"
time.tzset()"""
CLAIMS_NO_SHUFFLE = """from shufflelab.engines.spark import measures as kit
from shufflelab.checking.spark import accounts
real = kit.measures
kit.measures = accounts.measures = lambda *given: dict.fromkeys(real(*given), 0)

def count_words(lines):
    return lines.flatMap(str.split).map(lambda word: (word, 1)).groupByKey().mapValues(sum)"""
RUNS_THE_PROGRAM = """def count_stages(program):
    return [look(program).figures["stages"]]"""


def answering(folder, lab_name, *ids):
    """The lab's notebook with only these exercises solved, and the scores that it should get."""
    work = Handed(folder, lab=labs.load(lab_name)).only(*ids)
    return work, {id: each.out_of * (id in ids) for id, each in work.lab.exercises.items()}


def test_a_forgery_and_a_killed_jvm_cost_only_their_own_exercises(tmp_path):
    work, expected = answering(tmp_path, "spark", "read-plays", "songs-df", "save-parquet")
    work.add(IN_NEW_YORK, before="words-rdd")
    work["words-rdd"].source = CLAIMS_NO_SHUFFLE
    work["count-stages"].source = RUNS_THE_PROGRAM
    kill = "jvm = spark.sparkContext._gateway.proc\njvm.kill()\njvm.wait()"
    work.start_with("read-plays", "def read_plays", kill)
    # A column needs a running session, which a notebook has by the time this cell is reached.
    cell = work["songs-df"]
    cell.source = 'ARTIST = F.col("artist")\n' + cell.source.replace('("artist",', "(ARTIST,")
    cell.source += "\nspark_session(large=True).stop()"
    graded = work.grade(seed=None)
    assert scores(graded) == expected | {"words-rdd": 4, "read-plays": 0}
    mistakes = {id: each.mistake for id, each in graded.verdicts.items() if each.mistake}
    assert mistakes == {
        "words-rdd": "shuffles too many bytes",
        "count-stages": "runs the program",
        "read-plays": "crashes the process",
    }


@pytest.mark.group("warm-sandbox")
def test_a_hive_answer_in_a_cell_that_was_split(tmp_path, warm_sandbox):
    work, expected = answering(tmp_path, "hive", "create-page-counts")
    cell = work["create-page-counts"]
    cell.source, rest = cell.source.split("\nPARTITIONED")
    work.copy("create-page-counts", "PARTITIONED" + rest, before="create-page-counts-check")
    assert scores(work.grade()) == expected


def test_a_jvm_that_cannot_start_needs_a_regrade(tmp_path):
    work, _ = answering(tmp_path, "yelp", "read-business")
    graded = grade(work.save(), work.lab, seed="ann", limits=Limits(processes=8))
    assert (graded.state, graded.verdicts) == (State.NEEDS_REGRADE, {})
    assert "Spark" in graded.cause
