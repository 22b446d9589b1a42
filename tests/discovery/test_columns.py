"""Where discovered values begin and end, and what they are called."""

import pytest

import pagelet

NAMES = [
    "Casa del Río",
    "Ático con vistas al mar",
    "Piso en Lavapiés",
    "Finca Los Olivos",
    "Estudio céntrico",
    "Dúplex",
]
TOWNS = ["Soria", "Lugo", "Cádiz", "Lugo", "Teruel", "Soria"]
SENTENCES = [
    "La vivienda fue reformada por completo hace pocos años y conserva sus vigas.",
    "Nadie en el barrio recuerda un invierno tan largo como el que acaba de pasar.",
    "El precio me parece excesivo para una zona sin colegios ni transporte público.",
    "Fuimos a verla el sábado y la luz de la mañana entra por todas las ventanas.",
    "Conviene preguntar por los gastos de la comunidad antes de firmar cualquier papel.",
    "Mi hermana vivió allí tres años y nunca tuvo una sola queja de los vecinos.",
]


def discovered(body, url="https://x.test/buscar"):
    page = pagelet.Page(f"<!doctype html><title>Lista</title><h1>Lista</h1>{body}", url)
    wrapper = pagelet.discover([page])
    return wrapper, wrapper.extract(page)


def cards(parts):
    heading = '<div class="c"><h3><a href="/casa/{}">{}</a></h3>{}</div>'
    return discovered("".join(heading.format(at, name, parts(at)) for at, name in enumerate(NAMES)))[1]


def column(records, name):
    return [record[name] for record in records]


FIGURES = {"camas": [2, None, 3, 5, 1, 4], "baños": [1, 2, None, 3, None, 2], "metros": [80, 95, 61, 240, 33, 150]}


@pytest.mark.parametrize(
    "figure",
    ['<li><i class="fa fa-{icon}"></i> {value}</li>', "<li><div>{value}</div><div>{name}</div></li>"],
    ids=["icon", "caption"],
)
def test_figures_are_told_apart_by_their_icons_or_captions(figure):
    icons = {"camas": "bed", "baños": "bath", "metros": "ruler"}

    def figures(at):
        given = ((name, own[at]) for name, own in FIGURES.items() if own[at])
        return f"<ul>{''.join(figure.format(icon=icons[name], name=name, value=value) for name, value in given)}</ul>"

    records = cards(figures)
    for name, own in FIGURES.items():
        assert column(records, icons[name] if "icon" in figure else name) == [value and str(value) for value in own]


def test_a_tooltip_names_its_value():
    assert cards(lambda at: f'<span title="Superficie">{70 + 9 * at} m²</span>')[0]["superficie"] == "70 m²"


def test_a_searched_word_at_the_start_of_titles_stays_in_them():
    item = '<li><a href="/c/{0}"><span class="hit">Casa</span> {1}</a><p>{0}9,50 €</p></li>'
    _, records = discovered("".join(map(item.format, range(1, 7), NAMES)), "https://x.test/buscar?q=casa")
    assert column(records, "title") == [f"Casa {name}" for name in NAMES]


def test_a_prefix_of_some_titles_is_no_label():
    item = '<li><h3>{}<a class="t" href="/t/{}">{}</a></h3><p>{}</p></li>'
    prefixes = ["<span>Fijo:</span> "] * 2 + [""] * 4
    assert column(discovered("".join(map(item.format, prefixes, range(6), NAMES, TOWNS)))[1], "title") == NAMES


def test_a_link_to_another_section_is_not_one_of_the_tags():
    def links(at):
        tags = "".join(f'<a href="/tag/{tag}">{tag}</a> ' for tag in ["sol", "mar", "luz"][: 1 + at % 3])
        return f'<p>por <a href="/city/{at}">{TOWNS[at]}</a> {tags}</p>'

    assert cards(links)[1] == {
        "title": NAMES[1],
        "city": "Lugo",
        "tags": ["sol", "mar"],
        "link": "https://x.test/casa/1",
    }


def test_a_struck_price_is_not_joined_with_the_regular_ones():
    def prices(at):
        now = f'<span class="amount">{at + 2}5,00 €</span>'
        return (
            f'<p><del><span class="amount">9{at},00 €</span></del><ins>{now}</ins></p>' if at % 2 else f"<p>{now}</p>"
        )

    assert column(cards(prices), "price") == [f"{at + 2}5,00 €" for at in range(6)]


def test_an_optional_label_does_not_reach_the_next_element():
    def prices(at):
        unit = f"<p><b>Contenido:</b> {at + 1} litros</p>" * (at % 2)
        return f'<div>{unit}<div class="price">{at + 2}5,00 €</div></div>'

    assert column(cards(prices), "price") == [f"{at + 2}5,00 €" for at in range(6)]


def test_a_post_is_one_text_and_is_not_identified_by_its_writer():
    def body(at):
        quote = f'<div class="quote"><div class="who">u{at} dijo</div>{SENTENCES[at - 1]}</div>' * (at % 3 == 0)
        rest = ["<br>Gracias", f"<h4>Nota</h4>{SENTENCES[at - 3]}", f"<ul><li>{SENTENCES[at - 4]}</ul>"][at % 3]
        return f"{quote}{SENTENCES[at]}{f'<br>{SENTENCES[at - 2]}' * (at % 2)}{rest}"

    post = '<div class="p"><a href="/u/ana{0}9">ana{0}9</a><time>{0}.05.2024</time><div class="b">{1}</div></div>'
    wrapper, records = discovered("".join(post.format(at + 11, body(at)) for at in range(6)))
    assert list(records[0]) == ["user", "date", "description", "user_link"]
    assert all(sentence in record["description"] for sentence, record in zip(SENTENCES, records, strict=True))
    assert not any("the identifier" in note for note in wrapper.notes)


def test_a_heading_over_several_columns_is_part_of_their_names():
    head = "<tr><th rowspan=2>Club<th colspan=2>Casa<th colspan=2>Fuera<tr><th>G<th>P<th>G<th>P"
    rows = "".join(
        f"<tr><td>{name}<td>{at * 3}<td>{9 - at}<td>{at * at}<td>{at * 7 % 5}" for at, name in enumerate(NAMES)
    )
    assert list(discovered(f"<table>{head}{rows}</table>")[1][0]) == ["club", "casa_g", "casa_p", "fuera_g", "fuera_p"]


def test_a_groups_count_and_controls_are_no_part_of_its_name():
    head = '<tr><td colspan="2"><span>{}</span> <span class="n">3</span><a class="all" href="#">Plegar</a></td></tr>'
    rows = [f"<tr><td>{name}<td>{at + 1}.05.2024</tr>" for at, name in enumerate(NAMES)]
    body = head.format("Venta") + "".join(rows[:3]) + head.format("Alquiler") + "".join(rows[3:])
    assert column(discovered(f"<table>{body}</table>")[1], "group") == ["Venta"] * 3 + ["Alquiler"] * 3


def test_a_directory_index_has_its_files_with_their_dates_and_sizes():
    lines = (f'<a href="f{n}.zip">f{n}.zip</a>      1{n}-Mar-2024 10:0{n}     {n * 713 + 90}\n' for n in range(6))
    _, records = discovered(f'<pre><a href="../">../</a>\n{"".join(lines)}</pre>', "https://x.test/pub/a/")
    assert [(record["date"], record["number"]) for record in records] == [
        (f"1{n}-Mar-2024 10:0{n}", str(n * 713 + 90)) for n in range(6)
    ]


def test_replies_are_records_like_the_comments_they_are_nested_in():
    def comment(at, *replies):
        below = f'<ol class="children">{"".join(replies)}</ol>' * bool(replies)
        own = f"<div><b>{TOWNS[at]}</b><time>{at + 1}.05.2024</time><p>{SENTENCES[at]}</p></div>"
        return f'<li class="comment">{own}{below}</li>'

    _, records = discovered(f"<ol>{comment(0, comment(1, comment(2)))}{comment(3)}{comment(4, comment(5))}</ol>")
    assert [record["date"] for record in records if SENTENCES[int(record["date"][0]) - 1] in record.values()] == [
        f"{day}.05.2024" for day in range(1, 7)
    ]


def test_rows_with_the_same_markup_whose_contents_repeat_in_turn_are_one_record():
    rows = "".join(
        f"<tr><td>{name}<td>{at + 1}.05.2024<tr><td>{at + 2}5,00 €<td>{TOWNS[at]}" for at, name in enumerate(NAMES)
    )
    _, records = discovered(f"<table>{rows}</table>")
    assert [(record["title"], record["price"]) for record in records] == [
        (name, f"{at + 2}5,00 €") for at, name in enumerate(NAMES)
    ]


def test_dates_that_head_a_definition_list_are_no_labels():
    pairs = "".join(f'<dt>2024年5月{at + 1}日<dd><a href="/n/{at}">{name}</a>' for at, name in enumerate(NAMES))
    assert column(discovered(f"<dl>{pairs}</dl>")[1], "title") == NAMES


def test_a_bold_start_of_every_record_is_a_field():
    items = "".join(f"<li><b>{name}</b> {town}</li>" for name, town in zip(NAMES, TOWNS, strict=True))
    assert column(discovered(f"<ul>{items}</ul>")[1], "title") == NAMES


def test_the_titles_of_the_next_and_previous_records_are_no_fields():
    body = '<title>{0}</title><h1>{0}</h1><p>Zona: {1}</p><p>{2}</p><p>Next by date: <a href="/{3}">{3}</a></p>'
    pages = [pagelet.Page(body.format(NAMES[at], TOWNS[at], SENTENCES[at], NAMES[at + 1])) for at in range(4)]
    assert list(pagelet.discover(pages, pages_are="records").extract(pages[0])[0]) == ["title", "zona", "description"]
