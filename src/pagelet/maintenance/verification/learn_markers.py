"""Learns a site's markers from the pages that its wrapper was learned on."""

import re
from collections.abc import Sequence
from math import ceil

from pagelet.page import Page
from pagelet.wrapper.site_markers import (
    NUMBER,
    TOTAL,
    SiteMarkers,
    apparent_soft_errors,
    frame_of,
    page_text,
    stated_total,
    to_number,
)

_N = f"(?:{NUMBER})"
_TOTAL = f"(?P<total>{NUMBER})"
_RESULTS = "results?|matches|hits|treffer|ergebnisse|résultats|resultados|risultati|resultaten"
# Ways to state a total, the surest first. "5,000 cars" alone could be an advertisement, and is not among them.
_PHRASES = [
    rf"(?P<first>{_N}) ?(?:[-–—]|to|through|bis|à) ?(?P<last>{_N}) (?:\w+ )?"
    rf"(?:(?:out )?of(?: exactly)?|von|sur|de|di|van|/) {_TOTAL}",
    rf"{_TOTAL} (?:search |matching |total )?(?:{_RESULTS})(?! (?:per|pro|par|por|a page|/))",
    rf"{_TOTAL} (?:[^\W\d]+ ){{1,2}}(?:found|match|matched|matching|gefunden|trouvés|encontrados)",
    rf"(?:found|returned|matched) {_TOTAL} [^\W\d]+",
    rf"(?:total )?(?:{_RESULTS}|records)(?: found)? ?[:(] ?{_TOTAL}",
    rf"{_TOTAL} (?:rows|records|entries)(?! (?:per|a page|/))",
    rf"list \({_TOTAL}\)",
    rf"(?P<pages>\d+) {_TOTAL} [^\W\d]+",  # After the last page number.
]


def learn_site_markers(
    result_pages: Sequence[Page], counts: Sequence[int], detail_pages: Sequence[Page] = (), *, whole: bool = False
) -> SiteMarkers:
    """`result_pages` begin one chain and hold `counts` records each; with `whole`, the chain has no more."""
    return SiteMarkers(
        total=_total_phrase([page_text(page) for page in result_pages], counts, whole) if result_pages else None,
        result_frame=frame_of(list(result_pages)) if result_pages else (),
        detail_frame=frame_of(list(detail_pages)) if detail_pages else (),
        harmless=tuple(
            sorted({name for page in (*result_pages, *detail_pages) for name in apparent_soft_errors(page)})
        ),
    )


def _total_phrase(texts: list[str], counts: Sequence[int], whole: bool) -> str | None:
    """A wrong total would call every run partial, so it must be the same on each page and agree with the counts."""
    for pattern in _PHRASES:
        for match in re.finditer(rf"(?i)(?<![\w,.]){pattern}(?!\w)", texts[0]):
            if not _fits_page(match, counts[0]):
                continue
            before, after = texts[0][match.start() : match.start("total")], texts[0][match.end("total") : match.end()]
            phrase = re.sub(NUMBER, "#", f"{before}{TOTAL}{after}")
            total = to_number(match["total"])
            is_stable = all(stated_total(phrase, text) == total for text in texts)
            if is_stable and (total == sum(counts) if whole else total >= sum(counts)):
                return phrase
    return None


def _fits_page(match: re.Match[str], size: int) -> bool:
    """The other numbers in a phrase must agree with the records on the page. Some sites' ranges are one out."""
    numbers = {name: to_number(digits) for name, digits in match.groupdict().items()}
    if "pages" in numbers:
        return size > 1 and numbers["pages"] == ceil(numbers["total"] / size) > 1
    return "last" not in numbers or numbers["last"] - numbers["first"] in (size - 1, size)
