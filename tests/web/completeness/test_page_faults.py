"""Faults of a whole later page, each beside the sound site that is most like it."""

import json

import pytest
from support.loopback import Reply

import pagelet

from .test_later_pages import SIZE, Site, columns, crawl, item


class Edited:
    """A site whose pages pass through `edit`, once it is set."""

    def __init__(self, serve, site, *names, edit=None):
        self.site, self.edit = site, edit
        self.wrapper = pagelet.teach(f"{serve(self).url}/list", {name: site.items[1][name] for name in names})

    def __call__(self, ask):
        html = self.site(ask)
        return (html and self.edit and self.edit(html, int(ask.values.get("page", 1)))) or html


def without_rows(site, html, numbers):
    for number in numbers:
        html = html.replace(site.row.format(**site.items[number]), "")
    return html


def test_a_page_that_lost_rows_once_is_read_again(serve):
    site, faults = Site(), [4]
    edited = Edited(serve, site, "name")
    edited.edit = lambda html, page: page in faults and faults.pop() and without_rows(site, html, range(35, 40))
    names, reasons = crawl(edited.wrapper, "name")
    assert (sorted(names), reasons) == (sorted(columns(site.items, "name")), "")


@pytest.mark.parametrize(("other", "verify", "is_gap"), [([], True, True), ([], False, False), ([14], True, False)])
def test_a_page_that_is_always_short_is_a_gap_unless_others_are_short_too(serve, other, verify, is_gap):
    site, hidden = Site(), [*range(35, 40), *other]
    wrapper = Edited(serve, site, "name", edit=lambda html, _: without_rows(site, html, hidden)).wrapper
    run = wrapper.crawl(verify=verify)
    assert len(list(run)) == 53 - len(hidden) and run.report.complete != is_gap
    assert "shows only 5 of the usual 10" in (run.report.reasons if is_gap else run.report.notes)[0]


@pytest.mark.parametrize(
    ("first_blank", "is_sorted", "is_complete"), [(30, False, False), (27, False, True), (30, True, True)]
)
def test_a_field_that_is_blank_from_a_page_on_is_a_gap_unless_the_order_explains_it(
    serve, first_blank, is_sorted, is_complete
):
    site = Site()
    if is_sorted:
        site.items.sort(key=lambda values: values["price"])
    wrapper = site.learn(serve, "name", "price")
    for values in site.items[first_blank:]:
        values["price"] = ""
    reasons = crawl(wrapper, "name")[1]
    assert not reasons if is_complete else "page=4: price is blank in most of its records" in reasons


@pytest.mark.parametrize(("first_without", "is_complete"), [(30, False), (34, True)])
def test_a_field_that_vanishes_with_its_markup_is_a_gap_if_it_does_so_at_a_page(serve, first_without, is_complete):
    site = Site()
    edited = Edited(serve, site, "name", "price")
    for values in site.items[first_without:]:
        values["price"] = ""
    edited.edit = lambda html, _: html.replace("<b></b>", "")
    reasons = crawl(edited.wrapper, "name")[1]
    assert not reasons if is_complete else "page=4: price is blank" in reasons


@pytest.mark.parametrize(("line", "is_complete"), [("Strona {} z 9", False), ("Strona {}, po 10 ogłoszeń", True)])
def test_an_empty_page_before_the_stated_last_one_is_a_gap(serve, line, is_complete):
    def with_line(html, page):
        return html.replace("<section>", f"<p>{line.format(page)}</p><section>")

    site = Site(frame='<main id="list" class="wide">{}</main>', count=83)
    wrapper = Edited(serve, site, "name", edit=with_line).wrapper
    site.shown = 40
    reasons = crawl(wrapper, "name")[1]
    assert not reasons if is_complete else "though the pager lists it" in reasons


def encoded(html, declared, actual):
    return Reply(html.encode(actual, "xmlcharrefreplace"), headers={"Content-Type": f"text/html; charset={declared}"})


@pytest.mark.parametrize(
    ("declared", "fault"),
    [
        ("utf-8", lambda html: encoded(html, "utf-8", "iso-8859-2")),
        ("iso-8859-2", lambda html: encoded(html, "iso-8859-2", "utf-8")),
        ("utf-8", lambda html: encoded(html.encode().decode("latin-1"), "utf-8", "utf-8")),
    ],
    ids=["not UTF-8", "UTF-8", "encoded twice"],
)
def test_a_page_in_another_encoding_gives_no_garbled_value(serve, declared, fault):
    site = Site()
    edited = Edited(serve, site, "name", edit=lambda html, _: encoded(html, declared, declared))
    assert crawl(edited.wrapper, "name") == (columns(site.items, "name"), "")
    edited.edit = lambda html, page: fault(html) if page == 4 else encoded(html, declared, declared)
    names, reasons = crawl(edited.wrapper, "name")
    assert set(names) <= {*columns(site.items, "name"), (None,)}
    assert "not in the encoding that it declares" in reasons


@pytest.mark.parametrize("garbled", [[33], range(53)], ids=["one record", "as learned"])
def test_garbled_text_that_is_the_sites_own_is_no_gap(serve, garbled):
    site = Site()
    for number in garbled:
        site.items[number]["name"] = f"Caf\xc3\xa9 M\xc3\xbcller {number}"
    assert crawl(site.learn(serve, "name"), "name") == (columns(site.items, "name"), "")


@pytest.mark.parametrize(("has_flag", "count", "is_gap"), [(True, 50, True), (True, 70, False), (False, 50, False)])
def test_an_empty_page_is_a_gap_only_after_a_flag_of_more_at_a_round_count(serve, has_flag, count, is_gap):
    def api(ask):
        start = int(ask.values.get("cursor", "c0")[1:])
        rows = [item(number) for number in range(count)[start : start + SIZE]]
        about = {"next_cursor": f"c{start + SIZE}" if rows else None} | ({"has_more": bool(rows)} if has_flag else {})
        return Reply(json.dumps({"rows": rows, **about}), headers={"Content-Type": "application/json"})

    codes, reasons = crawl(pagelet.teach(f"{serve(api).url}/api", {"code": item(1)["code"]}), "code")
    assert len(codes) == count
    assert "$.has_more said that there are more" in reasons if is_gap else not reasons


def exchange(site, first, second):
    for values in site.items[30:40]:
        values[first], values[second] = values[second], values[first]


def test_exchanged_columns_are_shown_by_their_recurring_values(serve):
    site = Site("<li><span>{name}</span><span>{town}</span><span>{seller}</span></li>", rows="<ul>{}</ul>")
    wrapper, towns = site.learn(serve, "name", "town", "seller"), columns(site.items, "town")
    exchange(site, "town", "seller")
    found, reasons = crawl(wrapper, "town")
    assert found == [*towns[:30], *[(None,)] * 10, *towns[40:]]
    assert "town is left empty in 10 records" in reasons


def test_exchanged_columns_are_shown_by_their_headings(serve):
    heading = "<div><i>Nazwa</i><i>Firma</i></div>"
    site = Site("<li><span>{name}</span><span>{seller}</span></li>", rows=heading + "<ul>{}</ul>")
    edited = Edited(serve, site, "name", "seller")
    exchange(site, "name", "seller")
    edited.edit = lambda html, page: page == 4 and html.replace(heading, "<div><i>Firma</i><i>Nazwa</i></div>")
    assert "page=4: its column headings are in another order" in crawl(edited.wrapper, "name")[1]


def test_a_value_that_contains_the_separator_gives_no_wrong_value(serve):
    site = Site('<li><a href="{url}">{name} | {town} | {seller}</a></li>', rows="<ul>{}</ul>")
    names = ("name", "town")
    wrapper = site.learn(serve, *names)
    site.items[33]["name"] = "Dom | Ogród"
    site.items[35]["town"] = "Bielsko-Biała"
    records, reasons = crawl(wrapper, *names)
    expected = columns(site.items, *names)
    assert records[34:] == expected[34:]
    assert records[33] == expected[33] or (records[33][1] is None and "town is left empty" in reasons)


@pytest.mark.parametrize("attribute", [' title="{name} z widokiem na jezioro i las"', ""])
def test_a_shortened_value_is_a_gap_if_the_record_has_the_whole_text(serve, attribute):
    later = Site.row.replace('">{name}', f'"{attribute}>{{name}} z widokiem na je…')
    reasons = crawl(Site(later_row=later).learn(serve, "name", "price"), "name")[1]
    assert "which is cut short" in reasons if attribute else not reasons


@pytest.mark.parametrize(
    ("frame", "is_complete"),
    [
        ("<div>{}</div><div>ul. Długa 1450, Łódź<br>Odwiedzin: 482913</div>", True),
        ("<div>{}<p>Znaleziono 1450</p></div><div>Giełda<br>Łódź</div>", False),
        ("<div>{}</div><p>Znaleziono 1450</p>", False),
    ],
)
def test_a_greater_number_is_a_sign_of_a_cap_only_with_the_list(serve, frame, is_complete):
    reasons = crawl(Site(frame=frame, count=50).learn(serve, "name"), "name")[1]
    assert not reasons if is_complete else "1450" in reasons.replace(",", "")


class Categories:
    def __init__(self, label, **sizes):
        self.label, self.sizes, self.bodies = label, sizes, {}

    def __call__(self, ask):
        if ask.path == "/":
            links = (self.label.format(name=name, size=size) for name, size in self.sizes.items())
            body = f"<ul>{''.join(links)}</ul>"
        elif (name := ask.path[3:]) in self.sizes:
            first = SIZE * list(self.sizes).index(name)
            rows = "".join(Site.row.format(**item(first + number)) for number in range(self.sizes[name]))
            body = self.bodies.get(name) or f"<h1>{name}</h1><section>{rows or '<p>Brak ogłoszeń</p>'}</section>"
        else:
            return None
        return f'<html><body><header id="top">Giełda</header><main class="page">{body}</main></body></html>'

    def learn(self, serve):
        example = {"name": item(1)["name"], "price": item(1)["price"]}
        return pagelet.teach(serve(self).url, example, pages_are="results")


def test_a_category_that_is_counted_as_empty_is_no_gap(serve):
    site = Categories('<li><a href="/k/{name}">{name}</a> ({size})</li>', Domy=5, Lasy=4, Sady=3, Stawy=6)
    wrapper = site.learn(serve)
    site.sizes["Lasy"] = 0
    assert crawl(wrapper, "name")[1] == ""
    site.bodies["Sady"] = "<h1>Sady</h1><section><p>Błąd bazy danych</p></section>"
    assert "/k/Sady" in crawl(wrapper, "name")[1]


def test_the_notice_of_a_category_that_is_empty_while_learning_is_known(serve):
    site = Categories('<li><a href="/k/{name}">{name}</a></li>', Domy=5, Lasy=0, Sady=3, Stawy=6)
    wrapper = site.learn(serve)
    site.sizes["Stawy"] = 0
    assert crawl(wrapper, "name")[1] == ""
    site.bodies["Sady"] = "<h1>Sady</h1><section><p>Błąd bazy danych</p></section>"
    assert "/k/Sady" in crawl(wrapper, "name")[1]


def test_an_error_page_while_learning_is_not_taken_for_an_empty_category(serve):
    site = Categories('<li><a href="/k/{name}">{name}</a></li>', Domy=5, Lasy=2, Sady=3, Stawy=6)
    site.bodies["Lasy"] = "<p>Błąd bazy danych</p>"
    assert "/k/Lasy" in crawl(site.learn(serve), "name")[1]


def test_a_lone_record_may_lack_a_field_whose_values_another_path_has_too(serve):
    towns = [item(number)["town"] for number in range(4)]
    tickets = [{"code": item(n)["code"], "from": towns[n % 4], "to": towns[(n + 1) % 4]} for n in range(30)]
    site = serve(lambda ask: Reply(json.dumps({"tickets": tickets}), headers={"Content-Type": "application/json"}))
    wrapper = pagelet.teach(f"{site.url}/api", {"code": tickets[1]["code"], "to": tickets[1]["to"]})
    del tickets[1:], tickets[0]["to"]
    assert crawl(wrapper, "code", "to") == ([(item(0)["code"], None)], "")
