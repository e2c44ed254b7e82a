"""The Yelp formats, the generator, and the jobs `college-reviews` and `top-businesses`."""

import re
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from click.testing import CliRunner
from hypothesis import example, given
from hypothesis import strategies as st

from data_fetch import yelp
from data_fetch.yelp import BUSINESSES, COLLEGES, REVIEWS, Business, Review
from data_fetch.yelp.__main__ import main
from data_fetch.yelp.format import USERS
from shufflelab.errors import InputError
from shufflelab.inputs import stage
from shufflelab.jobs.runner import ALL, run_job
from solutions.yelp.jobs import JOBS, four_places

pytestmark = pytest.mark.group("spark")

COLLEGE_REVIEWS, TOP_BUSINESSES = JOBS


def rounded(average):
    exact = Decimal(average.numerator) / Decimal(average.denominator)
    return str(exact.quantize(Decimal("0.0001"), ROUND_HALF_UP))


def expected_reviews(businesses, reviews, category):
    """A name with commas in it is a run of the list's comma-separated pieces."""
    run = category.split(", ")

    def matches(business):
        pieces = business.categories[5:-1].split(", ")
        return any(pieces[at : at + len(run)] == run for at in range(len(pieces)))

    ids = {each.business_id for each in businesses if matches(each)}
    chosen = sorted((r.user_id, r.review_id, r.stars) for r in reviews if r.business_id in ids)
    return [f"{user}\t{stars:.1f}" for user, _, stars in chosen]


def expected_top(businesses, reviews, state):
    stars = defaultdict(list)
    for review in reviews:
        stars[review.business_id].append(Fraction(str(review.stars)))
    ranked = sorted(
        (-sum(given) / len(given), each)
        for each in businesses
        if each.state == state and (given := stars[each.business_id])
    )
    return ["\t".join([*each[:3], rounded(-minus)]) for minus, each in ranked]


def save(folder, businesses, reviews):
    paths = yelp.write_files(yelp.Yelp(businesses, reviews, []).files(), folder)
    return [[paths["business.csv"]], [paths["review.csv"]]]


def staged(tmp_path, format, data):
    (tmp_path / "in.csv").write_bytes(data.encode())
    said = []
    [file] = stage([tmp_path / "in.csv"], format, tmp_path, "in", report=said.append).files
    return file.read_text(encoding="utf-8").splitlines(), said


def test_the_generator_is_seeded():
    assert yelp.generate(300, seed=1) == yelp.generate(300, seed=1) != yelp.generate(300, seed=2)


def test_the_look_alike_has_the_real_quirks():
    data = yelp.generate(20_000)
    for table, lines in zip(data, data.files().values(), strict=True):
        assert Counter(Counter(lines).values()) == {2: len(table)}
    addresses = "\n".join(each.address for each in data.businesses)
    for quirk in (r"Ste \d+[A-Z]", r", NY$", r", ON N2G$", r", Ste ", r"NY.*, (?!NY)[A-Z]{2} "):
        assert re.search(quirk, addresses, re.MULTILINE), quirk
    lists = "\n".join(each.categories for each in data.businesses)
    for quirk in ("List()", "Beer, Wine & Spirits", "American (New)", COLLEGES):
        assert quirk in lists
    counts = sorted(Counter(review.business_id for review in data.reviews).values())
    assert counts[-1] > 30 * counts[len(counts) // 2]
    assert len(counts) < len(data.businesses)
    assert {review.user_id for review in data.reviews} <= {user.user_id for user in data.users}


@pytest.mark.parametrize("seed", range(3))
def test_the_look_alike_ties_at_the_cut_off(seed):
    data = yelp.generate(2000, seed=seed)
    ranked = expected_top(data.businesses, data.reviews, "NY")
    assert ranked[9].endswith("5.0000") and ranked[10].endswith("5.0000")


def test_only_the_damaged_lines_are_malformed():
    files = yelp.generate(500).files(damaged=9)
    assert not any(map(BUSINESSES.problem, files["business.csv"]))
    assert len({line for line in files["review.csv"] if REVIEWS.problem(line)}) == 9


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeffb1::1 "A" St, NY::List(A, B)\r\n\r\n',
        'business_id::full_address::categories\nb1::1 "A" St, NY::List(A, B)',
        'b1::1 "A" St, NY::List(A, B),,,\n,,,,,\n',
        '"b1::1 ""A"" St, NY::List(A, B)"\n',
        '"b1::1 ""A"" St"," NY::List(A"," B)",""\n',
        '"b1::1 ""A"" St", NY::List(A, B)\n',
        '"b1::1 ""A"" St";" NY::List(A";" B)"\n',
        '"b1"::"1 ""A"" St, NY"::"List(A, B)"\n',
        '"b1::1 "A" St, NY::List(A, B)",,\n',
        'b1::1 "A" St; NY::List(A; B);;\n',
        'b1::1 "A" St\t NY::List(A\t B)\t\n',
        ' b1 :: 1\t"A" St, NY :: List(A, B) \n',
    ],
)
def test_a_business_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert staged(tmp_path, BUSINESSES, saved) == (['b1::1 "A" St, NY::List(A, B)'], [])


@pytest.mark.parametrize(
    ("format", "saved", "clean"),
    [
        (USERS, '"u1::Bo ""B"" C.", Jr.::http://a/u1', 'u1::Bo "B" C., Jr.::http://a/u1'),
        (USERS, '"user_id"::"name"::"url"\n"u1"::"Bo"::""', "u1::Bo::"),
        (USERS, 'u1::"Bo"::http://a/u1', 'u1::"Bo"::http://a/u1'),
        (USERS, '{"user_id": "u1", "name": "Zoë", "fans": 3}', "u1::Zoë::"),
        (REVIEWS, '"r1"::"u1"::"b1"::4', "r1::u1::b1::4"),
    ],
)
def test_no_quote_is_left_on_an_id_which_would_then_join_nothing(tmp_path, format, saved, clean):
    assert staged(tmp_path, format, saved) == ([clean], [])


@pytest.mark.parametrize(
    "line",
    ["r::u::b", "r::u::b::4::4", "r::::b::4"]
    + [f"r::u::b::{stars}" for stars in ("", "five", "NaN", "0", "5.1", "4.25", "٤")],
)
def test_a_malformed_review_is_skipped_and_reported(tmp_path, line):
    lines, said = staged(tmp_path, REVIEWS, f"r::u::b::4\n{line}\nr::u::b::4.50\n")
    assert lines == ["r::u::b::4", "r::u::b::4.50"]
    assert "in.csv, line 2" in said[0]


@pytest.mark.parametrize("names", [("review", "business"), ("user", "review")])
def test_the_wrong_table_is_refused(tmp_path, names):
    paths = yelp.write_files(yelp.generate(50).files(), tmp_path)
    with pytest.raises(InputError, match=f"{names[0]}.csv is not Yelp businesses"):
        run_job(TOP_BUSINESSES, [[paths[f"{name}.csv"]] for name in names])


def test_the_command_makes_reviews_for_your_businesses_and_overwrites_nothing(tmp_path):
    own = tmp_path / "business.csv"
    own.write_text("b1::Troy, NY::List()\nb2::Waterloo, ON N2L::List(Bars)\n" * 2)
    arguments = [str(tmp_path), "--business", str(own), "--reviews", "40"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    written = (tmp_path / "review.csv").read_text()
    assert len(set(written.splitlines())) == 40
    assert {line.split("::")[2] for line in written.splitlines()} == {"b1", "b2"}
    again = CliRunner().invoke(main, [*arguments, "--seed", "1"])
    assert (again.exit_code, "review.csv already exists" in again.output) == (1, True)
    assert (tmp_path / "review.csv").read_text() == written


@given(st.integers(1, 10**6).flatmap(lambda n: st.tuples(st.integers(10 * n, 50 * n), st.just(n))))
@example((1290, 32))
@example((6410, 160))
def test_averages_round_half_up(tally):
    tenths, n = tally
    assert four_places(tenths, n) == rounded(Fraction(tenths, 10 * n))


@pytest.mark.parametrize(
    ("job", "text"),
    [(TOP_BUSINESSES, "New York"), (TOP_BUSINESSES, "' OR 1"), (COLLEGE_REVIEWS, " ")],
)
def test_an_option_that_could_match_nothing_is_refused(job, text):
    with pytest.raises(ValueError, match="such as"):
        job.options[0].parse(text)


ODD_CATEGORY = 'x\' OR 1=1 -- \\ "${env:HOME}" %_.* 🍕'


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A look-alike, plus odd text, and averages that only exact arithmetic gets right."""
    businesses, reviews, _ = yelp.generate(1500, seed="awkward")
    odd = {
        "\uffee": [5],
        "😀": [5],  # by code point after U+FFEE; in UTF-16, before it
        "half": [5] + [4] * 31,  # 4.03125
        "a-lower": [5] + [4] * 200,  # 4.004975... and 4.005 both print as 4.0050
        "b-higher": [5] + [4] * 199,
        "tenths-a": [1.1, 1.3],
        "tenths-b": [1.2, 1.2, 1.2],
    }
    for id, stars in odd.items():
        address = "\"Zoë's, CA\u2028Annex\\Troy, NY"
        businesses.append(Business(id, address, f"List({ODD_CATEGORY}, {COLLEGES})", "NY"))
        reviews += [Review(f"{id}{at}", id[0], id, each) for at, each in enumerate(stars)]
    for id, address in enumerate(["Troy, NY, USA", "Troy NY", "Harlem, NYC", ""]):
        businesses.append(Business(str(id), address, f"List(Near {COLLEGES})", ""))
        reviews.append(Review(f"r{id}", "ann", str(id), 5))
    reviews.append(Review("orphan", "ann", "closed", 5))
    return businesses, reviews, save(tmp_path_factory.mktemp("yelp"), businesses, reviews)


@pytest.mark.slow
@pytest.mark.parametrize(
    "category", [None, "Bars", "Beer, Wine & Spirits", "American (New)", ODD_CATEGORY]
)
def test_college_reviews_agrees_with_the_oracle(spark, awkward, category):
    businesses, reviews, paths = awkward
    options = {"category": category} if category else {}
    expected = expected_reviews(businesses, reviews, category or COLLEGES)
    assert run_job(COLLEGE_REVIEWS, paths, options=options, spark=spark) == expected != []


@pytest.mark.slow
@pytest.mark.parametrize(("state", "top"), [("NY", ALL), ("CA", None)])
def test_top_businesses_agrees_with_the_oracle(spark, awkward, state, top):
    businesses, reviews, paths = awkward
    lines = run_job(TOP_BUSINESSES, paths, options={"state": state}, top=top, spark=spark)
    assert lines == expected_top(businesses, reviews, state)[: top or 10] != []


@pytest.mark.slow
def test_ids_that_differ_only_by_a_leading_colon_are_kept_apart(spark, tmp_path):
    ids = [":a", "b"]
    businesses = [Business(id, "Troy, NY", f"List({COLLEGES})", "NY") for id in ids]
    reviews = [Review(f"r{id}", f"of {id}", id, 4) for id in [*ids, "a", ":b"]]
    lines = run_job(COLLEGE_REVIEWS, save(tmp_path, businesses, reviews), spark=spark)
    assert lines == ["of :a\t4.0", "of b\t4.0"]


@pytest.mark.slow
def test_two_businesses_with_one_id_are_refused(spark, tmp_path):
    twins = [Business("b1", f"{town}, NY", "List()", "NY") for town in ("Troy", "Ithaca")]
    with pytest.raises(InputError, match="share the business id 'b1'"):
        run_job(TOP_BUSINESSES, save(tmp_path, twins, [Review("r", "u", "b1", 4)]), spark=spark)


@pytest.mark.slow
def test_the_known_answers_of_the_real_businesses(spark, real_data, tmp_path):
    from solutions.yelp import read_business

    real = real_data / "business.csv"
    businesses = yelp.load_businesses(real)
    rows = read_business(spark.read.text(str(real))).collect()
    assert sorted(map(tuple, rows)) == sorted(businesses)
    assert len(rows) == 13_490

    one_each = [Review(f"r{at}", "ann", each.business_id, 4) for at, each in enumerate(businesses)]
    paths = [[real], save(tmp_path, [], one_each)[1]]
    assert len(run_job(TOP_BUSINESSES, paths, top=ALL, strict=True, spark=spark)) == 1_382
    assert len(run_job(COLLEGE_REVIEWS, paths, strict=True, spark=spark)) == 155
