"""A fork that is used again gives what a new one would."""

import os
import sys
from contextlib import closing
from functools import partial
from textwrap import indent

import psutil
import pytest

from shufflelab.checking import Call
from shufflelab.checking.guard import guarded
from shufflelab.checking.kind import Trial
from shufflelab.checking.mapreduce import JobInput, MapReduce, rig
from shufflelab.checking.mapreduce.conditions import Conditions
from shufflelab.checking.reuse import Reuse
from tests.waiting import wait_for

# Each defines `count`, which gives 1 when a process calls it for the first time.
COUNTERS = {
    "a global number": "n = 0\ndef count():\n global n\n n += 1\n return n",
    "a new global": "def count():\n global n\n try: n += 1\n except NameError: n = 1\n return n",
    "a list": "seen = []\ndef count():\n seen.append(0)\n return len(seen)",
    "a nested set": "s = {'a': (set(),)}\ndef count():\n x = s['a'][0]\n x.add(len(x))\n"
    " return len(x)",
    "a Counter": "from collections import Counter\nc = Counter()\n"
    "def count():\n c[0] += 1\n return c[0]",
    "a default": "def count(seen=[]):\n seen.append(0)\n return len(seen)",
    "a closure": "def make():\n n = 0\n def count():\n  nonlocal n\n  n += 1\n  return n\n"
    " return count\ncount = make()",
    "a function's attribute": "def count():\n count.n = getattr(count, 'n', 0) + 1\n"
    " return count.n",
    "a class": "class A:\n n = 0\nclass B(A): pass\ndef count():\n B.__base__.n += 1\n return B.n",
    "an object": "class A: n = 0\na = A()\ndef count():\n a.n += 1\n return a.n",
    "slots": "class A: __slots__ = 'n', '__dict__'\na = A()\na.n = 0\n"
    "def count():\n a.n += 1\n return a.n",
    "a namespace": "import types\na = types.SimpleNamespace(n=0)\n"
    "def count():\n a.n += 1\n return a.n",
    "an iterator": "import itertools\nn = itertools.count(1)\ndef count(): return next(n)",
    "a generator": "n = (k for k in range(1, 99))\ndef count(): return next(n)",
    "a bound method": "pop = list(range(99, 0, -1)).pop\ndef count(): return pop()",
    "a cache": "import functools\n@functools.cache\ndef box(): return []\n"
    "def count():\n box().append(0)\n return len(box())",
    "globals()": "def count():\n g = globals()\n g['k'] = g.get('k', 0) + 1\n return g['k']",
    "a variable": "import os\ndef count():\n os.environ['N'] = os.environ.get('N', '') + 'x'\n"
    " return len(os.environ['N'])",
    "a module": "import my_tally\ndef count():\n my_tally.n += 1\n return my_tally.n",
    "a late import": "def count():\n import my_tally\n my_tally.n += 1\n return my_tally.n",
}
each_counter = pytest.mark.parametrize("source", COUNTERS.values(), ids=COUNTERS)


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "my_tally.py").write_text("n = 0")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("my_tally", None)


def defined(source, name):
    names = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), names)
    return names[name]


def values(kind, answer, *trials):
    with closing(Reuse(kind, answer)) as reuse:
        outcomes = [reuse.run(trial) for trial in trials]
    return [each.failure or each.value for each in outcomes]


def in_three_tasks(body, above=""):
    source = f"{above}\nfrom mrjob.job import MRJob\nclass Job(MRJob):\n{indent(body, ' ')}"
    trial = Trial(JobInput(["a", "b", "c"]), Conditions(mappers=3))
    runs = values(MapReduce(), defined(source, "Job"), trial, trial)
    return [value for run in runs for _, value in run]


@each_counter
def test_a_call_sees_nothing_of_an_earlier_one(source):
    assert values(Call(), defined(source, "count"), *[Trial(())] * 3) == [1, 1, 1]


@each_counter
def test_a_task_sees_nothing_of_an_earlier_one(source):
    assert in_three_tasks("def mapper(self, _, line): yield line, count()", source) == [1] * 6


@pytest.mark.parametrize(
    "body",
    [
        "n = 0\ndef count(self):\n self.n += 1\n return self.n",
        "n = 0\ndef count(self):\n type(self).n += 1\n return self.n",
        "def __init__(self, args):\n super().__init__(args)\n self.seen = []\n"
        "def count(self):\n self.seen.append(0)\n return len(self.seen)",
        "def count(self):\n self.options.n = getattr(self.options, 'n', 0) + 1\n"
        " return self.options.n",
        "def count(self):\n open('file', 'a').write('x')\n return len(open('file').read())",
    ],
)
def test_a_task_gets_a_new_job_and_an_empty_folder(body):
    mapper = "\ndef mapper(self, _, line): yield line, self.count()"
    assert in_three_tasks(body + mapper) == [1] * 6


def test_an_answer_that_keeps_nothing_has_one_process_which_ends_with_the_check():
    above = "import os, re\nWORD = re.compile('a')\nNAMES = {'a': [1]}"
    [pid] = {*in_three_tasks("def mapper(s, _, n): yield n, WORD and NAMES and os.getpid()", above)}
    assert pid != os.getpid()
    wait_for(lambda: not psutil.pid_exists(pid))


def test_a_fork_starts_work_only_when_the_one_before_it_has_ended():
    def large():
        large.memory = b"x" * 2**28  # which takes a while to free
        return os.getpid()

    assert not guarded(partial(psutil.pid_exists, guarded(large).value)).value


def test_what_every_job_needs_is_made_before_the_fork():
    rig._mrjobs_attributes.cache_clear()
    in_three_tasks("def mapper(self, _, line): yield line, 1")
    assert rig._mrjobs_attributes.cache_info().currsize == 1


def test_a_slow_answer_has_its_whole_time_and_a_failure_is_its_own():
    source = "import time\ndef divide(n):\n time.sleep(n)\n return 1.2 / n"
    slow, failure = values(Call(), defined(source, "divide"), Trial((1.2,)), Trial((0,)))
    assert slow == 1
    assert (failure.message[:17], failure.frames[-1].line) == ("ZeroDivisionError", 4)
