from itertools import permutations
from random import Random

import pytest
from support.catalogs import catalog, saved
from support.edits import edits

from pagelet import diff, patch
from pagelet.changes.bipartite_matching import best_pairs
from pagelet.errors import UsageError
from pagelet.wrapper.key_assignment import propose_keys

BOOKS = [
    {"title": "The Salt Road", "author": "Ilse Varga", "price": "$12.00"},
    {"title": "Winter Harbours", "author": "Tom Okafor", "price": "$9.50"},
    {"title": "A Field of Glass", "author": "Mira Chen", "price": "$15.00"},
]


def kinds(old, new, **options):
    return [change.change for change in diff(old, new, **options)]


def cars_xml(path, *cars):
    body = "".join(
        f"<Car {keys}><Model>{model}</Model><Price>{price}</Price><Seller>Hempstead Motors</Seller></Car>"
        for keys, model, price in cars
    )
    path.write_text(f"<Cars>{body}</Cars>")
    return path


def test_example_5_identifiers_match_and_never_with_a_record_that_has_none(tmp_path):
    old = cars_xml(tmp_path / "1.xml", ('Id="V1"', "XJ8", 100), ('Id="V2"', "XK8", 200), ('Id="V3"', "XJR", 300))
    new = cars_xml(tmp_path / "2.xml", ("", "XJR", 300), ('Id="V2"', "XK8", 200), ('Id="V1"', "S-Type", 90))
    assert [(change.change, change.id) for change in diff(old, new)] == [
        ("insert", None),
        ("update", "V1"),
        ("delete", "V3"),
    ]


def test_example_6_only_records_whose_facilitators_agree_may_match(tmp_path):
    old = cars_xml(tmp_path / "1.xml", ('F_1="2001" F_2="XJ8"', "XJ8", 100), ('F_1="2000" F_2="XK8"', "XK8", 200))
    new = cars_xml(tmp_path / "2.xml", ('F_1="2001" F_2="XK8"', "XK8", 200))
    assert kinds(old, new) == ["insert", "delete", "delete"]


def test_a_star_matches_any_facilitator(tmp_path):
    old = cars_xml(tmp_path / "1.xml", ('F_1="*"', "XJ8 Vanden Plas", 100), ('F_1="2000"', "XK8", 200))
    new = cars_xml(tmp_path / "2.xml", ('F_1="2001"', "XJ8 Vanden Plas", 100), ('F_1="2000"', "XK8", 200))
    ((edit,),) = [change.fields for change in diff(old, new)]
    assert (edit.old, edit.new) == (None, "2001")


def test_elements_of_different_kinds_never_match(tmp_path):
    (old := tmp_path / "1.xml").write_text('<r><Car Id="1"><a>x</a></Car></r>')
    (new := tmp_path / "2.xml").write_text('<r><Van Id="1"><a>x</a></Van></r>')
    assert kinds(old, new) == ["insert", "delete"]


def test_shuffled_records_are_no_change():
    assert kinds(BOOKS, BOOKS[::-1]) == []


def test_a_record_on_top_that_pushes_the_rest_across_pages_is_one_insert():
    def paged(books):
        return [book | {"_url": f"/?page={place // 2}"} for place, book in enumerate(books)]

    assert kinds(paged(BOOKS[1:]), paged(BOOKS)) == ["insert"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (BOOKS[2], {"title": "Night Trains", "author": "Pia Lund", "price": "$7.00"}),
        (BOOKS[2], {"title": "Night Trains", "author": "Pia Lund", "price": "$15.00"}),
        (BOOKS[2], {"title": "Night Trains", "author": "Tom Okafor", "price": "$7.00"}),
        (BOOKS[2], {"title": "Night Trains", "author": "Mira Chen", "price": "$7.00"}),
    ],
)
def test_an_unrelated_arrival_is_no_update(old, new):
    assert kinds([*BOOKS[:2], old], [*BOOKS[:2], new]) == ["insert", "delete"]


@pytest.mark.parametrize("names", ["123456", "ABCDEF"])
def test_records_from_one_template_are_strangers(names):
    items = [
        {"title": f"Stainless steel widget {name}", "price": f"${ord(name) % 2}", "stock": "In stock"} for name in names
    ]
    assert kinds(items[:5], [*items[:3], items[4], items[5]]) == ["insert", "delete"]


@pytest.mark.parametrize(
    "edit",
    [
        {"price": "$1.00"},
        {"title": "Glasfeld"},
        {"title": "A Field of Glass (2nd edition)", "price": "$20.00"},
        {"author": None, "price": "$3.00"},
    ],
)
@pytest.mark.parametrize("others", [0, 2])
def test_an_edit_is_an_update_with_no_keys(edit, others):
    (change,) = diff([*BOOKS[:others], BOOKS[2]], [*BOOKS[:others], BOOKS[2] | edit])
    assert {field.field: field.new for field in change.fields} == edit


def test_a_title_holds_a_record_together_when_all_its_figures_move():
    old = [
        {"title": book["title"], "price": f"${n}", "views": f"{n}1", "posted": f"{n} hours ago"}
        for n, book in enumerate(BOOKS)
    ]
    new = [record | {"price": f"$1{n}", "views": f"{n}7", "posted": f"{n} days ago"} for n, record in enumerate(old)]
    assert kinds(old, new) == ["update"] * 3


def test_a_corrected_spelling_is_an_update():
    assert kinds([{"name": "Mediteranean"}, {"name": "Baltic"}], [{"name": "Mediterranean"}, {"name": "Baltic"}]) == [
        "update"
    ]


def test_terse_records_are_matched_too():
    old = [{"name": "a", "price": 1}, {"name": "b", "price": 2}, {"name": "c", "price": 3}]
    assert kinds(old, [{"name": "a", "price": 4}, old[1], {"name": "d", "price": 3}]) == ["update", "insert", "delete"]


def test_an_address_of_its_own_holds_a_record_together():
    old = [{"title": book["title"], "_url": f"https://shop.example/{n}"} for n, book in enumerate(BOOKS)]
    assert kinds(old, [*old[:2], old[2] | {"title": "Glasfeld"}]) == ["update"]


def test_equal_records_are_counted():
    assert kinds([BOOKS[0]] * 3, [BOOKS[0]] * 2) == ["delete"]


def test_records_that_share_an_identifier_are_told_apart_by_their_values():
    old = [book | {"code": "X1"} for book in BOOKS]
    new = [old[1] | {"price": "$1"}, old[0] | {"price": "$2"}, {"title": "Other", "author": "Someone", "code": "X1"}]
    found = diff(old, new, id="code")
    assert [record.change for record in found] == ["update", "update", "insert", "delete"]
    assert [record.old["title"] for record in found[:2]] == ["Winter Harbours", "The Salt Road"]


@pytest.mark.parametrize("format", ["xml", "jsonl", "csv"])
def test_proposed_keys_do_not_turn_an_edit_into_a_delete_and_an_insert(tmp_path, format):
    old = [{name: record[name] for name in ("title", "year", "miles", "dealer", "vin")} for record in edits(20, 1).old]
    guessed, proposals = propose_keys(catalog(*old[0]), old)
    assert len(proposals) == 3
    new = [*(record | {key.field: "Other 9"} for record, key in zip(old, proposals, strict=False)), *old[3:]]
    paths = [saved(tmp_path / f"{n}.{format}", guessed, records) for n, records in enumerate((old, new))]
    assert kinds(*paths) == ["update"] * 3


@pytest.mark.parametrize("format", ["xml", "jsonl", "json", "csv"])
def test_named_keys_bind_in_every_format_and_against_plain_records(tmp_path, format):
    marked = catalog("title", "author", "price", identifiers=["price"])
    new = [BOOKS[0] | {"price": "$1"}, *BOOKS[1:]]
    old_file, new_file = saved(tmp_path / f"1.{format}", marked, BOOKS), saved(tmp_path / "2.xml", marked, new)
    assert kinds(old_file, new_file) == kinds(old_file, new) == kinds(BOOKS, new_file) == ["insert", "delete"]


def test_nested_lists_are_matched_in_the_same_way():
    old = {"shop": "North", "tags": ["a", "b", "b"], "books": BOOKS}
    new = {"shop": "North", "tags": ["c", "b", "a"], "books": [BOOKS[2], BOOKS[0] | {"price": "$1"}]}
    ((tags, books),) = [change.fields for change in diff([old], [new])]
    assert [(item.change, item.item) for item in tags.items] == [("insert", "c"), ("delete", "b")]
    assert [(book.change, book.item["title"]) for book in books.items] == [
        ("update", "The Salt Road"),
        ("delete", "Winter Harbours"),
    ]
    ((_, books),) = [change.fields for change in diff([old], [new], id="books.price")]
    assert [book.change for book in books.items] == ["insert", "delete", "delete"]


def test_fields_are_ignored_at_any_depth_and_kinds_are_picked():
    old, new = (
        [{"shop": "North", "books": BOOKS}],
        [{"shop": "North", "books": [book | {"price": "0"} for book in BOOKS]}],
    )
    assert kinds(old, new, ignore="books.price") == []
    assert kinds(BOOKS[:2], BOOKS[1:], only="delete") == ["delete"]
    with pytest.raises(UsageError, match=r"Did you mean 'books\.price'"):
        diff(old, new, ignore="books.prize")


@pytest.mark.parametrize(("identified", "least"), [(1, 1), (0, 0.99)])
def test_generated_edits_are_found(identified, least):
    for seed in range(3):
        case = edits(2000, seed, identified)
        assert min(case.score(diff(case.old, case.new, id="vin"))) >= least


def test_one_huge_group_of_common_values_is_matched():
    rng = Random(0)
    old = [{name: rng.choice("abcdefghij") for name in "pqrstuvwx"} | {"same": "1", "_key": n} for n in range(3000)]
    found = diff(old, [record | {"p": "z"} for record in old[::-1]], facilitators="same")
    assert sum(record.change == "update" and record.old["_key"] == record.new["_key"] for record in found) >= 2990


def test_the_matching_gains_as_much_as_any_other():
    rng = Random(0)
    for _ in range(200):
        gains = {(old, new): rng.randint(1, 9) for old in range(5) for new in range(5) if rng.random() < 0.5}
        pairs = best_pairs(gains)
        assert len(dict(pairs)) == len(set(dict(pairs).values())) == len(pairs)
        best = max(sum(gains.get(pair, 0) for pair in enumerate(order)) for order in permutations(range(5)))
        assert sum(gains[pair] for pair in pairs) == best


def test_a_label_that_every_list_has_once_names_its_items():
    def shirts(stock):
        sizes = [{"size": size, "stock": str(stock + n)} for n, size in enumerate(["S", "M", "L"])]
        return [{"title": title, "sizes": sizes} for title in ("Oxford shirt", "Linen tunic", "Rugby top")]

    found = diff(shirts(1), shirts(2), id="title")
    assert {(item.change, item.old["size"] == item.new["size"]) for item in found[0].fields[0].items} == {
        ("update", True)
    }


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ({"town": "Ely", "zip": "1"}, {"town": "Rye", "zip": "2"}, ["update"]),
        ([[1, 2], [3]], [[3], [1, 4]], ["insert", "delete"]),
        (["Air conditionning"], ["Air conditioning"], ["insert", "delete"]),
    ],
)
def test_a_group_of_fields_is_edited_and_a_plain_item_comes_or_goes(old, new, kinds):
    before, after = [{"name": "Widget", "more": old}], [{"name": "Widget", "more": new}]
    found = diff(before, after, id="name")
    assert [item.change for item in found[0].fields[0].items] == kinds
    assert patch(before, found)[0]["more"] == new


def test_a_book_length_text_is_matched_by_its_words():
    text = " ".join(f"word{n}" for n in range(100_000))
    assert diff([{"text": text, "by": "Ann"}], [{"text": f"So {text} ends", "by": "Ann"}]).summary == "1 changed"


@pytest.mark.parametrize(("number", "summary"), [(4001, "1 changed"), (4002, "1 new, 1 gone")])
def test_links_are_alike_only_if_they_keep_their_number(number, summary):
    def advert(title, number):
        link = f"https://shop.example/sponsored/click/redirect/{number}/{title.lower().replace(' ', '-')}"
        return [{"title": title, "link": link}]

    assert diff(advert("Large yoga mat", 4001), advert("Large yoga block", number)).summary == summary
