"""A control that does not look like Next is tried, and kept if it gives other rows of the list."""

import pytest
from support.loopback import serving

from pagelet import teach

NAMES = [
    f"{kind} {place}" for kind in ("Oak", "Elm", "Ash", "Yew") for place in ("Lane", "Hill", "Park", "Road", "Way")
]
SIZE = 6
DECOYS = '<a href="?sort=name">Name</a> <a href="?towns=all">More towns</a>'


def rows(start, size=SIZE):
    return "".join(
        f'<tr><td class="name">{name}</td><td>No. {100 + number}</td></tr>'
        for number, name in list(enumerate(NAMES))[start : start + size]
    )


def whole(body):
    return f"<!doctype html><html><title>Streets</title><body><h1>Streets</h1>{body}<p>Town hall</p></body></html>"


def crawl_names(app, crawled):
    with serving(app) as server:
        wrapper = teach(f"{server.url}/streets", {"name": "Oak Hill", "number": "No. 101"})
        return [record["name"] for record in crawled(wrapper)], server.asked


@pytest.mark.parametrize(
    ("back", "forward"),
    [
        ('<a class="button" href="?a=k{}">More ↑</a>', '<a class="button" href="?b=k{}">More ↓</a>'),
        ('<a href="?a=k{}">Newer</a>', '<a href="?b=k{}">Older</a>'),
        ("", '<a class="btn" href="?b=k{}">Ver más calles</a>'),
        ('<a href="?before=k{}"><svg></svg></a>', '<a href="?after=k{}"><svg></svg></a>'),
        ('<a href="?before=k{}">Nyuma</a>', '<a href="?after=k{}">Mbele</a>'),
        *(
            tuple(
                f'<form method="{method}"><input type=hidden name=startRow value={{}}><input type=submit value={arrow}>'
                "</form>"
                for arrow in "←→"
            )
            for method in ("get", "post")
        ),
    ],
)
def test_an_uncertain_control_is_followed_to_the_last_page(back, forward, crawled):
    def app(ask):
        given = (ask.values[name] for name in ("b", "after", "startRow") if name in ask.values)
        start = int(next(given, "0").lstrip("k"))
        controls = back.format(start - SIZE) * (start > 0) + forward.format(start + SIZE) * bool(NAMES[start + SIZE :])
        return whole(f"{DECOYS}<table>{rows(start)}</table><div>{controls}</div>") if ask.path == "/streets" else None

    assert crawl_names(app, crawled)[0] == NAMES


def test_a_link_may_raise_the_number_of_rows(crawled):
    def app(ask):
        count = int(ask.values.get("count", SIZE))
        return whole(f'<table>{rows(0, count)}</table><a href="?count={count + SIZE}">more</a>')

    assert crawl_names(app, crawled)[0] == NAMES


def test_a_control_that_keeps_the_rows_or_posts_is_no_pager(crawled):
    def app(ask):
        towns = ["Ely", "Rye", "Diss", "Wem", "Eye", "Bude"][: 6 if ask.values else 3]
        facet = "".join(f"<li>{town}</li>" for town in towns)
        move = '<form method="post"><input type=hidden name=move value=7><input type=submit value="→"></form>'
        return whole(f"<ul>{facet}</ul>{DECOYS}<table>{rows(0)}</table>{move}") if ask.path == "/streets" else None

    names, asked = crawl_names(app, crawled)
    assert names == NAMES[:SIZE]
    assert {ask.method for ask in asked} == {"GET"}


@pytest.mark.parametrize("swaps_the_table", [False, True])
def test_later_pages_may_be_fragments(swaps_the_table, crawled):
    def app(ask):
        number = int(ask.values.get("page", 1))
        more = f'<button hx-get="?page={number + 1}">Load more streets</button>' * bool(NAMES[number * SIZE :])
        listed = rows((number - 1) * SIZE)
        if swaps_the_table:
            fragment = body = f'<div class="results"><table>{listed}</table>{more}</div>'
        else:
            fragment = listed + f'<tr><td colspan="2">{more}</td></tr>' * bool(more)
            body = f'<table class="streets"><thead><tr><th>Name<th>Number</thead><tbody>{fragment}</tbody></table>'
        return (fragment if number > 1 else whole(body)) if ask.path == "/streets" else None

    assert crawl_names(app, crawled)[0] == NAMES


@pytest.mark.parametrize("message", ["<p>Busy</p>", "<p><b>Busy</b>, come back later</p>"])
def test_an_error_in_place_of_a_fragment_makes_the_run_partial(message):
    def app(ask):
        number = int(ask.values.get("page", 1))
        more = f'<tr><td><button hx-get="?page={number + 1}">Load more</button>' * bool(NAMES[number * SIZE :])
        fragment = pages.get(number, rows((number - 1) * SIZE) + more)
        return fragment if number > 1 else whole(f"<table>{fragment}</table>")

    pages = {}
    with serving(app) as server:
        wrapper = teach(f"{server.url}/streets", {"name": "Oak Hill", "number": "No. 101"})
        pages[3] = message
        run = wrapper.crawl()
        assert len(list(run)) == 2 * SIZE
    assert not run.report.complete


@pytest.mark.parametrize(("later", "label"), [("/hits?sida={}", "Fler träffar"), ("/hits/{}.htm", "další &gt;&gt;")])
def test_later_pages_may_have_another_path_than_the_first(crawled, later, label):
    def app(ask):
        number = {"/streets": 1, **{later.format(n): n for n in (2, 3, 4)}}.get(ask.target)
        return number and whole(
            f"<table>{rows(SIZE * (number - 1))}</table>"
            + f'<a href="{later.format(number + 1)}">{label}</a>' * (number < 4)
        )

    assert crawl_names(app, crawled)[0] == NAMES


@pytest.mark.parametrize("prefix", ["/page-", "/page/", "/ukurasa/"])
def test_a_link_in_unknown_words_may_have_the_page_number_in_its_path(prefix, crawled):
    def app(ask):
        number = int(ask.path.partition(prefix)[2].strip("/") or 1)
        older = f'<a href="/streets{prefix}{number + 1}/">Za zamani</a>' * bool(NAMES[number * SIZE :])
        return whole(f"<table>{rows((number - 1) * SIZE)}</table>{older}") if ask.path.startswith("/streets") else None

    assert crawl_names(app, crawled)[0] == NAMES


def test_numbered_subcategories_below_a_list_are_no_pager(crawled):
    def app(ask):
        number = int(ask.path.partition("/ward/")[2] or 0)
        wards = '<a href="/streets/ward/2">North</a> <a href="/streets/ward/3">South</a>'
        return whole(f"<table>{rows(number * SIZE)}</table>{wards}") if ask.path.startswith("/streets") else None

    assert crawl_names(app, crawled)[0] == NAMES[:SIZE]
