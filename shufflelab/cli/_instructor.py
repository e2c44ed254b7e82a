"""What the commands that work in a course folder share."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from shufflelab import labs
from shufflelab.errors import EnvironmentProblem, ShufflelabError
from shufflelab.system.tables import text_table
from shufflelab.teaching.folder import Course
from shufflelab.teaching.ledger import first_setup
from shufflelab.teaching.standing import printable

ASSIGNMENTS = click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
ENCODING = click.option(
    "--encoding", default="utf-8", show_default=True, help="Of a CSV file with no byte order mark."
)


@contextmanager
def storage_errors() -> Iterator[None]:
    """Give a message where a disk is full or read-only, or the gradebook is locked or damaged."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        what = error.filename or "a file"
        raise EnvironmentProblem(f"Cannot use {what}: {error.strerror or error}.") from error
    except Exception as error:
        from sqlalchemy.exc import DatabaseError

        if not isinstance(error, DatabaseError):
            raise
        raise EnvironmentProblem(f"Cannot use the gradebook: {error.orig}.") from error


def output_option(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`--output FILE`. `default` says in words where the file goes without it."""
    return click.option(
        "--output",
        "-o",
        type=click.Path(dir_okay=False, path_type=Path),
        help=f"Where to write it.  [default: {default}]",
    )


def open_course(action: str) -> Course:
    """The course that holds the working folder. The student's kit refuses `action`."""
    labs.require_instructor(action)
    course = Course.find(Path.cwd())
    with suppress(ShufflelabError, OSError):  # grading reports these
        for results in (course.store / "results").glob("*"):
            if assignment := course.assignment(results.name):
                first_setup(course, assignment)  # before this command can change it
    return course


def print_table(rows: Iterable[list[str]], right: Container[int] = ()) -> None:
    """In aligned columns. The cells may be students' text."""
    for line in text_table([list(map(printable, row)) for row in rows], right=right):
        click.echo(line)
