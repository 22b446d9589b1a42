"""An edit that is saved after a redesign must not make the broken fields healthy."""

import pytest
from support.dealer import NAMED, ON_LIST
from support.loopback import serving

import pagelet

TAUGHT = ("title", "price", "town", "vin", "engine")
NO_PRICES = NAMED.but(stock=[car | {"price": None} for car in NAMED.stock])


def broken(wrapper, *pages):
    return {problem.field for problem in wrapper.check(*pages).problems}


@pytest.fixture(scope="module")
def redesigned():
    with serving(NAMED) as server:
        wrapper = pagelet.teach(server.url + "/", NAMED.truth(TAUGHT)[:2])
        server.app = NO_PRICES
        assert broken(wrapper) == {"price"}
        yield wrapper


def test_a_renamed_field_keeps_its_profile(redesigned):
    renamed = redesigned.rename({"price": "town", "town": "place", "vin": "chassis"})
    assert broken(renamed) == {"town"}
    assert renamed.rename({"town": "price", "place": "town", "chassis": "vin"}).blueprint == redesigned.blueprint


@pytest.mark.parametrize("dropped", [["town"], ["vin"], ["vin", "engine"]])
def test_dropping_fields_or_a_whole_fanout_keeps_the_other_profiles(redesigned, dropped):
    assert broken(redesigned.drop(*dropped)) == {"price"}


@pytest.mark.parametrize("options", [{"id": "vin"}, {"types": {"price": "price"}}], ids=["keys", "types"])
def test_new_keys_or_types_keep_the_whole_profile(redesigned, options):
    assert pagelet.teach(base=redesigned, **options).blueprint.profile == redesigned.blueprint.profile


def test_only_a_new_field_gets_a_new_profile(redesigned):
    wrapper = pagelet.teach(examples=NAMED.truth(("title", "seller"))[:2], base=redesigned)
    assert broken(wrapper) == {"price"}
    assert next(field.usual for field in wrapper.check().fields if field.name == "seller") == 1


def test_a_field_that_is_taught_again_is_healthy():
    first, *others = NAMED.result_pages()
    base = pagelet.learn([(first, NAMED.truth(ON_LIST)[:2])], others)
    pages = [pagelet.Page(page.body.replace(b'"price"', b'"x9"')) for page in (first, *others)]
    assert broken(base, pages) == {"price"}
    assert not broken(pagelet.learn([(pages[0], NAMED.truth(ON_LIST)[:2])], pages[1:], base=base), pages)


def test_learning_with_no_network_keeps_the_other_profiles():
    first, *others = NAMED.result_pages()
    base = pagelet.learn([(first, NAMED.truth(ON_LIST[:3])[:2])], others)
    first, *others = pages = NO_PRICES.result_pages()
    wrapper = pagelet.learn([(first, NAMED.truth(("title", "seller"))[:2])], others, base=base)
    assert broken(wrapper, pages) == {"price"}
