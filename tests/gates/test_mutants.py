"""The public cases catch every small faulty change to a right answer."""

from random import Random

import pytest

from tests.gates import EXERCISES, each_exercise, param
from tests.gates.mutants import catcher, equivalent, mutants, to_catch

ON_AN_ENGINE = [exercise for exercise in EXERCISES if exercise.kind.engine != "python"]
SAMPLED = [each for each in EXERCISES if each not in ON_AN_ENGINE] + ON_AN_ENGINE[::4]


def assert_caught(exercise, chosen):
    with catcher(exercise) as catch:
        missed = [f"{mutant.key}\n{mutant.diff()}" for mutant in chosen if not catch(mutant)]
    assert not missed, "No public case catches:\n" + "\n".join(missed)


@pytest.mark.parametrize("exercise", [param(each) for each in SAMPLED])
@pytest.mark.long
def test_a_sample_of_mutants_is_caught(exercise):
    every = to_catch(exercise)
    Random(exercise.id).shuffle(every)
    assert_caught(exercise, every[: 1 if exercise in ON_AN_ENGINE else 3])


@pytest.mark.full
@each_exercise()
def test_every_mutant_is_caught(exercise):
    assert_caught(exercise, to_catch(exercise))


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda each: f"{each.lab}/{each.id}")
def test_each_listed_mutant_exists_and_has_a_reason(exercise):
    listed = equivalent(exercise)
    assert listed.keys() <= {mutant.key for mutant in mutants(exercise)}
    assert all(listed.values())
