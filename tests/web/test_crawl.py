import asyncio
import random
import time

import pytest
from support.loopback import Reply
from support.shop import (
    CHALLENGE,
    CODE,
    LOGIN,
    TITLE,
    Shop,
    blueprint,
    detail,
    element,
    expected,
    framed,
    link,
    results,
    values,
    with_root,
)

from pagelet.maintenance.verification import profiled
from pagelet.page import Page
from pagelet.web import FetchError, Settings, crawl, run_sync
from pagelet.wrapper.catalog import Chain, Element, List, Pager
from pagelet.wrapper.site_markers import SiteMarkers


def but(shop, **pages):
    """The shop, with other answers for `page2` or `item7`."""

    def app(ask):
        name = f"page{ask.values.get('page', 1)}" if ask.path == "/search" else ask.path.replace("/", "")
        return pages[name] if name in pages else shop(ask)

    return app


def test_records_come_in_the_sites_order_however_details_arrive(serve):
    shop, rng = Shop(35), random.Random(1)
    site = serve(lambda ask: time.sleep(rng.random() / 100) or shop(ask))
    run = crawl(blueprint(f"{site.url}/search"))
    records = list(run)
    assert values(records) == expected(range(1, 36))
    assert records[11]["_url"] == f"{site.url}/item/12"
    assert (run.report.result_pages, run.report.detail_pages, run.report.complete) == (4, 35, True)
    assert run.report.filled == dict.fromkeys(["title", "code", "price", "maker"], 35)


def test_a_run_works_async_and_inside_a_running_loop(serve):
    wrapper = blueprint(f"{serve(Shop(12)).url}/search")

    async def both():
        return [record async for record in crawl(wrapper)], list(crawl(wrapper)), run_sync(asyncio.sleep(0, "ran"))

    first, second, word = asyncio.run(both())
    assert (values(first), values(second), word) == (expected(range(1, 13)), expected(range(1, 13)), "ran")


def test_a_slow_reader_holds_the_crawl_back_and_an_abandoned_run_is_not_complete(serve):
    site = serve(Shop(100_000, size=50))
    run = crawl(blueprint(f"{site.url}/search", fields=(CODE,)))
    records = iter(run)
    next(records)
    time.sleep(0.3)  # Time to run away, if it would.
    records.close()
    assert len(site.asked) < 50
    assert not run.report.complete


def test_the_chain_runs_ahead_of_the_fanout(serve):
    site = serve(Shop(60, size=20))
    list(crawl(blueprint(f"{site.url}/search"), settings=Settings(concurrency=1)))
    assert site.paths().index("/search?q=&page=3") < 10


@pytest.mark.parametrize("count", [0, 1])
def test_a_search_with_no_results_or_one_is_complete(serve, count):
    run = crawl(blueprint(f"{serve(Shop(count)).url}/search"))
    assert (values(run), run.report.complete) == (expected(range(1, count + 1)), True)


def test_no_results_beside_a_login_box_is_complete(serve):
    wrapper = blueprint(serve(lambda ask: framed(LOGIN + "<ul></ul>")).url, fields=(CODE,))
    run = crawl(profiled(wrapper, [Page(results([1, 2]).replace("<ul>", f"{LOGIN}<ul>"))]))
    assert (list(run), run.report.complete) == ([], True)


@pytest.mark.parametrize(
    "last",
    [
        lambda ask: results([3, 4]).replace("</ul>", '</ul><a class="next disabled" href="#">Next</a>'),
        lambda ask: results([3, 4], "/search?page=2"),
        lambda ask: results([3, 4], f"/search?page={int(ask.values['page']) + 1}", link=f"/item/{{}}?t={ask.time}"),
        lambda ask: results([3, 4], "/search?page=3") if ask.values["page"] == "2" else results([], "/search?page=4"),
        lambda ask: results([3, 4], "/search"),
    ],
    ids=["disabled", "itself", "new timestamp", "empty", "back to the first"],
)
def test_a_chain_stops_cleanly_after_a_page_that_is_not_full(serve, last):
    def app(ask):
        if ask.path != "/search":
            return Shop()(ask)
        return last(ask) if "page" in ask.values else results([0, 1, 2], "/search?page=2")

    run = crawl(blueprint(f"{serve(app).url}/search", fields=(TITLE, link(element("maker", "p")))))
    assert [record["maker"] for record in run] == [f"Maker {n}" for n in range(5)]
    assert run.report.complete


def test_an_empty_page_in_mid_chain_is_named_and_passed(serve):
    site = serve(but(Shop(), page2=results([], "/search?page=3")))
    run = crawl(blueprint(f"{site.url}/search"))
    assert values(run) == expected([*range(1, 11), *range(21, 26)])
    assert [skip.url for skip in run.report.skipped] == [f"{site.url}/search?q=&page=2"]


def test_page_numbers_in_blocks_give_every_page_once(serve):
    def app(ask):
        page = int(ask.values.get("page", 1))
        block = range(1, 11) if page <= 10 else range(11, 15)
        links = [f"<b>{n}</b>" if n == page else f'<a href="?page={n}">{n}</a>' for n in block]
        other = '<a href="?page=11">11–14</a>' if page <= 10 else ""
        return results([page]).replace("</ul>", f'</ul><div class="pages">{" ".join(links)} {other}</div>')

    run = crawl(blueprint(f"{serve(app).url}/search", fields=(CODE,)))
    assert [record["code"] for record in run] == [f"C{n}" for n in range(1, 15)]


def test_a_postback_chain_carries_its_hidden_state(serve):
    def app(ask):
        page = int(ask.values.get("__VIEWSTATE", 0)) + 1
        assert page == 1 or ask.values["__EVENTTARGET"] == "grid$next"
        following = """<a href="javascript:__doPostBack('grid$next','')">Next</a>""" if page < 3 else ""
        state = f'<input type="hidden" name="__VIEWSTATE" value="{page}"><input type="hidden" name="__EVENTTARGET">'
        return results([page]).replace("</ul>", f'</ul><form method="post">{state}{following}</form>')

    assert [one["code"] for one in crawl(blueprint(f"{serve(app).url}/a.aspx", fields=(CODE,)))] == ["C1", "C2", "C3"]


def test_a_page_parameter_is_counted_up_to_a_404(serve):
    site = serve(lambda ask: results([page]) if (page := int(ask.values.get("p", 1))) < 4 else None)
    run = crawl(blueprint(f"{site.url}/search", fields=(CODE,), pager=Pager(means="parameter", parameter="p")))
    assert ([record["code"] for record in run], run.report.complete) == (["C1", "C2", "C3"], True)


def test_load_more_links_that_keep_the_earlier_records_add_only_the_new(serve):
    site = serve(lambda ask: results(range(n := int(ask.values.get("n", 2))), f"?n={n + 2}" if n < 6 else None))
    assert [one["title"] for one in crawl(blueprint(f"{site.url}/s", fields=(TITLE,)))] == [
        f"Item {n}" for n in range(6)
    ]


def test_a_record_that_moves_to_the_next_page_is_written_once_and_may_hide_another(serve):
    site = serve(but(Shop(), page1=results([1, 2, 3], "/search?page=2"), page2=results([3, 4], link="/item/{}?page=2")))
    run = crawl(blueprint(f"{site.url}/search"))
    assert (values(run), run.report.duplicates, run.report.complete) == (expected([1, 2, 3, 4]), 1, False)


def test_equal_records_with_no_identifier_both_stay_and_share_one_fetch(serve):
    site = serve(but(Shop(), page1=results([1, 2, 2], "/search?page=2"), page2=results([3])))
    run = crawl(blueprint(f"{site.url}/search", fields=(TITLE, link(element("maker", "p")))))
    assert [record["maker"][-1] for record in run] == list("1223")
    assert site.paths("/item/2") == ["/item/2"]


def test_different_records_with_the_same_identifier_both_stay(serve):
    site = serve(but(Shop(), page1=results([1, 2]).replace("C2", "C1")))
    assert [record["maker"] for record in crawl(blueprint(f"{site.url}/search"))] == ["Maker 1", "Maker 2"]


OBSTACLES = {
    "challenge": CHALLENGE,
    "login in the site's frame": framed(LOGIN),
    "apology in the site's frame": framed("<p>Sorry, something went wrong.</p>"),
    "in unknown words": "<html><body><p>Hetkinen, tarkistamme selaimesi.</p></body></html>",
}


@pytest.mark.parametrize("obstacle", OBSTACLES.values(), ids=OBSTACLES)
def test_an_obstacle_with_status_200_is_never_an_empty_success(serve, obstacle):
    with pytest.raises(FetchError, match="the site sent"):
        list(crawl(blueprint(f"{serve(but(Shop(), page1=obstacle)).url}/search")))

    site = serve(but(Shop(), page2=obstacle, item7=obstacle))
    run = crawl(blueprint(f"{site.url}/search"))
    assert [record["maker"] for record in run][:10] == [None if n == 7 else f"Maker {n}" for n in range(1, 11)]
    assert [skip.url for skip in run.report.skipped] == [f"{site.url}/item/7", f"{site.url}/search?q=&page=2"]
    assert not run.report.complete


def test_a_challenges_heading_is_no_value(serve):
    heading = Element(name="heading", rules=("SkipTo(<h1>) Inside",))
    run = crawl(blueprint(f"{serve(but(Shop(2), item2=CHALLENGE)).url}/search", fields=(CODE, link(heading))))
    assert ([record["heading"] for record in run], run.report.complete) == (["Item 1", None], False)


def test_a_detail_page_may_lack_its_only_field_or_talk_of_obstacles(serve):
    essay = detail(3).replace("<title>Shop", "<title>Shop: access denied, a novel")
    run = crawl(blueprint(f"{serve(but(Shop(3), item2=framed('<h1>Item 2</h1>'), item3=essay)).url}/search"))
    assert ([record["maker"] for record in run], run.report.complete) == (["Maker 1", None, "Maker 3"], True)


def test_a_missing_detail_page_keeps_its_record_and_is_named(serve):
    site = serve(but(Shop(3), item2=None, item3=Reply(b"%PDF-1.7 \0\1")))
    run = crawl(blueprint(f"{site.url}/search"))
    assert [record["maker"] for record in run] == ["Maker 1", None, None]
    assert run.report.reasons == [
        f"{site.url}/item/2: the site answered 404 Not Found",
        f"{site.url}/item/3: it is a binary file, not HTML",
    ]


def test_falling_short_of_the_stated_total_is_partial(serve):
    site = serve(but(Shop(), page2=results(range(11, 21), total=25)))
    run = crawl(blueprint(f"{site.url}/search", signs=SiteMarkers(total="{total} results")))
    assert len(list(run)) == 20
    assert run.report.reasons == [f"{site.url}/search: the site states 25 results, and its pages gave 20"]


def test_a_first_page_with_a_next_link_and_no_records_does_not_fit(serve):
    site = serve(lambda ask: results([1, 2], "/search?page=2").replace('"item"', '"card"'))
    with pytest.raises(FetchError, match="a page with no records"):
        list(crawl(blueprint(f"{site.url}/search")))


@pytest.mark.parametrize(
    ("limit", "count", "complete"),
    [
        ({"max_pages": 2}, 20, False),
        ({"max_records": 13}, 13, False),
        ({"max_records": 25}, 25, True),
        ({"max_pages": 3}, 25, True),
    ],
)
def test_a_trial_run_is_partial_if_it_left_something(serve, limit, count, complete):
    site = serve(Shop())
    run = crawl(blueprint(f"{site.url}/search"), settings=Settings(**limit))
    assert (values(run), run.report.complete) == (expected(range(1, count + 1)), complete)
    assert len(site.paths("/item")) == count


def test_a_detail_page_has_its_own_chain_and_fanout(serve):
    def app(ask):
        if ask.path.startswith("/item/"):
            number, page = ask.path[6:], int(ask.values.get("page", 1))
            following = f'<div class="pager"><a rel="next" href="?page={page + 1}">Next</a></div>' if page < 3 else ""
            return framed(f'<p class="maker">M{number}</p><dd><a href="/by/{number}{page}">review</a></dd>{following}')
        return framed(f'<b class="author">A{ask.path[4:]}</b>') if ask.path.startswith("/by/") else Shop(2)(ask)

    reviews = List(name="reviews", rules=("Each(<dd>)",), children=(link(element("author", "b")),))
    fields = (CODE, link(element("maker", "p"), Chain(pager=Pager(), children=(reviews,))))
    assert values(crawl(blueprint(f"{serve(app).url}/search", fields=fields))) == [
        {"code": f"C{n}", "maker": f"M{n}", "reviews": [{"author": f"A{n}{page}"} for page in (1, 2, 3)]}
        for n in (1, 2)
    ]


def test_what_the_first_page_says_or_links_to_holds_for_every_record(serve):
    first = results([1], "/search?page=2").replace("<ul>", '<h2 class="topic">Tools</h2><a href="/item/9">Us</a><ul>')
    site = serve(but(Shop(), page1=first, page2=results([2])))
    (chain,) = blueprint(fields=(CODE,)).catalog.children
    wrapper = with_root(
        f"{site.url}/search", element("topic", "h2"), link(element("maker", "p")), chain, records="item"
    )
    assert values(crawl(wrapper)) == [{"code": f"C{n}", "topic": "Tools", "maker": "Maker 9"} for n in (1, 2)]


def test_with_no_list_each_source_is_one_record(serve):
    site = serve(but(Shop(), item3=None))
    run = crawl(with_root("", element("maker", "p")), [f"{site.url}/item/{n}" for n in range(1, 31)])
    assert [record["maker"] for record in run] == [f"Maker {n}" for n in range(1, 31) if n != 3]
    assert [skip.url for skip in run.report.skipped] == [f"{site.url}/item/3"]
