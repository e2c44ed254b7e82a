"""Finding Java, and `shufflelab doctor`."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from click.testing import CliRunner

from shufflelab.cli import doctor, main
from shufflelab.engines.java import java_home
from shufflelab.errors import EnvironmentProblem
from tests.laptop import on_a_laptop

DOCTOR = [sys.executable, "-m", "shufflelab", "doctor"]


def jdk(home, version, program="exit 0"):
    (home / "bin").mkdir(parents=True)
    (home / "release").write_text(f'IMPLEMENTOR="N/A"\nJAVA_VERSION="{version}"\n')
    (home / "bin" / "java").write_text(f"#!/bin/sh\n{program}\n")
    (home / "bin" / "java").chmod(0o755)
    return home


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with no Java: our Python is in env/, and PATH is bin/."""
    folder = tmp_path.resolve()
    (folder / "bin").mkdir()
    monkeypatch.setattr(
        "shufflelab.engines.java.sys",
        SimpleNamespace(platform="linux", prefix=folder / "env", base_prefix=folder / "env"),
    )
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.chdir(folder)
    return folder


def test_our_own_java_wins_then_java_home_then_path(bare, monkeypatch):
    (bare / "bin" / "java").symlink_to(jdk(bare / "on path", "17.0.2") / "bin" / "java")
    assert java_home() == bare / "on path"
    monkeypatch.setenv("JAVA_HOME", str(jdk(bare / "set", "21")))
    assert java_home() == bare / "set"
    ours = jdk(bare / "env" / "lib" / "jvm", "21.0.10")
    assert java_home() == ours


@pytest.mark.parametrize(
    ("version", "major"), [("1.8.0_412", 8), ("11.0.2", 11), ("23", 23), ("25.0.1", 25)]
)
def test_a_java_that_spark_cannot_use_is_named_or_passed_over(bare, monkeypatch, version, major):
    monkeypatch.setenv("JAVA_HOME", str(jdk(bare / "wrong", version)))
    with pytest.raises(EnvironmentProblem, match=f"wrong holds Java {major}. Install Java 21"):
        java_home()
    (bare / "bin" / "java").symlink_to(jdk(bare / "right", "21.0.1") / "bin" / "java")
    assert java_home() == bare / "right"


def test_a_java_home_that_is_gone_is_named(bare, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(bare / "gone"))
    with pytest.raises(EnvironmentProblem, match="gone holds no Java"):
        java_home()


def shim(folder, program):
    (folder / "bin" / "java").write_text(f"#!/bin/sh\n{program}\n")
    (folder / "bin" / "java").chmod(0o755)


def test_the_stub_of_a_mac_with_no_java_is_no_java(bare):
    shim(bare, "echo Unable to locate a Java Runtime. >&2; exit 1")
    with pytest.raises(EnvironmentProblem, match="none was found"):
        java_home()


@pytest.fixture
def real_java():
    return java_home()


@pytest.mark.slow
def test_a_shim_is_asked_where_its_java_is(real_java, bare):
    shim(bare, f'exec "{real_java}/bin/java" "$@"')
    assert java_home() == real_java


def examine(*options):
    result = CliRunner().invoke(main, ["doctor", *options], catch_exceptions=False)
    states = {
        name: state for state, name in re.findall(r"^(ok|note|missing) +(\w+)", result.output, re.M)
    }
    return result, states


@pytest.fixture
def healthy(bare, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(jdk(bare / "jdk", "21")))
    monkeypatch.setattr(doctor, "LIBRARIES", {"mrjob": "mrjob.job"})
    monkeypatch.setattr(doctor.sandbox, "problem", lambda: None)
    monkeypatch.setattr(doctor, "_spark", lambda: doctor.Finding("ok", "ran a job"))
    monkeypatch.setattr(doctor, "student_notebooks", lambda: [bare / "00_shuffle.ipynb"])
    return bare


def test_with_no_java_it_fails_and_says_how_to_get_one(healthy, monkeypatch):
    assert examine()[0].exit_code == 0
    monkeypatch.delenv("JAVA_HOME")
    result, states = examine()
    assert (result.exit_code, states["Java"], states["mrjob"]) == (1, "missing", "ok")
    assert "openjdk=21" in result.output
    assert result.output.endswith("Not ready. Missing: Java.\n")


def test_a_java_that_does_not_start_is_missing(healthy, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(jdk(healthy / "bad", "21", "echo no libjli >&2; exit 1")))
    result, states = examine()
    assert states["Java"] == "missing"
    assert "does not start: no libjli" in result.output


def test_a_library_that_does_not_import_is_missing(healthy, monkeypatch):
    monkeypatch.setitem(sys.modules, "mrjob.job", None)
    result, states = examine()
    assert (result.exit_code, states["mrjob"]) == (1, "missing")
    assert "pip install" in result.output


@pytest.mark.parametrize(
    ("size", "state", "status"), [(0.5, "missing", 1), (3, "note", 0), (8, "ok", 0)]
)
def test_memory_and_disk(healthy, monkeypatch, size, state, status):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=size * 1e9))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size * 1e9))
    result, states = examine()
    assert (states["memory"], states["disk"], result.exit_code) == (state, state, status)


def test_only_an_instructor_needs_the_sandbox(healthy, monkeypatch):
    monkeypatch.setattr(doctor.sandbox, "problem", lambda: "Install bubblewrap.")
    result, states = examine()
    assert (result.exit_code, states["sandbox"]) == (0, "note")
    assert "Install bubblewrap." in result.output
    assert examine("--instructor")[0].exit_code == 1
    (healthy / "nbgrader_config.py").touch()
    assert examine()[1]["sandbox"] == "missing"


@pytest.mark.slow
def test_a_spark_that_cannot_start_is_found_though_java_can(tmp_path):
    variables = os.environ | {"SPARK_SUBMIT_OPTS": "-Xss1k"}
    result = subprocess.run(DOCTOR, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert re.search(r"^missing +Spark .*stack size .* too small", result.stdout, re.M)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "Not ready. Missing: Spark.")


@pytest.mark.slow
@pytest.mark.long
def test_an_ordinary_laptop_is_ready(tmp_path):
    command, variables = on_a_laptop(DOCTOR, tmp_path)
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert re.search(r"^ok +Spark +started in \d+ s", result.stdout, re.M), result.stdout
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^ok +notebooks +00_shuffle, 01_lastfm", result.stdout, re.M)
    assert re.search(r"^ok +pyspark +4\.", result.stdout, re.M)


def test_engines_that_are_not_installed_are_notes_and_a_bad_setting_is_not(healthy, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_CACHE", str(healthy))
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(healthy))
    result, states = examine()
    assert (result.exit_code, states["hadoop"]) == (0, "note")
    assert "shufflelab engines install hadoop" in result.output
    monkeypatch.setenv("HADOOP_HOME", str(healthy))
    assert examine()[1]["hadoop"] == "missing"
