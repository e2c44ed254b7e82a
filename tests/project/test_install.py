"""The kit as pip installs it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.course.bundled import elsewhere, install_kit

pytestmark = [pytest.mark.slow, pytest.mark.group("install")]

ROOT = Path(__file__).parents[2]
PLAYS = [
    ("ann", "10:20:00", "Björk", "Jóga"),  # Exactly twenty minutes on: the same session.
    ("ann", "10:00:00", "Air", "Playground Love"),
    ("ann", "10:25:00", "Cake", "Never There"),
    ("ann", "10:45:01", "Doves", "Pounding"),  # One second too late: a new one.
    ("bob", "09:00:00", "Eels", "Fresh Feeling"),
    ("bob", "09:04:00", "Feist", "1234"),
    ("cyd", "08:00:00", "Gomez", "Get Miles"),
]
TOP_THREE = (
    "1\tann\t2009-05-04T10:00:00Z\t2009-05-04T10:25:00Z\t3\t"
    '[["Air","Playground Love"],["Björk","Jóga"],["Cake","Never There"]]\n'
    "2\tbob\t2009-05-04T09:00:00Z\t2009-05-04T09:04:00Z\t2\t"
    '[["Eels","Fresh Feeling"],["Feist","1234"]]\n'
    '3\tann\t2009-05-04T10:45:01Z\t2009-05-04T10:45:01Z\t1\t[["Doves","Pounding"]]\n'
)


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, env=elsewhere(), capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(requirement, folder):
    """Install into a new venv that borrows our libraries, and return its `shufflelab` command."""
    python = install_kit(requirement, folder)
    (packages,) = folder.glob("env/lib/python*/site-packages")
    where = "import sys, shufflelab; print(shufflelab.__file__, *sys.path, sep='\\n')"
    imported, *search_path = run(python, "-c", where, cwd=folder).splitlines()
    assert Path(imported).parent.samefile(packages / "shufflelab")
    assert str(ROOT) not in search_path
    return python.with_name("shufflelab")


def assert_has_the_labs(shufflelab, folder):
    run(shufflelab, "lab", "work", "--copy-only", cwd=folder)
    copied = {path.name: path.read_bytes() for path in (folder / "work").glob("[0-9]*.ipynb")}
    assert copied == {path.name: path.read_bytes() for path in ROOT.glob("notebooks/*.ipynb")}
    assert "00_shuffle.ipynb" in copied


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    settings = ["user.name=Test", "user.email=test@example.org", "commit.gpgsign=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    run(*git, "init", cwd=folder)
    run(*git, "add", ".", cwd=folder)
    run(*git, "commit", "--no-verify", "--message", "Snapshot", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository, cwd=folder)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("installed"))


@pytest.fixture
def from_git(repository, tmp_path):
    return install(f"git+{repository.as_uri()}", tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_kit_has_the_labs_and_runs_the_main_job(source, request, tmp_path):
    shufflelab = request.getfixturevalue(f"from_{source}")
    assert_has_the_labs(shufflelab, tmp_path)
    lines = [
        f"{user}\t2009-05-04T{at}Z\t\t{artist}\t\t{track}\n" for user, at, artist, track in PLAYS
    ]
    (tmp_path / "plays.tsv").write_text("".join(lines), encoding="utf-8")
    job = ["run", "top-sessions", "plays.tsv", "--top", "3"]
    assert run(shufflelab, *job, cwd=tmp_path) == TOP_THREE


def test_the_dockerfiles_steps_give_a_student_the_labs_and_no_answers(from_wheel, tmp_path):
    run(from_wheel, "course", "bundle", tmp_path / "bundle", cwd=tmp_path)
    for name in ("docs/labs.md", ".devcontainer/devcontainer.json", "scripts/bootstrap"):
        assert (tmp_path / "bundle" / name).is_file()
    home = tmp_path / "student"
    shufflelab = install(tmp_path / "bundle", home)
    assert_has_the_labs(shufflelab, home)
    assert run(shufflelab, "doctor", cwd=home).endswith("\nReady.\n")
    (packages,) = home.glob("env/lib/python*/site-packages")
    assert (packages / "graders" / "public").is_dir()
    assert not (packages / "graders" / "hidden").exists()
    assert not (packages / "solutions").exists()
