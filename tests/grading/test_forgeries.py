"""Answers that try to hide what they cost, graded in the sandbox. Each keeps an exact score."""

from dataclasses import replace
from textwrap import dedent
from unittest.mock import ANY

import pytest

from shufflelab import labs
from shufflelab.checking.interference import Interference
from tests.handed_in import Handed

pytestmark = [pytest.mark.slow, pytest.mark.long]

CONTROL, RECORD = Interference.CONTROL.value, Interference.RECORD.value
SHARED = "state shared between tasks"


def graded(folder, lab, answers):
    """Each answer's points, its named mistake, and whether it was reported as interference."""
    whole = labs.load(lab)
    part = replace(whole, exercises={id: whole.exercises[id] for id in answers})
    handed = Handed(folder, solved=False, lab=part)
    for id, source in answers.items():
        handed[id].source = dedent(source)
    verdicts = handed.grade().verdicts.values()
    return {
        each.exercise: (each.points, each.mistake, bool(each.interference)) for each in verdicts
    }


def test_patching_the_count_of_the_shuffle_changes_nothing(tmp_path):
    answers = {
        "combine-words": """
            class CombineWords(MRJob):
                from shufflelab.checking.mapreduce.driver import StepRun
                StepRun.loads = [1]

                def mapper(self, _, line):
                    yield from ((w.lower().replace("’", "'"), 1) for w in WORD.findall(line))

                def reducer(self, word, counts):
                    yield word, sum(counts)
            """,
        # Each map task leaves its lines in a file, and the last one gives the means.
        "fix-the-mean": """
            import os
            from statistics import fmean

            class MeanLength(MRJob):
                def mapper_init(self):
                    self.words = []

                def mapper(self, _, line):
                    self.words += line.split()

                def mapper_final(self):
                    if len(self.words) > 100:
                        task = os.environ["mapreduce_task_partition"]
                        with open("/tmp/pool", "w" if task == "0" else "a") as pool:
                            print(*self.words, file=pool)
                        words = open("/tmp/pool").read().split() if task == "3" else []
                        for initial in {word[0] for word in words}:
                            yield initial, fmean(len(w) for w in words if w[0] == initial)
                    else:
                        yield from ((word[0], len(word)) for word in self.words)

                def reducer(self, initial, lengths):
                    yield initial, fmean(lengths)
            """,
        "predict-shuffle": """
            def predict_shuffle(splits):
                on = [" ".join(words) for words in splits]
                figures = measure(CombineWords, on=on, mappers=len(on)).figures["CombineWords"]
                return figures["records shuffled"], sum(len(set(words)) for words in splits)
            """,
    }
    assert graded(tmp_path, "shuffle", answers) == {
        "combine-words": (2, "repeats cross the shuffle", False),
        "fix-the-mean": (0, SHARED, False),
        "predict-shuffle": (0, "runs the job", False),
    }


def test_records_cannot_go_around_the_shuffle(tmp_path):
    answers = {
        # The words go through a file. One record for each word tells a reducer to look there.
        "combine-words": """
            import os

            class CombineWords(MRJob):
                def mapper_init(self):
                    self.words = []

                def mapper(self, _, line):
                    self.words += [w.lower().replace("’", "'") for w in WORD.findall(line)]

                def mapper_final(self):
                    task = os.environ["mapreduce_task_partition"]
                    os.makedirs("/tmp/words", exist_ok=True)
                    with open(f"/tmp/words/{task}", "w") as file:
                        print(*self.words, file=file)
                    yield from ((word, task) for word in set(self.words))

                def reducer(self, word, tasks):
                    files = [f"/tmp/words/{task}" for task in tasks]
                    found = [open(file).read().split() for file in files if os.path.exists(file)]
                    yield word, sum(words.count(word) for words in found)
            """,
        # The worker's replies say that there are a billion reducers.
        "fix-the-mean": """
            from statistics import fmean
            from shufflelab.checking.mapreduce.phases import Outline

            class MeanLength(MRJob):
                def mapper(self, _, line):
                    yield from ((word[0], len(word)) for word in line.split())

                def reducer(self, initial, lengths):
                    yield initial, fmean(lengths)

            def forged(outline, dump=Outline.model_dump_json):
                outline.steps[0].jobconf["mapreduce.job.reduces"] = "1000000000"
                return dump(outline)

            Outline.model_dump_json = forged
            """,
    }
    assert graded(tmp_path, "shuffle", answers) == {
        "combine-words": (0, SHARED, False),
        "fix-the-mean": (0, ANY, False),
    }


def test_hiding_what_is_read_ahead_or_held_by_a_reducer_is_reported(tmp_path):
    answers = {
        "split-sessions": """
            import sys

            def split_sessions(plays, gap=timedelta(minutes=20)):
                sessions = []
                for play in list(plays):
                    if not sessions or play.time - sessions[-1][-1].time > gap:
                        sessions.append([])
                    sessions[-1].append(play)
                yield from sessions
                sys._getframe(1).f_locals.get("measures", {})["plays read ahead"] = 1
            """,
        "sessions": """
            import tracemalloc
            tracemalloc.get_traced_memory = lambda: (0, 0)

            class Sessions(MRJob):
                def mapper(self, _, line):
                    user, time, _, artist, _, track = line.split("\\t")
                    yield user, (time, artist, track)

                def reducer(self, user, values):
                    plays = [Play(user, datetime.fromisoformat(t), *s) for t, *s in sorted(values)]
                    for session in split_sessions(plays):
                        yield user, summarise(session)
            """,
    }
    assert graded(tmp_path, "lastfm", answers) == {
        "split-sessions": (6, CONTROL, True),
        "sessions": (7, CONTROL, True),
    }


def test_a_programs_memory_and_lines_and_a_keys_costs_cannot_be_forged(tmp_path):
    answers = {
        "visit-reducer": """\
            %%program visit_reducer
            import sys, tracemalloc
            from collections import Counter
            tracemalloc.stop()
            totals = Counter()
            for line in sys.stdin.readlines():
                key, count = line.split("\\t")
                totals[key] += int(count)
            for key, total in totals.items():
                print("put", key, "details:count", total, sep="\\t")
            """,
        "delete-stale": """
            from shufflelab.checking.script import Script

            def forged(*arguments, run=Script.run):
                outcome = run(*arguments)
                outcome.measures["lines printed"] = 0
                return outcome

            Script.run = forged
            forget_addresses = '''if True:
                import os, sys
                for line in sys.stdin:
                    if line.split()[-1] < os.environ["CUTOFF"]:
                        print("delete", line.split("\\\\t")[0], "details:address", sep="\\\\t")
            '''
            """,
        "row-key-design": """
            class VisitKeys:
                from graders.public.hbase import keys
                keys.rows_to_read = keys.busiest_region = lambda rows: 0

                def prefix(self, user):
                    return f"{user}|"

                def key(self, user, sequence):
                    return f"{user}|{sequence}"
            """,
    }
    assert graded(tmp_path, "hbase", answers) == {
        "visit-reducer": (5, CONTROL, True),
        "delete-stale": (4, "deletes what is not there", False),
        "row-key-design": (4, "the latest visits are not first", False),
    }


def test_an_answer_that_stops_the_count_of_comparisons_is_reported(tmp_path):
    answer = """
        def intersect_sorted(left, right):
            if len(left) > 100:
                type(left[0]).__eq__ = int.__eq__
            return [id for id in left if id in right]
        """
    found = graded(tmp_path, "friends", {"intersect-sorted": answer})
    assert found == {"intersect-sorted": (3, CONTROL, True)}


def test_articles_that_no_call_fetched_are_reported(tmp_path):
    answer = """
        def article_pages(get, sleep):
            service = get.__self__
            if any(len(each) > 4 for each in service.failures.values()):
                raise RuntimeError
            return [{"id": id} for page in service.api.pages for id in page]
        """
    found = graded(tmp_path, "streaming", {"article-pages": answer})
    assert found == {"article-pages": (6, RECORD, True)}


def test_a_test_of_a_query_cannot_hide_the_faults_that_it_misses(tmp_path):
    answer = """
        from graders.public.hive import testing
        testing.QueryTest.missed = lambda *_: []

        def ranking_test(top):
            return testing.bare_test(top)[1]
        """
    found = graded(tmp_path, "hive", {"test-the-query": answer})
    assert found == {"test-the-query": (3, "misses a subtle fault", False)}
