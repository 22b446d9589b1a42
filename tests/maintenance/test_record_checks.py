"""Faults in one record or on one page of a crawl, and sound pages that look like them."""

import re

import pytest
from support.loopback import serving

import pagelet

WORDS = "Ahorn Birke Eiche Erle Esche Fichte Kiefer Linde Pappel Tanne Ulme Weide".split()  # noqa: SIM905
TOWNS = ["Київ", "Львів", "Одеса", "Харків", "Дніпро"]
ITEMS = [
    {
        "name": f"{WORDS[n % 12]} {WORDS[n // 12 + 5].lower()}holz",
        "town": TOWNS[n % 5],
        "price": f"{11 + n * 7},{n + 10} €",
        "code": f"QX-{4100 + 13 * n}",
        "n": n,
    }
    for n in range(48)
]
FIELDS = ("name", "town", "price")
FAULTY = range(24, 32)  # The fourth page.
ROW = 27

LAYOUTS = {
    "cards": (
        '<ul class="hits">{}</ul>',
        '<li class="hit"><h3><a href="/p/{n}">{name}</a></h3>'
        '<p class="ort">{town}</p><b class="preis">{price}</b></li>',
    ),
    "table": (
        "<table><tr><th>Ware</th><th>Місто</th><th>Preis</th></tr>{}</table>",
        '<tr class="z"><td>{name}</td><td>{town}</td><td>{price}</td></tr>',
    ),
    "lines": ("<ol>{}</ol>", "<li><h4>{name}</h4><p>Ort: {town}</p><p>Preis: {price}</p></li>"),
    "runs": (
        "<dl>{}</dl>",
        '<dt class="t">{name}</dt><dd class="ort">{town}</dd><dd class="preis">{price}</dd>',
    ),
    "labels": (
        "<main>{}</main>",
        '<div class="z"><h2>{name}</h2><dl><dt>Місто</dt><dd>{town}</dd><dt>Ціна</dt><dd>{price}</dd></dl></div>',
    ),
}
DETAIL = "<h1>{name}</h1><table><tr><th>Місто</th><td>{town}</td></tr><tr><th>Артикул</th><td>{code}</td></tr></table>"


def framed(content):
    return f'<html><head><title>Holz</title></head><body><div id="top">Holzmarkt</div>{content}</body></html>'


class Site:
    def __init__(self, layout, detail=DETAIL):
        self.frame, self.row = LAYOUTS[layout]
        self.detail = detail
        self.edit_row = self.edit_page = self.edit_detail = lambda markup, n: markup

    def __call__(self, ask):
        if ask.path.startswith("/p/"):
            item = ITEMS[int(ask.path[3:])]
            return framed(self.edit_detail(self.detail.format(**item), item["n"]))
        if ask.path != "/":
            return None
        number = int(ask.values.get("page", 1))
        items = ITEMS[8 * number - 8 : 8 * number]
        rows = "\n".join(self.edit_row(self.row.format(**item), item["n"]) for item in items)
        pager = f'<p class="pager"><a rel="next" href="/?page={number + 1}">Weiter</a></p>' * (number < 6)
        return framed(self.edit_page(self.frame.format(rows), number) + pager)


def taught(server, fields=FIELDS, more=(), **options):
    return pagelet.teach(server.url + "/", [*({f: ITEMS[n][f] for f in fields} for n in (1, 2)), *more], **options)


def crawled(wrapper):
    records = list(crawl := wrapper.crawl())
    return records, crawl.report


def at(rows, pattern, replacement):
    return lambda markup, n: re.sub(pattern, replacement, markup) if n in rows else markup


def assert_no_wrong_value(records, fields):
    assert len(records) == len(ITEMS)
    for record, item in zip(records, ITEMS, strict=True):
        assert all(record[name] in (item[name], None) for name in fields), record


@pytest.mark.parametrize("row", [24, ROW, 31], ids=["first", "middle", "last"])
@pytest.mark.parametrize(
    ("layout", "pattern", "replacement"),
    [
        ("cards", '"hit"', '"top"'),
        ("cards", r"(</?)li", r"\1div"),
        ("cards", 'class="', 'class="top-'),
        ("labels", r"(</?)div", r"\1section"),
    ],
)
def test_a_row_that_the_list_skips_is_a_gap(layout, pattern, replacement, row):
    with serving(site := Site(layout)) as server:
        wrapper = taught(server)
        site.edit_row = at([row], pattern, replacement)
        records, report = crawled(wrapper)
    assert len(records) == 47
    assert [(skip.kind, ITEMS[row]["name"] in skip.reason) for skip in report.skipped] == [("block", True)]


@pytest.mark.parametrize("row", [24, ROW, 31], ids=["first", "middle", "last"])
@pytest.mark.parametrize(("layout", "name"), [("runs", '"t"'), ("table", '"z"')])
def test_a_row_of_another_class_is_read_or_is_a_gap(layout, name, row):
    with serving(site := Site(layout)) as server:
        wrapper = taught(server)
        site.edit_row = at([row], name, '"top"')
        records, report = crawled(wrapper)
    assert report.complete == (len(records) == 48)


def with_lookalike(markup, number):
    row = LAYOUTS["cards"][1].format(n=900 + number, name=f"Gutschein {WORDS[number]}", town="Київ", price="5,00 €")
    return f'<div class="mehr">{row.replace("li", "div").replace("hit", "tipp")}</div>{markup}'


def test_a_second_container_is_a_gap_until_it_is_accepted():
    with serving(site := Site("cards")) as server:
        site.edit_page = with_lookalike
        wrapper = taught(server)
        _, report = crawled(wrapper)
        assert [skip.kind for skip in report.skipped] == ["block"] * 6
        assert "wrapper.accept" in report.skipped[0].advice
        accepted = wrapper.accept()
        assert crawled(accepted)[1].complete
        site.edit_row = at([ROW], '"hit"', '"top"')
        assert [skip.kind for skip in crawled(accepted)[1].skipped] == ["block"]


def test_a_row_that_was_marked_as_no_record_is_known_by_its_structure():
    def with_advert(markup, number, word="Gutschein"):
        row = LAYOUTS["cards"][1].format(n=900, name=f"{word} {WORDS[number]}", town="Київ", price="5,00 €")
        return markup.replace("\n", row.replace('"hit"', '"hit werbung"'), 1)

    with serving(site := Site("cards")) as server:
        site.edit_page = with_advert
        wrapper = taught(server, more=[{"name": "Gutschein Birke", "_not": True}])
        site.edit_page = lambda markup, number: with_advert(markup, number, "Rabatt")
        records, report = crawled(wrapper)
    assert len(records) == 48 and report.complete, report.reasons


CELL = r"(<td>[^<]*</td>)"


@pytest.mark.parametrize("rows", [[ROW], FAULTY], ids=["row", "page"])
@pytest.mark.parametrize(
    ("layout", "pattern", "replacement"),
    [
        ("cards", '"preis"', '"kosten"'),
        ("cards", r'<b class="preis">(.*)</b>', r'<div class="aktion"><i>\1</i></div>'),
        ("cards", '"ort"', '"stadt"'),
        ("table", CELL * 3, r"\1\3\2"),
        ("table", CELL * 3, r"\1<td>Neu</td>\2\3"),
        ("table", CELL * 3, r"\1\3"),
        ("labels", "Ціна", "Вартість"),
        ("lines", "Preis", "Kosten"),
        ("labels", r"<dd>(.*?)</dd>(.*)<dd>(.*?)</dd>", r"<dd>\3</dd>\2<dd>\1</dd>"),
    ],
)
def test_a_value_that_has_moved_is_read_or_is_null_and_a_gap(layout, pattern, replacement, rows):
    with serving(site := Site(layout)) as server:
        wrapper = taught(server)
        site.edit_row = at(rows, pattern, replacement)
        records, report = crawled(wrapper)
    assert_no_wrong_value(records, FIELDS)
    is_whole = all(record[name] for record in records for name in FIELDS)
    assert {skip.url for skip in report.skipped} == (set() if is_whole else {f"{server.url}/?page=4"})


def test_columns_of_words_that_change_places_with_their_headings_are_not_misread():
    with serving(site := Site("table")) as server:
        wrapper = taught(server)
        site.edit_page = at([4], r"(<tr[^>]*>)(<t[dh]>.*?</t[dh]>)(<t[dh]>.*?</t[dh]>)", r"\1\3\2")
        records, report = crawled(wrapper)
    assert_no_wrong_value(records, FIELDS)
    assert report.complete == all(record["town"] and record["name"] for record in records)


@pytest.mark.parametrize(
    ("detail", "pattern", "replacement"),
    [
        (DETAIL, "Артикул", "Код"),
        (DETAIL, r"(<tr>.*</tr>)(<tr>.*</tr>)", r"\2\1"),
        (DETAIL, r"<td>(QX.*?)</td>", r"<td>Neu</td><td>\1</td>"),
        ('<h1>{name}</h1><p>Nummer: <b class="nr">{code}</b></p><p>Ab Lager</p>', '"nr"', '"sku"'),
        ('<h1>{name}</h1><div><span class="nr">{code}</span></div><p>Ab Lager</p>', '"nr"', '"sku"'),
        ("<h1>{name}</h1><ul><li><b>Nummer:</b> {code}</li><li><b>Ort:</b> {town}</li></ul>", "Nummer", "Kennung"),
        ("<h1>{name}</h1><p>Nummer: {code}</p><p>Ab Lager</p>", "Nummer", "Kennung"),
    ],
)
def test_one_detail_page_that_differs_is_read_or_is_a_gap(detail, pattern, replacement):
    with serving(site := Site("cards", detail)) as server:
        wrapper = taught(server, ("name", "code"))
        site.edit_detail = at([ROW], pattern, replacement)
        records, report = crawled(wrapper)
    assert_no_wrong_value(records, ["code"])
    assert [skip.url for skip in report.skipped] == ([] if records[ROW]["code"] else [f"{server.url}/p/{ROW}"])


@pytest.mark.parametrize(
    ("layout", "pattern", "replacement"),
    [
        ("cards", r"[\d,]+ €", "Preis auf Anfrage"),
        ("cards", r'<b class="preis">.*</b>', ""),
        ("cards", r'<b class="preis">.*</b>', '<em class="weg">Verkauft</em>'),
        ("cards", "^", '<li class="gruppe"><h3>Laubholz</h3></li>'),
        ("cards", "^", '<li class="ad"><a href="/ad"><img src="/a.png"></a><small>Nur 9,99 €</small></li>'),
        ("table", r"[\d,]+ €", "за запитом"),
        ("table", r"[\d,]+ €", ""),
        ("table", "^", '<tr><th colspan="3">Laubholz</th></tr>'),
        ("labels", r"<dt>Ціна</dt><dd>.*?</dd>", ""),
        ("lines", r"<p>Preis.*</p>", ""),
        ("labels", r"<dt>Місто</dt><dd>.*?</dd>", ""),
    ],
)
def test_absent_values_headings_and_adverts_are_no_gaps(layout, pattern, replacement):
    with serving(site := Site(layout)) as server:
        wrapper = taught(server)
        site.edit_row = at([ROW], pattern, replacement)
        records, report = crawled(wrapper)
    assert report.complete, report.reasons
    assert len(records) == 48


def test_a_heading_of_plain_cells_and_a_total_are_no_records():
    def with_total(markup, number):
        cents = sum(int(re.sub(r"\D", "", item["price"])) for item in ITEMS[8 * number - 8 : 8 * number])
        total = f'<tr class="s"><td>Разом</td><td>усі</td><td>{cents // 100},{cents % 100:02} €</td></tr>'
        return markup.replace("th>", "td>").replace("</table>", f"{total}</table>")

    with serving(site := Site("table")) as server:
        site.edit_page = with_total
        records, report = crawled(taught(server))
    assert len(records) == 48 and report.complete, report.reasons


def test_a_typed_value_is_emptied_too():
    with serving(site := Site("table")) as server:
        wrapper = taught(server, types={"price": "price"})
        site.edit_row = at([ROW], CELL * 3, r"\1\3\2")
        records, report = crawled(wrapper)
    assert (records[ROW]["town"], records[ROW]["price"], str(records[0]["price"])) == (None, None, "11.10")
    assert not report.complete
