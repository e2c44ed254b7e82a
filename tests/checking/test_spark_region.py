"""A Spark answer meets the time zone and encoding of grading, on any machine."""

import json
import os
import subprocess
import sys

import pytest

CHECK = """
import json, locale, os, time
from datetime import datetime
from shufflelab.checking import Trial
from shufflelab.checking.spark import SESSION, SparkFunction
from shufflelab.engines.spark import session

def in_python(_):
    return datetime(1970, 1, 2).timestamp(), locale.getpreferredencoding().upper()

def answer(spark):
    java = spark._jvm.java
    return {
        "driver": in_python(0),
        "worker": spark.sparkContext.parallelize([0], 1).map(in_python).first(),
        "jvm": (
            java.sql.Timestamp.valueOf("1970-01-02 00:00:00").getTime() / 1000,
            java.nio.charset.Charset.defaultCharset().name(),
        ),
        "sql": spark.sql("SELECT unix_timestamp('1970-01-02 00:00:00')").first()[0],
    }

session().conf.set("spark.sql.session.timeZone", "America/New_York")
os.environ["TZ"] = "EST5EDT"
time.tzset()
print(json.dumps(SparkFunction().run(answer, Trial((SESSION,))).value))
"""


@pytest.mark.slow
@pytest.mark.long
def test_neither_the_machine_nor_an_earlier_cell_moves_an_answer_to_new_york():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | {"TZ": "America/New_York"} | ascii_only
    found = json.loads(subprocess.check_output([sys.executable, "-c", CHECK], env=environment))
    a_day = [86400, "UTF-8"]
    assert found == {"driver": a_day, "worker": a_day, "jvm": a_day, "sql": 86400}
