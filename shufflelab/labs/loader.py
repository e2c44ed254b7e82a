"""Find labs. Only the lab that is asked for is imported."""

import difflib
import re
from functools import cache
from pathlib import Path

from shufflelab.checking.exercise import Exercise
from shufflelab.errors import InputError
from shufflelab.labs import drawn, own
from shufflelab.labs.lab import LoadedLab, ids_in
from shufflelab.labs.parts import SHELVES, Part, is_instructor, locate


def use_own(folder: Path | None) -> None:
    """Take the instructor's own labs and exercises from this folder, which need not exist."""
    if own.use(folder):
        _load.cache_clear()
        _owners.clear()


def names() -> list[str]:
    """Every lab's short name."""
    return list(dict.fromkeys(name for shelf in SHELVES for name in shelf.names()))


def short_name(name: str) -> str:
    """A lab's short name, from that name or from its assignment's: `NN_name` gives `name`."""
    return name.lstrip("0123456789").removeprefix("_")


def load(name: str) -> LoadedLab:
    """The lab with this short name, assignment name or address."""
    if re.fullmatch(drawn.PACKED, name):
        return drawn.DrawnLab.holding(drawn.Paper.unpack(name))
    short = short_name(name)
    if not (parts := tuple(Part(shelf, short) for shelf in SHELVES if shelf.has(short))):
        known = ", ".join(each.assignment for each in every())
        raise InputError(f"There is no lab named {name!r}. The labs are {known}.")
    return _load(parts)


_load = cache(LoadedLab.of)
_owners: dict[str, LoadedLab] = {}
"""The labs that `with_exercise` has found, by the id of each of their exercises."""


def every() -> list[LoadedLab]:
    """Every lab, in teaching order. In a student's kit, those that the instructor chose."""
    found = sorted(map(load, names()), key=lambda each: each.number)
    return [each for each in found if is_instructor() or each.student_file.exists()]


def with_exercise(id: str) -> LoadedLab:
    """The lab that has this exercise. The built notebooks say which lab to try first."""
    if found := drawn.with_question(str(id)):
        return found
    if (lab := _owners.get(str(id))) and lab is load(lab.name):
        return lab
    likely = [name for name, ids in built_ids().items() if id in ids]
    known: list[str] = []
    for lab in map(load, [*likely, *names()]):
        if id in lab.exercises:
            _owners.update(dict.fromkeys(lab.exercises, lab))
            return lab
        known += lab.exercises
    near = difflib.get_close_matches(str(id), known, n=1)
    guess = f" Did you mean {near[0]!r}?" if near else ""
    old = (
        "" if is_instructor() else f" If it is in your notebook, your kit is too old. {own.UPGRADE}"
    )
    raise InputError(f"There is no exercise named {id!r}.{guess}{old}")


def exercise(id: str) -> Exercise:
    """The exercise with this id."""
    return with_exercise(id).exercises[id]


def built_ids() -> dict[str, list[str]]:
    """The exercises of each lab that has been built, by the lab's short name."""
    found = {}
    for shelf in SHELVES:
        package, _, pattern = shelf.student.partition("/")
        for file in locate(package).glob(pattern.replace("{}", "*").replace("#", "[0-9][0-9]")):
            found[short_name(file.stem)] = ids_in(file)
    return found
