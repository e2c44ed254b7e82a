"""The feedback on a student's own get and scan in lab 09."""

import pytest

from graders.public.hbase.reading import try_get, try_scan
from shufflelab.engines import servers

pytestmark = [pytest.mark.slow, pytest.mark.group("engines-hbase")]
PAGE = b"details:page"


def get(table, user, sequence):
    page = table.row(f"{user}_{sequence}").get(PAGE)
    return page and page.decode()


def get_by_scanning(table, user, sequence):
    page = dict(table.scan()).get(f"{user}_{sequence}".encode(), {}).get(PAGE)
    return page and page.decode()


def scanning(**bounds):
    def pages_of(table, user):
        given = {name: text.format(user).encode() for name, text in bounds.items()}
        return [cells[PAGE].decode() for _, cells in table.scan(**given)]

    return pages_of


def test_each_way_to_read_gets_what_it_deserves():
    servers.up("hbase")
    for attempt, function, sign, said in [
        (try_get, get, "✓", "is right"),
        (try_get, get_by_scanning, "◐", "scanned 6 of 6"),
        (try_get, lambda t, u, s: t.row(f"{u}_{s}")[PAGE], "✗", ".decode()"),
        (try_get, lambda t, u, s: t.row(f"{u}_{s}")[PAGE].decode(), "✗", "an empty dictionary"),
        (try_scan, scanning(row_start="{}_", row_stop="{}`"), "✓", "is right"),
        (try_scan, scanning(row_prefix="{}"), "✗", "user10's"),
        (try_scan, scanning(filter="PrefixFilter('{}_')"), "◐", "A filter still reads"),
    ]:
        text = attempt(function).text
        assert (text[0], said in text) == (sign, True), text
