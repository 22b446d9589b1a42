from decimal import Decimal

import pytest
from msgspec.structs import replace
from support.dealer import NAMED, ON_DETAIL, ON_LIST, PLAIN, REDESIGNS, cars
from support.shop import CHALLENGE, detail, results

import pagelet
from pagelet import Page
from pagelet.maintenance.repair.result import RepairError
from pagelet.maintenance.repair.wrapper import repair

KINDS = {"results": ON_LIST, "details": ON_DETAIL}


def pages_of(site, kind):
    return site.result_pages() if kind == "results" else site.detail_pages()


def read(wrapper, pages):
    return [record for page in pages for record in wrapper.extract(page)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", REDESIGNS)
def test_known_records_repair_every_kind_of_redesign(learned, name, kind):
    old, new = REDESIGNS[name]
    repaired = pagelet.repair(learned(old, kind), pages_of(new, kind), known=old.truth(KINDS[kind])[:8])
    later = new.but(stock=cars(seed=5))
    assert read(repaired, pages_of(later, kind)) == later.truth(KINDS[kind])
    assert repaired.check(pages_of(later, kind)).ok


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", REDESIGNS)
def test_the_profile_alone_repairs_when_every_record_is_new(learned, name, kind):
    old, new = REDESIGNS[name]
    new = new.but(stock=cars(seed=5))
    repaired = pagelet.repair(learned(old, kind), pages_of(new, kind), known=old.truth(KINDS[kind]))
    assert read(repaired, pages_of(new, kind)) == new.truth(KINDS[kind])


def test_values_that_changed_with_the_design_are_read_as_they_are_now(learned):
    old, new = REDESIGNS["everything"]
    prices = [car["price"] for car in old.stock]
    new = new.but(stock=[car | {"price": prices[index - 1]} for index, car in enumerate(old.stock)])
    repaired = pagelet.repair(learned(old, "results"), new.result_pages(), known=old.truth(ON_LIST))
    assert read(repaired, new.result_pages()) == new.truth(ON_LIST)


def test_a_correction_that_no_known_record_shows_outlasts_new_names():
    def page(number, name, remark=""):
        return Page(f'<h1>Stock list</h1><p>Our parts</p><div class="{name}">Part {number}{remark}</div>')

    taught = [(page(1, "part"), {"part": "Part 1"}), (page(2, "part", "<br>Sold out"), {"part": "Part 2"})]
    pages = [page(number, "x9") for number in range(3, 9)]
    repaired = pagelet.repair(pagelet.learn(taught), pages, known=[{"part": f"Part {n}"} for n in range(3, 7)])
    assert repaired.extract(page(20, "x9", "<br>Back in May")) == [{"part": "Part 20"}]


def test_types_and_keys_outlast_a_repair(learned):
    old, new = REDESIGNS["everything"]
    wrapper = learned(old, "results", types={"price": "price"}, id="title")
    known = read(wrapper, old.result_pages())
    done = repair(wrapper.blueprint, new.result_pages(), known)
    assert isinstance(known[0]["price"], Decimal)
    assert read(pagelet.Wrapper(done.blueprint), new.result_pages()) == known
    assert "known values" in next(one.evidence for one in done.changes if one.name == "price")
    assert "title  identifier" in str(pagelet.Wrapper(done.blueprint))


def test_only_broken_fields_change_and_the_review_shows_them(learned):
    pages = [Page(page.body.replace(b'"town"', b'"place"'), page.url) for page in NAMED.result_pages()]
    done = repair(learned(NAMED, "results").blueprint, pages, NAMED.truth(ON_LIST))
    assert done.summary == "Repaired town."
    assert done.changes[0].values[0] == (None, NAMED.stock[0]["town"])
    assert done.changes[0].before != done.changes[0].after


def test_a_wrapper_that_fits_is_left_alone(learned):
    blueprint = learned(NAMED, "results").blueprint
    assert repair(blueprint, NAMED.but(stock=cars(seed=4)).result_pages(), NAMED.truth(ON_LIST)).blueprint == blueprint


@pytest.mark.parametrize("known", [PLAIN.truth(ON_LIST), []], ids=["known", "unknown"])
def test_a_field_that_is_gone_is_named_and_not_replaced_by_its_neighbour(learned, known):
    new = PLAIN.but(layout="cards", columns=("title", "price", "seller"))
    with pytest.raises(RepairError, match=r"cannot repair town: .* Give a new example") as refusal:
        pagelet.repair(learned(PLAIN, "results"), new.result_pages(), known=known)
    assert refusal.value.field == "town"


def test_two_fields_that_cannot_be_told_apart_are_refused(learned):
    strangers = [
        car | {"town": f"{'PQRS'[n % 4]}ton", "seller": f"{'TUV'[n % 3]}son"} for n, car in enumerate(cars(seed=6))
    ]
    new = PLAIN.but(layout="cards", stock=strangers, labels=PLAIN.labels | {"town": "Ort", "seller": "Firma"})
    with pytest.raises(RepairError, match="cannot repair town"):
        pagelet.repair(learned(PLAIN, "results"), new.result_pages())


@pytest.mark.parametrize("kind", KINDS)
def test_another_sites_pages_are_refused(learned, kind):
    pages = [Page(results(range(n, n + 9)) if kind == "results" else detail(n)) for n in range(0, 50, 10)]
    with pytest.raises(RepairError, match="neither the markup, the words nor the known records"):
        pagelet.repair(learned(PLAIN, kind), pages, known=PLAIN.truth(KINDS[kind]))


def test_a_wrapper_without_a_profile_is_repaired_from_known_records_alone(learned):
    old, new = REDESIGNS["everything"]
    bare = pagelet.Wrapper(replace(learned(old, "details").blueprint, profile=()))
    repaired = pagelet.repair(bare, new.detail_pages(), known=old.truth(ON_DETAIL)[:8])
    assert read(repaired, new.detail_pages()) == new.truth(ON_DETAIL)
    with pytest.raises(RepairError, match="none of the fields"):
        pagelet.repair(bare, [Page(results([number])) for number in range(3)], known=old.truth(ON_DETAIL))


def test_a_block_page_is_refused(learned):
    with pytest.raises(RepairError, match="is a challenge page"):
        pagelet.repair(learned(NAMED, "results"), [Page(CHALLENGE)])


def test_an_empty_result_is_refused(learned):
    with pytest.raises(RepairError, match="no results"):
        pagelet.repair(learned(NAMED, "results"), NAMED.but(stock=[]).result_pages())


@pytest.mark.parametrize("name", ["classes renamed", "fields reordered", "table into cards"])
def test_one_new_detail_page_is_enough_where_its_fields_are_beyond_doubt(learned, name):
    old, new = REDESIGNS[name]
    new = new.but(stock=cars(seed=5))
    repaired = pagelet.repair(learned(old, "details"), new.detail_pages()[:1])
    assert read(repaired, new.detail_pages()) == new.truth(ON_DETAIL)
    assert repaired.check(new.detail_pages()).ok


def test_one_new_detail_page_on_which_a_usual_field_is_not_found_is_refused(learned):
    old, new = REDESIGNS["everything"]
    with pytest.raises(RepairError, match="Give more pages"):
        pagelet.repair(learned(old, "details"), new.but(stock=cars(seed=5)).detail_pages()[:1])


def test_an_absent_field_is_not_found_in_the_row_that_takes_its_place(learned):
    old, new = REDESIGNS["classes renamed"]
    new = new.but(stock=[car | {"colour": None} for car in cars(seed=5)])
    repaired = pagelet.repair(learned(old, "details"), new.detail_pages()[:1])
    assert read(repaired, new.detail_pages()) == new.truth(ON_DETAIL)


def article(number, top="", title="h1", names=("kicker", "byline")):
    words = ["Lluvia", "Puerto", "Cosecha", "Teatro", "Mercado", "Escuela"]
    values = {"title": f"{words[number]} en la ciudad", "author": f"Ana {words[-number]}", "topic": words[number - 2]}
    menu = "".join(f'<li><a href="/{word}">Sección {word}</a></li>' for word in ("uno", "dos", "tres"))
    body = (
        f'<p class="{names[0]}">{values["topic"]}</p><{title}>{values["title"]}</{title}>'
        f'<div><img src="/{number}.png"><span class="{names[1]}">{values["author"]}</span></div><hr><p>Texto</p>'
    )
    return Page(f'<body>{top}<ul id="menu">{menu}</ul><main id="m">{body}</main><footer>Aviso legal</footer>'), values


@pytest.mark.parametrize(
    "change",
    [{"title": "h2"}, {"top": "<div><h1>Oferta del mes</h1></div>"}, {"title": "h2", "names": ("c1", "c2")}],
    ids=["a tag", "a banner", "tags and classes"],
)
def test_unlabelled_fields_are_checked_and_repaired_on_one_page_by_their_nesting(change):
    wrapper = pagelet.learn([article(number) for number in range(4)])
    (page, _), (later, values) = article(4, **change), article(5, **change)
    assert wrapper.check([article(4)[0]]).ok
    assert not wrapper.check([page]).ok
    assert pagelet.repair(wrapper, [page]).extract(later) == [values]


def test_known_records_must_be_records(learned):
    with pytest.raises(pagelet.PageletError, match="mappings of fields"):
        pagelet.repair(learned(NAMED, "results"), NAMED.result_pages(), known=[("a title", "a price")])


FLATS = [
    {"name": f"Flat {name}", "code": f"FL-{4100 + 37 * n}", "area": f"{40 + 3 * n} m²", "plot": f"{150 + 7 * n} m²"}
    | {"year": None if n % 4 == 3 else str(1950 + 3 * n)}
    for n, name in enumerate(
        [
            "Alder",
            "Birch",
            "Cedar",
            "Elm",
            "Fir",
            "Hazel",
            "Larch",
            "Maple",
            "Oak",
            "Pine",
            "Rowan",
            "Spruce",
            "Willow",
            "Yew",
        ]
    )
]


def flat_page(content):
    return Page(f"<title>Riverside Homes</title><header>Flats for sale by the river</header>{content}")


def test_a_like_value_of_another_field_does_not_count_as_the_replacement_in_new_records():
    def listing(row):
        return flat_page("".join(row.format(**flat) for flat in FLATS))

    wanted = [{name: flat[name] for name in ("name", "area", "plot")} for flat in FLATS]
    old = listing(
        "<div class=flat><h2>{name}</h2><p>Inside: {area}, with a long garden behind it, outside: {plot}</div>"
    )
    new = listing("<li><h3>{name}</h3><b class=in>{area}</b> <b class=out>{plot}</b></li>")
    repaired = pagelet.repair(pagelet.learn([(old, wanted[:2])]), [new], known=wanted[:9])
    assert repaired.extract(new) == wanted


def test_a_repaired_field_does_not_read_its_neighbour_where_it_is_absent():
    def pages(fact):
        facts = ([fact.format(name, flat[name]) for name in ("area", "year", "code") if flat[name]] for flat in FLATS)
        return [flat_page(f"<h1>{flat['name']}</h1>{''.join(own)}") for flat, own in zip(FLATS, facts, strict=True)]

    wanted = [{name: flat[name] for name in ("name", "year", "code")} for flat in FLATS]
    old, new = pages("<p><b>{}:</b> {}</p>"), pages("<div><div class=big>{1}</div><div class=small>{0}</div></div>")
    wrapper = pagelet.learn(list(zip(old[:3], wanted, strict=False)), old[3:])
    assert read(pagelet.repair(wrapper, new), new) == wanted


@pytest.mark.parametrize("fact", ["<p><b>renovated:</b> {other}</p>", "<p><i>{other}</i><span>{code}</span></p>"])
def test_a_field_that_the_site_has_dropped_is_not_replaced_by_a_like_one(fact):
    def pages(template):
        return [flat_page(template.format(**flat, other=1991 + n)) for n, flat in enumerate(FLATS) if flat["year"]]

    wanted = [{name: flat[name] for name in ("name", "year", "code")} for flat in FLATS if flat["year"]]
    old = pages("<h1>{name}</h1><dl><dt>code<dd>{code}<dt>built<dd>{year}</dl>")
    wrapper = pagelet.learn(list(zip(old[:3], wanted, strict=False)), old[3:])
    with pytest.raises(RepairError, match="year: its known values are gone"):
        pagelet.repair(wrapper, pages("<h2>{name}</h2><p><b>code:</b> {code}</p>" + fact), known=wanted)
