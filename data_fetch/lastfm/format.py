"""A play is a line of six tab-separated fields: user, time, artist id, artist, track id, track."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from shufflelab.inputs import Fields, LineFormat, plain

_CLEAN_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_ANY_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.0+)?(Z|[+-]\d\d:?\d\d)?", re.ASCII)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

# A job writes a time for each play, and `isoformat` takes three times as long as this table.
_TWO_DIGITS = [f"{number:02}" for number in range(100)]


class Play(NamedTuple):
    """One user listening to one song."""

    user: str
    time: datetime
    artist: str
    track: str
    track_id: str | None = None


def stamp(time: datetime) -> str:
    """A time as the log writes it. The width is fixed, so such texts sort in order of time."""
    at, two = time.astimezone(UTC) if time.tzinfo else time, _TWO_DIGITS
    return (
        f"{two[at.year // 100]}{two[at.year % 100]}-{two[at.month]}-{two[at.day]}"
        f"T{two[at.hour]}:{two[at.minute]}:{two[at.second]}Z"
    )


def _problem(line: str) -> str | None:
    fields = line.split("\t")
    if len(fields) != 6:
        return f"it has {len(fields)} tab-separated fields, not 6"
    if not fields[0]:
        return "it has no user"
    try:
        if _CLEAN_TIME.fullmatch(fields[1]) and datetime.fromisoformat(fields[1]):
            return None
    except ValueError:
        pass
    return f"{fields[1][:40]!r} is not a time such as 2009-05-04T23:08:57Z"


def _is_header(line: str) -> bool:
    return bool(re.match(r"#?user[^\t\d]*\t[^\t\d]*(time|date)[^\t\d]*\t", line, re.IGNORECASE))


def _tidy(line: str) -> str:
    """Undo what pandas or a spreadsheet adds: padding, empty columns, quotes, other times."""
    fields = [field.strip(" ") for field in line.split("\t")]
    if len(fields) < 6:
        return line
    if not any(fields[6:]):
        del fields[6:]
    # No real time has quotes. A real title may, as in "Heroes", but then none is doubled.
    every = all(len(field) > 1 and field[0] == field[-1] == '"' for field in fields)
    fields = [
        field[1:-1].replace('""', '"').strip(" ")
        if every or ('""' in field[1:-1] and _QUOTED.fullmatch(field))
        else field
        for field in fields
    ]
    if not _CLEAN_TIME.fullmatch(fields[1]) and _ANY_ISO_TIME.fullmatch(fields[1]):
        try:
            fields[1] = stamp(datetime.fromisoformat(fields[1]))
        except (ValueError, OverflowError):
            return line
    return "\t".join(fields if any(fields[6:]) else fields[:6])


def _clean() -> Fields:
    day = (
        "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
        "|(?:0[13578]|1[02])-31"
    )
    date = f"(?:19|20)(?:[0-9][0-9]-(?:{day})|(?:0[48]|[2468][048]|[13579][26])-02-29)"
    time = f"(?:{date})T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z"
    any_, no_quote = plain(), plain('"')
    edge, bare_edge = plain(spaces=False), plain('"', spaces=False)
    opens_bare = f"{bare_edge}(?:{any_}*{edge})?"
    opens_quoted = f'"(?:{no_quote}+"|(?:{no_quote}+")?{no_quote}*{bare_edge})'
    name = f"(?:{opens_bare}|{opens_quoted})?"
    return Fields("\t", (opens_bare, time, name, name, name, name), free=(0, 2, 3, 4, 5))


PLAYS = LineFormat(
    "Last.fm plays",
    _problem,
    _is_header,
    _tidy,
    clean=_clean(),
    separator="\t",
    columns={
        "user": "user.*",
        "time": ".*(time|date).*",
        "artist id": ".*art.*id",
        "artist": "art(ist)?(name)?",
        "track id": ".*(tra|song).*id",
        "track": "(tra|track|song|title)(name)?",
    },
)
