"""Links that could change something are not opened."""

import pytest
from support.loopback import serving

from pagelet import Page, PageletError, teach
from pagelet.learning.parent_spans import Parent
from pagelet.page.element_tree import Outline
from pagelet.rules import Span
from pagelet.teaching.detail_links import candidate_links


def is_opened(href, text, shown=()):
    page = Page(f'<body><a href="{href}">{text}</a></body>', "http://shop.test/")
    return bool(candidate_links(Parent.of(Outline(page)), shown))


@pytest.mark.parametrize("href", ["/cars/5/delete", "/delete.php?id=5", "/cars?id=5&do=remove", "/cars?delete=5"])
@pytest.mark.parametrize("text", ["Remove", "Take this listing down for good"])
def test_a_command_stays_shut_however_long_its_text(href, text):
    assert not is_opened(href, text)


def test_a_title_may_have_a_commands_word():
    assert is_opened("/faq/how-to-delete-a-branch", "How to delete a branch, and get it back")
    assert is_opened("/sql/delete", "DELETE", shown=["DELETE"])


def opened(row, count=4, **options):
    """The addresses that may be opened in the first row."""
    rows = "".join(f"<li>{row.format(n=n + 11, slug='abcd'[n])}</li>" for n in range(count))
    outline = Outline(Page(f"<meta name=csrf content=f00dfeed99><ul>{rows}</ul>", "http://shop.test/"))
    first = next(node for node in outline.nodes if node.name == "li")
    record = Parent(outline, Span(first.tag, first.start, first.end))
    return [link.address for link in candidate_links(record, **options)]


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(
    "control",
    [
        '<a href="/abstimmen/{n}">Abstimmen</a>',
        '<a href="/topf/{n}/bearbeiten">Bearbeiten</a>',
        '<a href="/index.php?a=3&id={n}">削除</a>',
        '<a href="/x/{n}"><i class="icon-7"></i></a>',
        '<a href="/x/{n}" data-method="put">Topf {n} als verkauft melden</a>',
        '<a href="/x/{n}" onclick="return confirm(\'?\')">Topf {n} als verkauft melden</a>',
        '<a href="/x?t=f00dfeed99&p={slug}">Ta bort den</a>',
        '<a href="/topf/{n}/edit">Edit</a>',
    ],
)
def test_a_control_beside_a_title_stays_shut_in_any_language(control, count):
    assert opened(control + '<a href="/topf/{n}">Topf Nummer {n}</a>', count) == ["/topf/11"]


def test_a_control_is_opened_on_evidence_that_it_reads():
    title, other = '<a href="/t/{n}">Topf {n}</a>', '<a href="/b/{n}">Bewertungen</a>'
    assert opened(other) == ["/b/11"]
    assert opened(title + other) == ["/t/11"]
    assert "/b/11" in opened(title + other, shown=["Bewertungen"])
    assert "/b/11" in opened(title + other, fields=["bewertung"])
    assert opened('<a href="/a/{n}">Borrar</a><a href="/b/{n}">Detalles</a>') == ["/b/11"]
    assert opened('<a href="/t/{n}/x">Poista</a><a href="/t/{n}">Avaa</a>') == ["/t/11"]
    assert opened('<a href="/weg/topf-{slug}">Weg</a><a href="/t/topf-{slug}">Topf {slug}</a>') == ["/t/topf-a"]


def test_learning_names_the_links_that_it_left_shut():
    def site(ask):
        rows = (f'<li><a href="/rosta/{n}">Rösta</a> <a href="/sak/{n}">Sak nummer {n}</a></li>' for n in range(1, 6))
        own = f'<h1>Sak</h1><a href="{ask.path}/radera">Radera</a>'
        return f"<ul>{''.join(rows)}</ul>" if ask.path == "/" else own

    with serving(site) as server, pytest.raises(PageletError, match=r"not opened.*'Rösta'"):
        teach(server.url, {"title": "Sak nummer 2", "code": "ZZ-0000"})
    assert "/sak/2" in server.paths()
    assert not [path for path in server.paths() if "rosta" in path or "radera" in path]


def site_with_commands(link):
    """Every other row has no link but the one that deletes it."""

    def site(ask):
        if ask.path != "/":
            return f"<h1>Pot</h1><p>Code: <b>ZZ-{ask.path[-1]}</b></p>"
        links = (link.format(n=n) * (n % 2) + f'<a href="/pot/delete/{n}"><img src=bin.png></a>' for n in range(1, 9))
        return "<table>" + "".join(f"<tr><td>Pot {n}<td>{cell}" for n, cell in enumerate(links, 1)) + "</table>"

    return site


@pytest.mark.parametrize("link", ['<a href="/pot/view/{n}"><img src=eye.png></a>', '<a href="/pot/{n}">Details</a>'])
def test_a_row_without_its_link_does_not_lead_to_a_command(link, crawled):
    with serving(site_with_commands(link)) as server:
        records = crawled(teach(server.url, {"title": "Pot 3", "code": "ZZ-3"}))
    assert [record["code"] for record in records] == [f"ZZ-{n}" if n % 2 else None for n in range(1, 9)]
    assert not server.paths("/pot/delete")


def test_a_title_that_is_a_command_word_keeps_its_link(crawled):
    words = ["select", "insert", "delete", "grant", "merge", "commit"]

    def site(ask):
        rows = "".join(f'<li><a href="/sql/{word}?v=2">{word.upper()}</a></li>' for word in words)
        return f"<ul>{rows}</ul>" if ask.path == "/" else f"<h1>SQL</h1><p>Code: <b>ZZ-{ask.path[5:]}</b></p>"

    with serving(site) as server:
        records = crawled(teach(server.url, {"title": "INSERT", "code": "ZZ-insert"}))
    assert [record["code"] for record in records] == [f"ZZ-{word}" for word in words]


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize("command", ["/pot/delete/{n}", "/pot/{n}?do=remove"])
def test_a_command_that_a_later_row_has_in_place_of_its_link_is_not_opened(command, verify):
    links = dict.fromkeys(range(1, 9), "/pot/view/{n}")

    def site(ask):
        if ask.path != "/":
            return f"<h1>Pot</h1><p>Code: <b>ZZ-{ask.path[-1]}</b></p>"
        rows = (f'<tr><td>Pot {n}<td><a href="{link.format(n=n)}">Details</a>' for n, link in links.items())
        return f"<table>{''.join(rows)}</table>"

    with serving(site) as server:
        wrapper = teach(server.url, {"title": "Pot 3", "code": "ZZ-3"})
        links[5] = command
        server.asked.clear()
        records = list(run := wrapper.crawl(verify=verify))
    assert [record["code"] for record in records] == [f"ZZ-{n}" if n != 5 else None for n in links]
    assert not run.report.complete
    assert len(server.paths("/pot")) == 7
