"""`plan`, `compare` and `%%sql`."""

import re
import sys
from collections import defaultdict
from operator import add
from types import SimpleNamespace

import pytest
from IPython.core.interactiveshell import InteractiveShell
from markupsafe import Markup
from pyspark.sql import Window
from pyspark.sql import functions as F
from traitlets.config import Config

from shufflelab import compare, plan
from shufflelab.engines.spark.steps import Step
from shufflelab.errors import InputError
from shufflelab.notebook import sql
from shufflelab.notebook.spark import Comparison, SparkPlan

pytestmark = pytest.mark.group("spark")

slow = pytest.mark.slow


@pytest.fixture
def cell():
    magics = {}
    shell = SimpleNamespace(
        user_ns={}, register_magic_function=lambda run, kind, name: magics.update({name: run})
    )
    sql.register(shell)
    return SimpleNamespace(run=magics["sql"], names=shell.user_ns)


def test_a_named_cell_only_keeps_its_text(cell):
    cell.run(" totals ", "not even SQL ${x} {y}\n")
    assert cell.names == {"totals": "not even SQL ${x} {y}\n"}
    with pytest.raises(InputError, match="starts on the next line"):
        cell.run("SELECT 1", "")


@slow
def test_a_nameless_cell_shows_the_last_statements_first_rows(cell, capsys):
    cell.run("", "SET top = 30; SELECT id + 100 AS n, NULL AS gap FROM range(${top});")
    shown = capsys.readouterr().out
    assert shown.splitlines()[1].split() == ["100", "NULL"]
    assert ("119  NULL" in shown, "120" in shown, "first 20 rows" in shown) == (True, False, True)
    with pytest.raises(sql.SqlError, match=r"`nope` cannot be .*\n  line 2, in the SQL:  nope$"):
        cell.run("", "SELECT\n nope")


@slow
def test_a_cells_spark_error_is_its_cause_and_the_students_line(spark, monkeypatch, request):
    # The shell names Spark's jobs after its cells, and other tests share the session.
    request.addfinalizer(lambda: spark.sparkContext.setJobDescription(None))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    shell, shown = InteractiveShell(config=Config(HistoryManager={"enabled": False})), []
    monkeypatch.setattr("shufflelab.notebook.spark.get_ipython", lambda: shell)
    monkeypatch.setattr(shell, "_showtraceback", lambda kind, error, lines: shown.append(lines))
    cells = [
        "from shufflelab import spark_session\nspark = spark_session()",
        "broken = spark.sparkContext.parallelize([1], 1).map(lambda n: n / 0)",
        "broken.count()",
        "import sys; whole = str(sys.last_value)",
        "spark.range(1).select('nope')",
    ]
    assert [shell.run_cell(cell).success for cell in cells] == [True, True, False, True, False]
    [cause, where, _], in_plan = shown
    assert cause == "Spark stopped: ZeroDivisionError: division by zero"
    assert where.endswith(cells[1])
    assert "\tat org.apache.spark" in shell.user_ns["whole"]
    assert "`nope` cannot be resolved" in in_plan[0]
    assert in_plan[1].endswith(cells[4])


@slow
def test_as_written_shows_the_join_that_large_data_would_get(spark):
    joined = spark.range(100).join(spark.range(5), "id")
    assert "Broadcast join" in repr(plan(joined))
    written = plan(joined, as_written=True)
    assert ("Sort-merge join" in repr(written), written.figures["shuffle_records"]) == (True, 105)
    assert plan(joined).figures["broadcast_joins"] == 1


@slow
def test_a_plan_is_in_plain_words_and_its_text_stays_text(spark):
    counts = spark.range(40).groupBy((F.col("id") % 2).alias("<b>")).count().where("count > 1")
    drawn = plan(counts, as_written=True)
    titles = [line.split("  [")[0].split(" by ")[0] for line in repr(drawn).splitlines()[2:]]
    assert titles == [
        "Range",
        "Aggregate in each task count(1)",
        "══ SHUFFLE",
        "Aggregate count(1)",
        "Filter (count > 1)",
    ]
    named = spark.range(3).where(F.col("id").cast("string") != "<script>")
    html = compare(**{"<script>": named})._repr_html_()
    assert html.count("&lt;script&gt;") >= 3
    assert "<script>" not in html


@slow
def test_a_plan_shows_what_was_written_and_not_what_spark_added(spark):
    before = F.lag(F.abs("id")).over(Window.partitionBy("id").orderBy("id"))
    rows = spark.range(4, numPartitions=1).withColumn("n", before)
    groups = rows.groupBy(F.least("id", "n")).agg(F.collect_list("id").alias("ids"))
    lines = repr(plan(groups.where(F.size("ids") == 2), as_written=True)).splitlines()
    shown = [line.split("  [")[0] for line in lines]
    assert "Window lag(abs(id))" in shown
    assert shown[-2:] == ["Aggregate collect_list(id) by least(id, n)", "Filter (size(ids) = 2)"]


@slow
def test_a_plan_spells_out_an_expression_that_spark_computes_once(spark):
    rows = spark.range(4).where("abs(id * 3 - 1) BETWEEN 1 AND 5")
    counts = rows.groupBy(F.nullif(F.abs(F.col("id") - 2), F.lit(1))).count()
    assert "_common_expr" not in repr(plan(counts, as_written=True))


def test_several_jobs_are_numbered_and_figures_are_a_table():
    figures = defaultdict(float, jobs=2, stages=2, seconds=1.5)
    two_jobs = SparkPlan([Step("compute", "Stage"), Step("compute", "Stage")], figures)
    html = Comparison({"mine": two_jobs})._repr_html_()
    assert re.findall(r">(job \d)<", html) == ["job 1", "job 2"]
    rows = [Markup(row).striptags() for row in re.findall(r"<tr.*?</tr>", html)]
    assert rows == ["mine", "seconds 1.5"]


@slow
def test_compare_gives_its_figures(spark):
    pairs = spark.sparkContext.parallelize(range(9000), 2).map(lambda n: (n % 3, n))
    summed = pairs.reduceByKey(add)
    table = compare(naive=pairs.groupByKey(), better=summed, pulled=pairs.collect).table
    assert table.shuffle_bytes["naive"] > 10 * table.shuffle_bytes["better"] > 0
    assert list(table.driver_rows) == [0, 0, 9000]
    assert "Shuffle files kept from reduceByKey" in repr(plan(summed))
    with pytest.raises(InputError, match="A list has no plan"):
        plan([1])
