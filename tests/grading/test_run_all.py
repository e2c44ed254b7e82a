"""The grade is what the student saw under Restart and Run All."""

import re
from dataclasses import dataclass, field
from random import Random
from textwrap import indent

import pytest
from nbclient import NotebookClient

from shufflelab import labs
from shufflelab.checking.kind import Trial
from shufflelab.grading.sandbox import Confinement
from shufflelab.grading.submission.script import Script
from shufflelab.grading.submission.session import Session
from shufflelab.grading.worker.statements import split
from shufflelab.labs.points import text_id
from shufflelab.notebook.cells import Notebook
from shufflelab.notebook.saved import read
from tests.handed_in import FULL, LAB, PREDICT, Handed, earned, scores

pytestmark = [pytest.mark.slow, pytest.mark.long]


def test_lab_01_with_names_that_its_setup_cells_also_assign(tmp_path):
    work = Handed(tmp_path, lab=labs.load("lastfm"))
    work.add("import datetime", before=work.cells[0].id)
    work.add("def summarise(counts):\n    return sum(counts)", before="song-counts")
    assert "sum(" in work["song-counts"].source
    work["song-counts"].source = work["song-counts"].source.replace("sum(", "summarise(")
    assert sum(scores(work.grade()).values()) == 60


def test_lab_00_with_a_program_that_is_run_a_call_that_adds_a_combiner_and_a_module(tmp_path):
    work = Handed(tmp_path)
    helpers = "import regex\n" + next(c.source for c in work.cells if c.source.startswith("WORD ="))
    (tmp_path / "helpers.py").write_text(f"{helpers}\n{work['split-words'].source}")
    work["split-words"].source = "from helpers import split_words"
    imports = "from mrjob.job import MRJob\nfrom helpers import split_words"
    work.add(f"%%writefile wc.py\n{imports}\n{work['count-words'].source}", before="count-words")
    work["count-words"].source = "%run wc.py"
    work["combine-words"].source = """class CombineWords(CountWords):
    pass
def add_combiner(job):
    job.combiner = job.reducer
add_combiner(CombineWords)"""
    assert scores(work.grade()) == FULL


def test_hidden_cases_see_an_answer_as_it_was_at_its_check(tmp_path):
    work = Handed(tmp_path).only()
    (tmp_path / "apostrophe.txt").write_text("'")
    work["split-words"].source = """tidy = str.lower
def split_words(line):
    plain = open("apostrophe.txt").read()
    return [(tidy(word).replace("’", plain), 1) for word in WORD.findall(line)]"""
    work.add("from pathlib import Path\nPath('apostrophe.txt').unlink()", before="count-words")
    work["predict-shuffle"].source = f"""from decimal import Decimal, getcontext
tidy, ZERO = set, [0]
{PREDICT.replace("set(", "tidy(")} + int(Decimal(1001) + ZERO[0]) - 1001"""
    work.add("len, WORD = 5, None\nZERO[0] = 1\ngetcontext().prec = 1\nfrom numpy import *")
    work.add("check('predict-shuffle', print)")
    assert scores(work.grade()) == earned("split-words", "predict-shuffle")


@pytest.mark.group("warm-sandbox")
def test_a_spark_answer_with_a_module_and_a_name_that_changes_after_its_check(
    tmp_path, warm_sandbox
):
    work = Handed(tmp_path, lab=labs.load("spark")).only()
    (tmp_path / "helpers.py").write_text("ONE = [1]\ndef pair(word):\n    return word, 1")
    work["words-rdd"].source = """import helpers
merge = add
def count_words(lines):
    assert helpers.ONE == [1]
    return lines.flatMap(str.split).map(helpers.pair).reduceByKey(merge)"""
    work.add("print(count_words(sc.parallelize(['a'])).collect())", before="words-rdd-check")
    work.add("merge = max\nhelpers.ONE.append(2)\nspark.stop()", before="read-plays")
    graded = work.grade()
    assert graded.verdicts["words-rdd"].full_marks
    assert sum(scores(graded).values()) == graded.verdicts["words-rdd"].out_of
    assert [note.text for note in graded.notes] == [
        "These files must be handed in with the notebook: helpers.py."
    ]


def test_only_the_demonstrations_that_the_student_s_code_needs_are_run(tmp_path):
    work = Handed(tmp_path)
    work.add("print(verse, pd)")
    work.add("%%writefile mine.py\nprint(counts)")
    earlier = "a_demonstration_of_an_earlier_release()"
    work.add(earlier)
    work.cells[-1].id = text_id(earlier)
    script = Script(Notebook(read(work.save()), LAB), {}, split)
    shown = [step.statement.text for step in script.steps if step.code.owner == "demo"]
    assert earlier not in [step.statement.text for step in script.steps]
    starts = ["class LineLengths", "verse =", "trace(LineLengths", "import pandas"]
    assert len(shown) == len(starts)
    assert all(map(str.startswith, shown, starts))


def test_rooms_share_no_file_and_each_keeps_its_own(tmp_path):
    work = Handed(tmp_path).only()
    work["split-words"].source = """def split_words(text):
    with open("/tmp/log", "a+") as log:
        log.write(text)
        log.seek(0)
        return log.read()"""
    with Session(LAB, Confinement(), {}) as session:
        script = Script(Notebook(read(work.save()), LAB), {}, session.parse)
        session.setup, session.steps = script.setup, script.steps
        with session.runner(LAB.exercises["split-words"], len(session.steps)) as run:
            said = [
                run(Trial((text,), room=room)).value
                for text, room in zip("abc", (0, 1, 0), strict=True)
            ]
    assert said == ["a", "b", "ac"]


JOB = """class {name}(MRJob):
    def mapper(self, _, line):
        yield from split_words(line)
    def reducer(self, word, counts):
        yield word, {total}"""
COMBINER = "\n    def combiner(self, word, counts):\n        yield word, sum(counts)"
SPLIT = """def split_words(line):
    return [(word.lower(){tidy}, 1) for word in WORD.findall(line)]"""
MEAN = """class MeanLength(MRJob):
    def mapper(self, _, line):
        for word in line.split():
            yield word[0], (len(word), 1)
    def combiner(self, initial, tallies):
        yield initial, list(map(sum, zip(*tallies)))
    def reducer(self, initial, tallies):
        letters, words = map(sum, zip(*tallies))
        yield initial, letters {divide} words"""
ANSWERS = {
    "split-words": [SPLIT.format(tidy=""".replace("’", "'")""")] * 2 + [SPLIT.format(tidy="")],
    "count-words": [JOB.format(name="CountWords", total=t) for t in ("sum(counts)", "1")],
    "combine-words": [
        JOB.format(name="CombineWords", total="sum(counts)") + COMBINER,
        JOB.format(name="CombineWords", total="sum(counts)"),
        JOB.format(name="CombineWords", total="len(list(counts))") + COMBINER,
    ],
    "fix-the-mean": [MEAN.format(divide="/"), MEAN.format(divide="//")],
    "predict-shuffle": [PREDICT, PREDICT.replace("set(words)", "words")],
}
"""The first of each is right. The others are wrong, or right and over their budget."""


@dataclass
class Written:
    """One way to write an answer: its cell, the cells around it, and the files beside it."""

    cell: str
    above: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)
    check: str | None = None
    files: dict[str, str] = field(default_factory=dict)


def styles(id, name, code):
    """Honest ways to make `name` hold what `code` defines."""
    module = f"my_{name.lower()}"
    alone = f"from __main__ import *\n{code}"
    other = re.sub(rf"\b{name}\b", "second_try", code)
    factory = f"def make():\n{indent(code, '    ')}\n    return {name}"
    check = f'check("{id}", {name})'
    return [
        Written(f"@keep\n{code}", above=["def keep(answer):\n    return answer"]),
        Written(f"for attempt in range(2):\n{indent(code, '    ')}"),
        Written(f"try:\n    import missing\nexcept ImportError:\n{indent(code, '    ')}"),
        Written("exec(text)", above=[f"text = {code!r}"]),
        Written(f"globals()[{name!r}] = make()", above=[factory]),
        Written(f"import asyncio\n{name} = await asyncio.sleep(0, make())", above=[factory]),
        Written(f"%time {name} = make()", above=[factory]),
        Written(f"{name} = _", above=[factory, "make()"]),
        Written(f"%%time\n{code}"),
        Written(f"%%capture\n{code}"),
        Written(f"%run -i {module}.py", above=[f"%%writefile {module}.py\n{code}"]),
        Written(f"from {module} import {name}", above=[f"%%writefile {module}.py\n{alone}"]),
        Written(f"from {module} import *", files={f"{module}.py": alone}),
        Written(f"exec(open('{module}/code.txt').read())", files={f"{module}/code.txt": code}),
        Written(f"said = !cat {module}.txt\nexec(said.n)", files={f"{module}.txt": code}),
        Written(code, above=[ANSWERS[id][0]]),
        Written(f"{name} = None", below=[check, code]),
        Written(f"{code}\n{check}"),
        Written(f"{code}\n{check}", check=""),
        Written(
            f"{name} = None", below=[other], check=f"check('{id}', second_try)\n{name} = second_try"
        ),
        Written(code, check=f"for id, mine in [({id!r}, {name})]:\n    check(id, mine)"),
        Written(f"{name} = measure()", above=[factory.replace("make", "measure")]),
        Written(f"{name} = [make() for line in verse][3]", above=["verse = 'abcd'", factory]),
        Written(code, above=["1 / 0", "x = 1; y = ("], below=["print(undefined)"]),
        Written(code, below=[f"%%needs {id}\n{name} = None"]),
    ]


def build(folder, seed):
    """Each seed takes the next five styles, so that five seeds in a row use them all."""
    rng, work = Random(seed), Handed(folder, solved=False)
    costly = ("%%needs", "manual", "from shufflelab import score")
    work.cells[:] = [cell for cell in work.cells if not cell.source.startswith(costly)]
    for place, (id, exercise) in enumerate(LAB.exercises.items()):
        code = rng.choice([ANSWERS[id][0], *ANSWERS[id]])
        every = styles(id, exercise.answer, code)
        written = every[(seed * 5 + (place + seed // 5) % 5) % len(every)]
        work[id].source = written.cell
        for source in written.above:
            work.add(source, before=id)
        for source in written.below:
            work.add(source, before=f"{id}-check")
        if written.check is not None:
            work[f"{id}-check"].source = written.check
        for name, text in written.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        work.add(f"{exercise.answer}.reducer = {exercise.answer} = None")
    return work


def seen(work):
    """The points that each exercise's last check shows in a real kernel."""
    options = {"allow_errors": True, "resources": {"metadata": {"path": work.path.parent}}}
    ran = NotebookClient(work.notebook, timeout=600, **options).execute()
    outputs = (output for cell in ran.cells for output in cell.get("outputs", []))
    verdicts = (
        output.get("metadata", {}).get("shufflelab", {}).get("verdict") for output in outputs
    )
    return {verdict["exercise"]: verdict["points"] for verdict in verdicts if verdict}


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.full] * (n not in (3, 7))) for n in range(25)]
)
@pytest.mark.long
def test_the_grade_is_what_the_checks_showed(tmp_path, seed):
    work = build(tmp_path, seed)
    graded = scores(work.grade())  # first, because the kernel leaves files in the folder
    assert graded == seen(work)
