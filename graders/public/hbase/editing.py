"""Jobs with no reducer, which change the table that they read."""

from base64 import b64encode
from collections.abc import Iterator, Mapping

from graders.public.hbase.lab import (
    ANY_SCRIPT,
    CANNOT_RUN,
    CELLS,
    LAB,
    NO_TAB,
    Table,
    cell,
    edited,
    legible,
    output,
    scanned,
)
from shufflelab.checking import Budget, Case, Mistake
from shufflelab.checking.script import LINES_PRINTED, Script, ScriptInput
from shufflelab.engines.hbase.formats import (
    JSON_INPUT,
    LIST_INPUT,
    LIST_OUTPUT,
    PUT_OUTPUT,
    InputFormat,
    OutputFormat,
)

Cells = list[tuple[str, str, str]]
Logins = Mapping[str, tuple[str | None, str]]
"""Each user's address, if it is still kept, and the day on which they were last seen."""


def login_table(logins: Logins, cutoff: str) -> ScriptInput:
    table = {
        user: [cell("seen", seen), *([cell("address", address)] if address else [])]
        for user, (address, seen) in logins.items()
    }
    return scanned(table, InputFormat(LIST_INPUT), CUTOFF=cutoff)


def login_afterwards(given: ScriptInput, lines: list[bytes]) -> Cells:
    return edited(given.about, OutputFormat(LIST_OUTPUT, [b"details"]), lines)


def cells_removed(case: Case) -> int:
    return sum(map(len, case.given.about.values())) - len(case.expect)


@LAB.exercise(
    "delete-stale",
    answer="forget_addresses",
    kind=Script(login_afterwards),
    result=CELLS,
    points=4,
    technique=3,
    budgets=[
        Budget(
            "deletes what is not there",
            LINES_PRINTED,
            cells_removed,
            "{used:,.0f} edits were written",
            "A delete is a write, even of a cell that is gone: it leaves a tombstone that every "
            "read must step over. Print one only for an address that the row still has.",
        )
    ],
    hints=[
        "Split the line at its tab, and the values at spaces. There are two of them, or one.",
        "The day is always the last value. Days in this form can be compared as text.",
        'If there are two values, and the day is before `os.environ["CUTOFF"]`: '
        '`print("delete", user, "details:address", sep="\\t")`.',
    ],
    mistakes=[
        *ANY_SCRIPT,
        Mistake(
            "overwrites instead of deleting",
            "After a put the old value is still there, as an older version. Print a `delete`.",
            lambda attempt: output(attempt)[0].startswith("put"),
        ),
        Mistake(
            "deletes the whole family",
            "A delete of `details` takes every column of the family. Name `details:address`.",
            lambda attempt: output(attempt)[0].split("\t")[2] == "details",
        ),
    ],
)
def delete_stale() -> Iterator[Case]:
    def case(name: str, logins: Logins, cutoff: str, kept: list[str], advice: str) -> Case:
        expect = [(user, "details:seen", seen) for user, (_, seen) in logins.items()]
        expect += [(user, "details:address", str(logins[user][0])) for user in kept]
        return Case(name, login_table(logins, cutoff), expect, advice, measured=len(logins) > 9)

    both = {"user1": ("203.0.113.1", "2024-03-02"), "user2": ("203.0.113.2", "2024-03-12")}
    yield case(
        "one stale and one fresh", both, "2024-03-08", ["user2"],
        "Delete `details:address` of users last seen before the cut-off, and nothing else.",
    )  # fmt: skip
    yield case(
        "another cut-off", both, "2024-03-13", [],
        'The cut-off is `os.environ["CUTOFF"]`, and not a fixed day.',
    )  # fmt: skip
    yield case(
        "seen on the cut-off day", both, "2024-03-12", ["user2"],
        "The cut-off day itself is not stale. Is your test < or <= ? Is the newline off?",
    )  # fmt: skip
    yield case(
        "an address that is gone already",
        {"user1": (None, "2024-03-02"), "user2": ("203.0.113.2", "2024-03-02")}, "2024-03-08", [],
        "The List format leaves no gap for a missing cell, so this row's day comes first.",
    )  # fmt: skip
    night = {
        f"user{n}": (None if n < 90 else f"203.0.113.{n}", f"2024-03-{n // 10 + 1:02d}")
        for n in range(140)
    }
    yield case(
        "the next night's run", night, "2024-03-11", [f"user{n}" for n in range(100, 140)],
        "Delete the addresses that are stale, and nothing else.",
    )  # fmt: skip


def in_base64(table: Table) -> ScriptInput:
    return scanned(table, InputFormat(JSON_INPUT, binary=True))


def archived(given: ScriptInput, lines: list[bytes]) -> Cells:
    return edited({}, OutputFormat(PUT_OUTPUT, [b"details", b"archive", b"meta"], True), lines)


@LAB.exercise(
    "binary-cells",
    answer="archive_feedback",
    kind=Script(archived),
    result=CELLS,
    points=5,
    hints=[
        "Decode each name and each value with `b64decode`, and work on bytes from there on.",
        "Write a helper that takes a row, and a column and a value as bytes, and prints them. It "
        "needs `b64encode(...).decode()` for two of the three.",
        'The new name is `b"archive:" + column.removeprefix(b"details:")`. The size is text too: '
        "`str(size).encode()`.",
    ],
    mistakes=[
        *CANNOT_RUN,
        Mistake(
            "prints bytes as Python shows them",
            "`print` writes bytes as `b'...'`. Base64 is plain ASCII, so `.decode()` it first.",
            lambda attempt: "\tb'" in output(attempt)[0],
        ),
        Mistake(
            "wraps its base64",
            "`encodebytes` adds newlines, as mail wants. `b64encode` gives one unbroken line.",
            lambda attempt: "" in output(attempt) or output(attempt)[1].startswith("\t"),
        ),
        NO_TAB,
        Mistake(
            "starts with the word put",
            "`PutTableOutputFormat` can only put, so its lines start with the row key.",
            lambda attempt: output(attempt)[0].startswith("put\t"),
        ),
        Mistake(
            "does not encode the column",
            "In binary mode the column's whole name is base64 too, family and colon included.",
            lambda attempt: "its column is not base64" in attempt.error,
        ),
        Mistake(
            "does not encode the size",
            "In binary mode every value is base64, even a number: `b64encode(str(size).encode())`.",
            lambda attempt: "its value is not base64" in attempt.error,
        ),
        Mistake(
            "writes the size as zero bytes",
            "`bytes(4)` is four zero bytes. The digit is `str(4).encode()`.",
            lambda attempt: any(
                column == "meta:bytes" and set(value) == {"\0"}
                for _, column, value in attempt.value
            ),
        ),
        Mistake(
            "encodes the row key",
            "Row keys stay as they are, on the way in and on the way out.",
            lambda attempt: attempt.value[0][0] == b64encode(b"user1_1").decode(),
        ),
        Mistake(
            "takes bytes for text",
            "A picture is not UTF-8, and a column's name need not be. Keep both as bytes.",
            lambda attempt: "UnicodeDecodeError" in attempt.error,
        ),
    ],
)
def binary_cells() -> Iterator[Case]:
    def case(name: str, cells: dict[bytes, bytes], size: int, advice: str) -> Case:
        table = {"user1_1": [cell(qualifier, value) for qualifier, value in cells.items()]}
        copies = [("user1_1", legible(b"archive:" + q), legible(v)) for q, v in cells.items()]
        return Case(name, in_base64(table), [*copies, ("user1_1", "meta:bytes", str(size))], advice)

    yield case(
        "one comment", {b"comment": b"Nice"}, 4,
        "Put `archive:comment` and `meta:bytes`. The size is of the value, and not of its base64.",
    )  # fmt: skip
    yield case(
        "tabs and newlines", {b"comment": b"\tslow\r\n\tugly\n"}, 13,
        "Every byte of a value is kept, white space at its ends too.",
    )  # fmt: skip
    yield case(
        "an accent and an empty cell", {b"comment": "Ça va".encode(), b"title": b""}, 6,
        "Add up the bytes, not the characters, of all the row's values. An empty cell is a cell.",
    )  # fmt: skip
    yield case(
        "a picture", {b"photo": b"\x89PNG" + b"\xff" * 60}, 64,
        "Keep a value as bytes, and write it with `b64encode`.",
    )  # fmt: skip
    yield case(
        "odd qualifiers", {b"more details:2": b"a", b"\xff\t": b"b"}, 2,
        "Only the family changes. It ends at the first colon, and the rest may be any bytes.",
    )  # fmt: skip
    yield Case(
        "two rows",
        in_base64({"user1_1": [cell("a", "x")], "user2_2": [cell("a", "yz")]}),
        [
            *[("user1_1", "archive:a", "x"), ("user1_1", "meta:bytes", "1")],
            *[("user2_2", "archive:a", "yz"), ("user2_2", "meta:bytes", "2")],
        ],
        advice="Each row has a size of its own.",
    )
