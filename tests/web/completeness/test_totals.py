import pytest
from support.fault_matrix.shop import ALL, Shop
from support.fault_matrix.wordings import WORDINGS

import pagelet
from pagelet.page.text_lines import TextAround, text_lines
from pagelet.pagination.totals import ListPage, Total, evident_total, numbers_in, stated_total


def around(markup):
    return TextAround(text_lines(markup.encode()), [])


@pytest.mark.parametrize("language", WORDINGS)
def test_a_total_is_learned_and_then_read_in_another_search(serve, language):
    shop = Shop(1, language, total="total", has_facets=True)
    wrapper = pagelet.teach(f"{serve(shop).url}/find?q={ALL}", shop.examples())
    phrase, words = wrapper.blueprint.entry.signs.total, WORDINGS[language]
    assert stated_total(phrase, around(words.total.format(total="1,234"))) == Total(1_234)


@pytest.mark.parametrize("language", WORDINGS)
def test_the_positions_of_two_pages_prove_a_total(language):
    texts = [around(WORDINGS[language].positions.format(first=n + 1, last=n + 10, total=137)) for n in (0, 10)]
    phrase = evident_total([ListPage(text, 10) for text in texts])
    assert stated_total(phrase, texts[1]) == Total(137)


def test_a_total_that_the_home_page_states_too_is_learned(serve):
    shop = Shop(1, total="total")
    site = serve(lambda ask: shop.framed("<p>23 results</p>") if ask.path == "/" else shop(ask))
    assert pagelet.teach(f"{site.url}/find?q={ALL}", shop.examples()).blueprint.entry.signs.total


def test_a_row_of_page_numbers_proves_no_total():
    assert evident_total([ListPage(around("<p>Page 1 2 … 340</p>"), 2)]) is None


@pytest.mark.parametrize(
    ("phrase", "markup", "total"),
    [
        ("^{total} résultats", "<p>12&nbsp;500 résultats</p>", Total(12_500)),
        ("^{total} treffer", "<p><b>1.234</b> Treffer</p>", Total(1_234)),
        ("^{total} results", "<p>1 result</p>", Total(1)),
        ("^{total} results", "<p>1,00,000 results</p>", Total(100_000)),
        ("^{total} results", "<p>30+ results</p>", Total(30, is_exact=False)),
        ("найдено {total} товара", "<p>Найдено 25 товаров</p>", Total(25)),
        ("найдено {total} товара", "<p>Найдено примерно 50 товаров</p>", Total(50, is_exact=False)),
        ("結果：{total}件", "<p>検索結果：約50件</p>", Total(50, is_exact=False)),
        ("נמצאו {total} תוצאות", "<p>נמצאו כ-50 תוצאות</p>", Total(50, is_exact=False)),
        ("النتائج {total}", "<p>عدد النتائج ١٣٧</p>", Total(137)),
        ("^{total} results", "<p>12 results</p><p>40 results</p>", None),
    ],
)
def test_a_total_is_read_through_separators_plurals_and_hedges(phrase, markup, total):
    assert stated_total(phrase, around(markup)) == total


def test_prices_decimals_and_times_are_no_counts():
    assert numbers_in("57 hits in 0.32 s from $20 at 10:15, 30% off") == [57]


@pytest.mark.parametrize("phone", ["02-123-4567", "+48 22 100 20 30", "0850 222 0 600", "(45) 3321-2020"])
def test_telephone_numbers_are_no_counts(phone):
    assert numbers_in(f"1-20 / 157, tel. {phone}") == [1, 20, 157]
