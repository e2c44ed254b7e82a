"""The kit's changes in Spark's JVM are in force, and change no result."""

import getpass
import stat

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.group("spark")]


@pytest.fixture
def settings(spark):
    return spark.sparkContext._jsc.hadoopConfiguration()


def test_local_files_have_the_permissions_that_hadoop_gives_them(spark, settings, tmp_path):
    fs = spark._jvm.org.apache.hadoop.fs
    files, path = fs.FileSystem.getLocal(settings), fs.Path(str(tmp_path))
    assert files.getRaw().getClass().getName() == "LocalFiles"
    files.setPermission(path, fs.permission.FsPermission("1750"))
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1750
    status = files.getFileStatus(path)
    assert (status.getPermission().toShort(), status.getOwner()) == (0o1750, getpass.getuser())
    assert status.isDirectory() and not files.exists(fs.Path(path, "missing"))


def test_a_query_sends_no_notes_with_hadoops_settings(spark, settings, tmp_path):
    spark.range(1).write.parquet(str(tmp_path / "rows"))
    assert settings.get("fs.trash.interval") == "0"
    assert settings.getPropertySources("fs.trash.interval") is None


def test_sparks_own_closure_cleaner_is_not_loaded(spark):
    assert spark.sparkContext.parallelize("aba").distinct().count() == 2
    cleaner = spark._jvm.java.lang.Class.forName("org.apache.spark.util.SparkClosureCleaner$")
    assert [each.getModifiers() for each in cleaner.getDeclaredConstructors()] == [1]  # public
