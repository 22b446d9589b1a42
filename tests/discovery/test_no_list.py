"""Pages with nothing to extract are refused. Their menus, column headings and render times are not data."""

import pytest
from support.result_pages import books, detail, each

import pagelet
from pagelet.errors import LearningError


def links(template, *names):
    return "".join(template.format(f'<a href="/{name.lower().replace(" ", "-")}">{name}</a>') for name in names)


def page(body, number=0):
    return pagelet.Page(f"<!doctype html><title>Register</title><body>{body}</body>", f"https://x.test/{number}")


MENUS = {
    "none": "",
    "list": f"<ul>{links('<li>{}', 'Home', 'About us', 'Advanced search', 'Contact', 'Terms of use', 'Log in')}</ul>",
    "bars": f"<div>{links('{} | ', 'Startseite', 'Über uns', 'Suche', 'Kontakt', 'Impressum')}</div>",
    "cells": f"<table><tr>{links('<td>{}', 'ホーム', '検索', 'お知らせ', 'ヘルプ', '利用規約')}</table>",
    "groups": "".join(
        f"<div><h4>{title}</h4><ul>{links('<li>{}', f'Voir {title}', f'Créer {title}', f'Trier {title}')}</ul></div>"
        for title in ("tickets", "projets", "comptes", "notes", "fichiers")
    ),
}
EMPTY = {
    "message": "<p>Nothing matches your search.</p>",
    "headings": "<table><thead><tr><th>Name<th>Date of birth<th>Town<th>Licence no.</thead><tbody></tbody></table>",
    "sortable headings": f"<table><tr>{links('<th>{}', 'Nombre', 'Fecha', 'Ciudad', 'Precio')}</table><p>0 filas</p>",
    "bold cells": "<table><tr><td><b>Név</b><td><b>Dátum</b><td><b>Város</b><tr><td colspan=3>Nincs találat</table>",
    "two header rows": "<table><tr><th>Nom<th>Prix<th>Ville<tr><th>(complet)<th>(euros)<th>(siège)</table>",
}
TIMES = [
    "<footer>Powered by <a href='https://engine.test/'>Engine</a> · Queries took {:.3f}ms</footer>",
    "<div>Seite erstellt in {:.4f} Sekunden mit 12 Abfragen.</div>",
    "<p><span>Page: <b>{0:.0f}ms</b></span> <span>Template: <b>1{0:.0f}ms</b></span></p>",
    "<div>页面执行时间：{:.3f}秒</div>",
]


@pytest.mark.parametrize("menu", MENUS.values(), ids=MENUS)
@pytest.mark.parametrize("body", EMPTY.values(), ids=EMPTY)
def test_an_empty_result_page_has_no_list(menu, body):
    with pytest.raises(LearningError, match="found no list"):
        pagelet.discover([page(f"{menu}<h1>Register of members</h1>{body}{TIMES[0].format(1.25)}")])


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize("count", [1, 3])
def test_empty_pages_that_differ_in_their_render_time_have_no_list(time, count):
    body = f"{MENUS['list']}<h1>Register of members</h1>{EMPTY['headings']}"
    with pytest.raises(LearningError, match="found no list"):
        pagelet.discover([page(body + time.format(1.37 * (at + 1)), at) for at in range(count)])


@pytest.mark.parametrize("time", TIMES)
def test_a_render_time_is_no_field_of_a_detail_page_but_a_measured_time_is(time):
    pages = [
        page(detail(book).replace("</table>", f"<tr><th>Lap<td>9.5{at} s</table>") + time.format(1.37 * (at + 1)), at)
        for at, book in enumerate(books(5))
    ]
    (record,) = pagelet.discover(pages).extract(pages[0])
    assert set(record) == {"title", "description", "isbn", "written_by", "published", "lap"}


def test_links_to_numbered_records_are_a_list():
    shown = page(f"{MENUS['list']}<h1>Books</h1><ol>{each('<li><a href={link}>{title}</a>', books(6))}</ol>")
    assert [record["title"] for record in pagelet.discover([shown]).extract(shown)] == [
        book["title"] for book in books(6)
    ]


def test_a_menu_is_taken_if_the_pages_are_said_to_be_results():
    shown = page(MENUS["list"])
    assert len(pagelet.discover([shown], pages_are="results").extract(shown)) == 6


BOXES = "".join(
    f"<div class=box><h3>{title}</h3><ul>"
    + "".join(f"<li><a href='/?id={7 * box + at}'>{name} {title}</a>" for at, name in enumerate(("Tin", "Hỏi", "Xem")))
    + "</ul></div>"
    for box, title in enumerate(("Đào tạo", "Sinh viên", "Thư viện"))
)
NO_RECORDS = {
    "facets and hints": "<form><input name=q value=xyz></form><p>“xyz” için 0 sonuç bulundu.</p><h3>Öneriler:</h3>"
    "<ul><li>Yazımı kontrol edin.<li>Daha az kelime deneyin.<li>Daha genel kelimeler kullanın.</ul>"
    f"<ul>{''.join(f'<li><a href=?y={year}>{year}</a> (0)' for year in range(2018, 2025))}</ul>",
    "login": "<form><p>Tunnus: <input name=u><p>Salasana: <input type=password name=p></form>"
    "<p>Unohditko salasanan? Soita numeroon 09 123 4567 arkisin klo 8–16, niin autamme sinua.</p><p>Versio: 4.2.1</p>",
    "numbered menus": BOXES,
}


@pytest.mark.parametrize("body", NO_RECORDS.values(), ids=NO_RECORDS)
@pytest.mark.parametrize("address", ["?q=xyz", "saved.html"])
def test_the_parts_of_a_page_with_no_records_are_no_list(body, address):
    header = f"<div id=top>{links('{} ', 'Start', 'Szukaj', 'Pomoc', 'Konto')}</div>"
    footer = f"<div class=st>{links('{} | ', 'O nas', 'Kontakt', 'Regulamin')}<br>Wygenerowano w 0,046 s</div>"
    with pytest.raises(LearningError, match="found no list"):
        pagelet.discover([page(f"{header}<h1>Register</h1>{body}{footer}", address)])
