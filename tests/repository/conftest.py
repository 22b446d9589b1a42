import pytest

from pagelet.repository import Repository


@pytest.fixture
def repository(tmp_path):
    with Repository(tmp_path / "pagelet.db") as opened:
        yield opened
