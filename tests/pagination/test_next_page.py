from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest

from pagelet import Page
from pagelet.pagination import ScriptedChainError, next_control, next_link, next_request
from pagelet.pagination.fragments import completed
from pagelet.pagination.learn import learn_pager
from pagelet.pagination.next_page import button_after_list
from pagelet.wrapper.catalog import Pager

SITE = "http://shop.test"


def page(body, path="/list"):
    return Page(f"<!doctype html><title>List</title><ul><li>One<li>Two</ul>{body}", SITE + path)


def sent(request):
    return dict(parse_qsl(request.body.decode() if request.body else urlsplit(request.url).query))


@pytest.mark.parametrize(
    "label",
    [
        "Next",
        "next 20 results »",
        "Nächste Seite",
        "Suivant ›",
        "Следующая",
        "下一頁",
        "次へ",
        "다음",
        "التالي",
        "ถัดไป",
    ],
)
def test_next_is_read_in_many_languages(label):
    assert next_link(page(f'<a href="/help">Help</a> <a href="?cursor=x7f">{label}</a>')) == f"{SITE}/list?cursor=x7f"


@pytest.mark.parametrize(
    "control",
    [
        '<a href="?c=b" aria-label="Next page"><svg></svg></a>',
        '<a href="?c=b"><img src="/i/go.gif" alt="Next"></a>',
        '<div class="pagination"><a href="?c=b" class="btnNext"></a></div>',
        '<div class="pager"><a href="?c=b"><i class="material-icons">chevron_right</i></a></div>',
        '<div class="pager"><a href="?c=b" rel="next">Áfram</a></div>',
        """<button onclick="location.href='?c=b'">Next</button>""",
    ],
)
def test_icons_and_markup_stand_in_for_words(control):
    assert next_link(page(control)) == f"{SITE}/list?c=b"


@pytest.mark.parametrize(
    "control",
    [
        '<li class="disabled"><a href="?page=4">Next</a></li>',
        '<a href="?page=4" aria-disabled="true">Next</a>',
        '<a href="?page=3">Next</a>',
        '<a href="?page=3#top">Next</a>',
        '<div class="pager"><a href="?page=2">Previous</a> <span class="next">Next page</span></div>',
        '<div class="pager"><a href="?page=2">Previous</a> <a href="#">Next page</a></div>',
        '<div class="pager"><a href="?page=1">1</a> <a href="?page=2">2</a> <b>3</b> <a href="?page=1">Next</a></div>',
    ],
)
def test_the_last_page_has_no_next(control):
    last = page(control, "/list?page=3")
    assert (next_link(last), next_request(Pager(), last), next_control(last)) == (None, None, None)


@pytest.mark.parametrize(
    "decoy",
    [
        '<a href="/ticket/8" rel="next">Next Ticket</a>',
        '<nav class="post-navigation"><a rel="next" href="/2020/how-we-moved-the-shop/">Next →</a></nav>',
        '<div class="carousel"><a class="next" href="?slide=2">Next</a></div>',
        '<a href="/list/more">More</a>',
        '<a href="http://ads.example/">Next</a>',
        '<p>Show <a href="?n=10">10</a> <a href="?n=20">20</a> <a href="?n=50">50</a></p>',
        '<table><tr><td>1<td><a href="/2020/03/02/">2</a><td><a href="/2020/03/03/">3</a></table>',
        '<a href="http://[broken">Next</a>',
    ],
)
def test_other_links_are_not_taken_for_next(decoy):
    assert next_link(page(decoy)) is None


def test_a_blog_goes_on_to_its_previous_entries():
    links = '<a href="/page/3/">« Previous Entries</a> <a href="/">Next Entries »</a>'
    assert next_link(page(links, "/page/2/")) == f"{SITE}/page/3/"


def test_a_link_in_the_head_is_enough():
    assert next_link(Page('<link rel="next" href="?page=2"><p>One', f"{SITE}/list")) == f"{SITE}/list?page=2"


def pager_style(rng):
    """A random way to draw a pager, and the address of each page."""
    address = rng.choice(
        [
            lambda n: f"/list?page={n}",
            lambda n: f"/list?page={n - 1}",
            lambda n: f"/list?q=a&start={(n - 1) * 25}",
            lambda n: f"/list/page/{n}/",
            lambda n: f"/board_7_{n}.html",
        ]
    )
    current = rng.choice(
        ["<b>{}</b>", "[{}]", '<a class="active" href="#">{}</a>', '<a aria-current="page" href="">{}</a>']
    )
    item = rng.choice(["{} ", "<li>{}</li>", "{} | "])
    holder = rng.choice(
        ['<div class="pagination">{}</div>', "<center>{}</center>", '<table><tr><td id="nav">{}</table>']
    )
    window = rng.choice(["all", "elided", "sparse", "blocks"])
    step, jump = rng.choice([None, "Next", "›", "Næsta síða"]), rng.choice(["Next", "»", "…"])

    def draw(here, last):
        block = (here - 1) // 5 * 5
        shown = {
            "all": lambda n: True,
            "elided": lambda n: n in (1, last) or abs(n - here) < 3,
            "sparse": lambda n: n in (1, 2, last - 1, last) or abs(n - here) < 2,
            "blocks": lambda n: block < n <= block + 5,
        }[window]
        links = [(n, n) for n in range(1, last + 1) if shown(n)]
        if window == "blocks":
            links += [(block + 6, jump)] * (block + 5 < last)
        elif here < last:
            links += [(here + 1, step)] * bool(step) + [(last, "»")]
        parts = [current.format(n) if n == here else f'<a href="{address(n)}">{label}</a>' for n, label in links]
        return page(holder.format("".join(map(item.format, parts))), address(here))

    return draw, address


@pytest.mark.parametrize("seed", range(150))
def test_generated_pagers_give_every_page_once_in_order(seed):
    rng = Random(seed)
    draw, address = pager_style(rng)
    last = rng.randint(2, 17)
    pages = [draw(number, last) for number in range(1, last + 1)]
    expected = [*(SITE + address(number) for number in range(2, last + 1)), None]
    assert [next_link(one) for one in pages] == expected
    pager = learn_pager(pages[:2])
    assert [request and request.url for request in (next_request(pager, one) for one in pages)] == expected


def test_ranges_of_records_count_as_page_numbers():
    links = '<a href="?from=0">1-10</a> <b>11-20</b> <a href="?from=20">21-30</a> <a href="?from=30">31-34</a>'
    assert next_link(page(f"<p>{links}</p>", "/list?from=10")) == f"{SITE}/list?from=20"


def test_a_page_that_the_pager_leaves_out_is_counted_to():
    links = '<a href="?page=1">1</a> <a href="?page=4">4</a> <b>5</b> … <a href="?page=9">9</a>'
    assert next_link(page(f"<p>{links}</p>", "/list?page=5")) == f"{SITE}/list?page=6"


def test_a_submit_button_sends_the_hidden_state():
    form = """<form method="post" action="/find"><input name="q" value="oak"><input type="submit" value="Search">
    <input type="hidden" name="state" value="s1"><input type="submit" name="go" value="Next"></form>"""
    request = next_request(Pager(), page(form))
    assert (request.method, request.url) == ("POST", f"{SITE}/find")
    assert sent(request) == {"q": "oak", "state": "s1", "go": "Next"}


@pytest.mark.parametrize(("here", "wanted"), [(1, "Page$2"), (3, "Page$4")])
def test_a_grid_posts_back_its_next_page(here, wanted):
    def cell(number, label):
        link = f"""<a href="javascript:__doPostBack('ctl00$grid','Page${number}')">{label}</a>"""
        return f"<td><span>{label}</span>" if number == here else f"<td>{link}"

    cells = "".join(cell(*pair) for pair in [(1, 1), (2, 2), (3, 3), (4, "...")])
    form = f"""<form method="post"><input type="hidden" name="__VIEWSTATE" value="v/1+">
    <input type="hidden" name="__EVENTTARGET"><input type="hidden" name="__EVENTARGUMENT">
    <table><tr>{cells}</table></form>"""
    assert sent(next_request(Pager(), page(form))) == {
        "__VIEWSTATE": "v/1+",
        "__EVENTTARGET": "ctl00$grid",
        "__EVENTARGUMENT": wanted,
    }


@pytest.mark.parametrize(
    ("onclick", "script"),
    [
        ("document.f.at.value=2; document.f.submit()", ""),
        ("mojarra.jsfcljs(document.getElementById('f'),{'at':'2'},'')", ""),
        ("turn(2)", "function turn(n) { document.f.at.value = n; document.f.submit(); }"),
        ("turn(2)", "function turn(n) { location.href = '/list?q=oak&at=' + n; }"),
    ],
)
def test_plain_scripts_are_followed_without_a_browser(onclick, script):
    body = f"""<script>{script}</script>
    <form name="f"><input name="q" value="oak"><input type="hidden" name="at" value="1">
    </form><a href="#" onclick="{onclick}">Next</a>"""
    assert sent(next_request(Pager(), page(body))) == {"q": "oak", "at": "2"}


def test_a_next_that_needs_a_browser_is_not_taken_for_the_end():
    scripted = page('<div class="pager"><b>1</b> <a href="#">2</a> <a href="#" id="on">Next</a></div>')
    with pytest.raises(ScriptedChainError, match="browser=True"):
        next_request(Pager(), scripted)
    assert scripted.parse().select_one(next_control(scripted)).attr("id") == "on"


@pytest.mark.parametrize("label", ["Load more", "Show 20 more results", "Mehr anzeigen", "もっと見る"])
def test_a_browser_is_given_the_load_more_button(label):
    shown = page(f'<a href="/about">More</a><button hidden>Next</button><button>{label}</button>')
    assert shown.parse().select_one(next_control(shown)).text == label


def test_results_that_are_numbered_links_are_no_pager():
    rows = "".join(f'<tr><td><a href="/ticket/{n}">#{n}</a><td>Something is broken' for n in range(1, 3000))
    assert next_link(page(f'<table>{rows}</table><a href="/list?page=2">Next</a>')) == f"{SITE}/list?page=2"


@pytest.mark.parametrize(("name", "control"), [("pager", "#more"), ("filters", None)])
def test_load_more_counts_in_a_nav_only_if_that_is_a_pager(name, control):
    page = Page(
        f'<ul><li>One</li></ul><nav class="{name}"><button id="more">Load more</button></nav>', "http://a.test/"
    )
    assert next_control(page) == control


@pytest.mark.parametrize("label", ["Show more recipes", "Weitere Rezepte laden"])
def test_a_button_for_more_of_something_counts_only_directly_after_a_list(label):
    cards = f"<div class='cards'>{'<div>Soup</div>' * 6}</div>"
    button = f'<div><button id="more">{label}</button></div>'
    assert next_control(page(cards + button)) == "#more"
    assert next_control(page(f"{cards}<p>Our cooks write them.</p>{button}")) is None


@pytest.mark.parametrize(
    ("button", "is_tried"),
    [
        ("<button>Rohkem</button>", True),
        ("<button>Delete all</button>", False),
        ("""<button onclick="if (confirm('Sicher?')) go()">Leeren</button>""", False),
    ],
)
def test_a_button_below_a_list_is_not_tried_if_it_may_change_something(button, is_tried):
    rows = "".join(f"<li>Item {number}</li>" for number in range(8))
    assert bool(button_after_list(Page(f"<ul>{rows}</ul>{button}", "http://shop.test/"))) == is_tried


def test_a_fragments_own_link_for_more_replaces_the_earlier_one():
    def fragment(number):
        return f'<div class="row"><b>Item {number}</b></div><a class="more" href="?after={number}">Load more</a>'

    whole = completed(Page(fragment(2)), Page(f"<html><main>{fragment(1)}</main></html>"))
    assert whole.data.decode() == f"<html><main>{fragment(2)}</main></html>"
