"""A second user tries every port of a Spark that the test has started."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from shufflelab.system.processes import tree
from tests.engines.test_mapreduce import ENDLESS
from tests.engines.test_spark_session import start
from tests.strangers import STRANGER, as_root, listening, needs_a_second_user
from tests.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.long, needs_a_second_user]

ROW = "Ann's private row"
CLIENT = Path(__file__).with_name("spark_client.py").read_text()


def replies_to_a_stranger(process, app="app", block="rdd_0_0"):
    addresses = listening(tree(process.pid))
    assert {host.removeprefix("::ffff:") for host, _ in addresses} == {"127.0.0.1"}
    return json.loads(as_root(CLIENT, STRANGER, app, block, *(port for _, port in addresses)))


def assert_refused(replies):
    assert ROW not in str(replies)
    # The driver and the block manager.
    assert sum("Expected SaslMessage" in reply for reply in replies["fetch_block"]) == 2
    assert not any(reply.startswith("HTTP/1.1 200") for reply in replies["get_page"])
    assert not any(reply.startswith("!y") for reply in replies["call_java"])
    assert sum("Authentication error" in reply for reply in replies["call_java"]) == 1


def test_a_cached_row_is_refused_though_spark_as_it_comes_would_give_it(tmp_path):
    code = f"""
        from pyspark import SparkContext
        from shufflelab import spark_api

        def hold(context):
            rows = context.parallelize([{ROW!r}], 1).map(str).cache()
            rows.count()
            print(context.applicationId, f"rdd_{{rows.id()}}_0", flush=True)
            input()

        context = session().sparkContext
        spark_api("jobs")
        hold(context)
        total = context.accumulator(0)
        context.parallelize([1, 2], 1).foreach(total.add)
        assert total.value == 3
        conf = context.getConf().set("spark.authenticate", "false")
        context.stop()
        hold(SparkContext(conf=conf))
    """
    # In so long a TMPDIR, Python's workers and accumulator cannot use Unix sockets.
    (folder := tmp_path / ("long" * 15)).mkdir()
    with start(code, folder, PYSPARK_PYTHON=sys.executable) as process:
        replies = replies_to_a_stranger(process, *process.stdout.readline().split())
        assert_refused(replies)
        assert any(reply.startswith("HTTP/1.1 403") for reply in replies["get_page"])
        print(file=process.stdin, flush=True)
        replies = replies_to_a_stranger(process, *process.stdout.readline().split())
        assert ROW in "".join(replies["fetch_block"])
        process.communicate("\n")


def test_mrjobs_spark_runner_refuses_too(tmp_path):
    started = tmp_path / "started"
    with subprocess.Popen([sys.executable, "-c", ENDLESS, "mrjob-spark", started]) as caller:
        try:
            wait_for(started.exists, caller, seconds=300)
            assert_refused(replies_to_a_stranger(caller))
        finally:
            caller.kill()
