import pytest

from pagelet.errors import UsageError
from pagelet.wrapper.catalog import Catalog, Chain, Element, Fanout, List, fields, walk
from pagelet.wrapper.editing import renamed, without

REVIEWS = List(name="reviews", children=(Element(name="by"), Element(name="text")))
RECORDS = List(
    name="record",
    usual=("title", "price", "stock"),
    quorum=2,
    children=(*(Element(name=name) for name in ("title", "price", "stock")), Fanout(children=(REVIEWS,))),
)
CATALOG = Catalog(records="record", children=(Chain(children=(RECORDS,)),))


def records_of(catalog):
    return next(fields(catalog.children))


def names(catalog):
    return [node.name for node in walk(records_of(catalog).children) if isinstance(node, Element | List)]


def test_a_dropped_field_no_longer_counts_towards_a_record():
    records = records_of(without(CATALOG, ["price", "stock"]))
    assert (records.usual, records.quorum) == (("title",), 1)


def test_a_link_with_nothing_left_behind_it_goes():
    trimmed = without(CATALOG, ["reviews.by", "reviews.text"])
    assert not any(isinstance(node, Fanout) for node in walk(trimmed.children))


def test_names_can_be_swapped_and_changed_at_any_depth():
    catalog = renamed(CATALOG, {"title": "price", "price": "title", "reviews.by": "reader"})
    assert names(catalog) == ["price", "title", "stock", "reviews", "reader", "text"]
    assert records_of(catalog).usual == ("price", "title", "stock")


@pytest.mark.parametrize(
    ("changes", "message"), [({"title": "reviews"}, "two fields"), ({"titel": "a"}, "titel"), ({"title": "_a"}, "_")]
)
def test_a_bad_name_is_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        renamed(CATALOG, changes)


def test_one_field_must_stay():
    with pytest.raises(UsageError, match="no field"):
        without(CATALOG, ["title", "price", "stock", "reviews"])
