"""Discovery on lists that are not a flat run of records."""

import pytest

import pagelet


def found(body):
    page = pagelet.Page(f"<!doctype html><title>Liste</title><h1>Liste</h1>{body}", "https://x.test/")
    return pagelet.discover([page]).extract(page)


def values(body):
    return [list(record.values()) for record in found(body)]


def row(*texts, cell="<td>{}</td>"):
    return f"<tr>{''.join(map(cell.format, texts))}</tr>"


DAYS = {
    "Montag": [("Töpfern", "09:15"), ("Aktzeichnen", "11:40"), ("Chor", "18:05")],
    "Dienstag": [("Schach", "07:20")],
    "Mittwoch": [("Nähen", "08:10"), ("Yoga im Park", "16:45")],
    "Freitag": [("Imkern", "10:30"), ("Tango", "14:55"), ("Russisch", "19:25")],
}
COURSES = [[day, *course] for day, courses in DAYS.items() for course in courses]
HEAD = row("Kurs", "Zeit", cell="<th>{}</th>")


@pytest.mark.parametrize(("at", "tag"), [(0, "td"), (0, "th"), (1, "td"), (2, "td"), (0, 'td class="tag"')])
def test_a_cell_that_spans_rows_belongs_to_each(at, tag):
    body = ""
    for day, courses in DAYS.items():
        for number, course in enumerate(courses):
            cells = [f"<td>{text}</td>" for text in course]
            cells.insert(at, "" if number else f'<{tag} rowspan="{len(courses)}"><b>{day}</b></{tag[:2]}>')
            body += f"<tr>{''.join(cells)}</tr>"
    names = ["Kurs", "Zeit"]
    names.insert(at, "Tag")
    records = found(f"<table>{row(*names, cell='<th>{}</th>')}{body}</table>")
    assert [[record["tag"], record["kurs"], record["zeit"]] for record in records] == COURSES


def test_a_cell_that_spans_columns_shifts_no_other():
    rows = [[day, name, time, f"{11 + 7 * at},50 €"] for at, (day, name, time) in enumerate(COURSES)]
    body = "".join(
        f'<tr><td>{day}<td colspan="2">{name}<td>{fee}' if at % 4 == 1 else row(day, name, time, fee)
        for at, (day, name, time, fee) in enumerate(rows)
    )
    records = found(f"<table><tr><th>Tag<th>Kurs<th>Zeit<th>Preis{body}</table>")
    assert [[record["kurs"], record["preis"]] for record in records] == [[name, fee] for _, name, _, fee in rows]


GROUPS = {
    "rows": (f"<table>{HEAD}{{}}</table>", '<tr><td colspan="2"><b>{}</b></td></tr>{}', "<tr><td>{}<td>{}</tr>"),
    "bodies": (f"<table>{HEAD}{{}}</table>", '<tbody><tr><th colspan="2">{}</tr>{}</tbody>', "<tr><td>{}<td>{}</tr>"),
    "captions": ("{}", f"<table><caption>{{}}</caption>{HEAD}{{}}</table>", "<tr><td>{}<td>{}</tr>"),
    "lists": ("{}", "<h2>{}</h2><ul>{}</ul>", "<li><b>{}</b> <time>{}</time></li>"),
    "divisions": ("{}", '<div class="tag">{}</div>{}', '<div class="k"><b>{}</b> <i>{}</i></div>'),
    "sections": ("{}", "<section><h3>{}</h3>{}</section>", '<div class="k"><h4>{}</h4><p>{}</p></div>'),
}


@pytest.mark.parametrize(("around", "group", "item"), GROUPS.values(), ids=GROUPS)
def test_a_groups_heading_is_a_field_of_its_records(around, group, item):
    groups = (group.format(day, "".join(item.format(*course) for course in courses)) for day, courses in DAYS.items())
    records = found(around.format("".join(groups)))
    assert [[record.pop("group"), *record.values()] for record in records] == COURSES


def test_headings_on_two_levels_are_two_fields():
    body, expected = "", []
    for week, days in {"春": ["Montag", "Dienstag"], "秋": ["Mittwoch", "Freitag"]}.items():
        body += f"<h2>{week}</h2>"
        for day in days:
            body += f"<h3>{day}</h3><ul>{''.join('<li><b>{}</b> <i>{}</i>'.format(*entry) for entry in DAYS[day])}</ul>"
            expected += [[*entry, week, day] for entry in DAYS[day]]
    assert values(body) == expected


FEES = [[name, f"{11 + 7 * at},50 €"] for at, (_, name, _) in enumerate(COURSES)]
STRAY_ROWS = {
    "pager": '<tr><td colspan="2"><b>1</b> <a href="?s=2">2</a> <a href="?s=3">3</a></td></tr>',
    "total": row("Summe", "355,50 €"),
    "bold total": row("合計", "355,50 €", cell="<td><b>{}</b></td>"),
    "footer": f"<tfoot>{row('Mittel', '39,50 €')}</tfoot>",
}


@pytest.mark.parametrize("stray", STRAY_ROWS.values(), ids=STRAY_ROWS)
def test_rows_of_page_links_and_totals_are_no_records(stray):
    assert values(f"<table><tr><th>Kurs<th>Preis</tr>{''.join(row(*fee) for fee in FEES)}{stray}</table>") == FEES


PHONES = {
    "Modèle": ["Aster", "Brume Pro", "Cèdre", "Dune Mini"],
    "Prix": ["199,00 €", "449,00 €", "329,90 €", "149,50 €"],
    "Poids": ["181 g", "203 g", "190 g", "142 g"],
    "Couleur": ["noir", "bleu nuit", "vert", "sable"],
    "Sortie": ["03/02/2021", "14/09/2022", "30/05/2023", "11/11/2020"],
}


@pytest.mark.parametrize("head", ["<th>{}</th>", "<td><b>{}</b></td>"])
def test_a_table_with_a_kind_of_value_in_each_row_has_a_record_in_each_column(head):
    body = "".join(row(*texts).replace("<tr>", "<tr>" + head.format(name)) for name, texts in PHONES.items())
    names = [name.lower() for name in PHONES]
    assert found(f"<table>{body}</table>") == [
        dict(zip(names, texts, strict=True)) for texts in zip(*PHONES.values(), strict=True)
    ]


def test_a_table_of_numbers_keeps_its_rows_as_records():
    rows = [[name, *(str(101 + 37 * at * year % 800) for year in (3, 5, 11))] for at, (name, _) in enumerate(FEES)]
    assert (
        values(f"<table><tr><th>Kurs<th>Anno A<th>Anno B<th>Anno C{''.join(row(*cells) for cells in rows)}</table>")
        == rows
    )


def test_a_total_after_hundreds_of_rows_is_no_record():
    rows = [[f"Posten {chr(65 + at % 26)}{chr(97 + at // 26)}", str(10 + at * 7 % 90)] for at in range(300)]
    total = row("Summe", sum(int(amount) for _, amount in rows), cell="<td><b>{}</b></td>")
    assert (
        values(f"<table><tr><th>Posten<th>Betrag</tr>{''.join(row(*cells) for cells in rows)}{total}</table>") == rows
    )


GRIDS = {
    "plain cells": ("<table>{}</table>", "<tr>{}</tr>", "<td>{}</td>"),
    "no end tags": ("<table>{}</table>", "<tr>{}", "<td>{}"),
    "divisions": ("<div>{}</div>", '<div class="r">{}</div>', "<div>{}</div>"),
    "list items": ("<ul>{}</ul>", "<li>{}</li>", "<span>{}</span>"),
}


@pytest.mark.parametrize(("around", "item", "cell"), GRIDS.values(), ids=GRIDS)
def test_headings_that_are_built_like_the_records_name_the_fields(around, item, cell):
    def listed(rows):
        body = "".join(item.format("".join(map(cell.format, texts))) for texts in [("Kurs", "Preis"), *rows])
        return pagelet.Page(f"<h1>Liste</h1>{around.format(body)}", "https://x.test/")

    later = [["Kurs für Kinder", "0,00 €"], ["Preis der Stadt", "3,00 €"], *FEES]
    assert pagelet.discover([listed(FEES)]).extract(listed(later)) == [{"kurs": a, "preis": b} for a, b in later]


def test_a_first_record_with_no_digits_stays_below_marked_headings():
    rows = [["Probestunde", "gratis"], *FEES]
    assert values(f"<table>{HEAD}{''.join(row(*texts) for texts in rows)}</table>") == rows


def test_links_that_sort_a_list_are_no_records():
    lines = "".join(f'<a href="f{at}.gz">{name}</a> {at + 10}.03.2021\n' for at, (name, _) in enumerate(FEES))
    records = found(f'<pre><a href="?C=N">Name</a> <a href="?C=M">Geändert</a><hr>{lines}<hr></pre>')
    assert [record["title"] for record in records] == [name for name, _ in FEES]


@pytest.mark.parametrize(
    "item",
    [
        '<div class="r"><a href="/k/{}">{}</a><br><small>{}</small>',
        '<font size=2><a href="/k/{}">{}</a> <i>{}</i><br>',
        '<dd><li><a href="/k/{}">{}</a> <i>{}</i><p>',
    ],
    ids=["div", "font", "dd"],
)
def test_records_that_lack_their_end_tags_are_a_list(item):
    records = found("".join(item.format(at, *texts) for at, texts in enumerate(FEES)))
    assert [[record["title"], record["price"]] for record in records] == FEES


def test_a_menu_that_is_a_sibling_of_the_records_is_none():
    menu = '<div id="top"><a href="/">Start</a> <a href="/s">Suche</a> <a href="/h">Hilfe</a></div>'
    body = "".join(
        f'<div class="r"><a href="/k/{at}">{name}</a><i>{fee}</i></div>' for at, (name, fee) in enumerate(FEES)
    )
    assert [record["title"] for record in found(menu + body + menu)] == [name for name, _ in FEES]


def test_a_table_with_no_links_or_digits_is_a_list():
    rows = [[name, day] for day, name, _ in COURSES[:5]]
    assert values(f"<table>{HEAD}{''.join(row(*texts) for texts in rows)}</table>") == rows


def test_the_heading_of_a_dialog_between_the_records_is_no_group():
    choices = "".join(f"<label>{name}</label>" for name, _ in FEES)
    items = [f'<div class="r"><b>{name}</b> <i>{fee}</i></div>' for name, fee in FEES]
    items[0:0], items[6:6] = ([f"<dialog><h2>{name}</h2>{choices}</dialog>"] for name in ("Sortieren", "Merken"))
    assert values("".join(items)) == FEES


def test_each_column_of_links_with_one_wording_gives_its_urls():
    body = "".join(
        row(f"0{at}.05.2024", f'<a href="/a/{at}.pdf">PDF</a>', f'<a href="/p/{at}.pdf">PDF</a>') for at in range(1, 9)
    )
    first = found(f"<table><tr><th>Data<th>Ordine<th>Verbale{body}</table>")[0]
    assert (first["link"], first["verbale_link"]) == ("https://x.test/a/1.pdf", "https://x.test/p/1.pdf")


def test_a_page_whose_records_lack_their_end_tags_is_not_taken_for_cut_off(tmp_path):
    body = "".join(f'<div class="r"><b>{name}</b><br><small>{fee}</small>' for name, fee in FEES)
    (tmp_path / "list.html").write_text(f"<html><meta charset=utf-8><body><h1>Liste</h1>{body}</body></html>", "utf-8")
    assert [[record["title"], record["price"]] for record in pagelet.crawl(str(tmp_path / "list.html"))] == FEES


def test_rows_that_open_below_each_record_do_not_turn_the_table():
    details = '<tr class="collapse"><td colspan=3><dl><dt>Raum</dt><dd>{}</dd></dl></td></tr>'
    body = "".join(row(*course) + details.format(100 + 7 * at) for at, course in enumerate(COURSES))
    records = found(f"<table>{row('Tag', 'Kurs', 'Zeit', cell='<th>{}</th>')}{body}</table>")
    assert [[record["tag"], record["kurs"], record["zeit"]] for record in records] == COURSES


def test_rows_of_notes_belong_to_the_record_above():
    notes = (
        "<tr><td></td><td><i>Der Kurs {0} beginnt in diesem Halbjahr eine Woche später als angekündigt.</i></td></tr>",
        '<tr><td></td><td><a href="/plan/{0}">Raumplan {0}</a></td></tr>',
    )
    counts = zip(COURSES, (2, 1, 0, 1, 2, 2, 0, 1, 1), strict=True)
    first = '<tr><td class="kurs">{0}</td><td class="zeit">{1}</td></tr>'
    body = "".join("".join([first, *notes[:count]]).format(name, time) for (_, name, time), count in counts)
    assert [record["time"] for record in found(f"<table>{body}</table>")] == [time for _, _, time in COURSES]


def test_a_list_is_found_on_each_page_though_its_records_differ_in_markup():
    layouts = ('<li><a href="/k/{2}">{1}</a> <time>{2}</time></li>', "<li><h3><a href=/k/{2}>{1}</a></h3><p><b>{2}</b>")
    lists = ("".join(layout.format(*course) for course in COURSES[at::2]) for at, layout in enumerate(layouts))
    pages = [pagelet.Page(f'<h1>Kurse</h1><ul id="kurse">{listed}</ul>', "https://x.test/") for listed in lists]
    wrapper = pagelet.discover(pages)
    assert [len(wrapper.extract(page)) for page in pages] == [5, 4]


POST = '<h{0} class="t"><a href="/kurs/{3}">{2}</a></h{0}><span class="day">{1}</span> <time class="at">{3}</time>'


@pytest.mark.parametrize(
    ("lead", "rest", "item"),
    [
        ('<article class="big">{}<p>Neu bei uns.</p></article>', "<div>{}</div>", "<article>{}</article>"),
        ("<aside><article>{}</article></aside>", "<h2>Weitere</h2><ol>{}</ol>", "<li><article>{}</article></li>"),
    ],
)
def test_a_featured_record_before_the_list_is_its_first(lead, rest, item):
    others = "".join(item.format(POST.format(3, *course)) for course in COURSES[1:])
    records = found(lead.format(POST.format(2, *COURSES[0])) + rest.format(others))
    assert [record["title"] for record in records] == [name for _, name, _ in COURSES]
    assert "group" not in records[0]


def test_a_featured_record_that_the_list_repeats_is_taken_once():
    posts = "".join(f"<article>{POST.format(3, *course)}</article>" for course in COURSES)
    assert len(found(f"<header><div>{POST.format(2, *COURSES[4])}</div></header><div>{posts}</div>")) == len(COURSES)


def test_misnested_tags_cost_at_most_their_own_fields():
    item = (
        "<li><a href=/i/{0}>Item {1} n{0}</a><i class=a>Tel.<tr>12<i class='fa fa-bed'></i>{1}</tr>"
        "<pre><span>Price:{1}</span><dd class=a>12<i class='fa fa-bed'></i></dd></pre><th>${0}.25</li>"
    )
    items = "".join(item.format(*pair) for pair in enumerate(["oak", "elm", "birch", "cedar", "lamp", "desk"]))
    assert len(found(f"<ul>{items}")) == 6
