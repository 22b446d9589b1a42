from contextlib import ExitStack

import pytest
from support.loopback import serving


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda app, context=None: servers.enter_context(serving(app, context))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("pagelet.web.http.retry.backoff", lambda attempt: 0.005)
