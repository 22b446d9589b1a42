import pytest
from support.bookshop import Bookshop
from support.loopback import serving


@pytest.fixture
def shop():
    return Bookshop()


@pytest.fixture
def server(shop):
    with serving(shop) as running:
        yield running


@pytest.fixture
def url(server):
    return f"{server.url}/books.html"


@pytest.fixture
def crawled():
    def records(wrapper, *sources):
        run = wrapper.crawl(sources)
        found = [{name: value for name, value in record.items() if not name.startswith("_")} for record in run]
        assert run.report.complete, run.report.skipped
        return found

    return records
