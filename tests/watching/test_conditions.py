from datetime import date
from decimal import Decimal

import pytest

from pagelet import diff
from pagelet.errors import UsageError
from pagelet.watching.conditions import matching_changes, parse, warnings


def car(name, price, **more):
    return {"name": name, "price": price, **more}


OLD = [car("A", "$1,299"), car("B", "$1,000"), car("C", "$900"), car("D", "$50", note="old"), car("E", "$7")]
NEW = [car("A", "$999"), car("B", "$990"), car("C", "$1,100"), car("D", "$50", note="salt and pepper")]
NEW += [car("F", "$4,000"), car("G", "$6,000")]


def told(old, new, *when):
    return "".join(
        sorted(one.item["name"] for one in matching_changes(diff(old, new, id="name"), list(map(parse, when))))
    )


@pytest.mark.parametrize(
    ("when", "names"),
    [
        ([], "ABCDEFG"),
        (["new"], "FG"),
        (["gone", "Changed"], "ABCDE"),
        (["price changed"], "ABC"),
        (["price fell"], "AB"),
        (["price fell by 10%"], "A"),
        (["price fell 10"], "AB"),
        (["price rose"], "C"),
        (["new and price<5,000"], "F"),
        (["price >= $4000"], "FG"),
        (["price = 50"], "D"),
        (["new and name != f"], "G"),
        (['note contains "SALT and pepper"'], "D"),
    ],
)
def test_conditions_pick_what_is_worth_telling(when, names):
    assert told(OLD, NEW, *when) == names


@pytest.mark.parametrize(
    ("higher", "lower"),
    [
        ("1.299 €", "999 €"),
        ("1.299,00 €", "21,50 €"),
        ("1,809", "1,79"),
        ("$5", "-$6"),
        (Decimal("10.5"), 9),
        (date(2025, 1, 2), "2024-12-31"),
    ],
)
def test_numbers_are_compared_as_a_reader_would(higher, lower):
    assert told([car("A", higher)], [car("A", lower)], "price fell") == "A"
    assert told([car("A", higher)], [car("A", lower)], "price rose") == ""


def test_a_field_of_a_nested_list_can_be_named():
    old, new = ([car("A", "1", offers=[{"seller": "Alder and Sons", "price": price}])] for price in ("$10", "$8"))
    assert told(old, new, "offers.price fell and offers.price < 9") == "A"


def test_a_field_with_no_numbers_is_pointed_out():
    changes = diff([car("A", "$5 to $9")], [car("A", "$4 to $8")], id="name")
    assert "not one number" in next(warnings(changes, [parse("price fell")]))


@pytest.mark.parametrize("text", ["", "cheap", "price fel", "price < low", "note contains salt and pepper"])
def test_nonsense_is_refused(text):
    with pytest.raises(UsageError):
        parse(text)
