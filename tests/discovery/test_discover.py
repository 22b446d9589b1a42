"""`pagelet.discover` on pages at hand."""

from random import Random

import pytest
from support.result_pages import CARD, ORIGIN, book, books, detail, each, html, page

import pagelet
from pagelet.discovery import induce_rules
from pagelet.errors import LearningError, PageError, UsageError


def found(body):
    shown = page(body)
    return pagelet.discover([shown]).extract(shown)


def only(records, *names):
    return [{name: record[name] for name in names} for record in records]


def in_rows_of_three(records):
    return "".join(f'<div class="row">{each(CARD, records[at : at + 3])}</div>' for at in range(0, len(records), 3))


LINK = '<a href="{link}">{title}</a>'
LAYOUTS = {
    "cards": lambda records: each(CARD, records),
    "grid": in_rows_of_three,
    "table": lambda records: (
        "<table><tr><th>Title<th>Author<th>Price"
        + each(f"<tr><td>{LINK}<td>{{author}}<td>{{price}}", records)
        + "</table>"
    ),
    "two rows a record": lambda records: (
        "<table>"
        + each(f'<tr><td colspan=2>{LINK}</tr><tr><td class="author">{{author}}<td>{{price}}</tr>', records)
        + "</table>"
    ),
    "definition list": lambda records: (
        "<dl>" + each(f'<dt>{LINK}</dt><dd><i class="author">{{author}}</i> <b>{{price}}</b></dd>', records) + "</dl>"
    ),
    "no element of its own": lambda records: each(f"{LINK}<br>Author: {{author}}<br>Price: {{price}}<hr>", records),
    "microdata": lambda records: each(
        f'<article><h2>{LINK}</h2><p itemprop="author">{{author}}</p><p itemprop="price">{{price}}</p></article>',
        records,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_named_table_on_a_page_not_seen(layout):
    wrapper = pagelet.discover([page(layout(books(10)))])
    later = books(8, first=40)
    assert wrapper.extract(page(layout(later))) == only(later, "title", "author", "price", "link")


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_short_list_wins_over_a_longer_menu(count):
    assert only(found(each(CARD, books(count))), "title", "price") == only(books(count), "title", "price")


@pytest.mark.parametrize("seed", range(6))
def test_absent_fields_are_null_and_banners_are_no_records(seed):
    random, records, body = Random(seed), books(20), ""
    for record in records:
        card = CARD
        for name, element in (("author", "author"), ("price", "amount")):
            if random.random() < 0.25:
                card, record[name] = card.replace(f'<span class="{element}">{{{name}}}</span>', ""), None
        body += card.format(**record) + '<div class="promo"><a href="/sale">Summer sale!</a></div>' * (
            random.random() < 0.2
        )
    assert found(body) == only(records, "title", "author", "price", "link")


def test_featured_records_that_are_nested_otherwise_are_in_the_list():
    records = books(12)
    body = f"<section><div>{each(CARD, records[:2])}</div></section><div>{each(CARD, records[2:])}</div>"
    assert only(found(body), "title") == only(records, "title")


def test_highlighted_words_do_not_cut_a_value_up():
    records = books(12)
    body = each(f"<div><h3>{LINK}</h3><p>{{summary}}</p></div>", records)
    for word in ("Harbour", "river", "golden", "tide"):
        body = body.replace(word, f"<b>{word}</b>")
    assert only(found(body), "title", "description") == [
        {"title": record["title"], "description": record["summary"]} for record in records
    ]


def test_a_row_of_tags_is_one_field_with_several_values():
    records = books(12)
    tagged = [
        record | {"tags": ", ".join(f'<a href="/t/{tag}">{tag}</a>' for tag in record["tags"])} for record in records
    ]
    assert only(found(each(f"<div><h3>{LINK}</h3><p>{{tags}}</p></div>", tagged)), "tags") == only(records, "tags")


def test_the_parts_of_a_price_are_one_value():
    records = books(10)
    parted = [
        record | {"price": "<i>$</i><span>{}</span><sup>.{}</sup>".format(*record["price"][1:].split("."))}
        for record in records
    ]
    assert only(found(each(CARD, parted)), "price") == only(records, "price")


def test_a_line_of_several_facts_is_parted():
    records = books(10)
    body = each(f"<div><h3>{LINK}</h3><p>{{date}} | ISBN: {{isbn}}</p></div>", records)
    assert found(body) == only(records, "title", "date", "isbn", "link")


def test_a_title_that_begins_like_a_label_stays_whole():
    records = [book | {"title": "Re: " * (at % 3 == 0) + book["title"]} for at, book in enumerate(books(12))]
    assert only(found(each(CARD, records)), "title") == only(records, "title")


def test_duplicates_are_left_out():
    card = CARD.replace("</h3>", '</h3><p>{title}</p><a href="{link}">Read more about {title}</a>')
    assert list(found(each(card, books(10)))[0]) == ["title", "author", "price", "link"]


def test_a_number_is_named_by_its_unit():
    records = [book | {"votes": 7 * at + 2} for at, book in enumerate(books(10))]
    body = each(f"<div><h3>{LINK}</h3><p><b>{{votes}}</b> <span>votes</span></p></div>", records)
    assert [record["votes"] for record in found(body)] == [str(record["votes"]) for record in records]


def test_a_lazy_image_gives_its_real_address():
    card = CARD.replace("<h3>", '<img src="/blank.gif" data-src="/covers/{isbn}.jpg"><h3>')
    assert [record["image"] for record in found(each(card, books(8)))] == [
        f"{ORIGIN}/covers/{book['isbn']}.jpg" for book in books(8)
    ]


def test_a_wide_table_keeps_every_column_that_has_a_heading():
    names = [f"Week {letter}" for letter in "ABCDEFGHIJKLMNOPQR"]
    random = Random(1)
    rows = [[book["title"], *(str(random.randint(1, 900)) for _ in names)] for book in books(9)]
    body = "<table><tr><th>Book<th>" + "<th>".join(names) + "".join("<tr><td>" + "<td>".join(row) for row in rows)
    records = found(body + "</table>")
    assert [list(record.values()) for record in records] == rows
    assert list(records[0])[:2] == ["book", "week_a"]


def test_keys_are_proposed():
    wrapper = pagelet.discover(page(each(CARD.replace("</h3>", "</h3><p>ISBN: {isbn}</p>"), books(10))))
    assert wrapper.notes[0].startswith("isbn is proposed as the identifier")


def test_the_runner_up_is_offered_and_can_be_chosen():
    others = books(5, first=50)
    shown = page(f"<div>{each(CARD, books(12))}</div><ol>{each(f'<li>{LINK} <time>{{date}}</time></li>', others)}</ol>")
    assert any("list 2: 5 records a page" in note for note in pagelet.discover([shown]).notes)
    assert pagelet.discover([shown], choice=2).extract(shown) == only(others, "title", "date", "link")
    with pytest.raises(UsageError, match="no list 9"):
        pagelet.discover([shown], choice=9)


def test_a_field_that_cannot_be_learned_is_left_out(monkeypatch):
    def learn_level(parents, wildcards, every, real=induce_rules.learn_level):
        if any("author" in parent.example.labels for parent in parents):
            raise LearningError("no rule")
        return real(parents, wildcards, every=every)

    monkeypatch.setattr(induce_rules, "learn_level", learn_level)
    assert found(each(CARD, books(10))) == only(books(10), "title", "price", "link")


def test_an_example_corrects_and_extends_a_discovered_wrapper():
    records = books(10)
    shown = page(each(CARD.replace('class="card"', 'class="card" data-isbn="{isbn}"'), records))
    example = {"title": records[1]["title"], "isbn": records[1]["isbn"], "price": records[1]["price"][1:]}
    wrapper = pagelet.learn([(shown, [example])], base=pagelet.discover([shown]))
    assert only(wrapper.extract(shown), "author", "isbn", "price") == [
        {"author": record["author"], "isbn": record["isbn"], "price": record["price"][1:]} for record in records
    ]


def own_page(record, more=""):
    return page(detail(record, more), record["title"])


def test_detail_pages_give_what_varies_by_its_label_though_rows_are_missing():
    records = [book | {"isbn": None} if at % 3 == 1 else book for at, book in enumerate(books(12))]
    wrapper = pagelet.discover([own_page(record) for record in records[:6]])
    assert [wrapper.extract(own_page(record))[0] for record in records] == [
        {
            "title": record["title"],
            "description": record["summary"],
            "isbn": record["isbn"],
            "written_by": record["author"],
            "published": record["date"],
        }
        for record in records
    ]


def test_related_items_do_not_make_detail_pages_result_pages():
    pages = [own_page(book(at), f"<div>{each(CARD, books(4, first=20 + 4 * at))}</div>") for at in range(4)]
    assert only(pagelet.discover(pages).extract(pages[0]), "isbn") == only(books(1), "isbn")
    assert len(pagelet.discover(pages, pages_are="results").extract(pages[0])) == 4


def test_one_detail_page_is_enough_for_its_labelled_fields():
    (record,) = pagelet.discover([own_page(book(1))]).extract(own_page(book(2)))
    assert (record["title"], record["isbn"]) == (book(2)["title"], book(2)["isbn"])


def test_copies_of_a_page_count_once():
    shown = page(each(CARD, books(10)))
    assert len(pagelet.discover([shown, page(each(CARD, books(10)))]).extract(shown)) == 10


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_the_encoding_does_not_matter(encoding):
    text = html(each(CARD, books(10))).replace("utf-8", encoding)
    shown = pagelet.Page(text.encode(encoding), url=ORIGIN)
    assert only(pagelet.discover([shown]).extract(shown), "author") == only(books(10), "author")


@pytest.mark.parametrize(
    "body",
    [
        "<h1>Search</h1><p>Nothing matches your search.</p>",
        '<h1>Sign in</h1><form><p><label>Name:</label><input name="a"></p><p><label>Password:</label><input name="b">'
        "</p><button>Sign in</button></form>",
        '<div id="app"></div><script src="/app.js"></script>',
        "<div>" * 3000 + "deep",
    ],
    ids=["no results", "login", "scripts", "deep"],
)
def test_a_page_with_no_records_is_refused_and_its_menu_is_not_taken(body):
    with pytest.raises(LearningError, match="found no list"):
        pagelet.discover([page(body)])


def test_what_is_no_page_is_refused():
    with pytest.raises(UsageError, match="no page"):
        pagelet.discover([])
    with pytest.raises(UsageError, match=r"pagelet\.Page"):
        pagelet.discover(["<html>"])
    with pytest.raises(PageError, match="empty"):
        pagelet.discover([pagelet.Page(b"")])


def test_rules_from_one_page_of_bare_markup_quote_none_of_its_values():
    def bare(records):
        return page(f"<div>{each('<div><h3>{title}</h3><b>{price}</b></div>', records)}</div><a href=/n>Next</a>")

    later = books(5, first=30)
    assert pagelet.discover([bare(books(6))]).extract(bare(later)) == only(later, "title", "price")


def test_a_heading_over_a_label_value_table_hides_none_of_its_fields():
    def headed(record):
        body = detail(record).replace("<table>", "<table><thead><tr><th>Attribute</th><th>Value</th></tr></thead>")
        return page(body, record["title"])

    wrapper = pagelet.discover([headed(book) for book in books(5)])
    assert only(wrapper.extract(headed(book(9))), "isbn") == only([book(9)], "isbn")


def test_a_row_number_is_not_proposed_as_the_identifier():
    records = [book | {"rank": at + 1} for at, book in enumerate(books(10))]
    wrapper = pagelet.discover([page(each(f"<div><b>{{rank}}</b> {LINK} <i>{{price}}</i></div>", records))])
    assert wrapper.notes[0].startswith("link is proposed as the identifier")
    assert wrapper.preview[1]["position"] == "2"


def test_a_line_of_several_facts_is_parted_though_some_lack_one():
    records = [book | {"price": None} if at % 4 == 1 else book for at, book in enumerate(books(12))]
    lines = [
        record | {"line": " · ".join(filter(None, (record["price"], record["author"], record["date"])))}
        for record in records
    ]
    assert [list(record.values()) for record in found(each(f"<div><h3>{LINK}</h3><p>{{line}}</p></div>", lines))] == [
        [record[name] for name in ("title", "price", "author", "date", "link")] for record in records
    ]


def test_as_many_bullet_points_in_each_record_are_one_field():
    points = ["Hardback", "Signed", "Maps", "First edition", "Illustrated"]
    records = [book | {"points": (points * 2)[at % 5 :][:3]} for at, book in enumerate(books(10))]
    listed = [record | {"points": "<li>".join(record["points"])} for record in records]
    assert [record["tags"] for record in found(each(f"<div><h3>{LINK}</h3><ul><li>{{points}}</ul></div>", listed))] == [
        record["points"] for record in records
    ]


def test_the_link_is_the_records_and_not_its_authors():
    records = [book | {"user": f"user{chr(97 + at)}"} for at, book in enumerate(books(10))]
    card = '<div><h3><a href="/{user}">{user}</a></h3><p><a href="/{user}/{isbn}">{title}</a></p><i>{price}</i></div>'
    assert only(found(each(card, records)), "title", "link") == [
        {"title": record["title"], "link": f"{ORIGIN}/{record['user']}/{record['isbn']}"} for record in records
    ]


def test_a_posts_link_is_that_of_its_date_and_not_its_authors():
    records = [book | {"user": f"user{chr(97 + at)}"} for at, book in enumerate(books(10))]
    card = '<div><a href="/u/{user}">{user}</a> <a href="{link}">{date}</a><p>{summary}</p></div>'
    assert [record["link"] for record in found(each(card, records))] == [record["link"] for record in records]


@pytest.mark.parametrize(
    "shared", ["<p>{}</p>", '<span class="venue">{}</span>', '<a class="venue" href="/halls/north">{}</a>']
)
def test_a_value_that_all_the_records_share_is_kept_but_the_templates_words_are_not(shared):
    def listed(venue):
        more = '<p>by <i>{author}</i></p><div><a href="{link}">Details</a></div><button>Buy</button>'
        return page(each(f"<div><h3>{LINK}</h3>{shared.format(venue)}{more}</div>", books(10)))

    record = pagelet.discover([listed("Sala Norte")]).extract(listed("Patio"))[0]
    assert list(record.values()) == [book(0)["title"], "Patio", book(0)["author"], book(0)["link"]]


def test_the_ends_of_a_range_are_one_value():
    records = [book | {"from": f"{at + 8}:00", "to": f"{at + 9}:30"} for at, book in enumerate(books(8))]
    first = found(each(f"<div><h3>{LINK}</h3><p><span>{{from}}</span> – <span>{{to}}</span></p></div>", records))[0]
    assert "8:00 – 9:30" in first.values()


def test_a_label_for_screen_readers_names_its_value():
    body = each(f'<div><h3>{LINK}</h3><p><span class="sr-only">Autor:</span> {{author}}</p></div>', books(8))
    assert found(body)[0]["autor"] == book(0)["author"]


def test_a_heading_before_each_record_is_part_of_it():
    body = each(
        '<h2>{title}</h2><div class="b"><small>{date}</small><p>{summary}</p><a href="{link}">…</a></div>', books(12)
    )
    assert only(found(body), "title", "date") == only(books(12), "title", "date")


def test_a_list_that_every_record_repeats_is_not_the_main_one():
    shops = "".join(
        f"<li><b>Shop {name}</b> <i>{at} High Street</i> <a href=/s/{at}>555 01{at}</a>"
        for at, name in enumerate("ABCDEFGHIJKLMNOPQRSTUV")
    )
    body = each(f"<div><h3>{LINK}</h3><b>{{price}}</b><ul>{shops}</ul></div>", books(6))
    assert only(found(body), "title") == only(books(6), "title")


def test_a_short_list_below_a_long_text_is_a_result_page_if_it_has_a_next_page():
    text = "".join(f"<p>{record['summary']}</p>" for record in books(3, first=60))
    assert len(found(f'{text}<div>{each(CARD, books(4))}</div><a rel="next" href="?page=2">2</a>')) == 4


def test_a_link_with_a_label_is_not_the_records_own():
    records = [book | {"maker": f"Werkstatt Nummer {chr(65 + at)}"} for at, book in enumerate(books(10))]
    card = f'<div><p><b>Hersteller:</b> <a href="/m/{{isbn}}">{{maker}}</a></p><div>{LINK}</div><i>{{price}}</i></div>'
    assert only(found(each(card, records)), "title", "link") == only(records, "title", "link")
