"""Where a lab's files are. A lab has a part by the kit, a part by the instructor, or both."""

import importlib
import importlib.util
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from shufflelab.errors import InputError, ShufflelabError

NAME = re.compile(r"[a-z][a-z0-9_]*")
SOLUTIONS = "solutions"

Side = Literal["public", "hidden", "solution"]


@dataclass(frozen=True)
class Shelf:
    """Where one author keeps labs. Each pattern starts with a package, and `{}` is a lab's name.

    A module's pattern has no suffix. A `#` stands for the lab's number.
    """

    public: str
    hidden: str
    solution: str
    source: str
    student: str
    recorded: str
    clues: str

    def names(self) -> list[str]:
        """The short name of each lab that is here. No lab is imported."""
        entries = locate(self.public.partition("/{}")[0]).glob("*")
        return sorted(filter(self.has, {entry.stem for entry in entries}))

    def has(self, name: str) -> bool:
        """Whether the lab with this short name is here."""
        return bool(NAME.fullmatch(name)) and _is_module(self.public.replace("{}", name))


KIT = Shelf(
    public="graders/public/{}",
    hidden="graders/hidden/{}",
    solution=SOLUTIONS + "/{}",
    source="notebooks/src/#_{}.md",
    student="notebooks/#_{}.ipynb",
    recorded="graders/public/recorded/{}.json",
    clues="graders/public/recorded/{}.clues.json",
)
OWN = Shelf(
    public="own_labs/{}/public",
    hidden="own_labs/{}/hidden",
    solution="own_labs/{}/solution",
    source="own_labs/{}/notebook.md",
    student="own_labs/{}/built/#_{}.ipynb",
    recorded="own_labs/{}/built/recorded.json",
    clues="own_labs/{}/built/clues.json",
)
SHELVES = (KIT, OWN)
"""What is on a later shelf adds to, or replaces, what is on an earlier one."""


@dataclass(frozen=True)
class Part:
    """What one author wrote of one lab."""

    shelf: Shelf
    name: str

    def file(
        self, kind: Literal["source", "student", "recorded", "clues"], number: int = 0
    ) -> Path:
        """Where one of its files belongs. It need not exist."""
        pattern: str = getattr(self.shelf, kind)
        return locate(pattern.replace("{}", self.name).replace("#", f"{number:02d}"))

    def module(self, side: Side) -> ModuleType | None:
        """One of its modules, if it has that one."""
        place = getattr(self.shelf, side).replace("{}", self.name)
        if not _is_module(place):
            return None
        # Bytecode is dated to the second, so after a quick edit Python could load the old code.
        before = sys.dont_write_bytecode
        sys.dont_write_bytecode |= self.shelf is OWN
        try:
            with blaming(locate(f"{place}.py")):
                return importlib.import_module(place.replace("/", "."))
        finally:
            sys.dont_write_bytecode = before


def read_json(file: Path) -> Any:
    """What a built file holds. Each of a lab's cases reads it, so do not change the result."""
    return _parsed(file.read_bytes())


_parsed = lru_cache(maxsize=4)(json.loads)


def locate(place: str) -> Path:
    """The path of `package/file`. If there is no such package, the path does not exist either."""
    package, _, rest = place.partition("/")
    spec = importlib.util.find_spec(package)
    homes = list(spec.submodule_search_locations or ()) if spec else []
    return Path(homes[0] if homes else Path(__file__, package), rest)


def _is_module(place: str) -> bool:
    # `Path.is_file` would raise for a name that is too long, or a folder that cannot be entered.
    return any(map(os.path.isfile, (locate(f"{place}.py"), locate(f"{place}/__init__.py"))))


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Report an exception at its last line in the folder of `file`, or else at `file`."""
    try:
        yield
    except ShufflelabError:
        raise
    except Exception as error:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        near = [f"{name}, line {n}" for name, n in places if file.parent in Path(name).parents]
        where = near[-1] if near else file
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error


def is_instructor() -> bool:
    """Whether this is the whole kit, and not the student's bundle."""
    return importlib.util.find_spec("graders.hidden") is not None


def require_instructor(action: str) -> None:
    """Refuse `action` in the student's bundle, which has no solutions and nothing hidden."""
    if not is_instructor():
        raise ShufflelabError(
            f"{action} is the instructor's: it needs the solutions, which the student's kit "
            "does not include."
        )
