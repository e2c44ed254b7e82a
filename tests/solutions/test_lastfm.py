"""Lab 01's generator, reader and reference jobs, and lab 00's job."""

import json
import subprocess
import sys
from collections import Counter
from datetime import timedelta

import pytest

from data_fetch.lastfm import PLAYS, listening_log
from graders.hidden import lastfm as oracle
from graders.hidden.shuffle import word_counts
from shufflelab.checking.mapreduce import JobInput
from shufflelab.errors import InputError
from shufflelab.jobs.runner import ALL, run_job
from shufflelab.labs import catalog

pytestmark = pytest.mark.group("spark")

slow, full = pytest.mark.slow, pytest.mark.full
ENGINES = [
    pytest.param("inline", marks=slow),
    pytest.param("spark", marks=slow),
    pytest.param("local", marks=full),
    pytest.param("mrjob-spark", marks=full),
]
AWKWARD_NAMES = ["Love", "Love Song", "Love!", "É", "a", "\uff5e", "🎵", '"', "\\", "", "a\u2028b"]
LOG = [
    *listening_log(600, users=5, songs=60, seed=3),
    *(f"zoë\t2009-01-01T00:00:00Z\t\t{a}\tid{len(a)}\t{t}" for a in AWKWARD_NAMES for t in "xX"),
    *(f"zoë\t2009-01-01T00:20:00Z\t\tAbba\tid9\t{track}" for track in AWKWARD_NAMES),
    "zoë\t2009-01-01T00:40:01Z\t\tAbba\t\tSOS",
]


def write(folder, lines):
    path = folder / "input.txt"
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def rows(name, path, **settings):
    return run_job(catalog.jobs()[name], [[path]], **settings)


def by_id(lines):
    """The log with each play named by its id, and the name to show for each id."""
    fields = [line.split("\t") for line in lines if line.split("\t")[4]]
    names = {f[4]: min((g[3], g[5]) for g in fields if g[4] == f[4]) for f in fields}
    return fields, names


def expected(name, song_key):
    fields, names = by_id(LOG)
    given = JobInput(LOG)
    if name == "unique-users":
        if song_key == "id":
            return sorted(Counter(user for user, _ in {(f[0], f[4]) for f in fields}).items())
        return oracle.songs_by_user(given)
    if name == "top-songs":
        counts = oracle.plays_by_song(given)
        if song_key == "id":
            counts = [(*names[id], n) for id, n in Counter(f[4] for f in fields).items()]
        return sorted(counts, key=lambda row: (-row[2], row[:2]))
    if song_key == "id":
        renamed = [[*f[:3], names[f[4]][0], f[4], names[f[4]][1]] for f in fields]
        given = JobInput(["\t".join(f) for f in renamed])
    return [
        (rank, user, s["start"], s["stop"], len(s["songs"]), compact(s["songs"]))
        for rank, (user, s) in oracle.rank_sessions(oracle.all_sessions(given), ALL)
    ]


def compact(songs):
    return json.dumps(songs, ensure_ascii=False, separators=(",", ":"))


def lines_of(table):
    return ["\t".join(map(str, row)) for row in table]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("song_key", ["name", "id"])
@pytest.mark.parametrize("name", ["unique-users", "top-songs", "top-sessions"])
def test_each_job_agrees_with_the_oracle(name, song_key, engine, tmp_path):
    top = None if name == "unique-users" else ALL
    path = write(tmp_path, LOG)
    found = rows(name, path, engine=engine, top=top, options={"song-key": song_key}, reducers=3)
    assert found == lines_of(expected(name, song_key))


@pytest.mark.parametrize("engine", ENGINES)
def test_the_gap_can_be_changed(engine, tmp_path):
    found = rows("top-sessions", write(tmp_path, LOG), engine=engine, top=7, options={"gap": 300})
    sessions = oracle.all_sessions(JobInput(LOG), timedelta(seconds=300))
    assert [line.split("\t")[1:4] for line in found] == [
        [user, s["start"], s["stop"]] for _, (user, s) in oracle.rank_sessions(sessions, 7)
    ]


@slow
@pytest.mark.parametrize("gap", [0, 10**12])
def test_spark_takes_any_gap_and_any_year(gap, tmp_path):
    times = ["0001-01-01T00:00:00", "1582-10-10T23:59:59", *["1969-12-31T23:59:59"] * 2]
    path = write(tmp_path, [f"ann\t{time}Z\t\tAbba\t\tSOS" for time in times])
    inline, spark = (
        rows("top-sessions", path, engine=engine, options={"gap": gap})
        for engine in ("inline", "spark")
    )
    assert inline == spark
    assert len(spark) == (1 if gap else 3)


@pytest.mark.parametrize("engine", ENGINES)
def test_word_count_agrees_with_the_oracle(engine, tmp_path):
    text = ["Don’t don't 'tis ''a'' a''b", "ΟΔΟΣ İstanbul Straße ǅ e\u0301 x²½ ٣4 𐐀 ｚ", "a_b\ta-b"]
    counts = sorted(word_counts(JobInput(text)), key=lambda pair: (-pair[1], pair[0]))
    assert rows("word-count", write(tmp_path, text), engine=engine) == lines_of(counts)


@slow
def test_the_main_job_gives_the_known_answers_on_every_engine(real_data):
    def printed(*options):
        path = real_data / "lastfm-1K-head.tsv"
        command = [sys.executable, "-m", "shufflelab", "run", "top-sessions", path, "--top", "3"]
        return subprocess.run([*command, *options], check=True, capture_output=True).stdout

    outputs = {printed("--engine", engine) for engine in ("inline", "local", "mrjob-spark")}
    assert len(outputs) == 1
    assert outputs.pop().split(b"\t")[4] == b"166"
    assert printed("--song-key", "id").split(b"\t")[4] == b"120"


@slow
@pytest.mark.parametrize("song_key", ["name", "id"])
def test_spark_gives_the_same_bytes_on_the_real_log(real_data, song_key):
    path, options = real_data / "lastfm-1K-head.tsv", {"song-key": song_key}
    inline, spark = (
        rows("top-sessions", path, engine=engine, options=options) for engine in ("inline", "spark")
    )
    assert inline == spark


@pytest.mark.parametrize(
    "time", ["2009-05-04 10:00:00", "2009-05-04 10:00:00+00:00", "2009-05-04T12:00:00.000+02:00"]
)
def test_a_time_saved_by_another_tool_reads_as_the_same_moment(time):
    assert (
        PLAYS.tidy(f"ann\t{time}\t\tAbba\t\tSOS\t\t") == "ann\t2009-05-04T10:00:00Z\t\tAbba\t\tSOS"
    )


def test_quotes_come_off_only_when_every_field_has_them():
    line = 'ann\t2009-05-04T10:00:00Z\t\t"Weird"\t\t12" Mix'
    quoted = "\t".join('"' + field.replace('"', '""') + '"' for field in line.split("\t"))
    assert PLAYS.tidy(line) == PLAYS.tidy(quoted) == line


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("ann\t2009-05-04T10:00:00Z\tAbba\tSOS", "4 tab-separated fields"),
        ("ann\t2009-05-04T10:00:00Z\t\tAbba\t\tSOS\tmore", "7 tab-separated fields"),
        ("\t2009-05-04T10:00:00Z\t\tAbba\t\tSOS", "no user"),
        ("ann\t2009-02-30T10:00:00Z\t\tAbba\t\tSOS", "is not a time"),
        ("ann\t04/05/2009 10:00\t\tAbba\t\tSOS", "is not a time"),
    ],
)
def test_a_malformed_line_is_told_why(line, problem):
    assert problem in PLAYS.problem(PLAYS.tidy(line))


def test_another_data_set_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Last\.fm plays"):
        rows("top-songs", write(tmp_path, ["0\t1,2", "1\t0"]), engine="inline")


def test_the_generator_is_seeded_and_has_the_real_logs_quirks():
    lines = list(listening_log(10_000))
    assert lines == list(listening_log(10_000)) != list(listening_log(10_000, seed=1))
    assert len(lines) == 10_000
    assert not any(map(PLAYS.problem, lines))
    plays = [oracle.read(line) for line in lines]
    assert 0.10 < sum(play.track_id is None for play in plays) / len(plays) < 0.13
    assert plays == sorted(plays, key=lambda play: (play.user, -play.time.timestamp()))
    assert len({play[:2] for play in plays}) < len(plays)
    assert any(play.track.count('"') == 1 for play in plays)
    spellings = {(play.track_id, play.track) for play in plays if play.track_id}
    assert len(spellings) > len({id for id, _ in spellings})
