"""Discovery of a few records among longer lists that are none."""

import random

import pytest

import pagelet

TEXT = "Garten Fluss Stahl Eiche Winter Markt Bericht Wasser Schule Reise Küche Lampe Hafen Musik Leder Brücke"


def phrase(seed, count):
    return " ".join(random.Random(seed).sample(TEXT.split(), count))


def many(template, count):
    return "".join(
        template.format(n=n, word=phrase(n, 2), line=phrase(100 + n, 9), big=17 + n * 131 % 900, year=2024 - n)
        for n in range(count)
    )


def found(body, title="Suche"):
    page = pagelet.Page(f"<!doctype html><title>{title}</title>{body}", "https://x.test/suche?q=a")
    return pagelet.discover([page]).extract(page)


TITLES = [phrase(500 + n, 4) for n in range(3)]
RESULTS = "".join(
    f'<div><h3><a href="/seite/{"abc"[n]}">{title}</a></h3><p>{phrase(600 + n, 12)}.</p></div>'
    for n, title in enumerate(TITLES)
)
CLUTTER = {
    "facets": many('<a href="/suche?q=a&f={n}"><span>{big}</span>{word}</a>', 40),
    "boxes": many('<div><input type="checkbox"><span>{word}</span><span>{big}</span></div>', 40),
    "menu": many('<a href="/{n}"><b>{word}</b><span>{line}</span></a>', 40),
    "cookies": '<div role="dialog"><table>' + many("<tr><td>_c{n}<td>{line}<td>{big} d", 16) + "</table></div>",
    "archive": many('<li><a href="/{year}/">Mai {year}</a> ({big})</li>', 24),
    "calendar": "<table>" + "".join("<tr>" * (n % 7 == 0) + f"<td>{n + 1}" for n in range(28)) + "</table>",
}


@pytest.mark.parametrize("clutter", CLUTTER.values(), ids=CLUTTER)
def test_three_results_win_over_a_longer_list(clutter):
    records = found(f"<div>{clutter}</div><h1>Suche</h1><section>{RESULTS}</section>")
    assert [record["title"] for record in records] == TITLES


@pytest.mark.parametrize("name", ["facets", "boxes", "menu", "calendar"])
def test_an_empty_search_has_no_list(name):
    with pytest.raises(pagelet.LearningError, match="found no list"):
        found(f"<div>{CLUTTER[name]}</div><h1>Suche</h1><p>Keine Treffer.</p>")


def test_a_list_outside_the_main_part_loses():
    other = many('<li><a href="/n/{n}">{line}</a> <i>3.5.{year}</i></li>', 6)
    assert [record["title"] for record in found(f"<main>{RESULTS}</main><ul>{other}</ul>")] == TITLES


def test_products_are_a_list_though_their_element_is_called_a_carousel():
    products = many('<li><h3><a href="/p/{n}">{line}</a></h3><b>{big},50 €</b><i>{word}</i></li>', 12)
    assert len(found(f'<nav>{CLUTTER["menu"]}</nav><ul class="carousel">{products}</ul>')) == 12


def test_an_index_below_the_heading_is_a_list():
    groups = (
        f"<div><h2>{letter}</h2><ul>"
        + many(f'<li><a href="/verein/{letter}{{word}}">{letter} {{word}}</a></li>', count)
        for letter, count in zip("ABCDE", (2, 5, 3, 1, 4), strict=True)
    )
    assert len(found(f"<h1>Vereine</h1>{'</ul></div>'.join(groups)}")) == 15


def test_the_events_of_a_calendar_are_the_records_and_not_its_weeks():
    event = '<div class="e"><a href="/t/{0}">{1}</a><i>{0}:30</i></div>'
    events = {3: [8, 9], 6: [10], 11: [11, 12, 13], 12: [14], 16: [15], 19: [16, 17]}
    cells = ("".join(event.format(hour, phrase(hour, 3)) for hour in events.get(day, ())) for day in range(1, 22))
    days = ("<tr>" * (day % 7 == 1) + f"<td><b>{day}</b>{cell}" for day, cell in enumerate(cells, 1))
    assert [record["time"] for record in found(f"<table>{''.join(days)}</table>")] == [f"{n}:30" for n in range(8, 18)]


def test_related_items_do_not_join_the_list():
    card = '<li class="p"><a href="/p/{n}"><img src="/{n}"><h3 class=t>{line}</h3></a><b class="c">{big},50 €</b></li>'
    related = many(card.replace("{line}", "{word}"), 3)
    assert len(found(f'<ul>{many(card, 8)}</ul><section class="related"><ul>{related}</ul></section>')) == 8
