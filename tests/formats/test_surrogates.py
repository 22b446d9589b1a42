import re

import pytest

import pagelet


@pytest.mark.parametrize("format", ["json", "jsonl"])
def test_a_lone_surrogate_is_named_and_no_file_is_left(tmp_path, format):
    with pytest.raises(pagelet.PageletError, match=r"caf\\udce9.*lone surrogate"):
        pagelet.write([{"name": "caf\udce9"}], tmp_path / f"out.{format}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("format", ["xml", "csv", "sqlite"])
def test_other_formats_replace_it(tmp_path, format):
    pagelet.write([{"name": "caf\udce9"}], tmp_path / f"out.{format}")
    assert re.search("caf[?\ufffd]".encode(), (tmp_path / f"out.{format}").read_bytes())
