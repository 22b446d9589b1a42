"""Generates article pages with known templates and known main text, for tests of content extraction."""

from random import Random
from typing import NamedTuple

from pagelet import Page

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Made(NamedTuple):
    page: Page
    layout: int
    own: list[str]


def words(rng, count):
    return " ".join("".join(rng.choices(_SYLLABLES, k=3)) for _ in range(count))


def _box(rng, words):
    links = "".join(f'<li><a href="/{words(rng, 1)}">{words(rng, 2)}</a></li>' for _ in range(rng.randint(2, 6)))
    return f'<div class="{words(rng, 1)}"><h3>{words(rng, 2)}</h3><ul>{links}</ul></div>'


def _boxes(rng, words, least, most):
    return "".join(_box(rng, words) for _ in range(rng.randint(least, most)))


def generate(seed, layouts, pages=10, words=words):
    """The layouts share a masthead and a footer. Two boxes come and go, and each page has a counter."""
    rng = Random(seed)
    masthead, footer = _boxes(rng, words, 1, 8), f"{_boxes(rng, words, 0, 4)}<p>{words(rng, 25)}</p>"
    frames = [(_boxes(rng, words, 1, 2), words(rng, 1), _boxes(rng, words, 1, 2)) for _ in range(layouts)]
    optional = [_box(rng, words), _box(rng, words)]
    order = [*range(layouts)] * 2 + rng.choices(range(layouts), k=pages - 2 * layouts)
    rng.shuffle(order)
    made = []
    for number, layout in enumerate(order):
        before, name, after = frames[layout]
        own = [words(rng, 5), *(words(rng, rng.randint(15, 60)) for _ in range(rng.randint(2, 8)))]
        story = f"<h1>{own[0]}</h1>" + "".join(f"<p>{text}</p>" for text in own[1:])
        extras = "".join(box for box in optional if rng.random() < 0.5)
        html = (
            f'<title>{own[0]}</title>{masthead}{before}<div class="{name}">{story}</div>{after}{extras}{footer}'
            f"<p>Served in {rng.randrange(1000)} ms</p>"
        )
        made.append(Made(Page(html, f"http://site.test/{number}"), layout, own))
    return made
