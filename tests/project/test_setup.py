"""The Makefile, scripts/bootstrap, CI and the Dockerfile. `make lint` runs their linters."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from benchmarks.container import Container
from shufflelab.cli import lab
from shufflelab.data import store
from shufflelab.engines.servers import places

ROOT = Path(__file__).parents[2]
SETUP_FILES = ["Makefile", "environment.yml", "pyproject.toml"]
SHELL_TOOLS = "awk bash cat cksum dirname ln make mkdir readlink rm sed touch tr uname"

# Records its arguments and leaves a `python` that records its own. CI's own set-up and the
# full-size test below use the real installers.
INSTALLER = r"""#!/bin/sh
printf '%s|' "${0##*/}" "$@" >>"$LOG"; echo >>"$LOG"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && ln -s "$FAKE_PYTHON" "$2/bin/python"
[ "$BREAK" != create ]
"""
PYTHON = r"""#!/bin/sh
printf '%s|' python "$@" >>"$LOG"; echo >>"$LOG"
[ "$BREAK" != "$2" ]
"""
KIT = ["python", "python"]  # pip, and then the archive of Spark's classes


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


class Machine:
    """A checkout in a path with a space, and a PATH that holds only what we put there."""

    def __init__(self, folder):
        self.checkout, self.bin, self.log = folder / "my labs", folder / "bin", folder / "log"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        for name in SETUP_FILES:
            shutil.copy(ROOT / name, self.checkout)
        self.bin.mkdir()
        for tool in SHELL_TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool))
        script(self.bin / "fake-python", PYTHON)
        script(self.bin / "micromamba", INSTALLER)

    def make(self, *targets, **variables):
        self.log.write_text("")
        environment = {"PATH": self.bin, "LOG": self.log, "FAKE_PYTHON": self.bin / "fake-python"}
        self.result = subprocess.run(
            [self.bin / "make", *(targets or ["env"])],
            cwd=self.checkout,
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        self.calls = [line.split("|")[:-1] for line in self.log.read_text().splitlines()]
        return [call[0] for call in self.calls]

    def edit(self, name, old, new):
        path = self.checkout / name
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_each_installer_gets_an_absolute_prefix_and_conda_forge_alone(machine, installer):
    (machine.bin / "micromamba").rename(machine.bin / installer)
    assert machine.make() == [installer, *KIT]
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    packages = [package for package in listed if isinstance(package, str)]
    sandbox = ["bubblewrap"] if sys.platform == "linux" else []
    assert machine.calls[0][4:] == [
        *("--prefix", str(machine.checkout / ".conda")),
        *("--override-channels", "--channel", "conda-forge"),
        *packages,
        *sandbox,
    ]
    assert machine.calls[1][-2:] == ["--editable", ".[dev]"]
    assert machine.calls[2][-3:] == ["engines", "install", "spark"]


def test_set_up_succeeds_though_spark_cannot_be_archived(machine):
    assert machine.make(BREAK="shufflelab") == ["micromamba", *KIT]
    assert machine.result.returncode == 0
    assert machine.make() == []


def test_macos_is_not_asked_for_bubblewrap(machine):
    (machine.bin / "uname").unlink()
    script(machine.bin / "uname", "#!/bin/sh\necho Darwin\n")
    machine.make()
    assert machine.calls[0][-4:] == ["python=3.12", "openjdk=21", "maven=3.9", "pip"]


def test_a_conda_that_is_only_a_shell_function_is_found(machine):
    hidden = (machine.bin / "micromamba").rename(machine.bin.parent / "conda")
    assert machine.make(CONDA_EXE=hidden) == ["conda", *KIT]


def test_only_what_changed_is_built_again(machine):
    machine.make()
    for name in SETUP_FILES:
        (machine.checkout / name).touch()
    machine.edit("environment.yml", "openjdk=21", "openjdk=21  # for Spark")
    assert machine.make() == []
    machine.edit("pyproject.toml", '"ruff"', '"ruff>=0.1"')
    assert machine.make() == KIT
    machine.edit("environment.yml", "openjdk=21", "openjdk=17")
    assert machine.make() == ["micromamba", *KIT]
    machine.checkout = machine.checkout.rename(machine.checkout.with_name("moved"))
    assert machine.make() == ["micromamba", *KIT]


@pytest.mark.parametrize(("step", "redone"), [("create", ["micromamba", *KIT]), ("pip", KIT)])
def test_an_interrupted_build_does_not_count(machine, step, redone):
    machine.make(BREAK=step)
    assert machine.result.returncode != 0
    assert machine.make() == redone
    assert machine.result.returncode == 0


def test_a_running_build_is_left_alone_and_a_dead_one_is_taken_over(machine):
    lock = machine.checkout / ".tools" / "lock"
    lock.parent.mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        lock.symlink_to(str(other.pid))
        assert machine.make() == []
        assert f"Process {other.pid} is building" in machine.result.stderr
    assert machine.make() == ["micromamba", *KIT]


@pytest.mark.parametrize("python3", [None, "#!/bin/sh\necho ensurepip is not available; exit 1\n"])
def test_with_no_conda_and_no_venv_it_says_what_to_install(machine, python3):
    (machine.bin / "micromamba").unlink()
    if python3:
        script(machine.bin / "python3", python3)
    machine.make()
    assert machine.result.returncode != 0
    assert "apt install python3-venv" in machine.result.stderr


def test_help_builds_nothing_and_every_other_target_sets_up_first(machine):
    assert machine.make("help") == []
    targets = set(re.findall(r"^make (\S+)", machine.result.stdout, re.MULTILINE))
    assert targets >= {"lab", "test", "test-full", "check", "demo", "notebooks", "benchmarks"}
    for target in targets - {"help"}:
        machine.make("--dry-run", target)
        assert machine.result.stdout.startswith("bash scripts/bootstrap"), target


@pytest.mark.full
def test_a_machine_with_no_conda_gets_python_and_java(machine):
    (machine.bin / "micromamba").unlink()
    (machine.bin / "python3").symlink_to(sys.executable)
    environment = {k: v for k, v in os.environ.items() if k not in ("CONDA_EXE", "MAMBA_EXE")}
    bootstrap = [machine.bin / "bash", machine.checkout / "scripts" / "bootstrap", "runtime"]
    subprocess.run(bootstrap, env=environment | {"PATH": machine.bin}, check=True)
    for program, version in [("python", "Python 3.12."), ("java", "openjdk 21")]:
        command = [machine.checkout / ".conda" / "bin" / program, "--version"]
        assert subprocess.check_output(command, text=True).startswith(version)
    shutil.rmtree(machine.checkout)


@pytest.mark.parametrize("has_data", [True, False])
def test_ci_runs_make_test_with_the_data_beside_it_and_fails_with_it(machine, has_data):
    shutil.copytree(ROOT / ".ci", machine.checkout / ".ci")
    (machine.checkout / "Makefile").write_text('test:\n\t@echo "[$$SHUFFLELAB_DATA]"; false\n')
    data = machine.checkout.parent / "shared" / "data"
    if has_data:
        data.mkdir(parents=True)
    command = [machine.bin / "bash", machine.checkout / ".ci" / "run"]
    result = subprocess.run(command, env={"PATH": machine.bin}, capture_output=True, text=True)
    assert result.stdout == (f"[{data}]\n" if has_data else "[]\n")
    assert result.returncode != 0


def test_ci_goes_on_to_the_deployment_and_fails_with_it(machine):
    shutil.copytree(ROOT / ".ci", machine.checkout / ".ci")
    (machine.checkout / "Makefile").write_text(
        "test test-long:\n\t@:\ntest-deploy:\n\t@echo tried; false\n"
    )
    command = [machine.bin / "bash", machine.checkout / ".ci" / "run"]
    result = subprocess.run(command, env={"PATH": machine.bin}, capture_output=True, text=True)
    assert (result.stdout, result.returncode) == ("tried\n", 2)


def test_github_runs_the_same_command():
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "test.yml").read_text())
    assert workflow["jobs"]["test"]["steps"][-1] == {"run": "bash .ci/run"}


def layers(target):
    """The Dockerfile's instructions that end up in an image, its parent stages' first."""
    text = (ROOT / "Dockerfile").read_text()
    stage = re.search(rf"^FROM (\S+) AS {re.escape(target)}$(.*?)(?=^FROM|\Z)", text, re.M | re.S)
    return layers(stage[1]) + re.findall(r"^[A-Z]+ .*", stage[2], re.M) if stage else []


@pytest.mark.parametrize("target", ["student", "instructor"])
def test_images_run_as_a_user_and_keep_the_token(target):
    assert [line for line in layers(target) if line.startswith("USER")][-1] == "USER lab"
    assert not [line for line in layers(target) if re.search("token|password", line, re.I)]


def test_no_layer_of_the_students_image_copies_more_than_the_bundle():
    assert [line for line in layers("student") if line.startswith(("COPY", "ADD"))] == [
        "COPY environment.yml ./",
        "COPY scripts/bootstrap scripts/",
        "COPY --from=bundle /tmp/bundle /opt/shufflelab/kit",
    ]


@pytest.mark.parametrize("target", ["student", "instructor"])
def test_images_start_our_jupyter_and_archive_spark_while_they_are_root(target):
    *as_root, user, _ = layers(target)
    assert user == "USER lab" and as_root[-1].endswith("shufflelab engines install spark")
    (command,) = (json.loads(line[4:]) for line in as_root if line.startswith("CMD"))
    assert command[:2] == ["shufflelab", "lab"]
    assert lab.command.make_context("lab", command[2:]).params["ip"] == "0.0.0.0"


def test_an_image_keeps_what_it_downloads_in_the_mounted_folder(monkeypatch):
    for name, value in re.findall(r"(SHUFFLELAB_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()):
        monkeypatch.setenv(name, value)
    (mounted,) = set(re.findall(r'-v "\S+:(\S+)"', (ROOT / "docs" / "install.md").read_text()))
    assert places.cache().is_relative_to(mounted) and store.home().is_relative_to(mounted)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it needs root")
def test_a_login_shell_in_an_image_finds_the_kit(tmp_path):
    container = Container.as_if_set_up(tmp_path)
    (step,) = (line[4:] for line in layers("student") if "profile.d" in line)
    find = "bash --login -c 'command -v python || true'"
    assert "/opt/shufflelab" not in container.run(find)
    found = container.run(f"mkdir /etc/profile.d; {step}; {find}")
    assert found == "/opt/shufflelab/.conda/bin/python\n"


def test_every_documented_port_is_published_on_loopback():
    published = re.findall(r"docker run .*-p (\S+)", (ROOT / "docs" / "install.md").read_text())
    assert set(published) == {"127.0.0.1:8888:8888"}
