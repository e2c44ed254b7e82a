"""Lab 02's generator, readers and reference job."""

import pytest

from data_fetch.joins import CUSTOMERS, EXAMPLE, PURCHASES, TRANSACTIONS, shop
from graders.hidden.joins import totals
from shufflelab.checking.plain import plain
from shufflelab.errors import InputError
from shufflelab.jobs.runner import run_job
from shufflelab.labs import catalog
from tests.solutions.test_lastfm import ENGINES

pytestmark = pytest.mark.group("spark")


def customer_totals(folder, tables, engine):
    paths = []
    for name, lines in tables.items():
        (folder / name).mkdir()
        paths.append([folder / name / "table.txt"])
        paths[-1][0].write_text("\n".join(lines), encoding="utf-8")
    return run_job(catalog.jobs()["customer-totals"], paths, engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_worked_example(engine, tmp_path):
    assert customer_totals(tmp_path, EXAMPLE, engine) == ["Alex\t169379\t4", "Michael\t463558\t2"]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_job_agrees_with_the_oracle(engine, tmp_path):
    tables = shop(400, hot=0.3, seed=2)
    tables["customers"] += ["07|Zoë|a|b", "7|Zoë|a|", "8|🎵|a|b", "8|ｚ|a|b", "9||a|b", "6|Nil|a|b"]
    tables["purchases"] += ["a|07|x", "b|7|x", "c|8|x", "c|8|y", "d|9|x", "e|6|x"]
    tables["transactions"] += [
        "a|d|0.10", "a|d|0.20", "b|d|99999999999999999999.000000000001", "b|d|1", "c|d|50.00",
        "d|d|-.0000001", "e|d|-1.5", "e|d|+1.50",
    ]  # fmt: skip
    rows = {name: [line.split("|") for line in lines[1:]] for name, lines in tables.items()}
    expected = sorted(totals(rows), key=lambda row: (row[1], row[0]))
    assert customer_totals(tmp_path, tables, engine) == [
        f"{name}\t{plain(total)}\t{count}" for _, name, total, count in expected
    ]


@pytest.mark.parametrize(
    "order",
    [("purchases", "customers", "transactions"), ("customers", "transactions", "purchases")],
)
def test_tables_in_the_wrong_order_are_refused(order, tmp_path):
    with pytest.raises(InputError, match="not a table of"):
        customer_totals(tmp_path, {name: EXAMPLE[name] for name in order}, "inline")


def test_columns_in_another_order_are_refused(tmp_path):
    backwards = ["|".join(line.split("|")[::-1]) for line in EXAMPLE["transactions"]]
    with pytest.raises(InputError, match="Put the columns in the order"):
        customer_totals(tmp_path, EXAMPLE | {"transactions": backwards}, "inline")


@pytest.mark.parametrize(
    ("table", "saved", "clean"),
    [
        (CUSTOMERS, ' 007 | Ann |"o""hara"|||', '007|Ann|o"hara|'),
        (PURCHASES, "83|973239|Trad|", "83|973239|Trad"),
        (TRANSACTIONS, "1|2015-01-01|1.25E+3", "1|2015-01-01|1250"),
    ],
)
def test_a_line_as_a_spreadsheet_saves_it(table, saved, clean):
    assert table.tidy(saved) == clean
    assert table.problem(clean) is None


@pytest.mark.parametrize("amount", ["1,234", "$5", "NaN", "", "1" * 21, "0." + "1" * 13, "٣"])
def test_an_amount_that_cannot_be_read_exactly_is_malformed(amount):
    assert "is not an amount" in TRANSACTIONS.problem(f"1|2015-01-01|{amount}")


def test_the_generator_is_seeded_and_has_the_quirks():
    tables = shop(3000, hot=0.5)
    assert tables == shop(3000, hot=0.5) != shop(3000, hot=0.5, seed=1)
    customers, purchases, paid = ([row.split("|") for row in t[1:]] for t in tables.values())
    buyers = [row[1] for row in purchases]
    assert 0.45 < buyers.count(customers[0][0]) / len(buyers) < 0.55
    assert set(buyers) - {row[0] for row in customers}
    assert any(row[0].startswith("0") for row in customers)
    assert {len(row) for row in purchases} == {3, 4}
    assert len({row[0] for row in paid}) < min(len(paid), len(purchases))
