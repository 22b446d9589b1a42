from datetime import date
from decimal import Decimal
from random import Random

import msgspec
import pytest

from pagelet.errors import UsageError
from pagelet.wrapper.type_conversion import Conversion, choose_conversion


def converted(kind, texts):
    conversion = choose_conversion(kind, texts)
    assert isinstance(conversion, Conversion), conversion
    stored = msgspec.json.decode(msgspec.json.encode(conversion), type=Conversion)
    return [stored.apply(text) for text in texts]


def decimals(*texts):
    return [Decimal(text) for text in texts]


@pytest.mark.parametrize(
    ("kind", "texts", "values"),
    [
        ("integer", ["22,361 miles", "1 mile", "n/a"], [22361, 1, "n/a"]),
        ("integer", ["1.234", "12.000.000", "-5", "−7"], [1234, 12000000, -5, -7]),
        ("integer", ["1 234", "1'234", "12,34,567", "１２", "٣٤"], [1234, 1234, 1234567, 12, 34]),
        ("integer", ["1 reply", "2 replies"], [1, 2]),
        ("integer", ["No.5", "Type-7", "Rank: -3"], [5, 7, -3]),
        ("decimal", ["1.234", "0.5", ".25"], decimals("1.234", "0.5", "0.25")),
        ("decimal", ["1.234", "0,5"], decimals("1234", "0.5")),
        ("decimal", ["0,125", "1,234"], decimals("0.125", "1.234")),
        ("decimal:,", ["1.234", "2.500"], decimals("1234", "2500")),
        ("price", ["21,50\xa0€", "1.299 €", "15,- €"], decimals("21.50", "1299", "15")),
        ("price", ["$36,999", "$27,280", "Call us"], [*decimals("36999", "27280"), "Call us"]),
        ("price", ["$46.920", "$950"], decimals("46920", "950")),
        ("price", ["-$5", "$-5.50", "Now $7", "Sale - $8", "$.99"], decimals("-5", "-5.50", "7", "8", "0.99")),
        ("price", ["Rs.500", "Rs. 1,200.50"], decimals("500", "1200.50")),
        ("date", ["01/02/2024", "25/02/2024"], [date(2024, 2, 1), date(2024, 2, 25)]),
        ("date", ["01/02/2024", "02/25/2024 3:10 pm"], [date(2024, 1, 2), date(2024, 2, 25)]),
        ("date:mdy", ["01/02/24", "03/04/99"], [date(2024, 1, 2), date(1999, 3, 4)]),
        ("date", ["2024-01-02T23:30:00-05:00", "2024年3月5日"], [date(2024, 1, 2), date(2024, 3, 5)]),
        ("date", ["12:00, 3 March 2024", "Feb 1st, 2023"], [date(2024, 3, 3), date(2023, 2, 1)]),
        ("date", ["3. März 2024", "1. Dezember 2023"], [date(2024, 3, 3), date(2023, 12, 1)]),
    ],
)
def test_a_column_is_read_under_one_convention(kind, texts, values):
    assert converted(kind, texts) == values


@pytest.mark.parametrize(
    ("kind", "texts", "reason"),
    [
        ("decimal", ["1.234", "5.678"], "'1.234' may be 1.234 or 1234"),
        ("price", ["1,799 €", "1,659 €"], "'price:.' or 'price:,'"),
        ("decimal", ["1.5", "2,5"], "'1.5' and '2,5' do not have the same decimal mark"),
        ("date", ["01/02/2024", "03/04/2024"], "'date:DMY' or 'date:MDY'"),
        ("date", ["13/02/2024", "02/13/2024"], "same day/month order"),
        ("price", ["$5", "€6"], "such as '€6', are not a price in '$'"),
        ("integer", ["5 km", "7 mi"], "such as '7 mi'"),
        ("integer", ["1.5", "2.5"], "not an integer"),
        ("date", ["3 hours ago", "March 2024"], "not a date"),
        ("integer", ["none"], "no value"),
        ("url", ["two words", "red"], "not a URL"),
    ],
)
def test_a_doubtful_column_stays_text_and_says_why(kind, texts, reason):
    assert reason in choose_conversion(kind, texts)


@pytest.mark.parametrize(
    ("kind", "sample", "later"),
    [
        ("decimal", ["1,234.5"], ["1.234,5", "2,5", "1.2k", "10-20", "< 5", "5+", "3 kg", "1.2.3", "5-", "1e5"]),
        ("decimal", ["5", "6"], ["1.234"]),
        ("integer", ["1,234"], ["1.234", "1.5", "9" * 5000]),
        ("price", ["$5.00"], ["€5.00", "$5.00 CAD", "CA$5.00", "$5 million", "$5m", "$5 – $7", "5% off", "($5.00)"]),
        ("date", ["25/02/2024"], ["02/25/2024", "31/02/2024", "yesterday", "5 March"]),
        ("date", ["2024-02-25"], ["01/02/2024"]),
        ("date", ["3 March 2024"], ["March 2024", "3/2024", "3 days ago"]),
    ],
)
def test_a_later_value_that_breaks_the_convention_stays_text(kind, sample, later):
    assert [choose_conversion(kind, sample).apply(text) for text in later] == later


def test_urls_are_resolved_but_a_bare_host_is_not_taken_for_a_path():
    texts = ["/a", "b.html", "https://other.example/", "www.example.org/x"]
    assert [choose_conversion("url", texts).apply(text, "https://site.example/cars/") for text in texts] == [
        "https://site.example/a",
        "https://site.example/cars/b.html",
        "https://other.example/",
        "www.example.org/x",
    ]


@pytest.mark.parametrize("kind", ["money", "date:,", "price:DMY"])
def test_an_unknown_type_is_a_usage_error(kind):
    with pytest.raises(UsageError):
        choose_conversion(kind, ["1"])


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_a_settled_column_is_never_misread(marks):
    rng = Random(marks)
    settled = 0
    for _ in range(200):
        values = [Decimal(rng.randint(-(10**7), 10**7)).scaleb(-rng.randint(0, 4)) for _ in range(6)]
        texts = [f"{value:,f}".translate(str.maketrans(",.", marks)) for value in values]
        conversion = choose_conversion("decimal", texts[:2])
        if isinstance(conversion, Conversion):
            settled += 1
            assert all(conversion.apply(text) in (text, value) for text, value in zip(texts, values, strict=True))
    assert settled > 150
