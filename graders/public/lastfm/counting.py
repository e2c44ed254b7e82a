"""From one line to the top songs."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

from graders.public.lastfm.lab import (
    LAB,
    a_top_n_from_each_task,
    at,
    listening,
    log,
    plays,
    show_log,
)
from shufflelab.checking import Budget, Call, Case, Mistake, Rows
from shufflelab.checking.mapreduce import (
    BYTES_SHUFFLED,
    LARGEST_SHARE,
    LAST_REDUCER,
    RECORDS_SHUFFLED,
    MapReduce,
    flat,
)

TIME = "2009-05-04T10:00:00Z"
CROSSED = "{used:,.0f} records crossed the shuffle"


def as_one_row(parse: Any, given: tuple[str], measures: dict[str, float]) -> list[Any]:
    play = parse(*given)
    fields = ("user", "time", "artist", "track", "track_id")
    if hasattr(play, "time") and isinstance(play.time, str):  # `plain` would hide the difference
        play = play._replace(time=f"the text {play.time}")
    return [[getattr(play, field) for field in fields]] if hasattr(play, "track_id") else [[play]]


@LAB.exercise(
    "parse-play",
    answer="parse_play",
    kind=Call("line", drive=as_one_row),
    result=Rows("user", "time", "artist", "track", "track_id"),
    points=4,
    hints=[
        'A line has six fields, and `line.split("\\t")` finds them. Unpack them into six names.',
        "`datetime.fromisoformat` reads the time as it is, final `Z` and all.",
        "Empty text is false, so `track_id or None` is None when the id is missing.",
    ],
    mistakes=[
        Mistake(
            "returns something other than a Play",
            "Return `Play(user, time, artist, track, track_id)`, so that fields have names.",
            lambda attempt: len(attempt.value[0]) == 1,
        ),
        Mistake(
            "leaves the time as text",
            "Sessions will need to subtract times. Convert it with `datetime.fromisoformat`.",
            lambda attempt: attempt.value[0][1].startswith("the text"),
        ),
    ],
)
def parse_play() -> Iterator[Case]:
    def case(name: str, artist: str, track_id: str, track: str, advice: str) -> Case:
        line = f"ann\t{TIME}\ta1\t{artist}\t{track_id}\t{track}"
        return Case(name, (line,), [("ann", at("10:00"), artist, track, track_id or None)], advice)

    yield case(
        "a plain line", "Abba", "t1", "SOS",
        "The line has user, time, artist id, artist, track id, track. A Play's order differs.",
    )  # fmt: skip
    yield case(
        "names with spaces", "The Cure", "t2", "Close To Me",
        'Only tabs part the fields. `split()` cuts at spaces too; use `split("\\t")`.',
    )  # fmt: skip
    yield case(
        "no track id", "Abba", "", "SOS",
        "A missing id is None. Two tabs in a row are an empty field, and not one separator.",
    )  # fmt: skip
    yield case(
        "quotes in a name", '"Weird', "t3", 'Eat It (12" Mix)',
        "The log has no quoting: a `\"` is part of the name. A CSV reader takes it to open a "
        "quoted field, and loses 52,006 plays of the real log that way.",
    )  # fmt: skip
    yield case(
        "no title", "Abba", "t4", "",
        "`strip()` takes the last tab away with the empty title. The line has no newline to strip.",
    )  # fmt: skip


def each_users_song_once_a_mapper(case: Case) -> float:
    """A job of two steps may send each once more."""
    fields = (line.split("\t") for line in case.given.lines)
    return float((case.given.mappers + 1) * len({(f[0], f[3], f[5]) for f in fields}))


def their_size(case: Case) -> float:
    """So that packing the repeats into fewer, longer records saves nothing."""
    fields = [line.split("\t") for line in case.given.lines]
    mean = sum(len(f[0] + f[3] + f[5]) for f in fields) / len(fields)
    return each_users_song_once_a_mapper(case) * (mean + 30)


UNHASHABLE = Mistake(
    "a tuple arrives as a list",
    "Values travel as JSON, so a tuple arrives as a list, which a set cannot hold. Turn each back "
    "with `tuple(song)`. If you do already, check that the combiner yields one song at a time, as "
    "the mapper does, and not a list of them.",
    lambda attempt: "unhashable type: 'list'" in attempt.error,
)


@LAB.exercise(
    "unique-users",
    answer="UniqueSongs",
    kind=MapReduce(),
    result=Rows("user", "songs"),
    points=4,
    technique=3,
    budgets=[
        Budget(
            "repeats cross the shuffle",
            RECORDS_SHUFFLED,
            each_users_song_once_a_mapper,
            CROSSED,
            "The reducer need hear of a user's song only once. A combiner can drop the repeats.",
        ),
        Budget(
            "repeats cross in longer records",
            BYTES_SHUFFLED,
            their_size,
            "{used:,.0f} bytes crossed the shuffle",
            "Fewer records save nothing if they hold the same songs.",
        ),
    ],
    hints=[
        "Key each play by its user, with the song, `(artist, track)`, as the value.",
        "The reducer puts the songs in a set, and yields its size. They arrive as lists, so use "
        "`set(map(tuple, songs))`.",
        "The combiner makes the same set, but must not count it: another map task may have the "
        "same songs. It yields `user, song` for each song in the set.",
    ],
    mistakes=[
        UNHASHABLE,
        Mistake(
            "counts in the combiner",
            "Counts of different songs cannot be added: two map tasks may have seen the same song. "
            "The combiner must pass on the songs themselves, each once.",
            lambda attempt: "'int' object is not iterable" in attempt.error,
        ),
    ],
    uses=["parse-play"],
    show=show_log,
)
def unique_users() -> Iterator[Case]:
    yield Case(
        "a song played again",
        log(plays("ann 10:00", "bob 10:00", "ann 10:05 Blur/Tender", "ann 10:10")),
        [("ann", 2), ("bob", 1)],
        advice="A song counts once for a user, however often they played it.",
    )
    yield Case(
        "one title, two artists",
        log(plays("ann 10:00 Adele/Hello", "ann 10:05 Oasis/Hello", "ann 10:10 Oasis/Live")),
        [("ann", 3)],
        advice="A song is an artist and a track together.",
    )
    yield Case(
        "one song, two ids",
        log(plays("ann 10:00 Abba/SOS/t1", "ann 10:05 Abba/SOS/t2")),
        [("ann", 1)],
        advice="Songs are told apart by name, and not by track id.",
    )
    yield Case("two thousand plays", log(listening(2000, 16, Random(1))), measured=True)


def each_song_once_a_mapper(case: Case) -> float:
    return float(case.given.mappers * len({tuple(n.split("\t")[3::2]) for n in case.given.lines}))


@LAB.exercise(
    "song-counts",
    answer="SongCounts",
    kind=MapReduce(),
    result=Rows("artist", "track", "plays", tidy=flat),
    points=3,
    technique=2,
    budgets=[
        Budget(
            "no combiner",
            RECORDS_SHUFFLED,
            each_song_once_a_mapper,
            CROSSED,
            "Each map task can add up its own plays of a song, and send one record for it.",
        )
    ],
    hints=[
        "This is word count, with a song in place of a word.",
        "A key may be a tuple: `yield (play.artist, play.track), 1`.",
        "The combiner and the reducer are the same: both yield the song and `sum(counts)`.",
    ],
    mistakes=[
        Mistake(
            "the key is not (artist, track)",
            "The key has two parts, `(artist, track)`. Many artists have a song called Intro, and "
            "names joined into one text cannot safely be parted again.",
            lambda attempt: len(flat(attempt.value[0])) != 3,
        ),
        Mistake(
            "nothing adds up",
            "A song came out more than once. Only a reducer sees all of a song's plays, so the job "
            "needs a method named `reducer`, which adds them up and yields once.",
            lambda attempt: len({tuple(song) for song, _ in attempt.value}) < len(attempt.value),
        ),
    ],
    uses=["parse-play"],
    show=show_log,
)
def song_counts() -> Iterator[Case]:
    yield Case(
        "two users, one song",
        log(plays("ann 10:00", "ann 10:05", "bob 10:00", "bob 10:05 Blur/Tender")),
        [("Abba", "SOS", 3), ("Blur", "Tender", 1)],
        advice="Every play counts, whoever made it.",
    )
    yield Case(
        "names as they are written",
        log(plays("ann 10:00 Adele/Hello/t1", "ann 10:05 Adele/hello/t1", "bob 9:00 Oasis/Hello")),
        [("Adele", "Hello", 1), ("Adele", "hello", 1), ("Oasis", "Hello", 1)],
        advice="A song is its artist and track exactly as written, whatever its id.",
    )
    yield Case("two thousand plays", log(listening(2000, 60, Random(2))), measured=True)


def with_reducers_per_id(parts: list[list[tuple[Any, Any]]]) -> list[list[Any]]:
    """Each output row, and the number of part files that hold its track id."""
    rows = [[flat(pair) for pair in part] for part in parts]
    homes = Counter(id for part in rows for id in {repr(row[0]) for row in part})
    return [[*row, homes[repr(row[0])]] for part in rows for row in part]


@LAB.exercise(
    "song-partition",
    answer="Spellings",
    kind=MapReduce(view=with_reducers_per_id),
    result=Rows("track id", "artist", "track", "plays", "reducers with this id"),
    points=4,
    technique=2,
    budgets=[
        Budget(
            "one reducer does most of the work",
            LARGEST_SHARE,
            lambda case: 2 / case.given.reducers,
            "the busiest reducer got {used:.0%} of the records",
            "Sending everything to one reducer keeps each id together, and leaves the others idle. "
            "Partition on the whole of the id.",
            unit="{:.0%}",
        )
    ],
    hints=[
        'Hadoop sees the key as the text `["t1", "Abba", "SOS"]`. What character parts its fields?',
        'With the separator `,` the first field is `["t1"`. The bracket and quotes do no harm.',
        "`-k1,1` means from field 1 to field 1. A bare `-k1` means from field 1 to the end.",
    ],
    mistakes=[
        Mistake(
            "keeps plays with no id",
            "A play with no track id is left out. They are 11% of the real log, and would all land "
            "on one reducer.",
            lambda attempt: any(not row[0] for row in attempt.value),
        ),
        Mistake(
            "an id's spellings are scattered",
            "The partitioner is hashing more than the id. It cuts the key's JSON text at the "
            "separator, which is a tab unless you set it, and `-k1,1` takes the first piece alone.",
            lambda attempt: any(len(row) == 5 and row[4] > 1 for row in attempt.value),
        ),
    ],
    uses=["parse-play"],
    show=partial(show_log, ids=True),
)
def song_partition() -> Iterator[Case]:
    yield Case(
        "a play with no id",
        log(plays("ann 10:00 Abba/SOS/t1", "ann 10:05 Abba/SOS/", "bob 10:00 Abba/SOS/t1")),
        [("t1", "Abba", "SOS", 2, 1)],
        advice="The key is (track id, artist, track), and the value is its number of plays.",
    )
    names = [("Abba", "SOS"), ("Abba", "S.O.S."), ("ABBA", "SOS"), ("abba", "Sos"), ("Aba", "sos")]
    yield Case(
        "five spellings of one id",
        log(plays(*(f"ann 10:0{n} {a}/{t}/t1" for n, (a, t) in enumerate(names)))),
        [("t1", artist, track, 1, 1) for artist, track in names],
        advice="Each spelling has a row of its own.",
    )
    yield Case("two hundred ids", log(listening(600, 200, Random(3), skew=0)), measured=True)


def heard(*counts: tuple[str, int]) -> list[Any]:
    return plays(*(f"ann 10:00 {song}" for song, count in counts for _ in range(count)))


RANKS_FROM_ZERO = Mistake(
    "ranks from 0",
    "Ranks start at 1: `enumerate(best, start=1)`.",
    lambda attempt: any(rank == 0 for rank, _ in attempt.value),
)
SEVERAL_WINNERS = Mistake(
    "several rankings",
    "Rank 1 came out more than once, so the candidates never met. To be compared they must reach "
    "one call of the reducer: give them all the same key, such as None.",
    lambda attempt: sum(rank == 1 for rank, _ in attempt.value) > 1,
)


@LAB.exercise(
    "top-songs",
    answer="TopSongs",
    kind=MapReduce(),
    result=Rows("rank", "artist", "track", "plays", tidy=flat),
    points=7,
    technique=3,
    budgets=[
        Budget(
            "every song reaches the last reducer",
            LAST_REDUCER,
            a_top_n_from_each_task,
            "{used:,.0f} records reached the last reducer",
            "Each task can drop all but its own top N before the shuffle.",
        )
    ],
    hints=[
        "`nominate` gives every song the same key, so that they meet: "
        "`yield None, (artist, track, plays)`.",
        "`heapq.nsmallest(n, entries, key=...)` finds the first n without holding the rest. To put "
        "most plays first and names in order, let the key be `(-plays, artist, track)`.",
        "`shortlist` and `rank` pick the same entries. `shortlist` yields them under the key None, "
        "as it got them; only `rank` numbers them.",
    ],
    mistakes=[RANKS_FROM_ZERO, SEVERAL_WINNERS],
    uses=["parse-play", "song-counts"],
    show=show_log,
)
def top_songs() -> Iterator[Case]:
    yield Case(
        "two of three songs",
        log(heard(("Abba/SOS", 1), ("Blur/Tender", 3), ("Cher/Believe", 2)), top=2),
        [(1, "Blur", "Tender", 3), (2, "Cher", "Believe", 2)],
        advice="Give the `self.options.top` most played songs, the most played first.",
    )
    yield Case(
        "a tie at the cut-off",
        log(heard(("Blur/Beetlebum", 1), ("Abba/SOS", 1), ("Cher/Hey", 1), ("Abba/Money", 1)), 3),
        [(1, "Abba", "Money", 1), (2, "Abba", "SOS", 1), (3, "Blur", "Beetlebum", 1)],
        advice="Equal plays go by artist, then track, both upwards, and in the combiner too. "
        "`reverse=True` and `nlargest` turn the names round as well as the plays.",
    )
    yield Case(
        "a top twelve",
        log(heard(*((f"Abba/{letter}", 1) for letter in "ABCDEFGHIJKLM")), top=12),
        [(rank, "Abba", letter, 1) for rank, letter in enumerate("ABCDEFGHIJKL", start=1)],
        advice="N is `self.options.top`, and not always ten, in the combiner too.",
    )
    yield Case("two thousand plays", log(listening(2000, 400, Random(4)), top=5), measured=True)
