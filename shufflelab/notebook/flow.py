"""Draw one MapReduce step as SVG: columns of tasks, and a curve for each shuffled record."""

import textwrap
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup
from rich.cells import cell_len

from shufflelab.failures import clip

_COLOURS = ("#1f77b4", "#d9730d", "#1a9850", "#a445b2", "#c2a100", "#d1242f")
_CHAR, _LINE, _PAD, _TITLE, _LABEL, _GAP, _SHUFFLE = 7.3, 14, 7, 24, 20, 18, 76
_PAGE = 1000
"""The widest picture that is still easy to read when it is shrunk to a laptop's notebook."""
_MOST_ROOM, _LEAST_ROOM, _LONGEST_WORD, _MOST_ROWS = 52, 20, 34, 4


@dataclass(frozen=True)
class Record:
    """One line, coloured for the reducer that it goes to."""

    text: str
    reducer: int | None = None


@dataclass(frozen=True)
class Column:
    """One stage, with each task's records."""

    title: str
    task: str
    tasks: list[list[Record]]
    room: int = _MOST_ROOM
    """The characters in a row, after which a record goes on to the next."""

    def rows(self, record: Record) -> list[str]:
        """A record's text, wrapped, and cut short if it is very long."""
        text = clip(record.text, 400).replace("→ ", "→\N{NO-BREAK SPACE}")
        words = [clip(word, max(self.room, _LONGEST_WORD)) for word in text.split(" ")]
        room = max(self.room, *map(len, words))
        rows = textwrap.wrap(" ".join(words), room, break_on_hyphens=False)
        if rows[_MOST_ROWS:]:
            rows[_MOST_ROWS - 1 :] = [f"{rows[_MOST_ROWS - 1]} …"]
        return rows or [""]

    def height(self, record: Record) -> float:
        """In pixels, with the space around it."""
        return _LINE * len(self.rows(record)) + 5

    @property
    def width(self) -> float:
        """In pixels."""
        texts = [row for task in self.tasks for record in task for row in self.rows(record)]
        return _CHAR * max(map(cell_len, [*texts, f"{self.task} 0"])) + 3 * _PAD


@dataclass(frozen=True)
class _Placed:
    record: Record
    x: float
    y: float


def draw(map_side: Sequence[Column], reduce_side: Sequence[Column], described: str) -> Markup:
    """The map side's last column sends its records to the reduce side's first."""
    room = _room([*map_side, *reduce_side])
    map_side = [replace(column, room=room) for column in map_side]
    reduce_side = [replace(column, room=room) for column in reduce_side]
    height = max(_height(map_side), _height(reduce_side))
    left, senders, _, edge = _side(map_side, 1, height)
    right, _, receivers, width = _side(reduce_side, edge + _SHUFFLE, height)
    shapes = left + right + list(_curves(senders, receivers))
    if reduce_side:
        shapes.append(_title("shuffle", edge + _SHUFFLE / 2))
    else:
        width = edge
    return Markup(
        '<svg role="img" aria-label="{4}" '
        'viewBox="0 0 {0:.0f} {1:.0f}" style="width:100%;max-width:{0:.0f}px;min-width:{2:.0f}px;'
        'height:auto" font-family="monospace" font-size="12" fill="currentColor">{3}</svg>'
    ).format(width + 2, height + _TITLE, 0.72 * width, Markup().join(shapes), described)


def _room(columns: Sequence[Column]) -> int:
    """The longest rows with which the picture fits the page."""
    for room in range(_MOST_ROOM, _LEAST_ROOM, -2):
        if sum(replace(each, room=room).width + _GAP for each in columns) + _SHUFFLE <= _PAGE:
            return room
    return _LEAST_ROOM


def _bands(side: Sequence[Column]) -> list[float]:
    """The height of each task's boxes, which line up across a side."""
    heights = ([sum(map(column.height, task)) for task in column.tasks] for column in side)
    return [_LABEL + max(_LINE, *task) + _PAD for task in zip(*heights, strict=True)]


def _height(side: Sequence[Column]) -> float:
    return sum(band + _PAD for band in _bands(side))


def _side(
    side: Sequence[Column], x: float, height: float
) -> tuple[list[Markup], list[_Placed], list[_Placed], float]:
    """A side's shapes, where records leave it, where they enter it, and its right edge."""
    shapes: list[Markup] = []
    leaving: list[_Placed] = []
    entering: list[_Placed] = []
    for column in side:
        width = column.width
        shapes.append(_title(column.title, x + width / 2))
        top = _TITLE + (height - _height(side)) / 2
        for number, (records, band) in enumerate(zip(column.tasks, _bands(side), strict=True)):
            shapes.append(_box(f"{column.task} {number}", x, top, width, band))
            if column is not side[-1]:
                shapes.append(_arrow(x + width + _GAP / 2, top + band / 2))
            below = top + _LABEL
            for record in records:
                y = below + column.height(record) / 2
                below += column.height(record)
                shapes.append(_record(record, column.rows(record), x + _PAD, y, width - 2 * _PAD))
                if column is side[-1]:
                    leaving.append(_Placed(record, x + width - _PAD, y))
                if column is side[0]:
                    entering.append(_Placed(record, x + _PAD, y))
            top += band + _PAD
        x += width + _GAP
    return shapes, leaving, entering, x - _GAP


def _curves(senders: list[_Placed], receivers: list[_Placed]) -> Iterator[Markup]:
    waiting: defaultdict[Record, deque[_Placed]] = defaultdict(deque)
    for receiver in receivers:
        waiting[receiver.record].append(receiver)
    for start in senders:
        if waiting[start.record]:
            end = waiting[start.record].popleft()
            yield Markup(
                '<path d="M{0:.0f} {1:.0f} C{4:.0f} {1:.0f} {4:.0f} {3:.0f} {2:.0f} {3:.0f}" '
                'fill="none" stroke="{5}" stroke-width="1.5" opacity="0.8"/>'
            ).format(start.x, start.y, end.x, end.y, (start.x + end.x) / 2, _colour(start.record))


def _colour(record: Record) -> str:
    return "#888888" if record.reducer is None else _COLOURS[record.reducer % len(_COLOURS)]


def _title(text: str, x: float) -> Markup:
    return Markup(
        '<text x="{:.0f}" y="15" text-anchor="middle" font-family="sans-serif" font-size="13" '
        'font-weight="bold">{}</text>'
    ).format(x, text)


def _box(label: str, x: float, y: float, width: float, height: float) -> Markup:
    return Markup(
        '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="6" fill="none" '
        'stroke="#888888" opacity="0.6"/><text x="{:.0f}" y="{:.0f}" font-family="sans-serif" '
        'font-size="11" opacity="0.7">{}</text>'
    ).format(x, y, width, height, x + _PAD, y + 14, label)


def _arrow(x: float, y: float) -> Markup:
    return Markup('<path d="M{:.0f} {:.0f} l8 5 l-8 5 z" fill="#888888"/>').format(x - 4, y - 5)


def _record(record: Record, rows: list[str], x: float, y: float, width: float) -> Markup:
    height = _LINE * len(rows) + 3
    top = y - height / 2
    text = Markup('<text x="{:.0f}" y="{:.0f}" style="white-space:pre">{}</text>')
    texts = (text.format(x + 3, top + 12.5 + _LINE * at, row) for at, row in enumerate(rows))
    return Markup(
        '<g><title>{}</title><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{}" rx="3" '
        'fill="{}" opacity="{}"/>{}</g>'
    ).format(
        record.text, x, top, width, height, _colour(record),
        0.1 if record.reducer is None else 0.22, Markup().join(texts),
    )  # fmt: skip
