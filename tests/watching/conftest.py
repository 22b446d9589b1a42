import json
from contextlib import ExitStack

import pytest
from support import shop
from support.loopback import Reply, serving

from pagelet.api.wrapper import Wrapper


class Site(shop.Shop):
    """A shop whose pages can be edited or refused."""

    def __init__(self):
        super().__init__(count=6, size=3)
        self.edits = {}
        self.blocks = lambda ask: False
        self.instead = None

    def __call__(self, ask):
        page = shop.CHALLENGE if self.blocks(ask) else self.instead or super().__call__(ask)
        for old, new in self.edits.items():
            page = page and page.replace(old, new)
        return page


class Webhook:
    def __init__(self):
        self.status = 200
        self.notices = []

    def __call__(self, ask):
        if self.status == 200:
            self.notices.append(json.loads(ask.body))
        return Reply("", self.status)

    @property
    def titles(self):
        return [notice["title"] for notice in self.notices]


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("PAGELET_NOTIFY", "PAGELET_REPOSITORY"):  # A developer's own must not be used.
        monkeypatch.delenv(variable, raising=False)
    with ExitStack() as servers:
        yield lambda app: servers.enter_context(serving(app))


@pytest.fixture
def site(serve):
    """Its wrapper is shop.json, in the working folder."""
    site = Site()
    site.url = serve(site).url
    Wrapper(shop.blueprint(f"{site.url}/search")).save("shop.json")
    return site


@pytest.fixture
def webhook(serve):
    def start():
        hook = Webhook()
        hook.url = serve(hook).url.replace("http://", "json://ann:t0p-secret@") + "/hook"
        return hook

    return start
