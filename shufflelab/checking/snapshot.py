"""Notice when a student's code changes anything that it could read in a later call."""

import argparse
import datetime
import decimal
import enum
import inspect
import operator
import sys
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import PurePath
from types import FunctionType, GenericAlias, MethodType, ModuleType, SimpleNamespace, UnionType
from typing import Any

from shufflelab.engines.mapreduce.parcel import names_in
from shufflelab.failures import is_students

_MOST_PARTS = 2000
"""Comparing more than this after each task would cost as much as a fork."""
_CONSTANT = (
    *(type(None), int, float, complex, str, bytes, range, decimal.Decimal, enum.Enum, PurePath),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo),
    *(operator.itemgetter, operator.attrgetter, GenericAlias, UnionType),
)
_READS_ANY_NAME = {"globals", "eval", "exec", "__import__", "import_module", "modules", "__main__"}

Reader = Callable[[], Iterable[Any]]


class Unknown(Exception):
    """A change could go unnoticed."""


class Snapshot:
    """What can be reached from an object, as far as the libraries. It may raise `Unknown`."""

    def __init__(self, root: object) -> None:
        self._modules = len(sys.modules)
        self._readings: list[tuple[Reader, list[Any]]] = []
        seen: dict[int, object] = {}
        waiting, size = [root], 0
        while waiting:
            if id(each := waiting.pop()) not in seen and (read := _reader(each)):
                seen[id(each)] = each
                self._readings.append((read, parts := list(read())))
                waiting += parts
                if (size := size + len(parts)) > _MOST_PARTS:
                    raise Unknown

    def holds(self) -> bool:
        """Whether all of it is as it was, and no module of the student's has been imported."""
        if len(sys.modules) > self._modules:
            if any(map(_is_own, list(sys.modules.values())[self._modules :])):
                return False
            self._modules = len(sys.modules)
        return all(
            len(now := list(read())) == len(before) and all(map(operator.is_, now, before))
            for read, before in self._readings
        )


def _reader(it: Any) -> Reader | None:
    """What lists an object's parts, or None if no answer changes them."""
    if (
        isinstance(it, _CONSTANT)
        or type(it).__module__ == "typing"
        or type(it).__name__ == "Pattern"
    ):
        return None
    if isinstance(it, FunctionType):
        return _of_function(it) if is_students(it.__code__.co_filename) else None
    if isinstance(it, ModuleType):
        return partial(_attributes, it) if _is_own(it) else None
    if isinstance(it, type):
        is_own = it.__module__ == "__main__" or _is_own(sys.modules.get(it.__module__))
        return (lambda: [*it.__bases__, *_attributes(it)]) if is_own else None
    if isinstance(it, dict):
        return lambda: chain(it, it.values(), [type(it)], _attributes(it))
    if isinstance(it, list | tuple | set | frozenset | deque):
        return lambda: chain(it, [type(it)], _attributes(it))
    if isinstance(it, argparse.Namespace | SimpleNamespace):
        return partial(_attributes, it)
    if isinstance(it, decimal.Context):  # its flags only record what has happened
        return lambda: [sys.intern(f"{it.prec} {it.rounding}")]
    if isinstance(it, partial):
        return lambda: [it.func, it.args, it.keywords]
    if isinstance(it, staticmethod | classmethod):
        return lambda: [it.__func__]
    if isinstance(it, property):
        return lambda: [it.fget, it.fset]
    if isinstance(it, MethodType):
        return lambda: [it.__func__, it.__self__]
    if inspect.isbuiltin(it):
        return lambda: [it.__self__]
    if type(it).__name__.endswith(("_descriptor", "_tuplegetter")):  # Python's own, in a class
        return None
    if all(_reader(kind) and "__slots__" not in vars(kind) for kind in type(it).__mro__[:-1]):
        return lambda: [type(it), *_attributes(it)]
    raise Unknown


def _of_function(it: FunctionType) -> Reader:
    names = set(names_in(it.__code__))
    if names & _READS_ANY_NAME:
        raise Unknown
    imported = [module for name in names if _is_own(module := sys.modules.get(name))]
    return lambda: [
        *imported,
        *(it.__defaults__, it.__kwdefaults__, *_attributes(it)),
        *(cell.cell_contents for cell in it.__closure__ or ()),
        *(it.__globals__.get(name, Unknown) for name in names),
    ]


def _attributes(it: object) -> list[Any]:
    """Without those that Python itself keeps, such as `__doc__`."""
    return [
        value
        for name, value in getattr(it, "__dict__", {}).items()
        if not name.startswith(("__", "_abc_")) or inspect.isfunction(value)
    ]


def _is_own(module: ModuleType | None) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and is_students(file)
