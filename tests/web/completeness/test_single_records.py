"""One wrong detail page, one repeated row or one row of another build, among sound ones."""

import pytest
from support.fault_matrix.shop import ALL, Shop

import pagelet


def learn(serve, shop, app=None):
    return pagelet.teach(f"{serve(app or shop).url}/find?q={ALL}", shop.examples())


def reasons(wrapper, **options):
    run = wrapper.crawl(**options)
    list(run)
    return " ".join(run.report.reasons)


def with_detail_page(serve, shop):
    """Returns the wrapper, and the pages to send in place of the shop's, by path."""
    pages = {}
    return learn(serve, shop, lambda ask: pages.get(ask.path) or shop(ask)), pages


def detail_of(shop, item):
    return shop.framed(shop._detail.format(label=shop._label, **item))


@pytest.mark.parametrize("language", ["de", "ru"])
@pytest.mark.parametrize(("listed", "shown"), [("{} rot 1", "{} rot 12"), ("{} Nord", "{} Süd")])
def test_a_detail_page_with_a_like_title_is_another_records(serve, language, listed, shown):
    shop = Shop(2, language, has_details=True)
    wrapper, pages = with_detail_page(serve, shop)
    item = shop.items[17]
    pages[item["url"]] = detail_of(shop, item | {"name": shown.format(item["name"]), "code": "QX-7777"})
    item["name"] = listed.format(item["name"])
    assert "not this record's" in reasons(wrapper)


@pytest.mark.parametrize("listed", ["NEU {}", "„{}“", "{:.12}…"])
def test_a_title_may_be_decorated_or_shortened_in_the_list(serve, listed):
    shop = Shop(2, "de", has_details=True)
    wrapper, pages = with_detail_page(serve, shop)
    item = shop.items[17]
    pages[item["url"]] = detail_of(shop, item)
    item["name"] = listed.format(item["name"])
    assert not reasons(wrapper)


def test_a_detail_page_that_repeats_that_of_a_record_with_the_same_title_is_refused(serve):
    shop = Shop(2, "fi", has_details=True)
    shop._detail += "<p>{price}</p>"
    wrapper, pages = with_detail_page(serve, shop)
    first, twin = shop.items[7], shop.items[17]
    twin["name"] = first["name"]
    assert not reasons(wrapper)
    pages[twin["url"]] = detail_of(shop, first)
    assert "not this record's" in reasons(wrapper, concurrency=1)


@pytest.fixture(params=[None, "total"])
def unlinked(serve, request):
    shop = Shop(4, "he", total=request.param)
    shop._list, shop._row = "<table>{}</table>", '<tr><td class="n">{name}</td><td class="cost">{price}</td></tr>'
    events = {}

    def app(ask):
        events.pop(ask.values.get("page"), lambda: None)()
        return shop(ask)

    return shop, learn(serve, shop, app), events


def test_a_row_without_links_that_the_next_page_repeats_is_a_gap(unlinked):
    shop, wrapper, _ = unlinked
    shop.items[11] = shop.items[7]
    assert "later pages repeat some records" in reasons(wrapper)


def test_equal_rows_without_links_may_end_one_page_and_begin_the_next(unlinked):
    shop, wrapper, _ = unlinked
    shop.items[10] = shop.items[9]
    assert not reasons(wrapper)


@pytest.mark.parametrize("is_removal", [True, False])
def test_a_list_without_links_that_shifts_is_a_gap(unlinked, is_removal):
    shop, wrapper, events = unlinked
    events["2"] = lambda: shop.items.pop(1) if is_removal else shop.items.insert(0, shop.new_item())
    assert "the list changed while it was read" in reasons(wrapper)


class Tiles(Shop):
    def listed(self, items, is_member=True):
        row = '<div class="{kind}"><a class="t" href="{url}">{name}</a><p class="cost">{price}</p>{note}</div>'
        return f"<section>{''.join(row.format(**{'kind': 'tile', 'note': ''} | item) for item in items)}</section>"


def test_a_featured_row_on_sale_is_a_gap_in_a_crawl_and_in_a_check(serve):
    shop = Tiles(5, "de")
    wrapper = learn(serve, shop)
    assert wrapper.check().ok
    sale = "<span><i>Jetzt nur</i> 9,99 €</span><span><i>statt bisher</i> 19,99 €</span><span><i>Heute</i></span>"
    shop.items[4].update(kind="star", price=sale)
    assert "a block is built like a record" in reasons(wrapper)
    health = wrapper.check()
    assert (health.ok, health.status, health.needs_repair) == (False, "gaps", False)
    assert "a block is built like a record" in health.gaps[0].reason
    assert wrapper.accept().check().ok


def test_an_optional_field_whose_class_changes_on_one_page_is_a_gap(serve):
    shop = Tiles(5, "fi", records=22)
    for item in shop.items[1::3] + shop.items[2::3] + shop.items[-2:]:
        item["remark"] = shop._name(3)
        item["note"] = f'<span class="s">{item["remark"]}</span>'
    examples = [{"name": item["name"], "remark": item["remark"]} for item in shop.items[1:3]]
    wrapper = pagelet.teach(f"{serve(shop).url}/find?q={ALL}", examples)
    assert not reasons(wrapper)
    for item in shop.items[-2:]:
        item["note"] = item["note"].replace('"s"', '"uusi"')
    assert "remark is left empty in 2 records" in reasons(wrapper)


def test_a_first_detail_page_with_only_a_long_label_is_its_records(serve):
    shop = Shop.random(519)
    wrapper = learn(serve, shop)
    shop.items[0]["code"] = None
    assert not reasons(wrapper, concurrency=1)
