import asyncio
import json
import sys
from datetime import date
from decimal import Decimal

import polars
import pytest
from support import shop
from support.loopback import serving

from pagelet import PageletError, Wrapper
from pagelet.api.output import PartialRunWarning, to_arrow, to_pandas, to_polars, write
from pagelet.page import Page
from pagelet.wrapper.type_conversion import Conversion

PRICE = shop.element("price", "i", conversion=Conversion(type="price", unit="$"))
WRAPPER = Wrapper(shop.blueprint(fields=(shop.TITLE, shop.CODE, PRICE, shop.FIELDS[-1])))


@pytest.fixture(scope="module")
def search():
    with serving(shop.Shop()) as site:
        yield f"{site.url}/search"


def test_a_run_becomes_a_frame_with_its_wrappers_types(search):
    total = sum(number % 7 for number in range(1, 26))
    frame = to_pandas(WRAPPER.crawl(search))
    assert list(frame.columns) == ["title", "code", "price", "price_text", "maker", "_url", "_Id"]
    assert (frame.price.dtype, frame.price.sum(), frame.maker[24]) == ("float64", total, "Maker 25")
    assert to_polars(WRAPPER.crawl(search))["price"].sum() == total


def test_other_records_take_their_types_from_a_wrapper_or_their_values():
    assert to_polars([], WRAPPER).schema["price"] == polars.Float64
    assert to_arrow(WRAPPER.extract(Page(shop.results([3]))), WRAPPER)["price"].to_pylist() == [3]
    records = [{"n": 2**60 + 1, "day": date(2024, 1, 2), "offers": [{"price": Decimal("1.5")}]}, {"n": "many"}]
    frame = to_pandas(records)
    assert (frame.n[0], frame.n_text[1], frame.day.dt.year[0]) == (2**60 + 1, "many", 2024)
    assert frame.offers[0][0]["price"] == 1.5
    assert to_pandas([]).empty


def test_a_partial_run_warns_where_it_was_asked_for(search, tmp_path):
    with pytest.warns(PartialRunWarning, match="max_pages=1") as warned:
        table = to_arrow(WRAPPER.crawl(search, max_pages=1))
        write(WRAPPER.crawl(search, max_pages=1), tmp_path / "a.jsonl")
    assert [warning.filename for warning in warned] == [__file__] * 2
    assert json.loads(table.schema.metadata[b"pagelet"])["partial"]
    assert "_partial" in (tmp_path / "a.jsonl").read_text().splitlines()[-1]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(PageletError, match="pip install polars"):
        to_polars([])


def test_it_all_works_inside_a_running_event_loop(search):
    async def cell():
        awaited = [record async for record in WRAPPER.crawl(search)]
        return awaited, list(WRAPPER.crawl(search)), to_pandas(WRAPPER.crawl(search))

    awaited, listed, frame = asyncio.run(cell())
    assert (awaited, len(frame)) == (listed, 25)
