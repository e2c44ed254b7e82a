"""A job's (key, value) pairs as a DataFrame or a file, and back."""

import gc
import json
import shutil
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from operator import le
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from shufflelab.errors import InputError
from shufflelab.inputs import scratch

Pair = tuple[Any, Any]
Shape = int | Literal["whole", "none"]
"""How keys or values lie in a frame: spread over this many columns, in one, or left out."""


class PairsFile:
    """Pairs in a temporary file, which lasts as long as this object. `run` takes it as data."""

    def __init__(self, pairs: Iterable[Pair] | Path) -> None:
        """A path is a file that `JSONProtocol` wrote, which is moved."""
        self.attrs: dict[str, Any] = {}
        cleanup = ExitStack()
        self._path = cleanup.enter_context(scratch()) / "pairs"
        weakref.finalize(self, cleanup.close)
        if isinstance(pairs, Path):
            shutil.move(pairs, self._path)
        else:
            with self._path.open("w", encoding="ascii") as file:
                file.writelines(f"{as_line(pair)}\n" for pair in pairs)

    def __fspath__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"<(key, value) pairs in a file of {self._path.stat().st_size:,} bytes>"

    def __iter__(self) -> Iterator[Pair]:
        with self._path.open(encoding="ascii") as file:
            for line in file:
                key, value = map(json.loads, line.split("\t"))
                yield key, value


def as_line(pair: Pair) -> str:
    """The pair as `JSONProtocol` reads it."""
    try:
        return "\t".join(map(json.dumps, pair))
    except TypeError as error:
        raise InputError(f"An earlier result is passed on as JSON, but: {error}.") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """While millions of lists are made, Python would search them for cycles again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # with the next line, this counts them as old, which are seldom searched
        gc.unfreeze()
        if enabled:
            gc.enable()


@_collector_paused()
def to_frame(pairs: Iterable[Pair], columns: Sequence[str] | None) -> pd.DataFrame:
    """The pairs in order, as `key` and `value` or spread over `columns`."""
    names = ["key", "value"] if columns is None else list(columns)
    if isinstance(columns, str) or len(set(names)) != len(names):
        raise InputError(f"`columns` is a list of different names, not {columns!r}.")
    ordered = _in_order(list(pairs))
    shapes: tuple[Shape, Shape] = ("whole", "whole")
    if columns is not None and ordered:
        shapes = _fit(ordered, names)
    cells = [
        column
        for side, shape in enumerate(shapes)
        for column in _spread([pair[side] for pair in ordered], shape)
    ]
    cells = cells if ordered else [[] for _ in names]
    frame = pd.DataFrame(dict(zip(names, map(_column, cells), strict=True)))
    frame.attrs["pairs"] = {"columns": names, "shapes": shapes}
    return frame


def from_frame(frame: pd.DataFrame) -> Iterator[Pair]:
    """The pairs in a frame that `to_frame` made, which may have been filtered or sorted since."""
    layout = frame.attrs.get("pairs", {"columns": ["key", "value"], "shapes": ("whole", "whole")})
    if missing := [name for name in layout["columns"] if name not in frame.columns]:
        raise InputError(
            f"A DataFrame given as data is an earlier result of `run`, but this one has no column "
            f"{missing[0]!r}."
        )
    key, value = layout["shapes"]
    for row in zip(*(frame[name].tolist() for name in layout["columns"]), strict=True):
        yield _whole(row[: _width(key)], key), _whole(row[_width(key) :], value)


def _fit(pairs: list[Pair], names: list[str]) -> tuple[Shape, Shape]:
    keys, values = zip(*pairs, strict=True)
    for key, value in product(_shapes(keys), _shapes(values)):
        if _width(key) + _width(value) == len(names):
            return key, value
    raise InputError(
        f"The job's output does not fit the {len(names)} columns {names}: its first pair is "
        f"{repr(pairs[0])[:200]}. A list is spread only if it is as long in every pair."
    )


def _shapes(parts: Sequence[Any]) -> Iterator[Shape]:
    if all(part is None for part in parts):
        yield "none"
    if all(isinstance(part, list | tuple) and len(part) == len(parts[0]) for part in parts):
        yield len(parts[0])
    yield "whole"


def _width(shape: Shape) -> int:
    return shape if isinstance(shape, int) else int(shape == "whole")


def _spread(parts: list[Any], shape: Shape) -> list[list[Any]]:
    """The keys or the values, as columns."""
    if isinstance(shape, int):
        return [[part[place] for part in parts] for place in range(shape)]
    return [parts] * _width(shape)


def _whole(cells: Sequence[Any], shape: Shape) -> Any:
    return list(cells) if isinstance(shape, int) else next(iter(cells), None)


def _column(cells: list[Any]) -> "pd.Series[Any]":
    """Numbers get a numeric type only if that changes none: pandas would make [1, None] floats."""
    kinds = set(map(type, cells))
    exact = kinds in ({int}, {float}, {bool}) or (
        kinds == {int, float} and all(abs(cell) < 2**53 for cell in cells)
    )
    return pd.Series(cells, dtype=None if exact else object)


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """Python's own order is far quicker than `_rank`, but it fails on mixed types and on NaN."""
    with suppress(TypeError):
        plain: list[Any] = pairs
        if names := _names_of_records(pairs):  # flat, since each level slows a comparison down
            plain = [(key, *map(value.get, names)) for key, value in pairs]
        places = sorted(range(len(pairs)), key=plain.__getitem__)
        plain = [plain[place] for place in places]
        if all(map(le, plain, plain[1:])):
            return [pairs[place] for place in places]
    return sorted(pairs, key=_rank)


def _names_of_records(pairs: list[Pair]) -> list[Any]:
    """The sorted keys that every value has, if they are all dicts with the same ones."""
    shapes = {type(value) is dict and tuple(value) for _, value in pairs}
    return sorted(shapes.pop() or ()) if len(shapes) == 1 else []


def _rank(value: Any) -> tuple[Any, ...]:
    """One order over everything that a job can yield."""
    if isinstance(value, str):
        return 2, value
    if isinstance(value, int | float) and value == value:
        return 1, value, type(value).__name__
    if isinstance(value, list | tuple):
        return 3, *map(_rank, value)
    if isinstance(value, dict):
        return 4, sorted(map(_rank, value.items()))
    return (0,) if value is None else (5, repr(value))
