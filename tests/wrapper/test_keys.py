from xml.etree import ElementTree

import pytest
from support.catalogs import catalog, element, items, saved

from pagelet.errors import UsageError
from pagelet.wrapper.catalog import Catalog, Chain, Fanout, Pager
from pagelet.wrapper.key_assignment import assign_attributes, mark_keys, propose_keys
from pagelet.wrapper.output_schema import schema_of

REVIEWED = catalog("title", "vin", items("reviews", "author", "stars"))
CAR = {"title": "XJ8", "vin": "V1", "reviews": [{"author": "Bo", "stars": "4"}, {"author": "Al", "stars": "5"}]}


def attributes(marked, record):
    return assign_attributes(schema_of(marked).record.keys, [record])


def written(tmp_path, marked, record=CAR):
    return ElementTree.parse(saved(tmp_path / "out.xml", marked, [record])).getroot()


def test_keys_become_id_and_numbered_facilitators_and_plain_attributes():
    marked = catalog(
        "model", "year", "vin", "colour", identifiers=["vin"], facilitators=["year", "model"], attributes=["colour"]
    )
    record = {"model": "XJ8", "year": "2001", "vin": "V1", "colour": "red"}
    assert attributes(marked, record) == {"F_1": "XJ8", "F_2": "2001", "Id": "V1", "colour": "red"}


@pytest.mark.parametrize("missing", [None, "", "-", "—", "-null-", "N/A", "(none)"])
def test_a_missing_identifier_is_left_out_and_a_missing_facilitator_is_a_star(missing):
    marked = catalog("year", "vin", identifiers=["vin"], facilitators=["year"])
    assert attributes(marked, {"year": missing, "vin": missing}) == {"F_1": "*"}


def test_a_key_is_also_an_element_unless_it_is_only_an_attribute(tmp_path):
    marked = mark_keys(REVIEWED, ["vin"], ["title"], only_attributes=["vin"])
    (car,) = written(tmp_path, marked)
    assert (car.get("Id"), car.find("vin"), car.get("F_1"), car.findtext("title")) == ("V1", None, "XJ8", "XJ8")


def test_a_nested_field_keys_the_items_of_its_own_list(tmp_path):
    (car,) = written(tmp_path, mark_keys(REVIEWED, ["vin", "reviews.author"]))
    assert [car.get("Id"), *(review.get("Id") for review in car.iter("reviews"))] == ["V1", "Bo", "Al"]


def test_the_parent_node_may_be_above_the_field(tmp_path):
    (car,) = written(tmp_path, mark_keys(REVIEWED, [], ["reviews.author"], parents={"reviews.author": "car"}))
    assert car.get("F_1") == "Al | Bo"


def test_a_parent_node_below_the_field_gets_it_through_the_least_common_ancestor(tmp_path):
    (car,) = written(tmp_path, mark_keys(REVIEWED, [], ["title"], parents={"title": "reviews"}))
    assert [car.get("F_1"), *(review.get("F_1") for review in car.iter("reviews"))] == [None, "XJ8", "XJ8"]


def test_the_root_may_carry_a_key(tmp_path):
    assert written(tmp_path, mark_keys(REVIEWED, ["title"], parents={"title": "cars"})).get("Id") == "XJ8"


def test_chains_and_fanouts_leave_no_trace_and_page_fields_are_handed_down():
    cars = items("car", "title", Fanout(rules=(), children=(element("vin"),)))
    tree = Catalog(records="car", children=(element("query"), Chain(pager=Pager(), children=(cars,))))
    record = schema_of(mark_keys(tree, ["vin"])).record
    assert [field.name for field in record.fields] == ["query", "title", "vin"]
    assert [(key.name, key.path) for key in record.keys] == [("Id", ("vin",))]


def test_a_new_identifier_takes_the_place_of_the_old():
    assert attributes(mark_keys(mark_keys(REVIEWED, ["title"]), ["vin"]), CAR) == {"Id": "V1"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"identifiers": ["vim"]}, "Did you mean 'vin'"),
        ({"identifiers": ["author"]}, "Did you mean 'reviews.author'"),
        ({"identifiers": ["reviews"]}, "is a list"),
        ({"identifiers": ["vin", "title"]}, "second identifier"),
        ({"identifiers": ["vin"], "facilitators": ["vin"]}, "cannot be both"),
        ({"parents": {"vin": "owners"}}, "no list"),
    ],
)
def test_a_key_that_makes_no_sense_is_refused(keys, message):
    with pytest.raises(UsageError, match=message):
        mark_keys(REVIEWED, **keys)


STOCK = [
    {"n": str(n), "model": f"Model {n % 5}", "year": str(2000 + n % 4), "doors": str(2 + n % 2), "ask": f"${n},500"}
    | {"posted": f"{n} hours ago", "vin": None if n == 3 else f"SAJD{n * 7919}"}
    for n in range(1, 9)
]


def proposed(records, **keys):
    return [(key.field, key.type) for key in propose_keys(catalog(*STOCK[0], **keys), records)[1]]


def test_a_code_is_proposed_as_identifier_and_the_most_varied_steady_fields_as_facilitators():
    assert proposed(STOCK) == [("vin", "identifier"), ("model", "facilitator"), ("year", "facilitator")]


def test_keys_that_the_user_named_are_not_added_to():
    assert proposed(STOCK, identifiers=["vin"]) == [("model", "facilitator"), ("year", "facilitator")]
    assert proposed(STOCK, identifiers=["vin"], facilitators=["doors"]) == []


def test_too_few_records_give_no_proposal_and_drop_an_earlier_one():
    plain = catalog(*STOCK[0])
    guessed, _ = propose_keys(plain, STOCK)
    assert all(key.proposed for key in schema_of(guessed).record.keys)
    assert propose_keys(guessed, STOCK[:2]) == (plain, [])


POSTS = [
    {
        "title": f"Post {letter}",
        "von": handle,
        "author_id": f"U{4100 + 7 * n}",
        "laden": f"Laden {letter}",
        "laden_link": f"https://x.test/laden/{n}",
        "foto": f"https://x.test/avatars/{n}.png",
        "link": f"https://x.test/post/{n}",
    }
    for n, (letter, handle) in enumerate(
        zip("ABCDE", ["ada1999", "bo_lund84", "chidi7", "2dinarossi", "emile_42"], strict=True)
    )
]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (list(POSTS[0]), ["link"]),
        (list(POSTS[0])[:-1], []),
        (["laden", "title", "laden_link"], ["laden_link"]),
        (["author_id", "title"], ["author_id"]),
    ],
)
def test_the_proposed_identifier_names_the_record_and_not_its_author_shop_or_picture(names, expected):
    assert [key.field for key in propose_keys(catalog(*names), POSTS)[1] if key.type == "identifier"] == expected


@pytest.mark.parametrize(("name", "link"), [("yazar_no", "link"), ("yazar_no", "adres"), ("作者id", "链接")])
@pytest.mark.parametrize("path", ["post/{n}", "post/{code}"])
def test_a_code_with_a_qualified_name_identifies_a_record_only_if_its_link_has_it(name, link, path):
    codes = [f"U{4100 + 7 * n}" for n in range(5)]
    posts = [{name: code, link: f"https://x.test/{path.format(n=n, code=code)}"} for n, code in enumerate(codes)]
    _, proposals = propose_keys(catalog(name, link), posts)
    assert [proposal.field for proposal in proposals if proposal.type == "identifier"] == [
        name if "code" in path else link
    ]


def test_records_that_several_pages_repeat_count_once():
    records = [{"sku": f"AB-{4100 + n}"} for n in range(5)]
    _, proposals = propose_keys(catalog("sku"), records[:3] + records)
    assert [(proposal.field, proposal.type) for proposal in proposals] == [("sku", "identifier")]
