import pytest


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("pagelet.web.http.retry.backoff", lambda attempt: 0.005)
