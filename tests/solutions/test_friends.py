"""Lab 04's generator, line formats and reference jobs."""

import gzip
from itertools import islice
from random import Random
from statistics import median

import pytest
from click.testing import CliRunner

from data_fetch.friends import (
    GRAPH,
    MOST_FRIENDS,
    USERS,
    friend_graph,
    graph_lines,
    untidy,
    user_lines,
    user_table,
)
from data_fetch.friends.__main__ import main
from graders.hidden.friends import mutual_friends, read_graph
from shufflelab.cli.run import job_command
from shufflelab.errors import InputError
from shufflelab.inputs import stage
from shufflelab.jobs.runner import ALL, quickest_engine, run_job
from solutions.friends.jobs import JOBS, parse_pair

pytestmark = pytest.mark.group("spark")

MUTUAL, TOP = JOBS
slow, full = pytest.mark.slow, pytest.mark.full
both_forms = pytest.mark.parametrize("engine", ["inline", pytest.param("spark", marks=slow)])


@pytest.fixture
def run(request, engine):
    spark = request.getfixturevalue("spark") if engine == "spark" else None

    def run(job, *paths, report=lambda message: None, **settings):
        inputs = [[path] for path in paths]
        return run_job(job, inputs, engine=engine, spark=spark, report=report, **settings)

    return run


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def mutual_rows(lines):
    found = mutual_friends(read_graph(lines))
    return [f"{a}\t{b}\t{len(ids)}\t{','.join(map(str, ids))}" for a, b, ids in found]


def top_rows(lines, details):
    found = sorted(mutual_friends(read_graph(lines)), key=lambda row: -len(row[2]))
    return [
        "\t".join([f"{len(ids)}\t{a}\t{b}", details.get(a, "\t\t"), details.get(b, "\t\t")])
        for a, b, ids in found
    ]


def test_the_generated_graph_is_like_the_real_one():
    graph = friend_graph(3000, seed=1)
    assert graph == friend_graph(3000, seed=1) != friend_graph(3000, seed=2)
    lengths = [len(friends) for friends in graph.values()]
    assert 5 <= median(lengths) <= 10
    assert max(lengths) == MOST_FRIENDS
    assert 0.01 < lengths.count(0) / len(lengths) < 0.03
    assert any(friends != sorted(friends) for friends in graph.values())
    counts = sorted((len(ids) for _, _, ids in mutual_friends(graph)), reverse=True)
    assert 2 * len(counts) == sum(lengths), "every friendship is on both lists, once"
    assert counts.count(0) < len(counts) / 4, "friends come in circles"
    assert counts[9] == counts[10], "pairs tie at the cut-off"


@pytest.mark.parametrize("users", range(8))
def test_a_tiny_graph_can_be_generated(users):
    assert list(untidy(friend_graph(users))) == list(range(users))


def test_an_untidy_graph_has_each_fault():
    graph = untidy(friend_graph(30))
    assert any(user in friends for user, friends in graph.items())
    assert any(len(set(friends)) < len(friends) for friends in graph.values())
    assert any(user not in graph[friend] for user in graph for friend in graph[user])


def test_generated_files_are_sound_and_overwrite_nothing(tmp_path):
    folder = tmp_path / "new"
    assert CliRunner().invoke(main, [str(folder), "--users", "300", "--untidy"]).exit_code == 0
    again = CliRunner().invoke(main, [str(folder), "--users", "10"])
    assert (again.exit_code, "already exists" in again.output) == (1, True)
    assert stage([folder / "graph.txt"], GRAPH, tmp_path, "graph", strict=True).lines == 300
    assert 270 < stage([folder / "userdata.txt"], USERS, tmp_path, "users", strict=True).lines < 300


@pytest.mark.parametrize(
    ("line", "clean"),
    [
        *[(line, "7\t") for line in ("7", "7\t", "7 ", "7,", "7;", '7\t""', '"7",""', "7\t\t")],
        *[(line, "7\t1") for line in ("7 1", "7,1", "7, 1", "7;1", '7,"1"', "7,1,,")],
        *[
            (line, "7\t1,20")
            for line in (
                *("7\t1,20,", "7\t1,,20", " 7 \t 1, 20 ", "7    1,20", "7\t1,20\t", "7\t\t1,20"),
                *('7\t"1,20"', '"7"\t"1,20"', '7,"1,20"', '"7","1,20"', "7;1,20", '7;"1,20";'),
            )
        ],
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(line, clean):
    assert GRAPH.tidy(line) == clean
    assert GRAPH.problem(clean) is None


@pytest.mark.parametrize(
    "line",
    [
        "ann\t1",
        "#REF!\t1",
        "#N/A\t1",
        "7\t1,x",
        "7\t1.5",
        "7\t1 2",
        "7\t1\t2",
        "7,1,2",
        "\t1,2",
        "7\t١",
        f"7\t{2**63}",
    ],
)
def test_a_malformed_list_is_neither_read_nor_taken_for_a_heading(line):
    assert GRAPH.problem(GRAPH.tidy(line))
    assert not GRAPH.is_header(GRAPH.tidy(line))


@pytest.mark.parametrize("line", ["user\tfriends", "User ID,Friends", "id;friends", "# Nodes: 5"])
def test_a_graphs_heading_is_dropped(line):
    assert GRAPH.is_header(GRAPH.tidy(line))


REST = "Waco,Texas,76701,US,ann,1/2/1990"


@pytest.mark.parametrize(
    ("line", "details"),
    [
        (f"7, Ann , Fox,1 Elm Road,{REST},,", ["Ann", "Fox", "1 Elm Road"]),
        (f'7,Ann,Fox,"1 Elm Road, Flat ""B""",{REST}', ["Ann", "Fox", '1 Elm Road, Flat "B"']),
        (f'7,"Ann,O"Neil",,{REST}', ['"Ann', 'O"Neil"', ""]),
        (f'7,Ann "Nan",Fox,1\tElm Road,{REST}', ['Ann "Nan"', "Fox", "1 Elm Road"]),
        (f"7;Ann;Fox;1, Elm Road;{REST.replace(',', ';')}", ["Ann", "Fox", "1, Elm Road"]),
        (f"7,Ann,Fox,1 Elm Road,{REST}".replace(",", "\t"), ["Ann", "Fox", "1 Elm Road"]),
    ],
)
def test_a_user_reads_the_same_however_it_was_saved(line, details):
    clean = USERS.tidy(line)
    assert USERS.problem(clean) is None
    assert clean.split("\t")[:4] == ["7", *details]


def test_an_unquoted_comma_is_not_allowed_to_cut_an_address_short():
    assert "needs quotes" in USERS.problem(USERS.tidy(f"7,Ann,Fox,1 Elm Road, Flat B,{REST}"))


def test_the_two_files_cannot_be_swapped(tmp_path):
    graph = write(tmp_path / "graph.txt", graph_lines(friend_graph(200)))
    users = write(tmp_path / "userdata.txt", user_lines(user_table(range(200))))
    with pytest.raises(InputError, match="is not a friends graph"):
        run_job(TOP, [[users], [graph]])
    with pytest.raises(InputError, match="is not a user table"):
        run_job(TOP, [[graph], [graph]])


@pytest.mark.parametrize("text", ["", "1", "1,2,3", "a,b", "1,", "7,07", f"1,{2**63}"])
def test_a_bad_pair_is_refused(text):
    with pytest.raises(ValueError, match=r"user"):
        parse_pair(text)


BIG = 2**63 - 1
BY_HAND = [
    f"2\t10,9,9,2,{BIG}",  # a repeat, and the user's own id
    "9\t2,30",
    "10\t2,009,30",  # 30 has no line, and is on both lists of 9 and 10
    "9\t10,9",  # a second line
    "4\t2,2",  # listed twice, and still from one side only
    "5\t",
    "6\t6",
    f"{BIG}\t2",
]


@both_forms
def test_the_rules_by_hand(run, tmp_path):
    rows = run(MUTUAL, write(tmp_path / "graph.txt", BY_HAND))
    assert rows == ["2\t9\t1\t10", "2\t10\t1\t9", f"2\t{BIG}\t0\t", "9\t10\t2\t2,30"]


@both_forms
def test_one_pair(run, tmp_path):
    graph = write(tmp_path / "graph.txt", BY_HAND)
    assert run(MUTUAL, graph, options={"pair": parse_pair("10, 9")}) == ["9\t10\t2\t2,30"]
    assert run(MUTUAL, graph, options={"pair": (2, 4)}) == []


def test_one_pair_does_not_wait_for_a_jvm():
    assert quickest_engine(MUTUAL, 10**8) == "spark"
    assert quickest_engine(MUTUAL, 10**8, {"pair": (0, 1)}) == "inline"


@both_forms
def test_a_graph_with_no_friendship_has_no_rows(run, tmp_path):
    users = write(tmp_path / "userdata.txt", [])
    assert run(TOP, write(tmp_path / "graph.txt", ["1\t", "2\t1"]), users) == []


@pytest.fixture
def messy(tmp_path):
    """A folder of graph files, a user table, and the rows of both jobs by the oracle."""
    graph = untidy(friend_graph(150, seed=5))
    lines = graph_lines({user: ids[:3] for user, ids in graph.items()})
    lines += graph_lines({user: ids[2:] for user, ids in graph.items()})
    Random(0).shuffle(lines)
    folder = tmp_path / "graph"
    folder.mkdir()
    write(folder / "a.txt", ["user\tfriends", *lines[:100]])
    (folder / "b.txt.gz").write_bytes(gzip.compress("\r\n".join(lines[100:]).encode()))

    users = user_table(graph, missing=0.2)
    details = {user.id: "\t".join(user[1:4]) for user in users}
    a, b = map(int, top_rows(lines, {})[0].split("\t")[1:3])
    # Of two rows for one user, the first by code point stands. UTF-16 would put 😀 before ｚ.
    odd = [
        f"{a},😀,x,y,{REST}",
        f'{a},ｚ,"O""Neil","1, Rue\u2028d\'É \\N",{REST}',
        f"{b},,,,{REST}",
    ]
    details |= {a: "ｚ\tO\"Neil\t1, Rue\u2028d'É \\N", b: "\t\t"}
    table = user_lines(user for user in users if user.id != a) + odd
    return (
        folder,
        write(tmp_path / "users.txt", table),
        mutual_rows(lines),
        top_rows(lines, details),
    )


@pytest.mark.parametrize(
    "engine",
    [
        "inline",
        pytest.param("spark", marks=slow),
        pytest.param("local", marks=[slow, full]),
        pytest.param("mrjob-spark", marks=[slow, full]),
    ],
)
def test_both_jobs_agree_with_the_oracle(run, messy):
    graph, users, mutual, top = messy
    assert top[11].split("\t")[0] == top[12].split("\t")[0], "pairs tie at the cut-off"
    assert run(MUTUAL, graph, reducers=3) == mutual
    assert run(TOP, graph, users, top=12) == top[:12]


@both_forms
@pytest.mark.parametrize("top", [ALL, 2**31 - 2])
def test_a_top_beyond_the_last_pair_has_them_all(run, messy, top):
    graph, users, _, rows = messy
    assert run(TOP, graph, users, top=top) == rows


def test_the_command_needs_no_user_table(tmp_path):
    graph = write(tmp_path / "graph.txt", BY_HAND)
    result = CliRunner().invoke(job_command(TOP), [str(graph), "--top", "2"])
    assert result.stdout == "2\t9\t10\t\t\t\t\t\t\n1\t2\t9\t\t\t\t\t\t\n"


@pytest.mark.parametrize("engine", ["inline"])
def test_a_celebritys_list_is_not_sent_to_every_fan(run, tmp_path):
    fans = range(1, 3001)
    graph = write(tmp_path / "graph.txt", graph_lines({0: fans} | {fan: [0] for fan in fans}))
    said = []
    assert run(MUTUAL, graph, report=said.append) == [f"0\t{fan}\t0\t" for fan in fans]
    shuffled = [
        int(line.split("bytes shuffled ")[1].split()[0].replace(",", ""))
        for line in said
        if "bytes shuffled" in line
    ]
    assert 0 < sum(shuffled) < 20 * graph.stat().st_size  # the lab's job would send 1,500 times it


@both_forms
def test_a_known_pair_of_livejournal(run, real_data):
    rows = run(MUTUAL, real_data / "soc-LiveJournal1Adj.txt", options={"pair": (6222, 19272)})
    assert rows == ["6222\t19272\t4\t19263,19280,19281,19282"]


@pytest.mark.parametrize("engine", ["inline"])
def test_the_real_user_table(run, real_data, tmp_path):
    with (real_data / "soc-LiveJournal1Adj.txt").open() as lines:
        graph = write(tmp_path / "graph.txt", [line.rstrip("\n") for line in islice(lines, 2)])
    assert run(TOP, graph, real_data / "userdata-head.txt", strict=True) == [
        "2\t0\t1\tEvangeline\tTaylor\t3396 Rogers Street\tRobert\tCottrell\t1775 Sycamore Circle"
    ]


OTHER_ENGINES = [pytest.param(name, marks=full) for name in ("inline", "local", "mrjob-spark")]


@slow
@pytest.mark.parametrize("engine", ["spark", *OTHER_ENGINES])
def test_the_closest_pairs_of_livejournal(run, real_data):
    rows = run(TOP, real_data / "soc-LiveJournal1Adj.txt", real_data / "userdata-head.txt", top=18)
    assert rows[0] == "99\t18666\t18668\t\t\t\t\t\t"
    assert [row.startswith("99\t") for row in rows] == [True] * 17 + [False]
    cells = [tuple(map(int, row.split("\t")[:3])) for row in rows[:17]]
    assert cells == sorted(cells)


@slow
@full
@pytest.mark.parametrize("engine", ["spark", *OTHER_ENGINES])
def test_every_pair_of_livejournal(run, real_data):
    graph = real_data / "soc-LiveJournal1Adj.txt"
    rows = run(MUTUAL, graph, strict=True)
    assert (len(rows), rows[0]) == (330_798, "0\t1\t2\t5,20")
    assert rows == mutual_rows(graph.read_text().splitlines())
