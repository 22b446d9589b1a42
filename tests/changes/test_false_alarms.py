from datetime import date
from decimal import Decimal

import pytest
from support.catalogs import catalog, element, saved
from support.edits import edits

from pagelet import diff
from pagelet.changes import Version
from pagelet.option_names import command_line_spelling

CARS = edits(12, 0).old


def linked(pattern, count=3, **values):
    return [{"title": f"Thing {n}", "link": pattern.format(n=n, **values)} for n in range(count)]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "pattern",
    [
        "https://shop.example/item?id={n}&utm_source={run}",
        "https://shop.example/item?zz={run}&id={n}",
        "https://shop.example/item/{n}?t={run}{n}&sig={run}",
        "/item;jsessionid={run}?id={n}",
        "https://shop.example/dp/{n}/ref={run}",
    ],
)
def test_tracking_tokens_are_no_change(pattern, count):
    old, new = linked(pattern, count, run="a81fc2e9"), linked(pattern, count, run="07be44d1")
    assert not diff(old, new)
    assert not diff(old, new, id="link")


@pytest.mark.parametrize("name", ["id", "k"])
def test_parameters_that_name_the_record_still_count(name):
    pattern = "https://shop.example/item?" + name + "=a1b2c3{n}&zz={run}"
    old, new = linked(pattern, run="a81fc2e9"), linked(pattern, run="07be44d1")
    new[0]["link"] = pattern.format(n=9, run="07be44d1")
    assert [change.new["title"] for change in diff(old, new) if change.new] == ["Thing 0"]
    others = [{"link": pattern.format(n=n, run="07be44d1")} for n in (7, 8, 9)]
    assert diff([{"link": record["link"]} for record in old], others).counts == {"insert": 3, "delete": 3}


def test_a_field_that_always_changes_is_pointed_out_and_can_be_ignored():
    old, new = ([car | {"seen": f"{n + run} hours ago"} for n, car in enumerate(CARS)] for run in (1, 2))
    assert diff(old, new).notes == [
        "'seen' changes so often that it looks like noise. Leave it out with: ignore='seen'"
    ]
    assert not diff(old, new, ignore="seen")


def test_a_partial_run_gives_no_deletes_and_no_emptied_fields():
    new = Version([CARS[0] | {"notes": None, "price": "$1"}, CARS[1] | {"notes": None}], ("page 2 was refused",))
    found = diff(CARS, new, id="vin")
    assert [(record.new["notes"], [edit.field for edit in record.fields]) for record in found] == [
        (CARS[0]["notes"], ["price"])
    ]
    assert "page 2 was refused" in found.notes[0]


def test_a_record_whose_identifier_was_on_a_failed_page_is_not_new():
    assert not diff(CARS, Version([CARS[0] | {"vin": None, "notes": None}], ("a detail page failed",)), id="vin")


def test_a_blocked_run_gives_no_deletes_and_then_no_inserts():
    blocked = Version([], ("a challenge page",))
    assert not diff(CARS, blocked)
    assert not diff(blocked, CARS)


@pytest.mark.parametrize("format", ["xml", "jsonl", "csv"])
def test_typed_values_are_the_same_in_every_format(tmp_path, format):
    typed = catalog(element("price", "price"), element("day", "date"), element("sizes", "integer", repeated=True))
    records = [{"price": Decimal("21.50"), "day": date(2024, 3, 5), "sizes": [1, 2]}]
    assert not diff(records, saved(tmp_path / f"a.{format}", typed, records))


def test_a_number_is_the_same_with_more_zeros():
    assert not diff([{"name": "Widget", "price": Decimal("5.0")}], [{"name": "Widget", "price": Decimal("5.00")}])


@pytest.mark.parametrize("ending", [".jpg?{run}", "#tid={run}{n}"])
def test_tokens_with_no_name_or_in_the_fragment_are_no_change(ending):
    pattern = "https://shop.example/{n}" + ending
    assert not diff(linked(pattern, run="1712345678"), linked(pattern, run="1712349999"))


def test_a_links_place_among_the_results_is_no_change_unless_it_names_the_record():
    def placed(pattern, numbers):
        return [{"title": f"Thing {n}", "link": pattern.format(n=n, at=at)} for at, n in enumerate(numbers)]

    carried = "https://shop.example/{n}?pos={at}&return_to=/search%3Fpage%3D{at}"
    assert diff(placed(carried, [1, 2, 3]), placed(carried, [4, 1, 2, 3])).summary == "1 new"
    naming = "https://shop.example/show?page={at}"
    assert diff(placed(naming, [1, 2, 3]), placed(naming, [2, 1, 3]), id="title").summary == "2 changed"


@pytest.mark.parametrize(("old", "new"), [("3 hours ago", "4 hours ago"), ("99 views", "102 views")])
def test_a_clock_or_a_counter_is_pointed_out_even_in_one_record(old, new):
    before = [car | {"seen": old} for car in CARS]
    assert diff(before, [before[0] | {"seen": new, "price": "$1"}, *before[1:]]).noise == ("seen",)


def test_noise_in_a_nested_list_is_named_by_its_own_field():
    old, new = (
        [car | {"bids": [{"by": car["phone"] + car["vin"], "at": f"{run}:00"}]} for car in CARS] for run in (1, 2)
    )
    assert diff(old, new).noise == ("bids.at",)


def test_spellings_that_look_the_same_are_the_same():
    old = [{"Unit Price": " 21,50\xa0€", "Title": "Fe\u0301e  du\nlac", "_id": "1"}]
    assert not diff(old, [{"unit_price": "21,50 €", "title": "Fée du lac", "_Id": "1"}])


def test_a_column_that_only_one_file_has_is_pointed_out():
    with command_line_spelling():
        assert "--ignore 'my notes'" in diff(CARS, [car | {"my notes": "seen"} for car in CARS]).notes[0]


def test_a_control_character_that_xml_cannot_hold_is_no_change(tmp_path):
    records = [{"title": "Blue \x02 mug"}]
    assert not diff(records, saved(tmp_path / "a.xml", catalog("title"), records))


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", ["version", "ausgabe", "sid", "start"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1", "2"),
        ("v9", "v10"),
        ("1.10.2", "1.11.0-rc1"),
        ("2024", "2025"),
        ("20240105", "20240611"),
        ("2024-01-05", "2024-06-11"),
        ("spring", "autumn"),
        ("de", "fr"),
    ],
)
def test_a_readable_parameter_that_changes_in_every_link_is_a_change(count, name, old, new):
    pattern = "https://docs.example/{n}.pdf?" + name + "={run}"
    assert diff(linked(pattern, count, run=old), linked(pattern, count, run=new), id="title").counts == {
        "update": count
    }


@pytest.mark.parametrize(("old", "new"), [("48213", "90377"), ("x7Kq", "9fTb"), ("qWkzPvRt", "LmXhbbQa")])
def test_a_short_or_letters_only_token_that_all_links_share_is_no_change(old, new):
    pattern = "https://shop.example/{n}?version={run}"
    assert not diff(linked(pattern, run=old), linked(pattern, run=new))


def test_a_parameter_named_like_a_position_counts_if_it_holds_something_else():
    old = linked("https://shop.example/out/{n}?url=seller.example")
    new = [old[0] | {"link": "https://shop.example/out/0?url=rival.example"}, *old[1:]]
    assert diff(old, new, id="title").summary == "1 changed"


def test_an_identifier_that_only_the_new_file_has_makes_no_record_new():
    old = [{name: value for name, value in car.items() if name != "vin"} for car in CARS]
    assert not diff(old, [car | {"_Id": car["vin"]} for car in CARS], ignore="vin")


@pytest.mark.parametrize(
    ("old", "new", "is_respelled"),
    [
        (Decimal("1234.50"), "1.234,5", True),
        ("4006381333931", "4.00638E+12", True),
        (date(2024, 3, 1), "01/03/24", True),
        ("2024-03-01", "45352", True),
        ("2024-03-01", "2024-01-03", False),
        ("2024-03-01", "2 Mar 2024", False),
        ("$5", "€5", False),
        (5, "5.5", False),
    ],
)
def test_a_change_of_notation_is_named(old, new, is_respelled):
    found = diff([{"_Id": "a", "value": old}], [{"_Id": "a", "value": new}])
    assert (len(found), any("'value' differs mostly in notation" in note for note in found.notes)) == (1, is_respelled)
