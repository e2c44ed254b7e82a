"""Match a block of lines against a format's `clean` pattern, with Arrow and NumPy.

Python would take a microsecond or two over each line. These are many times quicker, and use
several cores. Import this module only for a block that is large enough to repay loading them.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shufflelab.inputs.format import ORDINARY, Clean, Fields, Text

_LINE_FEED = ord("\n")
_BOM = "\ufeff".encode()
_IS_ODD = np.array([not ORDINARY.match(chr(byte)) for byte in range(256)])


class Cells:
    """Lines that end in LF, cut at each separator."""

    def __init__(self, data: bytes, fields: Fields) -> None:
        self._data, self._fields, self._width = data, fields, len(fields.patterns)
        self._bytes = np.frombuffer(data, np.uint8)
        separator = ord(fields.separator)
        ends = np.flatnonzero(self._bytes <= max(separator, 0x1F))
        found = self._bytes.take(ends)
        line = bytes([separator] * (self._width - 1) + [_LINE_FEED])
        self._regular = found.tobytes() == line * (len(ends) // self._width)
        """Whether every line has all its fields, and no other control character."""
        if not self._regular:
            ends = ends[(found == separator) | (found == _LINE_FEED)]
        self._starts = np.zeros(len(ends) + 1, np.int32)
        self._starts[1:] = ends + 1

    @property
    def lines(self) -> int:
        return (len(self._starts) - 1) // self._width

    def column(self, place: int) -> Any:
        """The field at this place in each line, as Arrow's strings. The lines must be sound."""
        bounds = np.empty(2 * self.lines, np.int32)
        bounds[0::2] = self._starts[place : -1 : self._width]
        bounds[1::2] = self._starts[place + 1 :: self._width] - 1
        return _pieces(self._data, bounds, np.arange(0, len(bounds), 2))

    def are_clean(self) -> bool:
        """Whether each field matches its pattern. Most free ones need only a look at their ends."""
        if not self._regular or self._starts[-1] != len(self._data):
            return False
        if _has_bom(self._data):
            return False
        first, last = self._bytes.take(self._starts[:-1]), self._bytes.take(self._starts[1:] - 2)
        unsure = (_IS_ODD.take(first) | _IS_ODD.take(last)).reshape(-1, self._width)
        places: dict[str, list[NDArray[np.intp]]] = {}
        for place, pattern in enumerate(self._fields.patterns):
            free = place in self._fields.free
            lines = np.flatnonzero(unsure[:, place]) if free else np.arange(self.lines)
            places.setdefault(pattern, []).append(lines * self._width + place)
        return all(self._match(np.concatenate(some), pattern) for pattern, some in places.items())

    def _match(self, places: NDArray[np.intp], pattern: str) -> bool:
        if not len(places):
            return True
        _, bounds, text = _pieces(self._data, self._starts, places).buffers()
        size = np.frombuffer(bounds, np.int32)[len(places)]
        return _repeats(text[:size], rf"(?:{pattern})[{self._fields.separator}\n]")


def count_if_clean(raw: bytes, clean: Clean) -> tuple[int, Cells | None]:
    """How many lines there are, if all are clean as they stand; otherwise 0. And their cells."""
    try:
        _one_string(raw).validate(full=True)  # RE2 lets some invalid UTF-8 pass
    except pa.ArrowInvalid:
        return 0, None
    if isinstance(clean, Fields):
        cells = Cells(raw, clean)
        return (cells.lines, cells) if cells.are_clean() else (0, None)
    if isinstance(clean, Text) and (count := _count_ordinary(raw)):
        return count, None
    if not _repeats(raw, rf"(?:{clean})\n"):
        return 0, None
    return int(np.count_nonzero(np.frombuffer(raw, np.uint8) == _LINE_FEED)), None


def unmatched(data: bytes, clean: Clean) -> list[int]:
    """The places of the lines that the pattern does not match."""
    lines = pc.split_pattern(_one_string(data), "\n").values[:-1]
    matched = pc.match_substring_regex(lines, rf"\A(?:{clean})\z")
    places: list[int] = pc.indices_nonzero(pc.invert(matched)).to_pylist()
    return places


def _count_ordinary(raw: bytes) -> int:
    """How many lines there are, if each starts ordinarily and has no control character but tabs."""
    data = np.frombuffer(raw, np.uint8)
    controls = np.flatnonzero(data < ord(" "))
    others = controls[data.take(controls) != ord("\t")]
    if not raw.endswith(b"\n") or (data.take(others) != _LINE_FEED).any() or _has_bom(raw):
        return 0
    return 0 if _IS_ODD[raw[0]] or _IS_ODD.take(data.take(others[:-1] + 1)).any() else len(others)


def _has_bom(data: bytes) -> bool:
    return _BOM[0] in data and _BOM in data  # one byte is far quicker to look for


def _repeats(text: Any, pattern: str) -> bool:
    return bool(pc.match_substring_regex(_one_string(text), rf"\A(?:{pattern})*\z")[0].as_py())


def _one_string(data: Any) -> Any:
    return _strings(data, np.array([0, len(data)], np.int32))


def _strings(data: Any, bounds: NDArray[np.int32]) -> Any:
    """`pyarrow.array` would copy the data, and import pandas."""
    return pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))


def _pieces(data: bytes, bounds: NDArray[np.int32], places: NDArray[np.intp]) -> Any:
    indices = [None, pa.py_buffer(places.astype(np.int32))]
    return _strings(data, bounds).take(pa.Array.from_buffers(pa.int32(), len(places), indices))
