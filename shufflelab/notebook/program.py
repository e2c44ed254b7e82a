"""The `%%program` cell, which holds a script on standard input and output, and `pipe`."""

import ast
import keyword
import textwrap
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from shufflelab.checking import render
from shufflelab.checking.script import Ran, ScriptInput, compiled, run_script
from shufflelab.errors import InputError, JobFailed
from shufflelab.failures import clip
from shufflelab.notebook.shown import Shown

SHOWN_LINES = 12
_NOT_KEPT = (
    "This cell reads `sys.stdin`, but its very first line is not `%%program NAME`. So it is not "
    "kept as a program, and a check will not see it. Put that line back, and run it again."
)


class Lines(list[str]):
    """Lines of text, which a notebook shows one below another, with ⇥ for a tab."""

    def __repr__(self) -> str:
        shown = [clip(line.replace("\t", " ⇥ "), 400) for line in self[:SHOWN_LINES]]
        more = len(self) - len(shown)
        return "\n".join(shown + [f"and {more:,} more lines"] * bool(more)) or "no lines"


def register(ipython: Any) -> None:
    """Give a notebook `%%program NAME`, which keeps the rest of its cell as text, unrun."""

    def program(line: str, cell: str) -> None:
        name = line.strip()
        if not name.isidentifier() or keyword.iskeyword(name):
            raise InputError(
                f"After `%%program` comes one name, and here it is {name!r}. "
                "The program starts on the next line."
            )
        ipython.user_ns[name] = cell
        try:
            compiled(cell)
        except SyntaxError as error:
            where = f"line {error.lineno}:  {(error.text or '').strip()}"
            raise InputError(f"{name} is not valid Python: {error.msg}\n  {where}") from None

    ipython.register_magic_function(program, "cell", "program")
    if _notice_lost_first_line not in ipython.events.callbacks["pre_run_cell"]:
        ipython.events.register("pre_run_cell", _notice_lost_first_line)


def _notice_lost_first_line(cell: Any) -> None:
    """A kernel's standard input is empty, so such a cell would do nothing, without a word."""
    if "sys.stdin" not in cell.raw_cell:
        return
    with suppress(SyntaxError):  # which the cell is about to report
        nodes = ast.walk(ast.parse(TransformerManager().transform_cell(cell.raw_cell)))
        if any(isinstance(each, ast.Attribute) and each.attr == "stdin" for each in nodes):
            Shown(_NOT_KEPT, render.panel(render.prose(_NOT_KEPT), "#b97a00")).show()


def pipe(
    lines: Iterable[str], *stages: str | Callable[[list[str]], Iterable[str]], **env: str
) -> Lines:
    """Pass lines through programs, as a shell's `|` does. `sorted` stands in for the shuffle.

    Keyword arguments are environment variables. Each program has the limits of a check.
    """
    if isinstance(lines, str):
        raise InputError("`pipe` takes a list of lines first, and then the programs.")
    flowing = list(lines)
    for stage in stages:
        flowing = list(stage(flowing)) if callable(stage) else _printed(stage, flowing, env)
    return Lines(flowing)


def peak_memory(program: str, lines: Iterable[str]) -> int:
    """The most bytes that a program holds at once while it reads these lines."""
    return _run(program, ScriptInput(list(lines)), watch_memory=True).peak


def _printed(program: str, lines: list[str], env: dict[str, str]) -> list[str]:
    ran = _run(program, ScriptInput(lines, env))
    return [line.decode(errors="surrogateescape") for line in ran.lines]


def _run(program: str, given: ScriptInput, watch_memory: bool = False) -> Ran:
    done = run_script(program, given, watch_memory=watch_memory)
    print(done.printed, end="")
    if failure := done.failure:
        raise JobFailed(f"{failure.message}\n{textwrap.indent(failure.where(), '  ')}".rstrip())
    return done.value
