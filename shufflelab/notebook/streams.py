"""Streams in a notebook: a chart that follows a query, and a query taken one batch at a time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from IPython.display import display

from shufflelab.checking import render
from shufflelab.checking.verdict import Detail
from shufflelab.engines.spark import lifecycle
from shufflelab.engines.spark.errors import briefly
from shufflelab.engines.spark.feed import (
    SMALL_BATCHES,
    Batch,
    Feed,
    Mode,
    recent_progress,
    run_batches,
)
from shufflelab.errors import InputError
from shufflelab.notebook.shown import Shown
from shufflelab.notebook.spark import settings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.streaming.query import StreamingQuery

__all__ = ["Chart", "Steps", "live_chart", "step_through"]

_NAME = "live_chart"
_BLUE = "#2f81f7"
_FEW = 5


class Chart:
    """Bars of a running query's largest counts, redrawn in place."""

    def __init__(self, query: StreamingQuery, spark: SparkSession) -> None:
        self.query, self._spark = query, spark
        self.bars: list[tuple[str, float]] = []
        self._read: dict[int, int] = {}
        self._output = display(self._picture(), display_id=True)

    def catch_up(self) -> None:
        """Wait until the query has read all that there is, and redraw."""
        self.query.processAllAvailable()
        self._redraw()

    def follow(self, seconds: float) -> None:
        """Redraw for this long, while something else publishes."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.query.awaitTermination(1):
            self._redraw()

    def _redraw(self) -> None:
        for progress in recent_progress(self.query):
            if progress["numInputRows"]:
                self._read[progress["batchId"]] = progress["numInputRows"]
        rows = self._spark.table(_NAME).collect()
        self.bars = [(str(label), count) for label, count in rows]
        self._show()

    def _show(self) -> None:
        if self._output:
            self._output.update(self._picture())

    def _picture(self) -> Shown:
        batches = f"{len(self._read)} batch{'es' * (len(self._read) != 1)}"
        read = f"{sum(self._read.values()):,} messages, in {batches}"
        return _shown(
            Detail(label="running" if self.query.isActive else "stopped", text=read),
            Detail(label="the top", bars=self.bars, text="" if self.bars else "nothing counted"),
        )


@contextmanager
def live_chart(counts: DataFrame, top: int = 10) -> Iterator[Chart]:
    """Run a streaming aggregate of (label, count) for the length of a `with` block, and chart it.

    The query is stopped however the block ends, and so is any earlier chart's.
    """
    if not counts.isStreaming or len(counts.columns) != 2:
        raise InputError("A live chart needs a streaming DataFrame of two columns: label, count.")
    spark = counts.sparkSession
    for old in spark.streams.active:
        if old.name == _NAME:
            old.stop()
    label, count = counts.columns
    best = counts.orderBy(counts[count].desc(), counts[label]).limit(top)
    with TemporaryDirectory() as checkpoint, briefly("The stream"):
        writer = best.writeStream.format("memory").queryName(_NAME).outputMode("complete")
        with settings(spark, SMALL_BATCHES):
            query = writer.option("checkpointLocation", checkpoint).start()
        try:
            chart = Chart(query, spark)
            yield chart
        except KeyboardInterrupt:
            raise KeyboardInterrupt from None  # without a page of py4j's frames
        finally:
            with suppress(Exception):
                query.stop()
                spark.catalog.dropTempView(_NAME)
                chart._show()


@dataclass(frozen=True, repr=False)
class Steps:
    """Each batch that went in, and the `rows`, `state_rows` and `watermark` that followed."""

    given: Sequence[Sequence[Sequence[Any]]]
    batches: list[Batch]

    @property
    def state_rows(self) -> list[int]:
        """How many rows Spark was keeping after each batch."""
        return [batch.state_rows for batch in self.batches]

    @property
    def rows(self) -> list[Any]:
        """All that was emitted, in order."""
        return [row for batch in self.batches for row in batch.rows]

    def __repr__(self) -> str:
        return self._table().text

    def _repr_html_(self) -> str:
        return str(self._table().html)

    def _table(self) -> Shown:
        names = f" ({', '.join(self.rows[0].__fields__)})" if self.rows else ""
        header = ["batch", "came in", f"went out{names}", "rows of state", "watermark"]
        rows = [
            [str(number), _rows(given), _rows(sorted(batch.rows, key=str)), f"{batch.state_rows:,}"]
            + [_cell(batch.watermark)] * any(each.watermark for each in self.batches)
            for number, (given, batch) in enumerate(zip(self.given, self.batches, strict=True), 1)
        ]
        return _shown(Detail(label="", header=header[: len(rows[0])], rows=rows))


def step_through(
    query: Callable[[DataFrame], DataFrame],
    schema: str,
    batches: Sequence[Sequence[Sequence[Any]]],
    mode: Mode = "update",
) -> Steps:
    """Feed these batches of rows to `query`, as a check does, and show what each one led to."""
    if not batches:
        raise InputError("Give at least one batch of rows.")
    spark = lifecycle.session()
    with TemporaryDirectory() as folder, settings(spark, SMALL_BATCHES), briefly("The stream"):
        feed = Feed(spark, schema, Path(folder, "feed"))
        done = run_batches(query(feed.stream()), feed, batches, mode, Path(folder, "checkpoint"))
    return Steps(batches, done)


def _rows(rows: Sequence[Sequence[Any]]) -> str:
    if len(rows) > _FEW:
        return f"{len(rows):,} rows"
    return ", ".join(map(_row, rows)) or "nothing"


def _row(row: Sequence[Any]) -> str:
    cells = ", ".join(map(_cell, row))
    return f"({cells})" if len(row) > 1 else cells


def _cell(cell: Any) -> str:
    return f"{cell:%H:%M}" if isinstance(cell, datetime) else str(cell)


def _shown(*details: Detail) -> Shown:
    html = render.panel(render.details_html(details, _BLUE), _BLUE)
    return Shown("\n".join(render.details_text(details)), html)
