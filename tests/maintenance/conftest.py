import pytest
from support.dealer import ON_DETAIL, ON_LIST

import pagelet


@pytest.fixture(scope="session")
def learned():
    """The wrapper of a design's result pages or detail pages. Each is learned once."""
    wrappers = {}

    def learn(site, kind, **options):
        key = repr((site, kind, options))
        if key not in wrappers and kind == "results":
            first, *others = site.result_pages()
            wrappers[key] = pagelet.learn([(first, site.truth(ON_LIST)[:2])], others, **options)
        elif key not in wrappers:
            pages, truth = site.detail_pages(), site.truth(ON_DETAIL)
            others = [] if kind == "one detail page" else pages[2:10]
            wrappers[key] = pagelet.learn(list(zip(pages, truth, strict=True))[: 2 if others else 1], others, **options)
        return wrappers[key]

    return learn
