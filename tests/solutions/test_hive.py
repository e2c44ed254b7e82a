"""Lab 06: the generator, the line format, `top-pages`, and the models behind `test-the-query`."""

import gzip
from collections import Counter
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest

import graders.public
from data_fetch.hive import NEW_YEAR, PAGE_COUNTS, page_counts, write_hour
from graders.hidden.hive import top_pages
from graders.public.hive import models
from graders.public.hive.testing import QueryTest
from shufflelab import labs
from shufflelab.checking import Outcome, Status, judge
from shufflelab.checking.plain import plain
from shufflelab.checking.render import as_text
from shufflelab.errors import InputError
from shufflelab.inputs import stage
from shufflelab.jobs.runner import ALL, run_job
from shufflelab.labs import catalog
from solutions.hive import ranking_test
from solutions.hive.jobs import JOBS
from solutions.hive.queries import ranking
from tests.answers.hive import edited, only_tidy_rows
from tests.gates import check

pytestmark = pytest.mark.group("spark")

TEST_THE_QUERY = labs.exercise("test-the-query")


def test_an_hour_has_the_real_files_quirks():
    counts = page_counts(NEW_YEAR, 3000)
    projects = {count.project for count in counts}
    assert counts == sorted(counts) == page_counts(NEW_YEAR, 3000)
    assert counts != page_counts(NEW_YEAR, 3000, seed=1)
    assert 3000 <= len(counts) <= 3150
    assert {"en", "EN", "En", "en.mw", "en.m"} <= projects
    assert max(count.bytes for count in counts if count.project == "en") > 2**32
    assert Counter(count.views for count in counts).most_common(1)[0][0] == 1
    assert [title for language, title, *_ in top_pages(counts, 3) if language == "en"] == [
        "Main_Page",
        "Auld_Lang_Syne",
        "Cyndi_Lauper",
    ]


def test_a_file_is_named_for_the_end_of_its_hour_and_is_not_all_utf8(tmp_path):
    path = write_hour(tmp_path, NEW_YEAR + timedelta(hours=7), 100, form="pageviews")
    lines = gzip.decompress(path.read_bytes()).decode(errors="replace").split("\n")[:-1]
    assert path.name == "pageviews-20120101-070000.gz"
    assert sum("\ufffd" in line for line in lines) == 1
    assert {line.split(" ")[3] for line in lines} == {"0"}


def staged(tmp_path, content, **options):
    (tmp_path / "hour").write_bytes(content)
    done = stage([tmp_path / "hour"], PAGE_COUNTS, tmp_path / "out", "counts", **options)
    return done.files[0].read_text(encoding="utf-8"), done.malformed


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffen Tea 3 410\r\nde A\u00a0B 1 0",
        "en\tTea\t3\t410\nde\tA\u00a0B\t1\t0\n",
        "  en  Tea   3 410 \n \n\nde A\u00a0B 1 0\t\n",
        "project title views bytes\nen Tea 3 410\nde A\u00a0B 1 0\n",
        "domain_code page_title count_views total_response_size\nen Tea 3 410\nde A\u00a0B 1 0\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved, tmp_path):
    assert staged(tmp_path, saved.encode(), strict=True) == ("en Tea 3 410\nde A\u00a0B 1 0\n", 0)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("en  1 410", "found 3"),
        ("en Green tea 1 410", "found 5"),
        ("en Tea 1,200 410", "whole numbers"),
        ("en Tea -1 410", "whole numbers"),
        ("en Tea ٣ 410", "whole numbers"),
        (f"en Tea {2**63} 410", "18 plain digits"),
    ],
)
def test_a_malformed_line_is_named(line, reason, tmp_path):
    with pytest.raises(InputError, match=f"line 2: .*{reason}"):
        staged(tmp_path, f"en Jam 1 1\n{line}\n".encode(), strict=True)


def rows_in(*files):
    contents = (
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    )
    fields = (
        line.split(" ") for data in contents for line in data.decode(errors="replace").split("\n")
    )
    return [(each[0], each[1], int(each[2])) for each in fields if len(each) == 4]


def printed(rows):
    return ["\t".join(map(str, row)) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("top", [None, 1, ALL])
def test_top_pages_agrees_with_the_oracle(top, spark, tmp_path):
    tied = ["\uffee", "𝄞", "z", "Z", "é", '"a', "\\N", "a\u2028b", "${x}", "NULL", "a\u00a0b", "'"]
    nasty = tmp_path / "more.txt"
    lines = [f"Xx {title} 3000000000 0\n" for title in tied] + ["xx z 3000000000 0\n", "yy a 0 0\n"]
    nasty.write_text("".join(lines), encoding="utf-8")
    files = [
        write_hour(tmp_path, NEW_YEAR, 1500),
        write_hour(tmp_path, NEW_YEAR + timedelta(hours=1), 1500, form="pageviews"),
        nasty,
    ]
    found = run_job(JOBS[0], [[tmp_path]], top=top, spark=spark)
    assert found == printed(top_pages(rows_in(*files), top or 10))


@pytest.mark.slow
def test_top_pages_on_the_real_sample(real_data, spark):
    sample = real_data / "pagecounts-sample.txt"
    found = run_job(catalog.jobs()["top-pages"], [[sample]], spark=spark, strict=True)
    assert found == printed(top_pages(rows_in(sample)))
    assert sum(line.startswith("en\t") for line in found) == 10


FAULTS = {
    "puts the fewest views first": [("views DESC", "views")],
    "ranks all languages together": [
        ("PARTITION BY language ", ""),
        ("DESC, page_name", "DESC, page_name, language"),
    ],
    "keeps one page too many": [("rank <=", "rank - 1 <=")],
    "gives tied pages the same rank": [("row_number()", "rank()"), ("DESC, page_name", "DESC")],
    "decides ties from Z to A": [("DESC, page_name", "DESC, page_name DESC")],
    "takes a page's best hour, not its sum": [("sum(views)", "max(views)")],
    "keeps the case of project codes": [("lower(project)", "project")],
    "counts project codes with a dot": [("project NOT LIKE '%.%'", "TRUE")],
    **{
        f"keeps `{kind}:` pages": [(f"page_name NOT LIKE '{kind}:%'", "TRUE")]
        for kind in ("Special", "User", "File")
    },
    "forgets the colon of the prefixes": [(":%'", "%'")],
}


@pytest.fixture(scope="module")
def crowded(spark):
    """Rows on which every rule matters, and a session in which they are `page_counts`."""
    rng = Random(6)
    titles = ["a", "B", "b", "é", "𝄞", "\uffee", "Users", "User:a", "File:a", "Special:a", "file:a"]
    codes = [*(f"l{n}" for n in range(12)), "L1", "L2", "l1.d"]
    rows = [(rng.choice(codes), rng.choice(titles), rng.randint(0, 3)) for _ in range(200)]
    own = spark.newSession()
    schema = "project string, page_name string, views bigint"
    own.createDataFrame(rows, schema).createTempView("page_counts")
    return rows, own


@pytest.mark.slow
@pytest.mark.parametrize("fault", [None, *models.WRONG])
def test_each_model_gives_what_its_sql_gives(fault, crowded):
    rows, session = crowded
    model = models.WRONG[fault] if fault else models.RIGHT
    sql = edited(ranking(3), *FAULTS[fault]) if fault else ranking(3)
    found = sorted(map(tuple, session.sql(sql).collect()))
    assert found == model(rows, 3)
    assert (found == models.RIGHT(rows, 3)) == (fault is None)


def test_a_weak_test_is_told_what_it_misses():
    text = as_text(check(TEST_THE_QUERY, only_tidy_rows))
    assert "3 of 12 wrong queries" in text
    assert "missed: one that decides ties from Z to A" in text


def test_the_starters_test_is_not_told_the_subtle_faults():
    text = as_text(check(TEST_THE_QUERY, lambda top: ([("en", "Tea", 3)], [("en", "Tea", 1)])))
    assert [line.split("missed: ")[1] for line in text.splitlines() if "missed: " in line] == [
        *(f"one that {fault}" for fault in models.GLARING),
        "9 more, each with a mistake in one of the four rules",
    ]


def test_no_result_that_ships_is_a_test_worth_copying():
    for case in TEST_THE_QUERY.cases():
        assert QueryTest.read(*case.expect).missed(models.WRONG) == list(models.SUBTLE)


@pytest.mark.parametrize("claim", [True, [2, True], plain([10, ranking_test(10)]), [2, [[], []]]])
def test_a_forged_outcome_earns_nothing(claim):
    forged = Outcome(value=claim, measures={"missed": 0})
    verdict = judge.assess(TEST_THE_QUERY, TEST_THE_QUERY.cases(), lambda _: forged)
    assert (verdict.status, verdict.points) == (Status.WRONG, 0)


def test_the_ranking_query_does_not_ship():
    for path in Path(graders.public.__path__[0], "hive").glob("*.py"):
        source = " ".join(path.read_text(encoding="utf-8").lower().split())
        assert "partition by language" not in source, path
        assert "order by views" not in source, path
