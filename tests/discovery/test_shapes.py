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
    assert [[one["tag"], one["kurs"], one["zeit"]] for one in records] == COURSES


def test_a_cell_that_spans_columns_shifts_no_other():
    rows = [[day, name, time, f"{11 + 7 * at},50 €"] for at, (day, name, time) in enumerate(COURSES)]
    body = "".join(
        f'<tr><td>{day}<td colspan="2">{name}<td>{fee}' if at % 4 == 1 else row(day, name, time, fee)
        for at, (day, name, time, fee) in enumerate(rows)
    )
    records = found(f"<table><tr><th>Tag<th>Kurs<th>Zeit<th>Preis{body}</table>")
    assert [[one["kurs"], one["preis"]] for one in records] == [[name, fee] for _, name, _, fee in rows]


GROUPS = {
    "rows": (f"<table>{HEAD}{{}}</table>", '<tr><td colspan="2"><b>{}</b></td></tr>{}', "<tr><td>{}<td>{}</tr>"),
    "bodies": (f"<table>{HEAD}{{}}</table>", '<tbody><tr><th colspan="2">{}</tr>{}</tbody>', "<tr><td>{}<td>{}</tr>"),
    "captions": ("{}", f"<table><caption>{{}}</caption>{HEAD}{{}}</table>", "<tr><td>{}<td>{}</tr>"),
    "lists": ("{}", "<h2>{}</h2><ul>{}</ul>", "<li><b>{}</b> <time>{}</time></li>"),
    "sections": ("{}", "<section><h3>{}</h3>{}</section>", '<div class="k"><h4>{}</h4><p>{}</p></div>'),
}


@pytest.mark.parametrize(("around", "group", "item"), GROUPS.values(), ids=GROUPS)
def test_a_groups_heading_is_a_field_of_its_records(around, group, item):
    groups = (group.format(day, "".join(item.format(*one) for one in courses)) for day, courses in DAYS.items())
    records = found(around.format("".join(groups)))
    assert [[one.pop("group"), *one.values()] for one in records] == COURSES


def test_headings_on_two_levels_are_two_fields():
    body, expected = "", []
    for week, days in {"春": ["Montag", "Dienstag"], "秋": ["Mittwoch", "Freitag"]}.items():
        body += f"<h2>{week}</h2>"
        for day in days:
            body += f"<h3>{day}</h3><ul>{''.join('<li><b>{}</b> <i>{}</i>'.format(*one) for one in DAYS[day])}</ul>"
            expected += [[*one, week, day] for one in DAYS[day]]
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
    assert values(f"<table><tr><th>Kurs<th>Preis</tr>{''.join(row(*one) for one in FEES)}{stray}</table>") == FEES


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
        values(f"<table><tr><th>Kurs<th>Anno A<th>Anno B<th>Anno C{''.join(row(*one) for one in rows)}</table>") == rows
    )


def test_a_total_after_hundreds_of_rows_is_no_record():
    rows = [[f"Posten {chr(65 + at % 26)}{chr(97 + at // 26)}", str(10 + at * 7 % 90)] for at in range(300)]
    total = row("Summe", sum(int(amount) for _, amount in rows), cell="<td><b>{}</b></td>")
    assert values(f"<table><tr><th>Posten<th>Betrag</tr>{''.join(row(*one) for one in rows)}{total}</table>") == rows
