"""What stands at the end of a list, or in place of one: hedged counts, passing remarks, uneven pages and errors."""

from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise
from urllib.parse import parse_qsl, urlsplit

import pytest
from support.loopback import Reply

import pagelet
from pagelet.maintenance.verification import profiled
from pagelet.page import Page

from .test_later_pages import columns, item

ERROR = "<p>Błąd bazy danych</p>"


def rows(items):
    row = '<li class="hit"><a href="{url}">{name}</a><b>{price}</b></li>'
    return f"<ul>{''.join(row.format(**values) for values in items)}</ul>"


@dataclass
class Search:
    """The keyword "oferty" finds everything. A page's number is spelled in letters, unless `has_numbers`."""

    count: int = 43
    sizes: tuple = (10,) * 9
    cap: int | None = None
    has_numbers: bool = True
    above: object = lambda found: ""
    pager: object = lambda number, pages, link: link(number + 1, "Dalej") * (number < pages)
    nothing: object = lambda keyword: "<p>Niczego takiego nie mamy.</p>"
    aside: object = str
    empty_status: int = 200
    faults: dict = field(default_factory=dict)  # Each page's content, by its number.

    def __call__(self, ask):
        if ask.path != "/szukaj":
            return None
        keyword, position = ask.values.get("q", ""), ask.values.get("page", "1")
        number, found = int(position) if position.isdigit() else len(position), self.found(keyword)
        pages = [page for edges in pairwise([0, *accumulate(self.sizes)]) if (page := found[: self.cap][slice(*edges)])]

        def link(to, text):
            return f'<a href="/szukaj?q={keyword}&amp;page={to if self.has_numbers else "x" * to}">{text}</a>'

        if number > len(pages):
            return Reply(self.framed(self.nothing(keyword)), self.empty_status)
        content = f"{self.above(len(found))}{rows(pages[number - 1])}<nav>{self.pager(number, len(pages), link)}</nav>"
        return self.framed(self.faults.get(number) or content)

    def found(self, keyword="oferty"):
        return [values for values in map(item, range(self.count)) if keyword in f"oferty {values['name'].lower()}"]

    def framed(self, content):
        form = '<form action="/szukaj" id="find"><input name="q"></form>'
        return (
            f'<html><body><header class="top">Giełda {form}</header><div id="list">{content}</div>{self.aside()}</html>'
        )

    def learn(self, serve):
        self.url = f"{serve(self).url}/szukaj?q="
        self.wrapper = pagelet.teach(f"{self.url}oferty", {"name": item(1)["name"], "price": item(1)["price"]})
        return self

    def crawl(self, keyword="oferty"):
        run = self.wrapper.crawl([self.url + keyword], retries=0)
        return columns(run, "name"), " ".join(run.report.reasons)

    @property
    def whole(self):
        return columns(self.found(), "name"), ""


@pytest.mark.parametrize(
    ("plain", "hedged"),
    [("{}件あります", "{}件以上あります"), ("Znaleziono {} ofert", "Znaleziono {} ofert lub więcej")],
)
@pytest.mark.parametrize("is_constant", [False, True])
def test_a_count_with_more_words_than_a_narrower_search_has_is_a_cap(serve, plain, hedged, is_constant):
    site = Search(above=lambda found: f"<p>{plain.format(found)}</p>").learn(serve)
    site.count = 30
    assert site.crawl() == site.whole
    site.count, site.cap = 43, 30
    site.above = lambda found: f"<p>{hedged.format(30) if is_constant or found > 30 else plain.format(found)}</p>"
    assert "seems to show only 30" in site.crawl()[1]


def test_a_short_limit_that_every_search_states_is_a_cap(serve):
    assert "'Top 30'" in Search(cap=30, above=lambda _: "<p>Top 30</p>").learn(serve).crawl()[1]


def test_a_greater_number_beside_a_full_last_page_is_a_cap_at_any_count(serve):
    site = Search(count=77, sizes=(12,) * 9, cap=48).learn(serve)
    site.above = lambda found: f"<p>Ofert: {found}</p>"
    assert "seems to show only 48" in site.crawl()[1]


@pytest.mark.parametrize("aside", ["<p>Czas: {} ms</p>", "<p>Porada {word} na dzisiaj dla każdego ogrodnika</p>"])
def test_a_remark_that_changes_with_each_request_is_no_cap(serve, aside):
    calls = count(300)
    site = Search(count=40, aside=lambda: aside.format(call := next(calls), word="abcdefg"[call % 7] * call))
    assert site.learn(serve).crawl() == site.whole


def test_a_date_is_no_greater_count(serve):
    site = Search().learn(serve)
    site.count, site.above = 10, lambda found: f"<p>wtorek, {7 + found} września 2026</p>"
    assert site.crawl() == site.whole


@pytest.mark.parametrize(("sizes", "at"), [((14, 10, 10, 10), 3), ((10, 7, 10, 8, 10), 5), ((10, 10, 10, 9, 10), 5)])
@pytest.mark.parametrize("message", [ERROR, "<p>Something went wrong</p>"])
def test_an_error_after_a_shorter_page_does_not_end_the_list(serve, sizes, at, message):
    site = Search(count=57, sizes=(*sizes, 10, 10)).learn(serve)
    assert site.crawl() == site.whole
    site.faults[at] = message
    assert f"page={at}" in site.crawl()[1]


def test_a_stated_number_of_pages_shows_a_lost_next(serve):
    def pager(number, pages, link):
        return f"<p>{number} / {pages}</p>" + link(number + 1, "Dalej") * (number < last)

    last = 5
    site = Search(has_numbers=False, pager=pager).learn(serve)
    assert site.crawl() == site.whole
    last = 3
    assert "states a greater number of pages" in site.crawl()[1]


def test_page_numbers_count_though_their_urls_have_none(serve):
    def pager(number, pages, link):
        numbers = " ".join(f"<b>{n}</b>" if n == number else link(n, n) for n in range(1, pages + 1))
        return numbers + link(number + 1, "Dalej") * (number < pages)

    site = Search(has_numbers=False, pager=pager).learn(serve)
    site.faults = dict.fromkeys((3, 4, 5), site.nothing(""))
    assert "though the pager lists it" in site.crawl()[1]


def test_a_no_results_page_is_known_beside_rotating_text(serve):
    calls = count()
    site = Search(aside=lambda: f"<p>{' '.join(chr(97 + n) * (3 + next(calls)) for n in range(6))}</p>").learn(serve)
    assert site.crawl("kowadło") == ([], "")
    usual = site.nothing("")
    site.nothing = lambda keyword: ERROR if keyword == "kowadło" else usual
    with pytest.raises(pagelet.PageletError, match="no record"):
        site.crawl("kowadło")


def test_a_no_results_page_may_offer_another_spelling(serve):
    site = Search().learn(serve)
    usual, offer = site.nothing(""), '<p>Czy chodziło ci może o: <a href="/szukaj?q=dom">dom</a></p>'
    site.nothing = lambda keyword: usual + offer * (keyword == "domm")
    assert site.crawl("domm") == ([], "")


def test_status_404_is_an_empty_search_only_while_other_searches_work(serve):
    site = Search(empty_status=404).learn(serve)
    assert site.crawl("kowadło") == ([], "")
    site.count = 0
    with pytest.raises(pagelet.PageletError, match="404"):
        site.crawl("kowadło")


def test_suggestions_are_known_where_the_page_does_not_repeat_the_keyword(serve):
    site = Search(nothing=lambda _: "<p>Niczego takiego nie mamy.</p>" + rows(map(item, range(4, 8)))).learn(serve)
    with pytest.raises(pagelet.PageletError, match="suggestions"):
        site.crawl("kowadło")


def test_rows_with_the_keyword_are_results_under_any_wording(serve):
    site = Search().learn(serve)
    site.above = lambda _: site.nothing("")
    assert site.crawl("dwór") == (columns(site.found("dwór"), "name"), "")


def test_a_number_that_every_page_of_the_site_has_is_no_total(serve):
    site = Search(aside=lambda: "<p>Lokal 38</p>")
    assert site.learn(serve).crawl() == site.whole


@pytest.mark.parametrize(
    "row", ["<li><a href={url}>{name}</a> <b>{price}</b>", "<a href={url}>{name}</a><b>{price}</b>"]
)
def test_a_page_that_never_had_its_end_tags_is_whole(serve, row):
    items = list(map(item, range(6)))
    listed = "".join(row.format(**values) for values in items)
    html = "<title>Giełda</title><div id=m>" + (f"<ol>{listed}</ol>" if "<li" in row else f"</div>{listed}")
    site = serve(lambda ask: html if ask.path == "/" else None)
    run = pagelet.teach(site.url, {"name": items[1]["name"], "price": items[1]["price"]}).crawl()
    assert len(list(run)) == 6 and run.report.complete


def test_an_error_page_among_record_pages_is_no_record(serve):
    def framed(content):
        menu = "Ogłoszenia Kontakt Regulamin Pomoc " * 5
        return f'<html><body><nav id="top" class="menu">{menu}</nav>{content}<footer id="end">Giełda</footer></html>'

    detail = "<h1>{name}</h1><b>{price}</b><i>{code}</i>"
    pages = {f"/{number}": framed(detail.format(**item(number))) for number in range(4)}
    pages["/4"] = framed("<h1>Brak ogłoszenia</h1><p>Spróbuj wyszukać je jeszcze raz.</p>")
    url = serve(lambda ask: pages.get(ask.path)).url
    urls, example = [f"{url}/{n}" for n in range(5)], {name: item(0)[name] for name in ("name", "price", "code")}
    run = pagelet.teach(urls[:3], example, pages_are="records").crawl(urls)
    assert columns(run, "name") == columns(map(item, range(4)), "name")
    assert [skip.url for skip in run.report.skipped] == urls[4:]


def test_a_keyword_is_found_behind_an_operator(serve):
    site = Search()

    def app(ask):
        _, operator, keyword = ask.values.get("f", "").partition("~")
        found = site.found(keyword)
        return site.framed(rows(found) if found else site.nothing(keyword)) if operator else None

    url = f"{serve(app).url}/filtr?n=all&f=~"
    example = {name: site.found("dwór")[1][name] for name in ("name", "price")}
    run = pagelet.teach(f"{url}dwór", example).crawl([f"{url}kowadlo"])
    assert list(run) == [] and run.report.complete


def test_a_site_that_remembers_its_last_page_has_not_moved(serve):
    site = Search().learn(serve)

    def pager(number, pages, link):
        if number == pages:
            site.faults[1] = rows(site.found()[40:])
        return link(number + 1, "Dalej") * (number < pages)

    site.pager = pager
    assert site.crawl() == site.whole


def test_a_highest_price_is_neither_a_total_nor_a_cap(serve):
    site = Search(count=20, above=lambda found: f"<p>Ceny do {900 + found} zł</p>", has_numbers=False)
    assert site.learn(serve).crawl() == site.whole


def test_a_number_of_the_search_itself_is_no_cap(serve):
    site = Search().learn(serve)
    site.count, site.above = 40, lambda found: "<p>Cena do 500</p>" * (found == 40)
    assert site.crawl("oferty&max=500") == site.whole


def test_a_count_of_each_page_is_no_total(serve):
    def pager(number, pages, link):
        return f"<p>Na stronie: {len(site.found()[10 * number - 10 :][:10])}</p>" + Search.pager(number, pages, link)

    site = Search(count=7, pager=pager)
    site.learn(serve).count = 43
    assert site.crawl() == site.whole


def test_a_result_page_without_rows_may_follow_the_last(serve):
    site = Search(count=40, pager=lambda number, pages, link: link(number + 1, "Dalej"))
    site.nothing = lambda keyword: rows([]) if keyword == "oferty" else Search.nothing(keyword)
    assert site.learn(serve).crawl() == site.whole


def test_a_short_page_with_a_new_sentence_is_a_gap(serve):
    site = Search(count=57).learn(serve)
    more = '<nav><a href="/szukaj?q=oferty&amp;page=5">Dalej</a></nav>'
    site.faults[4] = f"{rows(site.found()[30:39])}<p>Utracono połączenie z bazą danych</p>{more}"
    assert "and says 'Utracono" in site.crawl()[1]


def test_a_wall_that_shows_a_few_rows_does_not_end_the_list(serve):
    site, wall = Search().learn(serve), "<p>Załóż konto, aby zobaczyć resztę</p>"
    site.faults = {number: rows(site.found()[10 * number - 10 :][:3]) + wall for number in (3, 4)}
    assert "page=4 has more records" in site.crawl()[1]


def test_a_short_error_on_the_no_results_page_is_an_outage_if_no_search_works(serve):
    site = Search().learn(serve)
    site.nothing = lambda keyword: ERROR + Search.nothing(keyword)
    assert site.crawl("kowadło") == ([], "")
    site.count = 0
    with pytest.raises(pagelet.PageletError, match="not known as its no-results page"):
        site.crawl()


def test_one_text_in_place_of_a_page_of_numbers_is_a_gap(serve):
    site = Search().learn(serve)
    site.faults[5] = rows(item(number) | {"price": "ukryta"} for number in range(40, 49))
    assert "price is 'ukryta' in most" in site.crawl()[1]


def test_a_rare_value_with_the_pattern_of_a_missing_field_is_misread(serve):
    items = [item(number) | {"year": str(1900 + number)} for number in range(20)]
    lines = [f"<li><a>{it['name']}</a><i>{it['year']}</i><i>{it['code']}</i></li>" for it in items]
    site = serve(lambda ask: Search().framed(f"<ul>{''.join(lines)}</ul>") if ask.path == "/" else None)
    wrapper = pagelet.teach(site.url, {name: items[1][name] for name in ("name", "year", "code")})
    lines[3::5] = [line.replace(f"<i>{it['year']}</i>", "") for line, it in zip(lines[3::5], items[3::5], strict=True)]
    pages = [Page(Search().framed(f"<ul>{''.join(lines)}</ul>").encode(), site.url, "utf-8")]
    years = columns(pagelet.Wrapper(profiled(wrapper.blueprint, pages)).crawl(), "year")
    assert years == [(None if number % 5 == 3 else it["year"],) for number, it in enumerate(items)]


def test_a_narrower_search_is_sent_in_the_encoding_of_the_site(serve):
    site = Search()

    def app(ask):
        keyword = dict(parse_qsl(urlsplit(ask.target).query, encoding="iso-8859-2")).get("q", "")
        found = [values | {"name": values["name"].replace(" ", "ł ") + "ł"} for values in site.found(keyword[:-1])]
        html = site.framed(f"<p>Top 30</p>{rows(found[:30])}" if found else site.nothing(keyword))
        return Reply(html.encode("iso-8859-2"), headers={"Content-Type": "text/html; charset=iso-8859-2"})

    example = {"name": item(1)["name"].replace(" ", "ł ") + "ł", "price": item(1)["price"]}
    run = pagelet.teach(f"{serve(app).url}/szukaj?q=oferty%B3", example).crawl()
    assert len(list(run)) == 30
    assert "'Top 30'" in run.report.reasons[0]


def test_the_page_numbers_of_another_list_promise_no_later_pages(serve):
    def pager(number, pages, link):
        news = "".join(f'<a href="/news/{n}">{n}</a> ' for n in range(2, 9))
        return f"{link(number + 1, 'Dalej') * (number < pages)}<p>Aktualności</p><div><b>1</b> {news}</div>"

    site = Search(count=40, pager=pager).learn(serve)
    assert site.crawl() == site.whole
