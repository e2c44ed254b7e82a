"""The quick ways to encode and to partition records agree with the plain ones."""

import re
from enum import IntEnum

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mrjob.protocol import StandardJSONProtocol

from shufflelab.engines.mapreduce.quick_json import QuickJSON, quickened
from shufflelab.engines.mapreduce.shuffle import Shuffle

TEXT = st.text(st.characters(), max_size=5)
SIMPLE = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
VALUES = st.recursive(
    SIMPLE, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(SIMPLE, inner)
)
ENDLESS = []
ENDLESS.append(ENDLESS)


def outcome(method, *args):
    try:
        return repr(method(*args))
    except (TypeError, ValueError) as error:
        return type(error), str(error)


@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=3))
def test_json_is_written_and_read_as_mrjob_does(pairs):
    ours, stock = QuickJSON(), StandardJSONProtocol()
    lines = [stock.write(*pair) for pair in pairs for _ in range(2)]
    assert [ours.write(*pair) for pair in pairs for _ in range(2)] == lines
    expected = repr(list(map(stock.read, lines)))
    assert repr(list(map(ours.read, lines))) == expected
    together = QuickJSON().read_all(lines)
    is_unusual = together is None and re.search(rb"NaN|Infinity|\\ud[89a-f]", b"".join(lines))
    assert is_unusual or repr(together) == expected


@pytest.mark.parametrize(
    "text",
    [str(10**30), str(-(2**63) - 1), "-0", "-0.0", "1e999", "5e-324", "NaN", r'"\ud800"', " 1 "],
)
@pytest.mark.parametrize("form", ["{0}\t{0}", "{0}\t[{0}]"])
def test_unusual_json_is_read_as_mrjob_does(text, form):
    line = form.format(text).encode()
    expected = StandardJSONProtocol().read(line)
    assert repr(QuickJSON().read(line)) == repr(expected)
    assert repr(QuickJSON().read_all([line])) in (repr([expected]), "None")


@pytest.mark.parametrize("odd", [{1}, b"a", {(1,): 2}, ENDLESS, IntEnum("Size", "small").small])
def test_an_odd_value_is_written_or_refused_as_mrjob_does(odd):
    for pair in ((odd, 1), ("a", odd)):
        assert outcome(QuickJSON().write, *pair) == outcome(StandardJSONProtocol().write, *pair)


@pytest.mark.parametrize(
    "line", [b"", b"1", b"1\t", b"1\t2\t3", b"a\t1", b'1\t"a', b"1\t[1,]", b'1\t"\xff"', b"1\t\xff"]
)
def test_an_odd_line_is_read_or_refused_as_mrjob_does(line):
    assert outcome(QuickJSON().read, line) == outcome(StandardJSONProtocol().read, line)
    for lines in ([line], [b"1\t2", line], [line, b"1\t2"], [line, b"3"]):
        assert QuickJSON().read_all(lines) is None


def test_only_the_default_protocol_is_replaced():
    class Own(StandardJSONProtocol):
        pass

    changed = StandardJSONProtocol()
    changed._dumps = repr
    for kept in (Own().read, Own().write, changed.write, repr, lambda line: (None, line)):
        assert quickened(kept) is kept
    stock = StandardJSONProtocol()
    read, write = map(quickened, (stock.read, stock.write))
    assert type(read.__self__) is type(write.__self__) is QuickJSON
    assert read(write("a", [1])) == ("a", [1])


def test_a_repeated_line_gives_a_value_of_its_own_and_the_same_key():
    protocol = QuickJSON()
    (key, first), (_, second) = protocol.read_all([b"[1]\t[2]"] * 2)
    assert first == second and first is not second
    assert protocol.read_all([b"[1]\t3"])[0][0] is key


@given(
    lines=st.lists(st.text("aé|\t\r", max_size=5).map(str.encode), min_size=1),
    fields=st.integers(1, 3),
    options=st.sampled_from(["", "-k1,1", "-k2", "-k2,2", "-k1.1,1.1 -k3,3"]),
    separator=st.sampled_from("\t|"),
)
def test_runs_of_lines_go_where_each_line_would(lines, fields, options, separator):
    jobconf = {
        "stream.num.map.output.key.fields": fields,
        "mapreduce.map.output.key.field.separator": separator,
        "mapreduce.partition.keypartitioner.options": options,
    }
    shuffle = Shuffle(jobconf, "x.KeyFieldBasedPartitioner", 97)
    lines = [*sorted(lines), b"last"]
    runs = shuffle.runs(b"\n".join(lines))
    sent = [(reducer, line) for reducer, run in runs for line in run.split(b"\n")[:-1]]
    assert sent == [(shuffle.reducer_for(line), line) for line in lines]
