from random import Random

import pytest

from pagelet import Page
from pagelet.pagination import next_request
from pagelet.pagination.link_cache import NextLinkCache
from pagelet.wrapper.catalog import Pager

PAGER = Pager(means="link", block=('Each(<nav class="pager">)',))


def chain(seed):
    """The pages of a list, under a pager of a random style."""
    random = Random(seed)
    last, window, step = random.randint(2, 24), random.choice([0, 1, 3, 99]), random.choice([1, 1, 20])
    address = random.choice(["/list?cat=7&amp;page={}", "/2024/page/{}/", "?start={}#top"])
    current = random.choice(["<b>{1}</b>", '<a href="{0}">{1}</a>', '<a class="active" href="{0}">{1}</a>'])
    ending = random.choice(["", "<span>Next</span>", '<a href="{0}">Next</a>', '<a href="{1}">Next</a>'])
    has_next, has_last = not window or random.random() < 0.7, random.random() < 0.5

    def href(number):
        return address.format(number if step == 1 else (number - 1) * step)

    for number in range(1, last + 1):
        shown = range(max(1, number - window), min(last, number + window) + 1)
        links = [(current if each == number else '<a href="{0}">{1}</a>').format(href(each), each) for each in shown]
        links += [f'… <a href="{href(last)}">{last}</a>'] * (has_last and last not in shown)
        following = '<a href="{1}">Next</a>' if number < last else ending
        links += [following.format(href(number), href(number + 1))] * has_next
        url = Page("", "http://shop.test/list").absolute(href(number).replace("&amp;", "&")).partition("#")[0]
        yield Page(f'<p>Results</p><nav class="pager">{" ".join(links)}</nav>', url)


@pytest.mark.parametrize("seeds", [range(start, start + 25) for start in range(0, 100, 25)])
def test_the_cache_never_changes_the_next_request(seeds):
    cache = NextLinkCache()
    for seed in seeds:
        for page in chain(seed):
            assert next_request(PAGER, page, cache) == next_request(PAGER, page), (seed, page.url)


def test_a_sliding_pager_is_scored_only_twice():
    class CountingCache(NextLinkCache):
        scored = 0

        def put(self, *arguments):
            self.scored += 1
            super().put(*arguments)

    cache = CountingCache()
    for number in range(5, 120):
        links = f'<b>{number}</b> <a href="?page={number + 1}">{number + 1}</a> … <a href="?page=300">300</a>'
        page = Page(f'<nav class="pager">{links}</nav>', f"http://shop.test/?page={number}")
        assert next_request(PAGER, page, cache).url == f"http://shop.test/?page={number + 1}"
    assert cache.scored == 2
