"""Lists that are not one flat run of similar items, each learned from a flat example."""

from itertools import starmap

import pytest

import pagelet
from pagelet.errors import LearningError

COURSES = {
    "Lundi": [("Poterie", "Salle 4"), ("Aquarelle", "Salle 12"), ("Reliure", "Salle 7")],
    "Mardi": [("Chorale", "Salle 2")],
    "Jeudi": [("Escrime", "Salle 31"), ("Théâtre", "Salle 9")],
    "Samedi": [("Couture", "Salle 15"), ("Échecs", "Salle 6"), ("Gravure", "Salle 20")],
}
FLAT = [{"day": day, "course": course, "room": room} for day, held in COURSES.items() for course, room in held]


@pytest.fixture
def learned(tmp_path, crawled):
    """Teaches on a saved page, and gives the records of a complete crawl with the saved wrapper."""

    def run(body, *examples, then=None):
        def whole(content):
            menu = '<nav><h2>Menu</h2><ul><li><a href="#a">Accueil</a><li><a href="#c">Contact</a></ul></nav>'
            return f'<!doctype html><meta charset="utf-8"><title>Atelier</title>{menu}<main>{content}</main>'

        (tmp_path / "page.html").write_text(whole(body))
        pagelet.teach(tmp_path / "page.html", list(examples)).save(tmp_path / "w.json")
        (tmp_path / "page.html").write_text(whole(then or body))
        return crawled(pagelet.load(tmp_path / "w.json"))

    return run


def grouped(group, item, around="{}", groups=COURSES):
    return around.format(
        "".join(group.format(day=day, items="".join(item.format(*one) for one in held)) for day, held in groups.items())
    )


ROW = "<tr><td>{}</td><td>{}</td></tr>"
CARD = '<div class="c"><b>{}</b> <span>{}</span></div>'
GROUPINGS = {
    "a wide cell": ("<tr><td colspan=2>{day}</td></tr>{items}", ROW, "<table><tr><th>Cours<th>Lieu</tr>{}</table>"),
    "a bold wide cell": ("<tr><td colspan=2><b>{day}</b></td></tr>{items}", ROW, "<table>{}</table>"),
    "a row with a class": ('<tr class="j"><td>{day}</td><td></td></tr>{items}', ROW, "<table>{}</table>"),
    "a tbody each": ("<tbody><tr><th colspan=2>Jour : {day}</th></tr>{items}</tbody>", ROW, "<table>{}</table>"),
    "captions": ("<table><caption>{day}</caption><tr><th>Cours<th>Lieu</tr>{items}</table>", ROW),
    "sibling headings": ("<h2>{day}</h2>{items}", CARD),
    "headings with counts": ('<h3><a href="#x">{day}</a> <small>(cours)</small></h3><div>{items}</div>', CARD),
    "sections": ('<section><div class="t"><span>{day}</span></div><div>{items}</div></section>', CARD),
    "details": ("<details><summary>{day}</summary><ul>{items}</ul></details>", "<li><i>{}</i> <span>{}</span>"),
    "items of one list": ('<li class="sep">{day}</li>{items}', "<li><i>{}</i> <span>{}</span></li>", "<ul>{}</ul>"),
    "nested lists": ("<li>{day}<ul>{items}</ul></li>", "<li><i>{}</i> <span>{}</span></li>", "<ol>{}</ol>"),
    "definitions": ("<h4>{day}</h4><dl>{items}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "terms": ("<dt>{day}</dt>{items}", "<dd><em>{}</em> <span>{}</span></dd>", "<dl>{}</dl>"),
    "a table each, with a note": (
        "<h2>{day}</h2><p>Programme du {day}.</p><table><thead><tr><th>Cours<th>Lieu</thead>{items}</table>",
        ROW,
    ),
    "a class each": ('<tr class="{day}"><th colspan=2>{day}</th></tr>{items}', ROW, "<table>{}</table>"),
    "bold lines": ("<p><b>{day}</b></p>{items}", "<p><a href='#{0}'>{0}</a> <span>{1}</span></p>"),
    "lines": ("<h3>{day}</h3>{items}", "<b>{}</b> <i>{}</i><br>"),
    "bare lines": ("<h3>{day}</h3>{items}", "<b>{}</b> {}<br>"),
    "one text": ("<h3>{day}</h3><ul>{items}</ul>", "<li>{} – {}</li>"),
}


@pytest.mark.parametrize("examples", [[0], [3], [1, 5]], ids=str)
@pytest.mark.parametrize("layout", GROUPINGS)
def test_records_inherit_their_heading(learned, layout, examples):
    assert learned(grouped(*GROUPINGS[layout]), *(FLAT[index] for index in examples)) == FLAT


def test_two_groups_are_not_one_value_of_the_page(learned):
    body = grouped(*GROUPINGS["sibling headings"], groups={day: COURSES[day] for day in ("Lundi", "Samedi")})
    assert learned(body, FLAT[0]) == FLAT[:3] + FLAT[6:]


def test_a_page_with_one_group_row_teaches_the_groups_of_others(learned):
    one = grouped(*GROUPINGS["a wide cell"], groups={"Lundi": COURSES["Lundi"]})
    assert learned(one, FLAT[0], then=grouped(*GROUPINGS["a wide cell"])) == FLAT


def test_one_inner_value_under_headings(learned):
    expected = [{"day": one["day"], "course": one["course"]} for one in FLAT]
    assert learned(grouped("<h3>{day}</h3><ul>{items}</ul>", "<li>{}</li>"), expected[0]) == expected


def test_a_record_with_several_paragraphs_is_no_group(learned):
    body = grouped("<article><h3>{day}</h3>{items}</article>", "<p>{}</p>")
    expected = [{"day": day, "first": held[0][0]} for day, held in COURSES.items()]
    assert learned(body, expected[0]) == expected


STORE = {
    "Nord": {"Berlin": {"Mitte": 2, "Pankow": 1}, "Kiel": {"Wik": 3}},
    "Süd": {"Ulm": {None: 2, "Söflingen": 2}},
    "West": {"Bonn": {"Beuel": 1}, "Essen": {"Steele": 2}},
}


@pytest.mark.parametrize(
    "levels",
    [
        ("<h2>{}</h2>{}", "<h3>{}</h3>{}", "<h4>{}</h4>{}", "{}"),
        (*tuple(f'<div class="{name}"><p class="{name}-name">{{}}</p>{{}}</div>' for name in "xyz"), "{}"),
        (*tuple(f'<tr><th colspan=2 class="level{depth}">{{}}</th></tr>{{}}' for depth in "123"), "<table>{}</table>"),
    ],
)
def test_headings_of_three_levels_end_with_the_level_above(learned, levels):
    expected, item = [], ROW if "table" in levels[3] else CARD

    def shown(groups, names):
        if isinstance(groups, int):
            own = [
                (f"Laden {chr(65 + len(expected) + n)}", f"{30 + 7 * (len(expected) + n)} m²") for n in range(groups)
            ]
            expected.extend(
                dict(zip(("region", "town", "part", "shop", "size"), names + one, strict=True)) for one in own
            )
            return "".join(item.format(*one) for one in own)
        parts = ((name, shown(inner, (*names, name))) for name, inner in groups.items())
        return "".join(levels[len(names)].format(name, inner) if name else inner for name, inner in parts)

    body = levels[3].format(shown(STORE, ()))
    assert learned(body, expected[0]) == expected


@pytest.mark.parametrize("examples", [[0], [2], [3], [0, 1]], ids=str)
@pytest.mark.parametrize("row", ["{span}<td>{0}<td>{1}", "<td>{0}{span}<td>{1}", "<td>{0}<td>{1}{span}"])
@pytest.mark.parametrize("cell", ["td", "th"])
def test_a_cell_that_spans_rows_belongs_to_each(learned, cell, row, examples):
    rows = (
        "<tr>" + row.format(*one, span="" if index else f"<{cell} rowspan={len(held)}>{day}")
        for day, held in COURSES.items()
        for index, one in enumerate(held)
    )
    assert learned(f"<table>{''.join(rows)}</table>", *(FLAT[index] for index in examples)) == FLAT


@pytest.mark.parametrize("example", [0, 4, 10])
def test_cells_of_two_columns_span_rows(learned, example):
    rows, expected = [], []
    for region, towns in STORE.items():
        lead = f"<td rowspan={sum(sum(parts.values()) for parts in towns.values())}>{region}</td>"
        for town, parts in towns.items():
            lead += f"<td rowspan={sum(parts.values())}>{town}</td>"
            for _ in range(sum(parts.values())):
                shop, size = f"Laden {chr(65 + len(rows))}", f"{30 + 7 * len(rows)} m²"
                rows.append(f"<tr>{lead}<td>{shop}</td><td>{size}</td></tr>")
                expected.append({"region": region, "town": town, "shop": shop, "size": size})
                lead = ""
    assert learned(f"<table>{''.join(rows)}</table>", expected[example]) == expected


@pytest.mark.parametrize("example", [0, 1])
def test_a_cell_that_spans_columns_fills_each(learned, example):
    days = [
        {"course": one["course"], "am": f"{8 + n}h", "pm": f"{8 + n if n % 4 == 1 else 14 + n}h", "room": one["room"]}
        for n, one in enumerate(FLAT)
    ]
    row = "<tr><th>{course}<td>{am}<td>{pm}<td>{room}", "<tr><th>{course}<td colspan=2>{am}<td>{room}"
    body = "".join(row[one["am"] == one["pm"]].format(**one) for one in days)
    assert learned(f"<table>{body}</table>", days[example]) == days


PLANS = [
    {"plan": plan, "price": f"{9 + 14 * n},90 €", "space": f"{50 * 2**n} GB", "help": help}
    for n, (plan, help) in enumerate({"Básico": "Foro", "Hogar": "Correo", "Oficina": "Chat", "Empresa": "Fax"}.items())
]


@pytest.mark.parametrize("example", [0, 2])
@pytest.mark.parametrize("label", ["<th>{}</th>", "<td>{}</td>", "<td><b>{}:</b></td>", ""])
def test_records_in_columns(learned, label, example):
    names = {"plan": "Tarifa", "price": "Precio", "space": "Espacio", "help": "Ayuda"}
    rows = (label.format(text) + "".join(f"<td>{one[name]}</td>" for one in PLANS) for name, text in names.items())
    assert learned("<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>", PLANS[example]) == PLANS


BILLS = [{"item": one["course"], "cost": f"{12 + 7 * n},{15 + 9 * n}"} for n, one in enumerate(FLAT)]
BILL = "<tr><td>{item}</td><td>{cost}</td></tr>"


def total(bills):
    return f"{sum(float(one['cost'].replace(',', '.')) for one in bills):.2f}".replace(".", ",")


def rows_of(bills, row=BILL):
    return "".join(row.format(**one) for one in bills)


@pytest.mark.parametrize(
    "last",
    [
        f"<tr><td>Summe</td><td>{total(BILLS)}</td></tr>",
        f'<tr class="s"><td>合計</td><td>{total(BILLS)}</td></tr>',
        "</tbody><tfoot><tr><td>Mittel</td><td>40,51</td></tr></tfoot><tbody>",
        '<tr><td colspan="2"><b>1</b> <a href="#2">2</a> <a href="#3">3</a></td></tr>',
        "<tr><th>Alle Seiten</th><th>9.120,00</th></tr>",
    ],
)
def test_a_last_row_that_is_no_record(learned, last):
    assert learned(f"<table><tbody>{rows_of(BILLS)}{last}</tbody></table>", BILLS[0]) == BILLS


def test_a_total_of_all_pages_in_a_cell_that_spans(learned):
    rows = rows_of(BILLS, "<tr><td>{item}</td><td>Stück</td><td>{cost}</td></tr>")
    last = '<tr><td colspan="2">Gesamt</td><td>9.120,00</td></tr>'
    assert learned(f"<table>{rows}{last}</table>", BILLS[0]) == BILLS


def test_subtotals_under_group_headings(learned):
    parts = {"Frühling": BILLS[:3], "Sommer": BILLS[3:5], "Herbst": BILLS[5:]}
    body = "".join(
        f"<tr><th colspan=2>{name}</th></tr>{rows_of(bills)}<tr class=s><td>Summe {name}<td>{total(bills)}"
        for name, bills in parts.items()
    )
    expected = [{"season": name, **bill} for name, bills in parts.items() for bill in bills]
    assert learned(f"<table>{body}<tr class=t><td>Gesamt</td><td>{total(BILLS)}</td></table>", expected[0]) == expected


def test_a_total_in_a_list_of_cards(learned):
    card = "<li><span>{item}</span> <span>{cost}</span></li>"
    last = f'<li class="t"><span>Totaal</span> <span>{total(BILLS)}</span></li>'
    assert learned(f"<ul>{rows_of(BILLS, card)}{last}</ul>", BILLS[0]) == BILLS


@pytest.mark.parametrize(("figure", "marked"), [(total, False), (lambda bills: bills[1]["cost"] + "5", True)])
def test_rows_between_runs_of_records_are_known_by_their_sum_or_by_one_marked(learned, figure, marked):
    parts = {"Frühling": BILLS[:3], "Sommer": BILLS[3:6], "Herbst": BILLS[6:]}
    body = "".join(
        f"{rows_of(bills)}<tr><td><i>{name}</i></td><td><i>{figure(bills)}</i></td></tr>"
        for name, bills in parts.items()
    )
    examples = [BILLS[0], *[{"item": "Frühling", "_not": True}] * marked]
    assert learned(f"<table>{body}</table>", *examples) == BILLS


def thread(number, replies, opening):
    posts = [{"by": FLAT[number + n]["course"], "text": f"Texte {n} du sujet {number}"} for n in range(replies + 1)]
    shown = "".join(
        f'<article class="{"" if n else opening} msg"><cite>{post["by"]}</cite><p>{post["text"]}</p></article>'
        for n, post in enumerate(posts)
    )
    record = {"topic": f"Sujet {number}", "replies": posts[1:]}
    return pagelet.Page(f"<h1>Sujet {number}</h1><div>{shown}</div>"), record


def test_an_empty_list_in_an_example_is_obeyed():
    threads = [thread(number, replies, "op") for number, replies in enumerate([2, 0, 3, 0, 1])]
    wrapper = pagelet.learn(threads[:2], unlabelled=[page for page, _ in threads[2:]])
    assert [wrapper.extract(page) for page, _ in threads] == [[record] for _, record in threads]


def test_an_empty_list_that_no_rule_can_obey_is_refused():
    (full, record), (other, _) = thread(0, 2, ""), thread(3, 2, "")
    posts = [{"by": FLAT[0]["course"], "text": "Texte 0 du sujet 0"}, *record["replies"]]
    with pytest.raises(LearningError, match="has no replies"):
        pagelet.learn([(full, record | {"replies": posts}), (other, {"topic": "Sujet 3", "replies": []})])


def test_two_examples_that_would_give_one_column_are_joined_into_one_record():
    cell = '<td><div class="{}">{}</div></td>'
    body = "".join(
        f"<tr>{cell.format('k', one['room'])}{cell.format('v', one['course'])}</tr><tr><td></td>{cell.format('n', '…')}"
        for one in FLAT
    )
    page = pagelet.Page(f"<table>{body}</table>")
    wrapper = pagelet.learn([(page, [{"room": "Salle 4"}, {"course": "Poterie"}])])
    assert wrapper.extract(page) == [{"room": one["room"], "course": one["course"]} for one in FLAT]


@pytest.mark.parametrize(
    "item",
    [
        '<li>{badge}<div><a href="/{course}">{course}</a> <span>{room}</span></div></li>',
        "<li><b>{day}</b><table><tr><td>{course}</td><td>{room}</td></tr><tr><td>12.03.<td>€ 4,50</table>",
    ],
)
def test_a_badge_or_a_title_stays_in_its_own_record(learned, item):
    expected = [one | {"day": one["day"] if n % 4 == 0 or "badge" not in item else None} for n, one in enumerate(FLAT)]
    body = "".join(item.format(**one, badge=f"<p>{one['day']}</p>" if one["day"] else "") for one in expected)
    assert learned(f"<ol>{body}</ol>", expected[0]) == expected


def test_records_that_each_hide_several_more_raise_a_doubt():
    def notes(day):
        return "".join(f"<p>Note {number} pour {day}</p>" for number in range(12))

    body = "".join(
        f"<article><h3>{day}</h3>{notes(day)}{''.join(CARD.format(*one) for one in held)}</article>"
        for day, held in COURSES.items()
    )
    wrapper = pagelet.learn([(pagelet.Page(body), [FLAT[0]])])
    assert ("Poterie", ["Poterie", "Aquarelle", "Reliure"]) in [doubt.readings for doubt in wrapper.doubts]


def test_a_record_whose_one_cell_spans_the_table_is_kept(learned):
    rows = ('<tr><td><img src="a.png"></td><td class="n">{}</td></tr>', '<tr><td class="n" colspan=2>{}</td></tr>')
    body = "".join(rows[index > 5].format(one["course"]) for index, one in enumerate(FLAT))
    assert learned(f"<table>{body}</table>", {"course": "Poterie"}) == [{"course": one["course"]} for one in FLAT]


BOOKS = [
    {"title": "Το τρίτο στεφάνι", "author": "Ταχτσής", "price": "14,90 €"},
    {"title": "Η φόνισσα", "author": "Παπαδιαμάντης", "price": "8,50 €"},
    {"title": "Λωξάντρα", "author": "Ιορδανίδου", "price": "12,00 €"},
    {"title": "Ματωμένα χώματα", "author": "Σωτηρίου", "price": "16,20 €"},
    {"title": "Το κιβώτιο", "author": "Αλεξάνδρου", "price": "13,75 €"},
    {"title": "Αιολική γη", "author": "Βενέζης", "price": "11,30 €"},
    {"title": "Ερόικα", "author": "Πολίτης", "price": "9,95 €"},
]
HEADINGS = {"title": "Τίτλος", "author": "Συγγραφέας", "price": "Τιμή"}
TOTAL = {"title": "Σύνολο", "author": "", "price": "86,60 €"}


def each(cell, around="{}", books=BOOKS):
    """`cell` is filled with each value and its heading, and `around` with each book's cells."""
    return "".join(
        around.format("".join(cell.format(value, label=HEADINGS[name]) for name, value in book.items()))
        for book in books
    )


BOOK_ROWS = each("<td>{}</td>", "<tr>{}</tr>")
BOOK_LISTS = {
    "labelled rows": "<table>{}</table>".format(each("<tr><th>{label}</th><td>{}</td></tr>")),
    "labelled terms": "<dl>{}</dl>".format(each("<dt>{label}</dt><dd>{}</dd>")),
    "bold headings and a total on top": "<table>{}{}</table>".format(
        each("<td><b>{}</b></td>", "<tr>{}</tr>", [HEADINGS, TOTAL]), BOOK_ROWS
    ),
    "a control on top": '<table><tr><td>1 <td><td align=right><a href="#s">Σειρά</a></tr>{}{}</table>'.format(
        each("<td>{}</td>", "<tr class=h>{}</tr>", [HEADINGS]), BOOK_ROWS
    ),
    "plain headings that come again": "<table>{0}{1}{0}{2}</table>".format(
        *(each("<td>{}</td>", "<tr>{}</tr>", books) for books in ([HEADINGS], BOOKS[:3], BOOKS[3:]))
    ),
    "unclosed blocks": each("<span>{}</span> ", "<div class=b>{}"),
    "unclosed fonts": each("<i>{}</i> ", "<font size=2>{}<br>"),
    "roles": each('<span role="columnheader">{}</span>', '<div role="row">{}</div>', [HEADINGS])
    + each('<span role="cell">{}</span>', '<div role="row">{}</div>', [*BOOKS, TOTAL]),
}


@pytest.mark.parametrize("example", [0, -1])
@pytest.mark.parametrize("layout", BOOK_LISTS)
def test_records_and_headings_that_only_their_texts_tell_apart(learned, layout, example):
    assert learned(BOOK_LISTS[layout], BOOKS[example]) == BOOKS


@pytest.mark.parametrize("example", [0, -1])
def test_a_second_row_that_some_records_have_belongs_to_them(learned, example):
    books = [book | {"note": None if n in (2, 5) else f"Έκδοση {book['title'][::-1]}"} for n, book in enumerate(BOOKS)]
    rows = (
        each("<td>{}</td>", "<tr>{}</tr>", [book])
        + (f"<tr><td colspan=3>{noted['note']}</td></tr>" * bool(noted["note"]))
        for book, noted in zip(BOOKS, books, strict=True)
    )
    assert learned(f"<table>{''.join(rows)}</table>", books[example]) == books


TARIFFS = [
    {"plan": "ひかり", "fee": "980円", "data": "3GB", "calls": "なし"},
    {"plan": "のぞみ", "fee": "1,980円", "data": "20GB", "calls": "5分"},
    {"plan": "はやぶさ", "fee": "2,980円", "data": "50GB", "calls": "なし"},
    {"plan": "かがやき", "fee": "4,480円", "data": "100GB", "calls": "なし"},
    {"plan": "つばさ", "fee": "550円", "data": "1GB", "calls": "10分"},
]


@pytest.mark.parametrize("example", [0, 2])
@pytest.mark.parametrize("tables", [[TARIFFS], [TARIFFS[:3], TARIFFS[3:]]], ids=["one table", "two"])
def test_records_in_columns_whose_values_recur_in_other_columns(learned, tables, example):
    def table(plans):
        rows = (f"<tr><th>{name}</th>{''.join(f'<td>{plan[name]}</td>' for plan in plans)}</tr>" for name in TARIFFS[0])
        return f"<table>{''.join(rows)}</table>"

    assert learned("".join(map(table, tables)), TARIFFS[example]) == TARIFFS


def test_headings_in_plain_nested_lists(learned):
    weeks = {"Hiver": dict(list(COURSES.items())[:2]), "Été": dict(list(COURSES.items())[2:])}
    days = {
        term: grouped("<li>{day}<ul>{items}</ul></li>", "<li><b>{}</b>, <i>{}</i></li>", groups=held)
        for term, held in weeks.items()
    }
    expected = [{"term": "Hiver" if record["day"] in weeks["Hiver"] else "Été", **record} for record in FLAT]
    body = "".join(f"<li>{term}<ul>{inner}</ul></li>" for term, inner in days.items())
    assert learned(f"<ul>{body}</ul>", expected[0]) == expected


def test_a_notice_in_place_of_an_inner_list_is_no_item(learned):
    days = COURSES | {"Vendredi": [], "Dimanche": []}
    expected = [
        {"day": day, "held": [{"course": name, "room": room} for name, room in held]} for day, held in days.items()
    ]
    lists = {day: "".join("<li><b>{}</b> <i>{}</i></li>".format(*pair) for pair in held) for day, held in days.items()}
    body = "".join(
        f"<section><h3>{day}</h3><ol>{items or '<li><b>Fermé</b></li>'}</ol></section>" for day, items in lists.items()
    )
    assert learned(body, expected[0]) == expected


@pytest.mark.parametrize(
    "group",
    [
        "<tr><th>{day}</th><th>Lieu</th></tr>{items}",
        "<tr><th colspan=2>{day}</th></tr>{items}<tr><td colspan=2>Fin</td><td>1</td></tr>",
    ],
    ids=["named in its column headings", "with a last row"],
)
def test_groups_with_rows_that_resemble_records(learned, group):
    assert learned(grouped(group, ROW, "<table>{}</table>"), FLAT[3]) == FLAT


def test_a_row_with_only_a_cell_that_spans_rows_is_no_record(learned):
    rows = (
        f"<tr><td rowspan={len(held) + 1}>{day}</td></tr>{''.join(starmap(ROW.format, held))}"
        for day, held in COURSES.items()
    )
    assert learned(f"<table>{''.join(rows)}</table>", FLAT[0]) == FLAT


def test_equal_values_in_a_column_are_read_from_their_own_rows(learned):
    plans = [("Basis", "€ 4", "ja", "nee"), ("Plus", "€ 9", "ja", "ja"), ("Team", "€ 25", "nee", "ja")]
    expected = [dict(zip(("plan", "price", "mail", "help"), plan, strict=True)) for plan in plans]
    rows = (f"<tr><th>{name}</th>{''.join(f'<td>{plan[name]}</td>' for plan in expected)}</tr>" for name in expected[0])
    assert learned(f"<table>{''.join(rows)}</table>", expected[1]) == expected


def test_a_pager_in_a_row_of_ordinary_cells_is_no_record():
    pager = '<tr><td></td><td>1 / 2</td><td><a href="?page=2">»</a></td></tr>'
    shown = pagelet.Page(f"<table>{BOOK_ROWS}{pager}</table>".encode(), url="http://example.test/")
    assert pagelet.learn([(shown, BOOKS[:1])]).extract(shown) == BOOKS


def test_a_value_after_a_wide_cell_is_not_taken_for_misplaced(learned):
    shops = [
        ("Lisboa", "08:00", "20:00", "Ana"),
        ("Porto", "fechado", "fechado", "Rui"),
        ("Faro", "09:30", "18:00", "Inês"),
        ("Évora", "10:00", "17:30", "Tomé"),
        ("Braga", "obras", "obras", "Marta"),
        ("Viseu", "07:45", "19:15", "Nuno"),
        ("Beja", "08:15", "16:00", "Lia"),
    ]
    forms = "<tr><td>{0}<td>{1}<td>{2}<td>{3}</tr>", "<tr><td>{0}<td colspan=2>{1}<td>{3}</tr>"
    rows = "".join(forms[shop[1] == shop[2]].format(*shop) for shop in shops)
    expected = [dict(zip(("shop", "opens", "closes", "boss"), shop, strict=True)) for shop in shops]
    assert learned(f"<table><tr><th>Loja<th>Abre<th>Fecha<th>Gerente</tr>{rows}</table>", expected[0]) == expected


def test_plain_headings_over_two_columns_of_numbers_are_no_record(learned):
    rows = "".join(f"<tr><td>{book['title']}<td>{book['price']}<td>{120 + 31 * n}" for n, book in enumerate(BOOKS))
    books = [{"title": book["title"], "price": book["price"]} for book in BOOKS]
    assert learned(f"<table><tr><td>Τίτλος<td>Τιμή<td>Σελίδες{rows}</table>", books[1]) == books
