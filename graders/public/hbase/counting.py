"""Count visits: two mappers, and the reducer that serves both."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from graders.public.hbase.lab import ANY_SCRIPT, CELLS, FAR_AWAY, LAB, Table, cell, edited, scanned
from shufflelab.checking import Budget, Case, Detail, Mistake, Rows
from shufflelab.checking.mapreduce import streams
from shufflelab.checking.mapreduce.kind import first_lines
from shufflelab.checking.script import LINES_PRINTED, Script, ScriptInput
from shufflelab.engines.hbase.formats import (
    JSON_INPUT,
    LIST_OUTPUT,
    XML_INPUT,
    InputFormat,
    OutputFormat,
    shown,
)
from shufflelab.errors import InputError

SEVEN_VISITS = {
    **{"user1_1": "/", "user1_2": "/a.html", "user2_3": "/b.html", "user3_4": "/a.html"},
    **{"user3_5": "/a.html", "user2_6": "/a.html", "user1_7": "/a.html"},
}
FIVE_COUNTERS = {
    **{"user1_/": 1, "user1_/a.html": 2, "user2_/a.html": 1, "user2_/b.html": 1},
    "user3_/a.html": 2,
}


def added_up(given: ScriptInput, lines: list[bytes]) -> list[tuple[str, int]]:
    """Each key's total, so that a mapper may add up its own counts first."""
    totals: Counter[str] = Counter()
    for line in lines:
        pair = re.fullmatch(rb"([^\t]*)\t *(\d{1,18}) *\r?", line)
        if not pair:
            raise InputError(f"It printed {shown(line)}, which is not a key, a tab and a count.")
        totals[pair[1].decode(errors="replace")] += int(pair[2])
    return list(totals.items())


def as_json(table: Table) -> ScriptInput:
    return scanned(table, InputFormat(JSON_INPUT))


@LAB.exercise(
    "visit-mapper",
    answer="visit_mapper",
    kind=Script(added_up),
    result=Rows("key", "total"),
    points=5,
    hints=[
        'Take the newline off, and split the line at its tab: `line.rstrip("\\n").split("\\t")`.',
        "`json.loads` turns the second half into a dictionary from column to value.",
        'The user is all that comes before the last `_` of the row key: `row.rpartition("_")[0]`.',
    ],
    mistakes=[
        *ANY_SCRIPT,
        Mistake(
            "reads the whole line as JSON",
            "A line is the row key, a tab, and then the JSON. Split it first.",
            lambda attempt: "JSONDecodeError" in attempt.error,
        ),
        Mistake(
            "keeps the sequence number",
            "With the sequence number in it every key is different, so nothing meets at a reducer.",
            lambda attempt: re.match(r"user\d_\d_", attempt.value[0][0]),
        ),
    ],
)
def visit_mapper() -> Iterator[Case]:
    yield Case(
        "one visit",
        as_json({"user1_2": [cell("page", "/a.html")]}),
        [("user1_/a.html", 1)],
        advice="Print the user, `_` and the page; then a tab, and 1.",
    )
    yield Case(
        "the seven visits",
        as_json({key: [cell("page", page)] for key, page in SEVEN_VISITS.items()}),
        list(FIVE_COUNTERS.items()),
        advice="Every row counts, even when the user has been to that page before.",
    )
    yield Case(
        "a name with an underscore",
        as_json({"ann_lee_12": [cell("page", "/")]}),
        [("ann_lee_/", 1)],
        advice="The user is all that comes before the last `_`, whatever its length.",
    )
    yield Case(
        "other columns",
        as_json({"user1_1": [cell("agent", "Lynx"), cell("page", "/"), cell("referrer", "/b")]}),
        [("user1_/", 1)],
        advice="A row may have any columns. Ask for `details:page` by name.",
    )
    yield Case(
        "a row with no page",
        as_json({"user1_1": [cell("referrer", "/b")], "user1_2": [cell("page", "/")]}),
        [("user1_/", 1)],
        advice="HBase has no schema, so nothing makes a row have a page. Pass over one without.",
    )
    yield Case(
        "a page with quotes and a space",
        as_json({"user1_1": [cell("page", '/find?q="green tea"')]}),
        [('user1_/find?q="green tea"', 1)],
        advice="Split the line at its tab only, and leave the rest to `json.loads`.",
    )


def shuffled(pairs: Iterable[tuple[str, int]]) -> ScriptInput:
    """A reducer's input."""
    return ScriptInput([f"{key}\t{n}" for key, n in sorted(pairs, key=lambda pair: pair[0])])


def counters(totals: dict[str, int]) -> list[tuple[str, str, str]]:
    return [(key, "details:count", str(total)) for key, total in totals.items()]


def into_counter(given: ScriptInput, lines: list[bytes]) -> list[tuple[str, str, str]]:
    return edited({}, OutputFormat(LIST_OUTPUT, [b"details"]), lines)


@LAB.exercise(
    "visit-reducer",
    answer="visit_reducer",
    kind=Script(into_counter, watch_memory=True),
    result=CELLS,
    points=5,
    technique=4,
    budgets=[
        streams(
            "the reducer holds its input",
            "The lines arrive sorted, so one key's are together. Keep only the present key and its "
            "total: no dictionary of keys, no list of counts, and no `sys.stdin.read()`.",
        ),
        Budget(
            "writes a key more than once",
            LINES_PRINTED,
            lambda case: len(case.expect),
            "{used:,.0f} puts were written",
            "The last put wins, but HBase has to store the others too. Print each key once.",
        ),
    ],
    hints=[
        "Nobody groups the lines for you. A key is over when a line with another key arrives, or "
        "when the input ends.",
        "Make a generator of `[key, count]` pairs from `sys.stdin`. `itertools.groupby(pairs, "
        "key=lambda pair: pair[0])` then gives one key's run at a time.",
        'For each run, add up `int(count)`, and `print("put", key, "details:count", total, '
        'sep="\\t")`.',
    ],
    mistakes=[
        *ANY_SCRIPT,
        Mistake(
            "leaves out the word put",
            "A line of `ListTableOutputFormat` is `put`, the row, the column and the value.",
            lambda attempt: "starts with put or delete" in attempt.error,
        ),
        Mistake(
            "column without its family",
            "The column is `details:count`.",
            lambda attempt: "family" in attempt.error,
        ),
        Mistake(
            "drops the last key",
            "No later line comes to end the last key. Print it after the loop.",
            lambda attempt: attempt.expected and attempt.value == attempt.expected[:-1],
        ),
    ],
)
def visit_reducer() -> Iterator[Case]:
    yield Case(
        "two keys",
        shuffled([("user1_/", 1), ("user2_/", 1)]),
        counters({"user1_/": 1, "user2_/": 1}),
        advice="For each key print `put`, the key, `details:count` and the total, between tabs.",
    )
    yield Case(
        "the seven visits",
        shuffled((key, 1) for key, total in FIVE_COUNTERS.items() for _ in range(total)),
        counters(FIVE_COUNTERS),
        advice="A put replaces a cell, and does not add to it. Add up a key's counts as numbers.",
    )
    yield Case(
        "counts above one",
        shuffled([("user1_/", 12), ("user1_/", 3)]),
        counters({"user1_/": 15}),
        advice="A mapper or a combiner may have added some up already. Add counts, not lines.",
    )
    yield Case(
        "a key with a space",
        shuffled([("user1_/reset password", 1)]),
        counters({"user1_/reset password": 1}),
        advice='A bare `split()` cuts at spaces too. Use `split("\\t")`.',
    )
    yield Case(
        "no lines",
        shuffled([]),
        [],
        advice="With many reducers, some get no keys. Then there is no last key to print.",
    )
    rare = {f"user{number}_/": 1 for number in range(2000)}
    yield Case(
        "one busy key, and many quiet ones",
        shuffled([*rare.items(), *[("robot_/", 1)] * 12_000]),
        counters({"robot_/": 12_000, **rare}),
        advice="Add up each key's counts, however many there are.",
        measured=True,
    )


def as_xml(table: Table) -> ScriptInput:
    return scanned(table, InputFormat(XML_INPUT, timestamps=True), **FAR_AWAY)


def at(time: str) -> int:
    return round(datetime.fromisoformat(f"{time}Z").timestamp() * 1000)


@LAB.exercise(
    "visit-mapper-xml",
    answer="daily_mapper",
    kind=Script(added_up),
    result=Rows("key", "total"),
    show=lambda given: [
        Detail(label="input", text=first_lines(given.lines, 400)),
        Detail(label="time zone", text="13 hours east of UTC"),
    ],
    points=5,
    hints=[
        "`ElementTree.fromstring(text)` gives the `<row>`, and a loop over it gives each "
        '`<column>`. `column.findtext("name")` is its name.',
        "Find the column named `details:page`. Its own `value` and `timestamp` are what you need.",
        "`datetime.fromtimestamp(milliseconds // 1000, UTC).date()` prints as `2024-03-01`.",
    ],
    mistakes=[
        *ANY_SCRIPT,
        Mistake(
            "reads the whole line as XML",
            "A line is the row key, a tab, and then the XML. Split it first.",
            lambda attempt: "ParseError" in attempt.error,
        ),
        Mistake(
            "takes milliseconds for seconds",
            "HBase counts milliseconds, and `fromtimestamp` wants seconds.",
            lambda attempt: re.search("year .*(range|must be)", attempt.error),
        ),
    ],
)
def visit_mapper_xml() -> Iterator[Case]:
    yield Case(
        "one visit",
        as_xml({"user1_1": [cell("page", "/a.html", at("2024-03-01T10:00"))]}),
        [("2024-03-01_/a.html", 1)],
        advice="Print the day, `_` and the page; then a tab, and 1.",
    )
    midnight = at("2024-03-02T00:00")
    yield Case(
        "either side of midnight",
        as_xml({f"user1_{n}": [cell("page", "/", midnight - n)] for n in range(3)}),
        [("2024-03-01_/", 2), ("2024-03-02_/", 1)],
        advice="Days are UTC's, and this check runs in another zone, as a cluster may. Give "
        "`fromtimestamp` the zone `UTC`, and do not round up.",
    )
    later = at("2024-03-09T10:00")
    yield Case(
        "other columns, written later",
        as_xml(
            {
                "user1_1": [cell("agent", "Lynx", later), cell("page", "/"), cell("x", "1", later)],
                "user1_2": [cell("agent", "Lynx", later)],
            }
        ),
        [("2024-03-01_/", 1)],
        advice="Each cell has its own timestamp. Use only the column named `details:page`.",
    )
    yield Case(
        "a page with an ampersand",
        as_xml({"user1_1": [cell("page", "/find?q=a<b&page=2")]}),
        [("2024-03-01_/find?q=a<b&page=2", 1)],
        advice="XML writes `&` as `&amp;`. A parser undoes that, and a pattern does not.",
    )
