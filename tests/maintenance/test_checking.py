import pytest
from msgspec.structs import replace
from support.dealer import LABELS, NAMED, ON_DETAIL, ON_LIST, PLAIN, REDESIGNS, cars
from support.shop import CHALLENGE, LOGIN, framed, results

import pagelet
from pagelet import Page


def read(wrapper, pages):
    return [record for page in pages for record in wrapper.extract(page)]


def fields_of(health):
    return {problem.field for problem in health.problems}


@pytest.mark.parametrize("kind", ["results", "details", "one detail page"])
@pytest.mark.parametrize("name", REDESIGNS)
def test_a_redesign_is_harmless_or_noticed(learned, name, kind):
    old, new = REDESIGNS[name]
    wrapper = learned(old, kind)
    pages = new.result_pages() if kind == "results" else new.detail_pages()
    is_right = read(wrapper, pages) == new.truth(ON_LIST if kind == "results" else ON_DETAIL)
    assert is_right or wrapper.check(pages).status == "redesign"


OTHER_DATA = {
    "other cars": cars(seed=2),
    "one town and one seller": [car | {"town": "Stow-on-the-Wold", "seller": "A1 Autos & Co."} for car in cars()],
    "other patterns": [car | {"price": "Call us", "title": "Bentley", "engine": "electric"} for car in cars()],
    "no optional values": [car | {"price": None, "colour": None} for car in cars(6)],
    "long notes": [car | {"notes": car["notes"] * 20} for car in cars()],
    "highlighted words": [car | {"town": f"<b>{car['town']}</b> North"} for car in cars()],
    "one car": cars(1, seed=3),
}


@pytest.mark.parametrize("kind", ["results", "details", "one detail page"])
@pytest.mark.parametrize("site", [NAMED, PLAIN, PLAIN.but(layout="cards")], ids=["named", "plain", "cards"])
@pytest.mark.parametrize("query", OTHER_DATA)
def test_another_querys_data_is_no_alarm(learned, query, site, kind):
    other = site.but(stock=OTHER_DATA[query])
    health = learned(site, kind).check(other.result_pages() if kind == "results" else other.detail_pages())
    assert (health.status, health.problems) == ("fits", ())


def test_swapped_columns_are_named_with_their_headings(learned):
    old, new = REDESIGNS["two columns swapped"]
    health = learned(old, "results").check(new.result_pages())
    assert fields_of(health) == {"town", "seller"}
    assert "town is now read under 'seller', not 'town' (http://dealer.test/?page=1" in str(health)


@pytest.mark.parametrize("pair", [("price", "town"), ("town", "seller")])
def test_values_that_change_places_under_the_same_markup_are_noticed(learned, pair):
    one, other = pair
    mixed = NAMED.but(stock=[car | {one: car[other], other: car[one]} for car in cars()])
    assert fields_of(learned(NAMED, "results").check(mixed.result_pages())) == set(pair)


def test_one_renamed_class_is_noticed_on_a_short_page(learned):
    page = NAMED.but(stock=cars(3)).results(1).replace('class="price"', 'class="cost"')
    wrapper = learned(NAMED, "results")
    assert [record["price"] for record in wrapper.extract(Page(page))] == [None] * 3
    assert fields_of(wrapper.check(Page(page))) == {"price"}


def test_one_renamed_tag_is_noticed_on_three_pages(learned):
    pages = [Page(page.body.replace(b"<p ", b"<div ").replace(b"</p>", b"</div>")) for page in NAMED.detail_pages()[:3]]
    wrapper = learned(NAMED, "details")
    assert [record["notes"] for record in read(wrapper, pages)] == [None] * 3
    assert fields_of(wrapper.check(pages)) == {"notes"}


def test_a_field_that_the_site_dropped_is_noticed(learned):
    health = learned(NAMED, "results").check(NAMED.but(columns=ON_LIST[:3]).result_pages())
    assert [problem.reason for problem in health.problems] == [
        "seller has a value in 0 of 24 places, and had one in 24 of 24"
    ]


def test_new_markup_around_right_values_is_no_alarm(learned):
    assert learned(NAMED, "results").check(NAMED.but(columns=ON_LIST[::-1]).result_pages()).ok


@pytest.mark.parametrize("site", [NAMED, PLAIN], ids=["named", "plain"])
def test_an_empty_result_fits(learned, site):
    health = learned(site, "results").check(site.but(stock=[]).result_pages())
    assert (health.ok, health.status) == (True, "empty")


@pytest.mark.parametrize("kind", ["results", "details"])
@pytest.mark.parametrize("body", [CHALLENGE, f"<h1>Please log in</h1>{LOGIN}", "<h1>Too many requests</h1>"])
def test_a_block_page_is_told_from_a_redesign(learned, body, kind):
    health = learned(NAMED, kind).check([Page(body)])
    assert (health.status, health.ok, health.needs_repair) == ("blocked", False, False)


@pytest.mark.parametrize("kind", ["results", "details"])
@pytest.mark.parametrize("body", [results(range(9)), framed("<table><tr><td>a<td>b<td>c<td>d</table><p>Hello</p>")])
def test_another_sites_page_does_not_fit(learned, body, kind):
    assert learned(PLAIN, kind).check([Page(body)]).status == "foreign"


def test_one_page_with_no_frame_at_all_accepts_its_siblings():
    def page(title, pages):
        return Page(f"<title>{title}</title><h1>{title}</h1><p>{pages} pages</p>")

    wrapper = pagelet.learn([(page("Dune", 412), {"title": "Dune", "length": "412 pages"})])
    assert wrapper.check([page("Emma", 474), page("Middlemarch", 88)]).ok
    assert not wrapper.check(NAMED.detail_pages()).ok


def test_other_quotes_and_another_encoding_are_no_alarm(learned):
    pages = [Page(page.data.decode().replace('"', "'").encode("utf-16")) for page in NAMED.result_pages()]
    assert learned(NAMED, "results").check(pages).status == "fits"


def test_the_profile_holds_no_value(learned, tmp_path):
    learned(NAMED, "details").save(tmp_path / "cars.json")
    text = (tmp_path / "cars.json").read_text().lower()
    assert '"label": "colour"' in text
    assert not [car[name] for car in NAMED.stock for name in LABELS if f'"{car[name]}"'.lower() in text]


def test_a_wrapper_without_a_profile_accepts_what_it_can_read(learned):
    bare = pagelet.Wrapper(replace(learned(NAMED, "results").blueprint, profile=()))
    assert bare.check(NAMED.result_pages()).ok
    assert bare.check([Page(CHALLENGE)]).status == "blocked"


def test_no_pages_are_refused(learned):
    with pytest.raises(pagelet.PageletError, match="no page to check"):
        learned(NAMED, "results").check([])


def test_a_reworded_label_is_noticed_on_three_pages(learned):
    site = PLAIN.but(layout="cards")
    new = site.but(labels=site.labels | {"engine": "Capacity"})
    assert [problem.field for problem in learned(site, "details").check(new.detail_pages()[:3]).problems] == ["engine"]
