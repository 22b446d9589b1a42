from decimal import Decimal

import pytest
from support import shop

from pagelet.wrapper.catalog import Element, List, Semantic
from pagelet.wrapper.type_conversion import Conversion


def field(source, name=None, key=None, type=None):
    """The rule says which of the site's values it reads."""
    semantic, conversion = key and Semantic(type=key), type and Conversion(type=type)
    return Element(name=name or source, rules=(f"SkipTo(<{source}>) Inside",), semantic=semantic, conversion=conversion)


def offers(*children, name="offers"):
    return List(name=name, rules=("Each(<offers>)",), children=children)


def product(n):
    listed = [{"seller": f"Seller {n}{m}", "ref": f"R{n}{m}", "cost": f"{n}{m}"} for m in (1, 2)]
    return {"title": f"Ware {n}", "sku": f"S{n}", "ean": f"E{n}", "price": f"{n}0", "was": f"{n}5", "offers": listed}


def read(nodes, item):
    record = {}
    for node in nodes:
        value = item[node.rules[0].partition("<")[2].partition(">")[0]]
        if isinstance(node, List):
            record[node.name] = [read(node.children, inner) for inner in value]
        else:
            record[node.name] = value and (Decimal(value) + Decimal("0.00") if node.conversion else value)
    return record


def watch(repository, nodes, products, *reasons):
    run = repository.add("shop", shop.blueprint(fields=nodes), [read(nodes, product) for product in products], reasons)
    return repository.changes(run.number)


TITLE, PRICE, SELLER, COST = map(field, ["title", "price", "seller", "cost"])
EAN, SKU, OFFERS = field("ean", key="identifier"), field("sku", key="identifier"), offers(SELLER, COST)
BEFORE = (TITLE, EAN, PRICE, OFFERS)
EDITS = {
    "new identifier": (TITLE, field("ean"), SKU, PRICE, OFFERS),
    "replaced identifier": (TITLE, SKU, PRICE, OFFERS),
    "dropped identifier": (TITLE, PRICE, OFFERS),
    "other keys": (field("title", key="identifier"), field("ean", key="facilitator"), PRICE, OFFERS),
    "new facilitator": (*BEFORE, field("sku", key="facilitator")),
    "all renamed": (
        field("title", "Titel"),
        field("ean", "Nummer", "identifier"),
        field("price", "Preis"),
        offers(field("seller", "Wer"), COST, name="Angebote"),
    ),
    "name reused": (TITLE, EAN, field("price", "now"), field("was", "price"), OFFERS),
    "retyped": (TITLE, EAN, field("price", type="price"), offers(SELLER, field("cost", type="price"))),
    "new nested identifier": (TITLE, EAN, PRICE, offers(SELLER, COST, field("ref", key="identifier"))),
    "nested key": (TITLE, EAN, PRICE, offers(field("seller", key="identifier"), COST)),
    "nested field dropped": (TITLE, EAN, PRICE, offers(COST)),
}
STOCK = [product(n) for n in range(1, 9)]


@pytest.mark.parametrize("after", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("seen_first", [8, 3])
def test_an_edit_is_no_change_and_later_changes_are_told(repository, after, seen_first):
    watch(repository, BEFORE, STOCK)
    assert not watch(repository, after, STOCK[:seen_first][::-1], *["page 2 failed"] * (seen_first < 8))
    assert not watch(repository, after, STOCK)
    assert not repository.compare(1, 3)
    later = [STOCK[0] | {"price": "7"}, STOCK[1] | {"offers": STOCK[1]["offers"][:1]}, *STOCK[2:-1], product(9)]
    assert watch(repository, after, later).summary == "1 new, 2 changed, 1 gone"


@pytest.mark.parametrize("name", [name for name in EDITS if name != "retyped"])
def test_changes_in_the_run_of_the_edit_are_told(repository, name):
    watch(repository, BEFORE, STOCK)
    changes = watch(repository, EDITS[name], [STOCK[0] | {"price": "7"}, *STOCK[1:-1], product(9)])
    assert changes.summary == "1 new, 1 changed, 1 gone"
    assert [(edit.old, edit.new) for edit in changes[0].fields] == [("10", "7")]


def test_a_new_field_whose_page_failed_is_no_change_when_it_is_first_read(repository):
    watch(repository, BEFORE, STOCK)
    after = EDITS["new identifier"]
    assert not watch(repository, after, [STOCK[0] | {"sku": None}, *STOCK[1:]], "a detail page failed")
    assert not watch(repository, after, STOCK)
