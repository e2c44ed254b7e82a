"""`shufflelab course`: the instructor's folder, what goes into it, and what comes out.

nbgrader takes seconds to import, so each command imports what it needs.
"""

import math
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import click

from shufflelab import own, registry
from shufflelab.course.bundle import write_bundle
from shufflelab.course.folder import Course, create, root_above
from shufflelab.course.writing import write_private
from shufflelab.errors import InputError
from shufflelab.grading.standing import printable

_FOLDER = click.Path(file_okay=False, path_type=Path)
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_ASSIGNMENTS = click.argument("assignments", metavar="[ASSIGNMENT]...", nargs=-1)
_LABS = click.option(
    "--lab", "labs", multiple=True, metavar="LAB", help="Only this lab; may be repeated."
)
_ENCODING = click.option(
    "--encoding", default="utf-8", show_default=True, help="Of a CSV file with no byte order mark."
)
_SCALE_MARKS = click.option(
    "--scale-marks", is_flag=True, help="Scale the marks that you have given it by hand, too."
)
_PAIRS_PRINTED = 10


class _Amount(click.FloatRange):
    """A number from 0 to 1,000. click's own range lets NaN through."""

    def __init__(self) -> None:
        super().__init__(0, 1000)

    def convert(
        self, value: float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return int(number) if number.is_integer() else number


@click.group("course")
def command() -> None:
    """Set up and run a course (for instructors)."""


@command.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@_LABS
@click.option("--course-id", metavar="ID", help="nbgrader's course id.  [default: DIR's name]")
@click.option("--exchange", type=_FOLDER, help="nbgrader's exchange.  [default: DIR/exchange]")
def init(folder: Path, labs: tuple[str, ...], course_id: str | None, exchange: Path | None) -> None:
    """Make an nbgrader course in a new folder, with one assignment a lab."""
    course = create(folder, list(map(registry.lab, labs)) or registry.labs(), course_id, exchange)
    names = course.assignment_names()
    click.echo(f"Made the course {course.id!r} with {', '.join(names)}. Next:\n")
    click.echo(f"  cd {shlex.quote(str(folder))}")
    for step in ("generate_assignment", "release_assignment"):
        click.echo(f"  nbgrader {step} {names[0]}")


@command.command()
@click.argument("labs", metavar="[LAB]...", nargs=-1)
def add(labs: tuple[str, ...]) -> None:
    """Add labs to the course in this folder (by default, all that it lacks)."""
    course = _course("Adding a lab")
    for lab in list(map(registry.lab, labs)) or registry.labs():
        if lab.name in own.folders():
            click.echo(f"{lab.assignment}: left to `shufflelab course build`, as it has your own")
        else:
            click.echo(f"{lab.assignment}: {'added' if course.add(lab) else 'kept as it is'}")


@command.command()
@click.argument("assignment")
def remove(assignment: str) -> None:
    """Take out an assignment that nobody has handed in."""
    course = _course("Removing a lab")
    from shufflelab.teaching import shaping

    click.echo(f"Removed {assignment}. Its source is in {shaping.remove(course, assignment)}")
    click.echo(f"If it was released, `nbgrader list {assignment} --remove` withdraws it.")


@command.command()
@click.argument("labs", metavar="[LAB]...", nargs=-1)
def build(labs: tuple[str, ...]) -> None:
    """Try your own labs and exercises in the sandbox, and put them in the course."""
    course = _course("Building a lab")
    from shufflelab.teaching.building import build_own, own_lab_names

    known = own_lab_names(course)
    names = [Path(lab).name.lstrip("0123456789_") for lab in labs] or known
    for name in set(names) - set(known):
        raise InputError(f"{own.PACKAGE}/ has no lab {name!r}: only {', '.join(known)}.")
    for name in names:
        built = build_own(course, name)
        click.echo(
            f"{built.lab.assignment}: built, with {', '.join(built.exercises)}. "
            "The solution gets full marks, and the starter none."
        )
        if built.earlier:
            click.echo(f"  The source that it replaced, with any edits, is {built.earlier}")
    click.echo("Students need a new kit: `shufflelab course bundle DIR`.")


@command.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@_LABS
def bundle(folder: Path, labs: tuple[str, ...]) -> None:
    """Write what students install: no solutions, and nothing hidden.

    In a course folder it has that course's labs, points and own exercises.
    """
    course = Course.find(Path.cwd()) if root_above(Path.cwd()) else None
    names = write_bundle(folder, course, labs)
    click.echo(f"Wrote the student's kit to {folder}, with {', '.join(names)}.")
    click.echo("Its README.md says how to install it.")


@command.command()
@click.argument("assignment")
@click.argument("exercise", required=False)
@click.argument("worth", metavar="[POINTS]", required=False, type=_Amount())
@_SCALE_MARKS
def points(assignment: str, exercise: str | None, worth: float | None, scale_marks: bool) -> None:
    """Show what each exercise is worth, or change one."""
    if exercise and worth is None:
        raise click.UsageError(f"Say how many points {exercise} is to be worth.")
    _change_points(assignment, {exercise: worth or 0} if exercise else {}, scale_marks)


@command.command()
@click.argument("assignment")
@click.argument("exercises", metavar="EXERCISE...", nargs=-1, required=True)
@_SCALE_MARKS
def drop(assignment: str, exercises: tuple[str, ...], scale_marks: bool) -> None:
    """Make exercises optional, and worth nothing. It works after grading too."""
    _change_points(assignment, dict.fromkeys(exercises, 0), scale_marks)


@command.command()
@click.argument("assignment", required=False)
@click.argument("words", metavar="[TIME]", nargs=-1)
def due(assignment: str | None, words: tuple[str, ...]) -> None:
    """Show the due dates, or set one to a TIME like "2030-01-31 17:00 Europe/Berlin" or "none"."""
    course = _course("Setting a due date")
    from shufflelab.grading.gradebook import open_gradebook
    from shufflelab.teaching import shaping

    names = [course.named(assignment)] if assignment else course.assignment_names()
    if text := " ".join(words):
        shaping.set_due(course, names[0], None if text == "none" else shaping.read_time(text))
    with open_gradebook(course) as book:
        dates = {each.name: each.duedate for each in book.assignments}
    _table([n, f"{dates[n]} UTC" if dates.get(n) else "no due date"] for n in names)


@command.command()
@click.argument("assignment")
@click.argument("student")
@click.argument("days", type=_Amount())
def extend(assignment: str, student: str, days: float) -> None:
    """Give one student more days, before or after the work is in. 0 takes them back."""
    course = _course("Giving an extension")
    from shufflelab.teaching import shaping

    shaping.extend(course, shaping.lab_assignment(course, assignment), student, days)
    click.echo(f"Extra days for {student} on {assignment}: {days:g}")


@command.command()
@click.argument("file", type=_INPUT)
@_ENCODING
def roster(file: Path, encoding: str) -> None:
    """Load the class list from CSV: your own, Canvas's gradebook, or Moodle's participants."""
    course = _course("Loading a roster")
    from shufflelab.teaching.roster import enrol, read_roster

    listed = read_roster(file, encoding)
    done = enrol(course, listed)
    click.echo(f"Added {len(done.added)}, changed {len(done.changed)}, "
               f"unchanged {len(done.unchanged)}.")  # fmt: skip
    if not any(each.first_name or each.last_name for each in listed):
        click.echo("The file gives no names. Their headings are `first name` and `last name`.")
    if done.absent:
        click.echo(printable(f"Not in the file, and kept: {', '.join(done.absent)}"))


@command.command("import")
@click.argument("assignment")
@click.argument("download", metavar="ZIP", type=click.Path(exists=True, path_type=Path))
@click.option("--worksheet", type=_INPUT, help="Moodle's grading worksheet, for who was late.")
@click.option(
    "--as",
    "named",
    multiple=True,
    metavar="NUMBER=ID",
    help="The files with this number in their names are this student's; may be repeated.",
)
@click.option("--force", is_flag=True, help="Take even what seems older, or another lab's.")
@_ENCODING
def import_(
    assignment: str,
    download: Path,
    worksheet: Path | None,
    named: tuple[str, ...],
    force: bool,
    encoding: str,
) -> None:
    """Take in a bulk download from Canvas or Moodle, zipped or unpacked.

    It exits with 1 if a file matches no student. The rest are imported all the same.
    """
    course = _course("Importing submissions")
    from shufflelab.teaching import importing, lms

    if not all(each.partition("=")[0].isdigit() and "=" in each for each in named):
        raise click.UsageError("--as takes the number in a file's name and a student: 123=ann.")
    done = importing.import_download(
        course,
        assignment,
        download,
        worksheet=lms.read_worksheet(worksheet, encoding) if worksheet else {},
        named=dict(each.split("=", 1) for each in named),
        force=force,
    )
    _table([id, change, done.lateness[id] or ""] for id, change in done.changes.items())
    counts = Counter(done.changes.values())
    totals = [f"{change}: {counts[change]}" for change in importing.Change if counts[change]]
    click.echo(f"{'; '.join(totals).capitalize() or 'Nothing was imported'}.")
    if counts[importing.Change.REPLACED]:
        click.echo(f"Earlier work is kept in {course.store / 'replaced'}")
    if counts[importing.Change.OLDER]:
        click.echo("--force takes the older work too.")
    if not all(done.lateness.values()):
        click.echo("The download does not say who was late. With Moodle, add --worksheet FILE.")
    if done.missing:
        click.echo(printable(f"Nothing from: {', '.join(done.missing)}"))
    if done.unmatched:
        click.echo("\nThese files match no student, and are kept here:")
        for path, why in done.unmatched.items():
            click.echo(f"  {printable(str(path.relative_to(course.root)))}\n      {printable(why)}")
        click.echo(
            "Mend the roster (`shufflelab course roster FILE`) or use --as, and import again."
        )
        raise SystemExit(1)


@command.command()
@_ASSIGNMENTS
@click.option(
    "--format",
    "format_",
    type=click.Choice(["canvas", "moodle", "csv"]),
    default="csv",
    show_default=True,
)
@click.option("--output", "-o", type=_OUTPUT, help="Where to write it.  [default: standard output]")
@click.option("--missing-as-zero", is_flag=True, help="Give 0 where nothing was handed in.")
@click.option("--unmarked", is_flag=True, help="Give the score so far where marking is not done.")
def export(
    assignments: tuple[str, ...],
    format_: str,
    output: Path | None,
    missing_as_zero: bool,
    unmarked: bool,
) -> None:
    """Write the grades as Canvas or Moodle imports them, or as plain CSV.

    What has no score is left blank, and listed on standard error.
    """
    course = _course("Exporting grades")
    from shufflelab.teaching.grades import export_grades

    names = [name.rstrip("/") for name in assignments]
    done = export_grades(course, format_, names, missing_as_zero=missing_as_zero, unmarked=unmarked)
    if output and str(output) != "-":
        write_private(output, done.text)
        click.echo(f"Wrote {output}", err=True)
    else:
        click.echo(done.text.encode(), nl=False)
    groups = defaultdict(list)
    for name, student, standing in done.blanks:
        groups[name, standing.stage, standing.note].append(student)
    notes = [
        f"Left blank in {name}, {stage}: {', '.join(students)}. {note}".strip()
        for (name, stage, note), students in groups.items()
    ]
    for note in (*notes, *done.warnings):
        click.echo(printable(note), err=True)


@command.command()
@_ASSIGNMENTS
@click.option(
    "--output",
    "-o",
    type=_OUTPUT,
    help="Where to write it.  [default: report.html in the course folder]",
)
def report(assignments: tuple[str, ...], output: Path | None) -> None:
    """Write one page on what the class got wrong, and so what to teach again."""
    course = _course("The class report")
    from shufflelab.grading.report import write_report

    path = output or course.root / "report.html"
    write_report(course, assignments, path)
    click.echo(f"Wrote {path}")


@command.command()
@_ASSIGNMENTS
@click.option(
    "--output",
    "-o",
    type=_OUTPUT,
    help="Where to write it.  [default: similarity.html in the course folder]",
)
@click.option(
    "--threshold",
    type=click.IntRange(10, 100),
    default=70,
    show_default=True,
    help="How alike two answers must be, in percent.",
)
@click.option(
    "--top", type=click.IntRange(min=1), default=50, show_default=True, help="Pairs to show."
)
def similarity(assignments: tuple[str, ...], output: Path | None, threshold: int, top: int) -> None:
    """Write one page of similar answers, side by side. It changes no grade."""
    course = _course("Comparing answers")
    from shufflelab.teaching.shaping import lab_assignment
    from shufflelab.teaching.similarity import compare, render

    names = assignments or course.labs_with_work()
    parts = [compare(course, lab_assignment(course, name), threshold / 100) for name in names]
    if not any(part.students or part.unread for part in parts):
        raise InputError("There is nothing to compare: no work has been handed in.")
    path = output or course.root / "similarity.html"
    write_private(path, render(course.id, parts, threshold / 100, top))
    for part in parts:
        click.echo(
            f"{part.name}: {part.students} notebooks compared. Similar pairs: {len(part.between)}. "
            f"Similar to the reference: {len(part.with_reference)}."
        )
        _table(
            ["", " and ".join(pair.who), ", ".join(match.exercise for match in pair.matches)]
            for pair in (*part.between[:_PAIRS_PRINTED], *part.with_reference[:_PAIRS_PRINTED])
        )
        for student, why in part.unread.items():
            click.echo(printable(f"  Not compared: {student}. {why}"))
    click.echo(f"Wrote {path}. It is evidence for you to weigh, and no grade has changed.")


def _course(action: str) -> Course:
    registry.require_instructor(action)
    # Half of nbgrader's start-up is this optional checker of IRIs, which a gradebook never needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    return Course.find(Path.cwd())


def _change_points(name: str, changes: dict[str, float], scale_marks: bool) -> None:
    course = _course("Changing points")
    from shufflelab.course.points import read_notebook
    from shufflelab.notebook.worth import points_in
    from shufflelab.teaching import shaping

    assignment = shaping.lab_assignment(course, name)
    usual = shaping.usual_points(assignment)
    for line in shaping.change_points(course, assignment, changes, scale_marks) if changes else ():
        click.echo(printable(line))
    now = points_in(read_notebook(course.notebook("source", assignment)))
    rows = [
        [id, f"{worth:g}", "" if worth == usual.get(id, worth) else f"(usually {usual[id]:g})"]
        for id, worth in now.items()
    ]
    _table([*rows, ["total", f"{sum(now.values()):g}", ""]])
    if changes and course.students(assignment.name):
        click.echo(f"Run `shufflelab grade {assignment.name}` to bring the scores up to date.")
    if changes:
        click.echo(
            "Students see it in a new bundle, or after "
            f"`nbgrader release_assignment {assignment.name} --force`."
        )


def _table(rows: Iterable[list[str]]) -> None:
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
