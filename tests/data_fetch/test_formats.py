"""What all the data sets' line formats must do, and the forms that people save them in."""

import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_fetch.friends import GRAPH, USERS
from data_fetch.hive import PAGE_COUNTS
from data_fetch.joins import CUSTOMERS, PURCHASES, TRANSACTIONS
from data_fetch.lastfm import PLAYS
from data_fetch.yelp import BUSINESSES, REVIEWS
from data_fetch.yelp.format import USERS as YELP_USERS
from shufflelab.errors import InputError
from shufflelab.inputs import ANY_TEXT, matching, plain, read_lines
from shufflelab.jobs.runner import run_job
from shufflelab.labs import catalog

USUAL = {
    ANY_TEXT: ["  Some\twords. "],
    PLAYS: [
        'ann\t2008-02-29T23:59:59Z\t\t"Weird Al" Y\tid\t12" Mix',
        'zoë\t1999-12-31T00:00:00Z\tid\t青い月\t\t"Heroes"',
    ],
    PAGE_COUNTS: ["en Café 3 41000000000"],
    GRAPH: ["7\t1,20", "8\t"],
    CUSTOMERS: ["007|Inés||New York"],
    PURCHASES: ["23|973239|Oasis"],
    TRANSACTIONS: ["23|2015-01-23|-234.34"],
    BUSINESSES: ["-b_1::1 A St: Rear, NY 10001::List(A, B (New))"],
    REVIEWS: ["r1::u-1::b_1::4.5"],
    YELP_USERS: ["u1::Zoë A.::https://example.com/user?id=u1"],
}
SHORT_CUTS = pytest.mark.parametrize("format", USUAL, ids=lambda format: format.name)
DAMAGE = [*'\t "|:;,#.-+0239eZ{[)\0\r\x1c\x85\xa0\u2028\u3000\ufeff', '""', "::", "  ", "", ""]


def read(tmp_path, format, *lines, **settings):
    (tmp_path / "in").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return list(read_lines([tmp_path / "in"], format, **settings))


def taken_as_clean(format, lines):
    doubtful = set(matching.unmatched("".join(f"{x}\n" for x in lines).encode(), format.clean))
    return [line for at, line in enumerate(lines) if at not in doubtful]


def damaged(format, count):
    rng = Random(0)
    for _ in range(count):
        line = rng.choice(USUAL[format])
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(line))
            line = line[:at] + rng.choice(DAMAGE) + line[at + rng.randint(0, 2) :]
        yield line


@pytest.mark.parametrize("format", [PLAYS, PAGE_COUNTS], ids=lambda format: format.name)
def test_a_block_is_clean_field_by_field_just_when_each_line_matches(format):
    def count(*lines, end="\n"):
        return matching.count_if_clean(("\n".join(lines) + end).encode(), format.clean)[0]

    usual, lines = USUAL[format][0], list(damaged(format, 2000))
    clean = taken_as_clean(format, lines)
    assert count(*clean) == len(clean) > 100
    for line in set(lines).difference(clean):
        assert count(line, usual) == count(usual, line) == 0, line
    head, separator, tail = usual.rpartition(format.separator)
    assert count(head, tail + separator + usual) == 0  # as many fields as two lines have
    assert count(usual, "") == count(usual, "cut", end="") == count("cut", end="") == 0


def test_a_block_of_any_text_is_clean_just_when_each_line_matches():
    def count(*lines, end="\n"):
        return matching.count_if_clean(("\n".join(lines) + end).encode(), ANY_TEXT.clean)[0]

    lines = {"", *(line.removeprefix("  ") for line in damaged(ANY_TEXT, 2000))}
    clean = taken_as_clean(ANY_TEXT, list(lines))
    assert 100 < len(clean) < len(lines) - 100
    for line in lines:
        assert count(line, "usual") == count("usual", line) == 2 * (line in clean), line
    assert count("usual", "cut", end="") == 0


@SHORT_CUTS
def test_the_short_cut_takes_usual_lines_and_no_damaged_one_that_the_rules_would_touch(format):
    assert taken_as_clean(format, USUAL[format]) == USUAL[format]
    lines = list(damaged(format, 10_000))
    for line in taken_as_clean(format, lines):
        assert format.read(line) == (line, None)
        assert "\r" not in line


@SHORT_CUTS
@settings(max_examples=10)
@given(data=st.data())
def test_whatever_the_short_cut_matches_is_clean(format, data):
    line = data.draw(
        st.from_regex(str(format.clean), fullmatch=True, alphabet=st.characters(codec="utf-8"))
    )
    assert taken_as_clean(format, [line]) == [line]
    assert format.read(line) == (line, None)


def test_the_short_cut_knows_the_calendar_and_every_kind_of_space():
    days = [f"{y}-{m:02}-{d:02}" for y in (1900, 2008, 2009) for m in range(14) for d in range(33)]
    lines = [f"ann\t{day}T10:00:00Z\t\tAbba\t\tSOS" for day in days]
    assert taken_as_clean(PLAYS, lines) == [line for line in lines if not PLAYS.problem(line)]
    spaces = "".join(filter(str.isspace, map(chr, range(0x10000))))
    assert not re.search(plain(spaces=False), spaces)


PLAY = 'ann\t2009-05-04T10:00:00Z\t\t"Weird"\t\t12" Mix'


@pytest.mark.parametrize(
    "saved",
    [
        PLAY + "  ",
        PLAY.replace("\t", " \t "),
        PLAY + "\t \t",
        'ann\t2009-05-04T10:00:00Z\t\t"""Weird"""\t\t"12"" Mix"',
    ],
)
def test_a_play_reads_the_same_with_a_spreadsheets_padding_or_quotes(saved, tmp_path):
    assert read(tmp_path, PLAYS, saved, "\t" * 5, strict=True) == [PLAY]


@pytest.mark.parametrize(
    ("format", "header"),
    [
        (PLAYS, "userid\ttimestamp\ttraid\ttraname\tartid\tartname"),
        (PAGE_COUNTS, "project title bytes views"),
        (REVIEWS, "review_id::business_id::user_id::stars"),
        (USERS, "id,last name,first name,address,city,state,zip,country,username,date of birth"),
    ],
)
def test_a_header_in_another_order_is_refused(format, header, tmp_path):
    with pytest.raises(InputError, match=r"line 1: the header is .* Put the columns in the order"):
        read(tmp_path, format, header)


@pytest.mark.parametrize("amount", ["1,234", "23.434,5", "1,234.50", "-1\xa0234,5"])
def test_an_amount_with_a_comma_casts_doubt_on_all(amount, tmp_path):
    with pytest.raises(InputError, match=r"in, line 2: the amount .* has a comma"):
        read(tmp_path, TRANSACTIONS, "1|2015-01-01|89.734", f"2|2015-01-01|{amount}")


def test_a_header_may_be_written_as_words(tmp_path):
    assert read(tmp_path, PURCHASES, "Purchase Id|CID|Store", "1|2|Suz") == ["1|2|Suz"]


def test_another_separator_is_named(tmp_path):
    with pytest.raises(InputError, match="have commas between them, and must have tabs"):
        read(tmp_path, PLAYS, PLAY.replace("\t", ","))


TODAY = {
    "business_id": "b1",
    "name": "Zoë's",
    "address": "1 A St, Ste 2",
    "city": "Troy",
    "state": "NY",
    "postal_code": "12180",
    "stars": 4.5,
    "attributes": {"WiFi": "no"},
    "categories": "Bars, Beer, Wine & Spirits",
}
REVIEW = {"review_id": "r1", "user_id": "u1", "business_id": "b1", "stars": 4.0, "text": "a\n::"}


@pytest.mark.parametrize(
    ("record", "line"),
    [
        (TODAY, "b1::1 A St, Ste 2, Troy, NY 12180::List(Bars, Beer, Wine & Spirits)"),
        (
            TODAY | {"address": "", "postal_code": None, "categories": None},
            "b1::Troy, NY::List()",
        ),
        (
            TODAY | {"address": "A::B\tC\r\nD\ud800", "categories": "É"},
            "b1::A:B C D\ufffd, Troy, NY 12180::List(É)",
        ),
        (
            {"business_id": "b1", "full_address": "1 A St\nTroy, NY", "categories": ["A", "B"]},
            "b1::1 A StTroy, NY::List(A, B)",
        ),
    ],
)
def test_a_business_in_json_lines_reads_as_its_row(record, line, tmp_path):
    assert read(tmp_path, BUSINESSES, json.dumps(record), strict=True) == [line]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (json.dumps(REVIEW)[:-3], "not one whole JSON record"),
        ('{"a":' + "[" * 100_000, "not one whole JSON record"),
        (json.dumps([REVIEW | {"text": ""}]), "a JSON array"),
        (json.dumps(TODAY), "has no 'review_id'"),
        (json.dumps(REVIEW | {"stars": 6}), "not a number from 1 to 5"),
        (json.dumps(REVIEW | {"stars": True}), "neither text nor a number"),
        (json.dumps(REVIEW | {"user_id": None}), "the user id is empty"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_json_review_is_told_why(line, reason, tmp_path):
    said = []
    found = read(tmp_path, REVIEWS, json.dumps(REVIEW) + ",", line, report=said.append)
    assert found == ["r1::u1::b1::4.0"]
    assert re.search(f"line 2: .*{reason}", said[0])


def test_swapped_inputs_are_called_that(tmp_path):
    for name, record in {"business.json": TODAY, "review.json": REVIEW}.items():
        (tmp_path / name).write_text(json.dumps(record))
    swapped = [[tmp_path / "review.json"], [tmp_path / "business.json"]]
    with pytest.raises(InputError, match=r"looks like Yelp reviews\. The inputs go in this order"):
        run_job(catalog.jobs()["top-businesses"], swapped)
