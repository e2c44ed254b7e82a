"""What makes a task and an engine's JVM start sooner is in force."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shufflelab.engines import archives
from shufflelab.engines.java import java_command, run_java, spark_home
from tests.waiting import wait_for


def test_a_task_does_not_import_setuptools_until_mrjob_compares_versions():
    code = """
import sys
import shufflelab.engines.mapreduce.driver
from mrjob.compat import version_gte
print("setuptools" in sys.modules, "distutils.version" in sys.modules, version_gte("2.10", "2.9"))
"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said == "False False True\n"


@pytest.mark.long
def test_classes_are_archived_in_the_background_once_and_a_bad_note_is_dropped(tmp_path):
    (folder := tmp_path / "an engine").mkdir()
    jars = [Path(shutil.copy(next(spark_home().glob("jars/commons-codec-*")), folder))]
    main = "org.apache.commons.codec.cli.Digest"

    def is_archived():
        program = archives.running(main, folder, jars)
        done = run_java(java_command("-Xlog:class+load", *program, "MD5", "a"))
        assert "0cc175b9c0f1b6a831c399e269772661" in done.stdout, done.stderr
        return f"{main} source: shared objects file" in done.stdout

    assert not is_archived()
    (folder / "loaded" / "torn.list").write_text("@lambda-proxy half\n")
    archives.make(folder)
    assert not is_archived()
    (stale := folder / "shufflelab-of-another-java.jsa").touch()
    archives.improve(folder)
    wait_for(lambda: not stale.exists(), seconds=300)
    assert is_archived()
    (archive,) = folder.glob("*.jsa")
    made = archive.stat().st_ino
    archives.make(folder)
    assert archive.stat().st_ino == made
