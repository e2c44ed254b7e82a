"""Lab 03's rule for stages is Spark's own."""

from random import Random

import pytest

from data_fetch.spark import ACTIONS, TRANSFORMATIONS, run_program
from graders.hidden.spark import stages_run
from shufflelab import labs
from shufflelab.engines.spark import lifecycle
from shufflelab.engines.spark.recording import Recording

pytestmark = pytest.mark.group("spark")

PUBLIC = [case.given[0] for case in labs.exercise("count-stages").cases() if not case.parts]
DRAWN = [[*Random(seed).choices([*TRANSFORMATIONS, *ACTIONS], k=9), "count"] for seed in range(4)]


@pytest.mark.slow
@pytest.mark.parametrize("program", PUBLIC + DRAWN, ids=" ".join)
def test_spark_runs_the_stages_that_the_oracle_says(spark, program):
    with Recording(lifecycle.engine()) as recording:
        run_program(spark.sparkContext, program)
    ran = {stage.id for stage in recording.work.stages}
    jobs = [sum(stage.id in ran for stage in job.stages) for job in recording.work.jobs]
    assert jobs == stages_run((program,))
