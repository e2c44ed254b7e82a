"""Lab 08's oracles and drawn cases."""

import calendar
import time
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random
from typing import Any

from data_fetch.search import Session
from data_fetch.shuffle import made_up_words
from graders.public.search import mapping, questions
from graders.public.search.asking import Question
from graders.public.search.documents import Document, document
from graders.public.search.layout import Cluster, sound
from graders.public.search.mapping import Probe
from shufflelab.checking import Case, Hidden

HIDDEN = Hidden()


def since_1970(text: str, form: str = "%Y-%m-%d") -> int:
    return 1000 * calendar.timegm(time.strptime(text, form))


def ranked(documents: Any, sign: int = 0) -> list[list[int]]:
    """Ids, in order of `sign` times the count, and then of id."""
    return [[id] for _, id in sorted((sign * each["count"], each["id"]) for each in documents)]


def some_ids(rng: Random, count: int) -> list[int]:
    """In no order, but never in rising order, which is how an index would give back ties."""
    found = rng.sample(range(100, 1_000_000), count)
    found.insert(0, found.pop(found.index(max(found))))
    return found


def some_day(rng: Random) -> date:
    return date(2006, 1, 1) + timedelta(days=rng.randrange(1200))


def some_names(rng: Random, count: int) -> list[str]:
    return [word.title() for word in made_up_words(count, rng)]


def probed(probe: Probe) -> Any:
    use, field, value, documents, (shards, replicas) = probe
    if use == "settings":
        return {"shards": shards, "replicas": replicas}
    if use == "stray":
        return "refused"
    if use == "sort":
        return [each["id"] for each in sorted(documents, key=lambda each: each[field])]
    if use == "since":
        return sorted(each["id"] for each in documents if each[field] >= since_1970(value))
    listed = (each[field] if field == "tracks" else [each[field]] for each in documents)
    return sorted(each["id"] for each, all in zip(documents, listed, strict=True) if value in all)


@HIDDEN.exercise("session-mapping", oracle=probed)
def session_mapping(rng: Random) -> Iterator[Case]:
    """The answer is nearly a constant, so the public cases have tried most of it."""
    shards = rng.randint(3, 4)
    yield Case("other settings", Probe("settings", arguments=(shards, 1)), advice=mapping.SETTINGS)
    artist, track = some_names(rng, 2)
    songs = f"{artist}\t{track}", f"{artist}\t{track} II", f"{artist}\t{track}".lower()
    found = [document(id, tracks=[s]) for id, s in zip(some_ids(rng, 3), songs, strict=True)]
    yield Case("similar songs", Probe("term", "tracks", songs[0], found), advice=mapping.WHOLE)
    counts = rng.randint(200, 999), rng.randint(3, 9), rng.randint(1000, 1999)
    found = [document(id, count) for id, count in zip(some_ids(rng, 3), counts, strict=True)]
    yield Case("other lengths", Probe("sort", "count", None, found), advice=mapping.NUMBERS)


def stored(sessions: list[Session]) -> list[tuple[Any, ...]]:
    form = "%Y-%m-%dT%H:%M:%SZ"
    return [
        (id, user, since_1970(a, form), since_1970(b, form), len(s), list(map("\t".join, s)))
        for id, user, a, b, s in sessions
    ]


@HIDDEN.exercise("session-actions", oracle=stored)
def session_actions(rng: Random) -> Iterator[Case]:
    names = some_names(rng, 8)
    sessions = []
    for number, id in enumerate(some_ids(rng, 10)):
        day = some_day(rng)
        start = f"{day}T23:{rng.randrange(60):02}:{10 + number}Z"  # no two are the same
        stop = f"{day + timedelta(1)}T00:10:59Z"
        songs = [(rng.choice(names), f'{rng.choice(names)} (12" É)') for _ in range(1 + number)]
        sessions.append(Session(id, names[number % 2], start, stop, [*songs, songs[0]]))
    advice = "Each session becomes one document, with every play in order, and times in UTC."
    yield Case("other sessions", sessions, advice=advice, measured=True)


def with_lengths(rng: Random, counts: list[int]) -> list[Document]:
    return [document(id, n) for id, n in zip(some_ids(rng, len(counts)), counts, strict=True)]


def the_longest(question: Question) -> list[list[int]]:
    most = max((each["count"] for each in question.documents), default=0)
    return ranked(each for each in question.documents if each["count"] == most)


@HIDDEN.exercise("longest-by-max", oracle=the_longest)
def longest_by_max(rng: Random) -> Iterator[Case]:
    most = rng.randint(1000, 5000)
    counts = [most] * rng.randint(90, 100) + [rng.randrange(1, most) for _ in range(40)]
    advice = f"Up to 100 sessions may tie. {questions.BY_ID}"
    yield Case("a wide tie", Question(with_lengths(rng, counts)), advice=advice, measured=True)


def the_first(question: Question) -> list[list[int]]:
    n, shortest = question.arguments
    return ranked(question.documents, 1 if shortest else -1)[:n]


@HIDDEN.exercise("longest-by-sort", oracle=the_first)
def longest_by_sort(rng: Random) -> Iterator[Case]:
    for name, shortest in (("many of the longest", False), ("many of the shortest", True)):
        found = with_lengths(rng, [9, 10, 100] * 12)
        yield Case(name, Question(found, (rng.randint(14, 22), shortest)), advice=questions.TIES)


def of_the_user(question: Question) -> list[list[int]]:
    return ranked((d for d in question.documents if (d["user"],) == question.arguments), -1)


@HIDDEN.exercise("sessions-of-user", oracle=of_the_user)
def sessions_of_user(rng: Random) -> Iterator[Case]:
    (user,) = some_names(rng, 1)
    one, others = document(1), [user.lower(), f"{user} II"]
    found = [
        one | {"id": id, "count": rng.choice((1, 9, 10)), "user": user}
        for id in some_ids(rng, rng.randint(10_050, 10_150))
    ]
    found[:20] = [each | {"user": others[n % 2]} for n, each in enumerate(found[:20])]
    yield Case("another busy user", Question(found, (user,)), advice=questions.PAGES, measured=True)


def started_between(question: Question) -> list[list[int]]:
    first, last = map(since_1970, question.arguments)
    return ranked(each for each in question.documents if first <= each["start"] < last)


@HIDDEN.exercise("sessions-between", oracle=started_between)
def sessions_between(rng: Random) -> Iterator[Case]:
    first = some_day(rng)
    last = first + timedelta(days=rng.randint(35, 45))
    days = (first + timedelta(days=n) for n in range(-2, (last - first).days + 2))
    starts = [f"{day} {time}" for day in days for time in ("00:00", "23:59:59")]
    found = [
        document(id, start=s) for id, s in zip(some_ids(rng, len(starts)), starts, strict=True)
    ]
    advice = (
        "From the first moment of `first`, up to but not including that of `last`; 100 at most."
    )
    yield Case("other dates", Question(found, (str(first), str(last))), advice=advice)


def with_the_song(question: Question) -> list[list[int]]:
    song = list(question.arguments)
    return ranked(d for d in question.documents if song in [t.split("\t") for t in d["tracks"]])


@HIDDEN.exercise("sessions-with-song", oracle=with_the_song)
def sessions_with_song(rng: Random) -> Iterator[Case]:
    artist, title, other = some_names(rng, 3)
    track = f"{title}? [É*]"
    song = f"{artist}\t{track}"
    near = [[f"{song} II"], [song.lower()], [f"{artist}\t{other}", f"{other}\t{track}"]]
    lists = [[f"{other}\t{other}", song]] * rng.randint(90, 100) + near
    found = [document(id, tracks=s) for id, s in zip(some_ids(rng, len(lists)), lists, strict=True)]
    advice = f"{questions.EXACT} Up to 100 sessions may have it."
    yield Case("another song", Question(found, (artist, track)), advice=advice)


@HIDDEN.exercise("survive-node-loss", oracle=lambda cluster: sound(*cluster)[1])
def survive_node_loss(rng: Random) -> Iterator[Case]:
    advice = "Work both numbers out from the arguments, and round upwards."
    wide = Cluster(4 * rng.randint(6, 12) + 1, 3, rng.randint(1, 40))
    yield Case("a wide cluster", wide, advice=advice, measured=True)
    deep = Cluster(rng.choice((5, 7)), 2, 50 * rng.randint(10, 30) + rng.randint(1, 20))
    yield Case("a lot of data", deep, advice=advice, measured=True)
