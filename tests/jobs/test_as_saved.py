"""The reference jobs on files as people have them: the same rows on every engine."""

import bz2
import gzip
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from data_fetch import yelp
from data_fetch.friends import friend_graph, graph_lines, user_lines, user_table
from data_fetch.hive import NEW_YEAR, page_counts
from data_fetch.joins import shop
from data_fetch.lastfm import listening_log
from shufflelab.inputs import blocks, scratch
from shufflelab.jobs import runner
from shufflelab.jobs.runner import ALL, run_job
from shufflelab.labs import catalog

pytestmark = pytest.mark.group("spark")

slow, full = pytest.mark.slow, pytest.mark.full

# U+FFFD is saved as an invalid byte.
ODD = '"Un\u2028closed\x85\\N\ufffd'
REST = "Waco,Texas,76701,US,ann,1/2/1990"
SHOP = shop(60)
YELP = yelp.generate(80)
# For each input: a header, an empty row's padding, a last line cut short, and the clean lines.
TABLES = {
    "text": ("", " ", "", [f"Istanbul İZMİR {ODD}", "don’t DON'T", "a\tb"]),
    "plays": (
        "userid\ttimestamp\tartid\tartname\ttraid\ttraname",
        "\t\t",
        "ann\t2009-03",
        [
            *listening_log(80, users=3, songs=20),
            # Around the night on which New York's clocks went forward.
            *(f"ann\t2009-03-08T0{t}:00Z\t\t{ODD}\tid\t{ODD}" for t in ("1:50", "2:05", "3:00")),
        ],
    ),
    "customers": (SHOP["customers"][0], "||", "9|An", [f"1|{ODD}|b|c", *SHOP["customers"][1:]]),
    "purchases": (SHOP["purchases"][0], "||", "9", ["x1|1|s", *SHOP["purchases"][1:]]),
    "transactions": (
        SHOP["transactions"][0],
        "||",
        "9|20",
        ["x1|d|1234.50", *SHOP["transactions"][1:]],
    ),
    "graph": ("user\tfriends", "\t", "", graph_lines(friend_graph(30))),
    "users": (
        "id,first,last,address,city,state,zip,country,username,born",
        ",,",
        "29,An",
        [*user_lines(user_table(range(20))), *(f"{n},{ODD},b,c,{REST}" for n in range(20, 30))],
    ),
    "business": (
        "business_id::address::categories",
        ",,",
        "b9::Tro",
        [f"b1::{ODD}, NY::List({yelp.COLLEGES})", *(each.line for each in YELP.businesses)],
    ),
    "review": (
        "review_id::user_id::business_id::stars",
        ",,",
        "r9::u",
        [f"r1:::{ODD}::b1::4.5", *(each.line for each in YELP.reviews)],
    ),
    "counts": (
        "project title views bytes",
        " \t",
        "en Te",
        [f"IT {ODD} 3 0", *map(str, page_counts(NEW_YEAR, 30))],
    ),
}


@dataclass(frozen=True)
class Saved:
    """One way to save a table."""

    ending: str = "\n"
    bom: bool = False
    header: bool = False
    blank_lines: bool = False
    padded: bool = False
    last: str = "whole"
    packing: str = ""
    parts: int = 0
    name: str = "data"

    def write(self, table, folder):
        header, padding, cut, lines = TABLES[table]
        path = folder / table / self.name
        (path if self.parts else path.parent).mkdir(parents=True)
        files = [path / f"part-{n}" for n in range(self.parts)] or [path]
        for number, file in enumerate(files):
            rows = [header] * self.header + lines[number :: len(files)]
            rows = [row + padding * self.padded for row in rows]
            text = "\ufeff" * self.bom + (self.ending * (1 + self.blank_lines)).join(rows)
            text += {"whole": self.ending, "bare": "", "cut": self.ending + cut}[self.last]
            data = text.encode().replace("\ufffd".encode(), b"\xe9")
            pack = {"": bytes, "gzip": gzip.compress, "bzip2": bz2.compress}[self.packing]
            file.write_bytes(pack(data))
        if self.parts:
            (path / "_SUCCESS").touch()
            (path / ".part-0.crc").write_bytes(b"crc\0\0\0\2\0")
        return [path]


AWKWARD_NAME = "_my données, [1] {a,b} 100% #?*.gz"
WORST = Saved("\r\n", True, True, True, True, "cut", "bzip2", 2, AWKWARD_NAME)
WAYS = st.builds(
    Saved,
    st.sampled_from(["\n", "\r\n", "\r"]),
    *[st.booleans()] * 4,
    st.sampled_from(["whole", "bare", "cut"]),
    st.sampled_from(["", "gzip", "bzip2"]),
    st.integers(0, 2),
    st.sampled_from(["data", AWKWARD_NAME]),
)
JOBS = [name for name, job in catalog.jobs().items() if {i.name for i in job.inputs} <= {*TABLES}]
FORMATS = {i.name: i.format for name in JOBS for i in catalog.jobs()[name].inputs}


def rows(name, way, engine):
    job = catalog.jobs()[name]
    with scratch() as folder:
        paths = [way.write(input.name, folder) for input in job.inputs]
        return run_job(job, paths, engine=engine, top=job.top and ALL, report=lambda message: None)


@cache
def clean_rows(name):
    found = rows(name, Saved(), "inline" if catalog.jobs()[name].mapreduce else "spark")
    assert found
    return found


@pytest.mark.parametrize("table", TABLES)
@given(way=WAYS, by_blocks=st.booleans())
@example(way=WORST, by_blocks=True)
@settings(max_examples=12)
def test_every_engine_is_handed_the_same_lines(table, way, by_blocks):
    format = FORMATS[table]
    with scratch() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_WORTH_ARROW", 0 if by_blocks else 10**9)
        files = runner.stage(way.write(table, folder), format, folder, "in", report=print).files
        lines = b"".join(file.read_bytes() for file in files).decode().split("\n")[:-1]
    padding = " " * (table == "text" and way.padded)
    assert sorted(lines) == sorted(format.tidy(line) + padding for line in TABLES[table][3])


@slow
@pytest.mark.parametrize("name", JOBS)
def test_spark_gives_the_clean_rows_from_the_worst_files(name):
    assert rows(name, WORST, "spark") == clean_rows(name)


@full
@pytest.mark.parametrize(
    ("name", "engine"),
    [
        *((name, "spark") for name in JOBS),
        *((name, "inline") for name in JOBS if catalog.jobs()[name].mapreduce),
        *(("top-songs", engine) for engine in ("local", "mrjob-spark", "hadoop")),
    ],
)
def test_the_engines_agree_however_the_files_were_saved(name, engine):
    examples = 3 if engine in ("spark", "inline") else 1

    @given(WAYS.filter(lambda way: way != Saved()))
    @settings(max_examples=examples, phases=[Phase.generate])
    def agree(way):
        assert rows(name, way, engine) == clean_rows(name)

    agree()


@slow
@pytest.mark.parametrize("engine", ["inline", "spark"])
def test_a_large_clean_file_is_read_where_it_lies(engine, tmp_path, monkeypatch, spark):
    path = tmp_path / AWKWARD_NAME
    path.write_text("".join(f"{line}\n" for line in TABLES["plays"][3]), encoding="utf-8")
    expected, before = clean_rows("top-songs"), path.read_bytes()
    monkeypatch.setattr(runner, "WORTH_LINKING", 0)
    job = catalog.jobs()["top-songs"]
    assert run_job(job, [[path]], engine=engine, top=ALL, spark=spark) == expected
    assert path.read_bytes() == before


@slow
def test_yelps_json_lines_give_the_same_rows(tmp_path):
    records = {
        "business": [
            {"business_id": id, "full_address": address, "categories": names[5:-1] or None}
            for id, address, names in (line.split("::") for line in TABLES["business"][3])
        ],
        "review": [
            dict(zip(yelp.Review._fields, line.split("::"), strict=True), useful=0)
            for line in TABLES["review"][3]
        ],
    }
    for name, table in records.items():
        (tmp_path / name).write_text("\n".join(map(json.dumps, table)))
    paths = [[tmp_path / name] for name in records]
    found = run_job(catalog.jobs()["top-businesses"], paths, top=ALL, strict=True)
    assert found == clean_rows("top-businesses")


IN_ANOTHER_LAND = """
import json
from tests.jobs.test_as_saved import Saved, rows
jobs = ["top-sessions", "word-count"]
print(json.dumps([[rows(job, Saved(), engine) for job in jobs] for engine in ("inline", "spark")]))
"""


@slow
def test_the_locale_and_time_zone_change_nothing():
    theirs = {
        "TZ": "America/New_York",
        "LC_ALL": "tr_TR.ISO-8859-9",
        "JAVA_TOOL_OPTIONS": "-Duser.language=tr -Duser.country=TR -Dfile.encoding=ISO-8859-9",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, "-c", IN_ANOTHER_LAND]
    done = subprocess.run(command, env=os.environ | theirs, stdout=subprocess.PIPE, check=True)
    assert json.loads(done.stdout) == [[clean_rows("top-sessions"), clean_rows("word-count")]] * 2
