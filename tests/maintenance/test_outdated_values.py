"""After a redesign the known price may still be on the page: struck out, hidden, or beside the price that is valid."""

import pytest
from msgspec.structs import replace
from support.loopback import serving

import pagelet
from pagelet import Page
from pagelet.maintenance.repair.result import RepairError

GOODS = ["Kanne", "Teller", "Becher", "Schale", "Krug", "Vase", "Topf", "Tasse"]
NAMES = [f"{colour} {good}" for colour in ("Blau", "Rot", "Ocker") for good in GOODS]
CURRENCIES = {
    "euro": lambda cents: f"{cents // 100},{cents % 100:02} €",
    "franc": lambda cents: f"CHF {cents / 100:.2f}",
}
OLD = '<li class="artikel"><h3>{name}</h3><span class="preis">{now}</span><p>Lieferbar</p></li>'
NEW = '<div class="k"><h4>{name}</h4><div class="z">PRICE</div><p>Lieferbar</p></div>'
STYLE = (
    "/* Aktion */ .q1, .z > .q2 { text-decoration: line-through } .q3{display:none} @media print { .n {display:none} }"
)
WITHDRAWN = {
    "by tag": '<del>{was}</del> <b class="n">{now}</b>',
    "inside a tag": '<s><b class="n">{was}</b></s> <b class="n">{now}</b>',
    "after the new one": '<b class="n">{now}</b> statt <strike>{was}</strike>',
    "by style": '<i style="text-decoration:line-through">{was}</i> nur <b class="n">{now}</b>',
    "by a class rule": '<b class="q1">{was}</b><b class="n">{now}</b>',
    "by a rule with an ancestor": '<b class="q2">{was}</b><b class="n">{now}</b>',
    "hidden": '<b hidden>{was}</b><b class="n">{now}</b>',
    "hidden by a class rule": '<b class="q3">{was}</b><b class="n">{now}</b>',
}
UNDECIDED = {
    "a bare rival": '<b class="a">{was}</b> <b class="n">{now}</b>',
    "a labelled rival": '<i>Bisher</i> <b class="a">{was}</b> <i>Jetzt</i> <b class="n">{now}</b>',
    "two rivals": '<b class="f">{fee}</b> <del>{was}</del> <b class="n">{now}</b>',
    "no rival": '<del>{was}</del> <b class="n">Preis im Warenkorb</b>',
}


def stock(currency="euro", every=0):
    """With `every`, each such item is on sale."""
    spell, items = CURRENCIES[currency], []
    for index, name in enumerate(NAMES):
        cents, is_on_sale = 2000 + 137 * index, every and index % every == every - 1
        now = cents * 4 // 5 if is_on_sale else cents
        items.append({"name": name, "was": spell(cents), "now": spell(now), "fee": spell(cents // 2)})
    return items


def pages(row, items, sale_row=None, size=8):
    rows = [(sale_row if sale_row and item["was"] != item["now"] else row).format(**item) for item in items]
    top = f"<html><head><title>Töpferei</title><style>{STYLE}</style></head><body><h1>Töpferei am Markt</h1>"
    end = "<footer>Impressum und Datenschutz</footer></body></html>"
    return [Page(f"{top}<ul>{''.join(rows[at : at + size])}</ul>{end}") for at in range(0, len(rows), size)]


def records(items, price="now"):
    return [{"name": item["name"], "price": item[price]} for item in items]


def learn(row=OLD, currency="euro", every=0, price="now"):
    first, *others = pages(row, items := stock(currency, every))
    return pagelet.learn([(first, records(items, price)[:2])], others)


def read(wrapper, given):
    return [record for page in given for record in wrapper.extract(page)]


@pytest.fixture(scope="module")
def wrapper():
    return learn()


@pytest.mark.parametrize("every", [1, 3], ids=["all on sale", "some on sale"])
@pytest.mark.parametrize("name", WITHDRAWN)
def test_a_repair_moves_to_the_price_that_replaced_the_known_one(wrapper, name, every):
    items = stock(every=every)
    new = pages(NEW.replace("PRICE", '<b class="n">{now}</b>'), items, NEW.replace("PRICE", WITHDRAWN[name]))
    assert read(pagelet.repair(wrapper, new, known=records(stock())), new) == records(items)


def test_a_repair_with_no_known_records_passes_over_struck_out_prices():
    new = pages(NEW.replace("PRICE", WITHDRAWN["by tag"]), items := stock("franc", 1))
    assert read(pagelet.repair(learn(currency="franc"), new), new) == records(items)


def test_a_repair_of_detail_pages_moves_to_the_new_price():
    old, items = pages(OLD, stock(), size=1), stock(every=1)
    wrapper = pagelet.learn(list(zip(old, records(stock()), strict=True))[:2], old[2:10])
    new = pages(NEW.replace("PRICE", WITHDRAWN["by a class rule"]), items, size=1)
    assert read(pagelet.repair(wrapper, new, known=records(stock())), new) == records(items)


@pytest.mark.parametrize("name", UNDECIDED)
def test_a_repair_is_refused_if_nothing_shows_which_price_is_valid(wrapper, name):
    with pytest.raises(RepairError, match="may be outdated") as refusal:
        pagelet.repair(wrapper, pages(NEW.replace("PRICE", UNDECIDED[name]), stock(every=1)), known=records(stock()))
    assert refusal.value.field == "price"


def test_a_fee_that_every_record_has_is_no_rival(wrapper):
    new = pages(NEW.replace("PRICE", '<b class="n">{now}</b> Versand <b class="v">6,90 €</b>'), stock())
    assert read(pagelet.repair(wrapper, new, known=records(stock())), new) == records(stock())


def test_a_field_that_was_always_struck_out_is_not_moved():
    row, items = OLD.replace("<span", "<del>{was}</del> <span"), stock(every=1)
    wrapper, new = learn(row, every=1, price="was"), pages(NEW.replace("PRICE", WITHDRAWN["by tag"]), items)
    assert read(pagelet.repair(wrapper, new, known=records(items, "was")), new) == records(items, "was")

    (profile,) = wrapper.blueprint.profile
    fields = {path: replace(field, displays={}) for path, field in profile.fields.items()}
    format_1 = pagelet.Wrapper(replace(wrapper.blueprint, profile=(replace(profile, fields=fields),)))
    assert format_1.check(pages(row, items)).ok
    with pytest.raises(RepairError, match="struck out"):
        pagelet.repair(format_1, new, known=records(items, "was"))


SAME_RULE = {
    "wrapped": '<del><span class="preis">{was}</span></del> <ins><span class="preis">{now}</span></ins>',
    "both inside": '<span class="preis"><del>{was}</del> <ins>{now}</ins></span>',
    "styled": '<span class="preis" style="text-decoration: line-through">{was}</span><span class="n">{now}</span>',
    "a class rule": '<span class="preis q1">{was}</span><span class="n">{now}</span>',
    "hidden": '<span class="preis" hidden>{was}</span><span class="n">{now}</span>',
    "a linked style sheet": '<span class="preis">{was}</span><span class="n">{now}</span>',
}


def on_sale(name):
    return OLD.replace('<span class="preis">{now}</span>', SAME_RULE[name])


@pytest.mark.parametrize("every", [1, 7])
@pytest.mark.parametrize("name", SAME_RULE)
def test_an_old_rule_that_reads_an_outdated_price_is_noticed(wrapper, name, every):
    health = wrapper.check(pages(OLD, stock(every=every), on_sale(name)))
    assert [problem.field for problem in health.problems] == ["price"]


@pytest.mark.parametrize("name", ["wrapped", "both inside", "a class rule"])
def test_an_old_rule_that_reads_an_outdated_price_is_repaired(wrapper, name):
    new = pages(OLD, items := stock(every=3), on_sale(name))
    assert read(pagelet.repair(wrapper, new, known=records(stock())), new) == records(items)


@pytest.mark.parametrize(
    "row",
    [
        OLD.replace("<p>", "<del>{was}</del><p>"),
        OLD.replace("<p>", "<span>{was}</span><p>"),
        OLD.replace("<p>", "<small>Pfand {fee}</small><p>"),
        OLD.replace("{name}", "<s>{name}</s>"),
    ],
    ids=["the old price is struck out", "a higher price", "a fee", "a struck-out title"],
)
def test_a_right_price_with_new_neighbours_is_no_alarm(wrapper, row):
    assert wrapper.check(pages(row, stock(every=1))).ok


@pytest.mark.parametrize(("name", "size"), [("wrapped", 8), ("a class rule", 8), ("hidden", 8), ("wrapped", 1)])
def test_one_outdated_price_anywhere_makes_a_crawl_partial(name, size):
    items, old = stock(), pages(OLD, stock(), size=1)
    wrapper = learn() if size > 1 else pagelet.learn(list(zip(old, records(items), strict=True))[:2], old[2:10])
    items[13] = stock(every=1)[13]
    site = {f"/{number}": page.body.decode() for number, page in enumerate(pages(OLD, items, on_sale(name), size))}
    with serving(lambda ask: site.get(ask.path)) as server:
        run = wrapper.crawl([server.url + path for path in site])
        assert items[13]["was"] not in [record["price"] for record in run]
    assert "may have replaced it" in str(run.report.health)
    assert not run.report.complete
