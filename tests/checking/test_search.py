"""A student's body is not trusted, and the server's faults are not the student's."""

import time
from contextlib import closing

import pytest
from click.testing import CliRunner

from graders.public.search import asking
from graders.public.search.documents import INDEX
from shufflelab import labs
from shufflelab.checking import Outcome, Status
from shufflelab.checking.render import as_text
from shufflelab.checking.search import grammar, scratch
from shufflelab.cli import main
from shufflelab.course.extract import solved
from shufflelab.engines import servers
from shufflelab.engines.search import connect
from shufflelab.failures import BrokenContract
from shufflelab.grading.result import State
from shufflelab.grading.submission import grade
from shufflelab.system.processes import tree
from tests.engines.proxy import proxy
from tests.gates import check
from tests.handed_in import Handed
from tests.ports import closed_address
from tests.school import School, answered, total
from tests.waiting import wait_for

LAB = labs.load("search")
BY_SORT = LAB.exercises["longest-by-sort"]
SCRIPT = {"script": {"source": "1"}}
ELSEWHERE = {"index": "other", "id": "1", "path": "user"}


def on_the_engine(test):
    return pytest.mark.slow(pytest.mark.group("engines-search")(test))


def nested(depth):
    return {"bool": {"must": nested(depth - 1)}} if depth else {"match_all": {}}


@pytest.mark.parametrize(
    "body",
    [
        {"query": {"terms": {"user": ELSEWHERE}}},
        {"query": {"terms": {"user": [ELSEWHERE]}}},
        {"query": {"bool": {"should": [{"more_like_this": {"like": [{"_index": "other"}]}}]}}},
        {"query": {"wrapper": {"query": "e30="}}},
        {"pit": {"id": "x"}},
        {"post_filter": {"script": SCRIPT}},
        {"sort": [{"_script": SCRIPT}]},
        {"aggs": {"a": {"max": SCRIPT}}},
        {"runtime_mappings": {"a": SCRIPT}},
        {"query": {"regexp": {"user": "a{999}{999}"}}},
        {"query": {"match": {"user": {"query": "a", "fuzziness": 2}}}},
        {"query": {"term": {"count": "1e-99999999"}}},
        {"aggs": {"a": {"terms": {"field": "id"}, "aggs": {}}}},
        {"aggs": {"a": {"histogram": {"field": "start", "interval": 1}}}},
        {"_source": ["*a*a*a*"]},
        {"timeout": "1h"},
        {"size": 2**31},
        {"query": nested(30)},
        {"query": {"terms": {"user": ["a" * 999] * 99}}},
        [{"size": 1}],
    ],
    ids=lambda body: str(body)[:50],
)
def test_a_search_may_not_reach_out_run_scripts_or_be_vast(body):
    with pytest.raises(BrokenContract):
        grammar.check_search(body)


@pytest.mark.parametrize(
    "body",
    [
        {"aliases": {"radio-sessions": {}}},
        {"settings": {"number_of_shards": 1000}},
        {"settings": {"index": {"default_pipeline": "x"}}},
        {"settings": {"index.max_result_window": 10**9}},
        {"mappings": {"runtime": {"a": SCRIPT}}},
        {"mappings": {"properties": {"id": {"type": "long", **SCRIPT}}}},
    ],
    ids=str,
)
def test_a_definition_may_only_shape_its_own_small_index(body):
    with pytest.raises(BrokenContract):
        grammar.check_definition(body)


@pytest.mark.parametrize(
    "line", [{"index": {"_index": "other"}}, {"delete": {"_id": 1}}, {"update": {}}, {}], ids=str
)
def test_an_action_may_only_add_to_its_own_index(line):
    with pytest.raises(BrokenContract):
        grammar.check_action(line, "line 1")


def test_a_bulk_request_is_shown_a_line_at_a_time_and_cut_short():
    outcome = Outcome(extras={"last": [{"n": n} for n in range(9)]})
    (sent,) = BY_SORT.kind.circumstances(None, outcome)
    assert sent.text.splitlines()[-2:] == ['{"n": 5}', "and 3 more"]


@pytest.fixture
def engine():
    return f"http://{servers.up('search').address}"


def through(monkeypatch, url):
    monkeypatch.setenv("SHUFFLELAB_SEARCH_ADDRESS", url.removeprefix("http://"))


@on_the_engine
def test_a_refused_body_is_never_sent_and_no_scratch_index_is_left(engine, monkeypatch):
    old, young = (f"{scratch.PREFIX}{int(time.time()) - age}-a" for age in (4000, 60))
    sent = []

    def record(request):
        sent.append(request.content)
        return request.forward()

    with connect(engine) as search, proxy(engine, record) as url:
        for name in (old, young):
            search.put(f"/{name}")
        through(monkeypatch, url)
        verdict = check(BY_SORT, lambda n, shortest: {"query": {"terms": {"user": ELSEWHERE}}})
        wait_for(lambda: list(search.get(f"/{scratch.PREFIX}*/_alias")) == [young])
        search.delete(f"/{young}")
    assert verdict.status is Status.WRONG
    assert "body['query']['terms']['user'] must be a single value" in as_text(verdict)
    assert sent
    assert b"other" not in b"".join(sent)


@on_the_engine
def test_an_index_that_is_used_again_holds_nothing_of_the_run_before(engine):
    actions = [
        {"index": {}},
        {"index": {"_id": 7}},
        {"create": {"_id": "7"}},
        {"index": {"_id": "é/ 😀"}},
    ]
    with closing(scratch.Indices()) as indices:
        first = indices.take(INDEX)
        assert first.bulk([line for action in actions for line in (action, {"user": "ann"})]) == []
        assert first.search({})["hits"]["total"]["value"] == 3
        indices.hand_back()
        assert indices.take(INDEX) is first
        assert first.search({})["hits"]["hits"] == []


@pytest.mark.full
@on_the_engine
def test_the_server_starts_in_a_folder_with_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(home := tmp_path / f"José 课 {'x' * 130}"))
    try:
        with connect(f"http://{servers.up('search').address}") as search:
            (node,) = search.get("/_nodes/stats/fs")["nodes"].values()
    finally:
        servers.down("search")
    assert node["fs"]["data"][0]["path"] == str(home / "search" / "data" / "node-1")


@on_the_engine
def test_the_servers_own_refusal_is_shown(engine):
    verdict = check(BY_SORT, lambda n, shortest: {"sort": ["cuont"]})
    assert verdict.status is Status.WRONG
    assert "No mapping found for [cuont]" in as_text(verdict)


@on_the_engine
@pytest.mark.parametrize(("slow", "status"), [(b"count", Status.WRONG), (b"", Status.ENVIRONMENT)])
def test_time_counts_against_an_answer_only_if_ours_is_quick(slow, status, engine, monkeypatch):
    def time_out(request):
        code, reply = request.forward()
        if f"_search?timeout={scratch.SECONDS}s" in request.path:
            reply |= {"timed_out": slow in request.content, "took": 1}
        return code, reply

    with proxy(engine, time_out) as url:
        through(monkeypatch, url)
        assert check(BY_SORT, LAB.solution(BY_SORT)).status is status


@on_the_engine
def test_a_dialogue_that_never_ends_is_stopped(engine, monkeypatch):
    monkeypatch.setattr(asking, "MOST_REQUESTS", 3)

    def endless(user, reply):
        return {"size": 0, "from": 0, "aggs": {f"a{time.time_ns()}": {"max": {"field": "id"}}}}

    verdict = check(LAB.exercises["sessions-of-user"], endless)
    assert "had not finished after 3 requests" in as_text(verdict)


@pytest.mark.slow
def test_a_server_that_is_down_is_a_regrade_and_never_a_zero(tmp_path, monkeypatch):
    path = Handed(tmp_path, lab=LAB).save()
    with closed_address() as address:
        through(monkeypatch, address)
        graded = grade(path, LAB, seed="ann")
        assert check(BY_SORT, LAB.solution(BY_SORT)).status is Status.ENVIRONMENT
    assert (graded.state, graded.verdicts) == (State.NEEDS_REGRADE, {})
    assert "nothing answers" in graded.cause


@pytest.mark.full
@pytest.mark.parametrize("command", ["grade", "autograde", "validate"])
def test_grading_starts_the_engine_and_stops_it_again(command, tmp_path, monkeypatch):
    monkeypatch.setenv("SHUFFLELAB_ENGINES_HOME", str(tmp_path / "engines"))
    school = School.found(tmp_path / "course", LAB)
    work = solved(LAB) if command == "grade" else answered(LAB, BY_SORT.id)
    path = school.hand_in("ann", work)
    try:
        if command == "grade":
            assert school.shufflelab("grade").exit_code == 0
            assert school.outcome("ann")[0] == total(LAB)
        elif command == "autograde":
            school.nbgrader("autograde", LAB.assignment)
            assert school.outcome("ann")[0] == BY_SORT.out_of
        else:
            said = CliRunner().invoke(main, ["validate", str(path)]).output
            assert f"{BY_SORT.out_of} of {total(LAB)} points" in said
        assert "started" in servers.logs("search", 1000)
        assert servers.status("search").pids == {}
    finally:
        servers.down("search")


@on_the_engine
def test_the_server_is_not_root_and_its_folder_stays_private(engine):
    family = tree(servers.status("search").pids["node-1"])
    assert family[0].name() == "java"
    assert not [each for each in family if 0 in each.uids()]
    assert servers.instance("search").folder.stat().st_mode & 0o077 == 0
