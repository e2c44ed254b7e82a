"""A job that gives nothing, or whose join matches almost nothing, says why."""

import pytest
from click.testing import CliRunner

from data_fetch import yelp
from data_fetch.friends import friend_graph, graph_lines
from data_fetch.joins import EXAMPLE, shop
from shufflelab.cli.run import job_command
from shufflelab.errors import InputError
from shufflelab.jobs.runner import run_job
from shufflelab.labs import catalog

pytestmark = pytest.mark.group("spark")

both_forms = pytest.mark.parametrize(
    "engine", ["inline", pytest.param("spark", marks=pytest.mark.slow)]
)
TRIANGLE = ["1\t2", "1\t3", "2\t3"]
TOTALS = ["Alex\t169379\t4", "Michael\t463558\t2"]


@pytest.fixture
def run(request, tmp_path):
    """Give the rows, and what was said after the job had started."""

    def run(job, *tables, engine="inline", **options):
        paths = [[tmp_path / f"table-{number}"] for number in range(len(tables))]
        for (path,), lines in zip(paths, tables, strict=True):
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        said = []
        rows = run_job(
            catalog.jobs()[job],
            paths,
            engine=engine,
            spark=request.getfixturevalue("spark") if engine == "spark" else None,
            options={name.replace("_", "-"): value for name, value in options.items()},
            report=said.append,
        )
        return rows, "\n".join(line for line in said if line.endswith(".") and "bytes." not in line)

    return run


def with_field(lines, place, change):
    rows = [line.split("|") for line in lines[1:]]
    return ["|".join([*row[:place], change(row[place]), *row[place + 1 :]]) for row in rows]


@pytest.mark.parametrize("job", ["mutual-friends", "top-friend-pairs"])
def test_a_list_that_names_each_friendship_once_is_explained(run, job):
    assert run(job, TRIANGLE) == (
        [],
        "The result has no rows.\nNone of a sample of 3 listed friends list the user back. A pair "
        "counts only when each lists the other. If the file names each friendship once, add "
        "--both-ways.",
    )


@both_forms
def test_such_a_list_can_be_read_both_ways(run, engine):
    graph = friend_graph(40)
    edges = [f"{a}\t{b}" for a, friends in graph.items() for b in friends if a < b]
    rows, said = run("mutual-friends", edges, engine=engine, both_ways=True)
    assert len(rows) == len(edges)
    assert (rows, said) == run("mutual-friends", graph_lines(graph))
    one = run("mutual-friends", TRIANGLE, engine=engine, both_ways=True, pair=(2, 3))
    assert one == (["2\t3\t1\t1"], "")


def test_the_command_has_that_as_a_flag(tmp_path):
    (tmp_path / "edges").write_text("\n".join(TRIANGLE))
    command = job_command(catalog.jobs()["top-friend-pairs"])
    done = CliRunner().invoke(command, [str(tmp_path / "edges"), "--both-ways", "--top", "1"])
    assert done.stdout.split() == ["1", "1", "2"]


def test_ids_that_pandas_saved_with_a_point_are_read(run):
    purchases = with_field(EXAMPLE["purchases"], 1, lambda id: f"{float(id)}")
    paid = with_field(EXAMPLE["transactions"], 0, lambda id: f"{id}.00")
    assert run("customer-totals", EXAMPLE["customers"], purchases, paid) == (TOTALS, "")
    users = ["1.0,Ann,Lee,1 Elm St,Waco,Texas,76701,US,ann,1/2/1990"]
    rows, said = run("top-friend-pairs", ["1.0,2.0", "2.0\t1.0,3"], users)
    assert (rows, said) == (["0\t1\t2\tAnn\tLee\t1 Elm St\t\t\t"], "")


def test_an_id_that_a_spreadsheet_rounded_is_refused(run):
    customers = [*EXAMPLE["customers"], "1.23457E+11|Ann|Lee|Waco"]
    with pytest.raises(InputError, match=r"table-0, line 5: the id 1.23457E\+11 has been rounded"):
        run("customer-totals", customers, EXAMPLE["purchases"], EXAMPLE["transactions"])


def test_a_join_that_matches_a_few_rows_shows_how_the_ids_differ(run):
    customers = [f"{id:03}|Ann|Lee|Waco" for id in range(1, 103)]
    purchases = [f"p{id}|{id}|Shop" for id in range(1, 103)]
    rows, said = run("customer-totals", customers, purchases, ["p100|2015-01-01|5"])
    assert rows == ["Ann\t5\t1"]
    assert said.startswith("Only 3 of a sample of 102 customer ids in the purchases are among")
    assert "'1' (purchases) is not '001' (customers)" in said


def test_files_that_do_not_belong_together_are_named(run):
    paid = with_field(EXAMPLE["transactions"], 0, lambda id: f"T{id}")
    rows, said = run("customer-totals", EXAMPLE["customers"], EXAMPLE["purchases"], paid)
    assert rows == []
    assert "is 'T23' (transactions), and the other file has ids such as '23' (purchases)" in said


def test_a_sorted_file_that_starts_with_orphans_gets_no_note(run):
    customers, purchases, paid = shop(3000).values()
    orphans = [f"x{number}|nobody{number}|Shop" for number in range(1500)]
    assert run("customer-totals", customers, orphans + purchases, paid)[1] == ""


def test_an_input_with_no_records_is_the_only_cause_given(run):
    _, said = run("customer-totals", [], EXAMPLE["purchases"], EXAMPLE["transactions"])
    assert said.endswith("table-0.\nThe result has no rows.")


@pytest.mark.parametrize(
    ("job", "lines", "options", "why"),
    [
        ("word-count", ["?!"], {}, "no letter or digit"),
        ("top-songs", ["ann\t2009-05-04T23:08:57Z\t\tA\t\tB"], {"song_key": "id"}, "a track id"),
        ("mutual-friends", ["1\t2", "2\t1"], {"pair": (2, 4)}, "2 and 4 do not both list each"),
    ],
)
def test_what_left_everything_out_is_named(run, job, lines, options, why):
    rows, said = run(job, lines, **options)
    assert rows == []
    assert why in said


@pytest.mark.slow
def test_the_same_for_the_jobs_that_need_spark(run):
    business = [yelp.Business("b1", "Troy, MI 48083", "List(Pizza, Bars)", "MI").line]
    tables = business, ["r1::ann::b1::4.0"]
    assert "one of MI." in run("top-businesses", *tables, engine="spark")[1]
    assert "are 'Pizza'." in run("college-reviews", *tables, engine="spark", category="pizza")[1]
    assert (
        "The first is 'en.m Paris 1 0'" in run("top-pages", ["en.m Paris 1 0"], engine="spark")[1]
    )
