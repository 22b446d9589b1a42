"""Every scan is bounded. `benchmarks/hostile.py` times the same pages; here the calls are counted, which is exact."""

import sys
from random import Random

import pytest
from support.hostile import PAGES, RULES, extract

from pagelet.page import Page


def calls(html):
    count = 0

    def tick(*_):
        nonlocal count
        count += 1

    sys.setprofile(tick)
    try:
        extract(Page(html))
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("name", PAGES)
def test_twice_the_page_is_twice_the_work(name):
    extract(Page(PAGES[name](5)))
    assert calls(PAGES[name](1200)) < 2.6 * calls(PAGES[name](600))


def test_no_mixture_of_fragments_raises_or_gives_an_empty_value():
    fragments = [
        *b"< > </ /> <!-- --> = \" ' & &# &#x110000; \0 \xff \xc3 <a <b> </b> <div class=x".split(),
        *b"</div> <td> <tr> <table </table> <script> </script <template> <p> <li>".split(),
        *b"x Price: 1 href <svg/> <base [ { <? <!".split(),
        b" ",
        b"<div class=x>",
        b"&#" + b"9" * 5000,
    ]
    for seed in range(200):
        random = Random(seed)
        page = Page(b"".join(random.choices(fragments, k=random.randrange(80))), "http://a.test/")
        for record in extract(page):
            assert len(record) == len(RULES)
            assert all(value is None or value.strip() for value in record.values()), page.body
