import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import shufflelab.cli  # noqa: F401 (which makes nbformat quicker to import)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

pytest_plugins = ["tests.groups", "tests.one_lab"]


def pytest_collection_finish():
    """What has been imported stays to the end, so the garbage collector need not visit it."""
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SHUFFLELAB_DATA")
    if not folder:
        pytest.skip("SHUFFLELAB_DATA does not name a folder of the real data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def spark():
    """The kit's own session. A test that ends a JVM does so in a process of its own."""
    from shufflelab.engines.spark import session

    return session()


@pytest.fixture(scope="session")
def spark_worker():
    from shufflelab.grading.sandbox import Confinement
    from shufflelab.grading.worker.client import Worker

    worker = Worker("spark", Confinement(), spark=True)
    yield worker
    worker.close()


@pytest.fixture
def warm_sandbox(spark_worker, monkeypatch):
    """Grading in this process uses one sandbox for Spark, whose JVM has grown quick.

    It is for submissions that do no harm. Their tests have `group("warm-sandbox")`.
    """
    from shufflelab.grading.submission import session
    from shufflelab.grading.worker.protocol import Done

    def worker(lab, confinement, spark, new=session.Worker):
        if not spark:
            return new(lab, confinement)
        spark_worker.ask(Done, 90, "execute", "%reset -f", 1)
        spark_worker.ask(Done, 90, "open", lab)
        return spark_worker

    monkeypatch.setattr(session, "Worker", worker)
    monkeypatch.setattr(spark_worker, "close", lambda: None)


@pytest.fixture(scope="session")
def bundle_python(tmp_path_factory):
    """A Python with the student's bundle installed. Run it from a folder outside the checkout."""
    from tests.course.bundled import install_bundle

    return install_bundle(tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="session", autouse=True)
def engines_home(tmp_path_factory):
    """Tests get servers of their own, never the user's, and leave none running."""
    from shufflelab.engines import servers

    home = tmp_path_factory.mktemp("engines")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHUFFLELAB_ENGINES_HOME", str(home))
        for setting in ("HADOOP_HOME", *(servers.describe(n).setting for n in servers.names())):
            patch.delenv(setting, raising=False)
        yield home
        for name in servers.names():
            servers.down(name)


@pytest.fixture(scope="session", autouse=True)
def no_guardian():
    """No test, and no kernel or command that one starts, can reach the real Guardian.

    A test that sets a key, and not a replay's address too, is refused before it connects.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GUARDIAN_API_KEY", raising=False)
        patch.setenv("SHUFFLELAB_GUARDIAN_URL", "not in tests")
        yield


@pytest.fixture(scope="session")
def founded_school(tmp_path_factory):
    from shufflelab import labs
    from tests.school import School

    return School.found(tmp_path_factory.mktemp("school") / "course", labs.every()[0])


@pytest.fixture
def school(founded_school, tmp_path):
    """A course of this test's own, with the first lab generated. It is a moved copy."""
    return founded_school.copy(tmp_path / "big data (2030)")
