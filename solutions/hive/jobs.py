"""`shufflelab run top-pages`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from data_fetch.hive import PAGE_COUNTS
from shufflelab.jobs import Columns, Input, Job, Request, Row, lines_of
from solutions.hive.queries import ranking

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_COLUMNS: Columns = {"project": "text", "title": "text", "views": "integer"}


def top_pages(spark: "SparkSession", request: Request) -> Iterator[Row]:
    """The lab's query, on a view of the files, which spares the start of a metastore."""
    from shufflelab.jobs.frames import read_table

    # An hour names a page once, so a task has something to add up only if it reads many hours.
    spark.conf.set("spark.sql.files.maxPartitionBytes", "512m")
    counts = read_table(spark, request.tables["counts"])
    counts.withColumnRenamed("title", "page_name").createTempView("page_counts")
    ranked = spark.sql(ranking(request.top, columns="language, page_name, rank, views"))
    return ranked.orderBy("language", "rank").toLocalIterator()


def why_no_pages(request: Request) -> str:
    """Every line was one that the ranking leaves out."""
    first = next(lines_of(request.files["counts"]))
    return (
        "A page is ranked only if its project has no dot (`en`, but not `en.m`) and its title does "
        f"not start with Special:, User: or File:. No line is like that. "
        f"The first is {first[:80]!r}."
    )


JOBS = [
    Job(
        "top-pages",
        "Rank Wikipedia's pages in each language: language, title, rank, views.",
        inputs=[Input("counts", PAGE_COUNTS)],
        spark=top_pages,
        columns=lambda options: {"counts": _COLUMNS},
        top=10,
        why_empty=why_no_pages,
    )
]
