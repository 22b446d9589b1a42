import pytest

import pagelet
from pagelet.demo import DemoSite


@pytest.fixture(scope="session")
def site():
    with DemoSite() as site:
        yield site


@pytest.fixture(scope="session")
def url(site):
    return f"{site.url}/search?q=ford"


@pytest.fixture(scope="session")
def taught(url):
    return pagelet.teach(url, {"title": "2002 Ford F350", "price": "$36,999", "vin": "1FTWW33F62"}, id="vin")


@pytest.fixture
def wrapper(taught, tmp_path, monkeypatch):
    """Loaded from cars.json, in the test's own working folder."""
    monkeypatch.chdir(tmp_path)
    pagelet.Wrapper(taught.blueprint).save("cars.json")
    return pagelet.load("cars.json")
