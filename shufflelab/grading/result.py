"""What grading one notebook concluded, as data that can be stored."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel

from shufflelab.checking.verdict import Verdict

Json = dict[str, Any]
"""A notebook or a cell, as its file holds it."""


class State(StrEnum):
    """Only a graded submission has a score."""

    GRADED = "graded"
    NOT_GRADABLE = "not gradable"
    """The file cannot be read as this lab's notebook. The student must hand in another."""
    NEEDS_REGRADE = "needs regrade"
    """The machine or the kit failed. The same file should be graded again."""


class Note(BaseModel):
    """A line for the student: what was repaired, or which cell was skipped and why."""

    text: str
    exercise: str | None = None
    """The exercise whose answer cell it concerns, if any."""


class Cell(BaseModel):
    """One cell of the submission, without its outputs."""

    number: int
    """Its place in the file, from 1, as notes count cells."""
    type: Literal["code", "markdown", "raw"]
    source: str
    role: Literal["answer", "written", "check", "given", "own"]
    """A "given" cell is one of the lab's, unchanged. An "own" cell is new or edited."""
    exercise: str | None = None
    """For an answer or a check cell."""
    released: str | None = None
    """The id of the lab's cell that this is, or is an edited copy of."""
    after: str | None = None
    """The id of the nearest of the lab's cells above it, to place an own cell by."""


class Graded(BaseModel):
    """One submission's result. All the text in it may be the student's, so escape it."""

    state: State
    cause: str = ""
    """Why it is not gradable, or needs a regrade."""
    verdicts: dict[str, Verdict] = {}
    """By exercise id, in the lab's order. When graded, every exercise has one."""
    notes: list[Note] = []
    answers: dict[str, str] = {}
    """The source of each exercise's answer. An exercise whose cell is gone has no entry."""
    written: str | None = None
    """The answer to the written question, or None if its cell is gone."""
    cells: list[Cell] = []
    """The whole submission as it was read, in its own order."""
