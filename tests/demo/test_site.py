from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from pagelet import Page, PageletError
from pagelet.demo import DemoSite
from pagelet.pagination import next_link


def get(url, data=None):
    with build_opener(ProxyHandler({})).open(url, data) as response:
        return Page(response.read(), response.url)


def titles(url):
    found = []
    while url:
        page = get(url)
        found += [link.text for link in page.parse().select(".car h2 a")]
        url = next_link(page)
    return found


@pytest.fixture
def site():
    with DemoSite() as running:
        yield running


def test_the_chain_lists_the_database_in_order(site):
    assert titles(f"{site.url}/search") == [car.title for car in site.cars]
    assert titles(f"{site.url}/search?make=Jaguar") == [car.title for car in site.cars if car.make == "Jaguar"]


def test_a_missing_vin_leaves_out_its_row(site):
    car = next(car for car in site.cars if car.vin is None)
    labels = [cell.text for cell in get(site.url + car.path).parse().select("th")]
    assert labels == ["Mileage", "Color", "Engine", "Seller"]


def test_a_search_term_stays_text(site):
    tree = get(f"{site.url}/search?q=%22%3E%3Cb%3E").parse()
    assert tree.select_one("#q").attr("value") == '"><b>'
    assert tree.select_one(".total").text == "0 results"


def test_a_day_changes_exactly_what_its_turnover_says(site):
    before = set(site.cars)
    turnover = site.next_day()
    assert set(site.cars) - before == {*turnover.arrived, *turnover.reduced}
    assert {car.number for car in before} - {car.number for car in site.cars} == {car.number for car in turnover.sold}
    with pytest.raises(HTTPError, match="404") as refusal:
        get(site.url + turnover.sold[0].path)
    refusal.value.close()


def test_the_button_skips_a_day(site):
    assert "day 2" in get(f"{site.url}/next-day", b"").parse().text


def test_a_busy_port_is_named(site):
    with pytest.raises(PageletError, match=f"port {site.port}"), DemoSite(site.port):
        pass


def test_the_trade_prices_need_the_login(site):
    assert get(f"{site.url}/trade").url == f"{site.url}/login"
    assert "Wrong user name or password" in get(f"{site.url}/login", b"user=ann&password=guess").parse().text


def test_the_register_shows_only_its_first_results(site):
    tree = get(f"{site.url}/register?make=").parse()
    assert tree.select_one(".total").text == "137 results. Only the first 25 are shown."
    assert len(tree.select("tbody tr")) == 25
