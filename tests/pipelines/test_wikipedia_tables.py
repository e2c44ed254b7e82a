"""The pipeline's tables on Spark and on HiveServer2, with a say in each statement that is sent."""

import re
import secrets
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from data_fetch.hive import NEW_YEAR, file_name, write_hour
from graders.hidden.hive import top_pages
from pipelines.wikipedia import periods, places
from pipelines.wikipedia.periods import Period
from pipelines.wikipedia.tables import Names
from pipelines.wikipedia.warehouse import Warehouse, read_ranking
from shufflelab.engines import hive, servers
from shufflelab.errors import InputError, JobFailed
from shufflelab.jobs.runner import run_job
from shufflelab.labs import catalog

full = pytest.mark.full
HIVE = pytest.param("hive", marks=[full, pytest.mark.group("engines-hive")])
pytestmark = pytest.mark.slow
on_both = pytest.mark.parametrize("bench", [pytest.param("spark", marks=full), HIVE], indirect=True)
on_hive = pytest.mark.parametrize("bench", [HIVE], indirect=True)

_CHANGES = re.compile(r"\b(CREATE|ALTER|DROP|INSERT) ")


def at(hours):
    return NEW_YEAR + timedelta(hours=hours)


class Bench:
    """A database of the test's own."""

    def __init__(self, place, folder):
        self.place, self.folder, self.sql = place, folder, place.sql
        self.names = Names(f"test_{secrets.token_hex(4)}", "order", "select")

    def open(self, watch=lambda script, run: run(), format=None, **changes):
        """A run's view of the tables. `watch` is given each script that changes anything."""

        def sql(script):
            if _CHANGES.search(script):
                return watch(script, lambda: self.sql(script))
            return self.sql(script)

        place = replace(self.place, sql=sql, **changes)
        return Warehouse(place, self.names, lambda message: None, format)

    def load(self, hours, period="latest", **options):
        """Do what `load` does, for {hour: its English pages' views}."""
        warehouse = self.open(**options)
        warehouse.sweep()
        for hour, views in hours.items():
            file = self.folder / f"{secrets.token_hex(4)}.txt"
            file.write_text("".join(f"en {page} {count} 0\n" for page, count in views.items()))
            warehouse.store(at(hour), file)
        warehouse.refresh(Period.parse(period))
        warehouse.sweep()

    def ranked(self, **options):
        return {row[1]: row[3] for row in read_ranking(self.sql, self.names, **options)}

    def stored(self):
        rows = self.sql(f"SELECT hr, page_name, views FROM {self.names.database}.`order`")
        found = {}
        for hr, page, views in rows:
            found.setdefault(int(hr), []).append((page, views))
        return {hour: sorted(pages) for hour, pages in found.items()}

    @property
    def home(self):
        return Path(self.open().tables.home.removeprefix("file:"))

    def leftovers(self):
        """The tables beside the two, and how many folders each of the two has."""
        folders = [len(list(self.home.glob(f"{table}/*-*"))) for table in ("order", "select")]
        return self.open().tables.listed() - {"order", "select"}, folders


@pytest.fixture(scope="module")
def server():
    servers.up("hive")
    with hive.connect() as session:
        yield session


@pytest.fixture
def bench(request, tmp_path):
    if request.param == "spark":
        sql = places.spark_sql(request.getfixturevalue("spark").newSession())
        yield Bench(places.Place(sql, tmp_path, embedded=True), tmp_path)
    else:
        sql = request.getfixturevalue("server").run
        with places.on_server(sql, tmp_path / "it's (my) data", None, print) as place:
            yield Bench(place, tmp_path)


@pytest.fixture
def wait(monkeypatch):
    """Move the pipeline's clock on."""

    def move(**time):
        later = periods.now() + timedelta(**time)
        monkeypatch.setattr(periods, "now", lambda: later)

    return move


def never(script, run):
    pytest.fail(f"This changes something: {script}")


@on_both
@pytest.mark.parametrize("format", ["orc", "sequencefile"])
def test_untidy_files_rank_as_top_pages_ranks_them(bench, format, spark, tmp_path):
    tied = ["\uffee", "𝄞", "Z", "é", '"a', "\\N", "a\u2028b", "${x}", "NULL", "a\x01b", "'", "a\\"]
    lines = ["project title views bytes", "", "en too few", "  yy\tb  007 0 ", "yy a 0 0"]
    lines += [f"Xx {title} 3000000000 0" for title in tied]
    untidy = tmp_path / file_name(at(1), "pageviews").removesuffix(".gz")
    untidy.write_bytes("\r\n".join(lines).encode("utf-8-sig") + b"\r\nyy Caf\xe9 1 0")
    files = [write_hour(tmp_path, at(0), 500), untidy]
    warehouse = bench.open(format=format)
    for hour, file in enumerate(files):
        warehouse.store(at(hour), file)
    warehouse.refresh(Period(), top=12)
    printed = ["\t".join(map(str, row)) for row in read_ranking(bench.sql, bench.names)]
    assert printed == run_job(catalog.jobs()["top-pages"], [files], top=12, spark=spark)
    expected = top_pages([("xx", title, 3_000_000_000) for title in tied], 11)
    assert read_ranking(bench.sql, bench.names, "XX", 11) == list(map(tuple, expected))
    with pytest.raises(InputError, match="has 12 pages a language"):
        bench.ranked(top=13)

    stored = [path.read_bytes() for path in bench.home.glob("order/*/dt=*/hr=*/[!._]*")]
    assert len(stored) >= 2
    # After its two class names, a SequenceFile says whether it is compressed, and whether by block.
    start = rb"ORC" if format == "orc" else rb"SEQ\x06.+?\.Text\x01\x01"
    assert all(re.match(start, content, re.DOTALL) for content in stored)


@on_both
def test_an_hour_is_replaced_only_by_other_rows(bench, wait):
    bench.load({0: {"Tea": 3}, 1: {"Tea": 4, "Jam": 5}})
    bench.load({1: {"Tea": 4, "Jam": 5}}, watch=never)
    assert bench.ranked() == {"Tea": 7, "Jam": 5}
    with pytest.raises(InputError, match="no records"):
        bench.load({1: {}})
    bench.load({1: {"Oat": 9}, 2: {}})
    assert bench.ranked() == {"Oat": 9, "Tea": 3}
    if not bench.place.embedded:  # a query that had started on the old files can finish
        assert bench.leftovers()[1] == [4, 2]
    wait(minutes=17)
    bench.open().sweep()
    assert bench.leftovers() == (set(), [3, 1])
    assert bench.stored() == {0: [("Tea", 3)], 1: [("Oat", 9)]}


@on_both
def test_the_period_is_all_that_is_read(bench):
    bench.load({22: {"Rye": 1}, 23: {"Tea": 3}, 24: {"Jam": 5}}, "2012-01-01T23..2012-01-02T00")
    assert bench.ranked() == {"Jam": 5, "Tea": 3}
    with pytest.raises(InputError, match="No hour of --period"):
        bench.load({}, "2013-01-01", watch=never)
    earlier = list(bench.home.glob("order/2012-01-01T*/*/*/[!._]*"))
    assert len(earlier) == 2
    for file in earlier:
        file.write_bytes(b"not ORC" * 100)
    bench.load({25: {"Jam": 1}})
    assert bench.ranked() == {"Jam": 6}
    with pytest.raises(JobFailed):
        bench.load({}, "all")
    assert bench.ranked() == {"Jam": 6}


@on_both
def test_a_table_that_is_not_the_pipelines_is_left_alone(bench):
    bench.open()
    with pytest.raises(InputError, match="is stored as orc"):
        bench.open(never, "sequencefile")
    with pytest.raises(InputError, match="`load` first"):
        bench.ranked()
    bench.sql(f"CREATE TABLE {bench.names.database}.mine (a INT) STORED AS ORC")
    for counts, ranking in [("mine", "new"), ("new", "mine"), ("select", "order")]:
        bench.names = replace(bench.names, counts=counts, ranking=ranking)
        with pytest.raises(InputError, match="the pipeline did not make it"):
            bench.open(never)


class Killed(BaseException):
    """Nothing catches this, and nothing more is sent."""


@on_both
def test_a_run_killed_after_any_statement_is_completed_by_a_later_one(bench, wait):
    bench.load({0: {"Tea": 3, "Jam": 1}})
    before, after = bench.ranked(), {"Tea": 9, "Jam": 5}
    work = {0: {"Tea": 5}, 1: {"Jam": 5, "Tea": 4}}
    whole = {0: [[("Jam", 1), ("Tea", 3)], [("Tea", 5)]], 1: [None, [("Jam", 5), ("Tea", 4)]]}
    tried, sent = set(), []

    def kill_at_a_new_place(script, run):
        assert sent[-1:] != ["killed"]
        run()
        sent.append(re.sub(r"_until_\w+|LOCATION .*|'[0-9T-]+'", "", script))
        # Only the leases' statements recur, and the one before tells those apart.
        assert len(tried) < 40
        place = tuple(sent[-2:]) if sent[-1].startswith(("CREATE", "DROP")) else sent[-1]
        if place not in tried:
            tried.add(place)
            sent.append("killed")
            raise Killed
        return []

    while True:
        sent.clear()
        try:
            bench.load(work, watch=kill_at_a_new_place)
            break
        except Killed:
            assert bench.ranked() in (before, after)
            stored = bench.stored()
            assert all(stored.get(hour) in whole[hour] for hour in work)
            wait(minutes=17)
    assert len(tried) >= 13
    wait(days=2)
    bench.open().sweep()
    assert bench.leftovers() == (set(), [2, 1])
    assert bench.ranked() == after
    assert bench.stored() == {hour: forms[1] for hour, forms in whole.items()}


@on_hive
@pytest.mark.parametrize("moment", ["ADD PARTITION", r"`select` +SET LOCATION"])
def test_a_load_that_another_host_overtakes_spoils_nothing(bench, moment, wait):
    overtaken = []

    def overtake(script, run):
        if re.search(moment, script) and not overtaken:
            overtaken.append(script)
            bench.load({0: {"Tea": 3}, 1: {"Tea": 4}})
        return run()

    bench.load({0: {"Tea": 3}}, watch=overtake)
    assert overtaken
    wait(days=2)
    bench.open().sweep()
    assert bench.ranked() == {"Tea": 7}
    assert bench.stored() == {0: [("Tea", 3)], 1: [("Tea", 4)]}


@on_hive
def test_a_draft_that_outlasts_its_lease_is_not_shown(bench, wait):
    def sleep_through_it(script, run):
        if "INSERT" in script:
            wait(days=2)
        return run()

    with pytest.raises(JobFailed, match="took so long"):
        bench.load({0: {"Tea": 3}}, watch=sleep_through_it)
    assert (bench.stored(), bench.leftovers()) == ({}, (set(), [0, 0]))


@on_hive
def test_a_server_that_cannot_see_the_files_stores_no_empty_hour(bench, tmp_path):
    def elsewhere(script, run):
        return bench.sql(script.replace("incoming_", "unseen_"))

    with pytest.raises(JobFailed, match=r"found 0 of the 1 lines.*--staging"):
        bench.load({0: {"Tea": 3}}, watch=elsewhere)
    assert (bench.open().tables.hours(), bench.leftovers()) == (set(), (set(), [0, 0]))


@on_hive
@pytest.mark.parametrize("shared", ["folder", "hdfs"])
def test_files_reach_the_server_through_staging(bench, shared, tmp_path):
    staging = str(tmp_path / "shared")
    if shared == "hdfs":
        staging = f"hdfs://{servers.up('hadoop').address}/staging"
    sent = []

    def note(script, run):
        sent.append(script)
        return run()

    with places.on_server(bench.sql, tmp_path / "gateway", staging, print) as bench.place:
        bench.load({0: {"Tea": 3}}, watch=note)
    assert bench.ranked() == {"Tea": 3}
    assert any(f"{staging}/shufflelab-" in script for script in sent)
    left = places.hdfs.shell("-ls", staging) if shared == "hdfs" else list(Path(staging).iterdir())
    assert not left
