"""Compare an answer's result with the expected one, and show where they differ."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from shufflelab.checking.plain import order
from shufflelab.checking.verdict import Detail
from shufflelab.failures import clip

if TYPE_CHECKING:
    from shufflelab.checking.exercise import Mistake

SHOWN_ROWS = 6
TOLERANCE = 1e-9


class Result(ABC):
    """The shape of an exercise's result. Both sides are plain data; only `expected` is trusted."""

    @abstractmethod
    def differences(self, expected: Any, actual: Any) -> list[Detail]:
        """The evidence that `actual` is wrong, or nothing when it is right."""

    def column_mistakes(self) -> "list[Mistake]":
        """The ways to have the wrong columns. The judge tries these before an exercise's own."""
        return []


class Value(Result):
    """One value. `tidy` maps all right forms of it to one, and `show` words it for the student."""

    def __init__(
        self,
        *,
        tidy: Callable[[Any], Any] = lambda value: value,
        show: Callable[[Any], str] = repr,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.tidy, self.show, self.tolerance = tidy, show, tolerance

    def differences(self, expected: Any, actual: Any) -> list[Detail]:
        expected = self.tidy(expected)
        try:
            actual = self.tidy(actual)
            if same(expected, actual, self.tolerance):
                return []
            yours = self.show(actual)
        except Exception:  # the lab's functions cannot handle a result of this shape
            yours = repr(actual)
        if yours == self.show(expected):  # the lab's wording hides the difference
            return _pair(repr(expected), repr(actual))
        return _pair(self.show(expected), yours)


class Rows(Result):
    """A list of rows under these columns, in any order unless `ordered`."""

    def __init__(
        self,
        *columns: str,
        ordered: bool = False,
        tidy: Callable[[list[Any]], list[Any]] = lambda row: row,
        tolerance: float = TOLERANCE,
    ) -> None:
        """`tidy` maps all right forms of a row, expected or given, to one cell for each column."""
        self.columns, self.ordered, self.tidy, self.tolerance = columns, ordered, tidy, tolerance

    def differences(self, expected: Any, actual: Any) -> list[Detail]:
        wanted = [self.tidy(row) for row in expected]
        if not isinstance(actual, list):
            return [self._table("expected", wanted), Detail(label="yours", text=clip(repr(actual)))]
        given = []
        for row in actual:
            cells = self._cells(row)
            if cells is None:
                text = f"{clip(repr(row), 200)} is not a row of ({', '.join(self.columns)})"
                return [self._table("expected", wanted), Detail(label="yours", text=text)]
            given.append(cells)

        missing, extra = unmatched(wanted, given, self.tolerance)
        if not missing and not extra:
            return self._misordered(wanted, given) if self.ordered else []
        if max(len(wanted), len(given)) <= SHOWN_ROWS:
            if not self.ordered:
                wanted, given = sorted(wanted, key=order), sorted(given, key=order)
            labels = "expected", "yours"
        else:
            labels = "missing", "not expected"
            wanted, given = missing, extra
        return [
            self._table(labels[0], wanted, at_fault=missing, others=extra),
            self._table(labels[1], given, at_fault=extra, others=missing),
        ]

    def table(self, value: Any) -> list[list[Any]]:
        """A result's rows, with one cell for each column. It raises if they are not rows."""
        return [list(self.tidy(row)) for row in value]

    def _cells(self, row: Any) -> list[Any] | None:
        try:
            cells = self.tidy(row) if isinstance(row, list) else None
        except Exception:
            return None
        return cells if cells is not None and len(cells) == len(self.columns) else None

    def _misordered(self, wanted: list[Any], given: list[Any]) -> list[Detail]:
        for at, (ours, theirs) in enumerate(zip(wanted, given, strict=True)):
            if not same(ours, theirs, self.tolerance):
                start = max(0, at - 1)
                return [
                    Detail(label="order", text=f"The rows are right, but row {at + 1} is not."),
                    self._table("expected", wanted[start:], at_fault=[ours]),
                    self._table("yours", given[start:], at_fault=[theirs]),
                ]
        return []

    def _table(
        self, label: str, rows: list[Any], at_fault: Sequence[Any] = (), others: Sequence[Any] = ()
    ) -> Detail:
        if not rows:
            return Detail(label=label, text="no rows")
        shown = rows[:SHOWN_ROWS]
        marked = [
            (number, column)
            for number, row in enumerate(shown)
            if row in at_fault
            for column in self._odd_columns(row, others)
        ]
        more = len(rows) - len(shown)
        return Detail(
            label=label,
            header=list(self.columns),
            rows=[[clip(repr(cell), 90) for cell in row] for row in shown],
            marked=marked,
            text=f"and {more:,} more" if more else "",
        )

    def _odd_columns(self, row: list[Any], others: Sequence[Any]) -> list[int]:
        """The cells in which `row` differs from the row most like it on the other side."""
        every = list(range(len(row)))
        candidates = [
            [at for at in every if not same(row[at], other[at], self.tolerance)]
            for other in others[:200]
        ]
        return min(candidates, key=lambda odd: (len(odd), 0 in odd), default=every)


def same(expected: Any, actual: Any, tolerance: float = TOLERANCE) -> bool:
    """Equality of plain values, with a tolerance wherever a float is expected."""
    if expected == actual:
        return True
    if isinstance(expected, float) and isinstance(actual, int | float):
        return abs(actual) < 1e300 and math.isclose(
            expected, actual, rel_tol=tolerance, abs_tol=tolerance
        )
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(
            same(ours, theirs, tolerance) for ours, theirs in zip(expected, actual, strict=True)
        )
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(
            same(item, actual[key], tolerance) for key, item in expected.items()
        )
    return False


def unmatched(
    expected: list[Any], actual: list[Any], tolerance: float = TOLERANCE
) -> tuple[list[Any], list[Any]]:
    """The rows that only `expected` has, and those that only `actual` has, repeats counted."""
    if expected == actual:
        return [], []
    wanted, given = Counter(map(order, expected)), Counter(map(order, actual))
    if wanted == given:
        return [], []
    rows = {order(row): row for row in (*actual, *expected)}
    missing = [rows[key] for key in sorted((wanted - given).elements())]
    extra = [rows[key] for key in sorted((given - wanted).elements())]
    if not any(map(_has_float, missing)):
        return missing, extra

    # Rounding can change where a row sorts, so search for a close match of each remaining row.
    # The search stops when enough rows have no match to fill the table.
    lost: list[Any] = []
    for number, row in enumerate(missing):
        if len(lost) > 10 * SHOWN_ROWS:
            return lost + missing[number:], extra
        twin = next((at for at, other in enumerate(extra) if same(row, other, tolerance)), None)
        if twin is None:
            lost.append(row)
        else:
            del extra[twin]
    return lost, extra


def _has_float(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float)


def _pair(expected: str, yours: str) -> list[Detail]:
    return [Detail(label="expected", text=clip(expected)), Detail(label="yours", text=clip(yours))]
