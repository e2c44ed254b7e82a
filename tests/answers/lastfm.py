import csv
import heapq
import json
from collections import Counter
from datetime import datetime
from itertools import groupby
from typing import ClassVar

from mrjob.job import MRJob
from mrjob.protocol import JSONProtocol
from mrjob.step import MRStep

from data_fetch.lastfm import Play, stamp
from solutions.lastfm.plays import TopJob, parse_play
from solutions.lastfm.sessions import GAP, split_sessions, summarise
from tests.answers import right, wasteful, wrong


def play_of(fields):
    user, time, _, artist, track_id, track = fields
    return Play(user, datetime.fromisoformat(time), artist, track, track_id or None)


@right("parse-play")
def csv_without_quoting(line):
    fields = next(csv.reader([line], delimiter="\t", quoting=csv.QUOTE_NONE))
    time = datetime.strptime(fields[1], "%Y-%m-%dT%H:%M:%SZ")
    return Play(fields[0], time, fields[3], fields[5], fields[4] or None)


@wrong("parse-play", "quotes in a name")
def csv_with_quoting(line):
    return play_of(next(csv.reader([line], delimiter="\t")))


@wrong("parse-play", "names with spaces")
def split_on_spaces(line):
    return play_of(line.split())


@wrong("parse-play", "no title")
def strip_first(line):
    return play_of(line.strip().split("\t"))


@wrong("parse-play", "no track id")
def empty_id(line):
    return play_of(line.split("\t"))._replace(track_id=line.split("\t")[4])


@wrong("parse-play", "leaves the time as text")
def time_as_text(line):
    return play_of(line.split("\t"))._replace(time=line.split("\t")[1])


@wrong("parse-play", "returns something other than a Play")
def bare_fields(line):
    return line.split("\t")


@right("unique-users")
class DistinctThenCount(MRJob):
    def steps(self):
        return [
            MRStep(mapper=self.pair, combiner=self.once, reducer=self.one),
            MRStep(reducer=self.total),
        ]

    def pair(self, _, line):
        play = parse_play(line)
        yield (play.user, play.artist, play.track), None

    def once(self, key, _):
        yield key, None

    def one(self, key, _):
        yield key[0], 1

    def total(self, user, ones):
        yield user, sum(ones)


@wasteful("unique-users", "repeats cross the shuffle")
class EveryPlayCrosses(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, (play.artist, play.track)

    def reducer(self, user, songs):
        yield user, len(set(map(tuple, songs)))


@wasteful("unique-users", "repeats cross in longer records")
class RepeatsPackedTogether(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, [(play.artist, play.track)]

    def combiner(self, user, lists):
        yield user, [song for songs in lists for song in songs]

    def reducer(self, user, lists):
        yield user, len({tuple(song) for songs in lists for song in songs})


@wrong("unique-users", "a tuple arrives as a list")
class SetOfLists(EveryPlayCrosses):
    def reducer(self, user, songs):
        yield user, len(set(songs))


@wrong("unique-users", "counts in the combiner")
class CountTooEarly(EveryPlayCrosses):
    def combiner(self, user, songs):
        yield from self.reducer(user, songs)


@wrong("unique-users", "one title, two artists")
class TitlesOnly(EveryPlayCrosses):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, [play.track]


@wrong("unique-users", "a song played again")
class CountPlays(EveryPlayCrosses):
    def reducer(self, user, songs):
        yield user, len(list(songs))


@right("song-counts")
class CountInTheMapper(MRJob):
    def mapper_init(self):
        self.counts = Counter()

    def mapper(self, _, line):
        play = parse_play(line)
        self.counts[play.artist, play.track] += 1

    def mapper_final(self):
        yield from self.counts.items()

    def reducer(self, song, counts):
        yield song, sum(counts)


@wasteful("song-counts", "no combiner")
class Uncombined(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        yield (play.artist, play.track), 1

    def reducer(self, song, counts):
        yield song, sum(counts)


@wrong("song-counts", "the key is not (artist, track)")
class GluedKey(Uncombined):
    def mapper(self, _, line):
        play = parse_play(line)
        yield f"{play.artist} - {play.track}", 1


@wrong("song-counts", "nothing adds up")
class MisnamedReducer(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        yield (play.artist, play.track), 1

    def combiner(self, song, counts):
        yield song, sum(counts)

    def reduce(self, song, counts):
        yield song, sum(counts)


@wrong("song-counts", "names as they are written")
class TidiedNames(Uncombined):
    def mapper(self, _, line):
        play = parse_play(line)
        yield (play.artist, play.track[0].upper() + play.track[1:]), 1


@wrong("song-counts", "combiner changes the result")
class CountsSubtotals(Uncombined):
    def reducer(self, song, counts):
        yield song, len(list(counts))

    combiner = reducer


@right("song-partition")
class KeyedByIdAlone(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        if play.track_id:
            yield play.track_id, (play.artist, play.track)

    def reducer(self, track_id, names):
        for name, count in Counter(map(tuple, names)).items():
            yield (track_id, *name), count


@wrong("song-partition", "an id's spellings are scattered")
class DefaultPartitioner(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        if play.track_id:
            yield (play.track_id, play.artist, play.track), 1

    def reducer(self, spelling, counts):
        yield spelling, sum(counts)


@wrong("song-partition", "an id's spellings are scattered")
class NoSeparator(DefaultPartitioner):
    PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
    JOBCONF: ClassVar = {"mapreduce.partition.keypartitioner.options": "-k1,1"}


@wrong("song-partition", "an id's spellings are scattered")
class ToTheEndOfTheKey(NoSeparator):
    JOBCONF: ClassVar = {
        "mapreduce.map.output.key.field.separator": ",",
        "mapreduce.partition.keypartitioner.options": "-k1",
    }


@wrong("song-partition", "keeps plays with no id")
class KeepsMissingIds(KeyedByIdAlone):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.track_id, (play.artist, play.track)


@wasteful("song-partition", "one reducer does most of the work")
class OneReducer(DefaultPartitioner):
    JOBCONF: ClassVar = {"mapreduce.job.reduces": 1}


@wasteful("top-songs", "every song reaches the last reducer")
class SortEverySong(TopJob, Uncombined):
    first_rank = 1

    def steps(self):
        return [*super().steps(), MRStep(mapper=self.nominate, reducer=self.rank)]

    def nominate(self, song, plays):
        yield None, (*song, plays)

    def order(self, entries):
        return sorted(entries, key=lambda entry: (-entry[2], entry[:2]))

    def rank(self, _, entries):
        yield from enumerate(self.order(entries)[: self.options.top], self.first_rank)


@right("top-songs")
class ShortlistInTheFirstReducers(SortEverySong):
    def steps(self):
        count = MRStep(
            mapper=self.mapper,
            reducer_init=self.start,
            reducer=self.keep,
            reducer_final=self.send,
        )
        return [count, MRStep(reducer=self.rank)]

    def start(self):
        self.best = []

    def keep(self, song, counts):
        self.best = self.order([*self.best, [*song, sum(counts)]])[: self.options.top]

    def send(self):
        for entry in self.best:
            yield "all", entry


@wrong("top-songs", "a tie at the cut-off")
class NamesReversedToo(SortEverySong):
    def order(self, entries):
        return sorted(entries, key=lambda entry: (entry[2], entry[:2]), reverse=True)


@wrong("top-songs", "a top twelve")
class AlwaysTen(SortEverySong):
    def order(self, entries):
        return super().order(entries)[:10]


@wrong("top-songs", "ranks from 0")
class SongsFromZero(SortEverySong):
    first_rank = 0


@wrong("top-songs", "several rankings")
class KeyedByPlays(SortEverySong):
    def nominate(self, song, plays):
        yield plays, (*song, plays)


@wrong("top-songs", "two of three songs")
class LeastPlayed(SortEverySong):
    def order(self, entries):
        return sorted(entries, key=lambda entry: entry[2])


@right("split-sessions")
def number_then_group(plays, gap=GAP):
    def numbered():
        number, last = 0, None
        for play in plays:
            number += last is not None and play.time > last + gap
            last = play.time
            yield number, play

    for _, group in groupby(numbered(), key=lambda pair: pair[0]):
        yield [play for _, play in group]


@wasteful("split-sessions", "reads the whole stream first")
def gather_every_session(plays, gap=GAP):
    sessions = []
    for play in plays:
        if not sessions or play.time - sessions[-1][-1].time > gap:
            sessions.append([])
        sessions[-1].append(play)
    return sessions


def cut_when(ends, plays):
    session = []
    for play in plays:
        if session and ends(session, play):
            yield session
            session = []
        session.append(play)
    if session:
        yield session


@wrong("split-sessions", "exactly twenty minutes")
def exclusive_gap(plays, gap=GAP):
    return cut_when(lambda session, play: play.time - session[-1].time >= gap, plays)


@wrong("split-sessions", "a long session of short pauses")
def from_the_start(plays, gap=GAP):
    return cut_when(lambda session, play: play.time - session[0].time > gap, plays)


@wrong("split-sessions", "the next day")
def seconds_without_days(plays, gap=GAP):
    return cut_when(lambda session, play: (play.time - session[-1].time).seconds > 1200, plays)


@wrong("split-sessions", "drops the last session")
def no_final_yield(plays, gap=GAP):
    return gather_every_session(plays, gap)[:-1]


@wrong("split-sessions", "takes the stream for a list")
def by_index(plays, gap=GAP):
    return [plays[at : at + 1] for at in range(len(plays))]


@wrong("split-sessions", "reuses the list that it yielded")
def clear_the_list(plays, gap=GAP):
    session = []
    for play in plays:
        if session and play.time - session[-1].time > gap:
            yield session
            session.clear()
        session.append(play)
    yield session


@right("sessions")
class SortableNames(MRJob):
    SORT_VALUES = True

    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, (stamp(play.time), play.artist.encode().hex(), play.track.encode().hex())

    def reducer(self, user, values):
        plays = (
            Play(user, datetime.fromisoformat(time), *(bytes.fromhex(n).decode() for n in names))
            for time, *names in values
        )
        for session in split_sessions(plays):
            yield user, summarise(session)


@wasteful("sessions", "the reducer holds a user's whole history")
class SortInTheReducer(MRJob):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, (stamp(play.time), play.artist, play.track)

    def order(self, values):
        return sorted(values)

    def reducer(self, user, values):
        plays = (Play(user, datetime.fromisoformat(t), *song) for t, *song in self.order(values))
        for session in split_sessions(plays):
            yield user, summarise(session)


@wrong("sessions", "plays arrive out of order")
class NeverSorted(SortInTheReducer):
    def order(self, values):
        return values


@wrong("sessions", "plays in the same second")
class TrustsTheShuffleWithNames(NeverSorted):
    SORT_VALUES = True


@wrong("sessions", "the same play twice")
class DropsRepeats(SortInTheReducer):
    def order(self, values):
        return sorted(set(map(tuple, values)))


@wrong("sessions", "sends a datetime")
class SendsThePlay(SortInTheReducer):
    def mapper(self, _, line):
        play = parse_play(line)
        yield play.user, play


@right("top-sessions")
class HeapInTheMapper(TopJob):
    def mapper_init(self):
        self.found = []

    def mapper(self, _, line):
        user, session = map(json.loads, line.split("\t"))
        entry = [-len(session["songs"]), user, session["start"], session]
        self.found = heapq.nsmallest(self.options.top, [*self.found, entry])

    def mapper_final(self):
        for entry in self.found:
            yield "all", entry

    def reducer(self, _, entries):
        for at, (_, user, _, session) in enumerate(sorted(entries)[: self.options.top]):
            yield at + 1, [user, session]


@wasteful("top-sessions", "every session reaches the last reducer")
class SortEverySession(TopJob):
    INPUT_PROTOCOL = JSONProtocol

    def mapper(self, user, session):
        yield None, (user, session)

    def place(self, user, session):
        return -len(session["songs"]), user, session["start"]

    def reducer(self, _, found):
        ranked = sorted(found, key=lambda pair: self.place(*pair))
        yield from enumerate(ranked[: self.options.top], start=1)


@wrong("top-sessions", "more plays in less time")
class LongestInTime(SortEverySession):
    def place(self, user, session):
        return datetime.fromisoformat(session["start"]) - datetime.fromisoformat(session["stop"])


@wrong("top-sessions", "a tie at the cut-off")
class TiesUnsettled(SortEverySession):
    def place(self, user, session):
        return -len(session["songs"])


@wrong("top-sessions", "compares whole sessions")
class TiesFallThrough(SortEverySession):
    def place(self, user, session):
        return -len(session["songs"]), user, session


@wrong("top-sessions", "several rankings")
class RankedByUser(SortEverySession):
    def mapper(self, user, session):
        yield user, (user, session)
