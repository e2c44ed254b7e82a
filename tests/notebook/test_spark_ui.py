"""Spark's web UI as a cell sees it. tests/browser opens its pages."""

import json
import re
import socket
from dataclasses import replace

import pytest

from shufflelab import check, compare, plan, spark_api, spark_ui
from shufflelab.engines.spark import lifecycle, web_ui
from shufflelab.errors import EnvironmentProblem, InputError
from shufflelab.notebook import spark_door

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]


@pytest.fixture
def served(spark, monkeypatch, tmp_path_factory):
    """As under a Jupyter server that has the extension."""
    monkeypatch.setenv(spark_door.FOLDER_VARIABLE, str(tmp_path_factory.mktemp("ui")))
    monkeypatch.setenv(spark_door.URL_VARIABLE, "/user/ann/spark/")
    monkeypatch.setattr(lifecycle.engine(), "url", None)


def pages(html):
    return re.findall(rf'href="/user/ann/spark/{spark_door.NAME}/([^"]*)"', html)


def test_a_plan_links_to_the_jobs_and_stages_that_the_api_describes(spark, served):
    rows = spark.range(0, 100, 1, 2).repartition(3)
    drawn = compare(as_written=True, spread=rows).plans["spread"]
    (job,) = drawn.jobs
    assert spark_api(f"jobs/{job}")["description"] == "spread"
    tasks = spark_api(f"stages/{drawn.stages[0]}/0/taskList", length=10)
    assert [t["taskMetrics"]["shuffleWriteMetrics"]["recordsWritten"] for t in tasks] == [50, 50]
    job_page, query_page = pages(drawn._repr_html_())
    assert job_page == f"jobs/job/?id={job}"
    assert "Exchange" in spark_api(f"sql/{query_page.partition('=')[2]}")["planDescription"]
    with pytest.raises(InputError, match="unknown job"):
        spark_api("jobs/999999")


def test_a_verdict_links_to_the_job_of_the_case_that_it_names(served, monkeypatch):
    shown = []
    monkeypatch.setattr("shufflelab.notebook.check.display", lambda it, **_: shown.append(it))
    verdict = check("words-rdd", lambda lines: lines.map(lambda line: (line, 1)))
    case = re.search('"(.*)"', verdict.headline)[1]
    job = pages(shown[0].html)[-1].partition("=")[2]
    assert spark_api(f"jobs/{job}")["description"] == f"Check words-rdd: {case}"


def test_only_the_door_gives_the_token(spark, served):
    link = spark_ui()
    with socket.socket(socket.AF_UNIX) as door:
        door.connect(spark_door.socket_path(re.search(spark_door.NAME, link.text)[0]))
        token = json.loads(door.makefile().readline())["authorization"]
    assert token == web_ui.web_ui(lifecycle.engine()).authorization
    assert token.rpartition(".")[2] not in link.html + repr(lifecycle.engine().web_ui)
    assert not [key for key, _ in spark.sparkContext.getConf().getAll() if "secret" in key.lower()]


def test_with_no_server_there_is_no_dead_link_and_in_grading_no_ui(spark, monkeypatch):
    monkeypatch.delenv(spark_door.FOLDER_VARIABLE, raising=False)
    assert "href" not in plan(spark.range(3))._repr_html_() + spark_ui().html
    with pytest.raises(EnvironmentProblem, match="off in grading"):
        web_ui.web_ui(replace(lifecycle.engine(), graded=True))
