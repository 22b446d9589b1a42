from decimal import Decimal

import pytest
from support.loopback import Reply
from support.shop import CODE, Shop, blueprint, element, expected, results, values

from pagelet.errors import PageletError
from pagelet.web import Query, Settings, crawl
from pagelet.wrapper.type_conversion import Conversion


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal"


def test_resuming_a_partial_run_fetches_only_what_is_missing(serve, journal):
    shop, broken = Shop(65), {"/item/13", "/search?q=&page=6"}
    site = serve(lambda ask: Reply("", 500) if ask.target in broken else shop(ask))
    wrapper = blueprint(f"{site.url}/search")
    assert len(list(crawl(wrapper, journal=journal))) == 50
    broken.clear()
    site.asked.clear()
    run = crawl(wrapper, journal=journal, resume=True)
    records = list(run)
    assert sorted(site.paths("/item")) == [f"/item/{n}" for n in (13, *range(51, 66))]
    assert [path[-1] for path in site.paths("/search")] == ["h", "5", "h", "2", "5", "6", "7"]
    assert (records, run.report.complete) == (list(crawl(wrapper)), True)


def test_a_chain_of_forms_is_walked_again_to_where_it_stopped(serve, journal):
    def app(ask):
        page = int(ask.values.get("at", 0)) + 1
        form = (
            f'<form method="post"><input type="hidden" name="at" value="{page}"><button name="go">Next</button></form>'
        )
        return results([page]).replace("</ul>", f"</ul>{form * (page < 6)}") if ask.path == "/s" else Shop()(ask)

    site = serve(app)
    wrapper = blueprint(f"{site.url}/s")
    list(crawl(wrapper, settings=Settings(max_pages=4), journal=journal))
    assert values(crawl(wrapper, journal=journal, resume=True)) == expected(range(1, 7))
    assert len(site.paths("/item")) == 6


def test_finished_queries_are_not_run_again_and_types_survive(serve, journal):
    site, queries = serve(Shop()), [Query({"q": "5"}), Query({"q": "25"}), Query({"q": "1"})]
    wrapper = blueprint(site.url, fields=(CODE, element("price", "i", conversion=Conversion(type="price", unit="$"))))
    list(crawl(wrapper, settings=Settings(max_records=6), queries=queries, journal=journal))
    site.asked.clear()
    records = list(crawl(wrapper, queries=queries, journal=journal, resume=True))
    assert site.paths() == ["/", "/search?q=1", "/search?q=1&page=2"]
    assert records == list(crawl(wrapper, queries=queries))
    assert records[0]["price"] == Decimal(5)


def test_a_journal_fits_only_its_own_run_and_one_at_a_time(serve, journal):
    site = serve(Shop(500))
    running = iter(crawl(blueprint(f"{site.url}/search"), journal=journal))
    next(running)
    with pytest.raises(PageletError, match="Another run"):
        list(crawl(blueprint(f"{site.url}/search"), journal=journal))
    running.close()
    with pytest.raises(PageletError, match="another wrapper, source or query"):
        list(crawl(blueprint(f"{site.url}/search?q=77"), journal=journal, resume=True))
    assert values(crawl(blueprint(f"{site.url}/search?q=377"), journal=journal)) == expected([377])
