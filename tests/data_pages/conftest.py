from contextlib import ExitStack

import pytest
from support.loopback import serving


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda app: servers.enter_context(serving(lambda ask: None if ask.path == "/robots.txt" else app(ask)))
