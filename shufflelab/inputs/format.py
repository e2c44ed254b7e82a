"""How a data set tells the reader what one of its lines is."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from shufflelab.errors import InputError

_SPECIAL = r"\x00-\x1f" + "\ufeff"
# With the control characters, these are all that `str.strip` removes.
_SPACES = " \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
ORDINARY = re.compile("[#-~]")
"""ASCII, but for control characters, the space, `!` and `"`."""


@dataclass(frozen=True)
class Fields:
    """A pattern for a line, given field by field. Long lines are quicker to check in this form."""

    separator: Literal["\t", " "]
    patterns: tuple[str, ...]
    """None may match the separator."""
    free: tuple[int, ...]
    """The places of the patterns that match any `plain` field with an `ORDINARY` start and end."""

    def __str__(self) -> str:
        return self.separator.join(f"(?:{pattern})" for pattern in self.patterns)


@dataclass(frozen=True)
class Text:
    """The pattern for any line that is not blank. A look at its first byte usually settles it."""

    def __str__(self) -> str:
        return rf"[ \t]*{plain(spaces=False)}(?:{plain()}|\t)*"


Clean = str | Fields | Text


@dataclass(frozen=True)
class LineFormat:
    """A data set with one record to a line. `data_fetch` defines one for each table.

    A rule raises InputError at a line that shows the whole file to be wrong.
    """

    name: str
    """What the file holds, to end the sentence "This is not ...": "Last.fm plays"."""
    problem: Callable[[str], str | None]
    """Why a line, without its line ending, is malformed; None if it is sound."""
    is_header: Callable[[str], bool] = lambda line: False
    """Whether a line names the columns. Such a line is dropped without complaint."""
    tidy: Callable[[str], str] = lambda line: line
    """Maps the harmless variants of a line to the clean form, before anything else sees it."""
    clean: Clean | None = None
    """A short cut past the three rules above: an RE2 pattern for lines that they would keep as is.

    It may miss some, but must match no other line. Build it from `plain` and `cell`.
    """
    separator: str | None = None
    """What must separate the fields. None if several things may, which `tidy` then makes tabs."""
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Each column in order, and a pattern for what a header may call it, in bare lower case."""

    def read(self, raw: str) -> tuple[str, str | None]:
        """The clean form of a line, which is empty if it holds no record, and what is wrong."""
        line = self.tidy(raw).lstrip("\ufeff")
        if not line or line.isspace() or self.is_header(line):
            return "", None
        return line, "it holds a NUL byte" if "\0" in line else self.problem(line)

    def reordered(self, raw: str) -> bool:
        """Whether a line names all the columns, but in another order."""
        if not self.columns:
            return False
        names = [
            re.sub("[^a-z]", "", name)
            for name in self.tidy(raw).lower().split(self.separator or "\t")
        ]
        known = self.columns.items()
        found = [column for name in names for column, how in known if re.fullmatch(how, name)]
        return found != list(self.columns) and sorted(found) == sorted(self.columns)


def bare_id(text: str) -> str:
    """An id without the `.0` that pandas adds to whole numbers in a column that has a gap."""
    if re.fullmatch(r"\d(\.\d+)?[eE]\+\d+", text):
        # Many different ids have the same rounded form, so they would join with each other.
        raise InputError(
            f"the id {text[:40]} has been rounded, as a spreadsheet does to a long number. "
            "Export it again from the original, with the ids as text."
        )
    return re.sub(r"\A(-?[0-9]+)\.0+\Z", r"\1", text)


def plain(but: str = "", *, spaces: bool = True) -> str:
    """A pattern for one character that is no control character, no BOM and none of `but`."""
    return f"[^{_SPECIAL}{'' if spaces else _SPACES}{but}]"


def cell(but: str = "") -> str:
    """A pattern for a run of `plain` characters with no kind of space at either end."""
    edge = plain(but, spaces=False)
    return f"(?:{edge}(?:{plain(but)}*{edge})?)"


ANY_TEXT = LineFormat("text", lambda line: None, clean=Text())
